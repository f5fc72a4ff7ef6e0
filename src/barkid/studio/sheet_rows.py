"""Writing a row of a field sheet, or of a phone's export, into a tree's record."""

import uuid
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from barkid.inventory.project.project import Project
from barkid.inventory.project.records import RowRecord, Settings, TreeRecord
from barkid.inventory.readers.headers import CARRIED, CONFIRMED_AT, SURVEY, SURVEY_ID
from barkid.inventory.readers.project import DIAMETER, NOTES, PLOT
from barkid.inventory.readers.sheets import column_key
from barkid.inventory.trees import Inventory, Plot, Tree
from barkid.studio.edits import Spellings
from barkid.studio.name_edits import named
from barkid.suggesting.judge import ADDED_FIELDS, name_of
from barkid.text import UUID, encodable, fold

SHEET_DISAGREES = "the sheet says"
PHONE = ""
"""The `source` of every row of the phone app, whichever export it came in."""
_TAG, _PHONE_DIAMETER = "tag", "diameter_cm"
_OURS = (PLOT, DIAMETER, NOTES, SURVEY, _TAG, _PHONE_DIAMETER, "occurrence_id")


class Sheet:
    """The rows of one `inventory`, on their way into `project`. `source` is its path or `PHONE`."""

    def __init__(self, inventory: Inventory, source: str, project: Project) -> None:
        self.inventory, self.source = inventory, source
        self._species = Spellings(it.species for it in project.trees.values())
        self._plots = Spellings(it.plot for it in project.trees.values())
        # The studio's own fields take the place of these, and a stale copy would contradict them.
        replaced = [*_OURS, *CARRIED, CONFIRMED_AT, SURVEY_ID]
        replaced += ADDED_FIELDS if inventory.is_review else ()
        for taken in inventory.taken:
            replaced += [*taken.plot, *taken.diameters, *taken.girths]
            replaced += filter(None, [taken.plot_area, taken.survey])
        keys = set(map(column_key, replaced))
        self._kept = [it for it in inventory.columns if column_key(it) not in keys]

    def record_of(self, row: Tree, photos: Sequence[int] = (), revision: int = 0) -> RowRecord:
        """What the row says, in the project's own spellings."""
        return RowRecord(
            source=self.source,
            identifier=identifier_of(row),
            revision=revision,
            photos=tuple(photos),
            species=self._species.of(name_of(row, self.inventory) or ""),
            survey=row.survey,
            plot=self._plots.of(row.plot),
            tag=tag_of(row),
            diameters_cm=row.diameters_cm,
            notes=_cell(row, NOTES),
        )

    def written_into(
        self, tree: TreeRecord, row: Tree, said: RowRecord, earlier: RowRecord | None
    ) -> TreeRecord:
        """`said` is the row's record, and `earlier` is the one that it follows, if any.

        Only the cells that differ between the two are written, so an edit made since then stays.
        """
        is_barkids = self.inventory.is_review and said.identifier == tree.occurrence_id
        if is_barkids and self.source != PHONE:  # barkid's own tables make up a name for each tree.
            said = replace(said, tag=tree.tag)
        if earlier and self.source == PHONE:  # An export's surveys are only guessed from its dates.
            said = replace(said, survey=earlier.survey)
        tree = replace(
            tree,
            position=row.position or tree.position,
            date=row.date or tree.date,
            columns=tree.columns
            | {it: row.columns[it] for it in self._kept if row.columns.get(it)},
        )
        if earlier and said == replace(earlier, source=said.source):
            return tree
        cells = _ChangedCells(earlier or RowRecord(self.source), said)
        tree = replace(
            tree,
            rows=(*(it for it in tree.rows if it != earlier), said),
            recorded_species=said.species or row.confirmed_as or row.recorded_species,
            survey=cells.value("survey", tree.survey) or tree.survey,
            plot=cells.value("plot", tree.plot),
            tag=cells.value("tag", tree.tag),
            diameters_cm=cells.value("diameters_cm", tree.diameters_cm),
            notes=cells.notes(tree.notes),
            occurrence_id=said.identifier or tree.occurrence_id,
            warnings=tuple(map(encodable, row.warnings)),
        )
        return _with_name(tree, cells.value("species", tree.species))

    def settings(self, before: Settings, survey: str, others: Collection[str] = ()) -> Settings:
        """With its plots, which are in `survey` unless the sheet names another.

        Their areas also hold in the `others`, the other surveys that its rows went into.
        """

        def placed(plot: Plot, survey: str) -> Plot:
            return Plot(self._plots.of(plot.name), plot.survey or survey)

        areas = {Plot(it.name, it.survey): it.area_m2 for it in before.measured_plots}
        for plot in self.inventory.plots:
            if plot.area_m2:
                areas |= {placed(plot, it): plot.area_m2 for it in [survey, *others]}
        empty = [*before.empty_plots, *(placed(it, survey) for it in self.inventory.empty_plots)]
        understood = self.inventory.understood_columns.intersection(self._kept)
        return replace(
            before,
            measured_plots=tuple(Plot(it.name, it.survey, area) for it, area in areas.items()),
            empty_plots=tuple(dict.fromkeys(empty)),
            understood_columns=tuple(sorted({*before.understood_columns, *understood})),
        )


class _ChangedCells:
    def __init__(self, earlier: RowRecord, said: RowRecord) -> None:
        self._earlier, self._said = earlier, said

    def value(self, field: str, now: Any) -> Any:
        """For a field of the tree that holds `now`. A blank only clears what its own sheet put."""
        old, new = getattr(self._earlier, field), getattr(self._said, field)
        is_withdrawn = now == old and self._earlier.source == self._said.source
        return new if new != old and (new or is_withdrawn) else now

    def notes(self, now: str) -> str:
        """A note that a person typed is kept beside the row's."""
        new: str = self.value("notes", now)
        if now == self._earlier.notes:
            return new
        return now if new in now else f"{now} {new}".strip()


def identifier_of(row: Tree) -> str | None:
    """The occurrence id or the phone's UUID that the row came with."""
    return row.occurrence_id or identifier_in(row.name)


def identifier_in(name: str) -> str | None:
    """None unless `name` is a UUID, as the phone app's names of trees are."""
    with suppress(ValueError):
        return uuid.UUID(name).urn
    return None


def tag_of(row: Tree) -> str:
    """The phone app names a tree by a UUID, and has a column for the tag on the trunk."""
    return encodable(_cell(row, _TAG) or ("" if UUID.search(row.tag) else row.tag))


def _cell(row: Tree, name: str) -> str:
    return next((cell for it, cell in row.columns.items() if column_key(it) == name), "")


def _with_name(tree: TreeRecord, species: str) -> TreeRecord:
    """A name that was given in the studio stays."""
    if fold(species) == fold(tree.species):
        return tree
    if tree.species and not tree.is_named_by_row:
        warnings = [f"{SHEET_DISAGREES} {species}"] if species else []
        return replace(tree, warnings=(*tree.warnings, *warnings))
    return replace(named(tree, species), is_named_by_row=bool(species))
