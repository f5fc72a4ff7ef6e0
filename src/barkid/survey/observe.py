"""Looking at many photos, with a journal from which an interrupted run goes on."""

import os
import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from barkid.model.runtime import Model, Prediction
from barkid.parallel import map_in_order
from barkid.photos.finder import Photo
from barkid.progress import Progress
from barkid.store import Store

ABANDONED_AFTER_SECONDS = 30 * 24 * 3600

_DECODER = msgspec.msgpack.Decoder(Prediction)


class Observer:
    def __init__(
        self,
        model: Model,
        job: Sequence[Path],
        thumbnail_side: int,
        positions: bool,
        progress: Progress,
    ) -> None:
        self._model = model
        self._thumbnail_side = thumbnail_side
        self._positions = positions
        self._progress = progress
        identity = (
            model.file.fingerprint,
            [os.fsencode(it.absolute()) for it in job],
            thumbnail_side,
            positions,
        )
        self._journal = Store("surveys", msgspec.msgpack.encode(identity), progress)
        self.failures = 0

    def observe(self, photos: Sequence[Photo]) -> Generator[Prediction, None, None]:
        with self._journal:
            if self._journal.path.exists():
                self._progress.status("Resuming an interrupted run.")
            results = map_in_order(self._recall_or_observe, photos)
            for observation in self._progress.track(results, "Identifying", len(photos)):
                self.failures += observation.error is not None
                yield observation
            if not self._journal.path.exists():  # Too short a run to be worth a file.
                self._journal.discard()

    def finish(self) -> None:
        """Once the output is whole. Journals hold positions, so none is kept longer than needed."""
        self._journal.discard()
        with suppress(OSError):
            for journal in self._journal.path.parent.iterdir():
                if time.time() - journal.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                    journal.unlink()

    def _recall_or_observe(self, photo: Photo) -> Prediction:
        key = _version_of(photo)
        if key and (earlier := self._journal.get(key)):
            return _DECODER.decode(earlier)
        observation = self._model.predict(photo, self._thumbnail_side)
        if not self._positions:
            nowhere = replace(observation.metadata, latitude=None, longitude=None)
            observation = msgspec.structs.replace(observation, metadata=nowhere)
        if key and not observation.error:  # An error may pass, as when a drive comes back.
            self._journal.put(key, msgspec.msgpack.encode(observation))
        return observation


def _version_of(photo: Photo) -> bytes | None:
    """Changes when the file does. The change time catches an edit that keeps size and date."""
    try:
        status = os.stat(photo.path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    times = f"\0{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return os.fsencode(photo.path) + times.encode()
