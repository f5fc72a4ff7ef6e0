"""The command that gathers photos from the web."""

from pathlib import Path
from typing import Annotated

from typer import Option

from barkid.cli import summaries
from barkid.cli.terminal import PROGRESS, finish


def gather(
    species: Annotated[
        str,
        Option(
            help="A table with a `species` column of scientific names, or a model-labelled list: "
            "central-europe, northern-europe, mediterranean, eastern-north-america or "
            "western-north-america."
        ),
    ],
    output: Annotated[Path, Option(help="The folder to fill. The same command resumes in it.")],
    per_species: Annotated[int, Option(help="The most photos of each species.")] = 150,
    encoding: Annotated[
        str | None, Option(help="The encoding of a CSV file that is not UTF-8, such as cp1252.")
    ] = None,
) -> None:
    """Download openly licensed bark photos of your region's species, to fit a model on."""
    from barkid.gathering.gather import gather

    result = gather(species, output, per_species=per_species, encoding=encoding, progress=PROGRESS)
    summaries.show_gathering(result)
    finish(not result.is_complete)
