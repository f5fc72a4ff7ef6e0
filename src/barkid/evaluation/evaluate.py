"""`barkid evaluate`: a model's scores on photos that it did not learn from."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from barkid.datasets.dataset import SPLIT_NAMES, Sample, load_dataset
from barkid.datasets.layout import TableOptions
from barkid.datasets.scan import Entry, Unreadable, examine, report_unreadable, scan
from barkid.errors import DataError
from barkid.evaluation.robustness import Altered, robustness_table, score_altered
from barkid.files import PathLike, check_output, write_bytes
from barkid.learning.head_graph import INVERSE_TEMPERATURE, head_weights
from barkid.model.decision import Vote, tree_verdict
from barkid.model.memory import Memory
from barkid.model.naming import LabelLookup
from barkid.model.results import Status
from barkid.model.runtime import Model, as_model
from barkid.photos.facts import Facts
from barkid.photos.likeness import SAME_SHOT_BITS, near_pairs
from barkid.progress import QUIET, Progress
from barkid.reporting import metrics
from barkid.reporting.answers import Answers, answer_parts
from barkid.reporting.document import PAGE, Report
from barkid.reporting.metrics import ClassScores, ConfusionMatrix
from barkid.scores import Confusion, Scores, score, worst_confusions
from barkid.text import count, encodable, some

FIGURES = "evaluation.json"


class UnknownLabels(msgspec.Struct, frozen=True):
    """Photos of labels that the model does not know, for which any name is wrong."""

    count: int
    identified: float


class Evaluation(Scores, frozen=True, kw_only=True):
    """By species, as `identify` answers: labels that share a scientific name are one class."""

    model: str
    split: str
    label_accuracy: float
    """With every label its own class, as papers count."""
    top_k: dict[int, float]
    macro: ClassScores
    weighted: ClassScores
    per_class: dict[str, ClassScores]
    confusion_matrix: ConfusionMatrix
    worst_pairs: list[Confusion]
    by_tree: Scores | None
    unknown_labels: UnknownLabels | None
    robustness: dict[str, Altered] | None
    left_out_as_learned: int
    unreadable: list[Unreadable]


def evaluate(
    data: PathLike,
    *,
    model: Model | PathLike | None = None,
    split: str = "test",
    output: PathLike | None = None,
    robustness: bool = False,
    table: TableOptions | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> Evaluation:
    """Score on one split, on `all`, or on every photo if the data has no splits."""
    loaded = as_model(model)
    for name in (FIGURES, PAGE) if output else ():
        check_output(Path(output or "", name), [Path(data), loaded.file.path], force=force)
    samples, split = _choose(load_dataset(data, table, progress), split)
    lookup = LabelLookup(loaded.card.labels)
    known = {label: lookup.find(label) for label in {sample.label for sample in samples}}
    unknown = sorted(label for label, index in known.items() if index is None)
    if len(unknown) == len(known):
        raise DataError(
            f"The model knows none of these labels: {some(unknown)}. `barkid info` lists its own."
        )

    def look(path: Path) -> tuple[Facts, Vote]:
        facts, photo = examine(path, loaded.side)
        return facts, loaded.predict_decoded(photo).vote

    entries, unreadable = scan(samples, look, progress, "Identifying")
    report_unreadable(unreadable, progress)
    fresh = _not_learned(entries, loaded.file.memory, split, progress)
    scored = [entry for entry in fresh if known[entry.sample.label] is not None]
    if not scored:
        cause = "the model learned from all of them" if entries else "none could be read"
        raise DataError(f"No photos remain to evaluate: {cause}. Give it new photos.")
    strangers = [
        it.content.status == Status.IDENTIFIED for it in fresh if it.sample.label in unknown
    ]
    if strangers:
        progress.notice(f"The model does not know {some(unknown)}: those are scored apart.")

    labels = np.array([known[entry.sample.label] for entry in scored])
    truths, votes = loaded.species.of_label[labels], [entry.content for entry in scored]
    by_label = np.array([vote.probabilities for vote in votes])
    merged, inverse_temperature = (
        loaded.species.merge(by_label),
        head_weights(loaded.file.head)[INVERSE_TEMPERATURE],
    )
    paths = [entry.sample.path for entry in scored]
    answers = Answers(loaded.card, truths, merged, float(inverse_temperature), paths)
    pairs = answers.pairs
    trees = [(it.sample.label, it.sample.tree or it.sample.path) for it in scored]
    result = Evaluation(
        **msgspec.structs.asdict(_score(loaded, votes, truths.tolist(), trees)),
        model=loaded.card.name,
        split=split,
        label_accuracy=float((by_label.argmax(1) == labels).mean()),
        top_k=metrics.top_k(merged, truths),
        macro=metrics.averaged(*pairs, "macro"),
        weighted=metrics.averaged(*pairs, "weighted"),
        per_class=metrics.per_class(*pairs),
        confusion_matrix=metrics.confusions(*pairs),
        worst_pairs=worst_confusions(*pairs),
        by_tree=_score_trees(loaded, scored, truths.tolist()),
        unknown_labels=UnknownLabels(len(strangers), float(np.mean(strangers)))
        if strangers
        else None,
        robustness=score_altered(loaded, paths, truths.tolist(), progress) if robustness else None,
        left_out_as_learned=len(entries) - len(fresh),
        unreadable=[Unreadable(encodable(it.path), it.error) for it in unreadable],
    )
    if output:
        write_bytes(Path(output, FIGURES), msgspec.json.format(msgspec.json.encode(result)))
        notes = [f"On {split} photos of {Path(data).resolve().name} that it did not learn from."]
        report = Report(loaded.card.name, notes, answer_parts(answers, result))
        if result.robustness:
            report.parts.append(robustness_table(result, result.robustness))
        report.write(Path(output))
    return result


def _choose(samples: list[Sample], split: str) -> tuple[list[Sample], str]:
    if split != "all" and split not in SPLIT_NAMES:
        raise DataError(f"The split is '{split}', not train, val, test or all.")
    present = {sample.split for sample in samples if sample.split}
    if split == "all" or not present:
        return samples, "all"
    if SPLIT_NAMES[split] not in present:
        raise DataError(
            f"The data has no {split} photos: give --split {some(sorted(present))} or all."
        )
    return [sample for sample in samples if sample.split == SPLIT_NAMES[split]], SPLIT_NAMES[split]


def _not_learned(
    entries: list[Entry[Vote]], memory: Memory, split: str, progress: Progress
) -> list[Entry[Vote]]:
    """Its `val` photos chose its thresholds, so they too are left out unless asked for."""
    learned = [photo for photo in memory.photos if split != "val" or photo.split == "train"]
    hashes = {*memory.backbone_hashes, *(photo.hash for photo in learned)}
    signatures = [entry.facts.signature for entry in entries]
    remembered = [photo.signature for photo in learned]
    copies = {index for index, _ in near_pairs(signatures, remembered, SAME_SHOT_BITS)}
    fresh = [
        entry
        for index, entry in enumerate(entries)
        if index not in copies and entry.facts.hash not in hashes
    ]
    if len(fresh) < len(entries):
        progress.notice(
            f"Left out {count(len(entries) - len(fresh), 'photo')} that the model learned from "
            "or was tuned on, counting resized or recompressed copies."
        )
    if retakes := {at for at, _ in near_pairs([it.facts.signature for it in fresh], remembered)}:
        progress.notice(
            f"Kept {count(len(retakes), 'near duplicate')} of its photos, such as a second shot "
            "of one patch. Those flatter it."
        )
    if not {photo.hash for photo in memory.photos}.isdisjoint(it.facts.hash for it in fresh):
        progress.notice("The model's thresholds were set on these photos, so this flatters it.")
    return fresh


def _score(
    model: Model, votes: Sequence[Vote], truths: list[int], groups: Sequence[object] | None = None
) -> Scores:
    merged = model.species.merge(np.array([vote.probabilities for vote in votes]))
    identified = np.array([vote.status == Status.IDENTIFIED for vote in votes])
    return score(merged.argmax(1) == truths, merged.max(1), identified, groups)


def _score_trees(model: Model, entries: Sequence[Entry[Vote]], truths: list[int]) -> Scores | None:
    trees = defaultdict(list)
    for entry, truth in zip(entries, truths, strict=True):
        if entry.sample.tree is not None:
            trees[entry.sample.label, entry.sample.tree, truth].append(entry.content)
    if not trees:
        return None
    cut = model.card.thresholds.tree
    verdicts = [tree_verdict(votes, model.species, cut) for votes in trees.values()]
    return _score(model, verdicts, [truth for *_, truth in trees])
