import re
import subprocess
import sys
from zipfile import ZipFile

import openpyxl
import pytest
from corpora.samples import assert_one_split_each, create_rows, flatten_splits, write_csv

from hf_likeability.corpora import load_books
from hf_likeability.corpora.user_data.columns import Columns
from hf_likeability.corpora.user_data.tables import read_table
from hf_likeability.models.errors import InputError

SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


def write_workbook(path, table, merged_ranges=()):
    workbook = openpyxl.Workbook()
    for row in [table[0], *(row.values() for row in table)]:
        workbook.active.append(list(row))
    for cell_range in merged_ranges:
        workbook.active.merge_cells(cell_range)
    workbook.save(path)


def edit_part(path, name, pattern, replacement):
    with ZipFile(path) as package:
        parts = {part: package.read(part) for part in package.namelist()}
    parts[name], count = re.subn(pattern.encode(), replacement.encode(), parts[name])
    assert count
    with ZipFile(path, "w") as package:
        for part, content in parts.items():
            package.writestr(part, content)


def test_merged_cells_apply_to_every_row_that_they_span(path, caplog):
    table = create_rows(24, label=lambda i: i // 3 % 2, id=str, author=lambda i: f"Lee{i // 3}")
    write_workbook(path, table, [f"{c}{r}:{c}{r + 2}" for c in "BD" for r in range(2, 26, 3)])
    books = load_books(path)
    loaded = [{name: book[name] for name in table[0]} for book in flatten_splits(books)]
    assert sorted(loaded, key=lambda book: int(book["id"])) == table
    assert_one_split_each(books, lambda book: book["author"])
    assert not caplog.text


@pytest.mark.parametrize("saved_value", [None, "0"])
def test_formulas_without_saved_values_name_their_rows(path, saved_value):
    write_workbook(path, create_rows(label=lambda i: "=1+0" if 2 <= i <= 4 else i % 2))
    if saved_value:  # as XlsxWriter saves them
        edit_part(path, SHEET, r"<v ?/>|<v></v>", f"<v>{saved_value}</v>")
    with pytest.raises(InputError, match="row 4-6: label is a formula with no saved value"):
        load_books(path)


def test_saved_and_unread_formulas_load(path):
    write_workbook(path, create_rows(label=lambda i: "=1+0" if i % 2 else 0, Total=lambda i: "=2"))
    edit_part(path, SHEET, r"(<f>1\+0</f>)(<v ?/>|<v></v>)", r"\1<v>1</v>")
    assert sum(book["label"] for book in flatten_splits(load_books(path))) == 10


def test_formula_errors_name_their_rows_in_workbooks_and_exports(path, tmp_path):
    table = create_rows(author=lambda i: "#REF!" if i == 3 else f"Lee{i}")
    write_workbook(path, table)
    for file in (path, write_csv(tmp_path / "a.csv", table)):
        with pytest.raises(InputError, match="row 5: author is the formula error #REF!"):
            load_books(file)


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        ("</fills>", "<fill/></fills>"),
        (r'<family val="2" ?/>', '<family val="34"/>'),
        (r'<color theme="1" ?/>', '<color rgb="red"/>'),
        ("<cellXfs.*</cellXfs>", ""),
    ],
)
def test_invalid_styles_are_ignored(path, pattern, replacement):
    write_workbook(path, create_rows())
    edit_part(path, "xl/styles.xml", pattern, replacement)
    assert len(flatten_splits(load_books(path))) == 20


def test_escaped_characters_are_decoded(path):
    write_workbook(path, [{"text": "One_x000D_\nTwo"}])
    assert next(read_table(path, Columns([]))).cells == {"text": "One\r\nTwo"}


def test_distant_cell_is_rejected_before_allocation(path):
    write_workbook(path, create_rows())
    row = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    edit_part(path, SHEET, "</sheetData>", f"{row}</sheetData>")
    with pytest.raises(InputError, match="spans over 50,000,000 cells"):
        load_books(path)


def test_other_columns_are_kept_in_order(path):
    write_workbook(path, [{"Agent": "Kim", "Path": "a\\b.txt", "Text": "note", "Year": 2024}])
    [record] = read_table(path, Columns(["title"], required=["path"], keep_other_columns=True))
    assert record.cells == {"path": "a/b.txt", "file": path.parent / "a/b.txt"}
    assert list(record.other_cells.items()) == [("Agent", "Kim"), ("Text", "note"), ("Year", 2024)]


def test_reading_tables_imports_no_heavy_library(path, tmp_path):
    write_workbook(path, create_rows(2))
    code = """
import pathlib, sys
import hf_likeability.caching, hf_likeability.corpora.duplicates
from hf_likeability.corpora.user_data import columns, tables
for name in sys.argv[1:]:
    assert len(list(tables.read_table(pathlib.Path(name), columns.Columns([])))) == 2
print({"datasets", "pandas", "pyarrow", "torch"} & set(sys.modules))
"""
    command = [sys.executable, "-c", code, path, write_csv(tmp_path / "a.csv", create_rows(2))]
    assert subprocess.check_output(command, text=True).strip() == "set()"


def test_opendocument_spreadsheet_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{cell.format(v)}</table:table-row>" for v in ("text", "Once"))
    with ZipFile(tmp_path / "a.ods", "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        package.writestr("content.xml", f'<table:table table:name="Books">{rows}</table:table>')
    assert [r.cells for r in read_table(tmp_path / "a.ods", Columns([]))] == [{"text": "Once"}]
