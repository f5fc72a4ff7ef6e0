"""From a timm network to a backbone graph, checked against PyTorch.

`barkid.learning.timm_backbones` runs `main` in a process of its own.
"""

import math
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor

from barkid.errors import BarkidError, ModelError
from barkid.files import write_bytes
from barkid.learning.half_precision import store_as_half
from barkid.learning.timm_backbones import TIMM, Converted, Request
from barkid.model.graphs import Backbone
from barkid.photos.drawn import draw_bark
from barkid.photos.reader import read_photo
from barkid.training.augment import to_unit_range
from barkid.training.timm_sources import TimmNetwork, load_network
from barkid.training.to_onnx import export_backbone, texture_statistics

DEPTHS = (1 / 4, 2 / 4, 3 / 4, 1)
"""As shares of a network's stages or, in a plain transformer, of its blocks."""
MOST_CHANNELS = 768
"""In one map. The time to fit a head grows with the cube of the number of features."""
LARGEST_ERROR = 0.02
"""Of a map's features, against their length. Storing weights in fp16 gives about a tenth of it."""


def convert(request: Request) -> Converted:
    """The network as a backbone, with fp16 weights."""
    network = load_network(request)
    describe = partial(_describe, network.module)
    graph = store_as_half(export_backbone(network.module, network.info.side, describe))
    check_against_pytorch(graph, network)
    return Converted(network.info, graph)


def normalise(network: Any, images: Tensor) -> Tensor:
    """From RGB in [0, 1] to what the weights of a timm network expect."""
    # A whole row of each: with channels last, broadcasting three numbers is ten times slower.
    mean, deviation = (
        torch.tensor([[[value] * images.shape[-1]] for value in network.pretrained_cfg[key]])
        for key in ("mean", "std")
    )
    return (images - mean) / deviation


def texture_maps(network: Any, images: Tensor) -> list[Tensor]:
    """The maps at `DEPTHS`. timm gives them channels first, without class or register tokens."""
    stages = network.forward_intermediates(normalise(network, images), intermediates_only=True)
    chosen = sorted({math.ceil(share * len(stages)) - 1 for share in DEPTHS})
    return [_thinned(stages[index]) for index in chosen]


def _thinned(feature_map: Tensor) -> Tensor:
    """Channels from all over the map, since some networks lay their branches side by side."""
    channels = feature_map.shape[1]
    if channels <= MOST_CHANNELS:
        return feature_map
    kept = [place * channels // MOST_CHANNELS for place in range(MOST_CHANNELS)]
    return feature_map.index_select(1, torch.tensor(kept))


def _describe(network: Any, images: Tensor) -> tuple[list[Tensor], None]:
    return texture_maps(network, images), None


def check_against_pytorch(graph: bytes, network: TimmNetwork) -> None:
    """Refuse `graph` unless, on a drawn bark, each map has the features that `network` gives."""
    pixels = read_photo(draw_bark("plated", 0, 0), network.info.side).pixels
    ours = Backbone(graph).embed(pixels)["features"][0]
    with torch.no_grad():
        maps = texture_maps(network.module, to_unit_range(torch.tensor(pixels)[None]))
    for feature_map in maps:
        theirs = texture_statistics([feature_map])[0].numpy()
        own, ours = np.split(ours, [len(theirs)])
        error = np.linalg.norm(own - theirs) / np.linalg.norm(theirs)
        if not error <= LARGEST_ERROR:  # Also if it is not a number.
            raise ModelError(
                f"Once converted, {network.info.name} differs from PyTorch by {error:.1%}, so it "
                "was not used. Choose another network."
            )


def main(output: str, name: str, weights: str) -> int:
    """The exit status. `output` gets the converted network or, unless that is 0, the cause."""
    try:
        converted = convert(Request(name, Path(weights) if weights else None))
    except BarkidError as error:
        cause = str(error)
    except Exception as error:  # timm and PyTorch's exporter raise errors of every kind.
        detail = " ".join(str(error.__cause__ or error).split())[:300]
        cause = f"{TIMM}{name} could not be converted ({type(error).__name__}: {detail})."
    else:
        write_bytes(Path(output), msgspec.msgpack.encode(converted))
        return 0
    write_bytes(Path(output), cause.encode(errors="replace"))
    return 2
