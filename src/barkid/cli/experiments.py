"""The command that runs the papers' studies."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from barkid.cli.options import Device, Overrides, with_table_options
from barkid.cli.terminal import PROGRESS, finish, show, show_report_table

if TYPE_CHECKING:
    from barkid.inventory.options import TableOptions

MOST_ROWS_SHOWN = 30


@with_table_options
def experiment(
    name: Annotated[
        str,
        Argument(
            help="seeds, backbones, deploy, transfer, ablation, explain, crossval or leakage."
        ),
    ],
    data: Annotated[list[Path], Argument(help="Labelled photos; `transfer` takes several sets.")],
    table: TableOptions,
    output: Annotated[Path, Option(help="Its folder. The same command goes on from it.")],
    budget: Annotated[str, Option(help="smoke, quick or paper.")] = "quick",
    only: Annotated[list[str] | None, Option(help="Do only this run now; may repeat.")] = None,
    overrides: Overrides = None,
    device: Device = "auto",
    paper: Annotated[
        int, Option(min=1, max=2, help="backbones, leakage: whose list or recipe.")
    ] = 1,
    sweep_epochs: Annotated[
        list[int] | None, Option(min=1, help="crossval: also train for so many epochs; may repeat.")
    ] = None,
    other_source: Annotated[
        Path | None, Option(help="crossval: also test on these photos.")
    ] = None,
    model: Annotated[
        str | None, Option(help="explain, deploy: a trained model, or builtin.")
    ] = None,
) -> None:
    """Run one of the two papers' studies, and write its tables and figures. Needs PyTorch."""
    import barkid
    from barkid.reporting.document import Table

    options = barkid.ExperimentOptions(
        overrides or (), only or (), device, table, paper, sweep_epochs or (), other_source, model
    )
    result = barkid.experiment(
        name, data, output, budget=budget, options=options, progress=PROGRESS
    )
    for part in result.report.parts:
        if isinstance(part, Table) and len(part.rows) <= MOST_ROWS_SHOWN:
            show_report_table(part)
    show(f"Wrote {result.path}. {result.report.warning}".strip())
    finish(result.failed)
