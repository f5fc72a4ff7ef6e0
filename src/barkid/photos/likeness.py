"""Signatures that stay alike when a photo is resized, recompressed or relit."""

import numpy as np
from PIL import Image

from barkid.photos.reader import Pixels

SIDE = 64
FREQUENCIES = 16
BITS = FREQUENCIES**2
# Unrelated photos differ in about half of the bits; two shots of one patch, in 5 or more.
NEAR_DUPLICATE_BITS = 32
SAME_SHOT_BITS = 4

# Frequency 0 is skipped on both axes: it holds the shading of a round trunk, which all share.
_COSINES = np.cos(
    np.pi * np.arange(1, FREQUENCIES + 1)[:, None] * (np.arange(SIDE) + 0.5) / SIDE
).astype(np.float32)


def signature(pixels: Pixels) -> str:
    """A perceptual hash, in hexadecimal: the signs of the picture's lowest cosine frequencies."""
    grey = Image.fromarray(pixels).convert("L").resize((SIDE, SIDE), Image.Resampling.BOX)
    spectrum = _COSINES @ np.asarray(grey, np.float32) @ _COSINES.T
    return np.packbits(spectrum > 0).tobytes().hex()
