"""Long work in the background, which tells its progress and can be cancelled."""

import itertools
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import msgspec

from barkid.errors import BarkidError
from barkid.progress import Progress
from barkid.text import encodable

_IDS = itertools.count(1)


class CancelledError(BaseException):
    """Raised inside a job. It is no `Exception`, so that no library takes it for a failure."""


class JobState(msgspec.Struct):
    """What the page shows of a job."""

    id: int
    kind: str
    title: str
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    stage: str = ""
    done: int = 0
    total: int | None = None
    notices: list[str] = []
    error: str | None = None
    result: object = None


@dataclass(frozen=True)
class Finished:
    """What a job's work gives."""

    shown: object = None
    """For the page."""
    kept: object = None
    """For a later request about this job, such as the file that it wrote."""


class Job(Progress):
    """Runs `work` in a thread of its own, with itself as the work's `Progress`."""

    def __init__(self, kind: str, title: str, work: Callable[[Progress], Finished]) -> None:
        self.shown = JobState(next(_IDS), kind, title)
        self.kept: object = None
        self._is_cancelled = False
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self.shown.state == "running"

    def cancel(self) -> None:
        """The work stops the next time that it tells its progress."""
        self._is_cancelled = True

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def track[T](self, items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
        self.status(description)
        self.shown.total = total
        for item in items:
            self._stop_if_cancelled()
            yield item
            self.shown.done += 1
        self.shown.total = None

    def status(self, message: str) -> None:
        self._stop_if_cancelled()
        self.shown.stage = encodable(message)
        if self.shown.total is None:
            self.shown.done = 0

    def notice(self, message: str) -> None:
        self.shown.notices.append(encodable(message))

    def _stop_if_cancelled(self) -> None:
        if self._is_cancelled:
            raise CancelledError

    def _run(self, work: Callable[[Progress], Finished]) -> None:
        try:
            finished = work(self)
            self.shown.result, self.kept = finished.shown, finished.kept
            self.shown.state = "done"
        except CancelledError:
            self.shown.state = "cancelled"
        except Exception as error:  # A page that waited for ever would be worse.
            self.shown.error = explained(error)
            self.shown.state = "failed"


def explained(error: Exception) -> str:
    """An error in words for the page. One that nobody foresaw is also logged whole."""
    if isinstance(error, BarkidError | OSError | MemoryError):
        return encodable(str(error)) or "The computer is out of memory."
    logging.getLogger("barkid").error("A fault in the studio", exc_info=error)
    return encodable(f"barkid met a fault of its own ({error!r}). Your project is safe.")
