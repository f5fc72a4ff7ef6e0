"""From labelled photos and a recipe to a trained network, in a run folder."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import torch

from barkid.datasets.dataset import Sample
from barkid.datasets.partition import capture_order, partition
from barkid.datasets.scan import Entry, Unreadable, examine, fit_to_learn, report_unreadable, scan
from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.trees import OTHER, is_other
from barkid.learning import training_set
from barkid.model.card import Label
from barkid.photos.reader import DecodedPhoto
from barkid.progress import SILENT, Progress
from barkid.text import count
from barkid.training.distillation import Student, with_teacher_features
from barkid.training.hardware import choose_hardware
from barkid.training.loop import Trainer
from barkid.training.networks import Classifier, build_network
from barkid.training.process_group import join_process_group
from barkid.training.recipe import Recipe
from barkid.training.resample import resample
from barkid.training.run_folder import RunFolder
from barkid.training.tensors import SYNTHETIC_POOL_EPOCHS, PhotoTensors

VALIDATION_SHARE = 0.15
CHECKED_TRAINING_PHOTOS = 500
MAX_PIXEL_BYTES = 64 * 10**9


@dataclass(frozen=True)
class Learned:
    run: RunFolder
    network: Classifier
    trainer: Trainer
    entries: list[Entry[DecodedPhoto]]
    labels: list[Label]
    unreadable: list[Unreadable]

    def predict(self, entries: Sequence[Entry[DecodedPhoto]]) -> list[str]:
        """The label that the network's own head gives each photo."""
        pixels = torch.from_numpy(np.stack([entry.content.pixels for entry in entries]))
        names = [*(label.label for label in self.labels), OTHER]
        return [names[index] for index in self.trainer.logits(pixels).argmax(1)]

    def training_accuracy(self) -> float:
        """On a few hundred of the species' training photos, with no augmentation."""
        met = [it for it in self.entries if it.sample.is_training and not is_other(it.sample.label)]
        met = met[:: -(-len(met) // CHECKED_TRAINING_PHOTOS)]
        return float(np.mean(np.array(self.predict(met)) == [it.sample.label for it in met]))


def learn(
    samples: Sequence[Sample],
    folder: Path,
    recipe: Recipe,
    *,
    device: str,
    progress: Progress,
    names: PathLike | None = None,
    encoding: str | None = None,
    force: bool = False,
) -> Learned:
    """Train by `recipe` in the run `folder`, or go on from its checkpoint."""
    run, hardware = RunFolder(folder), choose_hardware(device)
    group = join_process_group(hardware.device, recipe.batch_size)
    samples, side = training_set.with_hashed_trees(samples), recipe.network.size
    training_set.require_two_labels(samples)
    training_set.name_labels(samples, names, SILENT, encoding=encoding)
    strangers = recipe.distillation.strangers if recipe.distillation.teacher else 0
    if len(samples) * (1 + SYNTHETIC_POOL_EPOCHS * strangers) * side * side * 3 > MAX_PIXEL_BYTES:
        raise DataError("The decoded photos would take over 64 GB: lower network.size.")
    entries, unreadable = scan(samples, lambda path: examine(path, side), progress)
    report_unreadable(unreadable, progress)
    entries = _with_validation(capture_order(fit_to_learn(entries, progress)), progress)
    labels = training_set.name_labels(
        [entry.sample for entry in entries], names, progress, encoding=encoding
    )
    fingerprint = _fingerprint(entries)
    if not group.agrees_on(fingerprint):
        raise DataError("The machines do not all have the same photos and labels.")

    classes = len(labels) + any(is_other(entry.sample.label) for entry in entries)
    torch.manual_seed(recipe.seed)
    network = build_network(classes, recipe.network, download=force or not run.checkpoint.exists())
    group.from_leader(lambda: run.claim(recipe, fingerprint, force=force))

    def tensors(*splits: str | None) -> PhotoTensors:
        chosen = [entry for entry in entries if entry.sample.split in splits]
        pixels = np.stack([entry.content.pixels for entry in chosen])
        return PhotoTensors(
            *map(torch.from_numpy, (pixels, training_set.targets_of(chosen, labels)))
        )

    train = with_teacher_features(resample(tensors(None, "train"), recipe), recipe, progress)
    learner = (
        network
        if train.teacher_features is None
        else Student(network, side, train.teacher_features.shape[1])
    )
    trainer = Trainer(learner, classes, recipe, hardware, group)
    progress.status(f"Training on {hardware}.")
    try:
        trainer.fit(train, tensors("val"), run, progress)
    except torch.OutOfMemoryError as error:
        raise DataError(
            "The device ran out of memory: lower batch_size or network.size."
        ) from error
    return Learned(run, network, trainer, entries, labels, unreadable)


def _with_validation(
    entries: list[Entry[DecodedPhoto]], progress: Progress
) -> list[Entry[DecodedPhoto]]:
    entries = training_set.with_clean_validation(entries, progress)
    training_set.require_two_labels([entry.sample for entry in entries])
    learning = [entry for entry in entries if entry.sample.split != "test"]
    known = {entry.sample.label for entry in learning}
    tests = [it for it in entries if it.sample.split == "test" and it.sample.label in known]
    if unknown := len(entries) - len(learning) - len(tests):
        progress.notice(
            f"Left out {count(unknown, 'test photo')} whose label has no training photo."
        )

    def validates(entry: Entry[DecodedPhoto]) -> bool:
        return entry.sample.split == "val" and not is_other(entry.sample.label)

    if not any(map(validates, learning)):
        parts = partition(learning, [1 - VALIDATION_SHARE, VALIDATION_SHARE], seed=0)
        learning = [
            training_set.with_split(entry, ("train", "val")[part])
            for entry, part in zip(learning, parts, strict=True)
        ]
        learning = training_set.with_clean_validation(learning, progress)
        if not (held := sum(map(validates, learning))):
            raise DataError("Nothing can validate: some species needs a second tree or photo.")
        progress.notice(f"No photo is marked `val`, so it sets {held:,} aside to test itself on.")
    return learning + tests


def _fingerprint(entries: list[Entry[DecodedPhoto]]) -> str:
    """By content, so that the photos may lie elsewhere when the run resumes."""
    rows = sorted((it.facts.hash, it.sample.label, it.sample.split or "train") for it in entries)
    return hashlib.sha256(msgspec.json.encode(rows)).hexdigest()
