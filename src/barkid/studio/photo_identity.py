"""Giving arriving photos their records, so that a photo that comes twice is counted once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from barkid.inventory.project.photo_files import at_path, is_in_place, is_same
from barkid.inventory.project.records import PhotoRecord
from barkid.photos.finder import absolute
from barkid.photos.photo import Photo
from barkid.photos.reader import hash_of
from barkid.progress import Progress


@dataclass
class Registered:
    """What `register` made of the photos."""

    ids: dict[str, int] = field(default_factory=dict)
    """By the path under which each photo arrived."""
    changed: dict[int, PhotoRecord] = field(default_factory=dict)
    """The records to store: new ones, and those of photos that turned up somewhere else."""


def register(
    photos: Sequence[Photo], known: Mapping[int, PhotoRecord], progress: Progress
) -> Registered:
    """Only files of equal size are hashed, so a new camera roll costs little more than a list."""
    registry = _Registry(known)
    for photo in progress.track(photos, "Comparing with the project's photos", len(photos)):
        registry.result.ids[photo.path] = registry.id_of(photo)
    return registry.result


class _Registry:
    def __init__(self, known: Mapping[int, PhotoRecord]) -> None:
        self.result = Registered()
        self._records = dict(known)
        self._next_id = max(known, default=0) + 1
        self._at_path = {it.path: it.id for it in sorted(known.values(), key=lambda it: it.id)}
        self._of_size: dict[int | None, list[int]] = defaultdict(list)
        for record in known.values():
            self._of_size[record.size].append(record.id)

    def id_of(self, photo: Photo) -> int:
        file = at_path(PhotoRecord(0, error=photo.error), str(absolute(photo.path)))
        earlier = self._records.get(self._at_path.get(file.path, 0))
        if earlier and (file.size is None or is_in_place(earlier)):
            return earlier.id
        if earlier and (earlier.size is None or earlier.error):  # It has been fetched or mended.
            return self._keep(replace(file, id=earlier.id))
        if file.size and self._of_size[file.size]:
            file = replace(file, hash=hash_of(file.path))
            if file.hash and (same := self._with_content(file)):
                return same.id if is_in_place(same) else self._keep(at_path(same, file.path))
        self._next_id += 1
        return self._keep(replace(file, id=self._next_id - 1))

    def _with_content(self, file: PhotoRecord) -> PhotoRecord | None:
        for id in self._of_size[file.size]:
            record = self._records[id]
            if not record.hash and is_in_place(record):
                record = self._records[id] = replace(record, hash=hash_of(record.path))
            if is_same(record, file):
                return record
        return None

    def _keep(self, record: PhotoRecord) -> int:
        self._records[record.id] = self.result.changed[record.id] = record
        self._at_path[record.path] = record.id
        self._of_size[record.size].append(record.id)
        return record.id
