"""Where the gates lie that turn away unknown species, and what is not bark.

Held-out photos show how familiar the known species look. They can't show how familiar other
species look, and if they are few they flatter, so a prior stands in for both.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from barkid.learning.head_graph import ANGLE, DISTANCE, NOT_OTHER
from barkid.learning.texture_head import TextureHead
from barkid.model.card import Label
from barkid.model.graphs import Floats

SHARE_TURNED_AWAY = 0.12
STRICT_SHARE_TURNED_AWAY, STRICT_SHARE_WITH_NO_BANK = 0.20, 0.25
SHARE_OF_TREES_TURNED_AWAY = 0.03
LEAST_TREES = 10
TREE_MARGINS = (1.0, 1.05, 1.08)
"""The least, the usual and the most that a tree's angle must be, against a photo's."""
FEW_SPECIES, MANY_SPECIES = 12, 36
"""Between these, the least margin rises to the most: an unknown species has more look-alikes."""
DISTANCE_QUANTILE, DISTANCE_MARGIN = 0.97, 1.15

# With a bank, one in fifty photos of unknown species reaches this cosine in a span of 64
# dimensions. In a larger span it is less.
UNKNOWN_SPECIES_COSINE, SPAN, SPAN_POWER = 0.62, 64, -0.3
SAFE_COSINE = 0.75
"""However alike the held-out photos are, no more is asked: next month's will differ."""

FEW_PHOTOS, ENOUGH_PHOTOS = 5, 25
"""For each species. Between these, the gates move from the prior to the held-out photos."""
PRIOR_SHARE_OF_ANGLE, PRIOR_DISTANCE = 0.45, 1.5
_OPEN = -1e30


@dataclass(frozen=True)
class GateRule:
    """`is_strict` is for small networks, which tell unknown species apart less well."""

    head: TextureHead
    labels: Sequence[Label]
    is_strict: bool

    def gates(self, known: Floats | None) -> dict[str, float]:
        """Under these, a photo is `unfamiliar`. `known` is the familiarity of held-out photos."""
        measured = (
            None if known is None else np.array([self._usual_angle(known), self._distance(known)])
        )
        if self.head.has_bank:
            # Whitened, each feature adds about 1 to a photo's squared distance from its mean.
            typical = np.array([self._unknown_angle, -np.sqrt(len(self.head.centre))])
        else:
            typical = np.full(2, _OPEN) if measured is None else measured
        prior = typical * [PRIOR_SHARE_OF_ANGLE, PRIOR_DISTANCE]
        photos = np.median([label.photos for label in self.labels])
        trust = np.interp(photos, [FEW_PHOTOS, ENOUGH_PHOTOS], [0, 1])
        # The prior only ever widens a gate.
        cuts = (
            prior if measured is None else np.minimum(measured, prior + trust * (measured - prior))
        )
        gates = dict(zip((ANGLE, DISTANCE), cuts.tolist(), strict=True))
        return gates | ({NOT_OTHER: 0.0} if self.head.has_other else {})

    def photo_angle(self, known: Floats) -> float:
        """Under this, a photo is at best `uncertain`."""
        return max(self._usual_angle(known), self._unknown_angle if self.head.has_bank else _OPEN)

    def tree_angle(self, known_trees: Floats, photo_angle: float) -> float:
        """The same for a tree. Averaging photos brings an unknown species nearer too."""
        least, usual, most = (photo_angle * margin for margin in TREE_MARGINS)
        if self.head.has_bank:
            least = float(np.interp(len(self.labels), [FEW_SPECIES, MANY_SPECIES], [least, most]))
        if len(known_trees) < LEAST_TREES:
            return max(least, usual)
        return max(
            least, min(float(np.quantile(known_trees[:, 0], SHARE_OF_TREES_TURNED_AWAY)), most)
        )

    @property
    def _unknown_angle(self) -> float:
        return float(UNKNOWN_SPECIES_COSINE * (self.head.unmixing.shape[1] / SPAN) ** SPAN_POWER)

    def _usual_angle(self, known: Floats) -> float:
        strict = STRICT_SHARE_TURNED_AWAY if self.head.has_bank else STRICT_SHARE_WITH_NO_BANK
        share = strict if self.is_strict else SHARE_TURNED_AWAY
        return min(
            float(np.quantile(known[:, 0], share)), SAFE_COSINE if self.head.has_bank else np.inf
        )

    def _distance(self, known: Floats) -> float:
        """Its column holds the distance negated, so that more is more familiar."""
        return DISTANCE_MARGIN * float(np.quantile(known[:, 1], 1 - DISTANCE_QUANTILE))
