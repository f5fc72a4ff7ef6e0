"""What a user can change about an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass

from barkid.files import PathLike
from barkid.inventory.options import TableOptions


@dataclass(frozen=True)
class ExperimentOptions:
    overrides: Sequence[str] = ()
    """Changes to every run's recipe, after the budget's."""
    only: Sequence[str] = ()
    """Names of the runs to do now."""
    device: str = "auto"
    table: TableOptions | None = None
    paper: int = 1
    """`backbones` and `leakage`: whose list or recipe."""
    sweep_epochs: Sequence[int] = ()
    other_source: PathLike | None = None
    """`crossval`: its two further tests."""
    model: PathLike | None = None
    """`explain` and `deploy`: a trained BarkNet-Lite, or `builtin`, in place of training one."""
