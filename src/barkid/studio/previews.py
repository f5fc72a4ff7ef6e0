"""Reading what a person wants to add, and showing what it would do before it is done."""

from collections import Counter
from datetime import date
from pathlib import Path
from typing import Literal

import msgspec

from barkid.errors import DataError
from barkid.inventory.options import Purpose, TableOptions
from barkid.inventory.project.project import Project
from barkid.inventory.read import BURSTS, FOLDERS, read_headers, read_survey, read_tally_sheet
from barkid.inventory.readers.bursts import DEFAULT_GAP_SECONDS, metadata_of
from barkid.inventory.readers.layout import NoPhotoColumnError
from barkid.inventory.trees import Inventory
from barkid.photos.finder import absolute, list_files
from barkid.progress import Progress
from barkid.studio.alignment import align
from barkid.studio.arrival import Arrival, join
from barkid.studio.edits import Seen, StaleError, typed_text
from barkid.studio.jobs import Finished
from barkid.studio.photo_identity import register
from barkid.studio.sheet_roles import has_no, table_options, what_was_taken
from barkid.studio.task import Task
from barkid.studio.views import RowView, view_row
from barkid.studio.workspace import Workspace
from barkid.text import count

MOST_PHOTOS_IN_A_TREES_FOLDER = 20
DAYS_BETWEEN_SURVEYS = 21
ROWS_SHOWN = 3


class Preview(msgspec.Struct, kw_only=True):
    """What the page shows. With a `problem`, a person can still change the request."""

    request: Task
    problem: str | None = None
    words: list[str] = []
    trees: int = 0
    survey: str = ""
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
        grouping = self.grouping or (_likely_grouping(root) if root.is_dir() else None)
        sources = {"bursts": [BURSTS], "folders": [FOLDERS]}.get(grouping or "", [])
        inventory = read_survey([root], sources, TableOptions(), Purpose.SURVEY, self.gap, progress)
        preview = Preview(request=msgspec.structs.replace(self, grouping=grouping))
        return _arrive(workspace, str(root), inventory, preview, progress)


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
            preview.problem = str(error)
            return Finished(preview)
        preview.taken = what_was_taken(inventory.taken[0]) if inventory.taken else {}
        preview.first_rows = list(map(view_row, inventory.trees[:ROWS_SHOWN]))
        if preview.needs_aligning:
            preview.trees = len(inventory.trees)
            preview.words = [f"{count(preview.trees, 'row')}, with no photo numbers."]
            return Finished(preview, inventory)
        return _arrive(workspace, str(absolute(self.path)), inventory, preview, progress)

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
        workspace.project.put_photos(list(arrival.photos.changed.values()))
        if not arrival.is_sheet:
            workspace.remember_source(arrival.source)
        workspace.take(lambda project: join(project, arrival, survey).step)
        workspace.dismiss_task(task)
        workspace.set_reading(is_on=True)


def accept_pairs(workspace: Workspace, task: int, survey: str, trees: list[Seen | None]) -> None:
    """The same for a sheet with no photo numbers: `trees` has the partner of each row."""
    with workspace.lock:
        if not isinstance(rows := workspace.finished_task(task).kept, Inventory):
            raise StaleError("There is no sheet to line up.")
        workspace.take(lambda project: align(project, rows, trees, survey))
        workspace.dismiss_task(task)


def _arrive(
    workspace: Workspace, source: str, inventory: Inventory, preview: Preview, progress: Progress
) -> Finished:
    is_sheet = isinstance(preview.request, PreviewSheet)
    with workspace.lock:
        known = dict(workspace.project.photos)
    photos = register([*inventory.photos, *inventory.loose_photos], known, progress)
    arrival = Arrival(source, inventory, photos, is_sheet)
    with workspace.lock:
        # These only correct where known photos are, so they need no acceptance.
        workspace.project.put_photos([it for it in photos.changed.values() if it.id in known])
        if workspace.lost:
            workspace.keep_reading()
        preview.survey = _likely_survey(workspace.project, arrival)
        joined = join(workspace.project, arrival, preview.survey)
    preview.words, preview.trees = joined.words, joined.trees
    return Finished(preview, arrival)


def _likely_grouping(folder: Path) -> Literal["bursts", "folders"]:
    """A camera fills a few large folders, and a person who sorts by tree makes many small ones."""
    sizes = Counter(Path(it.path).parent for it in list_files([folder]).photos)
    are_small = max(sizes.values(), default=0) <= MOST_PHOTOS_IN_A_TREES_FOLDER
    return "folders" if len(sizes) > 1 and folder not in sizes and are_small else "bursts"


def _likely_survey(project: Project, arrival: Arrival) -> str:
    """The latest, unless the new photos are from another time. A new one is named by its day."""
    trees = project.in_survey()
    latest = trees[-1].survey if trees else ""
    in_use = {photo for tree in project.trees.values() for photo in tree.photos}
    new = [it for it in arrival.inventory.photos if arrival.photos.ids[it.path] not in in_use]
    day = _day((metadata_of(new[0]).taken_at if new else None) or date.today().isoformat())
    photos = (project.photos[it] for tree in trees if tree.survey == latest for it in tree.photos)
    days = {_day(it.metadata.taken_at) for it in photos if it.metadata.taken_at}
    is_apart = new and days and min(abs(it - day).days for it in days) > DAYS_BETWEEN_SURVEYS
    return day.isoformat() if not latest or (is_apart and not arrival.is_sheet) else latest


def _day(taken_at: str) -> date:
    return date.fromisoformat(taken_at[:10])
