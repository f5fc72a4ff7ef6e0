"""Any table of photos as an `Inventory`: choose its columns, say which, and find its trees."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.identity import Evidence, Reader, TreeRows, group_rows, joined_name
from barkid.inventory.options import Purpose, TableOptions
from barkid.inventory.position import Position
from barkid.inventory.readers import headers as known
from barkid.inventory.readers.assembly import Roles, assemble
from barkid.inventory.readers.dates import read_dates
from barkid.inventory.readers.headers import Headers, group_alike
from barkid.inventory.readers.joined_rows import PARENT_ID, ROW_ID, JoinedRows
from barkid.inventory.readers.joins import FORM_JOINS, parent_key_column
from barkid.inventory.readers.layout import Layout, read_layout
from barkid.inventory.readers.locator import Locator
from barkid.inventory.readers.position_columns import choose_position
from barkid.inventory.readers.sheets import Row, filled_cells
from barkid.inventory.readers.sources import BARKID, KOBO, ODK, SURVEY123, Source
from barkid.inventory.readers.tally import Tally
from barkid.inventory.taken_columns import TakenColumns
from barkid.inventory.trees import Grouping, Inventory, is_answer
from barkid.photos.finder import absolute
from barkid.progress import SILENT, Progress
from barkid.text import count, natural_order, some, tidy

_TIME_OF_DAY = re.compile(r"[T ,]+\d{1,2}:\d\d.*")


def read_table(
    table: PathLike,
    options: TableOptions,
    purpose: Purpose,
    locator: Locator | None,
    progress: Progress,
) -> Inventory:
    """Read a CSV or xlsx file. Whatever is ambiguous is a `DataError` that names the choices.

    With no `locator`, the table needs no column of photos or of trees, and its trees get no photos.
    """
    layout = read_layout(table, options, needs_photos=bool(locator))
    for sheet in layout.linked.sheets:
        sheet.report_total(progress)
    joined = JoinedRows(layout, locator, options, progress)
    is_learning = purpose == Purpose.LEARNING
    rows = list(map(joined.with_parts, joined.rows)) if is_learning else joined.rows
    roles = _choose_roles(joined.headers, rows, layout, options, purpose, progress)
    tag = _tag_reader(layout, roles)
    tally = None if is_learning else _tally(joined, roles, tag, options, progress)
    progress.status(_describe(table, layout, roles, tally, purpose))

    plot_rows: list[Row] = []
    if tally:
        rows, plot_rows = tally.divide(rows)
        if not roles.tree:
            tag = _tag_for_rows(layout, rows, tag, tally, has_photos=bool(locator))
        _report_treeless(rows, tag, tally, roles, progress)
    evidence = _evidence(joined, layout, roles, tag, tally, options, purpose)
    untagged = [row for row in rows if row.photos and not evidence.tag(row)]
    if untagged and not is_learning:
        raise _no_tree(table, layout, joined.headers, untagged[0])
    groups = group_rows(rows, evidence, progress)
    if locator and not roles.tree:
        _without_folders(groups)
    alone = [TreeRows(it.path, [], [row.with_photo(it)]) for row in untagged for it in row.photos]
    inventory = assemble([*groups, *alone], joined.headers, roles, options.date_order, progress)
    for tree in inventory.trees[len(groups) :]:
        tree.grouping = Grouping.PHOTO
    inventory.files = list(dict.fromkeys(sheet.file for sheet in layout.linked.sheets))
    if tally:
        other_sheets = [] if roles.is_barkids else layout.other_sheets
        tally.fill(
            inventory,
            [group.rows for group in groups],
            [*plot_rows, *joined.childless],
            other_sheets,
        )
        inventory.understood_columns |= tally.columns.intersection(inventory.columns)
        inventory.taken = [_taken(table, layout, joined.headers, roles, tally)]
    if joined.numbers:
        rows_of_trees = [group.rows for group in (*groups, *alone)]
        joined.numbers.settle(inventory.trees, rows_of_trees, joined.headers.where, progress)
    return inventory


def _tally(
    joined: JoinedRows, roles: Roles, tag: Reader, options: TableOptions, progress: Progress
) -> Tally:
    return Tally(
        joined.headers,
        [*joined.rows, *joined.childless],
        options,
        progress,
        tag=tag,
        tree_columns=roles.tree,
        species_column=roles.species,
        date_column=roles.date,
        is_barkids=roles.is_barkids,
    )


def _tag_for_rows(
    layout: Layout, rows: Sequence[Row], tag: Reader, tally: Tally, *, has_photos: bool
) -> Reader:
    """Where no column names trees, one that has a diameter counts without a photo to name it."""
    if not (has_photos or any(row.raw(ROW_ID) for row in rows)):
        places = {(row.sheet, row.line): str(place) for place, row in enumerate(rows, 1)}
        return lambda row: places[row.sheet, row.line]
    if not layout.rows_are_trees:
        return tag
    return lambda row: tag(row) or (f"line {row.line}" if tally.diameters.are_filled(row) else "")


def _report_treeless(
    rows: Sequence[Row], tag: Reader, tally: Tally, roles: Roles, progress: Progress
) -> None:
    """Such as a second stem whose tree's number was not repeated."""
    lost = [
        row
        for row in rows
        if not (tag(row) or row.photos)
        and (tally.diameters.are_filled(row) or row.text(roles.species))
    ]
    if lost:
        progress.notice(
            f"Left out {count(len(lost), 'row')} with a diameter or a species but no tree: "
            f"{some((row.where for row in lost), 3)}. Write the tree's number on every row."
        )


def _taken(
    table: PathLike, layout: Layout, headers: Headers, roles: Roles, tally: Tally
) -> TakenColumns:
    sizes = tally.diameters.measurements
    photos = [it for columns in layout.photo_columns.values() for it in columns]
    return TakenColumns(
        table=Path(table),
        headers=list(dict.fromkeys([*layout.tree_sheet.columns, *headers.columns, *photos])),
        tree=roles.tree,
        photos=[] if layout.span else photos,
        first_photo=layout.span.first if layout.span else None,
        last_photo=layout.span.last if layout.span else None,
        species=roles.species,
        position=roles.position.columns if roles.position else (),
        date=roles.date,
        survey=tally.surveys.column if tally.surveys else None,
        plot=tally.plot_columns,
        plot_area=tally.plots.area,
        plot_area_unit=tally.plots.area_unit,
        diameters=[column for it in sizes if not it.notation.is_girth for column in it.columns],
        girths=[column for it in sizes if it.notation.is_girth for column in it.columns],
        diameter_unit=next((it.notation.unit for it in sizes if it.is_usable), None),
    )


def _choose_roles(
    headers: Headers,
    rows: Sequence[Row],
    layout: Layout,
    options: TableOptions,
    purpose: Purpose,
    progress: Progress,
) -> Roles:
    source, is_learning = layout.source, purpose == Purpose.LEARNING
    confirmed = None if is_learning and options.label_column else headers.find(known.CONFIRMED)
    position = None
    if purpose == Purpose.SURVEY:
        position = choose_position(headers, rows, source, options.position_columns, progress)
    return Roles(
        tree=layout.tree_columns,
        # A review teaches by its confirmed names alone.
        species=None if is_learning and confirmed else _species(headers, rows, source, options),
        confirmed=confirmed,
        position=position,
        date=None if is_learning else _date(headers, rows, source, options),
        is_barkids=source is BARKID,
    )


def _species(
    headers: Headers, rows: Sequence[Row], source: Source, options: TableOptions
) -> str | None:
    if options.label_column:
        return headers.named(options.label_column)
    if source is BARKID:
        filled = (
            it for it in map(headers.find, source.species) if any(row.text(it) for row in rows)
        )
        return next(filled, headers.find(*source.species))
    return (
        headers.find(*source.species)
        or headers.choose(known.SPECIES_NAMES, rows, "species", "--label-column", group_alike)
        or headers.find(*known.LAST_RESORT_SPECIES_NAMES)
    )


def _date(
    headers: Headers, rows: Sequence[Row], source: Source, options: TableOptions
) -> str | None:
    def same_days(rows: Sequence[Row], *columns: str) -> bool:
        def days(column: str) -> list[str]:
            cells = [row.text(column) for row in rows]
            dates = read_dates(cells, column, options.date_order, SILENT)
            return [dates.get(cell, cell) for cell in cells]

        return all(second in ("", first) for first, second in zip(*map(days, columns), strict=True))

    if options.date_column:
        return headers.named(options.date_column)
    if source is BARKID:
        # A user may have added a column to give the dates that `taken_at` lacks.
        columns = filter(
            None,
            map(headers.find, [*source.dates, *known.DATE_NAMES, *known.LAST_RESORT_DATE_NAMES]),
        )
        return max(columns, key=lambda it: len(filled_cells(it, rows)), default=None)
    entered = headers.choose(known.DATE_NAMES, rows, "date", "--date-column", same_days)
    if entered and filled_cells(entered, rows):
        return entered
    return headers.find(*source.dates, *known.LAST_RESORT_DATE_NAMES) or entered


def _describe(
    table: PathLike, layout: Layout, roles: Roles, tally: Tally | None, purpose: Purpose
) -> str:
    """The one line that says which columns were taken."""
    unnamed = f"each row of {layout.tree_sheet.name}" if layout.rows_are_trees else None
    taken = {
        "tree": " and ".join(roles.tree) or unnamed,
        "photos": " and ".join(it for columns in layout.photo_columns.values() for it in columns),
        "species": " and ".join(filter(None, [roles.species, roles.confirmed])),
    }
    if span := layout.span:
        taken["photos"] = f"from {span.first} to {span.last or 'the next tree'}"
    if purpose != Purpose.LEARNING:
        unused = "not used" if purpose == Purpose.SURVEY_WITHOUT_POSITIONS else ""
        taken |= {"position": str(roles.position or unused), "date": roles.date}
    if tally:
        taken |= tally.description
    origin = f" ({layout.source.name})" if layout.source.name else ""
    columns = "; ".join(f"{role}: {column or 'none'}" for role, column in taken.items())
    return f"Columns taken from {Path(table).name}{origin} - {columns}."


def _tag_reader(layout: Layout, roles: Roles) -> Reader:
    """What each row calls its tree."""

    def by_columns(row: Row) -> str:
        # A review names trees as barkid did, and a folder may well be called NA.
        parts = [tidy(row.raw(it)) if roles.confirmed else row.text(it) for it in roles.tree]
        return joined_name(parts) if all(parts) else ""

    def by_row(row: Row) -> str:
        paths = (photo.path for photo in row.photos)
        return row.raw(ROW_ID) or min(paths, key=natural_order, default="")

    return by_columns if roles.tree else by_row if layout.rows_are_trees else lambda _: ""


def _without_folders(groups: Sequence[TreeRows]) -> None:
    """Name trees that only a photo tells apart by its file, with folders only where they must.

    No name may hold a folder above the survey's, or change with the place of the table.
    """
    paths = {group: absolute(group.tag) for group in groups if not group.rows[0].raw(ROW_ID)}
    namesakes = defaultdict(list)
    for path in paths.values():
        namesakes[path.name].append(path.parent)
    shared = {name: os.path.commonpath(folders) for name, folders in namesakes.items()}
    for group, path in paths.items():
        group.tag = path.name
        group.qualifiers += path.parent.relative_to(shared[path.name]).parts


def _evidence(
    joined: JoinedRows,
    layout: Layout,
    roles: Roles,
    tag: Reader,
    tally: Tally | None,
    options: TableOptions,
    purpose: Purpose,
) -> Evidence:
    headers, source = joined.headers, layout.source
    columns = filter(None, (headers.find(name) for name in reversed(known.PLACE_NAMES)))
    places = {it: Row.reader(it) for it in columns if it not in roles.tree}
    if tally and tally.plots.are_users_choice:
        named = reversed(tally.plots.places.values())
        places |= {it: Row.reader(it) for it in named if it not in roles.tree}
    parent_key = parent_key_column(layout.tree_sheet)
    if layout.tree_sheet in layout.linked.links:
        places[parent_key or "parent row"] = Row.reader(PARENT_ID)
    elif parent_key and parent_key not in roles.tree:  # A repeat group, given without its form.
        places[parent_key] = Row.reader(parent_key)

    position = roles.position
    if purpose == Purpose.SURVEY_WITHOUT_POSITIONS:
        # They go into no result, but may still show that two rows are two trees.
        with suppress(DataError):
            chosen = options.position_columns
            position = choose_position(headers, joined.rows, source, chosen, SILENT)

    def position_of(row: Row) -> Position | None:
        with suppress(DataError):  # `assemble` refuses it, if it is needed.
            return position.read(row) if position else None
        return None

    def species_of(row: Row) -> str:
        return text if is_answer(text := row.text(roles.species)) else ""

    spoken_for = {*roles.tree, *places, *joined.columns_below, *(tally.columns if tally else ())}
    surveys = tally.surveys if tally else None
    spoken_for |= {it for it in (roles.species, roles.confirmed, roles.date) if it}
    spoken_for |= {*position.columns, position.accuracy_column or ""} if position else set()

    def is_unknown(column: str, header: str) -> bool:
        return not (
            column in spoken_for
            or source.is_bookkeeping(column)
            or known.is_of_a_photo(header)
            or known.is_measure(header)
            or (roles.is_barkids and known.is_result_column(column))
        )

    visits: dict[str, Reader] = {}
    if roles.date:
        visits[roles.date] = lambda row: _TIME_OF_DAY.sub("", row.text(roles.date))
    if source in (ODK, KOBO, SURVEY123) and layout.tree_sheet not in layout.linked.links:
        visits["submission"] = Row.reader(ROW_ID)

    return Evidence(
        tag=tag,
        tag_columns=roles.tree,
        places=places,
        survey=(surveys.column, surveys.of) if surveys else None,
        species=species_of,
        position=position_of,
        is_position_trusted=purpose == Purpose.SURVEY,
        visits=visits,
        other_columns=[it for it, header in headers.proper.items() if is_unknown(it, header)],
        is_users_choice=bool(options.tree_columns),
        is_spelt_exactly=not roles.tree or (roles.is_barkids and bool(roles.confirmed)),
        may_merge=purpose == Purpose.LEARNING,
    )


def _no_tree(table: PathLike, layout: Layout, headers: Headers, row: Row) -> DataError:
    if layout.tree_columns:
        return DataError(f"{row.where}: a photo with no tree. Fill in every row's tree.")
    if parent := parent_key_column(layout.tree_sheet):
        return DataError(
            f"{layout.tree_sheet.where} does not show what a tree is. If each of its rows is a "
            f"tree, give --tree-column {FORM_JOINS[parent]}. If they are photos or stems of the "
            f"tree in the table above, give --tree-column {parent}."
        )
    return DataError(
        f"{table} has no `tree` column: name one with --tree-column, or several that together "
        f"tell trees apart. Its other columns: {some(headers.columns, 20) or 'none'}."
    )
