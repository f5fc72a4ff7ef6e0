"""A project's photos as a browser can show them: upright JPEGs with no EXIF, whatever the file."""

import io
from pathlib import Path

from barkid.errors import PhotoError
from barkid.inventory.project.photo_files import is_in_place
from barkid.photos.reader import read_whole
from barkid.studio.workspace import Workspace

SIDES = {"large": 1400, "full": 4096}


def picture(workspace: Workspace, id: int, size: str) -> bytes:
    """`size` is `small`, which the project keeps, or one of `SIDES`, which need the original."""
    with workspace.lock:
        photo = workspace.project.photos.get(id)
        if photo and size == "small" and (thumbnail := workspace.project.thumbnail(id)):
            return thumbnail
    if not photo or size not in SIDES:
        raise PhotoError("The project has no such picture.")
    if not is_in_place(photo):
        if photo.size is not None and id not in workspace.lost:
            workspace.keep_reading()  # It starts by finding out which photos have gone.
        raise PhotoError("The photo is no longer where it was.")
    image = read_whole(Path(photo.path), SIDES[size])
    image.save(jpeg := io.BytesIO(), "JPEG", quality=88, exif=b"")
    return jpeg.getvalue()
