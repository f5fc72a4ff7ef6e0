"""Any table of photos as an `Inventory`: choose its columns, say which, and find its trees."""

from collections.abc import Sequence

from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.collector import collector_paused
from barkid.inventory.identity import Reader, TreeRows, group_rows
from barkid.inventory.options import Purpose, TableOptions
from barkid.inventory.readers import headers as known
from barkid.inventory.readers.assembly import Roles, assemble
from barkid.inventory.readers.dates import read_dates
from barkid.inventory.readers.description import describe, taken_columns
from barkid.inventory.readers.headers import Headers, group_alike
from barkid.inventory.readers.joined_rows import JoinedRows
from barkid.inventory.readers.joins import FORM_JOINS, parent_key_column
from barkid.inventory.readers.layout import Layout, read_layout
from barkid.inventory.readers.locator import Locator
from barkid.inventory.readers.position_columns import choose_position
from barkid.inventory.readers.sheets import Row, filled_cells
from barkid.inventory.readers.sources import BARKID, Source
from barkid.inventory.readers.tally import Tally
from barkid.inventory.readers.tree_evidence import (
    gather_evidence,
    name_without_folders,
    tag_for_rows,
    tag_reader,
)
from barkid.inventory.trees import Grouping, Inventory
from barkid.progress import SILENT, Progress
from barkid.text import count, some


@collector_paused()
def read_table(
    table: PathLike,
    options: TableOptions,
    purpose: Purpose,
    locator: Locator | None,
    progress: Progress,
) -> Inventory:
    """Read any table. Whatever is ambiguous is a `DataError` that names the choices.

    With no `locator`, the table needs no column of photos or of trees, and its trees get no photos.
    """
    layout = read_layout(table, options, needs_photos=bool(locator))
    for sheet in layout.linked.sheets:
        if sheet not in layout.other_sheets:
            sheet.report_total(progress)
    joined = JoinedRows(layout, locator, options, progress)
    is_learning = purpose == Purpose.LEARNING
    rows = list(map(joined.with_parts, joined.rows)) if is_learning else joined.rows
    roles = _choose_roles(joined.headers, rows, layout, options, purpose, progress)
    tag = tag_reader(layout, roles)
    tally = None if is_learning else _tally(joined, roles, tag, options, progress)
    progress.status(describe(table, layout, roles, tally, purpose))

    plot_rows: list[Row] = []
    if tally:
        rows, plot_rows = tally.divide(rows)
        if not roles.tree:
            tag = tag_for_rows(layout, rows, tag, tally, has_photos=bool(locator))
        _report_treeless(rows, tag, tally, roles, progress)
    evidence = gather_evidence(joined, layout, roles, tag, tally, options, purpose)
    untagged = [row for row in rows if row.photos and not evidence.tag(row)]
    if untagged and not is_learning:
        raise _no_tree(table, layout, joined.headers, untagged[0])
    groups = group_rows(rows, evidence, progress)
    if locator and not roles.tree:
        name_without_folders(groups)
    alone = [TreeRows(it.path, [], [row.with_photo(it)]) for row in untagged for it in row.photos]
    inventory = assemble([*groups, *alone], joined.headers, roles, options.date_order, progress)
    for tree in inventory.trees[len(groups) :]:
        tree.grouping = Grouping.PHOTO
    inventory.files = list(dict.fromkeys(sheet.file for sheet in layout.linked.sheets))
    rows_of_trees = [group.rows for group in (*groups, *alone)]
    if tally:
        other_sheets = [] if roles.is_barkids else layout.other_sheets
        plot_rows += joined.childless
        tally.fill(
            inventory,
            rows_of_trees,
            plot_rows,
            other_sheets,
            is_written_by_hand=layout.is_written_by_hand,
        )
        inventory.understood_columns |= tally.columns.intersection(inventory.columns)
        inventory.taken = [taken_columns(table, layout, joined.headers, roles, tally)]
    if joined.numbers:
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
        species_column=roles.species or roles.confirmed,
        date_column=roles.date,
        is_barkids=roles.is_barkids,
    )


def _report_treeless(
    rows: Sequence[Row], tag: Reader, tally: Tally, roles: Roles, progress: Progress
) -> None:
    """Such as a second stem whose tree's number was not repeated."""
    lost = [
        row
        for row in rows
        if not (tag(row) or row.photos)
        and (
            tally.diameters.are_filled(row) or row.text(roles.species) or row.text(roles.confirmed)
        )
    ]
    if lost:
        progress.notice(
            f"Left out {count(len(lost), 'row')} with a diameter or a species but no tree: "
            f"{some((row.where for row in lost), 3)}. Write the tree's number on every row."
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
