"""`barkid fit`: a frozen backbone, the texture head, calibration and gates."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from barkid.datasets.dataset import OTHER, Sample, input_files, is_other, load_dataset
from barkid.datasets.layout import TableOptions
from barkid.datasets.partition import capture_order
from barkid.datasets.scan import Entry, Unreadable, fit_to_learn, report_unreadable
from barkid.errors import DataError, ModelError, PhotoError
from barkid.files import PathLike, check_output
from barkid.learning import training_set
from barkid.learning.backbones import FrozenBackbone, backbone_of, load_backbone
from barkid.learning.calibration import Calibration, HeldOut, calibrate
from barkid.learning.features import Features, extract_features
from barkid.learning.head_graph import NOT_OTHER, apply_head, gate_names, head_graph
from barkid.learning.poses import POSES
from barkid.learning.texture_head import TextureHead
from barkid.learning.validation import (
    FOLDS,
    ConditionScore,
    FeatureSet,
    cross_validate,
    score_conditions,
)
from barkid.learning.validation_report import held_out_report
from barkid.model.card import Card, Label, Thresholds
from barkid.model.decision import SpeciesIndex
from barkid.model.file import BUILTIN, ModelFile, write_model
from barkid.model.memory import Memory
from barkid.model.naming import LabelLookup, check_language
from barkid.parallel import map_in_order
from barkid.photos.facts import Facts
from barkid.photos.reader import content_hash
from barkid.progress import QUIET, SILENT, Progress
from barkid.reporting.document import PAGE
from barkid.text import count, encodable
from barkid.version import __version__

# With nothing to calibrate on, probabilities stay soft and the gates stay open.
_UNCALIBRATED_INVERSE_TEMPERATURE = 3.0
_OPEN_GATE = -1e30
LEAST_SHARE_WITH_VAL = 0.8


@dataclass(frozen=True)
class FitResult:
    path: Path
    card: Card
    conditions: list[ConditionScore]
    """Not kept in the model file, which holds no EXIF."""
    unreadable: list[Unreadable]


def fit(
    data: PathLike,
    output: PathLike,
    *,
    backbone: PathLike | None = None,
    add_to: PathLike | None = None,
    names: PathLike | None = None,
    language: str | None = None,
    weights: PathLike | None = None,
    report: PathLike | None = None,
    table: TableOptions | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> FitResult:
    """Fit a model to labelled photos and write it. The backbone is `best` unless named."""
    output = Path(output)
    inputs = input_files(data, table)
    inputs += [Path(each) for each in (backbone, add_to, names, BUILTIN) if each]
    check_output(output, inputs, force=force)
    if report:
        check_output(Path(report, PAGE), inputs, force=force)
    base = _fitted_model(add_to) if add_to else None
    earlier, earlier_labels = (_recall(base), base.card.labels) if base else ([], [])
    given = load_dataset(data, table, progress)
    samples = _learnable(given, earlier_labels, progress)
    # What can be refused without the photos is refused before the slow part.
    all_samples = [*samples, *(entry.sample for entry in earlier)]
    training_set.require_two_labels([replace(sample, split=None) for sample in all_samples])
    check_language(training_set.name_labels(all_samples, names, SILENT, earlier_labels), language)
    frozen = _choose_backbone(backbone, base, weights, progress)

    new, unreadable = extract_features(samples, frozen, progress)
    report_unreadable(unreadable, progress)
    if not new:
        raise DataError(f"{data} has no readable photo to learn from.")
    entries = _combine(earlier, _without_test_copies(new, given, progress), progress)
    all_samples = [entry.sample for entry in entries]
    training_set.require_two_labels(all_samples)
    labels = training_set.name_labels(all_samples, names, progress, earlier_labels)
    features = np.stack([entry.content for entry in entries])
    embedded = FeatureSet(entries, features, training_set.targets_of(entries, labels), len(labels))

    head = embedded.head(embedded.rows(None, "train"))
    held, method = _validate(embedded, head, progress)
    calibration = _calibrate(embedded, head, held, labels, frozen, progress)
    estimate = training_set.estimate(entries, labels, held, calibration, method)
    if seen := sum(entry.facts.hash in frozen.learned_from for entry in entries):
        progress.notice(f"The backbone was trained on {count(seen, 'photo')} of these.")
        estimate = msgspec.structs.replace(estimate, upper_bound=True)
    card = Card(
        barkid_version=__version__,
        name=encodable(output.stem),
        made_by="fit",
        head="texture",
        backbone=frozen.info,
        labels=labels,
        language=(language or (base.card.language if base else "en")).lower(),
        thresholds=calibration.thresholds,
        estimate=estimate,
        limits=f"It knows {count(len(labels), 'label')}, at the sites and with the cameras that "
        "it was fitted on.",
    )
    memory = Memory(training_set.remember(entries), features, sorted(frozen.learned_from))
    write_model(
        output, card, frozen.graph, head_graph(head, calibration.inverse_temperature), memory
    )
    if report and held:
        held_out_report(card, held, calibration, method).write(Path(report))
    elif report:
        progress.notice("There is no report, since no photo could be held out.")
    conditions = list(score_conditions(embedded, SpeciesIndex(labels).of_label))
    return FitResult(output, card, conditions, unreadable)


def _fitted_model(path: PathLike) -> ModelFile:
    model = ModelFile(path)
    if model.memory.features is None:
        raise ModelError(
            f"{path} was not made by `fit`, so it keeps no features to add to. "
            f"To build on its network, use --backbone {path}."
        )
    if model.memory.features.shape[1] != POSES:
        raise ModelError(f"{path} does not keep {POSES} poses of each photo: fit it afresh.")
    return model


def _choose_backbone(
    name: PathLike | None, base: ModelFile | None, weights: PathLike | None, progress: Progress
) -> FrozenBackbone:
    if base is None:
        return load_backbone(name or "best", weights, progress)
    if name and load_backbone(name, weights, progress).info != base.card.backbone:
        own = base.card.backbone
        raise ModelError(
            f"{base.path} is built on {own.name} at {own.side} pixels: drop --backbone."
        )
    return backbone_of(base)


def _recall(model: ModelFile) -> list[Entry[Features]]:
    assert model.memory.features is not None
    return [
        Entry(
            Sample(f"(photo {number} of {model.path.name})", photo.label, photo.tree, photo.split),
            Facts(photo.hash, photo.signature),
            features,
        )
        for number, (photo, features) in enumerate(
            zip(model.memory.photos, model.memory.features, strict=True), 1
        )
    ]


def _learnable(samples: list[Sample], earlier: Sequence[Label], progress: Progress) -> list[Sample]:
    """No `test` photo, and labels spelt as the earlier model has them."""
    kept = [sample for sample in samples if sample.split != "test"]
    if tests := len(samples) - len(kept):
        progress.status(f"Set aside {count(tests, 'test photo')}.")
    lookup = LabelLookup(earlier)

    def spelling(label: str) -> str:
        if (index := lookup.find(label)) is not None:
            return earlier[index].label
        return OTHER if is_other(label) else label

    respelt = [replace(sample, label=spelling(sample.label)) for sample in kept]
    return training_set.with_hashed_trees(respelt)


def _without_test_copies(
    entries: list[Entry[Features]], given: list[Sample], progress: Progress
) -> list[Entry[Features]]:
    def hash_of(sample: Sample) -> str | None:
        with suppress(PhotoError):
            return content_hash(Path(sample.path))
        return None

    tested = set(map_in_order(hash_of, (sample for sample in given if sample.split == "test")))
    kept = [entry for entry in entries if entry.facts.hash not in tested]
    if copies := len(entries) - len(kept):
        progress.notice(f"Left out {count(copies, 'copy', 'copies')} of test photos.")
    return kept


def _combine(
    earlier: list[Entry[Features]], new: list[Entry[Features]], progress: Progress
) -> list[Entry[Features]]:
    """A photo that is given again replaces its earlier self, so a label can be corrected."""
    new_labels = {entry.facts.hash: entry.sample.label for entry in new}
    if changed := sum(
        new_labels.get(entry.facts.hash, entry.sample.label) != entry.sample.label
        for entry in earlier
    ):
        progress.notice(f"Changed the label of {count(changed, 'earlier photo')}.")
    entries = [entry for entry in earlier if entry.facts.hash not in new_labels] + new
    labels = {entry.sample.label for entry in entries}
    with_val = {entry.sample.label for entry in entries if entry.sample.split == "val"}
    # Gates that were set on a few labels would shut the others out.
    if with_val and (earlier or len(with_val) < LEAST_SHARE_WITH_VAL * len(labels)):
        progress.notice(
            "The val rows do not cover the labels, so it cross-validates on all photos."
        )
        entries = [training_set.with_split(entry, None) for entry in entries]
    return training_set.with_clean_validation(
        capture_order(fit_to_learn(entries, progress)), progress
    )


def _validate(
    data: FeatureSet, head: TextureHead, progress: Progress
) -> tuple[HeldOut | None, str]:
    val = data.rows("val")
    if np.any(data.targets[val] < data.labels):
        return data.held_out(apply_head(head, data.features, val), val), "the val rows"
    by_tree = all(entry.sample.tree for entry in data.entries)
    units = "tree" if by_tree else "runs of capture time or file order"
    return cross_validate(data, progress), f"{FOLDS}-fold cross-validation by {units}"


def _calibrate(
    data: FeatureSet,
    head: TextureHead,
    held: HeldOut | None,
    labels: list[Label],
    backbone: FrozenBackbone,
    progress: Progress,
) -> Calibration:
    gates = gate_names(head)
    if held:
        return calibrate(held, labels, gates, backbone.info)
    # One tree a species earns no `identified`, but its own photos can still place the gates.
    cuts = {gate: 0.0 if gate == NOT_OTHER else _OPEN_GATE for gate in gates}
    if within_trees := cross_validate(data, progress, by_tree=False):
        cuts = calibrate(within_trees, labels, gates, backbone.info).thresholds.gates
    return Calibration(
        _UNCALIBRATED_INVERSE_TEMPERATURE, Thresholds(gates=cuts, photo=None, tree=None)
    )
