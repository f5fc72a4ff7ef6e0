"""The report of one model's answers on labelled photos."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from barkid.errors import PhotoError
from barkid.model.card import Card
from barkid.model.decision import SpeciesIndex
from barkid.model.graphs import Floats
from barkid.photos.reader import read_photo
from barkid.photos.thumbnail import thumbnail_url
from barkid.reporting import metrics
from barkid.reporting.charts import chart
from barkid.reporting.document import Cell, Gallery, Picture, Table, percent
from barkid.scores import CALIBRATION_BINS, Scores, calibration_error, confidence_bins

NOT_VALIDATED = "Not validated"
WORST_ERRORS = 12
MOST_NAMED_TICKS = 60


@dataclass(frozen=True)
class Answers:
    """By species."""

    card: Card
    truths: NDArray[np.intp]
    probabilities: Floats
    inverse_temperature: float
    """What calibration multiplied the head's scores by."""
    paths: Sequence[str]

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        return np.asarray(self.probabilities.argmax(1) == self.truths)

    @cached_property
    def pairs(self) -> tuple[list[str], list[str]]:
        names = np.array(SpeciesIndex(self.card.labels).names)
        return names[self.truths].tolist(), names[self.probabilities.argmax(1)].tolist()


def answer_parts(answers: Answers, scores: Scores) -> list[Table | Gallery]:
    """The tables and charts that `evaluate`, `fit` and `train` all report."""
    matrix, classes = metrics.confusions(*answers.pairs), metrics.per_class(*answers.pairs)
    summary: list[list[Cell]] = [
        ["Photos", scores.count],
        ["Accuracy %", percent(scores.accuracy)],
        ["95% interval", "{} to {}".format(*map(percent, scores.interval))],
        *(
            [f"Top-{k} %", percent(it)]
            for k, it in metrics.top_k(answers.probabilities, answers.truths).items()
            if k > 1
        ),
        ["Identified %", percent(scores.identified)],
        ["Right among those %", percent(scores.identified_right)],
        ["Calibration error (ECE)", round(scores.ece, 4)],
    ]
    counts: list[list[Cell]] = [
        [name, *row] for name, row in zip(matrix.species, matrix.counts, strict=True)
    ]
    return [
        Table("summary", "Summary", ["Figure", "Measured"], summary),
        Gallery("Confidence", list(_confidence_charts(answers))),
        Gallery("Species", [_size_chart(answers, classes), _matrix_chart(matrix)]),
        classification_table(*answers.pairs, (label.species for label in answers.card.labels)),
        Table(
            "confusion",
            "Confusion matrix",
            ["True species", *matrix.species],
            counts,
            in_page=False,
        ),
        Gallery("The most confident errors", list(_worst_errors(answers))),
    ]


def classification_table(
    truths: list[str], predictions: list[str], known: Iterable[str] = ()
) -> Table:
    """Precision, recall and F1. A species with no photo is listed, but is in no mean."""
    means = {
        f"({it} mean)": metrics.averaged(truths, predictions, it) for it in ("macro", "weighted")
    }

    def rows(scores: dict[str, metrics.ClassScores]) -> list[list[Cell]]:
        return [
            [name, percent(it.precision), percent(it.recall), percent(it.f1), it.support, None]
            for name, it in scores.items()
        ]

    absent = sorted({*known, *predictions} - set(truths))
    untested: list[list[Cell]] = [[name, None, None, None, 0, NOT_VALIDATED] for name in absent]
    return Table(
        "species",
        "By species",
        ["Species", "Precision %", "Recall %", "F1 %", "Photos", "Note"],
        [*rows(metrics.per_class(truths, predictions)), *untested, *rows(means)],
    )


def training_curves(history: Sequence[Mapping[str, Any]]) -> Gallery:
    checked = [row for row in history if row["val_accuracy"] is not None]

    def curves(measure: str) -> Picture:
        def draw(axes: Any) -> None:
            for split, rows in (("train", history), ("val", checked)):
                axes.plot(
                    [it["epoch"] for it in rows],
                    [it[f"{split}_{measure}"] for it in rows],
                    ".-",
                    label=split,
                )

        return chart(
            f"{measure.capitalize()}; training batches are augmented",
            "Epoch",
            measure.capitalize(),
            draw,
        )

    gaps = [100 * (row["train_accuracy"] - row["val_accuracy"]) for row in checked]
    gap = chart(
        "Generalisation gap",
        "Epoch",
        "Train less val accuracy, points",
        lambda axes: axes.plot([row["epoch"] for row in checked], gaps, ".-"),
    )
    return Gallery("Training", [curves("accuracy"), curves("loss"), gap])


def _confidence_charts(answers: Answers) -> Iterator[Picture]:
    right, after = answers.right, answers.probabilities.max(1)
    before = softmax(
        np.log(np.maximum(answers.probabilities, 1e-38)) / answers.inverse_temperature, 1
    ).max(1)

    def reliability(axes: Any) -> None:
        axes.plot([0, 1], [0, 1], ":", color="grey")
        for name, confidence in (("before", before), ("after", after)):
            bins = confidence_bins(confidence)
            points = [
                (confidence[bins == it].mean(), right[bins == it].mean()) for it in np.unique(bins)
            ]
            label = f"{name}, ECE {calibration_error(right, confidence):.3f}"
            axes.plot(*zip(*points, strict=True), "o-", label=label)

    def histogram(axes: Any) -> None:
        edges = np.linspace(0, 1, CALIBRATION_BINS + 1)
        axes.hist([after[right], after[~right]], edges, label=["right", "wrong"], log=True)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")

    answered = np.arange(1, len(right) + 1)
    accuracy = np.cumsum(right[np.argsort(-after)]) / answered
    yield chart("Reliability, before and after calibration", "Confidence", "Accuracy", reliability)
    yield chart("Confidence of right and wrong answers", "Confidence", "Photos", histogram)
    yield chart(
        "Accuracy against the share answered, surest first",
        "Share answered",
        "Accuracy",
        lambda axes: axes.plot(answered / len(right), accuracy),
    )


def _size_chart(answers: Answers, classes: dict[str, metrics.ClassScores]) -> Picture:
    points = [
        (sum(label.photos for label in answers.card.labels if label.species == name), it.f1)
        for name, it in classes.items()
    ]
    return chart(
        "F1 against class size",
        "Training photos",
        "F1",
        lambda axes: axes.scatter(*zip(*points, strict=True)),
    )


def _matrix_chart(matrix: metrics.ConfusionMatrix) -> Picture:
    counts, size = np.array(matrix.counts), len(matrix.species)

    def draw(axes: Any) -> None:
        # The root keeps a single error visible beside a full diagonal.
        axes.imshow(
            np.sqrt(counts / np.maximum(counts.sum(1, keepdims=True), 1)),
            cmap="Greens",
            interpolation="none",
        )
        if size <= MOST_NAMED_TICKS:
            axes.set_xticks(range(size), matrix.species, rotation=90, fontsize=7)
            axes.set_yticks(range(size), matrix.species, fontsize=7)
            for row, column in zip(*counts.nonzero(), strict=True):
                colour = "white" if counts[row, column] * 2 > counts[row].sum() else "black"
                axes.text(
                    column, row, counts[row, column], ha="center", va="center", size=6, color=colour
                )

    inches = min(3.4 + size / 8, 10)
    return chart("Confusion matrix", "Predicted", "True", draw, (inches, inches))


def _worst_errors(answers: Answers) -> Iterator[Picture]:
    confidence = answers.probabilities.max(1)
    wrong = np.flatnonzero(~answers.right)
    for row in wrong[np.argsort(-confidence[wrong])][:WORST_ERRORS]:
        truth, prediction = (names[row] for names in answers.pairs)
        with suppress(PhotoError):  # The photos that `--add-to` remembers are not at hand.
            url = thumbnail_url(read_photo(answers.paths[row], 224), 224)
            name = Path(answers.paths[row]).name
            yield Picture(f"{truth} taken for {prediction} ({confidence[row]:.0%}), {name}", url)
