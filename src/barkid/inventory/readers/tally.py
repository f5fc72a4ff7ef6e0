"""What a table records of the stand: each tree's survey, plot and stems, and the empty plots."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from barkid.inventory.diameters import CHECK_DIAMETER, Diameters
from barkid.inventory.identity import Reader
from barkid.inventory.options import TableOptions
from barkid.inventory.readers import survey_column
from barkid.inventory.readers.continued_rows import Groups, filled_down, loose_stems
from barkid.inventory.readers.diameter_columns import DiameterColumns
from barkid.inventory.readers.headers import CARRIED, EMPTY_PLOTS, YEAR, Headers
from barkid.inventory.readers.joined_rows import PARENT_ID
from barkid.inventory.readers.plot_columns import PlotColumns, PlotRecord, area_m2, name_plots
from barkid.inventory.readers.sheets import Row, Sheet, column_key
from barkid.inventory.readers.survey_column import SurveyColumn
from barkid.inventory.trees import SEVERAL, Inventory, Plot, Tree
from barkid.progress import Progress
from barkid.text import count, some

AREA_FOLLOWS = " = "
"""Between a plot's name and its square metres, in the column `EMPTY_PLOTS`."""
_NO_TREES = re.compile(r"\(?(empty(plot)?|treeless|no(trees?|stems?)(found|inplot)?)\)?")
_NOTHING = ("", "0", "none", "nil")
_LEAP = 3
"""A stem that is so many times wider than the next may have lost its decimal point."""
_ENOUGH_STEMS = 10


class Tally:
    """The columns of one table that the stand tables are made from.

    `tag` gives what a row calls its tree, and `tree_columns` are those that it reads.
    """

    def __init__(
        self,
        headers: Headers,
        rows: Sequence[Row],
        options: TableOptions,
        progress: Progress,
        *,
        tag: Reader,
        tree_columns: Sequence[str] = (),
        species_column: str | None = None,
        date_column: str | None = None,
        is_barkids: bool = False,
    ) -> None:
        self._headers, self._rows, self._options, self._progress = headers, rows, options, progress
        # In --tree-column year --tree-column tree, the year tells surveys apart, and not trunks.
        of_time = [*headers.matching([YEAR]), date_column, options.survey_column]
        tree_columns = [it for it in tree_columns if it not in of_time]
        self._tag, self._tree_columns = tag, tree_columns
        self._species_column, self._date_column = species_column, date_column
        self._is_barkids = is_barkids
        self.diameters = DiameterColumns(headers, rows, options, progress, is_barkids=is_barkids)
        self.plots = PlotColumns(headers, rows, tree_columns, options, progress)
        self.plot_columns: list[str] = []
        """Those that the plots' names are made of, which `fill` finds out."""

    @cached_property
    def surveys(self) -> SurveyColumn | None:
        """None if the table is one survey, and does not name it."""
        headers, rows, options = self._headers, self._rows, self._options
        named = survey_column.named_surveys(headers, rows, options)
        # barkid's own tables have a column `survey` wherever there were several.
        if named or options.survey_column or options.one_survey or self._is_barkids:
            return named
        if years := survey_column.surveys_by_year(headers, rows, self._tree_of, self._progress):
            return years
        if not (self._date_column and self.diameters.measurements):
            return None
        if not (seasons := survey_column.seasons_in(self._date_column, rows, options.date_order)):
            return None
        # A diameter that is copied to the row of a later photo is no new measurement.
        sizes = {
            (self._tree_of(row), *(it.in_row(row) for it in self.diameters.measurements)): row
            for row in sorted(rows, key=seasons.of)
            if self.diameters.are_filled(row)
        }
        subject_of = self._plot_of if self.plots.column else self._tree_of
        are_surveys = survey_column.are_surveys(seasons, list(sizes.values()), subject_of)
        return seasons if are_surveys else None

    @property
    def columns(self) -> set[str]:
        """All that it reads."""
        sizes = (column for it in self.diameters.measurements for column in it.columns)
        single = [self.plots.area, self.surveys.column if self.surveys else None]
        return {*sizes, *self.plot_columns, *filter(None, single), *CARRIED}

    @property
    def description(self) -> dict[str, str]:
        """Each role that has a column, and the column, for the line that says what was taken."""
        area, unit = self.plots.area, self.plots.area_unit or "not used"
        taken = {
            "diameter": " or ".join(map(str, self.diameters.measurements)),
            "plot": self.plots.column,
            "plot area": area and f"{area} ({unit})",
            "survey": self.surveys and self.surveys.column,
        }
        return {role: column for role, column in taken.items() if column}

    def divide(self, rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
        """The rows of trees, and those that only record their plot, as for an empty one."""
        rows_in_plot = Counter(map(self._plot_of, rows))
        of_trees, of_plots = list[Row](), list[Row]()
        for row in rows:
            plot = self._plot_of(row)
            is_treeless = plot and self._is_treeless(row, is_alone=rows_in_plot[plot] == 1)
            (of_plots if is_treeless else of_trees).append(row)
        return of_trees, of_plots

    def _is_treeless(self, row: Row, *, is_alone: bool) -> bool:
        """For a row with a plot, which may be the only one of that plot."""
        if row.photos and not is_alone:
            return False
        tag = row.text(self._tree_columns[-1]) if self._tree_columns else ""
        sizes = [row.text(column) for it in self.diameters.measurements for column in it.columns]
        species = row.text(self._species_column)
        unfound = [Path(photo.path).name for photo in row.photos if photo.error]
        if any(_NO_TREES.fullmatch(column_key(cell)) for cell in (tag, species, *sizes, *unfound)):
            return not any(it.in_row(row).stems_cm for it in self.diameters.measurements)
        if row.photos or self.diameters.are_filled(row) or column_key(species) not in _NOTHING:
            return False
        if not tag:
            return not row.raw(PARENT_ID)  # A repeat group has a row only where there is a tree.
        # Beside other trees, 0 is a tree's number.
        return column_key(tag) in _NOTHING and (is_alone or tag != "0")

    def fill(
        self,
        inventory: Inventory,
        rows_of_trees: Sequence[Sequence[Row]],
        plot_rows: Sequence[Row] = (),
        other_sheets: Sequence[Sheet] = (),
        *,
        is_written_by_hand: bool = False,
    ) -> None:
        """Give the inventory its plots, and each tree its survey, plot and diameters.

        `plot_rows` have no tree. One of the `other_sheets` may list the plots and their areas.
        If the table `is_written_by_hand`, a row may continue the one above.
        """
        trees, where = inventory.trees, self._headers.where
        if self.surveys:
            survey_column.report_surveys(self.surveys, where, self._progress)
            for tree, rows in zip(trees, rows_of_trees, strict=True):
                tree.survey = self._survey_of(rows)
            self._report_lacking("survey", [tree for tree in trees if not tree.survey])
        groups: Groups = [*rows_of_trees, *([row] for row in self._in_a_survey(plot_rows))]
        if self.diameters.measurements:
            sizes = [self.diameters.of_tree(rows, self._date_column) for rows in rows_of_trees]
            if is_written_by_hand:
                self._flag_loose_stems(sizes, groups)
            self._fill_diameters(trees, _with_leaps_flagged(sizes))
        if self.plots.column:
            if is_written_by_hand:
                groups = self._with_places_filled_down(groups, self.plots.column)
            records = [self.plots.record(self._survey_of(rows), rows) for rows in groups]
            records += self._listed_plots(other_sheets, records)
            self._fill_plots(inventory, records)
            self._report_recounts(trees, rows_of_trees)
        elif self.plots.unused_area:
            self._progress.notice(
                f"{where}: {self.plots.unused_area} was not used, as no column names the plots. "
                "Add a column `plot`, name one with --plot-column, or give --plot-area if the "
                "survey is one plot."
            )

    def _flag_loose_stems(self, sizes: list[Diameters], groups: Groups) -> None:
        """A second stem is often written under its tree, with the number not repeated."""
        for at, row in loose_stems(groups, self._rows, self.diameters.are_filled):
            if at < len(sizes) and not sizes[at].doubt:
                doubt = f"line {row.line} may be another stem, but names no tree and is left out"
                sizes[at] = replace(sizes[at], doubt=doubt)

    def _with_places_filled_down(self, groups: Groups, plot_column: str) -> Groups:
        for column in self.plots.places.values():
            if filled := filled_down(groups, self._rows, column, plot_column):
                groups = filled
                self._progress.notice(
                    f"{self._headers.where}: {column} is written only on the first row of each, "
                    "and is taken to hold for the rows below."
                )
        return groups

    def _survey_of(self, rows: Sequence[Row]) -> str:
        if not self.surveys:
            return ""
        return next(filter(None, map(self.surveys.of, rows)), self.surveys.only_name)

    def _in_a_survey(self, plot_rows: Sequence[Row]) -> Iterator[Row]:
        for row in plot_rows:
            if not self.surveys or self._survey_of([row]):
                yield row
            elif row.text(self.plots.column):
                self._progress.notice(
                    f"{row.where}: {self.surveys.column} is blank, so this plot is in no survey."
                )

    def _plot_of(self, row: Row) -> tuple[str, ...]:
        is_in_one = row.text(self.plots.column)
        return tuple(map(row.text, self.plots.places.values())) if is_in_one else ()

    def _tree_of(self, row: Row) -> Hashable:
        if not (tag := self._tag(row)):
            return None
        return tuple(map(row.text, self._tree_columns)) or tag, self._plot_of(row)

    def _fill_diameters(self, trees: Sequence[Tree], sizes: Sequence[Diameters]) -> None:
        unused, doubtful = list[str](), list[str]()
        for tree, size in zip(trees, sizes, strict=True):
            tree.diameters_cm = size.stems_cm
            if size.doubt:
                tree.warnings.append(f"{CHECK_DIAMETER}: {size.doubt}")
                (doubtful if size.stems_cm else unused).append(f"{tree.name} ({size.doubt})")
        for listed, outcome in ((unused, "was not used"), (doubtful, "was used, but check it")):
            if listed:
                self._progress.notice(
                    f"{self._headers.where}: the diameter of {count(len(listed), 'tree')} "
                    f"{outcome}: {some(listed)}."
                )

    def _listed_plots(
        self, sheets: Sequence[Sheet], of_trees: Sequence[PlotRecord | None]
    ) -> list[PlotRecord]:
        """From a workbook's sheet of plots, which is known by its column of areas."""
        surveys_of = defaultdict(set)
        for stocked in filter(None, of_trees):
            surveys_of[stocked.number].add(stocked.survey)
        every_survey = {survey for own in surveys_of.values() for survey in own}
        # Of several surveys, nothing says which found a plot empty.
        if_empty = every_survey if len(every_survey) == 1 else set()
        listed = []
        for sheet in sheets:
            headers = Headers.of(sheet)
            options = TableOptions(plot_area_unit=self._options.plot_area_unit)
            columns = PlotColumns(headers, sheet.rows, (), options, self._progress)
            if not columns.area:
                continue
            self._progress.status(f"Plots and their areas are taken from {sheet.where}.")
            sheet.report_total(self._progress)
            surveys = self.surveys and survey_column.named_surveys(headers, sheet.rows, options)
            for row in sheet.rows:
                if record := columns.record("", [row]):
                    own = surveys_of.get(record.number, if_empty)
                    names = [surveys.of(row)] if surveys else sorted(own)
                    listed += [replace(record, survey=name) for name in names]
        return listed

    def _fill_plots(self, inventory: Inventory, records: Sequence[PlotRecord | None]) -> None:
        where, trees = self._headers.where, inventory.trees
        plots, self.plot_columns = name_plots(records, self.plots, where, self._progress)
        for tree, plot in zip(trees, plots, strict=False):
            tree.plot = plot.name if plot else ""
        inventory.plots = list(dict.fromkeys([*filter(None, plots), *self._carried_plots()]))
        self._report_lacking("plot", [tree for tree in trees if not tree.plot])
        if empty := inventory.empty_plots:
            self._progress.notice(
                f"{where}: {count(len(empty), 'plot has', 'plots have')} no tree, and will count "
                f"as empty: {some(plot.name for plot in empty)}."
            )

    def _report_recounts(
        self, trees: Sequence[Tree], rows_of_trees: Sequence[Sequence[Row]]
    ) -> None:
        """A form may be sent twice for one plot, as after a check of the crew's work."""
        submissions = defaultdict(set)
        for tree, rows in zip(trees, rows_of_trees, strict=True):
            if tree.plot and (parent := rows[0].raw(PARENT_ID)):
                submissions[tree.survey, tree.plot, tree.tag].add(parent)
        if twice := {plot: None for (_, plot, _), own in submissions.items() if len(own) > 1}:
            self._progress.notice(
                f"{self._headers.where}: several submissions have the same tree numbers in plot "
                f"{some(twice)}, and all are counted. If one repeats another, reject it."
            )

    def _carried_plots(self) -> list[Plot]:
        """The empty plots that one of barkid's own tables lists in a cell."""
        plots = []
        for row in self._rows:
            for entry in filter(None, row.raw(EMPTY_PLOTS).split(SEVERAL)):
                name, _, area = entry.partition(AREA_FOLLOWS)
                plots.append(Plot(name, self._survey_of([row]), area_m2(area, "m2")))
        return plots

    def _report_lacking(self, what: str, trees: Sequence[Tree]) -> None:
        if trees:
            self._progress.notice(
                f"{self._headers.where} does not say which {what} {count(len(trees), 'tree')} "
                f"belong{'s' * (len(trees) == 1)} to: {some(tree.name for tree in trees)}. Write "
                "it on every row."
            )


def _with_leaps_flagged(sizes: Sequence[Diameters]) -> list[Diameters]:
    """Flag the few widest stems, if there is a gulf between them and all the others."""
    widest = sorted((stem for size in sizes for stem in size.stems_cm), reverse=True)
    few = range(len(widest) // _ENOUGH_STEMS)
    limit = min((widest[at] for at in few if widest[at] >= _LEAP * widest[at + 1]), default=None)
    return [
        replace(size, doubt=f"{max(size.stems_cm):.4g} cm is far more than the other trees have")
        if limit and not size.doubt and max(size.stems_cm, default=0) >= limit
        else size
        for size in sizes
    ]
