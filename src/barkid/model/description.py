"""What a program needs, beside an exported graph, to answer as barkid does."""

import hashlib
from typing import Any

import msgspec

from barkid.model.card import Label, Thresholds
from barkid.model.runtime import Model
from barkid.version import __version__


class Description(msgspec.Struct, frozen=True):
    """A model's input, labels and thresholds."""

    name: str
    id: str
    """Changes when the answers may."""
    barkid_version: str
    input: dict[str, Any]
    outputs: dict[str, str]
    labels: list[Label]
    species: list[str]
    species_of_label: list[int]
    language: str
    thresholds: Thresholds
    finds_bark: bool
    """barkid and its app look for the bark in a photo. An exported graph does not."""
    needs_colour: bool
    """It learned in colour, so a colourless photo is at best `uncertain`."""
    licence: str
    credit: str
    limits: str


def describe_model(model: Model, thresholds: Thresholds | None = None) -> Description:
    """With its card's thresholds, unless others are given."""
    card, thresholds = model.card, thresholds or model.card.thresholds
    identity = msgspec.json.encode([model.file.fingerprint, thresholds])
    return Description(
        name=card.name,
        id=hashlib.sha256(identity).hexdigest()[:16],
        barkid_version=__version__,
        input={
            "name": "pixels",
            "type": "uint8",
            "shape": [1, model.side, model.side, 3],
            "preparation": "An upright picture that bark fills, in sRGB, squashed with an "
            "antialiased bilinear filter. Red, green, blue; 0 to 255.",
        },
        outputs={
            "probabilities": "Calibrated, by label. Add those of one species. It is identified if "
            "the largest sum reaches thresholds.photo, which may be null, and else uncertain.",
            "familiarity": "In the order of thresholds.gates. If any is under its gate, the photo "
            "is unfamiliar and the probabilities mean nothing.",
        },
        labels=card.labels,
        species=model.species.names,
        species_of_label=model.species.of_label.tolist(),
        language=card.language,
        thresholds=thresholds,
        finds_bark=model.file.finder is not None,
        needs_colour=model.file.needs_colour,
        licence=card.backbone.licence,
        credit=card.credit,
        limits=card.limits,
    )
