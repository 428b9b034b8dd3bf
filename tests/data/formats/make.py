"""Writes these fixtures, one table in several formats. Needs pandas, pyarrow and openpyxl."""

import datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
ROWS = range(12)
FIRST = datetime.datetime(2024, 2, 25)
DAYS = [FIRST + datetime.timedelta(days=7 * i % 12) for i in ROWS]

table = pa.table(
    {
        "f64": [None if i == 3 else i / 8 - 0.3 for i in ROWS],
        "f32": pa.array([0.1 * (i * i % 7) for i in ROWS], pa.float32()),
        "f16": pa.array([i % 5 / 4 for i in ROWS], pa.float16()),
        "i8": pa.array([i % 4 - 2 for i in ROWS], pa.int8()),
        "u32": pa.array([4_000_000_000 - i * i for i in ROWS], pa.uint32()),
        "u64": pa.array([10**19 * (i % 2) for i in ROWS], pa.uint64()),
        "i64": [None if i == 7 else -(i**3) for i in ROWS],
        "money": pa.array(
            [Decimal(7 * i % 5 * 101 - 150) / 100 for i in ROWS], pa.decimal128(9, 2)
        ),
        "flag": [None if i == 5 else i % 3 == 0 for i in ROWS],
        "city": [None if i == 1 else ["Köln", "a, b", "Oslo"][i % 3] for i in ROWS],
        "size": pa.array(["SML"[i * i % 3] for i in ROWS]).dictionary_encode(),
        "digits": [str(i % 6) for i in ROWS],
        "day": [day.date() for day in DAYS],
        "time": [day + datetime.timedelta(minutes=90) for day in DAYS],
        "y": [i * 5 % 11 + 0.5 for i in ROWS],
    }
)
table = table.set_column(0, "f64", [[v and round(v, 3) for v in table["f64"].to_pylist()]])
table.to_pandas().to_csv(HERE / "table.csv")

# pandas stores an index like this one once rows have been filtered.
indexed = table.append_column("__index_level_0__", [[2 * i for i in ROWS]])
pq.write_table(indexed, HERE / "table.parquet", store_schema=False, write_statistics=False)
pq.write_table(
    table.append_column("tags", [[[i, 1] for i in ROWS]]),
    HERE / "groups.parquet",
    row_group_size=5,
    compression="zstd",
    data_page_version="2.0",
    use_dictionary=False,
    use_deprecated_int96_timestamps=True,
    store_decimal_as_integer=True,
    store_schema=False,
    write_statistics=False,
)

frame = pd.read_csv(HERE / "table.csv", index_col=0, parse_dates=["day", "time"])
with pd.ExcelWriter(HERE / "table.xlsx") as book:
    pd.DataFrame({"x": [1, 2, "#DIV/0!", 4], "y": [1, 2, 4, 3]}).to_excel(
        book, sheet_name="Draft", index=False
    )
    frame.astype({"digits": str}).to_excel(
        book, sheet_name="Data", startrow=3, startcol=1, index=False
    )
    book.sheets["Data"]["A1"] = "y"
    book.sheets["Data"]["A2"] = "Spring survey"

hours = pd.DataFrame({"time": pd.date_range(FIRST, periods=4, freq="12h"), "y": [3, 1, 4, 2]})
hours.to_csv(HERE / "hours.csv", index=False)
hours.to_parquet(HERE / "hours.parquet")
