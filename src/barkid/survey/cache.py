"""The features of a survey's photos, kept so that a killed or repeated run need not read them."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from barkid.errors import PhotoError
from barkid.model.results import Status
from barkid.model.runtime import Embedder, Prediction
from barkid.parallel import map_in_order
from barkid.photos.metadata import Metadata
from barkid.photos.photo import Photo
from barkid.photos.reader import read_header, read_photo, version_of
from barkid.photos.thumbnail import thumbnail_url
from barkid.progress import Progress
from barkid.store import Store
from barkid.survey.sources import Predictions, PredictionSource
from barkid.text import count

MOST_CACHED_BYTES = 2_000_000_000


class _Kept(msgspec.Struct, array_like=True):
    embedded: Prediction
    """Without its metadata and its thumbnail, which are read from the photo again."""
    has_metadata: bool
    """To find that a PNG has none takes as long as decoding it."""


_DECODER = msgspec.msgpack.Decoder(_Kept)


class CachedEmbedder(PredictionSource):
    """Its cache serves every model on one backbone, and holds no path, place, time or picture."""

    def __init__(self, embedder: Embedder, progress: Progress) -> None:
        self._embedder, self._progress = embedder, progress
        self._cache: Store | None = None

    def predict_all(self, photos: Sequence[Photo], side: int) -> Predictions:
        if len(photos) == 1:  # The cache would cost as much as it could save.
            yield self._embedder.predict(photos[0], side)
            return
        with Store("surveys", self._embedder.fingerprint.encode(), self._progress) as cache:
            self._cache = cache
            results = map_in_order(lambda photo: self._predict(photo, side, cache), photos)
            yield from self._progress.track(results, "Reading photos", len(photos))

    def finish(self) -> None:
        if not self._cache:
            return
        if self._cache.hits:
            self._progress.status(f"Took {count(self._cache.hits, 'photo')} from the cache.")
        self._cache.trim_folder(MOST_CACHED_BYTES)

    def _predict(self, photo: Photo, thumbnail_side: int, cache: Store) -> Prediction:
        if photo.error:
            return self._embedder.predict(photo)
        try:
            return self._embedder.apply_head(self._embed(photo, thumbnail_side, cache))
        except PhotoError as error:
            return Prediction(Status.ERROR, error=str(error))

    def _embed(self, photo: Photo, thumbnail_side: int, cache: Store) -> Prediction:
        path = Path(photo.path)
        version = version_of(path)
        if stored := cache.get(version):
            return self._restored(_DECODER.decode(stored), path, thumbnail_side)
        new = self._embedder.embed(photo, thumbnail_side)
        if not new.error:  # An error may pass, as when a drive comes back.
            bare = msgspec.structs.replace(new, metadata=Metadata(), thumbnail=None)
            cache.put(version, msgspec.msgpack.encode(_Kept(bare, new.metadata != Metadata())))
        return new

    def _restored(self, kept: _Kept, path: Path, thumbnail_side: int) -> Prediction:
        if thumbnail_side:
            whole = read_photo(path, self._embedder.side)
            metadata, thumbnail = whole.metadata, thumbnail_url(whole, thumbnail_side)
        else:
            metadata, thumbnail = read_header(path) if kept.has_metadata else Metadata(), None
        return msgspec.structs.replace(kept.embedded, metadata=metadata, thumbnail=thumbnail)
