"""What `identify` and `suggest` share: most of their options, and their summary."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from barkid.cli.terminal import tell
from barkid.text import count

if TYPE_CHECKING:
    from barkid.survey.output import SurveySummary
    from barkid.survey.survey import Positions

Paths = Annotated[list[Path], Argument(help="Photos, folders of them, or the field app's zips.")]
Output = Annotated[Path | None, Option(help="A file to write; its ending sets the format.")]
Format = Annotated[str | None, Option(help="table, csv, jsonl, geojson, xlsx, kml, dwca or html.")]
PlotArea = Annotated[
    float | None,
    Option(metavar="M2", help="Each plot's area in square metres, for values per hectare."),
]
Top = Annotated[int, Option(min=1, help="How many candidates to list.")]
Gap = Annotated[float, Option(min=0, help="The pause in seconds that ends a burst.")]
NoPositions = Annotated[
    bool, Option("--no-positions", help="Leave positions out, as for protected species.")
]
IgnoreTablePositions = Annotated[
    bool, Option("--ignore-table-positions", help="Take positions from the photos alone.")
]
KeepColumn = Annotated[
    list[str] | None,
    Option(help="With --no-positions or dwca: keep this column of your table. May repeat."),
]

_PUBLISHING = "Publishing (dwca)"
Title = Annotated[str | None, Option(help="The survey's title.", rich_help_panel=_PUBLISHING)]
Publisher = Annotated[str | None, Option(help="Your organisation.", rich_help_panel=_PUBLISHING)]
Licence = Annotated[
    str | None,
    Option("--licence", "--license", help="CC0, CC-BY or CC-BY-NC.", rich_help_panel=_PUBLISHING),
]
ContactEmail = Annotated[
    str | None, Option(help="An address for questions about the data.", rich_help_panel=_PUBLISHING)
]
Description = Annotated[
    str | None,
    Option(help="A few sentences on what the survey covers.", rich_help_panel=_PUBLISHING),
]


def positions(no_positions: bool, ignore_table_positions: bool) -> Positions:
    """What the two flags mean together."""
    return "none" if no_positions else "photos" if ignore_table_positions else "table"


def tell_summary(summary: SurveySummary, output: Path | None, *, of_trees: bool) -> None:
    """How many rows have each status, and how many files failed."""
    from barkid.model.results import Status

    statuses = summary.statuses
    tally = ", ".join(f"{statuses[status]:,} {status}" for status in Status if statuses[status])
    tell(
        f"{count(statuses.total(), 'tree' if of_trees else 'photo')}{tally and ': '}{tally}."
        + (f" Wrote {output}." if output else "")
    )
    if of_trees and summary.unreadable:
        tell(f"{count(summary.unreadable, 'file')} missing or unreadable: see the trees' warnings.")
