"""How good a set of answers is. Shared by `evaluate` and by the estimates of `fit` and `train`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from barkid.text import count

CALIBRATION_BINS = 15
Z_95 = 1.959964


class Scores(msgspec.Struct, frozen=True):
    """Over `count` photos or trees; shares run from 0 to 1."""

    count: int
    accuracy: float
    """The best candidate is right, whatever the status."""
    interval: tuple[float, float]
    ece: float
    identified: float
    identified_right: float | None

    def sentences(self, heading: str, noun: str) -> list[str]:
        """These scores in words, the accuracy first. `noun` is what was counted."""
        low, high = self.interval
        if self.identified_right is None:
            named = "It was not sure enough to name any of them."
        else:
            named = (
                f"It was sure enough to name {self.identified:.1%} of them, "
                f"and {self.identified_right:.1%} of those names were right."
            )
        return [
            f"{heading}: {self.accuracy:.1%} of {count(self.count, noun)} had the right species "
            f"as first guess (95% interval {low:.1%} to {high:.1%}).",
            named,
            f"Its probabilities were off by {100 * self.ece:.1f} percentage points on average "
            "(the calibration error).",
        ]

    def paragraph(self, heading: str, noun: str) -> str:
        """`sentences` as one text."""
        return " ".join(self.sentences(heading, noun))


class Confusion(msgspec.Struct, frozen=True):
    truth: str
    predicted: str
    count: int


def score(
    right: NDArray[np.bool_],
    confidence: NDArray[Any],
    identified: NDArray[np.bool_],
    groups: Sequence[object] | None = None,
) -> Scores:
    return Scores(
        count=len(right),
        accuracy=float(right.mean()),
        interval=accuracy_interval(right, groups),
        ece=calibration_error(right, confidence),
        identified=float(identified.mean()),
        identified_right=float(right[identified].mean()) if identified.any() else None,
    )


def accuracy_interval(
    right: NDArray[np.bool_], groups: Sequence[object] | None = None
) -> tuple[float, float]:
    """Wilson's 95% interval. Photos of one tree fail together, so they count for less."""
    share = float(right.mean())
    size = float(len(right)) if groups is None else _effective_size(right, groups)
    centre = share + Z_95**2 / (2 * size)
    spread = Z_95 * np.sqrt(share * (1 - share) / size + Z_95**2 / (4 * size**2))
    low, high = np.clip(np.array([centre - spread, centre + spread]) / (1 + Z_95**2 / size), 0, 1)
    return float(low), float(high)


def confidence_bins(confidence: NDArray[Any]) -> NDArray[np.intp]:
    bins = np.ceil(confidence * CALIBRATION_BINS).astype(np.intp) - 1
    return np.asarray(np.clip(bins, 0, CALIBRATION_BINS - 1))


def calibration_error(right: NDArray[np.bool_], confidence: NDArray[Any]) -> float:
    """Expected calibration error over equal-width bins."""
    gaps = np.bincount(confidence_bins(confidence), right - confidence)
    return float(np.abs(gaps).sum() / len(right))


def worst_confusions(
    truths: Sequence[str], predictions: Sequence[str], most: int = 10
) -> list[Confusion]:
    wrong = Counter(pair for pair in zip(truths, predictions, strict=True) if pair[0] != pair[1])
    return [Confusion(*pair, number) for pair, number in wrong.most_common(most)]


def _effective_size(right: NDArray[np.bool_], groups: Sequence[object]) -> float:
    """How many independent photos would give the variance seen between groups."""
    _, members = np.unique([str(group) for group in groups], return_inverse=True)
    group_count = int(members.max()) + 1
    share = right.mean()
    if share in (0, 1):  # No errors to show how photos vary, so trust only the groups.
        return group_count
    variance = np.square(np.bincount(members, right - share)).sum() / len(right) ** 2
    return float(np.clip(share * (1 - share) / max(variance, 1e-12), group_count, len(right)))
