"""What every change to a project has in common: it names the trees as the person saw them."""

from collections.abc import Iterable, Sequence

import msgspec

from barkid.errors import BarkidError, DataError
from barkid.inventory.project.project import Project, Step
from barkid.inventory.project.records import TreeRecord
from barkid.text import count, fold, tidy

LONGEST_TEXT = 200
LONGEST_NOTE = 10_000


class StaleError(BarkidError):
    """The page that asked for a change was out of date, so nothing was changed."""


class UnconfirmedError(BarkidError):
    """Nothing was changed. The page asks this question, and sends a yes as `is_confirmed`."""


class Seen(msgspec.Struct, frozen=True):
    """A tree, as it was when the page drew it."""

    id: int
    version: int


class Edit(msgspec.Struct, frozen=True, tag=True, tag_field="edit"):
    """A person's wish, as a page sends it."""

    def step(self, project: Project) -> Step:
        """What it comes to in this project. It changes nothing itself."""
        raise NotImplementedError


class Spellings:
    """Another case or spacing must not make a second species, plot or survey."""

    def __init__(self, known: Iterable[str]) -> None:
        self._first = {fold(it): it for it in sorted(set(known), reverse=True)}

    def of(self, text: str) -> str:
        """As it was spelt before, if it was."""
        return self._first.setdefault(fold(text), text)


def current(project: Project, seen: Seen) -> TreeRecord:
    """The tree, if it is still as the person saw it."""
    tree = project.trees.get(seen.id)
    if tree is None or tree.version != seen.version:
        raise StaleError(
            "That tree has just changed, perhaps in another tab, so nothing was done. "
            "This is how it is now."
        )
    return tree


def all_current(project: Project, seen: Sequence[Seen]) -> list[TreeRecord]:
    """`current` for one tree or more, in the project's order."""
    if not seen:
        raise DataError("Tick at least one tree first.")
    return sorted((current(project, it) for it in set(seen)), key=lambda tree: tree.order)


def titles_of(project: Project, trees: Sequence[TreeRecord]) -> str:
    """For a step's description."""
    return count(len(trees), "tree") if trees[1:] else project.title_of(trees[0])


def typed_text(text: str, what: str, longest: int = LONGEST_TEXT) -> str:
    """What a person typed into a field, tidied."""
    if len(text) > longest:
        raise DataError(f"The {what} is longer than {longest:,} characters, the limit.")
    return tidy(text)
