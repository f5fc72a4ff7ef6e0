"""Which survey each row of a table belongs to, where the table holds several."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise

from barkid.inventory.identity import Reader, spellings
from barkid.inventory.options import TableOptions
from barkid.inventory.readers.dates import read_dates
from barkid.inventory.readers.headers import SURVEY, SURVEY_NAMES, YEAR, Headers
from barkid.inventory.readers.sheets import Row, filled_cells
from barkid.progress import SILENT, Progress
from barkid.text import some

DAYS_BETWEEN_SURVEYS = 120
"""A pause in the field work of this length may end one survey."""
_SMALLEST_SHARE = 0.1
"""Fewer rows than this, apart from the others in time, are more likely a mistyped date."""


@dataclass(frozen=True)
class SurveyColumn:
    """A column that names surveys, or one of dates that fall into them."""

    column: str
    names: dict[str, str]
    """The survey for each of its cells."""

    @cached_property
    def only_name(self) -> str:
        """If the column has just one, it holds for blank rows too."""
        names = set(self.names.values())
        return names.pop() if len(names) == 1 else ""

    def of(self, row: Row) -> str:
        """Blank if the row's cell is."""
        return self.names.get(row.text(self.column), "")


def named_surveys(
    headers: Headers, rows: Sequence[Row], options: TableOptions
) -> SurveyColumn | None:
    """The column that the user named, or whose header says that it names surveys."""
    if options.survey_column:
        column = headers.named(options.survey_column)
    else:
        found = [SURVEY] if SURVEY in headers.proper else headers.matching(SURVEY_NAMES)
        column = next((it for it in found if any(row.text(it) for row in rows)), None)
    return _by_cells(column, rows) if column else None


def surveys_by_year(
    headers: Headers, rows: Sequence[Row], tree_of: Callable[[Row], Hashable], progress: Progress
) -> SurveyColumn | None:
    """A `year` may be that of planting, so it names surveys only if a tree has rows in two."""
    if not (column := next(iter(headers.matching([YEAR])), None)):
        return None
    years = _by_cells(column, rows)
    if _recurring(rows, tree_of, years.of):
        return years
    if len(set(years.names.values())) > 1:
        progress.notice(
            f"{headers.where} is taken as one survey, as no tree has rows in two years. If each "
            f'year is a survey, give --survey-column "{column}".'
        )
    return None


def seasons_in(column: str, rows: Sequence[Row], date_order: str | None) -> SurveyColumn | None:
    """The seasons of field work that a column's dates fall into, if there are several."""
    dates = read_dates(filled_cells(column, rows), column, date_order, SILENT)
    season_of = _seasons(dates.values())
    if len(set(season_of.values())) < 2:
        return None
    return SurveyColumn(column, {cell: season_of[day] for cell, day in dates.items()})


def are_surveys(
    seasons: SurveyColumn, measured: Sequence[Row], subject_of: Callable[[Row], Hashable]
) -> bool:
    """Whether anything was `measured` in two of them. `subject_of` gives a row's plot or tree."""
    sizes = Counter(filter(None, map(seasons.of, measured)))
    large = {name for name, size in sizes.items() if size >= _SMALLEST_SHARE * sizes.total()}
    return _recurring([row for row in measured if seasons.of(row) in large], subject_of, seasons.of)


def are_seasons_apart(first: str, second: str) -> bool:
    """Whether two ISO dates are too far apart for one survey of a tree."""
    return abs((date.fromisoformat(first) - date.fromisoformat(second)).days) > DAYS_BETWEEN_SURVEYS


def report_surveys(surveys: SurveyColumn, where: str, progress: Progress) -> None:
    """Say so, if the table was divided."""
    if len(names := sorted(set(surveys.names.values()))) > 1:
        progress.notice(
            f"{where} is taken as {len(names)} surveys by {surveys.column}, which are never added "
            f"up: {some(names)}. --survey-column none makes them one."
        )


def _by_cells(column: str, rows: Sequence[Row]) -> SurveyColumn:
    return SurveyColumn(column, spellings(filled_cells(column, rows), SILENT))


def _recurring(
    rows: Sequence[Row], subject_of: Callable[[Row], Hashable], survey_of: Reader
) -> bool:
    surveys = defaultdict(set)
    for row in rows:
        if (subject := subject_of(row)) and (survey := survey_of(row)):
            surveys[subject].add(survey)
    return any(len(it) > 1 for it in surveys.values())


def _seasons(days: Iterable[str]) -> dict[str, str]:
    """For each day, the year in which its season began, or the month if a year has two."""
    ordered = sorted(set(days))
    starts = dict.fromkeys(ordered[:1], "".join(ordered[:1]))
    for before, day in pairwise(ordered):
        starts[day] = day if are_seasons_apart(before, day) else starts[before]
    is_yearly = len({it[:4] for it in starts.values()}) == len(set(starts.values()))
    return {day: start[: 4 if is_yearly else 7] for day, start in starts.items()}
