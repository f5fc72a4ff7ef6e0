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

FEW_ERRORS, MANY_ERRORS = 0.01, 0.03
"""Of held-out photos. A head that mixes up its own species is more easily fooled by others."""
DISTANCE_QUANTILE, DISTANCE_MARGIN = 0.97, 1.15

SHARE_OF_TREES_UNNAMED = 0.03
LEAST_TREES = 10
USUAL_TREE_MARGIN, MOST_TREE_MARGIN = 1.05, 1.1
"""A tree's angle, against a photo's."""
FEW_SPECIES, MANY_SPECIES = 12, 36

UNKNOWN_ANGLE_IN_64_DIMENSIONS, UNKNOWN_ANGLE_DECAY = 0.49, 0.37
"""With a bank, about one photo in fifty of an unknown species reaches this. It falls as a power
of the span's dimensions."""
HIGHEST_ANGLE_ASKED = 0.62
"""With a bank. However alike the held-out photos are, next month's will differ."""

FEW_PHOTOS, ENOUGH_PHOTOS = 5, 25
"""For each species. Between these, the gates move from the prior to the held-out photos."""
PRIOR_SHARE_OF_ANGLE, PRIOR_MULTIPLE_OF_DISTANCE = 0.4, 1.5
_WIDE_OPEN = -1e30


@dataclass(frozen=True)
class GateRule:
    """Places the gates of one head. Each `known` has a row of familiarity for each held-out case.

    A row holds the angle and then the distance, negated so that more is more familiar.
    """

    has_other: bool
    photos_per_species: float
    share_turned_away: float
    """Of held-out photos, by their angle."""
    most_share_unnamed: float
    """The same for `identified`, in a head that makes many errors."""
    least_angle_to_name: float = _WIDE_OPEN
    highest_angle_asked: float = np.inf
    least_tree_margin: float = 1
    typical_cuts: Floats | None = None
    """What the prior widens, if that is known without held-out photos."""

    def gates(self, known: Floats | None) -> dict[str, float]:
        """Under these, a photo is `unfamiliar`."""
        cuts = self._cuts(known)
        gates = dict(zip((ANGLE, DISTANCE), cuts.tolist(), strict=True))
        return gates | ({NOT_OTHER: 0.0} if self.has_other else {})

    def photo_angle(self, known: Floats, error_rate: float) -> float:
        """Under this, a photo is at best `uncertain`."""
        shares = [self.share_turned_away, self.most_share_unnamed]
        share = float(np.interp(error_rate, [FEW_ERRORS, MANY_ERRORS], shares))
        return max(self._angle(known, share), self.least_angle_to_name)

    def tree_angle(self, known: Floats, photo_angle: float) -> float:
        """The same for a tree. Averaging photos brings an unknown species nearer too."""
        if len(known) < LEAST_TREES:
            wanted = USUAL_TREE_MARGIN * photo_angle
        else:
            wanted = float(np.quantile(known[:, 0], SHARE_OF_TREES_UNNAMED))
        wanted = min(wanted, MOST_TREE_MARGIN * photo_angle)
        return max(wanted, self.least_tree_margin * photo_angle, photo_angle)

    def _cuts(self, known: Floats | None) -> Floats:
        if known is None:
            return self._prior(np.full(2, _WIDE_OPEN))
        distance = DISTANCE_MARGIN * np.quantile(known[:, 1], 1 - DISTANCE_QUANTILE)
        measured = np.array([self._angle(known, self.share_turned_away), distance])
        prior = self._prior(measured)
        trust = np.interp(self.photos_per_species, [FEW_PHOTOS, ENOUGH_PHOTOS], [0, 1])
        # The prior only ever widens a gate.
        cuts: Floats = np.minimum(measured, prior + trust * (measured - prior))
        return cuts

    def _prior(self, measured: Floats) -> Floats:
        typical = measured if self.typical_cuts is None else self.typical_cuts
        prior: Floats = typical * np.array([PRIOR_SHARE_OF_ANGLE, PRIOR_MULTIPLE_OF_DISTANCE])
        return prior

    def _angle(self, known: Floats, share_under: float) -> float:
        return min(float(np.quantile(known[:, 0], share_under)), self.highest_angle_asked)


def gate_rule(head: TextureHead, labels: Sequence[Label]) -> GateRule:
    """The rule for `head`. It depends on no backbone, only on whether there is a bank."""
    photos = float(np.median([label.photos for label in labels]))
    return _with_bank(head, photos) if head.has_bank else _without_bank(head, photos)


def _with_bank(head: TextureHead, photos_per_species: float) -> GateRule:
    """A bank makes angles mean much the same in every model, so fixed limits apply too."""
    dimensions = len(head.spreads)
    unknown_angle = UNKNOWN_ANGLE_IN_64_DIMENSIONS * (64 / dimensions) ** UNKNOWN_ANGLE_DECAY
    # Whitened, each feature adds about 1 to a photo's squared distance from its mean.
    typical_distance = np.sqrt(len(head.centre))
    # The more species there are, the more look-alikes an unknown one has.
    margin = np.interp(head.labels, [FEW_SPECIES, MANY_SPECIES], [1, MOST_TREE_MARGIN])
    return GateRule(
        head.has_other,
        photos_per_species,
        share_turned_away=0.12,
        most_share_unnamed=0.22,
        least_angle_to_name=unknown_angle,
        highest_angle_asked=HIGHEST_ANGLE_ASKED,
        least_tree_margin=float(margin),
        typical_cuts=np.array([unknown_angle, -typical_distance]),
    )


def _without_bank(head: TextureHead, photos_per_species: float) -> GateRule:
    """Nothing is known of other barks in this backbone's features, so more is turned away."""
    # A few species are easy to tell apart, so few errors among them show nothing.
    share = 0.25 if head.labels < FEW_SPECIES else 0.2
    return GateRule(
        head.has_other, photos_per_species, share_turned_away=share, most_share_unnamed=0.25
    )
