"""Results go to standard output; progress and messages, to standard error."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import TYPE_CHECKING, Any, BinaryIO, cast

import msgspec
import typer

from barkid.progress import Progress
from barkid.text import printable

if TYPE_CHECKING:
    from barkid.reporting.document import Table


def show(line: str = "") -> None:
    print(printable(line), flush=True)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def show_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len

    lines = [list(header), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (it + " " * (width - cell_len(it)) for it, width in zip(line, widths, strict=True))
        show("  ".join(cells).rstrip())


def show_report_table(table: Table) -> None:
    from barkid.reporting.document import shown

    show(table.title)
    show_table(table.header, (list(map(shown, row)) for row in table.rows))
    show()


def finish(unreadable: Sized | int) -> None:
    """Exit 1 says: finished, but some files failed."""
    if unreadable:
        raise typer.Exit(1)


class _ThroughText(io.RawIOBase):
    def write(self, content: Any) -> int:
        sys.stdout.write(content.decode())
        return len(content)


def standard_output() -> BinaryIO:
    """A terminal is written as text, so that lines appear above the progress bar."""
    return cast(BinaryIO, _ThroughText()) if sys.stdout.isatty() else sys.stdout.buffer


class TerminalProgress(Progress):
    def track[T](self, items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
        if not sys.stderr.isatty() or total == 1:
            yield from items
            return
        from rich import console, progress

        with progress.Progress(
            *progress.Progress.get_default_columns(),
            progress.MofNCompleteColumn(),
            console=console.Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        ) as bar:
            yield from bar.track(items, total, description=description)

    def status(self, message: str) -> None:
        tell(message)

    def notice(self, message: str) -> None:
        tell(f"Note: {message}")


PROGRESS = TerminalProgress()
