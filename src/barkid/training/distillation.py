"""Learning from a frozen backbone: the network must also predict that teacher's features."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from barkid.learning.backbones import load_backbone
from barkid.model.graphs import Backbone
from barkid.parallel import map_in_order
from barkid.progress import Progress
from barkid.training.networks import Classifier
from barkid.training.recipe import Recipe
from barkid.training.synthetic_bark import synthetic_bark
from barkid.training.tensors import NO_LABEL, SYNTHETIC_POOL_EPOCHS, PhotoTensors
from barkid.training.to_onnx import texture_statistics

TEACHER_WIDTH = 256
TAUGHT_MAPS = 2


class Student(nn.Module):
    """The network's logits and then its guess at the teacher's features, in one tensor."""

    def __init__(self, network: Classifier, side: int, teacher_width: int) -> None:
        super().__init__()
        self.network = network
        with torch.no_grad():
            width = self._describe(network.eval(), torch.zeros(1, 3, side, side))[1].shape[1]
        self.projection = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, teacher_width))

    def forward(self, x: Tensor) -> Tensor:
        logits, statistics = self._describe(self.network, x)
        return torch.cat([logits, self.projection(statistics)], 1)

    @staticmethod
    def _describe(network: Classifier, x: Tensor) -> tuple[Tensor, Tensor]:
        maps, logits = network.maps_and_logits(x)
        # A flat channel's deviation has no finite gradient without the floor.
        return logits, texture_statistics([it.float() for it in maps[-TAUGHT_MAPS:]], floor=1e-6)


def with_teacher_features(train: PhotoTensors, recipe: Recipe, progress: Progress) -> PhotoTensors:
    """The same photos and the recipe's synthetic barks, each with the teacher's view of it."""
    config, photos = recipe.distillation, train.pixels.numpy()
    if not config.teacher:
        return train
    random = np.random.default_rng(recipe.seed)
    each_epoch = round(config.strangers * len(photos))
    made_up = SYNTHETIC_POOL_EPOCHS * each_epoch
    pixels = np.stack([*photos, *(synthetic_bark(photos, random) for _ in range(made_up))])
    teacher = load_backbone(config.teacher, None, progress)
    graph, side = Backbone(teacher.graph), teacher.info.side

    def describe(photo: Tensor) -> Tensor:
        resized = nn.functional.interpolate(photo.permute(2, 0, 1)[None], side, mode="bilinear")
        return torch.from_numpy(graph.embed(resized[0].permute(1, 2, 0).numpy())["features"])

    embedded = map_in_order(describe, torch.from_numpy(pixels))
    features = torch.cat(list(progress.track(embedded, "Asking the teacher", len(pixels))))
    return replace(
        train,
        pixels=torch.from_numpy(pixels),
        targets=torch.cat([train.targets, torch.full([made_up], NO_LABEL)]),
        teacher_features=_condensed(features, len(photos) + each_epoch),
    )


def _condensed(features: Tensor, typical_rows: int) -> Tensor:
    """Principal components, half whitened so that the few largest do not drown the rest."""
    typical = slice(typical_rows)
    standard = (features - features[typical].mean(0)) / (features[typical].std(0) + 1e-6)
    variances, axes = torch.linalg.eigh(standard[typical].T @ standard[typical])
    axes = axes[:, -TEACHER_WIDTH:] / variances[-TEACHER_WIDTH:].clamp(min=1e-3) ** 0.25
    # An axis's sign is arbitrary, and a resumed run must find the same one.
    axes *= axes.sum(0).sign()
    return nn.functional.normalize(standard @ axes)
