"""Running a model on many photos, with a journal from which an interrupted run goes on."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from barkid.model.runtime import Model, Prediction
from barkid.parallel import map_in_order
from barkid.photos.photo import Photo
from barkid.progress import Progress
from barkid.store import Store
from barkid.survey.sources import (
    Predictions,
    PredictionSource,
    forget_old,
    version_of,
    without_position,
)

_DECODER = msgspec.msgpack.Decoder(Prediction)


class JournalledModel(PredictionSource):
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

    def finish(self) -> None:
        """Once the output is whole. Journals hold positions, so none is kept longer than needed."""
        self._journal.discard()
        forget_old(self._journal.path.parent)

    def predict_all(self, photos: Sequence[Photo], side: int) -> Predictions:
        with self._journal:
            if self._journal.path.exists():
                self._progress.status("Resuming an interrupted run.")
            results = map_in_order(lambda photo: self._recall_or_predict(photo, side), photos)
            yield from self._progress.track(results, "Identifying", len(photos))
            if not self._journal.path.exists():  # Too short a run to be worth a file.
                self._journal.discard()

    def _recall_or_predict(self, photo: Photo, thumbnail_side: int) -> Prediction:
        version = version_of(photo)
        key = version and b"%b %d" % (version, thumbnail_side)
        if key and (earlier := self._journal.get(key)):
            return _DECODER.decode(earlier)
        prediction = self._model.predict(photo, thumbnail_side)
        if not self._positions:
            prediction = without_position(prediction)
        if not self._embeddings:
            prediction = msgspec.structs.replace(prediction, embedding={})
        if key and not prediction.error:  # An error may pass, as when a drive comes back.
            self._journal.put(key, msgspec.msgpack.encode(prediction))
        return prediction
