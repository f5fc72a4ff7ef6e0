"""CSV and xlsx files as spreadsheets save them, read as text cells under a header."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from pathlib import Path

from barkid.errors import DataError
from barkid.files import PHOTO_SUFFIXES
from barkid.text import fold, some, unguard_cell

MAX_TABLE_BYTES = 500_000_000
MAX_ROWS = 2_000_000
HEADER_WITHIN_ROWS = 30
DELIMITERS = ",;\t|"
_TOTALS = ("total", "totals", "grandtotal", "sum")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]

    def text(self, column: str | None) -> str:
        return self.cells.get(column or "", "").strip()


@dataclass(eq=False)
class Sheet:
    name: str
    where: str
    """The file, and the sheet if it has several, for messages."""
    columns: list[str]
    rows: list[Row]

    def at(self, row: Row) -> str:
        return f"{self.where}, line {row.line}"

    def find(self, names: Iterable[str], among: Collection[str] | None = None) -> str | None:
        """The column with the first of `names` that is present; failing that, in a form's group."""
        columns = self.columns if among is None else among
        # KoBoToolbox writes group/name, and ODK group-name. Elsewhere a hyphen is just a hyphen.
        group = ".*[/-]" if "KEY" in self.columns else ".*/"
        keys = list(map(column_key, names))
        for prefix, key in product(("^$", group), keys):
            matches = [it for it in columns if column_key(re.sub(prefix, "", it)) == key]
            if len(matches) > 1 or (matches and f"{matches[0]} (2)" in columns):
                raise DataError(
                    f"{self.where} has more than one column for {some(matches)}: rename one."
                )
            if matches:
                return matches[0]
        return None


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Equal for headers that differ only by case, spacing or punctuation."""
    return re.sub(r"[\s\-.#:]", "", fold(name))


def read_sheets(path: Path, expected: Iterable[str]) -> list[Sheet]:
    """Every sheet that has a header. `expected` names help to tell the header from a title."""
    keys = set(map(column_key, expected))
    try:
        if path.suffix.lower() in {".xls", ".ods", ".numbers", ".gpkg", ".zip", *PHOTO_SUFFIXES}:
            raise DataError(f"{path} is not a table that barkid reads: give CSV or xlsx.")
        check_size(path, path.stat().st_size)
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            grids = _excel_grids(path)
        else:
            grids = {path.stem: _csv_grid(path, path.read_bytes(), keys)}
    except OSError as error:
        raise DataError(f"Could not read {path}: {error.strerror}") from error
    return _to_sheets(path, grids, keys)


def csv_sheet(path: Path, content: bytes, expected: Iterable[str]) -> Sheet:
    keys = set(map(column_key, expected))
    return _to_sheets(path, {path.stem: _csv_grid(path, content, keys)}, keys)[0]


def _to_sheets(path: Path, grids: dict[str, list[list[str]]], keys: set[str]) -> list[Sheet]:
    sheets = [
        _to_sheet(name, f"{path}, sheet {name}" if len(grids) > 1 else str(path), grid, keys)
        for name, grid in grids.items()
        if any(cell.strip() for cells in grid for cell in cells)
    ]
    if not sheets:
        raise DataError(f"{path} is empty.")
    return sheets


def check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise DataError(f"{path} holds over {MAX_TABLE_BYTES // 10**6} MB, the limit for a table.")


def _limited(path: Path, rows: Iterator[list[str]]) -> list[list[str]]:
    grid = list(islice(rows, MAX_ROWS + 1))
    if len(grid) > MAX_ROWS:
        raise DataError(f"{path} has over {MAX_ROWS:,} rows, the limit for a table.")
    return grid


def _csv_grid(path: Path, content: bytes, keys: set[str]) -> list[list[str]]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(f'{path} is not UTF-8 text: save it as "CSV UTF-8" or xlsx.') from error

    def parse(delimiter: str, strict: bool) -> Iterator[list[str]]:
        lines = io.StringIO(text, newline=None)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def fitness(delimiter: str) -> tuple[int, int]:
        top = islice(parse(delimiter, strict=False), HEADER_WITHIN_ROWS)
        return max((_header_score(cells, keys) for cells in top), default=(0, 0))

    try:
        # Strict, or one stray quote would swallow the rows after it in silence.
        return _limited(path, parse(max(DELIMITERS, key=fitness), strict=True))
    except csv.Error as error:
        raise DataError(f"{path} is not valid CSV ({error}): look for a stray quote.") from error


def _excel_grids(path: Path) -> dict[str, list[list[str]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            grids = {}
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some writers misstate them.
                rows = ([_excel_text(cell) for cell in row] for row in sheet.iter_rows())
                grids[sheet.title] = _limited(path, rows)
            return grids
    except (DataError, OSError):
        raise
    except Exception as error:  # openpyxl lets its parsers' errors through.
        raise DataError(f"{path} is damaged, locked or not an xlsx file: {error}") from error


def _excel_text(cell: object) -> str:
    value = getattr(cell, "value", None)
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        # A tag shown as 007 is stored as 7 with the format 000.
        shown = getattr(cell, "number_format", "")
        return str(int(value)).zfill(len(shown) if set(shown) == {"0"} else 0)
    return "" if value is None else str(value)


def _header_score(cells: list[str], keys: set[str]) -> tuple[int, int]:
    filled = [cell for cell in cells if cell.strip()]
    return sum(column_key(cell) in keys for cell in filled), len(filled)


def _to_sheet(name: str, where: str, grid: list[list[str]], keys: set[str]) -> Sheet:
    start = next(index for index, cells in enumerate(grid) if "".join(cells).strip())
    top = range(start, min(len(grid), start + HEADER_WITHIN_ROWS))
    header_at = max(top, key=lambda index: _header_score(grid[index], keys))
    header = [unguard_cell(cell).strip() for cell in grid[header_at]]
    columns: list[str] = []
    for position, title in enumerate(header, 1):
        first = column = title or f"column {position}"
        copies = 1
        while column in columns:
            copies += 1
            column = f"{first} ({copies})"
        columns.append(column)

    rows = []
    last_line = max(line for line, cells in enumerate(grid, 1) if "".join(cells).strip())
    for line, cells in enumerate(grid[header_at + 1 :], header_at + 2):
        if not "".join(cells).strip() or cells == grid[header_at]:
            continue
        if line == last_line and column_key(next(filter(None, cells))) in _TOTALS:
            continue
        if "".join(cells[len(columns) :]).strip():
            raise DataError(
                f"{where}, line {line}: more cells than the header has names. Give each column "
                "a name, and put quotes around a cell that holds the separator."
            )
        rows.append(Row(line, dict(zip(columns, map(unguard_cell, cells), strict=False))))
    in_use = [
        column
        for column, title in zip(columns, header, strict=True)
        if title or any(row.text(column) for row in rows)
    ]
    return Sheet(name, where, in_use, rows)
