"""Correcting bursts by their bark, as their photos are read."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from barkid.inventory.readers.bursts import Burst
from barkid.inventory.trees import Tree
from barkid.learning.bark_changes import BarkChanges
from barkid.survey.judges import SeenTree

SPLIT_OFF = "the bark changed, so it was split from"
MAY_BE_ONE_TREE = "may be the same tree as"
LONGEST_PAUSE_AT_A_TREE = 3600


def refine_bursts(trees: Iterable[SeenTree], changes: BarkChanges) -> Iterator[SeenTree]:
    """Split each burst where its bark changes, and warn of neighbours that look like one tree.

    Those are never merged: in a plantation they are two. Other trees pass through as they are.
    """
    held: SeenTree | None = None
    for whole in trees:
        pieces = _pieces(whole, changes)
        if held:
            if _follows_closely(pieces[0][0]) and changes.look_like_one(held[1], pieces[0][1]):
                held[0].warnings.append(f"{MAY_BE_ONE_TREE} {pieces[0][0].name}")
                pieces[0][0].warnings.append(f"{MAY_BE_ONE_TREE} {held[0].name}")
            yield held
        *done, held = pieces
        yield from done
    if held:
        yield held


def _pieces(whole: SeenTree, changes: BarkChanges) -> list[SeenTree]:
    burst, predictions = whole
    if not isinstance(burst, Burst):
        return [whole]
    pieces: list[SeenTree] = []
    for start, end in pairwise([0, *changes.starts(predictions), len(predictions)]):
        piece = burst.part(start, end)
        if pieces:
            piece.warnings.append(f"{SPLIT_OFF} {pieces[-1][0].name}")
        pieces.append((piece, predictions[start:end]))
    return pieces


def _follows_closely(tree: Tree) -> bool:
    return isinstance(tree, Burst) and tree.pause <= LONGEST_PAUSE_AT_A_TREE
