"""The command that names a survey from a few of its trees."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from barkid.cli import surveys
from barkid.cli.models import BACKBONE_HELP, Weights
from barkid.cli.options import Force, Language, with_survey_options
from barkid.cli.terminal import PROGRESS, finish, standard_output, tell
from barkid.inventory.collector import collector_paused

if TYPE_CHECKING:
    from barkid.inventory.options import TableOptions

ASKED_AT_ONCE = 5


@with_survey_options
def suggest(
    paths: surveys.Paths,
    table: TableOptions,
    trees: Annotated[
        list[str] | None,
        Option(
            help="Which photos are one tree: folders, bursts or a table's path, such as an earlier "
            "output with names in confirmed_species. May repeat.",
            show_default="each photo is a tree",
        ),
    ] = None,
    model: Annotated[
        Path | None, Option(help="A .barkid file, or builtin, whose species to suggest too.")
    ] = None,
    output: surveys.Output = None,
    format: surveys.Format = None,
    plot_area: surveys.PlotArea = None,
    backbone: Annotated[
        str | None, Option(help=f"{BACKBONE_HELP} Not with --model.", show_default="best")
    ] = None,
    weights: Weights = None,
    top: surveys.Top = 3,
    language: Language = None,
    gap: surveys.Gap = 30,
    no_positions: surveys.NoPositions = False,
    ignore_table_positions: surveys.IgnoreTablePositions = False,
    keep_column: surveys.KeepColumn = None,
    force: Force = False,
    title: surveys.Title = None,
    publisher: surveys.Publisher = None,
    licence: surveys.Licence = None,
    contact_email: surveys.ContactEmail = None,
    description: surveys.Description = None,
) -> None:
    """Group look-alike trees, name them from the few that you have named, and say which is next."""
    with collector_paused():  # Imports leave no garbage, and are most of a later round's time.
        from barkid.model.results import Status
        from barkid.suggesting.suggest import write_suggestions
        from barkid.survey.darwin_core import Publication
        from barkid.survey.survey import SurveyOptions

        gc.freeze()

    summary = write_suggestions(
        paths,
        output or standard_output(),
        SurveyOptions(
            trees=trees,
            table=table,
            gap=gap,
            positions=surveys.positions(no_positions, ignore_table_positions),
            top=top,
            language=language,
            keep_columns=keep_column or (),
            plot_area=plot_area,
        ),
        format=format,
        model="builtin" if str(model) == "builtin" else model,
        backbone=backbone,
        weights=weights,
        publication=Publication(title, publisher, licence, contact_email, description),
        force=force,
        progress=PROGRESS,
    )
    surveys.tell_summary(summary, output, of_trees=True)
    if asked := ", ".join(summary.to_name[:ASKED_AT_ONCE]):
        is_all_named = summary.statuses[Status.IDENTIFIED] == summary.statuses.total()
        asking = "Every tree has a name. To check barkid's, name" if is_all_named else "Name"
        tell(f"{asking} these next: {asked}.")
        tell(_how_to_name(output))
    finish(summary.unreadable)


def _how_to_name(output: Path | None) -> str:
    if output and output.suffix.lower() == ".html":
        return "Open the report to see their photos and name them."
    if output and output.suffix.lower() in (".csv", ".xlsx"):
        return (
            "Type their names in the column confirmed_species, and run again with "
            f"--trees {output} and a new --output."
        )
    return "To type their names in a spreadsheet, run this with --output names.csv."
