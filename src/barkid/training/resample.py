"""The second paper's balancing: drop photos of large classes, and copy those of small ones."""

import numpy as np
import torch

from barkid.training.augment import augment
from barkid.training.recipe import Recipe
from barkid.training.tensors import PhotoTensors


def resample(examples: PhotoTensors, recipe: Recipe) -> PhotoTensors:
    wanted = recipe.resampling.photos_per_class
    if not wanted:
        return examples
    random = np.random.default_rng(recipe.seed)
    classes, pixels = torch.unique(examples.targets), []
    for target in classes:
        members = random.permutation(np.flatnonzero(examples.targets == target))
        pixels.append(examples.pixels[members[:wanted].tolist()])
        if len(members) < wanted:
            originals = examples.pixels[np.resize(members, wanted - len(members)).tolist()]
            copies = augment(originals, originals.shape[1], recipe.resampling.copies, random)
            pixels.append((copies * 255).round().byte().permute(0, 2, 3, 1))
    return PhotoTensors(torch.cat(pixels), classes.repeat_interleave(wanted))
