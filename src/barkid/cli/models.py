"""The commands that make, score and describe models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from barkid.cli import summaries
from barkid.cli.options import (
    AsJson,
    Data,
    Device,
    Force,
    Language,
    ModelPath,
    Names,
    Overrides,
    with_table_options,
)
from barkid.cli.terminal import PROGRESS, finish, show, show_json, show_report_table

if TYPE_CHECKING:
    from barkid.inventory.options import TableOptions

BACKBONE_HELP = (
    "The network that reads the photos: best, finest, dinov2-base, fast (for phones), "
    "builtin (needs no download), timm:NAME or a .barkid file."
)
Weights = Annotated[
    Path | None, Option(help="The backbone's weights or their folder, in place of a download.")
]
ReportFolder = Annotated[Path | None, Option(help="A folder for an HTML report and its tables.")]


@with_table_options
def fit(
    data: Data,
    table: TableOptions,
    output: Annotated[Path, Option(help="The .barkid file to write.")],
    backbone: Annotated[str | None, Option(help=BACKBONE_HELP, show_default="best")] = None,
    add_to: Annotated[Path | None, Option(help="A fitted model to add these photos to.")] = None,
    names: Names = None,
    language: Language = None,
    weights: Weights = None,
    bank: Annotated[
        str | None,
        Option(help="For research: none, or a file in place of the bank of other barks."),
    ] = None,
    report: ReportFolder = None,
    force: Force = False,
) -> None:
    """Teach it your own trees, in minutes, with no GPU."""
    import barkid

    result = barkid.fit(
        data,
        output,
        backbone=backbone,
        add_to=add_to,
        names=names,
        language=language,
        weights=weights,
        bank=bank,
        report=report,
        table=table,
        force=force,
        progress=PROGRESS,
    )
    summaries.show_fit(result)
    finish(result.unreadable)


@with_table_options
def train(
    data: Data,
    table: TableOptions,
    output: Annotated[Path, Option(help="The run's folder. The same command resumes from it.")],
    recipe: Annotated[
        str, Option(help="barknet-lite, barknet-lite-fast, resnet101, builtin or a TOML file.")
    ] = "barknet-lite",
    overrides: Overrides = None,
    names: Names = None,
    device: Device = "auto",
    force: Force = False,
) -> None:
    """Train a network by a recipe. Needs PyTorch, and hours on a CPU."""
    import barkid
    from barkid.training.train import is_leader

    result = barkid.train(
        data,
        output,
        recipe=recipe,
        overrides=overrides or (),
        names=names,
        device=device,
        table=table,
        force=force,
        progress=PROGRESS,
    )
    if is_leader():
        summaries.show_training(result)
    finish(result.unreadable)


@with_table_options
def evaluate(
    data: Data,
    table: TableOptions,
    model: ModelPath = None,
    split: Annotated[
        str, Option(help="Which part of the data to score: train, val, test or all.")
    ] = "test",
    output: ReportFolder = None,
    predictions: Annotated[
        Path | None, Option(help="A CSV file for each photo's label and answer.")
    ] = None,
    robustness: Annotated[
        bool,
        Option(
            "--robustness",
            help="Also score the photos with background, and as other phones would alter them.",
        ),
    ] = False,
    backgrounds: Annotated[
        Path | None,
        Option(help="A folder of scenes to put behind the trunks. It turns on --robustness."),
    ] = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Score a model on labelled photos that it did not learn from."""
    import barkid

    result = barkid.evaluate(
        data,
        model=model,
        split=split,
        output=output,
        predictions=predictions,
        robustness=robustness,
        backgrounds=backgrounds,
        table=table,
        force=force,
        progress=PROGRESS,
    )
    if as_json:
        show_json(result.figures())
    else:
        summaries.show_evaluation(result)
    finish(result.unreadable)


@with_table_options
def learning_curve(
    data: Data,
    table: TableOptions,
    backbone: Annotated[str, Option(help=BACKBONE_HELP)] = "best",
    trees: Annotated[
        list[int] | None,
        Option(
            help="How many trees of each species to learn from; may repeat.",
            show_default="from 1 to all",
        ),
    ] = None,
    seed: Annotated[int, Option(help="Decides which trees are learned first.")] = 0,
    weights: Weights = None,
    output: ReportFolder = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Show how accuracy grows with the number of trees, and so whether more would help."""
    import barkid

    curve = barkid.learning_curve(
        data,
        backbone=backbone,
        trees=trees or None,
        seed=seed,
        weights=weights,
        output=output,
        table=table,
        force=force,
        progress=PROGRESS,
    )
    if as_json:
        show_json(curve)
    else:
        show_report_table(curve.table())
        for line in curve.in_words():
            show(line)
    finish(curve.unreadable)


def info(model: ModelPath = None, language: Language = None, as_json: AsJson = False) -> None:
    """Show what a model knows, how it was made and how well it scored."""
    import barkid
    from barkid.model.naming import Namer

    card = barkid.info(model)
    namer = Namer(card, language)
    if as_json:
        show_json(card)
    else:
        summaries.show_card(card, namer.language)
