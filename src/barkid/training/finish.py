"""From a trained network to a model file, and back."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from barkid.datasets.scan import Entry
from barkid.errors import ModelError
from barkid.fitting import examples
from barkid.fitting.calibration import HeldOut, calibrate, judge
from barkid.fitting.half_precision import store_as_half
from barkid.fitting.head_graph import gate_names, head_graph
from barkid.fitting.validation import FeatureSet
from barkid.model.card import BackboneInfo, Card, Label
from barkid.model.file import ModelFile, write_model
from barkid.model.graphs import Backbone
from barkid.model.memory import Memory
from barkid.parallel import map_in_order
from barkid.photos.reader import Photo
from barkid.progress import Progress
from barkid.training.barknet import BarkNetLite
from barkid.training.recipe import Network, Recipe
from barkid.training.to_onnx import export_backbone, weights_of
from barkid.version import __version__

HeadName = Literal["texture", "network"]


def write_trained_model(
    path: Path,
    network: BarkNetLite,
    recipe: Recipe,
    entries: Sequence[Entry[Photo]],
    labels: list[Label],
    progress: Progress,
) -> tuple[Card, dict[str, dict[str, float]]]:
    """Both heads are scored on the stored graph, so the card describes the file itself."""
    progress.status("Writing the model.")
    side = recipe.network.size
    graph = store_as_half(export_backbone(network, side, network.maps, network.classify))
    backbone = Backbone(graph)
    describing = map_in_order(lambda entry: backbone.describe(entry.content.pixels), entries)
    outputs = list(progress.track(describing, "Describing photos", len(entries)))
    features, logits = (
        np.concatenate([it[key] for it in outputs]) for key in ("features", "logits")
    )
    data = FeatureSet(entries, features, examples.targets_of(entries, labels), len(labels))
    texture = data.head(data.rows(None, "train"))

    held: dict[HeadName, dict[str, HeldOut]] = {"texture": {}, "network": {}}
    for split in ("val", "test"):
        if np.any(data.targets[rows := data.rows(split)] < len(labels)):
            result = held["texture"][split] = data.hold_out(texture, rows)
            held["network"][split] = replace(
                result, output=replace(result.output, scores=logits[rows])
            )
    accuracy: dict[str, dict[str, float]] = {
        head: {split: _top_1(result) for split, result in splits.items()}
        for head, splits in held.items()
    }
    better = max(held, key=lambda head: accuracy[head]["val"])

    info = BackboneInfo(
        name=recipe.network.architecture,
        side=side,
        licence=recipe.card.licence,
        source="trained from scratch by barkid train",
        architecture=msgspec.to_builtins(recipe.network),
    )
    val, test = held[better]["val"], held[better].get("test")
    calibration = calibrate(val, labels, gate_names(texture), info)
    used = [entry for entry in entries if entry.sample.split != "test"]
    card = Card(
        barkid_version=__version__,
        name=recipe.card.name,
        made_by="train",
        head=better,
        backbone=info,
        labels=labels,
        thresholds=calibration.thresholds,
        estimate=examples.estimate(used, labels, val, calibration, "the val rows"),
        test=judge(test, calibration, labels)[0] if test else None,
        credit=recipe.card.credit,
        limits=recipe.card.limits,
        recipe={key: it for key, it in msgspec.to_builtins(recipe).items() if key != "card"},
    )
    head = head_graph(texture, calibration.sharpness, use_logits=better == "network")
    write_model(path, card, graph, head, Memory(examples.remember(used)))
    return card, accuracy


def rebuild_network(model: ModelFile) -> BarkNetLite:
    """The PyTorch network, from the file alone."""
    if not model.card.backbone.architecture:
        raise ModelError(f"The backbone of {model.path} was not made by `barkid train`.")
    weights = weights_of(model.backbone)
    config = msgspec.convert(model.card.backbone.architecture, Network)
    network = BarkNetLite(len(weights["classifier.4.bias"]), config)
    # Batch norm's step counters take no part in an answer, so the graph does not have them.
    needed = [name for name in network.state_dict() if not name.endswith("num_batches_tracked")]
    network.load_state_dict({name: weights[name] for name in needed}, strict=False)
    return network.eval()


def _top_1(held: HeldOut) -> float:
    return float((held.output.scores.argmax(1) == held.targets).mean())
