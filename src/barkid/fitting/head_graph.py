"""The head as an ONNX graph. Calibration runs this same graph, so the arithmetic exists once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper, load_model_from_string, numpy_helper

from barkid.fitting.half_precision import store_as_half
from barkid.fitting.texture_head import Indices, Matrix, TextureHead
from barkid.model.graphs import BATCH_AXIS, Floats, Graph

OPSET = 20
IR_VERSION = 10
ANGLE, DISTANCE, NOT_OTHER = "angle", "distance", "not_other"
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class HeadOutput:
    scores: Floats
    """Before calibration: a column for each label, and then one for `other` if there is any."""
    familiarity: Floats


def gate_names(head: TextureHead) -> list[str]:
    return [ANGLE, DISTANCE, NOT_OTHER] if head.has_other else [ANGLE, DISTANCE]


def head_graph(head: TextureHead, sharpness: float, *, use_logits: bool = False) -> bytes:
    """With `use_logits` the network's own head names the species, and this one only gates."""
    g = _Builder()
    across = np.array([1])

    def columns(value: str, start: int, stop: int) -> str:
        return g.node("Slice", value, np.array([start]), np.array([stop]), across)

    z = g.node(
        "Div",
        g.node("Sub", "features", g.weight("centre", head.centre)),
        g.weight("scale", head.scale),
    )
    muted = g.node("ReduceSumSquare", g.node("MatMul", z, g.weight("muted", head.muted)), across)
    square = g.node("Sub", g.node("ReduceSumSquare", z, across), muted)
    square = g.node("Max", square, np.float32(1e-6))
    reach = g.node("MatMul", z, g.weight("directions", head.directions))
    cosines = g.node("Div", reach, g.node("Sqrt", square))

    lengths = g.weight("lengths", head.lengths[: head.labels])
    overlap = g.node("Mul", columns(reach, 0, head.labels), np.float32(2))
    closeness = g.node("ReduceMax", g.node("Mul", g.node("Sub", overlap, lengths), lengths), across)
    distance = g.node("Sqrt", g.node("Relu", g.node("Sub", square, closeness)))

    scores = columns(cosines, 0, head.labels)
    angle = g.node("ReduceMax", scores, across)
    gates = [angle, g.node("Neg", distance)]
    if head.has_other:
        other = g.node("ReduceMax", columns(cosines, head.labels, len(head.lengths)), across)
        gates.append(g.node("Sub", angle, other))
        scores = g.node("Concat", scores, other, axis=1)
    g.node("Concat", *gates, axis=1, output="familiarity")
    g.node("Identity", "logits" if use_logits else scores, output="scores")
    shares = g.node("Softmax", g.node("Mul", "scores", g.weight("sharpness", sharpness)))
    g.node("Identity", columns(shares, 0, head.labels), output="probabilities")

    scored = head.labels + head.has_other
    inputs = [_matrix("features", len(head.centre)), *[_matrix("logits", scored)] * use_logits]
    outputs = [
        _matrix("probabilities", head.labels),
        _matrix("familiarity", len(gates)),
        _matrix("scores", scored),
    ]
    graph = helper.make_graph(g.nodes, "head", inputs, outputs, g.weights)
    opsets = [helper.make_opsetid("", OPSET)]
    return store_as_half(helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION))


def apply_head(head: TextureHead, features: Matrix, rows: Indices) -> HeadOutput:
    graph = Graph(head_graph(head, 1))
    results = [
        graph.run({"features": features[chunk].astype(np.float32)}, ["scores", "familiarity"])
        for chunk in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))
    ]
    return HeadOutput(
        np.concatenate([result["scores"] for result in results]),
        np.concatenate([result["familiarity"] for result in results]),
    )


def head_weights(graph: bytes) -> dict[str, Floats]:
    stored = load_model_from_string(graph).graph.initializer
    return {each.name: numpy_helper.to_array(each).astype(np.float32) for each in stored}


def _matrix(name: str, width: int) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [BATCH_AXIS, width])


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.weights: list[TensorProto] = []

    def weight(self, name: str, values: Any) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(values, np.float32), name))
        return name

    def node(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.asarray(value), name))
        return name
