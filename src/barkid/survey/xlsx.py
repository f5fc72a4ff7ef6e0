"""Writing sheets of values as an xlsx file, in which text is never taken for anything else."""

import tempfile
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from typing import Any, BinaryIO

from barkid.errors import OutputError
from barkid.inventory.collector import collector_paused
from barkid.text import encodable

# Excel's limits.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767

# In characters. The margin has room for a filter's button.
_LEAST_WIDTH, _MOST_WIDTH, _MARGIN, _PROSE_WIDTH = 7, 40, 5, 110
_ROWS_THAT_SET_WIDTHS = 500
_PROSE_CHARACTERS_IN_A_LINE, _POINTS_IN_A_LINE = 105, 15
_CREATED = datetime(1980, 1, 1)  # As in a zip with no date, so that equal surveys give equal files.

type Value = str | float | date | None


@dataclass(frozen=True)
class Sheet:
    """A header in the first row, and values under it."""

    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[Value]]
    decimals: Sequence[int | None]
    """How many to show in each column. With None, a number is shown as it is."""
    bold_rows: Collection[int] = ()
    """Indexes of `rows`."""
    has_filter: bool = False
    is_prose: bool = False
    """Its last column holds sentences."""


def check_size(name: str, rows: int, columns: int) -> None:
    """Refuse a sheet that Excel could not open."""
    for size, most, noun in ((rows, MAX_ROWS - 1, "rows"), (columns, MAX_COLUMNS, "columns")):
        if size > most:
            raise OutputError(
                f"The sheet {name} would have {size:,} {noun}, and Excel takes {most:,}. "
                "Write CSV, or divide the survey."
            )


@collector_paused()
def write_xlsx(file: BinaryIO, sheets: Sequence[Sheet], title: str, first_shown: str) -> None:
    """`first_shown` names the sheet that it opens at."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    for sheet in sheets:
        check_size(sheet.name, len(sheet.rows), len(sheet.header))
        _check_cells(sheet)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder})
        book.set_properties({"title": title, "created": _CREATED})
        writer = _SheetWriter(book)
        for sheet in sheets:
            writer.write(sheet)
        book.get_worksheet_by_name(first_shown).activate()
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError, such as a full disk.


def _check_cells(sheet: Sheet) -> None:
    for row in (sheet.header, *sheet.rows):
        for column, value in zip(sheet.header, row, strict=True):
            if isinstance(value, str) and len(value) > MAX_CELL_CHARACTERS:
                raise OutputError(
                    f"In the sheet {sheet.name}, the {column[:40]} of {str(row[0])[:40]} would "
                    f"have {len(value):,} characters, and a cell of Excel takes "
                    f"{MAX_CELL_CHARACTERS:,}. Write CSV, or shorten it."
                )


class _SheetWriter:
    def __init__(self, book: Any) -> None:
        self._book = book
        self._style = cache(lambda **properties: book.add_format(properties))

    def write(self, sheet: Sheet) -> None:
        worksheet = self._book.add_worksheet(sheet.name)
        _lay_out(worksheet, sheet)
        self._write_header(worksheet, sheet)
        for index, row in enumerate(sheet.rows):
            line, bold = index + 1, index in sheet.bold_rows
            if sheet.is_prose:  # Not every program makes room for wrapped text by itself.
                lines = len(textwrap.wrap(str(row[-1]), _PROSE_CHARACTERS_IN_A_LINE))
                worksheet.set_row(line, _POINTS_IN_A_LINE * max(lines, 1))
            for column, value in enumerate(row):
                if value is None or value == "":
                    continue
                if isinstance(value, str):
                    style = self._text_style(value, bold, sheet.is_prose)
                    worksheet.write_string(line, column, encodable(value), style)
                elif isinstance(value, date):
                    shown = "yyyy-mm-dd hh:mm:ss" if isinstance(value, datetime) else "yyyy-mm-dd"
                    style = self._style(num_format=shown, align="left")
                    worksheet.write_datetime(line, column, value, style)
                else:
                    shown = _number_format(sheet.decimals[column])
                    style = self._style(num_format=shown, bold=bold, align="right", indent=1)
                    worksheet.write_number(line, column, value, style)

    def _write_header(self, worksheet: Any, sheet: Sheet) -> None:
        """Each column is as wide as its first cells, and its name is aligned as they are."""
        for column, name in enumerate(sheet.header):
            values = [row[column] for row in sheet.rows[:_ROWS_THAT_SET_WIDTHS]]
            width = min(max(_LEAST_WIDTH, len(name), *map(_width, values)), _MOST_WIDTH) + _MARGIN
            is_prose = sheet.is_prose and column == len(sheet.header) - 1
            worksheet.set_column(column, column, _PROSE_WIDTH if is_prose else width)
            style: dict[str, Any] = {"bold": True, "bottom": 1, "bg_color": "#e4ebdd"}
            if any(isinstance(it, int | float) for it in values):
                style |= {"align": "right", "indent": 2 if sheet.has_filter else 1}
            worksheet.write_string(0, column, encodable(name), self._style(**style))

    def _text_style(self, text: str, bold: bool, is_prose: bool) -> Any:
        if is_prose:
            return self._style(bold=bold, text_wrap=True, valign="top")
        # The hidden apostrophe keeps `007` or `=x` as text even after someone edits the cell.
        return self._style(bold=bold, quote_prefix=not text[0].isalpha())


def _lay_out(worksheet: Any, sheet: Sheet) -> None:
    worksheet.freeze_panes(1, 0 if sheet.is_prose else 1)
    worksheet.ignore_errors({"number_stored_as_text": f"A1:XFD{MAX_ROWS}"})
    worksheet.set_landscape()
    worksheet.repeat_rows(0)
    if sheet.is_prose:
        worksheet.fit_to_pages(1, 0)
    else:
        worksheet.repeat_columns(0)
    if sheet.has_filter:
        worksheet.autofilter(0, 0, len(sheet.rows), len(sheet.header) - 1)


@cache
def _number_format(decimals: int | None) -> str:
    return "General" if decimals is None else f"0.{'0' * decimals}".rstrip(".")


def _width(value: Value) -> int:
    """A number fits the least width."""
    return len(str(value)) if isinstance(value, str | date) else 0
