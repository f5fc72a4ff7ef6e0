"""One run of an experiment: train or fit, answer the test photos, and keep the outcome."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from barkid.datasets.dataset import Sample
from barkid.datasets.split import write_samples
from barkid.errors import ModelError, OutputError
from barkid.experiments.costs import Cost, cost_of_graph, cost_of_network
from barkid.files import write_bytes
from barkid.inventory.trees import OTHER
from barkid.learning.fit import NO_BANK, fit
from barkid.model.runtime import load
from barkid.progress import Progress
from barkid.training.convergence import has_converged
from barkid.training.learn import learn
from barkid.training.networks import build_network
from barkid.training.recipe import Recipe


@dataclass(frozen=True)
class Run:
    name: str
    samples: Sequence[Sample]
    method: Recipe | str
    """A recipe to train by, or a backbone to fit on."""
    measure_latency: bool = False
    obstacle: str | None = None
    """Why it cannot be run on this data."""

    @property
    def identity(self) -> str:
        rows = [(Path(it.path).parts[-2:], it.label, it.split) for it in self.samples]
        return hashlib.sha256(repr((self.method, rows)).encode(errors="replace")).hexdigest()


class Outcome(msgspec.Struct, frozen=True):
    name: str
    identity: str = ""
    problem: str | None = None
    """Starts with `not run` or `failed`."""
    truths: list[str] = []
    predictions: list[str] = []
    """By label, from the network's own head, as the papers count."""
    training_accuracy: float | None = None
    cost: Cost = Cost()
    epochs: int | None = None
    side: int | None = None
    seconds: float | None = None
    hardware: str | None = None
    """What trained it. A study may be begun on one machine and finished on another."""

    @property
    def right(self) -> np.typing.NDArray[np.bool_]:
        return np.asarray(np.array(self.truths) == np.array(self.predictions))

    @property
    def accuracy(self) -> float | None:
        return None if self.problem else float(self.right.mean())

    @property
    def has_converged(self) -> bool:
        """False only where a network was trained, and plainly has not."""
        return self.training_accuracy is None or has_converged(self.training_accuracy)


def finished(run: Run, folder: Path) -> Outcome | None:
    if not (file := folder / "outcome.json").exists():
        return None
    outcome = msgspec.json.decode(file.read_bytes(), type=Outcome)
    if outcome.identity != run.identity:
        raise OutputError(f"{folder} holds a run with other data or settings: name another folder.")
    return outcome


def carry_out(run: Run, folder: Path, device: str, progress: Progress) -> Outcome:
    """A run that fails is an outcome too, but is not kept, so the next attempt tries it again."""
    if run.obstacle:
        return Outcome(run.name, problem=f"not run: {run.obstacle}")
    started = time.perf_counter()
    try:
        if isinstance(run.method, str):
            outcome = _fit(run, run.method, folder, progress)
        else:
            outcome = _train(run, run.method, folder, device, progress)
    except ModelError as error:
        return Outcome(run.name, problem=f"not run: {error}")
    except Exception as error:  # One network's fault must not lose the others' hours.
        return Outcome(run.name, problem=f"failed: {type(error).__name__}: {error}")
    if outcome.problem:
        return outcome
    seconds = round(time.perf_counter() - started, 1)
    outcome = msgspec.structs.replace(outcome, identity=run.identity, seconds=seconds)
    write_bytes(folder / "outcome.json", msgspec.json.encode(outcome))
    return outcome


def _train(run: Run, recipe: Recipe, folder: Path, device: str, progress: Progress) -> Outcome:
    try:
        learned = learn(run.samples, folder, recipe, device=device, progress=progress)
    except ModelError as error:
        if not run.measure_latency:
            raise
        return _without_weights(run, recipe, error)
    tests = [entry for entry in learned.entries if entry.sample.split == "test"]
    return Outcome(
        run.name,
        truths=[entry.sample.label for entry in tests],
        predictions=learned.predict(tests),
        training_accuracy=learned.training_accuracy(),
        cost=cost_of_network(learned.network, recipe.network.size, timed=run.measure_latency),
        epochs=len(learned.trainer.history),
        side=recipe.network.size,
        hardware=str(learned.trainer.hardware),
    )


def _without_weights(run: Run, recipe: Recipe, error: ModelError) -> Outcome:
    """What a network costs does not depend on its weights."""
    classes, side = len({sample.label for sample in run.samples}), recipe.network.size
    cost = cost_of_network(build_network(classes, recipe.network, download=False), side, timed=True)
    return Outcome(run.name, problem=f"not run: {error}", cost=cost, side=side)


def _fit(run: Run, backbone: str, folder: Path, progress: Progress) -> Outcome:
    """Without the bank of other barks, which was made from BarkVN-50's own photos."""
    write_samples(table := folder / "data.csv", [(it, it.split) for it in run.samples], "split")
    model = load(
        fit(
            table,
            folder / "model.barkid",
            backbone=backbone,
            bank=NO_BANK,
            force=True,
            progress=progress,
        ).path
    )
    tests = [sample for sample in run.samples if sample.split == "test"]
    results = model.identify(sample.path for sample in tests)
    answered = [pair for pair in zip(tests, results, strict=True) if not pair[1].error]
    return Outcome(
        run.name,
        truths=[sample.label for sample, _ in answered],
        predictions=[it.candidates[0].label if it.candidates else OTHER for _, it in answered],
        cost=cost_of_graph(model.file.backbone, model.side),
        side=model.side,
    )
