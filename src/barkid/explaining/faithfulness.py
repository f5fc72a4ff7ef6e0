"""Deletion and insertion (Petsiuk et al. 2018): does a map point at what the model uses?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter

from barkid.explaining.evidence import EvidenceMapper, enlarge
from barkid.model.graphs import Floats
from barkid.model.runtime import Model
from barkid.photos.reader import Pixels

STEPS = 10
# Grad-CAM's own grid. The finer a random map, the more its edges alone destroy a texture.
CONTROL_GRID = 7
BLUR = 0.05


@dataclass(frozen=True)
class Faithfulness:
    deletion: float
    """Area under the probability as the best-ranked pixels are blurred away. Lower is better."""
    insertion: float
    """The same as they are brought back into a blurred photo. Higher is better."""


def faithfulness(
    pixels: Pixels, evidence: Floats, probability: Callable[[Pixels], float]
) -> Faithfulness:
    blurred = np.asarray(
        Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(BLUR * len(pixels)))
    )
    rank = np.argsort(np.argsort(-evidence, axis=None)).reshape(evidence.shape) / evidence.size
    masks = [(rank < step / STEPS)[..., None] for step in range(STEPS + 1)]

    def area(chosen: Pixels, rest: Pixels) -> float:
        curve = [probability(np.where(mask, chosen, rest)) for mask in masks]
        return float(np.trapezoid(curve, dx=1 / STEPS))

    return Faithfulness(deletion=area(blurred, pixels), insertion=area(pixels, blurred))


def random_map(side: int, seed: int, grid: int = CONTROL_GRID) -> Floats:
    return enlarge(np.random.default_rng(seed).random((grid, grid)), (side, side))


def against_chance(
    model: Model,
    mapper: EvidenceMapper,
    pixels: Pixels,
    seed: int,
    grids: Sequence[int] = (CONTROL_GRID,),
) -> list[Faithfulness]:
    """Of the evidence map for the model's best label, and then of a random map on each grid."""
    label = int(model.forward(pixels)[0].argmax())
    maps = [mapper.evidence(pixels, label), *(random_map(len(pixels), seed, it) for it in grids)]
    return [
        faithfulness(pixels, it, lambda shown: float(model.forward(shown)[0][label])) for it in maps
    ]
