"""Writes reference cases as JSON, one to a line."""

import json
from typing import Any

import numpy as np

from tables import HERE


def rounded(value: Any) -> Any:
    """Plain JSON values, to the digits that are meant."""
    if isinstance(value, np.ndarray | np.generic):
        return rounded(value.tolist())
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return float(f"{value:.11g}") if isinstance(value, float) else value


def write(file: str, versions: dict[str, str], cases: list[dict[str, Any]]) -> None:
    lines = [json.dumps(rounded(c), separators=(",", ":"), allow_nan=False) for c in cases]
    head = f'{{"versions":{json.dumps(versions)},"cases":[\n'
    (HERE / file).write_text(head + ",\n".join(lines) + "\n]}\n")
    print(f"wrote {len(cases)} cases to {file}")
