"""The commands for data sets."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Option

from barkid.cli import summaries
from barkid.cli.options import AsJson, Data, Force, with_table_options
from barkid.cli.terminal import PROGRESS, finish, show, show_json, tell
from barkid.errors import OutputError
from barkid.outputs import claim_output

if TYPE_CHECKING:
    from barkid.inventory.options import TableOptions


@with_table_options
def check(
    data: Data,
    table: TableOptions,
    as_json: AsJson = False,
    output: Annotated[Path | None, Option(help="An HTML page to write, with the photos.")] = None,
    force: Force = False,
) -> None:
    """Find duplicates, leaks, shortcuts, misspelt labels and poor photos. Changes nothing."""
    import barkid
    from barkid.datasets.findings import write_page
    from barkid.inventory.read import named_files

    if output and output.suffix.lower() != ".html":
        raise OutputError(f"{output}: end the page's name with .html. For JSON, use --json.")
    with claim_output(output, named_files(data, table), force=force) if output else nullcontext():
        result = barkid.check_data(data, table=table, progress=PROGRESS)
        (show_json if as_json else summaries.show_check)(result)
        if output:
            write_page(result, output)
            tell(f"Wrote {output}.")
    finish(result.unreadable)


@with_table_options
def split(
    data: Data,
    table: TableOptions,
    output: Annotated[Path, Option(help="The CSV table to write.")],
    by: Annotated[
        str, Option(help="tree, block or photo; auto is by tree where trees are known, else block.")
    ] = "auto",
    shares: Annotated[
        tuple[float, float, float], Option(help="The shares of train, val and test.")
    ] = (
        70,
        15,
        15,
    ),
    folds: Annotated[
        int | None,
        Option(help="Write this many folds for cross-validation, in place of train, val and test."),
    ] = None,
    seed: Annotated[int, Option(help="The same seed gives the same split.")] = 42,
    force: Force = False,
) -> None:
    """Divide the photos into train, val and test, keeping each tree and its copies together."""
    import barkid

    result = barkid.split_data(
        data,
        output,
        by=cast(Any, by),
        shares=shares,
        folds=folds,
        seed=seed,
        table=table,
        force=force,
        progress=PROGRESS,
    )
    parts = (f"{'fold ' if folds else ''}{name}: {size:,}" for name, size in result.counts.items())
    show(f"Wrote {output} ({', '.join(parts)}).")
    finish(result.unreadable)
