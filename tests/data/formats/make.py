"""Writes these fixtures, a few tables in several formats.

Needs pandas, pyarrow, fastparquet, openpyxl, xlsxwriter, xlwt and odfpy.
"""

import bz2
import datetime
import lzma
import struct
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
import xlwt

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
with pd.ExcelWriter(HERE / "table.xlsx", engine="openpyxl") as book:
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

# The same rows as shops.csv, in the forms that programs give them.
shops = pd.DataFrame(
    {
        "city": [["Köln", "Oslo", "São Paulo"][i // 4] for i in ROWS],
        "size": [7 * i % 12 + 20 for i in ROWS],
        "rate": [(i * i % 7 + 101) / 1000 for i in ROWS],
        "y": [i * 5 % 11 + 0.5 for i in ROWS],
    }
)
CELLS = [list(shops.columns), *shops.to_numpy().tolist()]
text = shops.to_csv(index=False).encode()
(HERE / "shops.csv").write_bytes(text)
(HERE / "shops.csv.bz2").write_bytes(bz2.compress(text[:50]) + bz2.compress(text[50:]))
(HERE / "shops.csv.xz").write_bytes(lzma.compress(text[:50]) + lzma.compress(text[50:]))
(HERE / "shops.csv.zst").write_bytes(pa.compress(text, "zstd", asbytes=True))

shops.set_axis([i * i for i in ROWS]).to_parquet(HERE / "indexed.parquet", engine="fastparquet")
wide = pa.array([Decimal(str(rate)) for rate in shops["rate"]], pa.decimal256(76, 60))
pq.write_table(
    pa.table(shops).set_column(2, "rate", wide), HERE / "wide.parquet", store_schema=False
)
pq.write_to_dataset(
    pa.Table.from_pandas(shops).replace_schema_metadata(),
    HERE / "parts",
    partition_cols=["city"],
    basename_template="{i}.parquet",
    store_schema=False,
)

for name in ["merged.xlsx", "merged.ods"]:
    shops.set_index(["city", "size"]).to_excel(HERE / name)
shops.to_excel(HERE / "headerless.xlsx", header=False, index=False, startrow=1, startcol=2)
shown = shops.assign(
    size=[f"${size},000" for size in shops["size"]], rate=[f"{rate:.1%}" for rate in shops["rate"]]
)
shown.to_excel(HERE / "shown.xlsx", index=False)
total = pd.DataFrame([{"city": "Total", "y": shops["y"].sum()}])
pd.concat([shops, total]).to_excel(HERE / "typed_total.xlsx", index=False)
shops.reindex([0, -1, 1]).to_excel(HERE / "empty_row.xlsx", index=False)

with xlsxwriter.Workbook(HERE / "declared_total.xlsx") as book:
    columns = [{"header": name, "total_function": "count"} for name in CELLS[0]]
    options = {"data": CELLS[1:], "columns": columns, "total_row": True}
    book.add_worksheet().add_table("A1:D14", options)

book = openpyxl.Workbook()
book.active.append(["span", "twice", "y"])
for i in range(4):
    book.active.append([datetime.timedelta(hours=18 * i), f"=2*C{i + 2}", i * i])
book.save(HERE / "formulas.xlsx")

book = xlwt.Workbook()
sheet = book.add_sheet("Shops")
for row, cells in enumerate(CELLS):
    for column, value in enumerate(cells):
        if row == 0 or column > 0:
            sheet.write(row, column, value)
        elif row % 4 == 1:
            sheet.write_merge(row, row + 3, 0, 0, value)
book.save(HERE / "merged.xls")


def record(kind: int, body: bytes = b"") -> bytes:
    """One short record of an xlsb part. None of the libraries above writes that format."""
    return (
        bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body
    )


def counted(text: str) -> bytes:
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


rows = b""
for row, cells in enumerate(CELLS):
    rows += record(0, struct.pack("<I21x", row))
    for column, value in enumerate(cells):
        kind, body = (
            (6, counted(value)) if isinstance(value, str) else (5, struct.pack("<d", value))
        )
        rows += record(kind, struct.pack("<II", column, 0) + body)
RELATIONSHIP = (
    '<Relationships><Relationship Id="r1" Target="{}" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{}"/></Relationships>'
)
with zipfile.ZipFile(HERE / "shops.xlsb", "w", zipfile.ZIP_DEFLATED) as book:
    book.writestr("[Content_Types].xml", "<Types/>")
    book.writestr("_rels/.rels", RELATIONSHIP.format("xl/workbook.bin", "officeDocument"))
    book.writestr(
        "xl/_rels/workbook.bin.rels", RELATIONSHIP.format("worksheets/1.bin", "worksheet")
    )
    entry = record(0x9C, struct.pack("<II", 0, 1) + counted("r1") + counted("Shops"))
    book.writestr("xl/workbook.bin", record(0x83) + entry + record(0x90) + record(0x84))
    start = record(0x81) + record(0x94, struct.pack("<4I", 0, 12, 0, 3)) + record(0x91)
    book.writestr("xl/worksheets/1.bin", start + rows + record(0x92) + record(0x82))

codes = pd.DataFrame(
    {
        "code": [["250.1", "250.10", "1E2"][i % 3] for i in ROWS],
        "id": [10**16 + i % 4 for i in ROWS],
        "y": shops["y"],
    }
)
codes.to_csv(HERE / "codes.csv", index=False)
codes.to_parquet(HERE / "codes.parquet", store_schema=False)
codes.astype({"id": str}).to_excel(HERE / "codes.xlsx", index=False)
