"""Requests run in threads, so that the caller can report progress, or be cancelled, meanwhile."""

from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

from barkid.gathering.service import CONNECTIONS
from barkid.progress import Progress

T = TypeVar("T")

SECONDS_OF_SILENCE = 5.0


class Workers:
    """A thread for each connection."""

    def __init__(self, progress: Progress) -> None:
        self._pool = ThreadPoolExecutor(CONNECTIONS)
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # They write nothing, so one that is stuck on a silent connection can be left behind.
        self._pool.shutdown(wait=False, cancel_futures=True)

    def start(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        """Begin `job(*arguments)`."""
        return self._pool.submit(job, *arguments)

    def finished(self, jobs: Collection[Future[Any]]) -> set[Future[Any]]:
        """Wait until some of `jobs` are done, and give those."""
        while not (done := wait(jobs, SECONDS_OF_SILENCE, FIRST_COMPLETED).done):
            self._progress.status("Waiting for the service, which is slow or busy.")
        return done

    def run(self, job: Callable[..., T], *arguments: Any) -> T:
        """Do one job, and wait for it."""
        future = self.start(job, *arguments)
        self.finished([future])
        return future.result()
