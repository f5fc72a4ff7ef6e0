"""`barkid evaluate`: a model's scores on photos that it did not learn from."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from barkid.datasets.dataset import Sample, load_dataset
from barkid.datasets.scan import Entry, Unreadable, report_unreadable, scan
from barkid.errors import DataError, OutputError
from barkid.evaluation.overlap import not_learned, reasons_for_an_upper_bound
from barkid.evaluation.predictions import ScoredPhoto, scored_photo, write_predictions
from barkid.evaluation.robustness import (
    Altered,
    Scenes,
    read_scenes,
    robustness_table,
    score_altered,
)
from barkid.files import PathLike, write_bytes
from barkid.inventory.frames import Table, as_table
from barkid.inventory.options import TableOptions
from barkid.inventory.read import named_files
from barkid.inventory.readers.splits import SPLIT_NAMES
from barkid.learning.head_graph import INVERSE_TEMPERATURE, head_weights
from barkid.model.decision import Vote
from barkid.model.naming import LabelLookup
from barkid.model.results import Status
from barkid.model.runtime import Model, Prediction, as_model
from barkid.outputs import claim_output
from barkid.photos.facts import Facts, facts_of
from barkid.photos.reader import PhotoDecoder, content_hash, read_photo
from barkid.progress import QUIET, Progress
from barkid.reporting import metrics
from barkid.reporting.answers import Answers, answer_parts
from barkid.reporting.document import FIGURES, Report, claim_report
from barkid.reporting.metrics import ClassScores, ConfusionMatrix
from barkid.scores import Confusion, Scores, score, worst_confusions
from barkid.text import count, encodable, some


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
    upper_bound: bool
    """New trees may do worse than these photos, for the reasons in `caveats`."""
    caveats: list[str]
    predictions: list[ScoredPhoto]
    """For each photo that was read and not left out, those of unknown labels too."""

    def figures(self) -> dict[str, Any]:
        """Every field but `predictions`, as `--json` and a report's evaluation.json have them."""
        fields = msgspec.structs.asdict(self)
        del fields["predictions"]
        return fields

    def in_words(self) -> list[str]:
        """What the scores cover and what they leave out, for the terminal and the page alike."""
        tops = ", ".join(
            f"the first {k} for {share:.1%}" for k, share in self.top_k.items() if k > 1
        )
        lines = [
            self.paragraph("Accuracy", "photo"),
            f"Of its guesses, the right species was among {tops}.",
            f"With each label as a species of its own, the accuracy is {self.label_accuracy:.1%}.",
        ]
        if self.by_tree:
            lines.append(self.by_tree.paragraph("Accuracy by tree", "tree"))
        if self.upper_bound:
            lines.append(
                " ".join(
                    ["These scores are an upper bound: new trees may do worse.", *self.caveats]
                )
            )
        if unknown := self.unknown_labels:
            lines.append(
                f"Not in these scores: {count(unknown.count, 'photo')} of unknown labels, of which "
                f"{unknown.identified:.1%} were given a name, wrongly."
            )
        if self.left_out_as_learned:
            lines.append(
                f"Left out {count(self.left_out_as_learned, 'photo')} that it learned from."
            )
        if self.unreadable:
            lines.append(f"Left out as unreadable: {count(len(self.unreadable), 'file')}.")
        return lines


def evaluate(
    data: Table,
    *,
    model: Model | PathLike | None = None,
    split: str = "test",
    output: PathLike | None = None,
    predictions: PathLike | None = None,
    robustness: bool = False,
    backgrounds: PathLike | None = None,
    table: TableOptions | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> Evaluation:
    """Score on one split, on `all`, or on every photo if the data has no splits.

    `output` is a folder for a report, and `predictions` a CSV file with a row for each photo.
    `backgrounds` is a folder of scenes for `robustness`.
    """
    data = as_table(data)
    loaded, folder = as_model(model), Path(output) if output else None
    inputs = [*named_files(data, table), loaded.file.path]
    rows_file = Path(predictions) if predictions else None
    if rows_file and rows_file.suffix.lower() != ".csv":
        raise OutputError(f"Predictions are written as CSV, so end {rows_file} with .csv.")
    with (
        claim_report(folder, inputs, force=force) if folder else nullcontext(),
        claim_output(rows_file, inputs, force=force) if rows_file else nullcontext(),
    ):
        dataset = load_dataset(data, table, progress, [rows_file] if rows_file else [])
        samples, split = _choose(dataset.samples, split)
        scenes = read_scenes(backgrounds) if robustness or backgrounds else None
        result, answers = _evaluate(loaded, samples, split, scenes, progress)
        if folder:
            report = Report(loaded.card.name, [], answer_parts(answers, result))
            report.notes = [
                f"On {split} photos of {Path(data).resolve().name}.",
                *result.in_words(),
            ]
            if result.robustness:
                report.parts.append(robustness_table(result, result.robustness))
            report.write(folder)
            figures = msgspec.json.encode(result.figures())
            write_bytes(folder / FIGURES, msgspec.json.format(figures))
        if rows_file:
            write_predictions(rows_file, result.predictions)
    return result


def _evaluate(
    loaded: Model, samples: list[Sample], split: str, scenes: Scenes | None, progress: Progress
) -> tuple[Evaluation, Answers]:
    lookup = LabelLookup(loaded.card.labels)
    known = {label: lookup.find(label) for label in {sample.label for sample in samples}}
    unknown = sorted(label for label, index in known.items() if index is None)
    if len(unknown) == len(known):
        raise DataError(
            f"The model knows none of these labels: {some(unknown)}. `barkid info` lists its own."
        )

    def look(path: Path) -> tuple[Facts, Prediction]:
        decoder = PhotoDecoder(path)
        photo = read_photo(decoder, loaded.side)
        return facts_of(photo, content_hash(path)), loaded.judge(loaded.reader.read(decoder, photo))

    entries, unreadable = scan(samples, look, progress, "Identifying")
    report_unreadable(unreadable, progress)
    fresh = not_learned(entries, loaded.file.memory, split, progress)
    scored = [entry for entry in fresh if known[entry.sample.label] is not None]
    if not scored:
        cause = "the model learned from all of them" if entries else "none could be read"
        raise DataError(f"No photos remain to evaluate: {cause}. Give it new photos.")
    named_wrongly = [
        it.content.status == Status.IDENTIFIED for it in fresh if it.sample.label in unknown
    ]
    if named_wrongly:
        progress.notice(f"The model does not know {some(unknown)}: those are scored apart.")

    labels = np.array([known[entry.sample.label] for entry in scored])
    truths, votes = loaded.species.of_label[labels], [entry.content.vote for entry in scored]
    by_label = np.array([vote.probabilities for vote in votes])
    merged, inverse_temperature = (
        loaded.species.merge(by_label),
        head_weights(loaded.file.head)[INVERSE_TEMPERATURE],
    )
    paths = [entry.sample.path for entry in scored]
    answers = Answers(loaded.card, truths, merged, float(inverse_temperature), paths)
    pairs = answers.pairs
    trees = [it.sample.trunk or it.sample.path for it in scored]
    caveats = reasons_for_an_upper_bound(scored, loaded.file)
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
        unknown_labels=UnknownLabels(len(named_wrongly), float(np.mean(named_wrongly)))
        if named_wrongly
        else None,
        robustness=score_altered(loaded, paths, truths.tolist(), scenes, progress)
        if scenes
        else None,
        left_out_as_learned=len(entries) - len(fresh),
        unreadable=[Unreadable(encodable(it.path), it.error) for it in unreadable],
        upper_bound=bool(caveats),
        caveats=caveats,
        predictions=[scored_photo(loaded, entry, known[entry.sample.label]) for entry in fresh],
    )
    return result, answers


def _choose(samples: list[Sample], split: str) -> tuple[list[Sample], str]:
    if split != "all" and split not in SPLIT_NAMES:
        raise DataError(f"The split is '{split}', not train, val, test or all.")
    if split == "all" or not any(sample.split for sample in samples):
        return samples, "all"
    parts = defaultdict(list)
    for sample in samples:
        parts[sample.split or "train"].append(sample)
    if SPLIT_NAMES[split] not in parts:
        raise DataError(
            f"The data has no {split} photos: give --split {some(sorted(parts))} or all."
        )
    return parts[SPLIT_NAMES[split]], SPLIT_NAMES[split]


def _score(
    model: Model, votes: Sequence[Vote], truths: list[int], groups: Sequence[object] | None = None
) -> Scores:
    merged = model.species.merge(np.array([vote.probabilities for vote in votes]))
    identified = np.array([vote.status == Status.IDENTIFIED for vote in votes])
    right = (merged.argmax(1) == truths) & [vote.has_bark for vote in votes]
    return score(right, merged.max(1), identified, groups)


def _score_trees(
    model: Model, entries: Sequence[Entry[Prediction]], truths: list[int]
) -> Scores | None:
    trees = defaultdict(list)
    for entry, truth in zip(entries, truths, strict=True):
        if entry.sample.tree is not None:
            trees[entry.sample.label, entry.sample.tree, truth].append(entry.content)
    if not trees:
        return None
    return _score(
        model, list(map(model.judge_together, trees.values())), [truth for *_, truth in trees]
    )
