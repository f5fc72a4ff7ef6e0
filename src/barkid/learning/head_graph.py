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
UNWHITENED_DISCOUNT = 0.2
_SQUARINGS = 4
_REBUILDING = "rebuilding"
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
    projection = g.node("MatMul", components, g.weight("unmixing", head.unmixing))
    outside = _residual_square(g, head, z, projection)
    square = g.node("Add", _square(g, projection), outside)
    length = g.node("Sqrt", square)
    cosines = g.node("Div", components, length)

    lengths = g.weight("lengths", head.lengths[:means])
    overlap = g.node("Mul", g.columns(components, 0, means), 2.0)
    closeness = g.node("ReduceMax", g.node("Mul", g.node("Sub", overlap, lengths), lengths), across)
    distance = g.node("Sqrt", g.node("Relu", g.node("Sub", square, closeness)))

    by_means = g.node(
        "Max", g.columns(cosines, 0, head.labels), g.columns(cosines, head.labels, means)
    )
    if head.has_other:
        other = g.node("ReduceMax", g.columns(cosines, means, len(head.lengths)), across)
        by_means = g.node("Concat", by_means, other, axis=1)
    by_exemplars = _nearest_exemplars(g, head, z, length)
    scores = g.node("Mul", g.node("Add", by_means, by_exemplars), 0.5)

    angle = _angle(g, head, z, components, projection, outside)
    if own:  # The two heads are fooled by different unknown species.
        logits = g.node("Sub", "logits", g.weight(LOGIT_SHIFT, np.zeros(scored)))
        of_labels = g.columns(logits, 0, head.labels)
        lead = g.node("Sub", *(g.node(it, of_labels, across) for it in ("ReduceMax", "ReduceMean")))
        angle = g.node("Add", angle, g.node("Mul", lead, own.gate_weight))
    gates = [angle, g.node("Neg", distance)]
    if head.has_other:
        best = g.node("ReduceMax", g.columns(scores, 0, head.labels), across)
        gates.append(g.node("Sub", best, g.columns(scores, head.labels, scored)))
    g.node("Concat", *gates, axis=1, output="familiarity")
    g.node("Identity", logits if own and own.answers else scores, output="scores")
    shares = g.node(
        "Softmax", g.node("Mul", "scores", g.weight(INVERSE_TEMPERATURE, inverse_temperature))
    )
    g.node("Identity", g.columns(shares, 0, head.labels), output="probabilities")

    inputs = {"features": len(head.centre)} | ({"logits": scored} if own else {})
    outputs = {"probabilities": head.labels, "familiarity": len(gates), "scores": scored}
    return store_as_half(g.model(_by_photo(inputs), _by_photo(outputs)))


def _residual_square(g: GraphBuilder, head: TextureHead, z: str, projection: str) -> str:
    """The whitened length² of what lies outside the span of the means."""
    rebuilt = g.node("MatMul", projection, g.weight(_REBUILDING, head.rebuilding))
    residual = g.node("Sub", z, rebuilt)
    muted = g.node("MatMul", residual, g.weight("muted", head.muted))
    return g.node("Max", g.node("Sub", _square(g, residual), _square(g, muted)), 1e-6)


def _nearest_exemplars(g: GraphBuilder, head: TextureHead, z: str, length: str) -> str:
    """For each target, nearly the best cosine with its exemplars: the 16-norm of those over 0."""
    steps = np.abs(head.exemplars).max(0).clip(1e-12) / np.iinfo(np.int8).max
    exemplars = g.byte_weight("exemplars", np.round(head.exemplars / steps))
    cosines = g.node("Div", g.node("Mul", g.node("MatMul", z, exemplars), steps), length)
    # A true maximum would need every target to have as many exemplars as the largest.
    powers = g.node("Relu", cosines)
    for _ in range(_SQUARINGS):
        powers = g.node("Mul", powers, powers)
    is_member = head.exemplar_targets[:, None] == np.arange(head.labels + head.has_other)
    norms = g.node("MatMul", powers, g.byte_weight("exemplar_targets", is_member))
    for _ in range(_SQUARINGS):
        norms = g.node("Sqrt", norms)
    return norms


def _angle(
    g: GraphBuilder, head: TextureHead, z: str, components: str, projection: str, outside: str
) -> str:
    """The best cosine with a species' mean, within the span of the means.

    A new species lies between the known ones, while an odd photo of one lies outside their span.
    """
    along = g.columns(components, 0, MEANS_PER_LABEL * head.labels)
    means = g.weight("projected_means", head.projected_means)
    aside = _square_aside(g, head, projection, along, means)
    if not head.has_bank:
        # A few species leave little room between them, so there the residual has to count.
        residual_weight = min(1, (SPECIES_WITH_NO_ROOM / head.labels) ** 2)
        aside = g.node("Add", aside, g.node("Mul", outside, float(residual_weight)))
    cosines = g.node(
        "Div", along, g.node("Sqrt", g.node("Add", g.node("Mul", along, along), aside))
    )
    # Many species look alike at a glance, in colour and roughness, so that is weak evidence.
    discount = g.node("Mul", _unwhitened_cosines(g, head, z, means), UNWHITENED_DISCOUNT)
    return g.node("ReduceMax", g.node("Sub", cosines, discount), [1])


def _square_aside(
    g: GraphBuilder, head: TextureHead, projection: str, along: str, means: str
) -> str:
    """For each mean, |projection - along * mean|², with each axis weighted by its spread.

    Straying from a mean counts for most along the axes on which species differ most.
    """
    weights = head.spreads / head.spreads.mean()
    weighted = g.node("Mul", projection, weights)
    whole = g.node("MatMul", g.node("Mul", projection, projection), weights[:, None])
    shared = g.node("Mul", g.node("MatMul", weighted, means), 2.0)
    own = g.node("Mul", along, weights @ np.square(head.projected_means))
    square = g.node("Add", whole, g.node("Mul", along, g.node("Sub", own, shared)))
    return g.node("Max", square, 1e-6)


def _unwhitened_cosines(g: GraphBuilder, head: TextureHead, z: str, means: str) -> str:
    """Between the standardised features and each mean."""
    products = g.node("MatMul", g.node("Gemm", z, _REBUILDING, transB=1), means)
    lengths = np.linalg.norm(head.projected_means.T @ head.rebuilding, axis=1).clip(1e-6)
    length = g.node("Sqrt", g.node("Max", _square(g, z), 1e-6))
    return g.node("Div", g.node("Div", products, lengths), length)


def _square(g: GraphBuilder, rows: str) -> str:
    return g.node("ReduceSumSquare", rows, [1])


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
