"""Augmentation of whole batches, on the device that holds the photos.

Random numbers come from a NumPy generator, so a run draws the same ones on any device.
"""

import numpy as np
import torch
from numpy.typing import ArrayLike
from PIL import Image
from torch import Tensor
from torch.nn import functional

from barkid.photos.alterations import recompress
from barkid.training.recipe import Augmentation

DISTORTION_KNOTS = 4
JPEG_QUALITIES = (45, 95)


def to_unit_range(pixels: Tensor) -> Tensor:
    """uint8 (photos, height, width, 3) to float (photos, 3, height, width) in [0, 1]."""
    return pixels.permute(0, 3, 1, 2).float() / 255


def augment(pixels: Tensor, side: int, config: Augmentation, random: np.random.Generator) -> Tensor:
    """A `side`-wide random view of each photo; a smaller side is a window, not a reduction."""
    if config.compression:
        pixels = _recompress(pixels, config.compression, random)
    images = _relight(_warp(to_unit_range(pixels), side, config, random), config, random)
    return images.contiguous(memory_format=torch.channels_last)


def mix(
    images: Tensor, targets: Tensor, config: Augmentation, random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """MixUp or CutMix with equal chance. Batches are shuffled, so a neighbour is the partner."""
    if random.random() >= config.mix_probability:
        return images, targets
    partners = images.roll(1, 0)
    if random.random() < 0.5:
        kept = random.beta(config.mixup_alpha, config.mixup_alpha)
        mixed = torch.lerp(partners, images, kept)
    else:
        side = images.shape[-1]
        patch = round(side * random.random() ** 0.5)
        top, left = random.integers(0, side - patch + 1, 2).tolist()
        window = (..., slice(top, top + patch), slice(left, left + patch))
        mixed = images.clone()
        mixed[window] = partners[window]
        kept = 1 - (patch / side) ** 2
    return mixed, torch.lerp(targets.roll(1, 0), targets, kept)


def _recompress(pixels: Tensor, share: float, random: np.random.Generator) -> Tensor:
    """Through a real JPEG codec, and so on the CPU."""
    photos = pixels.cpu().numpy().copy()
    for index in np.flatnonzero(random.random(len(photos)) < share):
        quality = int(random.integers(*JPEG_QUALITIES))
        photos[index] = recompress(quality)(Image.fromarray(photos[index]))
    return torch.from_numpy(photos).to(pixels.device)


def _beside(images: Tensor, values: ArrayLike) -> Tensor:
    return torch.from_numpy(np.asarray(values, np.float32)).to(images.device)


def _warp(images: Tensor, side: int, config: Augmentation, random: np.random.Generator) -> Tensor:
    """Flip, rotate, zoom and crop in one resampling."""
    count = len(images)
    window = side / images.shape[-1]
    angle = np.radians(random.uniform(-1, 1, count) * config.rotation_degrees)
    if config.quarter_turns:
        angle += (random.random(count) < config.quarter_turns) * np.pi / 2
    reach = window / random.uniform(min(config.zoom), max(config.zoom), count)
    flips = np.where(
        random.random((count, 2)) < 0.5 * np.array([config.horizontal_flip, config.vertical_flip]),
        -1,
        1,
    )
    rotation = np.stack([np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle)], 1)
    linear = rotation.reshape(count, 2, 2) * reach[:, None, None] * flips[:, None, :]
    shift = random.uniform(-1, 1, (count, 2, 1)) * (1 - window)
    transform = _beside(images, np.concatenate([linear, shift], 2))
    grid = functional.affine_grid(transform, [count, 3, side, side], align_corners=False)
    if config.distortion:  # The knots of a coarse mesh move, and the picture follows smoothly.
        knots = random.uniform(-1, 1, (count, 2, DISTORTION_KNOTS, DISTORTION_KNOTS))
        moves = _beside(images, 2 * config.distortion * knots)
        grid = grid + functional.interpolate(moves, side, mode="bilinear").permute(0, 2, 3, 1)
    return functional.grid_sample(images, grid, padding_mode="reflection", align_corners=False)


def _relight(images: Tensor, config: Augmentation, random: np.random.Generator) -> Tensor:
    def factor(spread: float, channels: int = 1) -> Tensor:
        return _beside(images, 1 + random.uniform(-spread, spread, (len(images), channels, 1, 1)))

    if config.sharpness:
        edged = functional.pad(images, (1, 1, 1, 1), mode="replicate")
        rows = edged[:, :, :-2] + edged[:, :, 1:-1] + edged[:, :, 2:]
        blurred = (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]) / 9
        images = torch.lerp(blurred, images, factor(config.sharpness))
    contrast = factor(config.contrast)
    gain = factor(config.brightness) * factor(config.white_balance, 3)
    offset = images.mean((2, 3), keepdim=True) * (1 - contrast) * gain
    return torch.addcmul(offset, images, contrast * gain).clamp_(0, 1)
