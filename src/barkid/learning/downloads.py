"""Saying why pretrained weights could not be downloaded."""

import errno
from collections.abc import Iterator

_DISK_ERRORS = {
    *(errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.ENOTDIR, errno.EEXIST),
    errno.ENOENT,
}


def download_failure(error: BaseException) -> str:
    """The cause, in words. The hub's client wraps most causes in one "not found" error."""
    causes = list(_chain(error))
    for cause in causes:
        if status := getattr(getattr(cause, "response", None), "status_code", None):
            return f"the hub answered with HTTP error {status}"
        if isinstance(cause, OSError) and cause.errno in _DISK_ERRORS and cause.filename:
            return f"its cache, {cause.filename}, cannot be written ({cause.strerror})"
    kinds = " ".join(type(cause).__name__ for cause in causes)
    if "Offline" in kinds:
        return "HF_HUB_OFFLINE is set, so this machine counts as offline"
    if "SSL" not in kinds and ("Connect" in kinds or "Timeout" in kinds):
        return f"the hub could not be reached ({causes[-1]}), so this machine seems to be offline"
    return f"{type(causes[-1]).__name__}: {causes[-1]}"


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
