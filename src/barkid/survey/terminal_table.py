"""Results as aligned lines for a terminal, written as they come."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import BinaryIO

from rich.cells import cell_len

from barkid.model.results import Candidate, Identification, Status
from barkid.survey.rows import Result
from barkid.survey.tree_results import Suggestion
from barkid.text import printable

WIDEST_NAME_COLUMN = 60


def write_terminal_table(
    file: BinaryIO, results: Iterable[Result], heading: str, names: Sequence[str]
) -> None:
    width = min(max(map(cell_len, [heading, *names])), WIDEST_NAME_COLUMN)

    def write(name: str, status: str, answer: str, advice: str) -> None:
        padding = " " * max(0, width - cell_len(printable(name)))
        line = printable(f"{name}{padding}  {advice}{status:<10}  {answer}".rstrip())
        file.write(f"{line}\n".encode())

    first = list(islice(results := iter(results), 1))
    are_suggestions = any(isinstance(it, Suggestion) for it in first)
    write(heading, "Status", "Species", _advice("Ask", "Group") if are_suggestions else "")
    for result in chain(first, results):
        name = result.path if isinstance(result, Identification) else result.tree
        warnings = f"[{'; '.join(result.warnings)}]" if result.warnings else ""
        advice = _advice(result.ask, result.group) if isinstance(result, Suggestion) else ""
        write(name or "", result.status, f"{_answer(result)}  {warnings}".strip(), advice)


def _advice(ask: int | str | None, group: int | str | None) -> str:
    return f"{ask or '':>5}  {group or '':>5}  "


def _answer(result: Result) -> str:
    if result.status == Status.IDENTIFIED:
        by_model = result.confidence is not None
        return _named(result.candidates[0]) if by_model else f"{result.species} (confirmed)"
    if result.status == Status.UNCERTAIN:
        genus = f"genus {result.genus}: " if result.genus else "perhaps "
        return genus + ", ".join(map(_named, result.candidates))
    if result.status == Status.UNFAMILIAR and result.candidates:
        return f"{result.reason}; closest: {', '.join(it.species for it in result.candidates)}"
    return result.reason or result.error or ""


def _named(candidate: Candidate) -> str:
    common = f" ({candidate.common_name})" if candidate.common_name else ""
    # Never 100%: no photo proves that.
    return f"{candidate.species}{common} {min(candidate.probability, 0.99):.0%}"
