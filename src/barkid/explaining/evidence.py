"""Each position's exact share of the texture head's evidence for a label."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from barkid.fitting.head_graph import head_weights
from barkid.model.graphs import Backbone, Floats
from barkid.model.runtime import Model
from barkid.photos.reader import Pixels

# Of the photo's side. Single positions of shallow maps are too fine for a person to read.
SMOOTHING = 0.02


class EvidenceMapper:
    """The head is linear in each channel's mean and deviation, and both are sums over positions."""

    def __init__(self, model: Model) -> None:
        weights = head_weights(model.file.head)
        self._per_feature = (weights["directions"] / weights["scale"][:, None]).T
        self._backbone = Backbone(model.file.backbone)
        self._maps = [name for name in self._backbone.outputs if name.startswith("map_")]

    def shares(self, pixels: Pixels, label: int) -> list[Floats]:
        """A grid for each depth. Their means add up to the label's score, but for a constant."""
        maps = self._backbone.run({"pixels": pixels[None]}, self._maps)
        grids, start = [], 0
        for (values,) in maps.values():
            channels = len(values)
            for_mean, for_deviation = np.split(
                self._per_feature[label, start : start + 2 * channels], 2
            )
            start += 2 * channels
            squares = np.square(values - values.mean((1, 2), keepdims=True))
            deviation = np.sqrt(squares.mean((1, 2))) + 1e-12
            grids.append(
                np.tensordot(for_mean, values, 1)
                + np.tensordot(for_deviation / deviation, squares, 1)
            )
        return grids

    def evidence(self, pixels: Pixels, label: int) -> Floats:
        """One map, of the size of `pixels`."""
        side = len(pixels)
        total = np.sum([enlarge(grid, (side, side)) for grid in self.shares(pixels, label)], axis=0)
        smooth: Floats = gaussian_filter(total, SMOOTHING * side)
        return smooth


def enlarge(grid: Floats, size: tuple[int, int]) -> Floats:
    return np.asarray(
        Image.fromarray(grid.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
    )
