"""Reading what a person wants to add, and showing what it would do before it is done."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Literal

import msgspec

from barkid.errors import DataError
from barkid.inventory.options import Purpose, TableOptions
from barkid.inventory.project.project import Project
from barkid.inventory.read import BURSTS, FOLDERS, read_headers, read_survey, read_tally_sheet
from barkid.inventory.readers.bursts import DEFAULT_GAP_SECONDS, metadata_of
from barkid.inventory.readers.field_app import Revision, find_exports, latest_revisions
from barkid.inventory.readers.layout import NoPhotoColumnError
from barkid.inventory.trees import Inventory
from barkid.photos.finder import Listing, absolute, list_files
from barkid.progress import Progress
from barkid.studio.alignment import TallySheet, align
from barkid.studio.arrival import Arrival, join
from barkid.studio.arrival_words import changes_anything, describe, trees_added
from barkid.studio.edits import Seen, Spellings, StaleError, typed_text
from barkid.studio.jobs import Finished
from barkid.studio.photo_identity import register
from barkid.studio.row_matching import owners_of_photos
from barkid.studio.sheet_roles import has_no, table_options, what_was_taken
from barkid.studio.sheet_rows import identifier_in
from barkid.studio.task import Task
from barkid.studio.views import RowView, view_row
from barkid.studio.workspace import Workspace
from barkid.text import count, encodable

MOST_PHOTOS_IN_A_TREES_FOLDER = 20
DAYS_BETWEEN_SURVEYS = 21
ROWS_SHOWN = 3


class Preview(msgspec.Struct, kw_only=True):
    """What the page shows. With a `problem`, a person can still change the request."""

    request: Task
    problem: str | None = None
    words: list[str] = []
    trees: int = 0
    changes_anything: bool = False
    survey: str = ""
    asks_for_survey: bool = False
    """It brings new photos, and does not say which survey they are part of."""
    needs_aligning: bool = False
    headers: dict[str, list[str]] | None = None
    taken: dict[str, str] = {}
    first_rows: list[RowView] = []


class PreviewPhotos(Task, frozen=True):
    """A folder, or an export of the phone app. With no `grouping`, the folder's layout decides."""

    title = "Looking through the photos"
    path: str
    grouping: Literal["bursts", "folders", "photos"] | None = None
    gap: float = DEFAULT_GAP_SECONDS

    def run(self, workspace: Workspace, progress: Progress) -> Finished:
        root = absolute(self.path)
        if self.gap < 0:
            raise DataError("The pause cannot be less than 0 seconds.")
        listing = list_files([root])
        exports = find_exports(listing)
        revisions = latest_revisions(exports)
        if root.is_file() and not revisions:
            raise DataError(
                f"{root.name} is not an export of the phone app. If it holds photos, unzip it "
                "and choose its folder."
            )
        has_other_photos = root.is_dir() and _has_photos_outside(exports, listing)
        grouping = self.grouping or (_likely_grouping(root, listing) if has_other_photos else None)
        sources = {"bursts": [BURSTS], "folders": [FOLDERS]}.get(grouping or "", [])
        if revisions and not has_other_photos and all(it.is_deleted for it in revisions.values()):
            inventory = Inventory([])
        else:
            options = TableOptions()
            inventory = read_survey([root], sources, options, Purpose.SURVEY, self.gap, progress)
        preview = Preview(request=msgspec.structs.replace(self, grouping=grouping))
        return _arrive(workspace, str(root), inventory, preview, progress, revisions)


class PreviewSheet(Task, frozen=True):
    """A field sheet, whose photos are under `photos`. `sheet_roles` has the names of `choices`."""

    title = "Reading the field sheet"
    path: str
    photos: str
    choices: dict[str, str] = {}  # noqa: RUF012

    def run(self, workspace: Workspace, progress: Progress) -> Finished:
        preview, options = Preview(request=self, headers={}), table_options(self.choices)
        try:
            preview.headers = read_headers(self.path, options)
            inventory, preview.needs_aligning = self._read(options, progress)
        except DataError as error:
            preview.problem = encodable(str(error))
            return Finished(preview)
        preview.taken = what_was_taken(inventory.taken[0]) if inventory.taken else {}
        preview.first_rows = list(map(view_row, inventory.trees[:ROWS_SHOWN]))
        source = str(absolute(self.path))
        if preview.needs_aligning:
            preview.trees, preview.changes_anything = len(inventory.trees), True
            preview.words = [f"{count(preview.trees, 'row')}, with no photo numbers."]
            return Finished(preview, TallySheet(source, inventory))
        return _arrive(workspace, source, inventory, preview, progress, {})

    def _read(self, options: TableOptions, progress: Progress) -> tuple[Inventory, bool]:
        """Also whether it names no photos."""
        names_first = "first_photo" in self.choices and not has_no("first_photo", self.choices)
        if names_first or not has_no("photos", self.choices):
            roots, sheet = [absolute(self.photos)], [absolute(self.path)]
            try:
                return read_survey(roots, sheet, options, Purpose.SURVEY, 0, progress), False
            except NoPhotoColumnError:
                pass
        return read_tally_sheet(self.path, options, progress), True


def accept(workspace: Workspace, task: int, survey: str) -> None:
    """Add what the preview `task` has read, as one step."""
    with workspace.lock:
        if not isinstance(arrival := workspace.finished_task(task).kept, Arrival):
            raise StaleError("There is nothing to add.")
        if not (survey := typed_text(survey, "survey")):
            raise DataError("A survey needs a name.")
        survey = Spellings(it.survey for it in workspace.project.trees.values()).of(survey)
        photos = arrival.photos.changed.values()
        workspace.project.put_photos([it for it in photos if it.id not in workspace.project.photos])
        if not arrival.is_sheet:
            workspace.remember_source(arrival.source)
        workspace.take(lambda project: join(project, arrival, survey))
        workspace.dismiss_task(task)
        workspace.set_reading(is_on=True)


def accept_pairs(workspace: Workspace, task: int, survey: str, trees: list[Seen | None]) -> None:
    """The same for a sheet with no photo numbers: `trees` has the partner of each row."""
    with workspace.lock:
        if not isinstance(tally := workspace.finished_task(task).kept, TallySheet):
            raise StaleError("There is no sheet to line up.")
        workspace.take(lambda project: align(project, tally, trees, survey))
        workspace.dismiss_task(task)


def _arrive(
    workspace: Workspace,
    source: str,
    inventory: Inventory,
    preview: Preview,
    progress: Progress,
    revisions: Mapping[str, Revision],
) -> Finished:
    is_sheet = isinstance(preview.request, PreviewSheet)
    with workspace.lock:
        known = dict(workspace.project.photos)
    photos = register([*inventory.photos, *inventory.loose_photos], known, progress)
    identified = {identifier_in(name) or name: it for name, it in revisions.items()}
    arrival = Arrival(source, inventory, photos, is_sheet, identified)
    with workspace.lock:
        project = workspace.project
        # These only correct where known photos are, so they need no acceptance.
        if corrected := [it for it in photos.changed.values() if it.id in known]:
            project.put_photos(corrected)
            workspace.keep_reading()
        preview.survey, has_new_photos = _likely_survey(project, arrival)
        preview.asks_for_survey = has_new_photos and not all(it.survey for it in inventory.trees)
        step = join(project, arrival, preview.survey)
        preview.words = describe(project, arrival, step)
        preview.trees = len(trees_added(project, step))
        preview.changes_anything = changes_anything(project, step)
    return Finished(preview, arrival)


def _has_photos_outside(exports: Sequence[Path], listing: Listing) -> bool:
    exported = {table.parent / "photos" for table in exports}
    return not exported or any(exported.isdisjoint(Path(it.path).parents) for it in listing.photos)


def _likely_grouping(folder: Path, listing: Listing) -> Literal["bursts", "folders"]:
    """A camera fills a few large folders, and a person who sorts by tree makes many small ones."""
    sizes = Counter(Path(it.path).parent for it in listing.photos)
    are_small = max(sizes.values(), default=0) <= MOST_PHOTOS_IN_A_TREES_FOLDER
    return "folders" if len(sizes) > 1 and folder not in sizes and are_small else "bursts"


def _likely_survey(project: Project, arrival: Arrival) -> tuple[str, bool]:
    """Also whether it brings new photos. A sheet is of the survey that has most of its photos."""
    owners = owners_of_photos(project)
    photos = {arrival.photos.ids[it.path]: it for it in arrival.inventory.photos if not it.error}
    new = [photo for id, photo in photos.items() if id not in owners]
    surveys = Counter(owners[it].survey for it in photos if it in owners)
    if arrival.is_sheet and surveys.total() > len(new):
        return surveys.most_common(1)[0][0], False
    taken_at = metadata_of(new[0]).taken_at if new else None
    return _survey_of_day(project, _day(taken_at) if taken_at else None), bool(new)


def _survey_of_day(project: Project, day: date | None) -> str:
    """The survey with the nearest day, if that is near. A new one is named by its day."""
    trees = project.in_survey()
    dated = {
        (tree.survey, _day(taken_at))
        for tree in trees
        for it in tree.photos
        if (taken_at := project.photos[it].metadata.taken_at)
    }
    if day and dated:
        days, survey = min((abs(other - day).days, survey) for survey, other in dated)
        return survey if days <= DAYS_BETWEEN_SURVEYS else day.isoformat()
    return trees[-1].survey if trees else (day or date.today()).isoformat()


def _day(taken_at: str) -> date:
    return date.fromisoformat(taken_at[:10])
