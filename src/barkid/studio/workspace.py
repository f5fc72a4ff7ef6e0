"""An open project, with its suggestions and its background work. It is safe for threads."""

import os
import secrets
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import RLock
from typing import Literal

import msgspec

from barkid.errors import BarkidError, DataError, OutputError
from barkid.inventory.project import photo_files
from barkid.inventory.project.project import Project, Step
from barkid.inventory.project.records import PhotoRecord
from barkid.outputs import reserve
from barkid.progress import Progress
from barkid.studio.edits import Seen, StaleError
from barkid.studio.jobs import Finished, Job
from barkid.studio.learner import FORGOTTEN_SPACE, Learner
from barkid.studio.reading import read_photos
from barkid.studio.stored_basis import Properties, chosen_backbone, fetch_backbone, stored_basis
from barkid.suggesting.basis import Basis
from barkid.text import encodable

SECONDS_TO_STOP = 10
_SOURCES = "sources"


class Workspace:
    """Hold `lock` to use `project` or `learner`. One task may run beside the job that reads."""

    def __init__(self, path: Path) -> None:
        self.id = secrets.token_hex(4)
        """Differs each time that a project is opened, so that an old tab cannot change another."""
        self.lock = RLock()
        self.folder = path.parent
        self.reading: Job | None = None
        self.task: Job | None = None
        self.lost: dict[int, PhotoRecord] = {}
        """The photos that were not in place when last looked for."""
        self._is_paused = False
        self._queued: set[int] = set()
        """The photos that the reading job knows of."""
        with ExitStack() as stack:
            try:
                stack.enter_context(reserve(path))
            except OutputError as error:
                if isinstance(error.__cause__, BlockingIOError):
                    raise DataError(
                        f"{self.folder} is open in another studio: use that."
                    ) from error
                raise
            self.project = stack.enter_context(closing(Project(path)))
            self._follow_move()
            self.learner = Learner(self.project, stored_basis(self.project), self.lock)
            self._closing = stack.pop_all()
        self.keep_reading()

    def close(self) -> None:
        """Nothing needs saving: every change is on the disk already."""
        self._is_paused = True
        for job in filter(None, [self.reading, self.task]):
            job.cancel()
            job.wait(SECONDS_TO_STOP)
        with self.lock:
            self._closing.close()

    def take(self, make_step: Callable[[Project], Step]) -> list[Seen]:
        """Gives the changed trees' new versions."""
        with self.lock:
            step = make_step(self.project)
            self.project.take(step)
            self._read_if_needed([tree.id for tree in step.trees])
        return [Seen(tree.id, tree.version) for tree in step.trees]

    def turn_back(self, direction: Literal["undo", "redo"], step_id: int) -> list[int]:
        """Only the step that the page offered. Gives the ids of the trees that changed."""
        project = self.project
        with self.lock:
            step = project.step_to_undo() if direction == "undo" else project.step_to_redo()
            if not step or step.id != step_id:
                raise StaleError(
                    f"There is nothing more to {direction}."
                    if not step_id
                    else f"The project has changed in another tab. Look, then {direction} again."
                )
            trees = project.undo(step) if direction == "undo" else project.redo(step)
            self._read_if_needed(trees)
        return trees

    def start_task(self, kind: str, title: str, work: Callable[[Progress], Finished]) -> Job:
        """It takes the place of the last task, which must have ended."""
        with self.lock:
            if self.task and self.task.is_running:
                raise DataError(f"Wait for “{self.task.shown.title}” to end, or cancel it.")
            self.task = Job(kind, title, work)
            return self.task

    def finished_task(self, id: int) -> Job:
        """The latest task, if that is still the one that the page means."""
        if not (self.task and self.task.shown.id == id and self.task.shown.state == "done"):
            raise StaleError("That has been dealt with already, perhaps in another tab.")
        return self.task

    def dismiss_task(self, id: int) -> None:
        """Cancel it or, if it has ended, forget it."""
        with self.lock:
            if self.task and self.task.shown.id == id:
                self.task.cancel()
                self.task = self.task if self.task.is_running else None

    @property
    def sources(self) -> list[str]:
        """The folders and exports that were added, the latest last."""
        return msgspec.json.decode(self.project.get(_SOURCES) or b"[]", type=list[str])

    def remember_source(self, source: str) -> None:
        """Make it the latest of `sources`."""
        others = [it for it in self.sources if it != source]
        self.project.put({_SOURCES: msgspec.json.encode([*others, source])})

    def use_basis(self, basis: Basis, properties: Properties) -> None:
        """The photos are read again only if its backbone is another."""
        if reading := self.reading:
            reading.cancel()
            reading.wait(SECONDS_TO_STOP)
        with self.lock:
            self._set_basis(basis, properties)
            self.set_reading(is_on=True)

    def unread_photos(self) -> list[PhotoRecord]:
        """Apart from those that are lost."""
        photos = filter(self.learner.is_unread, self.project.photos_in_use())
        return [it for it in photos if it.id not in self.lost]

    def lost_photos(self) -> list[PhotoRecord]:
        """Those of `lost` that are still in a tree that counts."""
        in_use = self.project.photos_in_use() if self.lost else []
        return [it for it in in_use if it.id in self.lost]

    def set_reading(self, *, is_on: bool) -> None:
        """Pause the reading, or go on with it."""
        with self.lock:
            self._is_paused = not is_on
            if is_on:
                self.keep_reading()
            elif self.reading:
                self.reading.cancel()

    def keep_reading(self) -> None:
        """Look for the photos, and read those that are new, once any earlier job has ended."""
        with self.lock:
            if self._is_paused:
                return
            earlier = self.reading
            if earlier:
                earlier.cancel()

            def work(progress: Progress) -> Finished:
                if earlier:
                    earlier.wait()
                return self._read(progress)

            self.reading = Job("reading", "Reading photos", work)

    def notice_returned_photos(self) -> None:
        """For when their drive is plugged in again. It looks at one photo only."""
        with self.lock:
            first = next(iter(self.lost.values()), None)
            if first and photo_files.is_in_place(first):
                self.lost = {}
                self.keep_reading()

    def _read_if_needed(self, changed: Sequence[int]) -> None:
        trees = (self.project.trees[it] for it in changed if it in self.project.trees)
        waiting = [it for it in trees if not it.is_left_out]
        if self.learner.has_space:
            waiting = [it for it in waiting if not self.learner.is_ready(it)]
        is_queued = self.reading and self.reading.is_running
        if any(not (is_queued and self._queued.issuperset(it.photos)) for it in waiting):
            self.keep_reading()

    def _read(self, progress: Progress) -> Finished:
        with self.lock:
            photos = self.project.photos_in_use()
            self._queued = {it.id for it in photos}
        lost = photo_files.lost_photos(progress.track(photos, "Looking for the photos", None))
        with self.lock:
            self.lost = {it.id: it for it in lost}
            unread, name = self.unread_photos(), chosen_backbone(self.project)
        if unread and not self.learner.basis:
            basis, properties = fetch_backbone(name, progress)
            with self.lock:
                progress.status("Reading photos")  # It stops here if a person chose another.
                self._set_basis(basis, properties)
        if self.learner.basis:
            lost = read_photos(self.project, self.learner, unread, self.lock, progress)
            with self.lock:
                progress.status("Reading photos")
                self.lost |= {it.id: it for it in lost}
                self._queued = set()
                # An undo may have brought back a tree after this job had passed it by.
                bursts = (it for it in self.project.in_survey() if it.may_split)
                if self.unread_photos() or any(map(self.learner.has_read, bursts)):
                    self.keep_reading()
        return Finished()

    def _set_basis(self, basis: Basis, properties: Properties) -> None:
        self.project.put(properties | FORGOTTEN_SPACE)
        self.learner = Learner(self.project, basis, self.lock)

    def _follow_move(self) -> None:
        folder = os.fsencode(self.folder)
        if self.project.get(photo_files.FOLDER) != folder:
            with suppress(BarkidError):  # A project on a full disk must still open.
                self.project.put_photos(photo_files.moved_with_project(self.project))
                moved = photo_files.paths_after_move(self.project, self.sources)
                moved = {old: encodable(it) for old, it in moved.items() if Path(it).exists()}
                sources = msgspec.json.encode([moved.get(it, it) for it in self.sources])
                self.project.put({photo_files.FOLDER: folder, _SOURCES: sources})
