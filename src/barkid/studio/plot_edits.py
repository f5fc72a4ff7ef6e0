"""The changes to a project's plots, on which every value per hectare rests."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from barkid.errors import DataError
from barkid.inventory.project.project import Project, Step
from barkid.inventory.project.records import Settings, TreeRecord
from barkid.inventory.stand.stand import check_plot_area
from barkid.inventory.trees import Plot
from barkid.studio.edits import Edit, Spellings, typed_text

# Three digits after a comma or a point could be thousands.
_AREA = re.compile(r"\d{1,9}([.,]\d{1,2})?")


class SetPlotArea(Edit, frozen=True):
    """In square metres, as typed. An empty `area` says that it is not known."""

    area: str

    def step(self, project: Project) -> Step:
        typed = typed_text(self.area, "area")
        area = float(typed.replace(",", ".")) if _AREA.fullmatch(typed) else None
        if typed and area is None:
            raise DataError(
                f"The area {typed} was not saved. Give square metres in plain digits, such as 400 "
                "or 1256.6. A hectare is 10000."
            )
        check_plot_area(area)
        return Step("Change the plots' area", settings=replace(project.settings, plot_area=area))


class SetEmptyPlot(Edit, frozen=True):
    """Counts a plot that had no tree, or stops counting it."""

    plot: str
    survey: str
    is_counted: bool

    def step(self, project: Project) -> Step:
        trees = [it for it in project.in_survey() if it.survey == self.survey]
        empty = project.settings.empty_plots
        known = [*(it.plot for it in trees), *(it.name for it in empty if it.survey == self.survey)]
        plot = Plot(Spellings(known).of(typed_text(self.plot, "plot")), self.survey)
        if self.is_counted and not (plot.name and any(it.plot for it in trees)):
            raise DataError("Give the plot a name, and first give the trees their plots.")
        if self.is_counted and any(it.plot == plot.name for it in trees):
            raise DataError(f"Plot {plot.name} has trees, so it is counted already.")
        plots = [it for it in empty if it != plot]
        if self.is_counted:
            plots.append(plot)
        return Step(
            f"{'Count' if self.is_counted else 'Remove'} the empty plot {plot.name}",
            settings=replace(project.settings, empty_plots=tuple(plots)),
        )


def plots_following(project: Project, changed: Sequence[TreeRecord]) -> Settings | None:
    """For trees that are given another plot or survey. None if no plot has to follow them.

    A plot that is renamed keeps its area, and a survey that is renamed keeps its empty plots.
    """
    moves = {(_place(project.trees[it.id]), _place(it)) for it in changed}
    moves = {(old, new) for old, new in moves if old != new}
    if not moves:
        return None
    ids = {it.id for it in changed}
    staying = {_place(it) for it in project.in_survey() if it.id not in ids}
    areas = {Plot(it.name, it.survey): it.area_m2 for it in project.settings.measured_plots}
    origins = Counter(new for _, new in moves)
    for old, new in moves:
        is_renamed = origins[new] == 1 and old not in staying and new not in staying
        if old in areas and (new.name == old.name or (is_renamed and new.name)):
            areas.setdefault(new, areas[old])
    surveys = {it.survey for it in staying} | {it.survey for it in changed}
    renamed = {old.survey: new.survey for old, new in moves if old.survey not in surveys}
    empty = {
        it: Plot(it.name, renamed.get(it.survey, it.survey)) for it in project.settings.empty_plots
    }
    areas = {new: areas[old] for old, new in empty.items() if old in areas} | areas
    return replace(
        project.settings,
        measured_plots=tuple(Plot(it.name, it.survey, area) for it, area in areas.items()),
        empty_plots=tuple(dict.fromkeys(empty.values())),
    )


def _place(tree: TreeRecord) -> Plot:
    return Plot(tree.plot, tree.survey)
