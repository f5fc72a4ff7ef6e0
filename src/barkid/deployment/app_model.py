"""A model as the field app runs it: its graphs, and what the page is told of them."""

import hashlib
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from barkid.deployment.conversion import Converted, maps_for_finder
from barkid.deployment.joining import join
from barkid.deployment.trial_photos import drawn_photos
from barkid.deployment.whitening import standardising, whitening_of_bank, whitening_of_model
from barkid.learning.backbones import FrozenBackbone
from barkid.learning.bank import read_bank
from barkid.model.bark import BarkReader
from barkid.model.card import Thresholds
from barkid.model.description import describe_model
from barkid.model.runtime import Model
from barkid.progress import Progress

GRAPHS = GRAPH, HEAD, FINDER, WHITENING = (
    "model.onnx",
    "head.onnx",
    "finder.onnx",
    "whitening.onnx",
)


@dataclass(frozen=True)
class AppModel:
    """What a site or a phone file holds of a model. None of it is about a training photo."""

    description: dict[str, Any]
    """`Model` in web/phone/types.d.ts."""
    graphs: dict[str, bytes]


def describe_for_app(
    model: Model, thresholds: Thresholds | None = None, rounding: str = ""
) -> dict[str, Any]:
    """`rounding` is the precision of a backbone that was quantised for this export."""
    description = msgspec.structs.asdict(describe_model(model, thresholds))
    return description | {"backbone_id": _identity(model.file.backbone, rounding.encode())}


def fitted_app_model(model: Model, converted: Converted) -> AppModel:
    """A model that names the species it was taught, and learns others on the phone."""
    graphs = {
        GRAPH: converted.content,
        HEAD: converted.head,
        WHITENING: whitening_of_model(model.file).graph(),
    }
    if model.file.finder:
        graphs[FINDER] = model.file.finder
    rounding = converted.precision if converted.is_rounded else ""
    return AppModel(describe_for_app(model, converted.thresholds, rounding), graphs)


def empty_app_model(backbone: FrozenBackbone, progress: Progress) -> AppModel:
    """A backbone alone: it knows no species, and learns them all on the phone."""
    reader, side = BarkReader(backbone.graph, backbone.finder), backbone.info.side
    if backbone.bank:
        whitening = whitening_of_bank(read_bank(backbone.bank))
    else:
        progress.notice(
            "barkid has no bank of other barks for this backbone, so its suggestions will be "
            "poorer than they could be. Prefer best or fast, or fit a model on it first."
        )
        drawn = [reader.backbone.embed(it)["features"] for it in drawn_photos(side).checking]
        whitening = standardising(np.concatenate(drawn))
    network = join([backbone.graph], ["features", *maps_for_finder(reader)])
    graphs = {GRAPH: network.SerializeToString(), WHITENING: whitening.graph()}
    if backbone.finder:
        graphs[FINDER] = backbone.finder
    description = {
        "name": backbone.info.name,
        "id": _identity(*graphs.values()),
        "backbone_id": _identity(backbone.graph),
        "input": {"shape": [1, side, side, 3]},
        "labels": [],
        "species": [],
        "species_of_label": [],
        "language": "en",
        "thresholds": Thresholds(gates={}, photo=None, tree=None),
        "finds_bark": backbone.finder is not None,
        "licence": backbone.info.licence,
        "credit": backbone.credit,
        "limits": "",
    }
    return AppModel(description, graphs)


def _identity(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
