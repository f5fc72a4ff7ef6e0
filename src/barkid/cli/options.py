"""Options that several commands share."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Data = Annotated[
    Path,
    Argument(
        help="Photos whose species you know: a folder with a folder for each species, a table "
        "with `path` and `label` columns, a studio project, or the field app's zips."
    ),
]
ModelPath = Annotated[
    Path | None,
    Option("--model", help="The model to use: a .barkid file.", show_default="built-in"),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Force = Annotated[bool, Option("--force", help="Replace an earlier result.")]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda-graphs or mps.")]
Overrides = Annotated[
    list[str] | None, Option("--set", help="Change a setting of the recipe: KEY=VALUE.")
]
Language = Annotated[str | None, Option(help="The language of common names, as a code: en, bn.")]
Names = Annotated[Path | None, Option(help="A table of each label's scientific and common names.")]


def _table_option(
    flag: str, kind: Any, help: str, panel: str = "Reading tables and folders"
) -> Any:
    return Annotated[kind | None, Option(flag, help=help, rich_help_panel=panel)]


_stand_option = partial(_table_option, panel="Reading diameters, plots and surveys")


_TABLE_OPTIONS = {
    "photos": _table_option("--photos", list[Path], "A folder in which to look up file names."),
    "photo_columns": _table_option("--photo-column", list[str], "A column of photos; may repeat."),
    "tree_columns": _table_option(
        "--tree-column", list[str], "The column that names a tree; repeat it for plot and number."
    ),
    "first_photo_column": _table_option(
        "--first-photo-column", str, "The column with the number of each tree's first photo."
    ),
    "last_photo_column": _table_option(
        "--last-photo-column", str, "The column with the number of each tree's last photo."
    ),
    "folder_column": _table_option(
        "--folder-column", str, "The column that names the folder of each row's photo numbers."
    ),
    "label_column": _table_option("--label-column", str, "The column with a person's species."),
    "child_table": _table_option(
        "--child-table", Path, "A second table, with a row for each photo."
    ),
    "join": _table_option(
        "--join", str, "The columns that tie the two tables: CHILD_COLUMN=PARENT_COLUMN."
    ),
    "sheet": _table_option("--sheet", str, "Which sheet of an xlsx file to read."),
    "encoding": _table_option(
        "--encoding", str, "The encoding of a CSV file that is not UTF-8, such as cp1252."
    ),
    "tree_depth": _table_option("--tree-depth", int, "How many levels of folders name a tree."),
}
_SURVEY_OPTIONS = {
    "position_columns": _table_option(
        "--position-column",
        list[str],
        "The column of positions. If there are two, give it twice: latitude, then longitude.",
    ),
    "date_column": _table_option("--date-column", str, "The column with the day of the visit."),
    "date_order": _table_option("--date-order", str, "dmy or mdy, for dates such as 01/02/2026."),
    "diameter_columns": _stand_option(
        "--diameter-column", list[str], "The column of diameters; repeat it for each stem."
    ),
    "girth_columns": _stand_option(
        "--girth-column", list[str], "The column of girths; repeat it for each stem."
    ),
    "diameter_unit": _stand_option(
        "--diameter-unit", str, "cm, mm, m, in or ft, where the header does not say."
    ),
    "decimal_mark": _stand_option(
        "--decimal-mark", str, "comma if a diameter of 12,15 is one stem; point if it is two."
    ),
    "plot_columns": _stand_option(
        "--plot-column", list[str], "The column that names a plot; repeat it for site and plot."
    ),
    "plot_area_column": _stand_option("--plot-area-column", str, "The column of plots' areas."),
    "plot_area_unit": _stand_option(
        "--plot-area-unit", str, "m2, ha or ac, where that column's header does not say."
    ),
    "survey_column": _stand_option("--survey-column", str, "The column that names a survey."),
    "one_survey": _stand_option(
        "--one-survey", bool, "Add up all the tables, as when each crew has its own sheet."
    ),
}


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `table` parameter into the options that make up a `TableOptions`."""
    return _with_options(command, _TABLE_OPTIONS)


def with_survey_options(command: Callable[..., None]) -> Callable[..., None]:
    """As `with_table_options`, and also those for a tree's position, date, size and plot."""
    return _with_options(command, _TABLE_OPTIONS | _SURVEY_OPTIONS)


def _with_options(command: Callable[..., None], options: dict[str, Any]) -> Callable[..., None]:
    @wraps(command)
    def with_options(**values: Any) -> None:
        from barkid.inventory.options import TableOptions

        given = {name: value for name in options if (value := values.pop(name)) not in (None, [])}
        command(**values, table=TableOptions(**given))

    # Commands import `TableOptions` only for type checkers, so that they start quickly.
    signature = inspect.signature(command, annotation_format=Format.FORWARDREF)
    own = [it for it in signature.parameters.values() if it.name != "table"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in options.items()
    ]
    with_options.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    with_options.__annotations__ = {it.name: it.annotation for it in own + added}
    return with_options
