"""Each position's exact share of the texture head's evidence, as a graph that a phone runs too."""

import numpy as np
from PIL import Image

from barkid.learning.graph_builder import GraphBuilder
from barkid.learning.head_graph import head_weights
from barkid.model.graphs import BATCH_AXIS, Floats, Graph
from barkid.model.runtime import Model
from barkid.photos.reader import Pixels

# Of the photo's side. Single positions of shallow maps are too fine for a person to read.
SMOOTHING = 0.02


class EvidenceMapper:
    def __init__(self, model: Model) -> None:
        self._backbone, self._labels = model.backbone, len(model.card.labels)
        self._graph = Graph(evidence_graph(model))

    def evidence(self, pixels: Pixels, label: int) -> Floats:
        """One map, of the size of `pixels`."""
        return self.of(self._backbone.embed_with_maps(pixels), label)["evidence"]

    def of(self, embedded: dict[str, Floats], label: int) -> dict[str, Floats]:
        """`evidence`, and the `share_N` of each depth, from all of the backbone's outputs."""
        chosen = np.eye(1, self._labels, label, np.float32)
        return self._graph.run(embedded | {"probabilities": chosen})


def evidence_graph(model: Model) -> bytes:
    """For one photo's likeliest label.

    A photo's component along a label's mean is linear in each channel's mean and deviation, and
    both are sums over positions. So the means of the shares add up to it, but for a constant.
    """
    head, labels, side = head_weights(model.file.head), len(model.card.labels), model.side
    maps = {name: of[1:] for name, of in model.backbone.outputs.items() if name.startswith("map_")}
    width = len(head["centre"])
    per_feature = (head["directions"][:, : len(head["lengths"])] / head["scale"][:, None]).T
    g = GraphBuilder("evidence")
    by_label = g.weight("per_feature", per_feature.reshape(-1, labels, width).swapaxes(0, 1))
    label = g.node("ArgMax", "probabilities", axis=1, keepdims=0)
    poses = g.node("Reshape", g.node("Gather", by_label, label), [-1, width])
    reach = g.node("Gemm", poses, g.node("Sub", "features", head["centre"]), transB=1)
    weights = g.node("Gather", poses, g.node("ArgMax", reach, axis=0, keepdims=0))

    start, shares, enlarged = 0, {}, []
    for depth, (name, (channels, *grid)) in enumerate(maps.items()):
        means, deviations = (start, start + channels), (start + channels, start + 2 * channels)
        start += 2 * channels
        values = g.node("Reshape", name, [channels, -1])
        centred = g.node("Sub", values, g.node("Transpose", g.columns("features", *means)))
        deviation = g.node("Add", g.columns("features", *deviations), 1e-12)
        per_square = g.node("Div", g.columns(weights, *deviations), deviation)
        share = g.node(
            "Add",
            g.node("MatMul", g.columns(weights, *means), values),
            g.node("MatMul", per_square, g.node("Mul", centred, centred)),
        )
        share = g.node("Reshape", share, grid, output=f"share_{depth}")
        shares[share] = grid
        down, across = (_spreading(length, side) for length in grid)
        enlarged.append(g.node("MatMul", g.node("MatMul", down, share), across.T))
    g.node("Sum", *enlarged, output="evidence")
    inputs = {"probabilities": [labels], "features": [width], **maps}
    graph = g.model(
        {name: [BATCH_AXIS, *shape] for name, shape in inputs.items()},
        {"evidence": [side, side], **shares},
    )
    return bytes(graph.SerializeToString())


def enlarge(grid: Floats, size: tuple[int, int]) -> Floats:
    return np.asarray(
        Image.fromarray(grid.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
    )


def _spreading(length: int, side: int) -> Floats:
    """The matrix that enlarges one axis of a grid and then blurs it."""
    offsets = np.arange(side)[:, None] - np.arange(side)
    blur = np.exp(-0.5 * (offsets / (SMOOTHING * side)) ** 2)
    return np.asarray(blur / blur.sum(1, keepdims=True) @ enlarge(np.eye(length), (length, side)))
