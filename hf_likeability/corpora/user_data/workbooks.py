"""Reading spreadsheet workbooks, with their merged cells and formulas."""

from collections.abc import Iterator
from pathlib import Path
from posixpath import join, normpath
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, is_zipfile
from zlib import error as ZlibError

from lxml import etree
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from hf_likeability.corpora.user_data.cells import is_blank
from hf_likeability.corpora.user_data.columns import Columns
from hf_likeability.corpora.user_data.grids import HEADER_SEARCH_ROWS, find_header, parse_row
from hf_likeability.corpora.user_data.records import Location, Record
from hf_likeability.models.errors import InputError
from hf_likeability.reading.limits import check_size

MAX_UNPACKED_BYTES = 1_000_000_000
# calamine allocates the whole rectangle between the outermost cells.
MAX_CELLS = 50_000_000

Coordinates = tuple[int, int]  # zero-based row and column


def read_workbook(path: Path, columns: Columns) -> Iterator[Record]:
    """Read the one visible worksheet that has the required columns.

    Args:
        path: An XLSX, XLSM, XLS or ODS file.
        columns: The columns to read.

    Yields:
        One record per non-empty row below the header.

    Raises:
        InputError: If the file is corrupt or too large, or not exactly one worksheet matches.
    """
    has_merged_ranges = path.suffix.lower() != ".ods"  # calamine does not report those of ODS.
    try:
        uncached_formulas = _inspect_package(path)
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = [
                workbook.get_sheet_by_name(sheet.name, load_merged_cells=has_merged_ranges)
                for sheet in workbook.sheets_metadata
                if (sheet.visible, sheet.typ) == (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
            ]
    except InputError:
        raise
    except (CalamineError, BadZipFile, ZlibError, KeyError, ValueError, etree.LxmlError) as error:
        raise InputError(
            f"corrupt, password-protected or not a {path.suffix} file; save it as .xlsx or .csv"
        ) from error
    if not sheets:
        raise InputError("has no visible worksheet")
    sheet, header_number = _select_sheet(sheets, columns)
    rows = _read_rows(sheet)
    headings = rows[header_number - 1] if rows else []
    names = columns.match_header(headings)
    if has_merged_ranges:
        _fill_merged_cells(rows, sheet, header_number)
    invalid_rows = {
        row: names[column]
        for row, column in uncached_formulas.get(sheet.name, ())
        if row >= header_number and column < len(names) and names[column]
    }
    for index in range(header_number, len(rows)):
        if index in invalid_rows:
            message = (
                f"{invalid_rows[index]} is a formula with no saved value; open the workbook in a "
                "spreadsheet program, recalculate it and save it"
            )
            yield Record(Location("row", index + 1), {}, message)
        elif record := parse_row(rows[index], index + 1, headings, names, columns):
            yield record


def _select_sheet(sheets: list[CalamineSheet], columns: Columns) -> tuple[CalamineSheet, int]:
    headers = [find_header(_read_rows(sheet, HEADER_SEARCH_ROWS), columns) for sheet in sheets]
    best = max(range(len(sheets)), key=lambda index: headers[index].score)
    # A sheet that documents the columns names one of them per row, whereas a header names several.
    min_score = (True, min(2, headers[best].score[1]))
    names = [repr(s.name) for s, h in zip(sheets, headers, strict=True) if h.score >= min_score]
    if len(names) > 1:
        raise InputError(f"the sheets {', '.join(names)} all list books; keep one")
    return sheets[best], headers[best].row_number


def _read_rows(sheet: CalamineSheet, row_count: int | None = None) -> list[list[Any]]:
    rows = sheet.to_python(skip_empty_area=False, nrows=row_count, preserve_errors=True)
    return [[_convert_cell(cell) for cell in row] for row in rows]


def _convert_cell(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell.value if isinstance(cell, CellError) else cell


def _fill_merged_cells(rows: list[list[Any]], sheet: CalamineSheet, header_number: int) -> None:
    """Copy each merged cell below the header into the other non-empty rows that it spans."""
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if header_number <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                if not all(map(is_blank, row)):
                    row[left] = rows[top][left]


def _inspect_package(path: Path) -> dict[str, list[Coordinates]]:
    """Check a zipped workbook's size, and return each sheet's formulas without a saved value."""
    if not is_zipfile(path):
        return {}
    with ZipFile(path) as package:
        size = sum(member.file_size for member in package.infolist())
        check_size(size, MAX_UNPACKED_BYTES, "the unpacked workbook")
        if "xl/workbook.xml" not in package.namelist():
            return {}
        workbook = etree.fromstring(package.read("xl/workbook.xml"))
        relationships = etree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
        targets = {item.get("Id"): item.get("Target") for item in relationships}
        is_stale = any(
            item.get("fullCalcOnLoad") in ("1", "true") for item in workbook.iter("{*}calcPr")
        )
        formulas = {}
        for sheet in workbook.iter("{*}sheet"):
            target = targets.get(sheet.xpath("string(@*[local-name() = 'id'])"))
            if target and sheet.get("state", "visible") == "visible":
                with package.open(normpath(join("/xl", target)).lstrip("/")) as file:
                    formulas[sheet.get("name")] = _find_uncached_formulas(file, is_stale)
        return formulas


def _find_uncached_formulas(file: IO[bytes], is_stale: bool) -> list[Coordinates]:
    """`is_stale` is the workbook's request for a recalculation, which XlsxWriter makes."""
    values: dict[Coordinates, str | None] = {}
    row_index, column_count = -1, 0
    for _, row in etree.iterparse(file, tag="{*}row", huge_tree=True):
        row_index, column = int(row.get("r", row_index + 2)) - 1, -1
        for cell in row.iterfind("{*}c"):
            column = _parse_column(cell.get("r")) if cell.get("r") else column + 1
            if not len(cell):
                continue
            column_count = max(column_count, column + 1)
            if column_count * (row_index + 1) > MAX_CELLS:
                raise InputError(f"a sheet spans over {MAX_CELLS:,} cells; delete distant cells")
            if cell.find("{*}f") is not None:
                value = cell.findtext("{*}v")
                values[row_index, column] = value if cell.get("t") == "str" else value or None
        row.clear()
    # XlsxWriter saves 0 as the value of every formula.
    are_placeholders = is_stale and set(values.values()) == {"0"}
    return [cell for cell, value in values.items() if value is None or are_placeholders]


def _parse_column(reference: str) -> int:
    """Return the zero-based column of a reference such as "AB12"."""
    number = 0
    for letter in reference.rstrip("0123456789").upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1
