"""A learning curve, and its table, chart and report."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from barkid.datasets.scan import Unreadable
from barkid.reporting.charts import chart
from barkid.reporting.document import Cell, Gallery, Report, Table, percent
from barkid.text import count, some


@dataclass(frozen=True)
class CurvePoint:
    """The scores of heads that learned from at most `trees` trees of each species."""

    trees: int
    mean_trees: float
    """Learned for each species. It is less than `trees` where some have too few."""
    mean_photos: float
    """Learned for each species."""
    accuracy: float
    """Top-1, by photo."""
    interval: tuple[float, float]
    accuracy_by_tree: float | None
    """Over visits of two to five photos of one tree; None if there are none."""


@dataclass(frozen=True)
class LearningCurve:
    """Every point is scored on the same held-out photos."""

    backbone: str
    points: list[CurvePoint]
    photos: int
    """How many were scored."""
    not_validated: list[str]
    """Labels with one tree or photographer. They are learned, but not scored."""
    caveats: list[str]
    """Why new trees may do worse than these."""
    unreadable: list[Unreadable]

    def in_words(self) -> list[str]:
        """What the scores cover, for the terminal and the page alike."""
        lines = [
            f"Each row was tested on the same {count(self.photos, 'photo')}, by cross-validation, "
            f"with the backbone {self.backbone}.",
            "If accuracy is still rising in the last rows, photograph more trees. If it has "
            "levelled off too low, try better photos or another --backbone.",
        ]
        if self.not_validated:
            lines.append(f"Not tested, for want of a second tree: {some(self.not_validated)}.")
        if self.caveats:
            lines.append(" ".join(["These scores are an upper bound.", *self.caveats]))
        return lines

    def table(self) -> Table:
        """A row for each point."""
        header = ["Most trees", "Mean trees", "Mean photos", "Accuracy %", "95% interval"]
        rows: list[list[Cell]] = [
            [
                point.trees,
                round(point.mean_trees, 1),
                round(point.mean_photos, 1),
                percent(point.accuracy),
                "{} to {}".format(*map(percent, point.interval)),
                percent(point.accuracy_by_tree),
            ]
            for point in self.points
        ]
        return Table("curve", "Learned for each species", [*header, "By tree %"], rows)

    def report(self) -> Report:
        """A page with the chart and the table."""
        picture = chart("With its 95% interval", "Mean trees a species", "Accuracy", self._draw)
        parts: list[Table | Gallery] = [Gallery("Accuracy", [picture]), self.table()]
        return Report("Learning curve", self.in_words(), parts)

    def _draw(self, axes: Any) -> None:
        trees = [point.mean_trees for point in self.points]
        low, high = np.transpose([point.interval for point in self.points])
        axes.fill_between(trees, low, high, alpha=0.2)
        axes.plot(trees, [point.accuracy for point in self.points], "o-", label="by photo")
        if None not in (by_tree := [point.accuracy_by_tree for point in self.points]):
            axes.plot(trees, by_tree, "o-", label="by tree")
