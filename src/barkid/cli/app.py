"""The `barkid` command, and its exit codes."""

import gc
import io
import os
import sys
import warnings
from typing import Annotated

import typer

from barkid.cli import data, deployment, experiments, gather, identify, models, studio, suggest
from barkid.cli.terminal import show, tell
from barkid.errors import BarkidError
from barkid.version import __version__

COULD_NOT_RUN = 2

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
data_app = typer.Typer(no_args_is_help=True, help="Check a data set, or split it.")
for command in (
    studio.studio,
    identify.demo,
    identify.identify,
    suggest.suggest,
    gather.gather,
    models.fit,
    models.evaluate,
    models.learning_curve,
    identify.explain,
    models.info,
    deployment.export,
    deployment.serve,
    deployment.bench,
    models.train,
    experiments.experiment,
):
    app.command()(command)
for command in (data.check, data.split):
    data_app.command()(command)
app.add_typer(data_app, name="data")


def _show_version(wanted: bool) -> None:
    if wanted:
        show(f"barkid {__version__}")
        raise typer.Exit


@app.callback()
def _barkid(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Name trees from photos of their bark, offline."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A Windows pipe would otherwise refuse Bengali.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # What matters about a photo is in its row; Pillow's own remarks name no file.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        app(prog_name="barkid")
    except (BarkidError, OSError, MemoryError) as error:
        if isinstance(error.__cause__ or error, BrokenPipeError):
            os._exit(COULD_NOT_RUN)
        tell(f"Error: {str(error) or 'out of memory'}")
        sys.exit(COULD_NOT_RUN)
    finally:
        # Sweeping every module on the way out would take a tenth of a short run. But PyTorch's
        # Triton prints a page of leaks unless it is swept.
        if "triton" not in sys.modules:
            gc.freeze()
