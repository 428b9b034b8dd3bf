"""Saves a CSV file's table in another format: convert.py SOURCE TARGET."""

import gzip
import sys
from pathlib import Path

import pandas as pd
from sklearn.datasets import dump_svmlight_file


def main() -> None:
    source, target = Path(sys.argv[1]), Path(sys.argv[2])
    partial = target.with_stem("partial")
    table = pd.read_csv(source)
    if target.suffix == ".gz":
        partial.write_bytes(gzip.compress(source.read_bytes(), compresslevel=6))
    elif target.suffix == ".parquet":
        table.to_parquet(partial)
    elif target.suffix == ".xlsx":
        table.to_excel(partial, index=False)
    else:
        features = table.drop(columns=["y", "fold"])
        dump_svmlight_file(features, table["y"], str(partial), zero_based=False)
    partial.rename(target)


if __name__ == "__main__":
    main()
