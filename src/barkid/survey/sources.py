"""Where a survey's predictions come from."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

import msgspec

from barkid.model.runtime import Prediction
from barkid.photos.photo import Photo

type Predictions = Generator[Prediction]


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
