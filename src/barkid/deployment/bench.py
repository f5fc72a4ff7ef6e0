"""`barkid bench`: each form of a model, by runtime and thread count, on this machine."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from barkid.datasets.scan import Unreadable
from barkid.deployment import timing
from barkid.deployment.conversion import PRECISIONS, Converted, Converter
from barkid.deployment.runtimes import RUNTIMES
from barkid.deployment.trial_photos import drawn_photos, labelled_photos
from barkid.errors import BarkidError, DataError, ModelError
from barkid.files import PathLike
from barkid.inventory.frames import DataFrame, as_table
from barkid.inventory.options import TableOptions
from barkid.model.runtime import Model, as_model
from barkid.parallel import core_count
from barkid.progress import QUIET, Progress
from barkid.reporting.document import Cell, Table, percent

TIMED_RUNS = 100
USUAL_THREADS = (1, 2, 4)


class Timing(msgspec.Struct, frozen=True):
    format: str
    precision: str
    runtime: str
    threads: int
    latency_ms: float
    deviation_ms: float
    """Between the repeats."""
    start_up_ms: int
    """Importing the runtime, loading the file and the first photo."""
    peak_memory_mb: int | None
    """Of the whole process. Not measured on Windows."""
    size_mb: float
    network_mb: float
    accuracy: float | None
    agreement: float | None


class Benchmark(msgspec.Struct, frozen=True):
    model: str
    method: str
    timings: list[Timing]
    not_run: list[str]
    unreadable: list[Unreadable]

    def table(self) -> Table:
        header = ["Runtime", "Precision", "Threads", "ms", "±", "Start ms", "Peak MB"]
        header += ["File MB", "Network MB", "Accuracy %", "Agreement %"]
        rows: list[list[Cell]] = [
            [
                *(it.runtime, it.precision, it.threads, it.latency_ms, it.deviation_ms),
                *(it.start_up_ms, it.peak_memory_mb, it.size_mb, it.network_mb),
                *(percent(it.accuracy), percent(it.agreement)),
            ]
            for it in self.timings
        ]
        return Table("forms", "One photo at a time", header, rows)


def bench(
    model: Model | PathLike | None = None,
    *,
    data: PathLike | DataFrame | None = None,
    threads: Sequence[int] = (),
    runs: int = TIMED_RUNS,
    table: TableOptions | None = None,
    progress: Progress = QUIET,
) -> Benchmark:
    """Without `data` there is no accuracy, and drawn pictures set the ranges for int8."""
    data = as_table(data)
    threads = threads or [number for number in USUAL_THREADS if number <= core_count()]
    if min(*threads, runs) < 1:
        raise DataError("Threads and runs must be at least 1.")
    loaded = as_model(model)
    photos = labelled_photos(loaded, data, table, progress) if data else drawn_photos(loaded.side)
    converter = Converter(loaded, photos, progress)
    timings: list[Timing] = []
    not_run = []
    for to in RUNTIMES:
        try:
            for precision in ["dynamic"] if converter.is_quantised else PRECISIONS:
                progress.status(f"Timing {to} in {precision}.")
                timings += _time(converter.convert(to, precision), to, threads, loaded.side, runs)
        except BarkidError as error:
            not_run.append(f"{to}: {error}")
    method = f"{timing.WARM_UPS} warm-ups, then {timing.REPEATS} repeats of {runs} runs."
    if data:
        method += f" Accuracy is on {len(photos.checking):,} {photos.origin}."
    return Benchmark(loaded.card.name, method, timings, not_run, photos.unreadable)


def _time(
    form: Converted, to: str, threads: Sequence[int], side: int, runs: int
) -> Iterator[Timing]:
    accuracy = form.comparison.export.accuracy
    facts = {
        "format": to,
        "precision": form.precision,
        "size_mb": round(len(form.content) / 1e6, 2),
        "network_mb": round(form.network_bytes / 1e6, 2),
        "accuracy": accuracy,
        "agreement": None if accuracy is None else form.comparison.agreement,
    }
    with TemporaryDirectory(prefix="barkid-") as folder:
        (file := Path(folder, "form")).write_bytes(form.content)
        for runtime in RUNTIMES[to]:
            for number in threads:
                arguments = map(str, (runtime, file, number, side, runs))
                command = [sys.executable, "-m", timing.__name__, *arguments]
                done = subprocess.run(command, capture_output=True, text=True, errors="replace")
                if done.returncode:
                    raise ModelError(f"{runtime} failed: {done.stderr.strip()[-300:]}")
                setting = {"runtime": runtime, "threads": number}
                yield msgspec.convert(facts | setting | msgspec.json.decode(done.stdout), Timing)
