"""`barkid fit`: a frozen backbone, the texture head, calibration and gates."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from barkid.datasets.dataset import Sample, load_dataset
from barkid.datasets.partition import capture_order
from barkid.datasets.scan import Entry, Unreadable, fit_to_learn, report_unreadable
from barkid.errors import DataError, ModelError
from barkid.files import PathLike
from barkid.inventory.frames import Table, as_table
from barkid.inventory.options import TableOptions
from barkid.inventory.read import named_files
from barkid.learning import gathered, training_set
from barkid.learning.adding import earlier_model, may_share_trunks, recall, respelt
from barkid.learning.backbones import FrozenBackbone, backbone_of, load_backbone
from barkid.learning.bank import Bank, read_bank
from barkid.learning.calibration import Calibration, calibrate, uncalibrated
from barkid.learning.features import Features, extract_features
from barkid.learning.gates import gate_rule
from barkid.learning.head_graph import head_graph
from barkid.learning.held_out import HeldOut, joined
from barkid.learning.label_errors import DoubtfulLabel, doubtful_labels, labels_table
from barkid.learning.poses import in_poses, poses_for
from barkid.learning.texture_head import TextureHead
from barkid.learning.validation import (
    FOLDS,
    ConditionScore,
    FeatureSet,
    cross_validate,
    given_folds,
    leaks_across,
    score_conditions,
)
from barkid.learning.validation_report import held_out_report
from barkid.model.card import Card, Label
from barkid.model.decision import SpeciesIndex
from barkid.model.file import BUILTIN, ModelFile, write_model
from barkid.model.graphs import Backbone
from barkid.model.memory import Memory
from barkid.model.naming import check_language
from barkid.outputs import claim_output
from barkid.parallel import map_in_order
from barkid.photos.reader import hash_of
from barkid.progress import QUIET, SILENT, Progress
from barkid.reporting.advice import VAL_ROWS
from barkid.reporting.document import claim_report, remove_report
from barkid.text import count, encodable
from barkid.version import __version__

LEAST_SHARE_WITH_VAL = 0.8
ENOUGH_VAL_PHOTOS = 300
NO_BANK = "none"


@dataclass(frozen=True)
class FitResult:
    """The model that `fit` wrote."""

    path: Path
    card: Card
    conditions: list[ConditionScore]
    """Not kept in the model file, which holds no EXIF."""
    unreadable: list[Unreadable]
    doubtful_labels: list[DoubtfulLabel]


def fit(
    data: Table,
    output: PathLike,
    *,
    backbone: PathLike | None = None,
    add_to: PathLike | None = None,
    names: Table | None = None,
    language: str | None = None,
    weights: PathLike | None = None,
    bank: PathLike | None = None,
    report: PathLike | None = None,
    table: TableOptions | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> FitResult:
    """Fit a model to labelled photos and write it. The backbone is `best` unless named.

    `bank` is `none`, or a file to use in place of barkid's own bank of other barks.
    """
    data, names = as_table(data), as_table(names)
    output, encoding = Path(output), table.encoding if table else None
    inputs = named_files(data, table)
    inputs += [Path(each) for each in (backbone, add_to, names, bank, BUILTIN) if each]
    with (
        claim_output(output, inputs, force=force),
        claim_report(Path(report), inputs, force=force) if report else nullcontext(),
    ):
        base = earlier_model(add_to) if add_to else None
        earlier, earlier_labels = (recall(base), base.card.labels) if base else ([], [])
        given = load_dataset(data, table, progress, [output]).samples
        samples = _learnable(data, given, earlier_labels, progress)

        def labels_of(samples: list[Sample], progress: Progress) -> list[Label]:
            training_set.require_two_labels(samples)
            return training_set.name_labels(samples, names, progress, earlier_labels, encoding)

        # What can be refused without the photos is refused before the download and the slow part.
        found = [replace(sample, split=None) for sample in samples if not sample.error]
        check_language(labels_of([*found, *(entry.sample for entry in earlier)], SILENT), language)
        frozen = _choose_backbone(backbone, base, weights, progress)
        other_barks = _bank(bank, frozen)

        poses = poses_for(len(earlier) + len(samples))
        new, unreadable = extract_features(samples, frozen, progress, poses)
        report_unreadable(unreadable, progress)
        if not new:
            raise DataError(f"{data} has no readable photo to learn from.")
        entries = _combine(earlier, _without_test_copies(new, given, progress), progress)
        labels = labels_of([entry.sample for entry in entries], progress)
        features = np.stack([in_poses(entry.content, poses) for entry in entries])
        embedded = FeatureSet(
            entries, features, training_set.targets_of(entries, labels), len(labels), other_barks
        )

        head = embedded.head(embedded.rows(None, "train"))
        held, method, may_leak = _validate(embedded, head, base, new, progress)
        used = [entry.sample for entry in entries]
        own = gathered.own_part(held, used, len(labels))
        if own and gathered.is_enough_alone(own, len(labels)):
            held, method, own = own, f"your own photos, in {method}", None
        calibration, doubtful = _calibrate(embedded, head, held, labels, progress)
        if own:
            calibration = gathered.checked_against(own, calibration, labels, progress)
        estimate = training_set.estimate(entries, labels, held, calibration, method)
        if seen := sum(entry.facts.hash in frozen.learned_from for entry in entries):
            progress.notice(f"The backbone was trained on {count(seen, 'photo')} of these.")
        if seen or may_leak:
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
            credit=frozen.credit,
            limits=f"It knows {count(len(labels), 'label')}, at the sites and with the cameras "
            "that it was fitted on.",
        )
        card = gathered.with_credit(card, used)
        write_model(
            output,
            card,
            frozen.graph,
            head_graph(head, calibration.inverse_temperature),
            Memory(training_set.remember(entries), features, sorted(frozen.learned_from)),
            finder=frozen.finder,
            needs_colour=training_set.needs_colour(entries),
        )
        if report and held:
            page = held_out_report(card, held, calibration, method)
            page.parts += [labels_table(doubtful)] * bool(doubtful)
            page.write(Path(report))
        elif report:
            remove_report(Path(report))
            progress.notice("There is no report, since no species has a second tree to test on.")
    conditions = list(score_conditions(embedded, SpeciesIndex(labels).of_label))
    return FitResult(output, card, conditions, unreadable, doubtful)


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


def _learnable(
    data: PathLike, samples: list[Sample], earlier: Sequence[Label], progress: Progress
) -> list[Sample]:
    """No `test` photo, and labels spelt as the earlier model has them."""
    kept = [sample for sample in samples if sample.split != "test"]
    if tests := len(samples) - len(kept):
        progress.status(f"Set aside {count(tests, 'test photo')}.")
    if kept and all(sample.error for sample in kept):
        raise DataError(
            f"{data} has no readable photo to learn from ({kept[0].path}: {kept[0].error})."
        )
    return training_set.with_hashed_trees(respelt(kept, earlier, progress))


def _without_test_copies(
    entries: list[Entry[Features]], given: list[Sample], progress: Progress
) -> list[Entry[Features]]:
    tested = set(map_in_order(hash_of, (sample.path for sample in given if sample.split == "test")))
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
            "The photos marked `val` do not cover the model's species, so it ignores that mark, "
            "and tests itself on each part of the photos in turn."
        )
        entries = [training_set.with_split(entry, None) for entry in entries]
    return training_set.with_clean_validation(
        capture_order(fit_to_learn(entries, progress)), progress
    )


def _validate(
    data: FeatureSet,
    head: TextureHead,
    base: ModelFile | None,
    new: list[Entry[Features]],
    progress: Progress,
) -> tuple[HeldOut | None, str, bool]:
    """Held-out answers, how they were held out, and whether a trunk may be on both sides."""
    val = data.rows("val")
    if np.any(data.targets[val] < data.labels):
        return data.held_out(head_graph(head, 1), val), VAL_ROWS, False
    if (folds := given_folds(data)) is not None and base:
        progress.notice("The earlier photos have no fold, so the table's folds are not used.")
    elif folds is not None:
        if leaks := leaks_across(data, folds):
            progress.notice("The table has a tree, or copies of a photo, in more than one fold.")
        return cross_validate(data, progress, folds=folds), "the table's own folds", leaks
    held, method = cross_validate(data, progress), f"{FOLDS}-fold cross-validation"
    if base and may_share_trunks(base, new):
        return held, f"{method} of earlier and new photos, which may share trunks", True
    own = [entry.sample for entry in data.entries if not entry.sample.credit]
    ways = ["photographer"] if len(own) < len(data.entries) else []
    if own:
        ways.append("tree" if all(it.tree for it in own) else "runs of capture time or file order")
    return held, f"{method} by {' and by '.join(ways)}", False


def _calibrate(
    data: FeatureSet,
    head: TextureHead,
    held: HeldOut | None,
    labels: list[Label],
    progress: Progress,
) -> tuple[Calibration, list[DoubtfulLabel]]:
    """Training photos are cross-validated too, to check their labels and to add to few `val`."""
    evidence = checked = held
    if (
        held
        and len(data.rows("val"))
        and (more := cross_validate(data.only(data.rows(None, "train")), progress))
    ):
        checked = joined([held, more])
        evidence = checked if len(held.targets) < ENOUGH_VAL_PHOTOS else held
    rule = gate_rule(head, labels)
    if evidence and checked:
        return calibrate(evidence, labels, rule), doubtful_labels(checked, labels)
    # One tree a species earns no `identified`, but its own photos can still place the gates.
    alike = cross_validate(data, progress, by_tree=False)
    known = alike.output.familiarity[alike.targets < data.labels] if alike else None
    return uncalibrated(rule.gates(known)), []


def _bank(choice: PathLike | None, backbone: FrozenBackbone) -> Bank | None:
    path = None if choice == NO_BANK else choice or backbone.bank
    bank = read_bank(Path(path)) if path else None
    if bank and bank.means.shape[1] != Backbone(backbone.graph).outputs["features"][1]:
        raise ModelError(f"The bank {path} was made with another backbone.")
    return bank
