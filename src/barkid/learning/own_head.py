"""The head of a network that `train` made, which has logits of its own beside its features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from barkid.datasets.scan import Entry
from barkid.learning import training_set
from barkid.learning.calibration import Calibration, calibrate
from barkid.learning.gates import gate_rule
from barkid.learning.head_graph import OwnHead, apply_head, head_graph
from barkid.learning.held_out import HeldOut
from barkid.learning.poses import AS_TAKEN, embed_poses
from barkid.learning.texture_head import Matrix, TextureHead
from barkid.learning.validation import FeatureSet
from barkid.model.bark import BarkReader
from barkid.model.card import Label
from barkid.model.graphs import Floats
from barkid.parallel import map_in_order
from barkid.photos.reader import DecodedPhoto
from barkid.progress import Progress

HeadName = Literal["texture", "network"]


@dataclass(frozen=True)
class TrainedHead:
    """The better on `val` of the texture head and the network's own, calibrated."""

    name: HeadName
    graph: bytes
    calibration: Calibration
    val: HeldOut
    test: HeldOut | None
    accuracy: dict[str, dict[str, float]]
    """Top-1 by label, for each head and split."""


def choose_head(
    reader: BarkReader,
    entries: Sequence[Entry[DecodedPhoto]],
    labels: Sequence[Label],
    progress: Progress,
) -> TrainedHead:
    """Fit the texture head on a trained backbone, and score both heads."""

    def embed(entry: Entry[DecodedPhoto]) -> dict[str, Floats]:
        path = Path(entry.sample.path)
        return embed_poses(reader.backbone, path, reader.read(path, entry.content))

    outputs = list(progress.track(map_in_order(embed, entries), "Describing photos", len(entries)))
    embedded = {key: np.stack([it[key] for it in outputs]) for key in ("features", "logits")}
    targets = training_set.targets_of(entries, labels)
    data = FeatureSet(entries, embedded["features"], targets, len(labels))
    texture = data.head(data.rows(None, "train"))
    weight = _gate_weight(data, texture, embedded["logits"])
    choices: Mapping[HeadName, OwnHead] = {
        "texture": OwnHead(answers=False, gate_weight=weight),
        "network": OwnHead(answers=True, gate_weight=weight),
    }
    held = {
        name: {
            split: data.held_out(head_graph(texture, 1, own), rows, embedded=embedded)
            for split in ("val", "test")
            if np.any(targets[rows := data.rows(split)] < len(labels))
        }
        for name, own in choices.items()
    }
    accuracy: dict[str, Any] = {
        head: {split: _top_1(result) for split, result in splits.items()}
        for head, splits in held.items()
    }
    better = max(held, key=lambda head: accuracy[head]["val"])
    calibration = calibrate(held[better]["val"], labels, gate_rule(texture, labels))
    graph = head_graph(texture, calibration.inverse_temperature, choices[better])
    return TrainedHead(
        better, graph, calibration, held[better]["val"], held[better].get("test"), accuracy
    )


def _gate_weight(data: FeatureSet, texture: TextureHead, logits: Matrix) -> float:
    """Makes the best logit's lead vary as much over `val` photos as the angle does."""
    rows = data.rows("val")
    rows = rows[data.targets[rows] < data.labels]
    angles = apply_head(texture, data.features, rows).familiarity[:, 0]
    of_species = logits[rows, AS_TAKEN, : data.labels]
    return float(angles.std() / ((of_species.max(1) - of_species.mean(1)).std() + 1e-6))


def _top_1(held: HeldOut) -> float:
    return float((held.output.scores.argmax(1) == held.targets).mean())
