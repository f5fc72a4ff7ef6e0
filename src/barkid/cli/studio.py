"""The command that opens the studio."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from barkid.cli.terminal import PROGRESS


def studio(
    folder: Annotated[
        Path | None,
        Argument(
            help="The project's folder, which may hold its photos too. It is made if need be."
        ),
    ] = None,
    model: Annotated[
        Path | None, Option(help="A model whose species the suggestions should know too.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    no_browser: Annotated[
        bool, Option("--no-browser", help="Only print the address of the page.")
    ] = False,
) -> None:
    """Do the whole job in a browser: add photos, name a few trees, and get the results."""
    import barkid

    barkid.open_studio(folder, model=model, port=port, browser=not no_browser, progress=PROGRESS)
