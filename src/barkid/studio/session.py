"""One running studio: which project is open, and making, opening and closing projects."""

import re
from contextlib import suppress
from pathlib import Path
from threading import RLock

import msgspec
import platformdirs

from barkid.errors import BarkidError, DataError
from barkid.files import PathLike, cache_folder, write_bytes
from barkid.inventory.project.database import FILE_NAME, create, project_file
from barkid.inventory.project.project import PastStep
from barkid.photos.finder import absolute
from barkid.studio import demo
from barkid.studio.browsing import Entry
from barkid.studio.edits import StaleError, typed_text
from barkid.studio.jobs import JobState
from barkid.studio.stored_basis import take_model
from barkid.studio.workspace import Workspace
from barkid.text import encodable

MOST_RECENT = 6
_NOT_IN_A_FOLDERS_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.|\.$')


class ProjectStatus(msgspec.Struct):
    """What every screen's frame shows. The page asks for it each second."""

    id: str
    name: str
    folder: str
    revision: int
    trees: int
    has_backbone: bool
    unread: int
    lost: int
    undo: PastStep | None
    redo: PastStep | None
    reading: JobState | None
    task: JobState | None


class Session:
    """`model` is given to the first project that is opened."""

    def __init__(self, model: PathLike | None = None) -> None:
        self._model = take_model(Path(model)) if model else None
        self._workspace: Workspace | None = None
        self._lock = RLock()

    def open(self, place: PathLike, *, may_create: bool = False) -> Workspace:
        """`place` is a project's folder, or its file."""
        path = absolute(place)
        if not (file := project_file(path)):
            if not may_create or path.is_file():
                raise DataError(f"{path} is not a project, and holds no {FILE_NAME}.")
            create(file := path / FILE_NAME)
        with self._lock:
            if self._workspace and self._workspace.project.path == file:
                return self._workspace
            opened = Workspace(file)
            self.close()
            self._workspace = opened
            if self._model:
                opened.use_basis(*self._model)
                self._model = None
        self._remember(file.parent)
        return opened

    def create(self, parent: PathLike, name: str) -> Workspace:
        """In a new folder of this name."""
        name = typed_text(name, "name")
        if not name or _NOT_IN_A_FOLDERS_NAME.search(name):
            raise DataError(
                "The name becomes a folder's, so it cannot hold < > : \" / \\ | ? or *, nor start "
                "or end with a full stop."
            )
        if project_file(folder := Path(parent) / name):
            raise DataError(f"{folder} is a project already: open it, or choose another name.")
        return self.open(folder, may_create=True)

    def open_demo(self, parent: PathLike) -> Workspace:
        """It is made in `parent` the first time."""
        with self._lock:
            workspace = self.open(Path(parent) / demo.NAME, may_create=True)
            if not workspace.project.trees:
                demo.fill_demo(workspace)
        return workspace

    def close(self) -> None:
        """Close the open project, if there is one."""
        with self._lock:
            if workspace := self._workspace:
                self._workspace = None
                workspace.close()

    def workspace(self, id: str) -> Workspace:
        """The open one, if it is the one that the page means."""
        if not (workspace := self._workspace) or workspace.id != id:
            raise StaleError("That project has been closed in another tab, so nothing was done.")
        return workspace

    def status(self) -> ProjectStatus | None:
        """None while no project is open."""
        with self._lock:
            return _status_of(self._workspace) if self._workspace else None

    def start_screen(self) -> dict[str, object]:
        """Where a new project would go, and the latest ones."""
        recent = [Path(it) for it in self._recent() if project_file(Path(it))]
        return {
            "home": encodable(str(platformdirs.user_documents_path() / "barkid")),
            "recent": [Entry(it.name, str(it)) for it in recent],
        }

    def _recent(self) -> list[str]:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(_recent_file().read_bytes(), type=list[str])
        return []

    def _remember(self, folder: Path) -> None:
        recent = list(dict.fromkeys([encodable(str(folder)), *self._recent()]))
        with suppress(BarkidError):  # The list is only a convenience.
            write_bytes(_recent_file(), msgspec.json.encode(recent[:MOST_RECENT]))


def _recent_file() -> Path:
    return cache_folder() / "studio" / "recent.json"


def _status_of(workspace: Workspace) -> ProjectStatus:
    workspace.notice_returned_photos()
    with workspace.lock:
        project = workspace.project
        return ProjectStatus(
            id=workspace.id,
            name=encodable(workspace.folder.name),
            folder=encodable(str(workspace.folder)),
            revision=project.revision,
            trees=len(project.trees),
            has_backbone=workspace.learner.basis is not None,
            unread=len(workspace.unread_photos()),
            lost=len(workspace.lost_photos()),
            undo=project.step_to_undo(),
            redo=project.step_to_redo(),
            reading=workspace.reading.shown if workspace.reading else None,
            task=workspace.task.shown if workspace.task else None,
        )
