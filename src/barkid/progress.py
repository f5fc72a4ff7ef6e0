"""How long jobs tell a person what is going on, without knowing about terminals."""

import logging
from collections.abc import Iterable, Iterator


class Progress:
    """The default: no bars, and notices go to the `barkid` logger."""

    def track[T](self, items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
        return iter(items)

    def status(self, message: str) -> None:
        """Routine news, such as a finished epoch."""
        logging.getLogger("barkid").info(message)

    def notice(self, message: str) -> None:
        """Something that changes the result, such as a photo left out."""
        logging.getLogger("barkid").warning(message)


class _Silent(Progress):
    def status(self, message: str) -> None:
        pass

    def notice(self, message: str) -> None:
        pass


QUIET = Progress()
SILENT = _Silent()
"""For a trial run or a second process, whose notices another will give."""
