"""One photo to a thread. Decoders and ONNX Runtime release the GIL, so this fills every core."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

QUEUED_PER_CORE = 8


def core_count() -> int:
    return os.process_cpu_count() or 1


def map_in_order[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, but parallel. It reads only a little ahead, so memory stays flat."""
    cores = core_count()
    pool = ThreadPoolExecutor(cores + 1)  # The spare works while another waits for the GIL.
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= cores * QUEUED_PER_CORE:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
