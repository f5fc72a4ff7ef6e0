"""A report: one HTML page, with each of its tables beside it as CSV, JSON and LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import msgspec

from barkid.files import write_bytes, write_whole
from barkid.templates import render
from barkid.text import write_csv

PAGE = "report.html"

Cell: TypeAlias = str | int | float | None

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
        for table in (part for part in self.parts if isinstance(part, Table)):
            records = [dict(zip(table.header, row, strict=True)) for row in table.rows]
            with write_whole(folder / "tables" / f"{table.name}.csv") as file:
                write_csv(file, table.header, table.rows)
            write_bytes(folder / "tables" / f"{table.name}.json", msgspec.json.encode(records))
            write_bytes(folder / "tables" / f"{table.name}.tex", _latex(table).encode())
        write_bytes(folder / PAGE, render("scores.html", report=self, shown=shown))
        return folder / PAGE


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
