"""The fixed whitening under which a phone compares a tree with those that its crew has named.

It mutes the directions in which photos of one species differ, such as light and distance. It is
fixed before the first tree, so learning a tree is only keeping its mean features.
"""

from dataclasses import dataclass

import numpy as np

from barkid.learning.backbones import backbone_of
from barkid.learning.bank import Bank, read_bank
from barkid.learning.graph_builder import GraphBuilder
from barkid.learning.half_precision import store_as_half
from barkid.learning.head_graph import head_weights
from barkid.learning.whitening import channel_scale
from barkid.model.file import ModelFile
from barkid.model.graphs import Floats

SHRINKAGE = 0.3
"""Of the spread within species, added to every feature's own variance."""


@dataclass(frozen=True)
class Whitening:
    """With z = (features - centre) / scale, it is z - (z @ axes * damping) @ axes.T."""

    centre: Floats
    scale: Floats
    axes: Floats
    """Orthonormal columns."""
    damping: Floats
    """The share of each axis that is taken away."""

    def graph(self) -> bytes:
        """From `features` to `whitened`, which has a row of length 1 for each tree."""
        g = GraphBuilder("whitening")
        z = g.node("Div", g.node("Sub", "features", self.centre), self.scale)
        axes = g.weight("axes", self.axes)
        damped = g.node("Mul", g.node("MatMul", z, axes), self.damping)
        whitened = g.node("Sub", z, g.node("Gemm", damped, axes, transB=1))
        length = g.node("Max", g.node("ReduceL2", whitened, [1]), 1e-12)
        g.node("Div", whitened, length, output="whitened")
        shape: list[int | str] = ["trees", len(self.centre)]
        return store_as_half(g.model({"features": shape}, {"whitened": shape}))


def whitening_of_model(model: ModelFile) -> Whitening:
    """By its backbone's bank of other barks or, if it has none, as its own head whitens."""
    if bank := backbone_of(model).bank:
        return whitening_of_bank(read_bank(bank))
    head = head_weights(model.head)
    lengths = np.clip(np.linalg.norm(head["muted"], axis=0), 1e-6, 1)
    damping = 1 - np.sqrt(1 - lengths**2)
    return Whitening(head["centre"], head["scale"], head["muted"] / lengths, damping)


def whitening_of_bank(bank: Bank) -> Whitening:
    """Exact for the bank's covariance, which is a few axes and a diagonal, after shrinking."""
    overall = channel_scale(bank.variances + bank.means.var(0)) ** 2
    off_the_axes = np.maximum(bank.variances - (bank.axes**2).sum(1), 0)
    scale = np.sqrt(off_the_axes + SHRINKAGE * overall * np.mean(bank.variances / overall))
    axes, spreads, _ = np.linalg.svd(bank.axes / scale[:, None], full_matrices=False)
    return Whitening(bank.means.mean(0), scale, axes, 1 - 1 / np.sqrt(1 + spreads**2))


def standardising(features: Floats) -> Whitening:
    """The least that will do, where nothing is known of the spread within species."""
    no_axis = np.zeros((features.shape[1], 1))
    return Whitening(features.mean(0), channel_scale(features.var(0)), no_axis, np.zeros(1))
