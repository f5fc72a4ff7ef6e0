"""Running a model on many photos, with a journal from which an interrupted run goes on."""

import os
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from barkid.model.runtime import Model, Prediction
from barkid.parallel import map_in_order
from barkid.photos.photo import Photo
from barkid.progress import Progress
from barkid.store import Store

ABANDONED_AFTER_SECONDS = 30 * 24 * 3600

_DECODER = msgspec.msgpack.Decoder(Prediction)


class JournalledModel:
    """For one run over `roots`. Without `positions`, none is read from a photo or kept.

    Only trees need `embeddings`, which make the journal thirty times larger.
    """

    def __init__(
        self,
        model: Model,
        roots: Sequence[Path],
        progress: Progress,
        *,
        positions: bool,
        embeddings: bool,
    ) -> None:
        self._model = model
        self._positions, self._embeddings = positions, embeddings
        self._progress = progress
        identity = (
            model.file.fingerprint,
            [os.fsencode(it.absolute()) for it in roots],
            positions,
            embeddings,
        )
        self._journal = Store("surveys", msgspec.msgpack.encode(identity), progress)
        self._running: Generator[Prediction, None, None] | None = None
        self.failures = 0

    def predict(self, photos: Sequence[Photo], thumbnail_side: int = 0) -> Iterator[Prediction]:
        """A prediction for each photo, in order. Call `close` afterwards."""
        self._running = self._predict_all(photos, thumbnail_side)
        return self._running

    def close(self) -> None:
        """Stop, and save what has been done."""
        if self._running:
            self._running.close()

    def finish(self) -> None:
        """Once the output is whole. Journals hold positions, so none is kept longer than needed."""
        self._journal.discard()
        with suppress(OSError):
            for journal in self._journal.path.parent.iterdir():
                if time.time() - journal.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                    journal.unlink()

    def _predict_all(self, photos: Sequence[Photo], side: int) -> Generator[Prediction, None, None]:
        with self._journal:
            if self._journal.path.exists():
                self._progress.status("Resuming an interrupted run.")
            results = map_in_order(lambda photo: self._recall_or_predict(photo, side), photos)
            for prediction in self._progress.track(results, "Identifying", len(photos)):
                self.failures += prediction.error is not None
                yield prediction
            if not self._journal.path.exists():  # Too short a run to be worth a file.
                self._journal.discard()

    def _recall_or_predict(self, photo: Photo, thumbnail_side: int) -> Prediction:
        key = _version_of(photo, thumbnail_side)
        if key and (earlier := self._journal.get(key)):
            return _DECODER.decode(earlier)
        prediction = self._model.predict(photo, thumbnail_side)
        if not self._positions:
            nowhere = replace(prediction.metadata, latitude=None, longitude=None)
            prediction = msgspec.structs.replace(prediction, metadata=nowhere)
        if not self._embeddings:
            prediction = msgspec.structs.replace(prediction, embedding={})
        if key and not prediction.error:  # An error may pass, as when a drive comes back.
            self._journal.put(key, msgspec.msgpack.encode(prediction))
        return prediction


def _version_of(photo: Photo, thumbnail_side: int) -> bytes | None:
    """Changes when the file does. The change time catches an edit that keeps size and date."""
    try:
        status = os.stat(photo.path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    version = f"\0{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {thumbnail_side}"
    return os.fsencode(photo.path) + version.encode()
