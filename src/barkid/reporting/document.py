"""A report: one HTML page, with each of its tables beside it as CSV, JSON and LaTeX."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from barkid.errors import OutputError
from barkid.files import write_bytes, write_whole
from barkid.outputs import check_output, claim_output
from barkid.templates import render
from barkid.text import write_csv

PAGE = "report.html"
FIGURES = "evaluation.json"
TABLES = "tables"
_SUFFIXES = (".csv", ".json", ".tex")
_TABLES_OF_ANSWERS = ("summary", "species", "confusion", "robustness", "heads", "labels")

type Cell = str | int | float | None

_LATEX_WORDS = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


@dataclass(frozen=True)
class Table:
    name: str
    """Of its files."""
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    in_page: bool = True


@dataclass(frozen=True)
class Picture:
    caption: str
    url: str


@dataclass(frozen=True)
class Gallery:
    title: str
    pictures: Sequence[Picture]


@dataclass
class Report:
    title: str
    notes: list[str] = field(default_factory=list)
    parts: list[Table | Gallery] = field(default_factory=list)
    warning: str = ""

    def write(self, folder: Path) -> Path:
        """Write the page and its tables, in place of any earlier report. Returns the page."""
        tables = [part for part in self.parts if isinstance(part, Table)]
        _refuse_other_files(folder, [table.name for table in tables])
        remove_report(folder)
        for table in tables:
            # This comes first, since it marks the other two as a report's.
            write_bytes(folder / TABLES / f"{table.name}.tex", _latex(table).encode())
            records = [dict(zip(table.header, row, strict=True)) for row in table.rows]
            with write_whole(folder / TABLES / f"{table.name}.csv") as file:
                write_csv(file, table.header, table.rows)
            write_bytes(folder / TABLES / f"{table.name}.json", msgspec.json.encode(records))
        write_bytes(folder / PAGE, render("scores.html", report=self, shown=shown))
        return folder / PAGE


@contextmanager
def claim_report(folder: Path, inputs: Sequence[Path], *, force: bool) -> Iterator[None]:
    """As `claim_output`, for every file of a report on a model's answers."""
    with claim_output(folder / PAGE, inputs, force=force):
        check_tables(folder, inputs, force=force)
        yield


def check_tables(folder: Path, inputs: Sequence[Path], *, force: bool) -> None:
    """Refuse, before the work starts, a folder in which a report would replace something."""
    for file in (*_table_files(folder, _TABLES_OF_ANSWERS), *_earlier_files(folder)):
        check_output(file, inputs, force=True)
    _refuse_other_files(folder, _TABLES_OF_ANSWERS)
    for file in _earlier_files(folder):
        check_output(file, inputs, force=force)


def remove_report(folder: Path) -> None:
    """Delete the files of an earlier report, and no others."""
    for file in _earlier_files(folder):
        file.unlink(missing_ok=True)


def _table_files(folder: Path, names: Iterable[str]) -> list[Path]:
    return [folder / TABLES / f"{name}{suffix}" for name in names for suffix in _SUFFIXES]


def _earlier_files(folder: Path) -> list[Path]:
    """A table is a report's if it has the LaTeX that `_latex` writes beside it."""
    tables = (it for it in (folder / TABLES).glob("*.tex") if b"\\hline\n{}" in it.read_bytes())
    return [folder / PAGE, folder / FIGURES, *_table_files(folder, (it.stem for it in tables))]


def _refuse_other_files(folder: Path, names: Iterable[str]) -> None:
    earlier = _earlier_files(folder)
    for file in _table_files(folder, names):
        if file.exists() and file not in earlier:
            raise OutputError(
                f"{file} is not part of a report, and is never replaced: name another folder."
            )


def percent(share: float | None) -> float | None:
    return None if share is None else round(100 * float(share), 2)


def shown(cell: Cell) -> str:
    return "" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else str(cell)


def _latex(table: Table) -> str:
    def escaped(cell: Cell) -> str:
        return re.sub(
            r"[\\~^&%$#_{}]", lambda it: _LATEX_WORDS.get(it[0], "\\" + it[0]), shown(cell)
        )

    # The braces keep a row that starts with [ or * from being read as part of the line break.
    head, *body = (
        "{}" + " & ".join(map(escaped, row)) + r" \\" for row in (table.header, *table.rows)
    )
    opening = rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}"
    return "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
