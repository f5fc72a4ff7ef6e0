"""The changes to a project's plots, on which every value per hectare rests."""

import re

from msgspec.structs import replace

from barkid.errors import DataError
from barkid.inventory.project.project import Project, Step
from barkid.inventory.trees import Plot
from barkid.studio.edits import Edit, typed_text

LEAST_AREA_M2 = 1
# Three digits after a comma or a point could be thousands.
_AREA = re.compile(r"\d{1,9}([.,]\d{1,2})?")


class SetPlotArea(Edit, frozen=True):
    """In square metres, as typed. An empty `area` says that it is not known."""

    area: str

    def step(self, project: Project) -> Step:
        typed = typed_text(self.area, "area")
        area = float(typed.replace(",", ".")) if _AREA.fullmatch(typed) else None
        if typed and (area is None or area < LEAST_AREA_M2):
            raise DataError(
                f"The area {typed} was not saved. Give square metres in plain digits, such as 400 "
                "or 1256.6. A hectare is 10000."
            )
        return Step("Change the plots' area", settings=replace(project.settings, plot_area=area))


class SetEmptyPlot(Edit, frozen=True):
    """Counts a plot that had no tree, or stops counting it."""

    plot: str
    survey: str
    is_counted: bool

    def step(self, project: Project) -> Step:
        plot = Plot(typed_text(self.plot, "plot"), self.survey)
        trees = [it for it in project.in_survey() if it.survey == plot.survey]
        if self.is_counted and not (plot.name and any(it.plot for it in trees)):
            raise DataError("Give the plot a name, and first give the trees their plots.")
        if self.is_counted and any(it.plot == plot.name for it in trees):
            raise DataError(f"Plot {plot.name} has trees, so it is counted already.")
        plots = [it for it in project.settings.empty_plots if it != plot] + [plot] * self.is_counted
        return Step(
            f"{'Count' if self.is_counted else 'Remove'} the empty plot {plot.name}",
            settings=replace(project.settings, empty_plots=tuple(plots)),
        )
