"""Which part of a convolutional network runs in int8, and over what range of values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

from barkid.deployment.joining import upstream
from barkid.learning.eight_bits import stem_of
from barkid.model.graphs import Graph
from barkid.parallel import map_in_order
from barkid.photos.reader import Pixels

MOST_PHOTOS = 128
# Of the photos' extremes. The rarest are cut off, which leaves finer steps for all the rest.
SHARE_COVERED = 0.9
# Below these an activation is flat, so steps spent there would be wasted.
FLOORS = {"Sigmoid": -7.0, "Relu": 0.0}


@dataclass(frozen=True)
class IntegerPlan:
    nodes: list[onnx.NodeProto]
    ranges: dict[str, tuple[float, float]]


def plan_integers(model: onnx.ModelProto, photos: Sequence[Pixels]) -> IntegerPlan:
    """From after the stem to the maps. Their statistics and the heads stay in float."""
    graph = model.graph
    maps = [it.name for it in graph.output if it.name.startswith("map_")]
    trunk, _ = upstream(graph.node, maps)
    pools = (node.output[0] for node in trunk if node.op_type == "MaxPool")
    stem = next((pool for pool in pools if pool == maps[0]), stem_of(model).output[0])
    preparation, _ = upstream(trunk, [stem])
    nodes = [node for node in trunk if node not in preparation]
    names = [stem, *(node.output[0] for node in nodes)]

    extremes = _extremes(model, names, photos[:: -(-len(photos) // MOST_PHOTOS)])
    lows = np.quantile(extremes[..., 0], 1 - SHARE_COVERED, 0).clip(max=0)
    highs = np.quantile(extremes[..., 1], SHARE_COVERED, 0).clip(min=1e-4)
    ranges = {name: (float(a), float(b)) for name, a, b in zip(names, lows, highs, strict=True)}
    for node in (node for node in nodes if node.op_type in FLOORS):
        low, high = ranges[node.input[0]]
        ranges[node.input[0]] = max(low, FLOORS[node.op_type]), high
    for node in (node for node in reversed(nodes) if node.op_type == "Concat"):
        # Parts that share their whole's range are joined by a plain copy.
        ranges |= dict.fromkeys(node.input, ranges[node.output[0]])
    for weight in graph.initializer:  # Such as the 1 in an attention gain.
        if not weight.dims:
            value = float(numpy_helper.to_array(weight))
            ranges[weight.name] = min(value, 0), max(value, 1e-4)
    return IntegerPlan(nodes, ranges)


def _extremes(
    model: onnx.ModelProto, names: list[str], photos: Sequence[Pixels]
) -> np.typing.NDArray[np.float32]:
    opened = onnx.ModelProto()
    opened.CopyFrom(model)
    del opened.graph.output[:]
    opened.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    graph = Graph(opened.SerializeToString())

    def measure(pixels: Pixels) -> list[tuple[np.floating, np.floating]]:
        return [(it.min(), it.max()) for it in graph.run({"pixels": pixels[None]}).values()]

    return np.array(list(map_in_order(measure, photos)), np.float32)
