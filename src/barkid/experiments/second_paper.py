"""The cross-validation of Faizal 2022, and the leaks that neither paper measures."""

import io
import zlib
from dataclasses import replace

import msgspec
import numpy as np
import torch
from PIL import Image

from barkid.datasets.dataset import Sample
from barkid.datasets.scan import examine, scan
from barkid.datasets.split import divide
from barkid.experiments.runs import Outcome, Run
from barkid.experiments.study import Setting, Study, outcomes_table, split, spread_table
from barkid.files import write_bytes
from barkid.progress import SILENT
from barkid.reporting.answers import classification_table
from barkid.reporting.document import Gallery, Table
from barkid.text import fold, natural_order
from barkid.training.recipe import BARKNET, Recipe, Resampling
from barkid.training.resample import resample
from barkid.training.tensors import PhotoTensors

FOLDS = 5
RECIPE = "resnet101"


def crossval(setting: Setting) -> Study:
    samples = setting.samples()
    recipe = setting.recipe(RECIPE, samples)
    parts = {f"fold-{number}": 1 / FOLDS for number in range(1, FOLDS + 1)}
    divided = [(sample, f"fold-{sample.fold}") for sample in samples]
    if given := sorted({part for sample, part in divided if sample.fold}, key=natural_order):
        parts = dict.fromkeys(given, 1 / len(given))
    else:
        divided, _ = divide(samples, "photo", parts, seed=42, folds=True, progress=SILENT)
    folds = {
        name: [
            replace(sample, split="test" if part == name else "train") for sample, part in divided
        ]
        for name in parts
    }
    runs = [Run(name, rows, recipe) for name, rows in folds.items()]
    runs += [
        Run(f"epochs-{epochs}", runs[0].samples, msgspec.structs.replace(recipe, epochs=epochs))
        for epochs in setting.options.sweep_epochs
    ]
    if source := setting.options.other_source:
        spellings = {fold(sample.label): sample.label for sample in samples}
        elsewhere = [
            Sample(it.path, spellings[fold(it.label)], split="test", error=it.error)
            for it in setting.samples(source)
            if fold(it.label) in spellings
        ]
        rows = [replace(sample, split="train") for sample in samples] + elsewhere
        obstacle = None if elsewhere else "the other source shares no label with the data"
        runs.append(Run("other-source", rows, recipe, obstacle=obstacle))

    def report(outcomes: dict[str, Outcome]) -> list[Table | Gallery]:
        done = [outcomes[name] for name in folds if not outcomes[name].problem]
        pooled = (
            [it for fold in done for it in fold.truths],
            [it for fold in done for it in fold.predictions],
        )
        return [
            spread_table("folds", done, "94.3 on one 80/20 split of BarkVN-50"),
            outcomes_table(outcomes),
            *([classification_table(*pooled)] if done else []),
        ]

    return Study(f"Cross-validation of {recipe.network.architecture}", runs, report)


def leakage(setting: Setting) -> Study:
    samples = setting.samples()
    by_photo, has_trees = split(samples, "photo"), all(sample.tree for sample in samples)
    base = setting.recipe(BARKNET if setting.options.paper == 1 else RECIPE, by_photo)
    plain = msgspec.structs.replace(base, resampling=Resampling())
    balanced = msgspec.structs.replace(base, resampling=setting.recipe(RECIPE, by_photo).resampling)
    runs = [
        Run("by-photo", by_photo, plain),
        Run("by-block", split(samples, "block"), plain),
        Run(
            "by-tree",
            split(samples, "auto"),
            plain,
            obstacle=None if has_trees else "the data names no trees",
        ),
        Run("resampled-after-split", by_photo, balanced),
        Run(
            "resampled-before-split", split(_resampled(samples, balanced, setting), "photo"), plain
        ),
    ]
    return Study(
        f"Leakage, for {base.network.architecture}", runs, lambda done: [outcomes_table(done)]
    )


def _resampled(samples: list[Sample], recipe: Recipe, setting: Setting) -> list[Sample]:
    """The paper's mistake, made on purpose: copies become photos that a split can part."""
    side, labels = recipe.network.size, sorted({sample.label for sample in samples})
    entries, _ = scan(samples, lambda path: examine(path, side), setting.progress)
    pixels = torch.from_numpy(np.stack([entry.content.pixels for entry in entries]))
    targets = torch.tensor([labels.index(entry.sample.label) for entry in entries])
    balanced, copies = resample(PhotoTensors(pixels, targets), recipe), []
    for number, (picture, target) in enumerate(zip(balanced.pixels, balanced.targets, strict=True)):
        name = f"{number}-{zlib.crc32(picture.numpy().tobytes()):08x}.png"
        if not (path := setting.folder / "resampled" / name).exists():
            Image.fromarray(picture.numpy()).save(png := io.BytesIO(), "PNG", compress_level=1)
            write_bytes(path, png.getvalue())
        copies.append(Sample(str(path), labels[target]))
    return copies
