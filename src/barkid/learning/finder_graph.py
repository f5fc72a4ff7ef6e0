"""The bark finder as an ONNX graph: from a backbone's maps to the part of the photo to read.

A small network gives each position of the maps a probability of being bark. If nearly all of the
photo is bark, it is read whole. Otherwise every 3:4 window on a grid is scored by the bark in it,
less four times the background, and the best one is read.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from barkid.learning.graph_builder import GraphBuilder
from barkid.learning.half_precision import store_as_half
from barkid.model.graphs import BATCH_AXIS, Floats
from barkid.photos.reader import WHOLE

GRID = 20
WINDOW_ASPECT = 3 / 4
ASPECT_SLACK = 0.12
"""Windows on a grid can't all be 3:4 exactly. This is the most that its logarithm is off."""
LEAST_SHARE_TO_READ_WHOLE = 0.86
BREAK_EVEN_PROBABILITY = 0.8
LEAST_SHARE_OF_BARK = 0.03
"""A window's score, against a frame full of bark. A trunk needs about a fifth of the width."""
NARROWEST_WINDOW = 3
# Along a trunk many windows score alike, and rounding should not be what picks among them.
PULL_TO_THE_CENTRE = 0.15


@dataclass(frozen=True)
class Probe:
    """One hidden layer, on each position's layer-normalised channels in some of the maps."""

    hidden: Mapping[str, Floats]
    """A matrix for each map, by the map's name."""
    hidden_bias: Floats
    output: Floats
    output_bias: float


def finder_graph(probe: Probe, shapes: Mapping[str, Sequence[int]]) -> bytes:
    """`shapes` has each map's channels, rows and columns.

    The graph takes those maps and `aspect`, the upright photo's width over its height. It gives
    `box`, which is all zeros if there is no bark.
    """
    g = GraphBuilder("finder")
    probabilities = _probabilities(g, probe, shapes)
    window, score = _best_window(g, probabilities)
    least = LEAST_SHARE_OF_BARK * GRID**2 * (1 - BREAK_EVEN_PROBABILITY)
    box = g.node("Where", g.node("Greater", score, least), window, np.zeros((1, 4)))
    is_whole = g.node("Greater", g.node("ReduceMean", probabilities), LEAST_SHARE_TO_READ_WHOLE)
    g.node("Where", is_whole, [WHOLE], box, output="box")
    inputs: dict[str, Sequence[int | str]] = {
        name: [BATCH_AXIS, *shapes[name]] for name in probe.hidden
    }
    return store_as_half(g.model(inputs | {"aspect": [1, 1]}, {"box": [1, 4]}))


def resizing(old: int, new: int) -> Floats:
    """The matrix that resizes one axis of a grid, bilinearly."""
    identity = Image.fromarray(np.eye(old, dtype=np.float32))
    return np.asarray(identity.resize((old, new), Image.Resampling.BILINEAR))


def _probabilities(g: GraphBuilder, probe: Probe, shapes: Mapping[str, Sequence[int]]) -> str:
    side, parts = max(shapes[name][1] for name in probe.hidden), []
    for name, weights in probe.hidden.items():
        channels, own_side, _ = shapes[name]
        positions = g.node("Transpose", g.node("Reshape", name, [channels, -1]))
        normalised = g.node("LayerNormalization", positions, np.ones(channels))
        part = g.node("MatMul", normalised, g.weight(f"finder_{name}", weights))
        enlarging = np.kron(*[resizing(own_side, side)] * 2)
        parts.append(part if own_side == side else g.node("MatMul", enlarging, part))
    hidden = g.node("Relu", g.node("Sum", *parts, probe.hidden_bias))
    logits = g.node("Add", g.node("MatMul", hidden, probe.output), probe.output_bias)
    onto_grid = resizing(side, GRID)
    rows = g.node("MatMul", onto_grid, g.node("Reshape", logits, [side, side]))
    return g.node("Sigmoid", g.node("MatMul", rows, onto_grid.T))


def _best_window(g: GraphBuilder, probabilities: str) -> tuple[str, str]:
    """Its box, and its score. A window is a span of rows and a span of columns."""
    spans = np.array([(a, b) for a in range(GRID) for b in range(a + NARROWEST_WINDOW, GRID + 1)])
    covers = ((spans[:, :1] <= range(GRID)) & (range(GRID) < spans[:, 1:])).astype(np.float32)
    gains = g.node("Sub", probabilities, BREAK_EVEN_PROBABILITY)
    scores = g.node("MatMul", g.node("MatMul", covers, gains), covers.T)

    lengths = np.log(covers.sum(1))
    pull = -PULL_TO_THE_CENTRE * np.abs(spans.mean(1) - GRID / 2)
    heights = g.node("Sub", (lengths + np.log(WINDOW_ASPECT))[:, None], g.node("Log", "aspect"))
    fits = g.node("Less", g.node("Abs", g.node("Sub", lengths[None], heights)), ASPECT_SLACK)
    pulled = g.node("Where", fits, g.node("Sum", scores, pull[:, None], pull[None]), -1e4)
    best = g.node("ArgMax", g.node("Reshape", pulled, [-1]))
    rows, columns = (
        g.node("Gather", spans / GRID, g.node(operator, best, len(spans)))
        for operator in ("Div", "Mod")
    )
    box = g.node("Gather", g.node("Concat", columns, rows, axis=1), [0, 2, 1, 3], axis=1)
    return box, g.node("Gather", g.node("Reshape", g.node("Where", fits, scores, 0.0), [-1]), best)
