"""`barkid train`. Importing this does not import PyTorch, so its absence gets a clear message."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from barkid.datasets.dataset import load_dataset
from barkid.errors import OutputError
from barkid.files import PathLike
from barkid.inventory.frames import Table, as_table
from barkid.inventory.options import TableOptions
from barkid.inventory.read import named_files
from barkid.learning.extras import require_pytorch
from barkid.outputs import reserve
from barkid.progress import QUIET, SILENT, Progress
from barkid.reporting.document import PAGE, check_tables
from barkid.training.recipe import load_recipe

if TYPE_CHECKING:
    from barkid.training.finish import TrainResult


def train(
    data: Table,
    output: PathLike,
    *,
    recipe: PathLike = "barknet-lite",
    overrides: Iterable[str] = (),
    names: Table | None = None,
    device: str = "auto",
    table: TableOptions | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> "TrainResult":  # noqa: UP037 (unquoted, it would break `inspect.signature`)
    """Train a network, or resume the run that `output` holds."""
    data, names = as_table(data), as_table(names)
    settings = load_recipe(str(recipe), overrides)
    require_pytorch()
    from barkid.training.finish import finish
    from barkid.training.learn import learn

    progress = progress if is_leader() else SILENT
    folder, inputs = Path(output), [*named_files(data, table), *([Path(names)] if names else [])]
    if folder.is_file():
        raise OutputError(f"{folder} is a file: name a folder for the run.")
    check_tables(folder, inputs, force=True)  # The run's folder knows whether a report is its own.
    with reserve(folder / PAGE) if is_leader() else nullcontext():
        learned = learn(
            load_dataset(data, table, progress).samples,
            folder,
            settings,
            device=device,
            progress=progress,
            names=names,
            encoding=table.encoding if table else None,
            force=force,
        )
        return learned.trainer.group.from_leader(lambda: finish(learned, progress))


def is_leader() -> bool:
    """Under torchrun, one process speaks for all."""
    return os.environ.get("RANK", "0") == "0"
