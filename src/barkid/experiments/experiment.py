"""`barkid experiment`: plan a study, do its unfinished runs, and write its report."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from barkid.errors import DataError, OutputError
from barkid.experiments.budgets import BUDGETS
from barkid.experiments.options import ExperimentOptions
from barkid.files import PathLike, as_paths, write_bytes
from barkid.learning.extras import require_pytorch
from barkid.progress import QUIET, Progress
from barkid.reporting.document import PAGE, Report
from barkid.text import count, some
from barkid.training.convergence import not_converged

if TYPE_CHECKING:
    from barkid.experiments.runs import Outcome, Run
    from barkid.experiments.study import Setting, Study

NAMES = ("seeds", "backbones", "deploy", "transfer", "ablation", "explain", "crossval", "leakage")
OF_ONE_MODEL = {
    "explain": "The maps then take about a second a photo.",
    "deploy": "The timings then take a few minutes.",
}
# Validation, decoding and checkpoints, beside the training steps that are timed.
OVERHEAD = 1.1


@dataclass(frozen=True)
class ExperimentResult:
    path: Path
    report: Report
    failed: list[str]


def experiment(
    name: str,
    data: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    budget: str = "quick",
    options: ExperimentOptions | None = None,
    progress: Progress = QUIET,
) -> ExperimentResult:
    """Run one of the papers' studies, or resume the one that `output` holds."""
    if name not in NAMES or budget not in BUDGETS:
        raise DataError(f"The experiments are {some(NAMES, 9)}, and the budgets {some(BUDGETS)}.")
    require_pytorch()
    from barkid.experiments import deploy, explanations, first_paper, second_paper
    from barkid.experiments.study import Setting
    from barkid.training.hardware import choose_hardware

    setting = Setting(
        as_paths(data), Path(output), BUDGETS[budget], options or ExperimentOptions(), progress
    )
    note = f"Budget: {budget}. Data: {some(it.resolve().name for it in setting.data)}."
    given = setting.options.model if name in OF_ONE_MODEL else None
    trained_on = {str(choose_hardware(setting.options.device))}
    _claim(setting.folder, f"{name} {budget}")
    failed, warning = [], setting.budget.warning
    if name in OF_ONE_MODEL:
        progress.status(f"{_reference_estimate(setting)} {OF_ONE_MODEL[name]}")
    if name == "explain":
        title, parts = "Explanations (E6)", explanations.explanations(setting)
    elif name == "deploy":
        title, parts = "Deployment (E3)", deploy.deploy(setting)
    else:
        study = getattr(second_paper if name in ("crossval", "leakage") else first_paper, name)(
            setting
        )
        outcomes = _do_runs(study, setting)
        title, parts = study.title, study.report(outcomes)
        trained_on = {it.hardware for it in outcomes.values() if it.hardware}
        failed = [it.name for it in outcomes.values() if (it.problem or "").startswith("failed")]
        if unconverged := [it.name for it in outcomes.values() if not it.has_converged]:
            warning = warning or not_converged(some(unconverged, len(unconverged)))
    if given:
        note += f" Model: {Path(given).name}."
    elif trained_on:
        note += f" Trained on {' and on '.join(sorted(trained_on))}."
    report = Report(title, [note], parts, warning)
    return ExperimentResult(report.write(setting.folder), report, failed)


def _claim(folder: Path, job: str) -> None:
    marker = folder / "experiment.txt"
    earlier = marker.read_text(encoding="utf-8").strip() if marker.is_file() else None
    if earlier != job and (earlier or (folder / PAGE).exists()):
        raise OutputError(f"{folder} holds {earlier or 'another report'}: name another folder.")
    write_bytes(marker, f"{job}\n".encode())


def _do_runs(study: Study, setting: Setting) -> dict[str, Outcome]:
    from barkid.experiments.runs import Outcome, carry_out, finished

    names, only = [run.name for run in study.runs], setting.options.only
    if unknown := set(only) - set(names):
        raise DataError(f"No run {some(sorted(unknown))}. The runs: {some(names, 20)}.")
    folders = {name: setting.folder / "runs" / name for name in names}
    outcomes = {run.name: finished(run, folders[run.name]) for run in study.runs}
    due = [run for run in study.runs if not outcomes[run.name] and (not only or run.name in only)]
    done = sum(map(bool, outcomes.values()))
    setting.progress.status(
        f"{count(len(due), 'run')} to do, {done} finished. {_estimate(due, setting)}"
    )
    for run in due:
        setting.progress.status(f"Run {run.name}")
        outcome = outcomes[run.name] = carry_out(
            run, folders[run.name], setting.options.device, setting.progress
        )
        if outcome.problem:
            setting.progress.notice(f"{run.name}: {outcome.problem}")
    return {
        name: it or Outcome(name, problem="not run: not chosen") for name, it in outcomes.items()
    }


def _estimate(runs: list[Run], setting: Setting) -> str:
    from barkid.experiments.costs import seconds_per_photo

    seconds = 0.0
    for run in runs:
        if isinstance(recipe := run.method, str) or run.obstacle:
            continue
        training = [sample.label for sample in run.samples if sample.is_training]
        photos = recipe.resampling.photos_per_class * len(set(training)) or len(training)
        each = seconds_per_photo(recipe.network, recipe.batch_size, setting.options.device)
        sides = map(recipe.side_in, range(1, recipe.epochs + 1))
        whole_epochs = sum((side / recipe.network.size) ** 2 for side in sides)
        seconds += OVERHEAD * whole_epochs * photos * each
    if not seconds:
        return "Nothing needs training."
    time = (
        f"{seconds / 3600:.1f} hours"
        if seconds > 5400
        else count(max(1, round(seconds / 60)), "minute")
    )
    return f"Estimated training time: {time}, or less if runs stop early or can't be had."


def _reference_estimate(setting: Setting) -> str:
    from barkid.experiments.runs import Run

    if setting.options.model:
        return _estimate([], setting)
    samples = setting.with_split()
    return _estimate([Run("reference", samples, setting.recipe("barknet-lite", samples))], setting)
