"""Taking a sheet that has no photo numbers, once a person has paired its rows with trees."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from barkid.errors import DataError
from barkid.inventory.project.project import Project, Step
from barkid.inventory.project.records import TreeRecord
from barkid.inventory.trees import Inventory
from barkid.studio.arrival import IN_NO_ROW, new_record
from barkid.studio.edits import Seen, current
from barkid.studio.row_matching import corrected_sources, last_sheet_row
from barkid.studio.sheet_rows import Sheet
from barkid.studio.tree_edits import regrouped, warned
from barkid.text import count


@dataclass(frozen=True)
class TallySheet:
    """A sheet with no photo numbers that has been read, and waits to be lined up."""

    source: str
    inventory: Inventory


def trees_to_align(project: Project, tally: TallySheet, survey: str) -> list[TreeRecord]:
    """In order: those with no sheet's row yet, and those whose row this sheet corrects."""
    sheet = Sheet(tally.inventory, tally.source, project)
    corrected = corrected_sources(
        project, list(map(sheet.record_of, tally.inventory.trees)), survey
    )
    trees = [(it, last_sheet_row(it)) for it in project.in_survey() if it.survey == survey]
    return [tree for tree, row in trees if not row or row.source in corrected]


def align(project: Project, tally: TallySheet, trees: Sequence[Seen | None], survey: str) -> Step:
    """`trees` has the partner of each row. A row with none becomes a tree that has no photos."""
    rows, partners = tally.inventory.trees, {it.id: current(project, it) for it in trees if it}
    if len(trees) != len(rows) or len(partners) != sum(map(bool, trees)):
        raise DataError("Each row must be paired with one tree of its own, or with none.")
    sheet, next_id = Sheet(tally.inventory, tally.source, project), project.next_tree_id()
    first = next(iter(partners.values()), None)
    previous: tuple[int, ...] = (first.order[0] - 1 if first else next_id, next_id)
    records = []
    for id, (row, seen) in enumerate(zip(rows, trees, strict=True), next_id):
        if seen:
            tree = regrouped(partners[seen.id], partners[seen.id].photos)
            previous = tree.order
        else:
            tree = replace(new_record(id, [], survey), order=(*previous, id))
        records.append(sheet.written_into(tree, row, sheet.record_of(row), last_sheet_row(tree)))
    unpaired = [it for it in trees_to_align(project, tally, survey) if it.id not in partners]
    return Step(
        f"Line up {count(len(rows), 'row')} with the trees",
        records + [_without_its_row(it) for it in unpaired if last_sheet_row(it)],
        settings=sheet.settings(project.settings, survey),
    )


def _without_its_row(tree: TreeRecord) -> TreeRecord:
    """For a tree that the sheet's earlier version had. With no photos, it was only that row."""
    return replace(warned(tree, IN_NO_ROW), is_left_out=not tree.photos)
