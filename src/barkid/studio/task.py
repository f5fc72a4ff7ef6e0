"""Long work that a person asks for."""

from typing import ClassVar

import msgspec

from barkid.progress import Progress
from barkid.studio.jobs import Finished, Job
from barkid.studio.workspace import Workspace


class Task(msgspec.Struct, frozen=True, tag=True, tag_field="task"):
    """A request, as a page sends it."""

    title: ClassVar[str]

    def start(self, workspace: Workspace) -> Job:
        """Run it in the background."""
        kind = type(self).__name__
        return workspace.start_task(kind, self.title, lambda it: self.run(workspace, it))

    def run(self, workspace: Workspace, progress: Progress) -> Finished:
        """Do the work. The workspace's lock is not held."""
        raise NotImplementedError
