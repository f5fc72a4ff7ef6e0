"""A survey as a table with a row for each tree, which can be given back to barkid."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from barkid.inventory.collector import collector_paused
from barkid.inventory.occurrence import OCCURRENCE_ID, occurrence_id
from barkid.inventory.readers.sheets import column_key
from barkid.inventory.stand.stand import basal_area_m2
from barkid.inventory.stand.tables import StandTables
from barkid.inventory.trees import Tree
from barkid.inventory.withholding import has_position
from barkid.survey import rows
from barkid.survey.counting import non_name, tabulate
from barkid.survey.survey import Survey
from barkid.survey.tree_results import TreeResult

MEASURES = ("stem_count", "stem_diameters_cm", "tree_basal_area_m2")
"""What the stand tables count for each tree."""


class TreeTable:
    """Its results stream, and can be gone through once.

    `keeps_non_names` leaves words such as "dead" in `confirmed_species`, where a person wrote them.
    """

    def __init__(self, survey: Survey, *, keeps_non_names: bool) -> None:
        self._survey, self._keeps_non_names = survey, keeps_non_names
        self._id_column = _occurrence_id_column(survey) if _names_hide_tags(survey) else None
        self.columns = list(dict.fromkeys(filter(None, [*survey.columns, self._id_column])))
        """Those beside barkid's own."""
        self.header = rows.tree_header(
            shortlist_length(survey), survey.name_source.added_fields, self.columns
        )

    def __iter__(self) -> Iterator[tuple[Tree, TreeResult]]:
        for tree, result, _ in self._survey.tree_results():
            if self._id_column:
                columns = result.columns | {self._id_column: occurrence_id(tree)}
                result = msgspec.structs.replace(result, columns=columns)
            if self._keeps_non_names and (written := non_name(result)):
                result = msgspec.structs.replace(result, confirmed_species=written)
            yield tree, result


@dataclass(frozen=True)
class MeasuredTable:
    """A whole `TreeTable` with each tree's `MEASURES`, and the stand tables that it adds up to."""

    header: list[str]
    users_columns: list[str]
    rows: list[list[Any]]
    stands: list[StandTables]

    @classmethod
    def of(cls, survey: Survey) -> MeasuredTable:
        """Reads all the survey's photos."""
        table = TreeTable(survey, keeps_non_names=True)
        results = list(table)
        at = table.header.index("identified_by") + 1
        measured = []
        with collector_paused():
            for tree, result in results:
                cells = rows.cells(result, table.header)
                measured.append([*cells[:at], *_measures(tree), *cells[at:]])
        return cls(
            header=[*table.header[:at], *MEASURES, *table.header[at:]],
            users_columns=table.columns,
            rows=measured,
            stands=tabulate(results, survey.inventory.plots, survey.options.plot_area),
        )


def shortlist_length(survey: Survey) -> int:
    """How many candidates a table has columns for."""
    return min(survey.options.top, len({label.species for label in survey.name_source.labels}))


def _measures(tree: Tree) -> tuple[int, float | str | None, float | None]:
    if not (diameters := tree.diameters_cm):
        return 1, None, None
    rounded = [round(it, 2) for it in diameters]
    listed = "; ".join(f"{it:g}" for it in rounded) if len(rounded) > 1 else rounded[0]
    return len(diameters), listed, sum(map(basal_area_m2, diameters))


def _names_hide_tags(survey: Survey) -> bool:
    """If so, a table that is given back could not make the same occurrenceIDs from the names."""
    return any(
        tree.name != tree.tag or (survey.withholder and has_position(tree.name))
        for tree in survey.inventory.trees
    )


def _occurrence_id_column(survey: Survey) -> str:
    """The user's own, if there is one."""
    own = (it for it in survey.columns if column_key(it) == column_key(OCCURRENCE_ID))
    return next(own, OCCURRENCE_ID)
