"""A bank of other barks: what a head should know of bark in general, whatever it is taught.

A model of three species has never seen how else bark can look, so any bark is near one of its
three. The bank's means give an unknown species somewhere else to point. Its spread within species
stands in for the model's own, where there are too few photos to measure that.
"""

import io
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from barkid.errors import ModelError
from barkid.files import write_bytes


@dataclass(frozen=True)
class Bank:
    """In the features of one backbone."""

    means: NDArray[Any]
    """A row for each species in each pose."""
    axes: NDArray[Any]
    variances: NDArray[Any]
    """The covariance within species is nearly axes @ axes.T, but with these on its diagonal."""

    def covariance(self) -> NDArray[np.float32]:
        within: NDArray[np.float32] = self.axes @ self.axes.T
        np.fill_diagonal(within, np.maximum(within.diagonal(), self.variances))
        return within

    def write(self, path: Path) -> None:
        arrays = {
            name: it.astype(np.float16 if it.ndim > 1 else np.float32)
            for name, it in asdict(self).items()
        }
        np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
        write_bytes(path, file.getvalue())


def read_bank(path: Path) -> Bank:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return Bank(**{name: arrays[name].astype(np.float32) for name in arrays.files})
    except (OSError, ValueError, TypeError, zipfile.BadZipFile) as error:
        raise ModelError(
            f"{path} is not a bank of barks ({error}): give none, or a bank's file."
        ) from error
