"""CSV and xlsx files as spreadsheets save them, and data frames, as text under a header."""

import csv
import datetime
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from pathlib import Path

from barkid.errors import DataError
from barkid.files import PHOTO_SUFFIXES, PathLike
from barkid.inventory.frames import FrameTable
from barkid.inventory.trees import SEVERAL
from barkid.photos.photo import Photo
from barkid.progress import Progress
from barkid.text import fold, tidy, unguard_cell

MAX_TABLE_BYTES = 500_000_000
MAX_ROWS = 2_000_000
HEADER_WITHIN_ROWS = 30
DELIMITERS = ",;\t|"
_TOTALS = ("total", "totals", "grandtotal", "sum")
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?[eE][+-]\d\d?")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SPREADSHEET_DATE = re.compile(
    rf"\d{{4}}-\d\d-\d\d(?:[T ]\d\d:.*)?|\d\d?([/.-])\d\d?\1\d{{4}}"
    rf"|\d\d?[-. /]+{_MONTH}(?:[-. /]+\d+)?|{_MONTH}[-. /]+\d\d?",
    re.IGNORECASE,
)
# xlsx spells out control characters, and the underscore of text that only looks like one.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F)_")
_MERGED_CELL = re.compile(rb"<(?:\w+:)?mergeCell\s[^>]*?ref=[\"']([A-Z\d:]+)")


@dataclass(frozen=True, slots=True)
class Row:
    """One line of a sheet."""

    sheet: str
    """The sheet's `where`."""
    line: int
    cells: dict[str, str]
    photos: tuple[Photo, ...] = ()
    """Those that it names, once they have been looked up."""
    doubts: tuple[str, ...] = ()
    """About those photos."""

    @property
    def where(self) -> str:
        """Its file and line, for messages."""
        return f"{self.sheet}, line {self.line}"

    def raw(self, column: str | None) -> str:
        """The cell as it is written, but for spaces at its ends."""
        return self.cells.get(column or "", "").strip()

    def text(self, column: str | None) -> str:
        """The cell tidied, and empty if it only says that it is empty."""
        return _cleaned(self.cells.get(column, "")) if column else ""

    @staticmethod
    def reader(column: str | None) -> Callable[[Row], str]:
        """A function that gives any row's `text` in `column`."""
        return lambda row: row.text(column)

    def with_photo(self, photo: Photo) -> Row:
        """The same row, naming only this photo."""
        return replace(self, photos=(photo,))


@dataclass(eq=False)
class Sheet:
    """A CSV file, or one sheet of a workbook."""

    file: Path
    name: str
    where: str
    """The file, and the sheet if it has several, for messages."""
    headers: dict[str, str]
    """Each column's name, which is unique, and its header without any form's group in front."""
    rows: list[Row]
    total: Row | None = None
    """A last row that adds up the others, and so is not among them."""

    @property
    def columns(self) -> list[str]:
        """Their names, from left to right."""
        return list(self.headers)

    def report_total(self, progress: Progress) -> None:
        """Say so, if a row of totals was left out."""
        if self.total:
            progress.status(f"{self.total.where} is taken as a row of totals, and left out.")


def filled_cells(column: str, rows: Iterable[Row]) -> list[str]:
    """The `text` of each row that has any in `column`."""
    return [text for row in rows if (text := row.text(column))]


def is_blank(text: str) -> bool:
    """As R, QGIS, Excel and people write an empty cell."""
    return text.upper() in ("", "NA", "N/A", "#N/A", "NAN", "NULL", "-", "\u2013", "\u2014")


def plain_figures(text: str) -> str:
    """With ordinary digits and signs, and 31.5 for a spreadsheet's 3.15E+01."""
    text = unicodedata.normalize("NFKC", text).replace("\u066b", ".")
    return f"{Decimal(text.replace(',', '.')):f}" if _SCIENTIFIC.fullmatch(text) else text


def is_spreadsheet_date(text: str) -> bool:
    """As Excel shows what it took for a date, such as the 1-5 that becomes 05-Jan."""
    return bool(_SPREADSHEET_DATE.fullmatch(text))


@lru_cache(maxsize=65_536)
def _cleaned(cell: str) -> str:
    return "" if is_blank(text := tidy(cell)) else text


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Equal for headers that differ only by case, spacing or punctuation."""
    return re.sub(r"[\s\-.#:]", "", fold(name))


def read_sheets(
    table: PathLike, expected: Iterable[str], encoding: str | None = None
) -> list[Sheet]:
    """Every sheet that has a header. `expected` names help to tell the header from a title."""
    path, keys = Path(table), set(map(column_key, expected))
    if isinstance(table, FrameTable):
        grid = _limited(path, ([_text_of(it) for it in row] for row in table.values()))
        return _to_sheets(path, {path.name: grid}, set(map(column_key, grid[0])))
    try:
        if path.suffix.lower() in {".xls", ".ods", ".numbers", ".gpkg", ".zip", *PHOTO_SUFFIXES}:
            raise DataError(f"{path} is not a table that barkid reads: give CSV or xlsx.")
        check_size(path, path.stat().st_size)
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            grids = _excel_grids(path)
        else:
            grids = {path.stem: _csv_grid(path, path.read_bytes(), keys, encoding)}
    except OSError as error:
        raise DataError(f"Could not read {path}: {error.strerror}") from error
    return _to_sheets(path, grids, keys)


def csv_sheet(path: Path, content: bytes, expected: Iterable[str]) -> Sheet:
    """As `read_sheets`, for a CSV file that is in memory."""
    keys = set(map(column_key, expected))
    return _to_sheets(path, {path.stem: _csv_grid(path, content, keys, None)}, keys)[0]


def _to_sheets(path: Path, grids: dict[str, list[list[str]]], keys: set[str]) -> list[Sheet]:
    sheets = [
        _to_sheet(path, name, f"{path}, sheet {name}" if len(grids) > 1 else str(path), grid, keys)
        for name, grid in grids.items()
        if any(cell.strip() for cells in grid for cell in cells)
    ]
    if not sheets:
        raise DataError(f"{path} is empty.")
    return sheets


def check_size(path: Path, size: int) -> None:
    """Refuse a table whose `size` in bytes, unpacked, could exhaust the memory."""
    if size > MAX_TABLE_BYTES:
        raise DataError(f"{path} holds over {MAX_TABLE_BYTES // 10**6} MB, the limit for a table.")


def _limited(path: Path, rows: Iterator[list[str]]) -> list[list[str]]:
    grid = list(islice(rows, MAX_ROWS + 1))
    if len(grid) > MAX_ROWS:
        raise DataError(f"{path} has over {MAX_ROWS:,} rows, the limit for a table.")
    return grid


def _csv_grid(path: Path, content: bytes, keys: set[str], encoding: str | None) -> list[list[str]]:
    try:
        text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError as error:
        raise DataError(f"There is no encoding {encoding}. Try cp1252 or utf-16.") from error
    except UnicodeError as error:
        raise DataError(
            f'{path} is not {encoding or "UTF-8"} text. Save it as "CSV UTF-8" or xlsx, or name '
            "its encoding. Excel's plain CSV is --encoding cp1252 in Western Europe and America."
        ) from error

    def parse(delimiter: str, strict: bool) -> Iterator[list[str]]:
        lines = io.StringIO(text, newline=None)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def fitness(delimiter: str) -> tuple[int, int, int]:
        top = list(islice(parse(delimiter, strict=False), HEADER_WITHIN_ROWS))
        known, filled = max((_header_score(cells, keys) for cells in top), default=(0, 0))
        # Decimal commas divide the rows evenly too, but not the header.
        widths = Counter(len(cells) for cells in top if len(cells) > 1)
        return known, max(widths.values(), default=0), filled

    try:
        # Strict, or one stray quote would swallow the rows after it in silence.
        return _limited(path, parse(max(DELIMITERS, key=fitness), strict=True))
    except csv.Error as error:
        raise DataError(f"{path} is not valid CSV ({error}): look for a stray quote.") from error


def _excel_grids(path: Path) -> dict[str, list[list[str]]]:
    import openpyxl

    try:
        with (
            warnings.catch_warnings(action="ignore"),
            path.open("rb") as file,
            zipfile.ZipFile(path) as archive,
        ):
            check_size(path, sum(part.file_size for part in archive.infolist()))
            grids = {}
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some writers misstate them.
                rows = ([_excel_text(cell) for cell in row] for row in sheet.iter_rows())
                grids[sheet.title] = _limited(path, rows)
                # openpyxl tells of merged cells only if it holds every cell in memory.
                _fill_merged(grids[sheet.title], archive.read(sheet._worksheet_path))  # type: ignore[attr-defined]
            return grids
    except DataError, OSError:
        raise
    except Exception as error:  # openpyxl lets its parsers' errors through.
        raise DataError(f"{path} is damaged, locked or not an xlsx file: {error}") from error


def _fill_merged(grid: list[list[str]], sheet_xml: bytes) -> None:
    """A merged cell holds for all its rows. Across columns it stays one cell, as a title does."""
    from openpyxl.utils import range_boundaries

    for reference in _MERGED_CELL.findall(sheet_xml):
        left, top, _, bottom = (it or 1 for it in range_boundaries(reference.decode()))
        first, *others = grid[top - 1 : bottom] or [[]]
        # A tall cell may only be a way to leave room, with nothing else in its lower rows.
        for cells in (it for it in others if any(it) and len(first) >= left):
            cells += [""] * (left - len(cells))
            cells[left - 1] = first[left - 1]


def _excel_text(cell: object) -> str:
    value = getattr(cell, "value", None)
    text = _text_of(value)
    # A tag shown as 007 is stored as 7 with the format 000.
    if isinstance(value, int | float) and text.isdecimal():
        shown = getattr(cell, "number_format", "")
        return text.zfill(len(shown) if set(shown) == {"0"} else 0)
    return _ESCAPED.sub(lambda it: chr(int(it[1], 16)), text) if "_x" in text else text


def _text_of(value: object) -> str:
    """A value from a workbook or a data frame, as a CSV file would hold it."""
    if value is None or (isinstance(value, float | datetime.datetime) and value != value):
        return ""  # Only NaN and NaT differ from themselves.
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, list | tuple):
        return SEVERAL.join(map(_text_of, value))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _header_score(cells: list[str], keys: set[str]) -> tuple[int, int]:
    filled = [cell for cell in cells if cell.strip()]
    return len(keys.intersection(map(column_key, filled))), len(filled)


def _to_sheet(file: Path, name: str, where: str, grid: list[list[str]], keys: set[str]) -> Sheet:
    start = next(index for index, cells in enumerate(grid) if "".join(cells).strip())
    top = range(start, min(len(grid), start + HEADER_WITHIN_ROWS))
    header_at = max(top, key=lambda index: _header_score(grid[index], keys))
    titles = [tidy(unguard_cell(cell)) for cell in grid[header_at]]
    columns: list[str] = []
    for position, title in enumerate(titles, 1):
        first = column = title or f"column {position}"
        copies = 1
        while column in columns:
            copies += 1
            column = f"{first} ({copies})"
        columns.append(column)

    rows = []
    for line, cells in enumerate(grid[header_at + 1 :], header_at + 2):
        if not "".join(cells).strip() or cells == grid[header_at]:
            continue
        if "".join(cells[len(columns) :]).strip():
            raise DataError(
                f"{where}, line {line}: more cells than the header has names. Give each column "
                "a name, and put quotes around a cell that holds the separator."
            )
        rows.append(Row(where, line, dict(zip(columns, map(unguard_cell, cells), strict=False))))
    total = rows.pop() if rows and _is_total(rows[-1]) else None
    headers = {
        column: header or column
        for column, header in zip(columns, _without_groups(titles), strict=True)
        if header or any(row.raw(column) for row in rows)
    }
    return Sheet(file, name, where, headers, rows, total)


def _is_total(row: Row) -> bool:
    """A word for a total, and then only numbers. SUM alone may be the code of a species."""
    word, *rest = (cell.strip() for cell in row.cells.values() if cell.strip())
    is_numbers = all(re.fullmatch(r"[-+]?[\d.,' ]*|=.*", cell) for cell in rest)
    return column_key(word) in _TOTALS and is_numbers and (bool(rest) or column_key(word) != "sum")


def _without_groups(titles: list[str]) -> list[str]:
    """KoBoToolbox writes group/name, and ODK group-name. Elsewhere, stems/plot is no plot."""
    if "KEY" in titles:
        return [re.sub(".*[/-](?=.)", "", title) for title in titles]
    is_kobo = not {"_uuid", "_index"}.isdisjoint(titles)
    groups = Counter(title.rpartition("/")[0] for title in titles)
    parts = (title.rpartition("/") for title in titles)
    return [it[2] if it[2] and (is_kobo or groups[it[0]] > 1) else "".join(it) for it in parts]
