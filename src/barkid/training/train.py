"""`barkid train`. Importing this does not import PyTorch, so its absence gets a clear message."""

import os
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from barkid.datasets.dataset import load_dataset
from barkid.datasets.layout import TableOptions
from barkid.errors import BarkidError
from barkid.files import PathLike
from barkid.progress import QUIET, SILENT, Progress
from barkid.training.recipe import load_recipe

if TYPE_CHECKING:
    from barkid.training.finish import TrainResult


def train(
    data: PathLike,
    output: PathLike,
    *,
    recipe: PathLike = "barknet-lite",
    overrides: Iterable[str] = (),
    names: PathLike | None = None,
    device: str = "auto",
    table: TableOptions | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> "TrainResult":
    """Train a network, or resume the run that `output` holds."""
    settings = load_recipe(str(recipe), overrides)
    require_pytorch()
    from barkid.training.finish import finish
    from barkid.training.learn import learn

    progress = progress if is_leader() else SILENT
    samples = load_dataset(data, table, progress)
    learned = learn(
        samples, Path(output), settings, device=device, progress=progress, names=names, force=force
    )
    return learned.trainer.group.from_leader(lambda: finish(learned, progress))


def require_pytorch() -> None:
    if not all(map(find_spec, ("torch", "timm", "onnxscript", "tomli_w"))):
        raise BarkidError('Training needs PyTorch: in barkid\'s folder, pip install ".[train]"')


def is_leader() -> bool:
    """Under torchrun, one process speaks for all."""
    return os.environ.get("RANK", "0") == "0"
