"""The random check: how often barkid's own names are right, from a sample that a person names."""

import random

import msgspec
import numpy as np
from msgspec.structs import replace

from barkid.errors import DataError
from barkid.inventory.project.project import Project, Step
from barkid.inventory.project.records import CheckedAnswer, TreeRecord
from barkid.scores import accuracy_interval
from barkid.studio.learner import Advice
from barkid.text import count, fold

PROMISED_ACCURACY = 0.98


class CheckView(msgspec.Struct):
    """How far the check has come."""

    size: int
    answered: int
    words: list[str]
    """What it shows, once every tree of it has been answered."""


def draw_check(project: Project, advice: Advice, size: int) -> Step:
    """A new sample in place of the last. One of no trees gives up the check."""
    population = advice.identified
    if not 0 <= size <= len(population):
        raise DataError(f"barkid has named only {count(len(population), 'tree')} by itself.")
    check = tuple(
        CheckedAnswer(tree.id, advice.best_guess(tree) or "")
        for tree in random.sample(population, size)
    )
    return Step(
        f"Draw {count(size, 'tree')} to check" if size else "Give up the check",
        settings=replace(project.settings, check=check, check_population=len(population)),
    )


def next_to_check(project: Project) -> TreeRecord | None:
    """None once the whole sample has been answered."""
    return next((project.trees[it.tree] for it in _sample(project) if it.answer is None), None)


def view_check(project: Project) -> CheckView | None:
    """None if no sample has been drawn."""
    if not (sample := _sample(project)):
        return None
    answered = [it for it in sample if it.answer is not None]
    is_whole = len(answered) == len(sample)
    words = _conclusion(sample, project.settings.check_population) if is_whole else []
    return CheckView(len(sample), len(answered), words)


def _sample(project: Project) -> list[CheckedAnswer]:
    """Without any tree that was merged away or left out before its turn."""
    return [
        it
        for it in project.settings.check
        if it.answer is not None
        or (it.tree in project.trees and not project.trees[it.tree].is_left_out)
    ]


def _conclusion(sample: list[CheckedAnswer], population: int) -> list[str]:
    """A tree that the person could not name counts against barkid: those are the hard ones."""
    right = np.array([fold(it.answer or "") == fold(it.suggested) for it in sample])
    unknown = sum(not it.answer for it in sample)
    words = [f"In your last check, barkid was right about {right.sum()} of {len(sample)}."]
    if unknown:
        words[0] += f" You could not tell {unknown}, which count against it."
    if len(sample) < population:
        low, high = accuracy_interval(right)
        words.append(
            f"So about {right.mean():.0%} of the {population:,} names that it had given were "
            f"right. The true share is likely between {low:.0%} and {high:.0%} (a 95% interval)."
        )
    if right.mean() < PROMISED_ACCURACY:
        words.append("It has learned from your answers. Name more trees, and then check again.")
    elif len(sample) < population:
        words.append("If that range is good enough for your purpose, you can stop naming.")
    return words
