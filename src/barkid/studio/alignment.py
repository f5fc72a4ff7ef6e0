"""Taking a sheet that has no photo numbers, once a person has paired its rows with trees."""

from collections.abc import Sequence

from msgspec.structs import replace

from barkid.errors import DataError
from barkid.inventory.project.project import Project, Step
from barkid.inventory.project.records import TreeRecord
from barkid.inventory.trees import Inventory
from barkid.studio.arrival import new_record
from barkid.studio.edits import Seen, current
from barkid.studio.sheet_rows import Sheet
from barkid.text import count


def trees_to_align(project: Project, survey: str) -> list[TreeRecord]:
    """Those that have no row yet, in order."""
    return [it for it in project.in_survey() if it.survey == survey and not it.rows]


def align(project: Project, rows: Inventory, trees: Sequence[Seen | None], survey: str) -> Step:
    """`trees` has the partner of each row. A row with none becomes a tree that has no photos."""
    partners = [it.id for it in trees if it]
    if len(trees) != len(rows.trees) or len(set(partners)) != len(partners):
        raise DataError("Each row must be paired with one tree of its own, or with none.")
    sheet, next_id, records = Sheet(rows), project.next_tree_id(), list[TreeRecord]()
    for number, (row, seen) in enumerate(zip(rows.trees, trees, strict=True)):
        record = current(project, seen) if seen else new_record(next_id + number, [], survey)
        if records and not seen:
            record = replace(record, order=(*records[-1].order, -record.id))
        records.append(sheet.written_into(replace(record, may_split=False, grouping=None), row))
    return Step(
        f"Line up {count(len(records), 'row')} with the trees",
        records,
        settings=sheet.settings(project.settings, survey),
    )
