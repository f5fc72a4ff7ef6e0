"""Refitting the head's centre, calibration and gates to a quantised backbone."""

from collections.abc import Mapping

import msgspec
from scipy.special import softmax

from barkid.learning.calibration import inverse_temperature_for
from barkid.learning.head_graph import INVERSE_TEMPERATURE, LOGIT_SHIFT, adjusted, head_weights
from barkid.model.card import Thresholds
from barkid.model.graphs import Floats, Graph
from barkid.model.runtime import Model


def retune(
    model: Model, exact: Mapping[str, Floats], rounded: Mapping[str, Floats]
) -> tuple[bytes, Thresholds]:
    """From both backbones' features of the same photos.

    Those are training photos, on which labels would teach it to be too sure. So the source's
    answers, which were calibrated on held-out photos, are the targets.
    """
    weights = head_weights(model.file.head)
    # Rounded weights shift every photo's features alike, and that is most of the damage.
    centres = {
        centre: weights[centre] + (rounded[name] - exact[name]).mean(0)
        for name, centre in (("features", "centre"), ("logits", LOGIT_SHIFT))
        if centre in weights
    }
    before = model.head.run(exact)
    after = Graph(adjusted(model.file.head, **centres)).run(rounded)
    inverse_temperature = inverse_temperature_for(
        after["scores"], softmax(before["scores"] * weights[INVERSE_TEMPERATURE], 1)
    )

    old, new = before["familiarity"], after["familiarity"]
    spread = (new.std(0) + 1e-9) / (old.std(0) + 1e-9)

    def moved(cut: float, column: int = 0) -> float:
        return float(new[:, column].mean() + (cut - old[:, column].mean()) * spread[column])

    given = model.card.thresholds
    thresholds = msgspec.structs.replace(
        given,
        gates={name: moved(cut, at) for at, (name, cut) in enumerate(given.gates.items())},
        photo_angle=given.photo_angle and moved(given.photo_angle),
        tree_angle=given.tree_angle and moved(given.tree_angle),
    )
    return adjusted(
        model.file.head, **centres, **{INVERSE_TEMPERATURE: inverse_temperature}
    ), thresholds
