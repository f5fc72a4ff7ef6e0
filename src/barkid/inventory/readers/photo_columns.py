"""Which columns of a sheet hold photos: the names of files, or a camera's numbers."""

import re
from dataclasses import dataclass

from barkid.errors import DataError
from barkid.inventory.options import TableOptions
from barkid.inventory.readers.headers import TREE_NAMES, Headers
from barkid.inventory.readers.locator import is_url, url_path
from barkid.inventory.readers.sheets import Sheet, column_key, filled_cells
from barkid.inventory.readers.sources import BARKID, recognise
from barkid.photos.finder import is_photo_name

_PHOTO = "(?:bark)?(?:photo|photograph|image|img|picture|pic|frame|foto)s?"
_NUMBER = r"(?:\(s\))?(?:nos?|nrs?|numbers?|ids?|ranges?)?(?:\(s\))?"
_OF_NUMBERS = re.compile(rf"(?:{_PHOTO}{_NUMBER}|camera(?:numbers|nos))\d?")
_FIRST = re.compile(rf"(?:first|start|from){_PHOTO}{_NUMBER}|{_PHOTO}{_NUMBER}(?:first|start|from)")
_LAST = re.compile(rf"(?:last|end|to){_PHOTO}{_NUMBER}|{_PHOTO}{_NUMBER}(?:last|end|to)")


@dataclass(frozen=True)
class PhotoSpan:
    """The columns of each tree's first photo, and perhaps of its last."""

    first: str
    last: str | None


def named_photo_columns(options: TableOptions) -> list[str]:
    """Those that any option names."""
    if options.last_photo_column and not options.first_photo_column:
        raise DataError("--last-photo-column needs --first-photo-column.")
    ends = list(filter(None, [options.first_photo_column, options.last_photo_column]))
    if ends and options.photo_columns:
        raise DataError("Give --photo-column or --first-photo-column, not both.")
    return ends or list(options.photo_columns)


def file_columns(sheet: Sheet, options: TableOptions) -> list[str]:
    """Those that the user named, or that hold the names of files."""
    headers, source = Headers.of(sheet), recognise([sheet])
    if named := named_photo_columns(options):
        return list(filter(None, map(headers.find, named)))
    if paths := [it for it in sheet.columns if re.fullmatch(r"path\d*", column_key(it))]:
        return paths
    if source is BARKID and "photos" in sheet.columns:
        return ["photos"]
    # A burst is named after its first photo.
    trees = headers.matching([*TREE_NAMES, *options.tree_columns])
    files, addresses = [], []
    for column in (it for it in sheet.columns if it not in trees):
        cells = filled_cells(column, sheet.rows)
        if sum(is_photo_name(it) and not is_url(it) for it in cells) > len(cells) / 2:
            files.append(column)
        elif sum(is_url(it) and is_photo_name(url_path(it)) for it in cells) > len(cells) / 2:
            addresses.append(column)
    return files or list(filter(None, map(headers.find, source.photos))) or addresses


def number_columns(sheet: Sheet, options: TableOptions) -> list[str]:
    """Those whose header says that they hold photos. Beside files' names, it may mean a count."""
    if named_photo_columns(options):
        return []
    if first := _headed(sheet, _FIRST):
        return first + _headed(sheet, _LAST)
    headed = _headed(sheet, _OF_NUMBERS)
    return [it for it in headed if filled_cells(it, sheet.rows) or not sheet.rows]


def photo_span(sheet: Sheet, columns: list[str], options: TableOptions) -> PhotoSpan | None:
    """None unless the sheet's photo `columns` are a first photo's, and perhaps a last one's."""
    if options.first_photo_column:
        return PhotoSpan(columns[0], columns[1] if columns[1:] else None)
    first, last = _headed(sheet, _FIRST), _headed(sheet, _LAST)
    # Beside a `second photo`, the first is only a photo.
    if options.photo_columns or len(first) != 1 or not set(columns) <= {*first, *last[:1]}:
        return None
    return PhotoSpan(first[0], next(iter(last), None))


def _headed(sheet: Sheet, pattern: re.Pattern[str]) -> list[str]:
    return [it for it, header in sheet.headers.items() if pattern.fullmatch(column_key(header))]
