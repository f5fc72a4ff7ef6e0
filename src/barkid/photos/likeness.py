"""Signatures that stay alike when a photo is resized, recompressed or relit."""

from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from barkid.photos.reader import Pixels

SIDE = 64
FREQUENCIES = 16
BITS = FREQUENCIES**2
# Unrelated photos differ in about half of the bits; two shots of one patch, in 5 or more.
NEAR_DUPLICATE_BITS = 32
SAME_SHOT_BITS = 4
_ROWS_AT_ONCE = 512

# Frequency 0 is skipped on both axes: it holds the shading of a round trunk, which all share.
_COSINES = np.cos(
    np.pi * np.arange(1, FREQUENCIES + 1)[:, None] * (np.arange(SIDE) + 0.5) / SIDE
).astype(np.float32)


def signature(pixels: Pixels) -> str:
    grey = Image.fromarray(pixels).convert("L").resize((SIDE, SIDE), Image.Resampling.BOX)
    spectrum = _COSINES @ np.asarray(grey, np.float32) @ _COSINES.T
    return np.packbits(spectrum > 0).tobytes().hex()


def near_pairs(
    first: Sequence[str], second: Sequence[str] | None = None, most_bits: int = NEAR_DUPLICATE_BITS
) -> Iterator[tuple[int, int]]:
    """Indices of near duplicates between two lists or, each pair once, within one."""
    rows = _signs(first)
    columns = rows if second is None else _signs(second)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        skipped = start if second is None else 0
        agreement = rows[start : start + _ROWS_AT_ONCE] @ columns[skipped:].T
        near = np.flatnonzero(agreement >= BITS - 2 * most_bits)
        for flat in near.tolist():
            row, column = divmod(flat, agreement.shape[1])
            if second is not None or start + row < skipped + column:
                yield start + row, skipped + column


def _signs(signatures: Sequence[str]) -> np.typing.NDArray[np.float32]:
    bits = np.unpackbits(np.frombuffer(bytes.fromhex("".join(signatures)), np.uint8))
    return bits.reshape(-1, BITS).astype(np.float32) * 2 - 1
