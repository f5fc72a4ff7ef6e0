"""The command that names a survey from a few of its trees."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from barkid.cli.options import Force, Language, with_survey_options
from barkid.cli.terminal import PROGRESS, finish, standard_output, tell
from barkid.text import count

if TYPE_CHECKING:
    from barkid.inventory.options import TableOptions

ASKED_AT_ONCE = 5


@with_survey_options
def suggest(
    paths: Annotated[list[Path], Argument(help="Photos, or folders of them.")],
    table: "TableOptions",
    trees: Annotated[
        list[str] | None,
        Option(
            help="folders, bursts or a table's path, such as an earlier output with names in "
            "confirmed_species. May repeat.",
            show_default="each photo is a tree",
        ),
    ] = None,
    model: Annotated[
        Path | None, Option(help="A .barkid file, or builtin, whose species to suggest too.")
    ] = None,
    output: Annotated[
        Path | None, Option(help="A file to write; its ending sets the format.")
    ] = None,
    format: Annotated[str | None, Option(help="As for identify, such as csv or jsonl.")] = None,
    backbone: Annotated[
        str | None, Option(help="As for fit, if there is no --model.", show_default="best")
    ] = None,
    weights: Annotated[
        Path | None, Option(help="A folder with the backbone's weights, in place of a download.")
    ] = None,
    top: Annotated[int, Option(min=1, help="How many candidates to list.")] = 3,
    language: Language = None,
    gap: Annotated[float, Option(min=0, help="The pause in seconds that ends a burst.")] = 30,
    plot_area: Annotated[
        float | None, Option(help="Each plot's area in square metres, for values per hectare.")
    ] = None,
    no_positions: Annotated[
        bool, Option("--no-positions", help="Leave positions out, as for protected species.")
    ] = False,
    ignore_table_positions: Annotated[
        bool, Option("--ignore-table-positions", help="Take positions from the photos alone.")
    ] = False,
    keep_column: Annotated[
        list[str] | None,
        Option(help="With --no-positions or dwca: keep this column of your table. May repeat."),
    ] = None,
    force: Force = False,
) -> None:
    """Group look-alike trees, name them from the few that you have named, and say which is next."""
    from barkid.model.results import Status
    from barkid.suggesting.suggest import write_suggestions
    from barkid.survey.survey import SurveyOptions

    summary = write_suggestions(
        paths,
        output or standard_output(),
        SurveyOptions(
            trees=trees,
            table=table,
            gap=gap,
            positions="none" if no_positions else "photos" if ignore_table_positions else "table",
            top=top,
            language=language,
            keep_columns=keep_column or (),
            plot_area=plot_area,
        ),
        format=format,
        model="builtin" if str(model) == "builtin" else model,
        backbone=backbone,
        weights=weights,
        force=force,
        progress=PROGRESS,
    )
    statuses = summary.statuses
    tally = ", ".join(f"{statuses[status]:,} {status}" for status in Status if statuses[status])
    tell(
        f"{count(statuses.total(), 'tree')}{tally and ': '}{tally}."
        + (f" Wrote {output}." if output else "")
    )
    if summary.unreadable:
        tell(f"{count(summary.unreadable, 'file')} missing or unreadable: see the trees' warnings.")
    if summary.to_name:
        tell(f"Name these next: {', '.join(summary.to_name[:ASKED_AT_ONCE])}.")
        tell(_how_to_name(output))
    finish(summary.unreadable)


def _how_to_name(output: Path | None) -> str:
    if output and output.suffix.lower() in (".csv", ".xlsx"):
        return (
            "Type their names in the column confirmed_species, and run again with "
            f"--trees {output} and a new --output."
        )
    return "To type their names in a spreadsheet, run this with --output names.csv."
