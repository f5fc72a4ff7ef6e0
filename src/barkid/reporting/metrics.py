"""The figures that `evaluate` reports, from true and predicted species."""

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from barkid.model.graphs import Floats

TOP_K = (1, 2, 3, 5)


class ClassScores(msgspec.Struct, frozen=True):
    precision: float
    recall: float
    f1: float
    support: int


class ConfusionMatrix(msgspec.Struct, frozen=True):
    species: list[str]
    counts: list[list[int]]
    """A row for each true species, and a column for each predicted one."""


def top_k(probabilities: Floats, truths: NDArray[np.intp]) -> dict[int, float]:
    ranking = np.argsort(-probabilities, axis=1, kind="stable")
    return {k: float((ranking[:, :k] == truths[:, None]).any(1).mean()) for k in TOP_K}


def per_class(truths: list[str], answers: list[str]) -> dict[str, ClassScores]:
    """For every species that is present. One that is only predicted has no recall, and no F1."""
    species = sorted(set(truths))
    columns = precision_recall_fscore_support(
        truths, answers, labels=species, average=None, zero_division=0
    )
    return {
        name: ClassScores(float(precision), float(recall), float(f1), int(support))
        for name, precision, recall, f1, support in zip(species, *columns, strict=True)
    }


def averaged(truths: list[str], answers: list[str], average: str) -> ClassScores:
    """The `macro` or `weighted` mean of `per_class`."""
    precision, recall, f1, _ = precision_recall_fscore_support(
        truths, answers, labels=sorted(set(truths)), average=average, zero_division=0
    )
    return ClassScores(float(precision), float(recall), float(f1), len(truths))


def confusions(truths: list[str], answers: list[str]) -> ConfusionMatrix:
    species = sorted({*truths, *answers})
    if len(species) == 1:  # scikit-learn warns of this.
        return ConfusionMatrix(species, [[len(truths)]])
    return ConfusionMatrix(species, confusion_matrix(truths, answers, labels=species).tolist())
