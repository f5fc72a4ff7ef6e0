"""A table's sheets as one list of rows, each with its photos and its parents' cells."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from barkid.errors import DataError
from barkid.files import PHOTO_SUFFIXES
from barkid.inventory.options import TableOptions
from barkid.inventory.readers.headers import PLACE_NAMES, Headers
from barkid.inventory.readers.layout import Layout
from barkid.inventory.readers.locator import Locator
from barkid.inventory.readers.photo_columns import PhotoSpan
from barkid.inventory.readers.photo_numbers import Found, PhotoNumbers
from barkid.inventory.readers.photo_ranges import looks_like_a_range
from barkid.inventory.readers.sheets import Row, Sheet, is_blank
from barkid.inventory.readers.sources import KOBO, ODK
from barkid.inventory.readers.splits import SPLIT_NAMES
from barkid.inventory.readers.stray_rows import stray_lines
from barkid.photos.finder import is_photo_name
from barkid.photos.photo import Photo
from barkid.progress import Progress
from barkid.text import count, fold, natural_order, some

# Cells that barkid adds to each row. No header can hold a line break after tidying.
ROW_ID = "\nrow"
"""What tells the row of the tree's sheet from all others, in this export and in later ones."""
PARENT_ID = "\nparent"
"""The same for the row above it, such as its plot's submission."""

_SUFFIXES = "|".join(re.escape(suffix) for suffix in PHOTO_SUFFIXES)
_BETWEEN_PHOTOS = re.compile(rf"({_SUFFIXES})\s*[|;,\n]\s*| \| ", re.IGNORECASE)


class JoinedRows:
    """The rows of the tree sheet and of the sheets of photos below it, without rejected ones.

    With no `locator`, a row's photos are only the names that it gives.
    """

    def __init__(
        self, layout: Layout, locator: Locator | None, options: TableOptions, progress: Progress
    ) -> None:
        self._layout = layout
        linked, tree_sheet = layout.linked, layout.tree_sheet
        above = linked.lineage(tree_sheet)[-2::-1]
        every = (it for sheet in layout.photo_columns for it in linked.lineage(sheet))
        below = [it for it in dict.fromkeys(every) if it is not tree_sheet and it not in above]
        self._names = self._column_names([tree_sheet, *above, *below])
        levels = [
            {name: linked.own_headers(sheet)[column] for column, name in self._names[sheet].items()}
            for sheet in (tree_sheet, *below, *above)
        ]
        sheets = {name: sheet for sheet, own in self._names.items() for name in own.values()}
        columns_above = {name for name, sheet in sheets.items() if sheet in above}
        self.headers = Headers(tree_sheet.where, levels, sheets, columns_above)
        self.columns_below = {name for sheet in below for name in self._names[sheet].values()}
        self._ids = {sheet: self._row_ids(sheet) for sheet in (tree_sheet, *above[:1])}
        self._split, self._fold = self.headers.find("split"), self.headers.find("fold")
        header, self._rejected = layout.source.rejection or ("", "")
        self._verdict_column = header and Headers.of(linked.lineage(tree_sheet)[0]).find(header)
        self._strays: set[int] = set()
        if layout.is_written_by_hand:
            names = [*layout.tree_columns, *options.plot_columns, *PLACE_NAMES]
            self._strays = stray_lines(tree_sheet.rows, self.headers.matching(names), progress)
        written = {
            sheet: [_photo_names(row, columns, layout.span) for row in sheet.rows]
            for sheet, columns in layout.photo_columns.items()
        }
        self.numbers = None
        if locator:
            every_name = (name for rows in written.values() for names in rows for name in names)
            locator.expect(every_name, is_kobo=layout.source is KOBO)
            self.numbers = PhotoNumbers(locator, _folder_column(self.headers, options))
        self.rows = self._with_photos(list(self._kept(written, progress)))
        self.childless = [row for sheet in above for row in self._childless(sheet)]
        """Rows above the trees' sheet with nothing under them, such as a form's empty plot."""

    def _column_names(self, sheets: list[Sheet]) -> dict[Sheet, dict[str, str]]:
        """What each sheet's columns are called once a row is joined with its parents."""
        names, taken = {}, set()
        for sheet in sheets:
            photos = self._layout.photo_columns.get(sheet, [])
            own = [it for it in self._layout.linked.own_headers(sheet) if it not in photos]
            names[sheet] = {it: f"{sheet.name}.{it}" if it in taken else it for it in own}
            taken.update(own)
        return names

    def _row_ids(self, sheet: Sheet) -> dict[int, str]:
        """By line. Nothing here depends on the order of the rows."""
        source, link = self._layout.source, self._layout.linked.links.get(sheet)
        if link and source is KOBO:  # `_index` runs on through the export, and so changes.
            above, seen, ids = self._row_ids(link.parent), Counter[str](), {}
            for row in sorted(sheet.rows, key=lambda it: natural_order(it.text("_index"))):
                parent = above[link.parent_of(row).line]
                seen[parent] += 1
                ids[row.line] = f"{parent}[{seen[parent]}]"
            return ids
        ties = [it.parent_column for it in self._layout.linked.links.values() if it.parent is sheet]
        columns = [*filter(None, map(Headers.of(sheet).find, source.row_ids)), *ties]
        prefix = "" if source is ODK else "uuid:"
        return {
            row.line: next(filter(None, map(row.text, columns)), "").removeprefix(prefix)
            for row in sheet.rows
        }

    def _kept(
        self, written: dict[Sheet, list[list[str]]], progress: Progress
    ) -> Iterator[tuple[Row, list[str]]]:
        """Each joined row, and what it writes for its photos."""
        layout, rejected = self._layout, {}
        link = layout.linked.links.get(layout.tree_sheet)
        for sheet in layout.photo_columns:
            for row, names in zip(sheet.rows, written[sheet], strict=True):
                if row.line in self._strays:
                    continue
                joined = layout.linked.with_parents(sheet, row)
                if self._is_rejected(top := next(iter(joined.values()))):
                    rejected[top.line] = top.where
                    continue
                cells = self._cells(joined)
                cells[ROW_ID] = self._ids[layout.tree_sheet][joined[layout.tree_sheet].line]
                if link:
                    cells[PARENT_ID] = self._ids[link.parent][joined[link.parent].line]
                yield Row(row.sheet, row.line, cells), names
        if rejected:
            progress.notice(
                f"Left out {count(len(rejected), 'submission')} marked as rejected: "
                f"{some(rejected.values(), 3)}."
            )

    def _with_photos(self, rows: list[tuple[Row, list[str]]]) -> list[Row]:
        numbers, span = self.numbers, self._layout.span
        if not numbers:
            found = [Found(tuple(map(Photo, names))) for _, names in rows]
        elif span and not span.last:
            found = numbers.from_first_photos([("; ".join(names), row) for row, names in rows])
        else:
            found = [Found.of([numbers.listed(it, row) for it in names]) for row, names in rows]
        return [
            Row(row.sheet, row.line, row.cells, it.photos, it.doubts)
            for (row, _), it in zip(rows, found, strict=True)
        ]

    def _childless(self, sheet: Sheet) -> Iterator[Row]:
        linked = self._layout.linked
        lineage = linked.lineage(self._layout.tree_sheet)
        child = lineage[lineage.index(sheet) + 1]
        parents = {linked.links[child].parent_of(row).line for row in child.rows}
        for row in (it for it in sheet.rows if it.line not in parents):
            joined = linked.with_parents(sheet, row)
            if not self._is_rejected(next(iter(joined.values()))):
                yield Row(row.sheet, row.line, self._cells(joined))

    def _cells(self, joined: dict[Sheet, Row]) -> dict[str, str]:
        return {
            name: row.cells.get(column, "")
            for sheet, row in joined.items()
            for column, name in self._names[sheet].items()
        }

    def _is_rejected(self, submission: Row) -> bool:
        verdict = submission.text(self._verdict_column)
        return bool(verdict and re.fullmatch(self._rejected, verdict, re.IGNORECASE))

    def with_parts(self, row: Row) -> Row:
        """The same row, with its `split` and `fold` cells given to its photos."""
        text, number = row.text(self._split), row.text(self._fold).removesuffix(".0")
        if text and fold(text) not in SPLIT_NAMES:
            raise DataError(f"{row.where}: the split is '{text}', not train, val or test.")
        split = SPLIT_NAMES.get(fold(text))
        photos = (
            Photo(it.path, error=it.error, split=split, fold=number or None) for it in row.photos
        )
        return replace(row, photos=tuple(photos))


def _folder_column(headers: Headers, options: TableOptions) -> str | None:
    if options.folder_column:
        return headers.named(options.folder_column)
    return next(iter(headers.matching(["photo folder", "folder"])), None)


def _photo_names(row: Row, columns: list[str], span: PhotoSpan | None) -> list[str]:
    """As they are written. A cell may list several, and a first and a last photo are a range."""
    if span and span.last and columns and row.text(span.last):
        ends = [row.text(span.first), row.text(span.last)]
        as_range = " - ".join(ends).strip()
        are_just_files = all(map(is_photo_name, ends)) and not looks_like_a_range(as_range)
        return ends if are_just_files else [as_range]
    marked = (_BETWEEN_PHOTOS.sub("\\1\0", row.raw(column)) for column in columns)
    return [name for cell in marked for name in cell.split("\0") if not is_blank(name)]
