"""What the rows of a table say about their trees, for `inventory.identity` to weigh."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from barkid.errors import DataError
from barkid.inventory.identity import Evidence, Reader, TreeRows, joined_name
from barkid.inventory.options import Purpose, TableOptions
from barkid.inventory.position import Position
from barkid.inventory.readers import headers as known
from barkid.inventory.readers.assembly import Roles
from barkid.inventory.readers.joined_rows import PARENT_ID, ROW_ID, JoinedRows
from barkid.inventory.readers.joins import parent_key_column
from barkid.inventory.readers.layout import Layout
from barkid.inventory.readers.position_columns import choose_position
from barkid.inventory.readers.sheets import Row
from barkid.inventory.readers.sources import KOBO, ODK, SURVEY123
from barkid.inventory.readers.tally import Tally
from barkid.inventory.trees import is_answer
from barkid.photos.finder import absolute
from barkid.progress import SILENT
from barkid.text import natural_order, tidy

_TIME_OF_DAY = re.compile(r"[T ,]+\d{1,2}:\d\d.*")


def tag_reader(layout: Layout, roles: Roles) -> Reader:
    """What each row calls its tree."""

    def by_columns(row: Row) -> str:
        # A review names trees as barkid did, and a folder may well be called NA.
        parts = [tidy(row.raw(it)) if roles.confirmed else row.text(it) for it in roles.tree]
        return joined_name(parts) if all(parts) else ""

    def by_row(row: Row) -> str:
        paths = (photo.path for photo in row.photos)
        return row.raw(ROW_ID) or min(paths, key=natural_order, default="")

    return by_columns if roles.tree else by_row if layout.rows_are_trees else lambda _: ""


def tag_for_rows(
    layout: Layout, rows: Sequence[Row], tag: Reader, tally: Tally, *, has_photos: bool
) -> Reader:
    """Where no column names trees, one that has a diameter counts without a photo to name it."""
    if not (has_photos or any(row.raw(ROW_ID) for row in rows)):
        places = {(row.sheet, row.line): str(place) for place, row in enumerate(rows, 1)}
        return lambda row: places[row.sheet, row.line]
    if not layout.rows_are_trees:
        return tag
    return lambda row: tag(row) or (f"line {row.line}" if tally.diameters.are_filled(row) else "")


def name_without_folders(groups: Sequence[TreeRows]) -> None:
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


def gather_evidence(
    joined: JoinedRows,
    layout: Layout,
    roles: Roles,
    tag: Reader,
    tally: Tally | None,
    options: TableOptions,
    purpose: Purpose,
) -> Evidence:
    """All that may show two rows to be of one tree, or of two."""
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
