"""Where a survey's predictions come from, and what their stores share."""

import math
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import msgspec

from barkid.model.runtime import Prediction
from barkid.photos.photo import Photo

ABANDONED_AFTER_SECONDS = 30 * 24 * 3600

Predictions: TypeAlias = Generator[Prediction, None, None]


class PredictionSource(ABC):
    """A model that runs, or predictions that were kept."""

    _running: Predictions | None = None

    @abstractmethod
    def predict_all(self, photos: Sequence[Photo], side: int) -> Predictions:
        """A prediction for each photo, in order, with a thumbnail of this `side` unless it is 0."""

    def predict(self, photos: Sequence[Photo], thumbnail_side: int = 0) -> Iterator[Prediction]:
        """Start `predict_all`. Call `close` afterwards."""
        self._running = self.predict_all(photos, thumbnail_side)
        return self._running

    def close(self) -> None:
        """Stop, and save what has been done."""
        if self._running:
            self._running.close()

    def finish(self) -> None:  # noqa: B027
        """Tidy up, once the output is whole."""


def without_position(prediction: Prediction) -> Prediction:
    """The same, as if the camera had recorded no position."""
    nowhere = replace(prediction.metadata, latitude=None, longitude=None)
    return msgspec.structs.replace(prediction, metadata=nowhere)


def version_of(photo: Photo) -> bytes | None:
    """Changes when the file does. The change time catches an edit that keeps size and date."""
    try:
        status = os.stat(photo.path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    version = f"\0{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return os.fsencode(photo.path) + version.encode()


def forget_old(folder: Path, most_bytes: float = math.inf) -> None:
    """Delete the stores that have not been used for a month, and the oldest past `most_bytes`."""
    with suppress(OSError):
        stores = {store: store.stat() for store in folder.iterdir()}
        total = 0
        for store, status in sorted(stores.items(), key=lambda it: -it[1].st_mtime):
            total += status.st_size
            if total > most_bytes or time.time() - status.st_mtime > ABANDONED_AFTER_SECONDS:
                store.unlink()
