"""The head as an ONNX graph. Calibration runs this same graph, so the arithmetic exists once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import load_model_from_string, numpy_helper

from barkid.learning.graph_builder import GraphBuilder, Shapes
from barkid.learning.half_precision import store_as_half
from barkid.learning.poses import AS_TAKEN
from barkid.learning.texture_head import MEANS_PER_LABEL, Indices, Matrix, TextureHead
from barkid.model.graphs import BATCH_AXIS, Floats, Graph

ANGLE, DISTANCE, NOT_OTHER = "angle", "distance", "not_other"
INVERSE_TEMPERATURE = "sharpness"
"""The name of that weight in model files of format 1."""
LOGIT_SHIFT = "logit_shift"
"""Zero, until quantising shifts the network's logits."""
SPECIES_WITH_NO_ROOM = 4
OUTLIER_HANDICAP = 0.15
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class HeadOutput:
    scores: Floats
    """Before calibration: a column for each label, and then one for `other` if there is any."""
    familiarity: Floats


@dataclass(frozen=True)
class OwnHead:
    """The part that a trained network's logits take."""

    answers: bool
    """They name the species, and the texture head only gates."""
    gate_weight: float
    """Of the best logit's lead over the mean, which is added to the angle."""


def head_graph(head: TextureHead, inverse_temperature: float, own: OwnHead | None = None) -> bytes:
    g, across, means = GraphBuilder("head"), [1], MEANS_PER_LABEL * head.labels
    scored = head.labels + head.has_other
    z = g.node(
        "Div",
        g.node("Sub", "features", g.weight("centre", head.centre)),
        g.weight("scale", head.scale),
    )
    components = g.node("MatMul", z, g.weight("directions", head.directions))
    inside, outside = _squared_lengths(g, head, z, components)
    square = g.node("Add", inside, outside)
    cosines = g.node("Div", components, g.node("Sqrt", square))

    lengths = g.weight("lengths", head.lengths[:means])
    overlap = g.node("Mul", g.columns(components, 0, means), 2.0)
    closeness = g.node("ReduceMax", g.node("Mul", g.node("Sub", overlap, lengths), lengths), across)
    distance = g.node("Sqrt", g.node("Relu", g.node("Sub", square, closeness)))

    scores = g.node(
        "Max", g.columns(cosines, 0, head.labels), g.columns(cosines, head.labels, means)
    )
    angle = _angle(g, head, components, inside, outside)
    if own:  # The two heads are fooled by different unknown species.
        logits = g.node("Sub", "logits", g.weight(LOGIT_SHIFT, np.zeros(scored)))
        of_labels = g.columns(logits, 0, head.labels)
        lead = g.node("Sub", *(g.node(it, of_labels, across) for it in ("ReduceMax", "ReduceMean")))
        angle = g.node("Add", angle, g.node("Mul", lead, own.gate_weight))
    gates = [angle, g.node("Neg", distance)]
    if head.has_other:
        other = g.node("ReduceMax", g.columns(cosines, means, len(head.lengths)), across)
        gates.append(g.node("Sub", g.node("ReduceMax", scores, across), other))
        scores = g.node("Concat", scores, other, axis=1)
    g.node("Concat", *gates, axis=1, output="familiarity")
    g.node("Identity", logits if own and own.answers else scores, output="scores")
    shares = g.node(
        "Softmax", g.node("Mul", "scores", g.weight(INVERSE_TEMPERATURE, inverse_temperature))
    )
    g.node("Identity", g.columns(shares, 0, head.labels), output="probabilities")

    inputs = {"features": len(head.centre)} | ({"logits": scored} if own else {})
    outputs = {"probabilities": head.labels, "familiarity": len(gates), "scores": scored}
    return store_as_half(g.model(_by_photo(inputs), _by_photo(outputs)))


def _squared_lengths(
    g: GraphBuilder, head: TextureHead, z: str, components: str
) -> tuple[str, str]:
    """Whitened: of the features' projection on the span of the means, and of the residual."""
    projection = g.node("MatMul", components, g.weight("unmixing", head.unmixing))
    residual = g.node(
        "Sub", z, g.node("MatMul", projection, g.weight("rebuilding", head.rebuilding))
    )
    muted = g.node("MatMul", residual, g.weight("muted", head.muted))
    inside, whole, lost = (
        g.node("ReduceSumSquare", it, [1]) for it in (projection, residual, muted)
    )
    return inside, g.node("Max", g.node("Sub", whole, lost), 1e-6)


def _angle(g: GraphBuilder, head: TextureHead, components: str, inside: str, outside: str) -> str:
    """A new species lies between the known ones, while an odd photo of one lies outside them."""
    lengths = head.lengths[: MEANS_PER_LABEL * head.labels]
    own = g.columns(components, 0, len(lengths))
    if not head.has_bank:
        # A few species leave little room between them, so there the residual has to count.
        residual_weight = min(1, (SPECIES_WITH_NO_ROOM / head.labels) ** 2)
        inside = g.node("Add", inside, g.node("Mul", outside, float(residual_weight)))
        # A mean far from the middle has no rivals on its side, and would claim any new species.
        own = g.node("Mul", own, (np.median(lengths) / lengths) ** OUTLIER_HANDICAP)
    return g.node("Div", g.node("ReduceMax", own, [1]), g.node("Sqrt", inside))


def apply_head(head: TextureHead, features: Matrix, rows: Indices) -> HeadOutput:
    """For `rows` of `features`, which is shaped (photos, poses, width)."""
    return run_head(Graph(head_graph(head, 1)), {"features": features[rows, AS_TAKEN]})


def run_head(head: Graph, inputs: Mapping[str, Matrix]) -> HeadOutput:
    """`inputs` have a row for each photo, or none."""
    results = [
        head.run(
            {
                name: it[start : start + _ROWS_AT_ONCE].astype(np.float32)
                for name, it in inputs.items()
            },
            ["scores", "familiarity"],
        )
        for start in range(0, len(inputs["features"]), _ROWS_AT_ONCE)
    ]
    scores, familiarity = (
        np.concatenate(
            [np.empty((0, head.outputs[name][1])), *(it[name] for it in results)], dtype=np.float32
        )
        for name in ("scores", "familiarity")
    )
    return HeadOutput(scores, familiarity)


def head_weights(graph: bytes) -> dict[str, Floats]:
    stored = load_model_from_string(graph).graph.initializer
    return {each.name: numpy_helper.to_array(each).astype(np.float32) for each in stored}


def adjusted(graph: bytes, **weights: Any) -> bytes:
    """The same head with other values for some of its vectors."""
    model = load_model_from_string(graph)
    for stored in (it for it in model.graph.initializer if it.name in weights):
        values = np.asarray(weights[stored.name], np.float32)
        stored.CopyFrom(numpy_helper.from_array(values, stored.name))
    return bytes(model.SerializeToString())


def _by_photo(widths: dict[str, int]) -> Shapes:
    return {name: [BATCH_AXIS, width] for name, width in widths.items()}
