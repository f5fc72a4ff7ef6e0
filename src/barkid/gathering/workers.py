"""Requests run in threads, so that the caller can report progress, or be cancelled, meanwhile."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from barkid.progress import Progress

SECONDS_OF_SILENCE = 5.0


class Workers:
    """A thread for each job. The caller keeps their number within the service's connections."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def start[T](self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        """Begin `job(*arguments)`, which must write nothing, since it may be left behind."""
        future = Future[T]()

        def work() -> None:
            try:
                future.set_result(job(*arguments))
            except Exception as error:
                future.set_exception(error)

        # Python waits for a pool's threads before it exits, even after Ctrl-C on a silent line.
        threading.Thread(target=work, daemon=True).start()
        return future

    def finished(self, jobs: Collection[Future[Any]]) -> set[Future[Any]]:
        """Wait until some of `jobs` are done, and give those."""
        while not (done := wait(jobs, SECONDS_OF_SILENCE, FIRST_COMPLETED).done):
            self._progress.status("Waiting for the service, which is slow or busy.")
        return done

    def run[T](self, job: Callable[..., T], *arguments: Any) -> T:
        """Do one job, and wait for it."""
        future = self.start(job, *arguments)
        self.finished([future])
        return future.result()
