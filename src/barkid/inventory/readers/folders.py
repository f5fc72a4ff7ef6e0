"""Trees from folders, by one rule for surveys and for data sets.

A tree is the folder that holds its photos. A folder named by a date is a visit and not a tree, so
its photos belong to the folder above.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from barkid.errors import DataError
from barkid.inventory.readers.splits import SPLIT_NAMES
from barkid.inventory.trees import Grouping, Inventory, Tree
from barkid.photos.finder import Listing, absolute, common_folder
from barkid.photos.photo import Photo
from barkid.progress import Progress
from barkid.text import fold, some, tidy

type Folders = tuple[str, ...]
"""The names of nested folders, the outermost first."""

ONLY_A_DATE = "its folder is named by a date, and may hold several trees"

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DATE = "|".join(
    [
        rf"{_YEAR}[-_. /](?:{_MONTH}|{_MONTH_NAME})[-_. /]{_DAY}",
        rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])",
        rf"{_DAY}[-_. ]{_DAY}[-_. ]{_YEAR}",
        rf"(?:{_DAY}[-_. ]?)?{_MONTH_NAME}[-_. ]?(?:{_DAY},?[-_. ])?{_YEAR}",
        r"(?:day|visit)[-_ ]?\d{1,3}",
    ]
)
_ANY_VISIT = re.compile(rf"/(?:{_DATE})(?=/|$)", re.IGNORECASE)
_LAST_VISITS = re.compile(rf"(?:/(?:{_DATE}))+$", re.IGNORECASE)


def without_dates(name: str) -> str:
    """A tree's name without its folders of dates: what two visits to one trunk would share."""
    return _ANY_VISIT.sub("", f"/{name}")[1:] or name


def read_tree_folders(
    listing: Listing, roots: Sequence[Path], depth: int | None, progress: Progress
) -> Inventory:
    """A survey: `roots` hold a folder for each tree."""
    top = common_folder(roots)
    members = _by_folder(listing.photos, top)
    has_photos = {folders[:end] for folders in members for end in range(len(folders) + 1)}
    _report_links(listing, progress)
    trees = _trees(members, depth)
    innermost = members.keys() - {folders[:-1] for folders in has_photos}
    for folder in listing.empty_folders:
        within = _within(folder, top)
        if within[1:] and within[:-1] in innermost and not _ANY_VISIT.match(f"/{within[-1]}"):
            continue  # Such as `t1/edited`, beside the photos of t1.
        for name, tree in _trees({within: []}, depth).items():
            tree.photos.append(Photo(str(folder), error="the folder holds no photos"))
            trees.setdefault(name, tree)
    beside = {_within(file.parent, top) for file in listing.other_files} - has_photos - {()}
    if unused := sorted(set(map("/".join, beside))):
        progress.notice(
            f"These folders hold files but no photos, so are not trees: {some(unused)}."
        )

    # Loose photos beside the trees' folders are unlikely to be one more tree.
    loose = trees.pop("", None)
    if loose and not any(map(tuple, members)) and loose.photos and top:
        trees = {top.name: replace(loose, name=top.name, tag=top.name), **trees}
        loose = None
    _say_what_was_taken(trees.values(), members, depth, progress)
    return Inventory(list(trees.values()), loose_photos=loose.photos if loose else [])


def read_species_folders(
    listing: Listing, root: Path, depth: int | None, progress: Progress
) -> Inventory:
    """A data set: `root` holds a folder for each species, perhaps within train, val and test."""
    if not listing.photos:
        raise DataError(f"{root} holds no photos.")
    members = _by_folder(listing.photos, absolute(root))
    has_splits = _has_splits(root, {folders[0] for folders in members if folders})
    by_species: dict[str, dict[Folders, list[Photo]]] = defaultdict(lambda: defaultdict(list))
    for folders, photos in members.items():
        if has_splits and folders:
            photos = [replace(photo, split=SPLIT_NAMES[fold(folders[0])]) for photo in photos]
        species, *below = folders[has_splits:] or [""]
        by_species[species][tuple(map(tidy, below))] += photos
    _report_links(listing, progress)
    if listing.empty_folders:
        progress.notice(f"These folders hold no photos: {some(listing.empty_folders)}.")

    trees = []
    for species, folders_below in by_species.items():
        for name, tree in _trees(folders_below, depth).items():
            if name:
                trees.append(replace(tree, name=f"{species}/{name}", recorded_species=species))
            else:
                trees += [
                    Tree(it.path, [it], grouping=Grouping.PHOTO, recorded_species=species or None)
                    for it in tree.photos
                ]
    _say_what_was_taken(trees, [it for each in by_species.values() for it in each], depth, progress)
    return Inventory(trees)


def _trees(members: dict[Folders, list[Photo]], depth: int | None) -> dict[str, Tree]:
    """The rule itself. Photos that are in no folder come under the name ""."""
    if depth is not None and depth < 1:
        raise DataError("--tree-depth must be at least 1.")
    trees: dict[str, Tree] = {}
    for folders, photos in members.items():
        whole = "/".join(folders[:depth])
        name = whole if depth else _LAST_VISITS.sub("", f"/{whole}")[1:]
        tree = trees.setdefault(name or whole, Tree(name or whole, []))
        tree.photos += photos
        if whole and not name:
            tree.grouping, tree.warnings = Grouping.GUESS, [ONLY_A_DATE]
    return trees


def _by_folder(photos: Iterable[Photo], top: Path | None) -> dict[Folders, list[Photo]]:
    by_path = defaultdict(list)
    for photo in photos:
        # An unreadable folder, or a dead link, stands for the photos that it should have held.
        is_folder = photo.error and (os.path.isdir(photo.path) or _is_dead_link(photo.path, top))  # noqa: PTH112
        by_path[photo.path if is_folder else os.path.dirname(photo.path)].append(photo)  # noqa: PTH120
    members: dict[Folders, list[Photo]] = defaultdict(list)
    for folder, own in by_path.items():
        members[_within(Path(folder), top)] += own
    return members


def _is_dead_link(path: str, top: Path | None) -> bool:
    link = absolute(path)
    return link.parent == top and link.is_symlink()


def _within(folder: Path, top: Path | None) -> Folders:
    whole = absolute(folder)
    return (whole.relative_to(top) if top and whole.is_relative_to(top) else whole).parts


def _has_splits(root: Path, top_folders: set[str]) -> bool:
    splits = {name for name in top_folders if fold(name) in SPLIT_NAMES}
    if splits and splits != top_folders:
        raise DataError(
            f"{root} has {some(sorted(splits))} beside {some(sorted(top_folders - splits))}: "
            "put every label's folder inside train, val or test, or use none of those."
        )
    return bool(splits)


def _report_links(listing: Listing, progress: Progress) -> None:
    if links := listing.repeated_links:
        progress.notice(f"Passed over links to folders that are read anyway: {some(links)}.")


def _say_what_was_taken(
    trees: Iterable[Tree], folders: Iterable[Folders], depth: int | None, progress: Progress
) -> None:
    """Only where folders nest or have dates, since otherwise there was no choice."""
    named = [tree for tree in trees if tree.grouping != Grouping.PHOTO]
    paths = {"/".join(it) for it in folders}
    has_dates = any(_ANY_VISIT.search(f"/{path}") for path in paths)
    if named and not depth and (has_dates or any("/" in path for path in paths)):
        dates = ", and a folder named by a date is a visit" if has_dates else ""
        progress.notice(
            f"Each tree is the innermost folder of its photos{dates}. That gives {len(named):,}: "
            f"{some((tree.name for tree in named), 3)}. --tree-depth chooses otherwise."
        )
