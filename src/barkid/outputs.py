"""Claiming an output before the work starts, so that nothing precious is ever replaced."""

import glob
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from barkid.errors import OutputError
from barkid.files import LOCK_SUFFIX, PHOTO_SUFFIXES


def check_output(
    path: Path,
    inputs: Iterable[Path],
    *,
    force: bool,
    is_picture: bool = False,
    flag: str = "--force",
) -> None:
    """Refuse a hopeless or harmful output path. `force` allows replacing an earlier result."""
    if path.exists():
        if not path.is_file():
            raise OutputError(f"{path} is not a file: name a file to write.")
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise OutputError(f"{path} is an input, and is never replaced: name another output.")
        if path.suffix.lower() in PHOTO_SUFFIXES and not is_picture:
            raise OutputError(f"{path} is a photo, and is never replaced: name another output.")
        if not force:
            raise OutputError(f"{path} exists already: name another output, or use {flag}.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise OutputError(
            f"Could not write {path}: {folder} is not a folder that you may write in."
        )


@contextmanager
def claim_output(
    path: Path, inputs: Iterable[Path], *, force: bool, flag: str = "--force"
) -> Iterator[None]:
    """Check `path` as `check_output` does, and keep other runs off it until the block ends."""
    inputs = list(inputs)
    check_output(path, inputs, force=force, flag=flag)
    with reserve(path):
        check_output(path, inputs, force=force, flag=flag)  # Another run may just have ended.
        yield


@contextmanager
def reserve(path: Path) -> Iterator[None]:
    """Refuse if another run is writing `path`, and clear away what killed runs left beside it."""
    with ExitStack() as stack:
        try:
            for folder in reversed([it for it in path.parents if not it.exists()]):
                folder.mkdir(exist_ok=True)
                stack.callback(_remove_if_empty, folder)
            stack.enter_context(_locked(path))
            for lock in path.parent.glob(f".*{LOCK_SUFFIX}"):
                with suppress(OSError), _locked(lock.with_name(lock.name[1 : -len(LOCK_SUFFIX)])):
                    pass
        except BlockingIOError as error:
            raise OutputError(
                f"Another run is writing {path}: wait for it, or name another output."
            ) from error
        except OSError as error:
            raise OutputError(f"Could not write {path}: {error.strerror}") from error
        yield


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Whoever holds the lock knows that any partial file of `path` is a dead run's."""
    with _holding(path.with_name(f".{path.name}{LOCK_SUFFIX}")):
        for partial in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
            partial.unlink(missing_ok=True)
        yield


# The system frees these locks when a process dies. The filelock package would do the same, but
# leaves its file behind for good, here among the user's own.
if sys.platform == "win32":

    @contextmanager
    def _holding(lock: Path) -> Iterator[None]:
        try:
            handle = os.open(lock, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError as error:
            raise BlockingIOError from error
        try:
            yield
        finally:
            os.close(handle)

else:
    import fcntl

    @contextmanager
    def _holding(lock: Path) -> Iterator[None]:
        with lock.open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.fstat(file.fileno()).st_nlink:  # Its holder has only just let go.
                raise BlockingIOError
            try:
                yield
            finally:
                lock.unlink(missing_ok=True)
