"""Which sources of one run are one survey, and what each survey is called.

Two tables may be two crews' halves of a survey, or the same plots in two years. Adding up the
second kind would double every value per hectare, so tables are kept apart unless something ties
them: a tree that both list, the same name in a `survey` column, or the user's word.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from barkid.inventory.readers.survey_column import are_seasons_apart
from barkid.inventory.trees import Inventory, Tree
from barkid.progress import Progress
from barkid.text import some

_ENOUGH_TREES = 3


@dataclass(frozen=True, slots=True)
class Pair:
    """Two records of one trunk, each after the number of its source."""

    first_part: int
    first: Tree
    second_part: int
    second: Tree

    @property
    def is_measured_again(self) -> bool:
        """Whether they give two diameters, or were made in different seasons."""
        sizes = self.first.diameters_cm, self.second.diameters_cm
        if self.first.date and self.second.date:
            return are_seasons_apart(self.first.date, self.second.date) and all(sizes)
        return all(sizes) and sizes[0] != sizes[1]


class SurveyNames:
    """A source is a survey named after it, but for those of its trees that name their own."""

    def __init__(self, parts: Sequence[tuple[str, Inventory]], *, one_survey: bool) -> None:
        self._parts, self._is_one = parts, one_survey
        # Trees from folders or bursts are the rest of a table's survey, and not a second one.
        self._tables = [part for part, (_, inventory) in enumerate(parts) if inventory.files]
        self._own_names = {
            (part, tree.survey) for part in self._tables for tree in parts[part][1].trees
        }
        self._belongs_to: dict[int, int | str] = {}
        """For a source, an earlier one or a name that it turned out to share a survey with."""
        self._remeasured: set[tuple[int, int]] = set()

    def compare(self, pairs: Sequence[Pair]) -> None:
        """Find out whether a source measured most of an earlier one's trees again."""
        again = Counter((it.first_part, it.second_part) for it in pairs if it.is_measured_again)
        for (first, second), number in again.items():
            earlier, later = self._parts[first][1], self._parts[second][1]
            is_most = number >= _ENOUGH_TREES and number > len(earlier.trees) / 2
            if is_most and not (self._is_one or earlier.is_review or later.is_review):
                self._remeasured.add((first, second))

    def join(self, pair: Pair) -> bool:
        """Whether the records are of one survey. If so, their sources now are too."""
        first = self._survey(pair.first_part, pair.first.survey)
        second = self._survey(pair.second_part, pair.second.survey)
        if first == second:
            return True
        if (pair.first_part, pair.second_part) in self._remeasured:
            return False
        if isinstance(second, int):
            self._belongs_to[second] = first
        elif isinstance(first, int):
            self._belongs_to[first] = second
        else:
            return self._is_one
        return True

    def name(self, part: int, own: str) -> str:
        """For a tree or plot whose source calls its survey `own`. Blank if none needs a name."""
        if self._is_one:
            return ""
        survey = self._survey(part, own)
        if isinstance(survey, int) and survey not in self._tables and len(self._surveys()) == 1:
            (survey,) = self._surveys()
        if isinstance(survey, str):
            return survey
        return self._source_name(survey) if len(self._surveys()) > 1 else ""

    def report(self, progress: Progress) -> None:
        """Say what was taken, where there was more than one table."""
        if self._is_one:
            self._report_shared_plots(progress)
        elif self._tables[1:] and len(self._surveys()) > 1:
            names = sorted(
                it if isinstance(it, str) else self._source_name(it) for it in self._surveys()
            )
            progress.notice(
                f"The tables are taken as {len(names)} surveys, which are never added up: "
                f"{some(names)}. If they are parts of one survey, give --one-survey."
            )
        elif self._tables[1:]:
            progress.status("The tables are taken as one survey, as they share trees or its name.")

    def _report_shared_plots(self, progress: Progress) -> None:
        origins = defaultdict(set)
        for part, (_, inventory) in enumerate(self._parts):
            for plot in inventory.plots if not inventory.is_review else ():
                origins[plot.name].add((part, plot.survey))
        if shared := [name for name, own in origins.items() if len(own) > 1]:
            progress.notice(
                f"With --one-survey, plots with one name are added up: {some(shared)}. "
                "That is wrong if those are different plots, or were measured twice."
            )

    def _survey(self, part: int, own: str) -> int | str:
        survey: int | str = own or part
        while isinstance(survey, int) and survey in self._belongs_to:
            survey = self._belongs_to[survey]
        return survey

    def _surveys(self) -> set[int | str]:
        return {self._survey(part, own) for part, own in self._own_names}

    def _source_name(self, part: int) -> str:
        name = self._parts[part][0]
        namesakes = sum(earlier == name for earlier, _ in self._parts[:part])
        return f"{name} ({namesakes + 1})" if namesakes else name
