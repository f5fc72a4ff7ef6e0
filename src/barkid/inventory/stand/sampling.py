"""Values per hectare, and their sampling error over plots."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

M2_PER_HECTARE = 10_000
CONFIDENCE = 0.95


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value per hectare. One plot gives it no error and no interval."""

    value: float
    standard_error: float | None = None
    low: float | None = None
    high: float | None = None


class Sample:
    """Plots of known area, taken as a simple random sample of a much larger forest."""

    def __init__(self, areas_m2: Mapping[str, float]) -> None:
        self._hectares = {plot: area / M2_PER_HECTARE for plot, area in areas_m2.items()}
        self.hectares = math.fsum(self._hectares.values())
        self._squared_hectares = math.fsum(it**2 for it in self._hectares.values())
        self._t = _student_t(len(areas_m2) - 1) if len(areas_m2) > 1 else None

    def per_hectare(self, amounts: Mapping[str, float]) -> Estimate:
        """The ratio estimator, which for plots of one size is their plain mean.

        `amounts` is by plot. A plot that it leaves out has none, and counts all the same.
        """
        ratio = math.fsum(amounts.values()) / self.hectares
        if self._t is None:
            return Estimate(ratio)
        hectares, plots = self._hectares, len(self._hectares)
        squares = math.fsum((it - ratio * hectares[plot]) ** 2 for plot, it in amounts.items())
        # The plots with none are added at once, or many rare species would take quadratic time.
        of_the_rest = self._squared_hectares - math.fsum(hectares[plot] ** 2 for plot in amounts)
        squares += ratio**2 * of_the_rest
        error = math.sqrt(squares * plots / (plots - 1)) / self.hectares
        return Estimate(ratio, error, max(0.0, ratio - self._t * error), ratio + self._t * error)


def _student_t(degrees_of_freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, (1 + CONFIDENCE) / 2))
