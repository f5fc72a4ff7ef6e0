"""Reading a project's photos. It saves as it goes, so it goes on from wherever it was stopped."""

import base64
import time
from collections.abc import Sequence
from dataclasses import dataclass
from threading import RLock

from msgspec.structs import replace

from barkid.inventory.project.photo_files import at_path, is_in_place
from barkid.inventory.project.project import Project
from barkid.inventory.project.records import PhotoRecord
from barkid.model.runtime import Embedder
from barkid.parallel import map_in_order
from barkid.photos.metadata import Metadata
from barkid.photos.photo import Photo
from barkid.photos.reader import hash_of
from barkid.progress import Progress
from barkid.studio.bursts import settle_bursts
from barkid.studio.jobs import CancelledError
from barkid.studio.learner import Learner

THUMBNAIL_SIDE = 256
SECONDS_BETWEEN_SAVES = 2
# While photos are coming the space is learned again seldom, and at the end unless few came.
GROWTH_WHILE_READING, GROWTH_AT_THE_END = 2.0, 1.1


@dataclass(frozen=True)
class _Read:
    record: PhotoRecord
    features: bytes = b""
    thumbnail: bytes = b""


def read_photos(
    project: Project,
    learner: Learner,
    photos: Sequence[PhotoRecord],
    lock: RLock,
    progress: Progress,
) -> list[PhotoRecord]:
    """Read and store them. Gives those whose files were not there, which stay unread."""
    assert learner.basis
    embedder, batch, lost = learner.basis.embedder, list[_Read](), []
    results = map_in_order(lambda photo: _read(photo, embedder, learner.reader), photos)

    def save(growth: float) -> None:
        with lock:
            _store(project, batch)
        batch.clear()
        has_more = True
        while has_more:
            with lock:
                has_more = settle_bursts(project, learner)
        learner.refit(growth, progress)

    saved_at = time.monotonic()
    try:
        for photo, read in zip(
            photos, progress.track(results, "Reading photos", len(photos)), strict=True
        ):
            if read:
                batch.append(read)
            else:
                lost.append(photo)
            if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                save(GROWTH_WHILE_READING)
                progress.status("Reading photos")
                saved_at = time.monotonic()
    except CancelledError:
        with lock:
            _store(project, batch)
        raise
    save(GROWTH_AT_THE_END)
    return lost


def _read(photo: PhotoRecord, embedder: Embedder, reader: str) -> _Read | None:
    if not is_in_place(photo):
        return None
    seen = embedder.embed(Photo(photo.path), THUMBNAIL_SIDE)
    record = replace(at_path(photo, photo.path), hash=photo.hash or hash_of(photo.path))
    if not is_in_place(photo):  # A card that was pulled out just now says nothing of its photo.
        return None
    if seen.error:
        return _Read(replace(record, error=seen.error))
    details = {"bark": seen.bark, "warnings": tuple(seen.warnings), "metadata": seen.metadata}
    return _Read(
        replace(record, read_by=reader, **details),
        replace(seen, metadata=Metadata(), thumbnail=None).to_bytes(),
        base64.b64decode((seen.thumbnail or "").partition(",")[2]),
    )


def _store(project: Project, batch: Sequence[_Read]) -> None:
    if batch:
        project.put_photos(
            [it.record for it in batch],
            {it.record.id: it.features for it in batch if it.features},
            {it.record.id: it.thumbnail for it in batch if it.thumbnail},
        )
