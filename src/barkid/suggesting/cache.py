"""The features of a survey's photos, kept from one run of `suggest` to the next."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from barkid.errors import PhotoError
from barkid.model.results import Status
from barkid.model.runtime import Embedder, Prediction
from barkid.parallel import map_in_order
from barkid.photos.metadata import Metadata
from barkid.photos.photo import Photo
from barkid.photos.reader import content_hash, read_header, read_photo
from barkid.photos.thumbnail import thumbnail_url
from barkid.progress import Progress
from barkid.store import Store
from barkid.survey.sources import Predictions, PredictionSource, forget_old, version_of

MOST_CACHED_BYTES = 2_000_000_000


class CachedEmbedder(PredictionSource):
    """Its cache serves every model on one backbone, and holds no path, place, time or picture."""

    def __init__(self, embedder: Embedder, progress: Progress) -> None:
        self._embedder, self._progress = embedder, progress
        self._cache = Store("suggestions", embedder.fingerprint.encode(), progress)

    def predict_all(self, photos: Sequence[Photo], side: int) -> Predictions:
        with self._cache:
            results = map_in_order(lambda photo: self._predict(photo, side), photos)
            yield from self._progress.track(results, "Reading photos", len(photos))

    def finish(self) -> None:
        with suppress(OSError):
            os.utime(self._cache.path)  # Reading it counts as use.
        forget_old(self._cache.path.parent, MOST_CACHED_BYTES)

    def _predict(self, photo: Photo, thumbnail_side: int) -> Prediction:
        try:
            return self._embedder.apply_head(self._embed(photo, thumbnail_side))
        except PhotoError as error:
            return Prediction(Status.ERROR, error=str(error))

    def _embed(self, photo: Photo, thumbnail_side: int) -> Prediction:
        if photo.error:
            return self._embedder.embed(photo)
        path = Path(photo.path)
        # A photo inside a zip has no file of its own.
        version = version_of(Photo(str(path.absolute()))) or content_hash(path).encode()
        key = hashlib.sha256(version).digest()
        if stored := self._cache.get(key):
            metadata, thumbnail = read_header(path), None
            if thumbnail_side:
                thumbnail = thumbnail_url(read_photo(path, self._embedder.side), thumbnail_side)
        else:
            new = self._embedder.embed(photo, thumbnail_side)
            if new.error:
                return new
            metadata, thumbnail = new.metadata, new.thumbnail
            stored = msgspec.structs.replace(new, metadata=Metadata(), thumbnail=None).to_bytes()
            self._cache.put(key, stored)
        # A new photo is rounded as a kept one is, so that a second run gives the same answers.
        kept = Prediction.from_bytes(stored)
        return msgspec.structs.replace(kept, metadata=metadata, thumbnail=thumbnail)
