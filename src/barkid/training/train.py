"""`barkid train`: from labelled photos and a recipe to a run folder with a model file."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import msgspec
import numpy as np

from barkid.datasets.dataset import is_other, load_dataset
from barkid.datasets.layout import TableOptions
from barkid.datasets.partition import capture_order, partition
from barkid.datasets.scan import Entry, Unreadable, examine, fit_to_learn, report_unreadable, scan
from barkid.errors import BarkidError, DataError, OutputError
from barkid.files import PathLike, write_bytes
from barkid.fitting import examples
from barkid.model.card import Card
from barkid.photos.reader import Photo
from barkid.progress import QUIET, SILENT, Progress
from barkid.text import count
from barkid.training.recipe import load_recipe

VALIDATION_SHARE = 0.15
MAX_PIXEL_BYTES = 64 * 10**9


@dataclass(frozen=True)
class TrainResult:
    path: Path
    card: Card
    accuracy: dict[str, dict[str, float]]
    """Top-1 by label, for each head (`network`, `texture`) and split (`val`, `test`)."""
    epochs: int
    best_epoch: int
    unreadable: list[Unreadable]


def train(
    data: PathLike,
    output: PathLike,
    *,
    recipe: PathLike = "barknet-lite",
    overrides: Iterable[str] = (),
    names: PathLike | None = None,
    device: str = "auto",
    table: TableOptions | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> TrainResult:
    """Train a network, or resume the run that `output` holds."""
    settings = load_recipe(str(recipe), overrides)
    if not all(map(find_spec, ("torch", "onnxscript", "tomli_w"))):
        raise BarkidError('Training needs PyTorch: in barkid\'s folder, pip install ".[train]"')
    import torch

    from barkid.training.barknet import BarkNetLite
    from barkid.training.finish import write_trained_model
    from barkid.training.hardware import choose_hardware
    from barkid.training.loop import Examples, Trainer
    from barkid.training.run_folder import RunFolder

    run, hardware = RunFolder(Path(output)), choose_hardware(device)
    if run.path.is_file():
        raise OutputError(f"{run.path} is a file: name a folder for the run.")
    samples = examples.with_hashed_trees(load_dataset(data, table, progress))
    examples.require_two_labels(samples)
    examples.name_labels(samples, names, SILENT)
    side = settings.network.size
    if len(samples) * side * side * 3 > MAX_PIXEL_BYTES:
        raise DataError("The decoded photos would take over 64 GB: lower network.size.")
    entries, unreadable = scan(samples, lambda path: examine(path, side), progress)
    report_unreadable(unreadable, progress)
    entries = _with_validation(capture_order(fit_to_learn(entries, progress)), progress)
    labels = examples.name_labels([entry.sample for entry in entries], names, progress)
    run.claim(settings, _fingerprint(entries), force=force)

    def tensors(*splits: str | None) -> Examples:
        chosen = [entry for entry in entries if entry.sample.split in splits]
        pixels = np.stack([entry.content.pixels for entry in chosen])
        return Examples(*map(torch.from_numpy, (pixels, examples.targets_of(chosen, labels))))

    classes = len(labels) + any(is_other(entry.sample.label) for entry in entries)
    torch.manual_seed(settings.seed)
    network = BarkNetLite(classes, settings.network)
    trainer = Trainer(network, classes, settings, hardware)
    progress.status(f"Training on {hardware}.")
    try:
        trainer.fit(tensors(None, "train"), tensors("val"), run, progress)
    except torch.OutOfMemoryError as error:
        raise DataError(
            "The device ran out of memory: lower batch_size or network.size."
        ) from error

    card, accuracy = write_trained_model(run.model, network, settings, entries, labels, progress)
    epochs, best_epoch = len(trainer.history), trainer.best_epoch
    scores = {"head": card.head, "accuracy": accuracy, "epochs": epochs, "best_epoch": best_epoch}
    write_bytes(run.scores, msgspec.json.format(msgspec.json.encode(scores)))
    return TrainResult(run.model, card, accuracy, epochs, best_epoch, unreadable)


def _with_validation(entries: list[Entry[Photo]], progress: Progress) -> list[Entry[Photo]]:
    entries = examples.with_clean_validation(entries, progress)
    examples.require_two_labels([entry.sample for entry in entries])
    learning = [entry for entry in entries if entry.sample.split != "test"]
    known = {entry.sample.label for entry in learning}
    tests = [it for it in entries if it.sample.split == "test" and it.sample.label in known]
    if unknown := len(entries) - len(learning) - len(tests):
        progress.notice(
            f"Left out {count(unknown, 'test photo')} whose label has no training photo."
        )

    def validates(entry: Entry[Photo]) -> bool:
        return entry.sample.split == "val" and not is_other(entry.sample.label)

    if not any(map(validates, learning)):
        parts = partition(learning, [1 - VALIDATION_SHARE, VALIDATION_SHARE], seed=0)
        learning = [
            examples.with_split(entry, ("train", "val")[part])
            for entry, part in zip(learning, parts, strict=True)
        ]
        learning = examples.with_clean_validation(learning, progress)
        if not (held := sum(map(validates, learning))):
            raise DataError("Nothing can validate: some species needs a second tree or photo.")
        progress.notice(f"There are no val rows, so {count(held, 'photo')} will validate.")
    return learning + tests


def _fingerprint(entries: list[Entry[Photo]]) -> str:
    """By content, so that the photos may lie elsewhere when the run resumes."""
    rows = sorted((it.facts.hash, it.sample.label, it.sample.split or "train") for it in entries)
    return hashlib.sha256(msgspec.json.encode(rows)).hexdigest()
