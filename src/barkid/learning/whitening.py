"""Whitening by the few main axes of a spread, which mutes light, distance and tilt."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from barkid.learning.bank import Bank

type Matrix = NDArray[Any]

SHARE_OF_TURNED = 0.3


def channel_scale(variances: Matrix) -> Matrix:
    """A channel that never stirred in these photos must not dominate when it does."""
    deviations = np.sqrt(variances)
    scale: Matrix = np.maximum(deviations, max(0.01 * np.median(deviations), 1e-6))
    return scale.astype(np.float32)


def spread_of(bank: Bank, scale: Matrix) -> tuple[Matrix, float]:
    """How one tree's standardised features vary, going by a bank, and their total variance.

    The covariance is rows.T @ rows, but for the small axes that a bank leaves out.
    """
    upright, turned = np.split(bank.means, 2)
    turning = (upright - turned) * (SHARE_OF_TURNED / len(turned)) ** 0.5
    rows = np.concatenate([bank.axes.T, turning]) / scale
    return rows, float(((bank.variances + np.square(turning).sum(0)) / scale**2).sum())


def whitening_factors(variances: Matrix, total: float, width: int, shrinkage: float) -> Matrix:
    """What to multiply each main axis by, once the spread is shrunk towards a sphere."""
    elsewhere = max(total - float(variances.sum()), 0) / (width - len(variances))
    sphere = shrinkage / (1 - shrinkage) * total / width
    factors: Matrix = np.sqrt(np.minimum((elsewhere + sphere) / (variances + sphere), 1))
    return factors


def whitened(rows: Matrix, axes: Matrix, factors: Matrix) -> Matrix:
    """The rows, with their component along each column of `axes` multiplied by its factor."""
    result: Matrix = rows - (rows @ axes * (1 - factors)) @ axes.T
    return result


def unit_rows(rows: Matrix) -> Matrix:
    """Each row at length 1, unless it is zero."""
    scaled: Matrix = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-6)
    return scaled
