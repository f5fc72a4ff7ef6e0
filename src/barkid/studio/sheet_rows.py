"""Writing a row of a field sheet, or of a phone's export, into a tree's record."""

import uuid
import zlib
from collections.abc import Collection
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from barkid.inventory.project.records import Settings, TreeRecord
from barkid.inventory.readers.headers import CARRIED, CONFIRMED_AT, SURVEY, SURVEY_ID
from barkid.inventory.readers.project import DIAMETER, NOTES, PLOT
from barkid.inventory.readers.sheets import column_key
from barkid.inventory.trees import Inventory, Plot, Tree
from barkid.suggesting.judge import ADDED_FIELDS, name_of
from barkid.text import UUID, encodable, fold

SHEET_DISAGREES = "the sheet says"
_TAG, _PHONE_DIAMETER = "tag", "diameter_cm"
_OURS = (PLOT, DIAMETER, NOTES, SURVEY, _TAG, _PHONE_DIAMETER, "occurrence_id")


class Sheet:
    """The rows of one `inventory`."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        # The studio's own fields take the place of these, and a stale copy would contradict them.
        replaced = [*_OURS, *CARRIED, CONFIRMED_AT, SURVEY_ID, *ADDED_FIELDS * inventory.is_review]
        for taken in inventory.taken:
            replaced += [*taken.plot, *taken.diameters, *taken.girths]
            replaced += filter(None, [taken.plot_area, taken.survey])
        keys = set(map(column_key, replaced))
        self._kept = [it for it in inventory.columns if column_key(it) not in keys]

    def name_in(self, row: Tree) -> str:
        """The species that a person wrote, if they wrote one."""
        return name_of(row, self._inventory) or ""

    def written_into(self, record: TreeRecord, row: Tree) -> TreeRecord:
        """What the row leaves blank stays as it was, and so does a name given in the studio."""
        name, warnings = self.name_in(row), list(row.warnings)
        is_studios = record.species not in ("", record.recorded_species)
        if name and is_studios and fold(name) != fold(record.species):
            warnings.append(f"{SHEET_DISAGREES} {name}")
        return replace(
            record,
            rows=(*record.rows, checksum(row)),
            species=record.species if is_studios else name or record.species,
            recorded_species=name or row.confirmed_as or row.recorded_species,
            survey=row.survey or record.survey,
            plot=row.plot or record.plot,
            tag=tag_of(row) or record.tag,
            diameters_cm=row.diameters_cm or record.diameters_cm,
            notes=_with_note(record.notes, _cell(row, NOTES)),
            position=row.position or record.position,
            date=row.date or record.date,
            occurrence_id=identifier_of(row) or record.occurrence_id,
            warnings=tuple(map(encodable, warnings)),
            columns=record.columns
            | {it: row.columns[it] for it in self._kept if row.columns.get(it)},
        )

    def settings(self, before: Settings, survey: str) -> Settings:
        """With its plots, which are in `survey` unless the sheet names another."""

        def placed(plots: Collection[Plot]) -> dict[Plot, float | None]:
            return {Plot(it.name, it.survey or survey): it.area_m2 for it in plots}

        areas = placed(
            [*before.measured_plots, *(it for it in self._inventory.plots if it.area_m2)]
        )
        understood = self._inventory.understood_columns.intersection(self._kept)
        return replace(
            before,
            measured_plots=tuple(Plot(it.name, it.survey, area) for it, area in areas.items()),
            empty_plots=tuple(placed([*before.empty_plots, *self._inventory.empty_plots])),
            understood_columns=tuple(sorted({*before.understood_columns, *understood})),
        )


def checksum(row: Tree) -> int:
    """Equal for a row that arrives again unchanged, even in another file."""
    said = [row.name, row.confirmed_as, row.recorded_species, row.position, row.date]
    return zlib.crc32(msgspec.json.encode([*said, sorted(filter(all, row.columns.items()))]))


def identifier_of(row: Tree) -> str | None:
    """One that it came with."""
    with suppress(ValueError):
        return row.occurrence_id or uuid.UUID(row.name).urn
    return None


def tag_of(row: Tree) -> str:
    """The phone app names a tree by a UUID, and has a column for the tag on the trunk."""
    return encodable(_cell(row, _TAG) or ("" if UUID.search(row.tag) else row.tag))


def _cell(row: Tree, name: str) -> str:
    return next((cell for it, cell in row.columns.items() if column_key(it) == name), "")


def _with_note(notes: str, new: str) -> str:
    return notes if new in notes else f"{notes} {new}".strip()
