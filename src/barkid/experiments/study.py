"""What every experiment is given, and what they all put in a report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, stdev
from typing import Any, cast

from barkid.datasets.dataset import Sample, load_dataset
from barkid.datasets.split import By, divide
from barkid.errors import DataError
from barkid.experiments.budgets import Budget, within_budget
from barkid.experiments.options import ExperimentOptions
from barkid.experiments.runs import Outcome, Run
from barkid.files import PathLike
from barkid.photos.photo import Split
from barkid.progress import SILENT, Progress
from barkid.reporting import metrics
from barkid.reporting.document import Cell, Gallery, Table, percent
from barkid.training.recipe import BARKNET, Recipe, load_recipe

PAPERS_SHARES = {"train": 0.7, "test": 0.15, "val": 0.15}


@dataclass(frozen=True)
class Setting:
    data: Sequence[Path]
    folder: Path
    budget: Budget
    options: ExperimentOptions
    progress: Progress

    def samples(self, data: PathLike | None = None) -> list[Sample]:
        if data is None and len(self.data) > 1:
            raise DataError("Only `transfer` takes several data sets.")
        loaded = load_dataset(data or self.data[0], self.options.table, self.progress)
        return within_budget(loaded.samples, self.budget)

    def with_split(self, data: PathLike | None = None) -> list[Sample]:
        """The data's own split if it has test rows, or else the first paper's."""
        samples = self.samples(data)
        return samples if any(it.split == "test" for it in samples) else split(samples, "photo")

    def recipe(self, name: str, samples: Sequence[Sample], *changes: str) -> Recipe:
        """The budget cuts what the experiment asks for, and the user has the last word."""
        architecture = load_recipe(name, [*changes, *self.options.overrides]).network.architecture
        cuts = self.budget.cuts(architecture, sum(sample.is_training for sample in samples))
        if name == BARKNET:  # It comes first, so that an ablation can take mixing away.
            changes = (*self.budget.augmentation, *changes)
        if name == architecture == BARKNET:
            name = self.budget.barknet_recipe
        if self.budget.name == "smoke" and load_recipe(name, changes).resampling.photos_per_class:
            cuts = (*cuts, "resampling.photos_per_class=24")
        return load_recipe(name, [*changes, *cuts, *self.options.overrides])


@dataclass(frozen=True)
class Study:
    title: str
    runs: list[Run]
    report: Callable[[dict[str, Outcome]], list[Table | Gallery]]


def split(samples: Sequence[Sample], by: By) -> list[Sample]:
    divided, _ = divide(samples, by, PAPERS_SHARES, seed=42, folds=False, progress=SILENT)
    # Training keeps a tree's photos together wherever it is told of trees; these splits must not.
    return [
        replace(sample, split=cast(Split, part), tree=sample.tree if by == "auto" else None)
        for sample, part in divided
    ]


def outcomes_table(
    outcomes: Mapping[str, Outcome], extra: Mapping[str, Callable[[Outcome], Any]] | None = None
) -> Table:
    def f1(average: str) -> Callable[[Outcome], Cell]:
        return lambda it: (
            None if it.problem else percent(metrics.averaged(it.truths, it.predictions, average).f1)
        )

    columns: dict[str, Callable[[Outcome], Cell]] = {
        "Run": lambda it: it.name,
        "Accuracy %": lambda it: percent(it.accuracy),
        "Macro F1 %": f1("macro"),
        "Weighted F1 %": f1("weighted"),
        **(extra or {}),
        "On training photos %": lambda it: percent(it.training_accuracy),
        "Test photos": lambda it: len(it.truths) or None,
        "Epochs": lambda it: it.epochs,
        "Pixels": lambda it: it.side,
        "Note": lambda it: it.problem or (None if it.has_converged else "not converged"),
    }
    rows = [[read(outcome) for read in columns.values()] for outcome in outcomes.values()]
    return Table("runs", "Runs, on test photos", list(columns), rows)


def spread_table(name: str, outcomes: Sequence[Outcome], published: str) -> Table:
    accuracies = [it.accuracy for it in outcomes if it.accuracy is not None]
    row = [
        len(accuracies),
        percent(mean(accuracies)) if accuracies else None,
        percent(stdev(accuracies)) if len(accuracies) > 1 else None,
        published,
    ]
    return Table(name, f"Over {name}", ["Runs", "Mean accuracy %", "Deviation", "Published"], [row])


def millions(number: int | None) -> float | None:
    return number and round(number / 1e6, 3)
