"""The commands that name trees."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from barkid.cli import summaries, surveys
from barkid.cli.options import Force, Language, ModelPath, with_survey_options
from barkid.cli.terminal import PROGRESS, finish, show, standard_output, tell
from barkid.inventory.collector import collector_paused
from barkid.text import count

if TYPE_CHECKING:
    from barkid.inventory.options import TableOptions


@with_survey_options
def identify(
    paths: surveys.Paths,
    table: TableOptions,
    model: ModelPath = None,
    trees: Annotated[
        list[str] | None,
        Option(help="One answer for each tree: folders, bursts or a table's path. May repeat."),
    ] = None,
    output: surveys.Output = None,
    format: surveys.Format = None,
    plot_area: surveys.PlotArea = None,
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
    """Give each photo or tree a species, a shortlist, or an honest "unfamiliar"."""
    with collector_paused():  # It would take a tenth of a run on one photo.
        from barkid.model.file import ModelFile
        from barkid.model.results import Status
        from barkid.model.runtime import Model

        loaded = Model(ModelFile(model))  # It goes on loading while the rest is imported.
        from barkid.survey.darwin_core import Publication
        from barkid.survey.identify import write_survey
        from barkid.survey.survey import SurveyOptions

        gc.freeze()

    summary = write_survey(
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
        model=loaded,
        publication=Publication(title, publisher, licence, contact_email, description),
        force=force,
        progress=PROGRESS,
    )
    surveys.tell_summary(summary, output, of_trees=bool(trees))
    statuses, noun = summary.statuses, "tree" if trees else "photo"
    if statuses[Status.UNFAMILIAR] * 2 > statuses.total() - statuses[Status.ERROR]:
        tell(
            f"Most {noun}s are unfamiliar: they show no bark, or species that the model does "
            f"not know, or come from another site or camera. {loaded.card.limits}"
        )
        tell(
            "Photograph the bark from 20 to 60 cm. To teach it your own trees, put each "
            "species' photos in a folder and run: barkid fit FOLDER --output my.barkid"
        )
    finish(summary.unreadable)


def explain(
    photos: Annotated[list[Path], Argument(help="Photos, or folders of them.")],
    output: Annotated[Path, Option(help="A folder for the pictures.")],
    model: ModelPath = None,
    force: Force = False,
) -> None:
    """Show where in each photo the evidence for its best candidate lies."""
    import barkid
    from barkid.survey.terminal_table import write_terminal_table

    explained = barkid.explain(photos, output, model=model, force=force, progress=PROGRESS)
    results = [each.result for each in explained]
    write_terminal_table(standard_output(), results, "Photo", [it.path or "" for it in results])
    written = sum(each.picture is not None for each in explained)
    tell(f"Wrote {count(written, 'map')} to {output}. Orange is more evidence, and blue is less.")
    if any(result.status == "unfamiliar" for result in results):
        tell("The map of an unfamiliar photo is for the closest species, and means little.")
    finish(len(explained) - written)


def demo(
    output: Annotated[Path, Option(help="A folder for the demo's files.")] = Path("barkid-demo"),
) -> None:
    """Draw some trees, fit a model to them, and survey new ones. Needs no photos or network."""
    import barkid
    from barkid.survey.identify import write_survey
    from barkid.survey.survey import SurveyOptions

    result = barkid.demo(output, progress=PROGRESS)
    summaries.show_fit(result.fitted)
    show()
    show("A survey of new drawn trees, one of a kind that the model was never taught:")
    options = SurveyOptions(trees="folders")
    write_survey(result.survey, standard_output(), options, model=result.fitted.path)
    show()
    show(f"Open {result.report} in a browser to review it.")
    show("These pictures are drawn, so their scores say nothing about real bark.")
