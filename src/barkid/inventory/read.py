"""From whatever a user names to an `Inventory`. Every job starts here."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.carried import carry_in_columns, fill_from_columns
from barkid.inventory.collector import collector_paused
from barkid.inventory.frames import FrameTable, as_tables
from barkid.inventory.merge import merge
from barkid.inventory.occurrence import distinguish_later_surveys
from barkid.inventory.options import NO_COLUMN, Purpose, TableOptions
from barkid.inventory.project.database import project_file
from barkid.inventory.readers import barknet, bursts, field_app, folders
from barkid.inventory.readers.joins import odk_files
from barkid.inventory.readers.layout import expected_headers
from barkid.inventory.readers.locator import Locator
from barkid.inventory.readers.project import read_project
from barkid.inventory.readers.sheets import read_sheets
from barkid.inventory.readers.table import read_table
from barkid.inventory.trees import Inventory
from barkid.photos.finder import absolute, link_resolver, list_files, require_photos
from barkid.photos.photo import Photo
from barkid.progress import Progress
from barkid.text import count, some

FOLDERS, BURSTS = "folders", "bursts"
FIELD_APP = "field app"
SHARED_PHOTO = "another tree has the same photo"


def read_photos(roots: Sequence[Path], progress: Progress) -> Inventory:
    """The photos under `roots`, those in the field app's zips included, in no trees."""
    exported, rest = field_app.take_exports(list_files(roots), [], Purpose.SURVEY, progress)
    photos = [*exported.photos, *rest.photos]
    return Inventory([], loose_photos=require_photos(roots, photos), files=exported.files)


@collector_paused()
def read_survey(
    roots: Sequence[Path],
    sources: Sequence[PathLike],
    options: TableOptions,
    purpose: Purpose,
    gap: float,
    progress: Progress,
) -> Inventory:
    """The trees of the photos under `roots`.

    `sources` are the values of `--trees`: tables, projects, the field app's exports, `folders` or
    `bursts`. With none, each photo is a tree. `gap` is the pause, in seconds, that ends a burst.
    """
    ways = {str(it) for it in sources if it in (FOLDERS, BURSTS)}
    if len(ways) > 1:
        raise DataError("--trees takes folders or bursts, not both.")
    named = [
        it if isinstance(it, FrameTable) else _file_meant(it) for it in sources if it not in ways
    ]
    roots, further = _with_tables_apart(roots, named)
    named = list(dict.fromkeys([*named, *further]))
    exports = {it: field_app.find_exports(list_files([it])) for it in named if isinstance(it, Path)}
    tables = [it for it in named if isinstance(it, FrameTable) or not exports[it]]
    if wrong := [it for it in tables if isinstance(it, Path) and not it.is_file()]:
        raise DataError(f"--trees takes folders, bursts or a table, and {wrong[0]} is not a file.")

    named_exports = [table for found in exports.values() for table in found]
    exported, rest = field_app.take_exports(list_files(roots), named_exports, purpose, progress)
    found = [*exported.photos, *rest.photos]
    # A table beside exports that nobody named is a review of them.
    has_exports = bool(exported.files and (named_exports or not tables))
    parts = [(FIELD_APP, exported)] if has_exports else []
    if has_exports:
        # The app's columns and units are fixed, so the options for tables do not hold for it.
        is_one = options.one_survey or options.survey_column == NO_COLUMN
        for_the_app = TableOptions(one_survey=is_one)
        fill_from_columns(exported, FIELD_APP, for_the_app, progress, is_barkids=False)
    parts += _read_tables(tables, found, options, purpose, progress)

    is_any_found = any(not photo.error for _, it in parts for photo in it.photos)
    if not (is_any_found or exported.files):
        require_photos(roots, found)
    real_path = link_resolver()
    claimed = {real_path(photo.path) for _, it in parts for photo in it.photos}
    unclaimed = [it for it in found if real_path(it.path) not in claimed] if parts else found
    if ways == {FOLDERS}:
        listing = replace(rest, photos=unclaimed)
        remainder = folders.read_tree_folders(listing, roots, options.tree_depth, progress)
    elif ways == {BURSTS}:
        remainder = bursts.read_bursts(unclaimed, roots, gap, progress)
    else:
        remainder = (
            Inventory([], loose_photos=unclaimed) if named else bursts.each_alone(unclaimed, roots)
        )
    if remainder.trees or not parts:
        parts.append((next(iter(ways), "photos"), remainder))
    inventory = merge(parts, progress, one_survey=options.one_survey)
    inventory.loose_photos = remainder.loose_photos
    distinguish_later_surveys(inventory.trees)
    carry_in_columns(inventory)
    inventory.files += exported.files
    if named:
        _flag_shared_photos(inventory, real_path, progress)
    if loose := inventory.loose_photos:
        progress.notice(
            f"Left out {count(len(loose), 'photo')} in no tree's row or folder: "
            f"{some((photo.path for photo in loose), 20)}."
        )
    return inventory


def read_labelled(data: PathLike, options: TableOptions | None, progress: Progress) -> Inventory:
    """A data set: a folder for each species, a table, a project, or the field app's exports."""
    path, options = Path(data), options or TableOptions()
    if isinstance(data, FrameTable):
        return _read_labelled_table(data, options, progress)
    if not path.exists():
        raise DataError(f"{path} does not exist.")
    if project := project_file(path):
        return read_project(project, [], options.photos, progress)
    exported, rest = field_app.take_exports(list_files([path]), [], Purpose.LEARNING, progress)
    if exported.files and rest.photos:
        raise DataError(
            f"{path} holds field exports beside other photos "
            f"({some((photo.path for photo in rest.photos), 2)}). Keep them in two folders; "
            "`fit --add-to` learns from one after the other."
        )
    if exported.files:
        return exported
    if path.is_dir():
        inventory = folders.read_species_folders(rest, path, options.tree_depth, progress)
        return barknet.with_barknet_names(inventory, keep_trees=False)
    return _read_labelled_table(path, options, progress)


def read_tally_sheet(table: PathLike, options: TableOptions, progress: Progress) -> Inventory:
    """A sheet's trees in its own order, without photos. It needs no column of photos.

    With no column of trees either, each row is a tree, and they are named 1, 2, 3 and so on.
    """
    inventory = read_table(table, options, Purpose.SURVEY, None, progress)
    for tree in inventory.trees:
        tree.photos = []
    carry_in_columns(inventory)
    return inventory


def read_headers(table: PathLike, options: TableOptions) -> dict[str, list[str]]:
    """The columns of each of a table's sheets, for choosing among them after a refusal."""
    sheets = read_sheets(table, expected_headers(options), options.encoding)
    return {sheet.name: sheet.columns for sheet in sheets}


def named_files(data: PathLike, options: TableOptions | None) -> list[Path]:
    """The tables that reading `data` will open, for refusing an output before it is read."""
    child = map(Path, as_tables(options.child_table if options else None))
    return [_file_meant(data), *child, *odk_files(Path(data))]


def _file_meant(source: PathLike) -> Path:
    """A project of the studio may be named by its folder."""
    return project_file(Path(source)) or Path(source)


def _read_labelled_table(table: PathLike, options: TableOptions, progress: Progress) -> Inventory:
    locator = Locator(Path(table), [Path(it) for it in options.photos])
    inventory = read_table(table, options, Purpose.LEARNING, locator, progress)
    return barknet.with_barknet_names(inventory, keep_trees=True)


def _read_tables(
    tables: Sequence[PathLike],
    photos: Sequence[Photo],
    options: TableOptions,
    purpose: Purpose,
    progress: Progress,
) -> Iterator[tuple[str, Inventory]]:
    """Each after its file's name, or its folder's where tables have one name."""
    paths, folders = list(map(absolute, tables)), [Path(it) for it in options.photos]
    stems = Counter(path.stem for path in paths)
    are_apart = len({path.parent for path in paths}) > 1
    for table, path in zip(tables, paths, strict=True):
        if project_file(path):
            yield path.parent.name, read_project(path, photos, folders, progress)
            continue
        locator = Locator(Path(table), folders, photos, has_own_folder=are_apart)
        name = path.stem if stems[path.stem] == 1 else path.parent.name
        yield name, read_table(table, options, purpose, locator, progress)


def _with_tables_apart(
    roots: Sequence[Path], named: Sequence[PathLike]
) -> tuple[Sequence[Path], list[Path]]:
    """In `photos --trees 2020.csv 2025.csv`, the second table comes as the last of the paths.

    Tables among files are more likely what a `*` happened to match.
    """
    folders = list(takewhile(Path.is_dir, roots))
    rest = list(roots[len(folders) :])
    are_tables = named and folders and all(_is_table(it) and it not in named for it in rest)
    return (folders, rest) if are_tables else (roots, [])


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".xlsx") and not field_app.may_be_export(str(path))


def _flag_shared_photos(
    inventory: Inventory, real_path: Callable[[str], str], progress: Progress
) -> None:
    files = [
        {real_path(photo.path) for photo in tree.photos if not photo.error}
        for tree in inventory.trees
    ]
    claims = Counter(file for own in files for file in own)
    for tree, own in zip(inventory.trees, files, strict=True):
        if any(claims[file] > 1 for file in own):
            tree.warnings.append(SHARED_PHOTO)
    if sharing := [tree.name for tree in inventory.trees if SHARED_PHOTO in tree.warnings]:
        progress.notice(f"{count(len(sharing), 'tree')} have a photo in common: {some(sharing)}.")
