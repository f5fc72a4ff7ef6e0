"""The commands that take a model into the field."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from barkid.cli.options import AsJson, ModelPath, with_table_options
from barkid.cli.terminal import PROGRESS, finish, show, show_json, show_report_table, show_table

if TYPE_CHECKING:
    from barkid.deployment.conversion import Converted
    from barkid.inventory.options import TableOptions

Species = Annotated[
    Path | None, Option(help="For the app: a table with a `species` column, to choose from.")
]


@with_table_options
def export(
    table: TableOptions,
    to: Annotated[
        str, Option(help="onnx, tflite, web for the phone app, or phone for a file that it opens.")
    ],
    output: Annotated[Path, Option(help="The file to write; for web, a folder or a .zip.")],
    model: ModelPath = None,
    precision: Annotated[
        str, Option(help="fp32, or for a smaller file dynamic or int8, which need --data.")
    ] = "fp32",
    data: Annotated[
        Path | None, Option(help="Labelled photos to tune and check the export on.")
    ] = None,
    species: Species = None,
    collect_only: Annotated[
        bool, Option("--collect-only", help="For the app: no model, only records.")
    ] = False,
    empty: Annotated[
        bool, Option("--empty", help="For the app: no model yet. It learns on the phone.")
    ] = False,
    backbone: Annotated[
        str | None,
        Option(
            help="For --empty: the network that reads the photos, as in fit.", show_default="best"
        ),
    ] = None,
    weights: Annotated[
        Path | None, Option(help="For --empty: the backbone's weights, in place of a download.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Replace an earlier export.")] = False,
    force: Annotated[
        bool,
        Option("--force", help="Write even if the check fails, and replace an earlier export."),
    ] = False,
) -> None:
    """Write a model for another runtime or for phones, after checking that it answers the same."""
    from barkid.deployment.export import ExportRefusedError, export

    try:
        result = export(
            output,
            to=to,
            model=model,
            precision=precision,
            data=data,
            species=species,
            collect_only=collect_only,
            empty=empty,
            backbone=backbone,
            weights=weights,
            table=table,
            replace=replace,
            force=force,
            progress=PROGRESS,
        )
    except ExportRefusedError as refusal:
        _show_check(refusal.converted)
        raise
    if result.converted:
        _show_check(result.converted)
    show(f"Wrote {result.path}: {result.total_bytes / 1e6:.2f} MB.")
    if to == "web":
        show("Put its files on any HTTPS host, and open it on each phone before the signal goes.")
    elif to == "phone":
        show('Send it to each phone. In the app, tap Settings and then "Open a model file".')
    else:
        show(f"{result.path}.json has its labels, thresholds and input.")
    finish(result.unreadable)


def _show_check(converted: Converted) -> None:
    check = converted.comparison
    show(
        f"On {check.photos:,} {check.origin}, agreement with its source is {check.agreement:.1%} "
        f"for the best candidate and {check.status_agreement:.1%} for the status."
    )
    if check.source.accuracy is None:
        show("Accuracy was not measured: give --data.")
    else:
        columns = [
            [it.accuracy, *it.statuses.values(), it.wrongly_identified]
            for it in (check.source, check.export)
        ]
        names = ["accuracy", *check.source.statuses, "wrong names"]
        rows = ([name, f"{a:.1%}", f"{b:.1%}"] for name, a, b in zip(names, *columns, strict=True))
        show_table(["", "Source", converted.precision], rows)
    show(
        f"Size: {len(converted.content) / 1e6:.2f} MB, of which the network is "
        f"{converted.network_bytes / 1e6:.2f} MB. Latency: {converted.latency_ms} ms on one thread."
    )


@with_table_options
def bench(
    table: TableOptions,
    model: ModelPath = None,
    data: Annotated[Path | None, Option(help="Labelled photos, for each form's accuracy.")] = None,
    threads: Annotated[
        list[int] | None,
        Option(
            min=1,
            max=256,
            help="How many threads to time with; may repeat.",
            show_default="1, 2 and 4",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Time each form of a model on this machine. Takes a few minutes."""
    import barkid

    result = barkid.bench(model, data=data, threads=threads or (), table=table, progress=PROGRESS)
    if as_json:
        show_json(result)
    else:
        show_report_table(result.table())
        show(result.method)
        for cause in result.not_run:
            show(f"Not run, {cause}")
    finish(result.unreadable)


def serve(
    model: ModelPath = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    host: Annotated[str, Option(help="0.0.0.0 opens it to the local network.")] = "127.0.0.1",
    species: Species = None,
) -> None:
    """Run the field page and a JSON API on this computer."""
    import barkid

    barkid.serve(model, port=port, host=host, species=species, progress=PROGRESS)
