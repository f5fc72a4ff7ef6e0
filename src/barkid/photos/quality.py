"""The quality screen: what a person could put right by taking the photo again."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from barkid.photos.reader import Pixels

TOO_DARK = "too dark"
TOO_BRIGHT = "too bright"
OUT_OF_FOCUS = "out of focus"
MOTION_BLUR = "motion blur"
NO_COLOUR = "colour is missing"
BAD_EXPOSURE = frozenset({TOO_DARK, TOO_BRIGHT})
BLUR = frozenset({OUT_OF_FOCUS, MOTION_BLUR})

# The limits hold at this size, and were set on BarkVN-50's training photos.
SIDE = 224
DARKEST_MEAN = 60
BRIGHTEST_MEAN = 215
MOST_CLIPPED = 0.3
LEAST_SHARPNESS = 0.04
# A model of another size has its photos resized twice, which softens them about this fast.
SOFTENING = 0.47
# Curvature that rounding and JPEG leave in a picture with no detail at all.
NOISE_ENERGY = 2.0
COARSE_STEP = 4


def quality_warnings(pixels: Pixels) -> list[str]:
    """What is wrong with a photo that has been squashed to a model's size."""
    grey_image = Image.fromarray(pixels).convert("L")
    grey = np.asarray(grey_image.resize((SIDE, SIDE), Image.Resampling.BILINEAR), np.float32)
    # Bad exposure hides detail and colour too, so it is reported alone.
    brightness = grey.mean()
    if brightness < DARKEST_MEAN:
        return [TOO_DARK]
    if brightness > BRIGHTEST_MEAN or np.count_nonzero(grey >= 250) > MOST_CLIPPED * grey.size:
        return [TOO_BRIGHT]
    kept = 1 if len(pixels) == SIDE else math.exp(-SOFTENING * (SIDE / len(pixels)) ** 2)
    return _blur(grey, LEAST_SHARPNESS * kept) + [NO_COLOUR] * is_grey(pixels)


def _blur(grey: NDArray[np.float32], least: float) -> list[str]:
    """Fine detail against coarse, so that smooth or pale bark is not taken for blur."""
    sharpness = [
        (_curvature(grey, down, across) - NOISE_ENERGY)
        / (_curvature(grey, down * COARSE_STEP, across * COARSE_STEP) + NOISE_ENERGY)
        / (abs(down) + abs(across))
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
    ]
    if min(sharpness) >= least:
        return []
    # Movement smears one direction and spares the one across it.
    return [MOTION_BLUR if max(sharpness) > least else OUT_OF_FOCUS]


def _curvature(grey: NDArray[np.float32], down: int, across: int) -> float:
    def shifted(steps: int) -> NDArray[np.float32]:
        top, left = COARSE_STEP + steps * down, COARSE_STEP + steps * across
        span = SIDE - 2 * COARSE_STEP
        return grey[top : top + span : 3, left : left + span : 3]

    return float(np.square(shifted(1) + shifted(-1) - 2 * shifted(0)).mean())


def is_grey(pixels: Pixels) -> bool:
    """Whether red, green and blue are equal throughout, but for rounding."""
    red, green, blue = pixels[::5, ::5].reshape(-1, 3).T.astype(np.float32)
    return bool(max(np.abs(red - green).max(), np.abs(blue - green).max()) <= 2)
