"""Several inventories as one."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from barkid.errors import DataError
from barkid.inventory.diameters import CHECK_DIAMETER
from barkid.inventory.survey_names import Pair, SurveyNames
from barkid.inventory.trees import Inventory, Plot, Tree
from barkid.progress import Progress
from barkid.text import UUID, count, fold, some


def merge(
    parts: Sequence[tuple[str, Inventory]], progress: Progress, *, one_survey: bool = False
) -> Inventory:
    """`parts` pairs each inventory with the name of its source.

    A tree that two sources list, by one identifier or by one tag and photo, is counted once.
    Different trees with one name get their source's name in front.
    """
    if len(parts) == 1 and not one_survey:
        return parts[0][1]
    trees: list[Tree] = []
    sources: list[str] = []
    earlier: dict[object, list[int]] = defaultdict(list)
    by_name: dict[tuple[int, object], set[int]] = defaultdict(set)
    surveys, origins = SurveyNames(parts, one_survey=one_survey), list[int]()
    repeated = []
    for part, (source, inventory) in enumerate(parts):
        marks = [_marks(tree, source) for tree in inventory.trees]
        listed = [sorted({at for it in own for at in earlier.get(it, ())}) for own in marks]
        # Between two tables that share trees, a name is enough for one that has no photo.
        related = {origins[at] for places in listed for at in places}
        listed = [
            places or _namesake(tree, trees, by_name, related)
            for tree, places in zip(inventory.trees, listed, strict=True)
        ]
        pairs = [
            Pair(origins[at], trees[at], part, tree)
            for tree, places in zip(inventory.trees, listed, strict=True)
            for at in places
        ]
        surveys.compare(pairs)
        for tree, own, places in zip(inventory.trees, marks, listed, strict=True):
            same = (at for at in places if surveys.join(Pair(origins[at], trees[at], part, tree)))
            at = next(same, len(trees))
            if at == len(trees):
                trees.append(tree)
                origins.append(part)
                sources.append(source)
            else:
                trees[at] = _combined(trees[at], tree, f"{sources[at]} and {source}")
                repeated.append(tree.name)
            for mark in own:
                earlier[mark].append(at)
            for name in (*_names(tree), f"{source}/{tree.name}"):
                by_name[origins[at], name].add(at)
    if repeated:
        progress.notice(
            f"{count(len(repeated), 'tree is', 'trees are')} listed twice, and counted once: "
            f"{some(repeated)}. Where the rows differ, the later table is followed."
        )
    survey_of = cache(surveys.name)
    trees = [
        replace(tree, survey=survey_of(part, tree.survey))
        for tree, part in zip(trees, origins, strict=True)
    ]
    surveys.report(progress)
    inventories = [inventory for _, inventory in parts]
    return Inventory(
        _with_unique_names(trees, sources, progress),
        list(dict.fromkeys(column for it in inventories for column in it.columns)),
        {column for it in inventories for column in it.understood_columns},
        [photo for it in inventories for photo in it.loose_photos],
        any(it.is_review for it in inventories),
        [file for it in inventories for file in it.files],
        _plots(inventories, trees, survey_of),
        [taken for it in inventories for taken in it.taken],
    )


def _plots(
    inventories: Sequence[Inventory], trees: Sequence[Tree], survey_of: Callable[[int, str], str]
) -> list[Plot]:
    """Each once. A plot whose trees a later table moved is gone, and not empty."""
    kept = {(tree.survey, tree.plot) for tree in trees}
    areas: dict[tuple[str, str], float | None] = {}
    for part, inventory in enumerate(inventories):
        kept.update((survey_of(part, it.survey), it.name) for it in inventory.empty_plots)
        for plot in inventory.plots:
            key = survey_of(part, plot.survey), plot.name
            areas[key] = plot.area_m2 or areas.get(key)
    return [
        Plot(name, survey, area) for (survey, name), area in areas.items() if (survey, name) in kept
    ]


def _marks(tree: Tree, source: str) -> list[object]:
    """Two records that share any of these are of one tree."""
    # A later export repeats the trees whose photos are missing, or were never taken, too.
    proofs: list[object] = [os.path.realpath(photo.path) for photo in tree.photos]
    proofs += [tree.position] if tree.position and not tree.photos else []
    names = dict.fromkeys([tree.tag, tree.name, f"{source}/{tree.name}"])
    marks: list[object] = [(name, proof) for name in names for proof in proofs]
    return [*marks, *filter(None, [tree.occurrence_id, UUID.search(tree.tag) and tree.tag])]


def _names(tree: Tree) -> list[object]:
    return [tree.name, (tree.plot, tree.tag)] if tree.plot else [tree.name]


def _namesake(
    tree: Tree,
    trees: Sequence[Tree],
    by_name: Mapping[tuple[int, object], set[int]],
    parts: set[int],
) -> list[int]:
    """Its place among the `trees` that came from `parts`, if just one of them could be it."""
    for name in _names(tree):
        alike = {at for part in parts for at in by_name.get((part, name), ())}
        if len(places := [at for at in alike if _may_be_one(trees[at], tree)]) == 1:
            return places
    return []


def _may_be_one(first: Tree, second: Tree) -> bool:
    """For namesakes with no photo in common: whether nothing shows them to be two."""
    have_photos = all(any(not photo.error for photo in it.photos) for it in (first, second))
    in_two_plots = first.plot and second.plot and first.plot != second.plot
    lie_apart = first.position and second.position and first.position.is_far_from(second.position)
    return not (have_photos or in_two_plots or lie_apart)


def _combined(first: Tree, second: Tree, sources: str) -> Tree:
    names = first.confirmed_species, second.confirmed_species
    if names[0] and names[1] and fold(names[0]) != fold(names[1]):
        raise DataError(
            f"{sources} confirm tree {first.name} as {names[0]} and as {names[1]}: correct one."
        )
    photos = {os.path.realpath(photo.path): photo for photo in (*first.photos, *second.photos)}
    # A later diameter settles a doubt about the earlier one.
    doubts = [
        it for it in first.warnings if not (second.diameters_cm and it.startswith(CHECK_DIAMETER))
    ]
    return replace(
        second,
        photos=list(photos.values()),
        recorded_species=second.recorded_species or first.recorded_species,
        confirmed_as=second.confirmed_as or first.confirmed_as,
        position=second.position or first.position,
        date=second.date or first.date,
        occurrence_id=second.occurrence_id or first.occurrence_id,
        survey=second.survey or first.survey,
        plot=second.plot or first.plot,
        diameters_cm=second.diameters_cm or first.diameters_cm,
        warnings=list(dict.fromkeys([*doubts, *second.warnings])),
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
