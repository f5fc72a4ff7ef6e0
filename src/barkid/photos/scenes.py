"""Made-up pictures of a trunk with background, from photos that bark fills."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from barkid.photos.alterations import rescale

_LEAVES = np.array([(70, 110, 45), (125, 150, 70), (35, 60, 30), (150, 120, 70), (205, 220, 235)])


@dataclass(frozen=True)
class Trunk:
    """Its place in a picture. Lengths are shares of the picture's width."""

    width: float
    centre: float = 0.5
    lean: float = 0
    """How far its top is to the right of its foot."""
    scale: float = 1
    """The size of its bark's pattern, against that in the photo of the bark."""


def with_background(
    bark: Image.Image, scene: Image.Image, trunk: Trunk, random: np.random.Generator
) -> tuple[Image.Image, Image.Image]:
    """`scene` with a trunk of `bark` in front of it, and the mask of that trunk."""
    width, height = scene.size
    down, across = np.linspace(0, 1, height)[:, None], np.linspace(0, 1, width)
    # No trunk has straight edges, or two that are alike.
    waves = (
        0.012
        * np.sin(random.uniform(2, 14, 3) * down + random.uniform(0, 7, 3)).sum(1, keepdims=True)
        / 2
        for _ in range(2)
    )
    axis = trunk.centre + trunk.lean * (0.5 - down)
    left, right = (
        axis + side * trunk.width / 2 + wave for side, wave in zip((-1, 1), waves, strict=True)
    )
    inside = np.minimum(across - left, right - across) * width / random.uniform(1, 3)
    mask = Image.fromarray((255 * (inside + 0.5).clip(0, 1)).astype(np.uint8))

    texture = np.asarray(rescale(bark, trunk.scale))
    rows = _mirrored(np.arange(height) + (len(texture) - height) // 2, len(texture))
    columns = np.round((across - axis) * width + texture.shape[1] / 2).astype(np.intp)
    wrapped = texture[rows[:, None], _mirrored(columns, texture.shape[1])]
    return Image.composite(Image.fromarray(wrapped), scene, mask), mask


def part_of(scene: Image.Image, size: tuple[int, int], random: np.random.Generator) -> Image.Image:
    """Some of a scene, as it would lie behind a trunk: sharp, or out of focus."""
    share = random.uniform(0.4, 1)
    kept = round(scene.width * share), round(scene.height * share)
    left, top = (
        int(random.integers(whole - it + 1)) for whole, it in zip(scene.size, kept, strict=True)
    )
    part = ImageOps.fit(scene.crop((left, top, left + kept[0], top + kept[1])), size)
    return part.filter(ImageFilter.GaussianBlur(float(random.choice([0, 0.003, 0.008])) * size[0]))


def draw_foliage(random: np.random.Generator, side: int = 400) -> Image.Image:
    """A stand-in for a scene: overlapping blobs in the colours of leaves, litter and sky."""
    image = Image.new("RGB", (side, side), (60, 80, 45))
    draw, shares = ImageDraw.Draw(image), random.dirichlet([1.5] * len(_LEAVES))
    for radius in np.sort(random.pareto(1.6, 1500).clip(0, 12) * 5 + 3)[::-1]:
        centre, reach = random.uniform(0, side, 2), radius * random.uniform(0.4, 1.2, 2)
        colour = random.choice(_LEAVES, p=shares) * random.uniform(0.6, 1.15)
        draw.ellipse(
            [*(centre - reach), *(centre + reach)], tuple(colour.clip(0, 255).astype(int).tolist())
        )
    return image


def _mirrored(indices: np.typing.NDArray[np.intp], length: int) -> np.typing.NDArray[np.intp]:
    """Indices past either end of an axis run back along it."""
    folded = indices % (2 * length)
    return np.where(folded < length, folded, 2 * length - 1 - folded)
