"""Several inventories as one."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from barkid.errors import DataError
from barkid.inventory.trees import Inventory, Tree
from barkid.progress import Progress
from barkid.text import UUID, count, fold, some


def merge(parts: Sequence[tuple[str, Inventory]], progress: Progress) -> Inventory:
    """`parts` pairs each inventory with the name of its source.

    A tree that two sources list, by one identifier or by one tag and photo, is counted once.
    Different trees with one name get their source's name in front.
    """
    if len(parts) == 1:
        return parts[0][1]
    trees: list[Tree] = []
    sources: list[str] = []
    earlier: dict[object, int] = {}
    repeated = []
    for source, inventory in parts:
        own: dict[object, int] = {}
        for tree in inventory.trees:
            marks = _marks(tree)
            at = next((earlier[it] for it in marks if it in earlier), len(trees))
            if at == len(trees):
                trees.append(tree)
                sources.append(source)
            else:
                trees[at] = _combined(trees[at], tree, f"{sources[at]} and {source}")
                repeated.append(tree.name)
            own |= dict.fromkeys(marks, at)
        earlier |= own
    if repeated:
        progress.notice(
            f"{count(len(repeated), 'tree is', 'trees are')} listed twice, and counted once: "
            f"{some(repeated)}. Where the rows differ, the later table is followed."
        )
    inventories = [inventory for _, inventory in parts]
    return Inventory(
        _with_unique_names(trees, sources, progress),
        list(dict.fromkeys(column for it in inventories for column in it.columns)),
        {column for it in inventories for column in it.understood_columns},
        [photo for it in inventories for photo in it.loose_photos],
        any(it.is_review for it in inventories),
        [file for it in inventories for file in it.files],
    )


def _marks(tree: Tree) -> list[object]:
    """Two records that share any of these are of one tree."""
    # A later export repeats the trees whose photos are missing, or were never taken, too.
    proofs: list[object] = [os.path.realpath(photo.path) for photo in tree.photos]
    proofs += [tree.position] if tree.position and not tree.photos else []
    marks: list[object] = [(name, proof) for name in (tree.tag, tree.name) for proof in proofs]
    return [*marks, *filter(None, [tree.occurrence_id, UUID.search(tree.tag) and tree.tag])]


def _combined(first: Tree, second: Tree, sources: str) -> Tree:
    names = first.confirmed_species, second.confirmed_species
    if names[0] and names[1] and fold(names[0]) != fold(names[1]):
        raise DataError(
            f"{sources} confirm tree {first.name} as {names[0]} and as {names[1]}: correct one."
        )
    photos = {os.path.realpath(photo.path): photo for photo in (*first.photos, *second.photos)}
    return replace(
        second,
        photos=list(photos.values()),
        recorded_species=second.recorded_species or first.recorded_species,
        confirmed_as=second.confirmed_as or first.confirmed_as,
        position=second.position or first.position,
        date=second.date or first.date,
        occurrence_id=second.occurrence_id or first.occurrence_id,
        warnings=list(dict.fromkeys([*first.warnings, *second.warnings])),
        columns=first.columns | {name: cell for name, cell in second.columns.items() if cell},
    )


def _with_unique_names(trees: list[Tree], sources: list[str], progress: Progress) -> list[Tree]:
    uses = Counter(tree.name for tree in trees)
    if shared := [name for name, number in uses.items() if number > 1]:
        progress.notice(
            f"Different trees are named {some(shared)} in more than one source, so each has its "
            "source's name in front."
        )
    named, seen = [], defaultdict[str, int](int)
    for tree, source in zip(trees, sources, strict=True):
        name = f"{source}/{tree.name}" if uses[tree.name] > 1 else tree.name
        seen[name] += 1
        named.append(replace(tree, name=name if seen[name] == 1 else f"{name} ({seen[name]})"))
    return named
