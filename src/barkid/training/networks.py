"""The networks that a recipe can name: BarkNet-Lite, or any of timm's."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from barkid.errors import DataError, ModelError
from barkid.learning.downloads import download_failure
from barkid.training.barknet import BarkNetLite
from barkid.training.recipe import BARKNET, Network, Recipe

LAYERS_WITH_DROPOUT = 2


class TimmClassifier(nn.Module):
    """Takes RGB in [0, 1], as BarkNet-Lite does, and normalises it as its weights expect."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, classes: int, config: Network, *, download: bool) -> None:
        super().__init__()
        self.body = _create(config, pretrained=config.pretrained and download)
        for name, key in (("mean", "mean"), ("deviation", "std")):
            self.register_buffer(name, torch.tensor(self.body.pretrained_cfg[key])[:, None, None])
        with torch.no_grad():
            width = self.body.eval()(torch.zeros(1, 3, config.size, config.size)).shape[1]
        layers: list[nn.Module] = [] if config.hidden_layers else [nn.Dropout(config.dropout)]
        for depth, hidden in enumerate(config.hidden_layers):
            layers += [_dense(width, hidden), nn.ReLU()]
            layers += [nn.Dropout(config.dropout)] * (depth < LAYERS_WITH_DROPOUT)
            width = hidden
        self.classifier = nn.Sequential(*layers, _dense(width, classes))

    def maps_and_logits(self, x: Tensor) -> tuple[list[Tensor], Tensor]:
        last = self.body.forward_features((x - self.mean) / self.deviation)
        return [self._as_map(last)], self.classifier(self.body.forward_head(last, pre_logits=True))

    def forward(self, x: Tensor) -> Tensor:
        return self.maps_and_logits(x)[1]

    def _as_map(self, features: Tensor) -> Tensor:
        if features.ndim == 3:  # A transformer's tokens, of which the last square are patches.
            side = math.isqrt(features.shape[1])
            return (
                features[:, -side * side :]
                .transpose(1, 2)
                .reshape(-1, features.shape[2], side, side)
            )
        channels_last = features.shape[1] != self.body.num_features
        return features.permute(0, 3, 1, 2) if channels_last else features


type Classifier = BarkNetLite | TimmClassifier


def build_network(classes: int, config: Network, *, download: bool = True) -> Classifier:
    """Without `download` the weights are random, for a caller that has its own to load."""
    if config.architecture == BARKNET:
        return BarkNetLite(classes, config)
    return TimmClassifier(classes, config, download=download)


def provenance(network: Classifier, recipe: Recipe) -> tuple[str, str]:
    """The licence and the source of the weights, for the card."""
    if isinstance(network, BarkNetLite) or not recipe.network.pretrained:
        taught = (
            f", distilled from {teacher}"
            if (teacher := Path(recipe.distillation.teacher).name)
            else ""
        )
        return recipe.card.licence, f"trained from scratch by barkid train{taught}"
    origin = network.body.pretrained_cfg
    licence = origin.get("license") or recipe.card.licence
    return licence, f"fine-tuned by barkid train from {origin.get('hf_hub_id', 'timm')}"


def _dense(inputs: int, outputs: int) -> nn.Linear:
    """With Glorot's weights. PyTorch's are so small that a deep head is slow to start learning."""
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def _create(config: Network, *, pretrained: bool) -> Any:
    import timm

    name = config.architecture
    if not timm.is_model(name):
        raise DataError(f"network.architecture is {name}, not {BARKNET} or one of timm's names.")
    try:
        settings = timm.get_pretrained_cfg(name)
        size: dict[str, Any] = (
            {"img_size": config.size} if settings and settings.fixed_input_size else {}
        )
        with _without_hub_token():
            return timm.create_model(name, pretrained, num_classes=0, **size)
    except Exception as error:  # The hub's client has errors of its own.
        raise ModelError(
            f"The weights of {name} could not be had: {download_failure(error)}. Put that right, "
            "or train it from random weights with --set network.pretrained=false."
        ) from error


@contextmanager
def _without_hub_token() -> Iterator[None]:
    """timm's downloads would send the user's saved token, and it has no argument against that."""
    from huggingface_hub import constants

    before = constants.HF_HUB_DISABLE_IMPLICIT_TOKEN
    constants.HF_HUB_DISABLE_IMPLICIT_TOKEN = True
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_IMPLICIT_TOKEN = before
