"""A loaded model: photos in, results out."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from barkid.errors import ModelError, PhotoError
from barkid.files import PathLike, refuse_data_frame
from barkid.model.bark import BarkReader, BarkReading, bark_warnings
from barkid.model.card import Thresholds
from barkid.model.decision import SpeciesIndex, Verdict, Vote, is_usable, photo_votes, tree_verdict
from barkid.model.file import ModelFile
from barkid.model.graphs import Backbone, Floats, Head
from barkid.model.naming import DEFAULT_TOP, Namer
from barkid.model.results import Answer, Identification, Status
from barkid.parallel import map_in_order
from barkid.photos.finder import find_photos
from barkid.photos.metadata import Metadata
from barkid.photos.photo import Photo
from barkid.photos.reader import WHOLE, Box, PhotoDecoder, Pixels, Source, read_photo
from barkid.photos.thumbnail import thumbnail_url
from barkid.text import encodable

type Sources = Source | Iterable[Source]

_LARGEST = float(np.finfo(np.float16).max)
_KINDS_OF_PATHS = ("O", "U", "T")
"""Of NumPy arrays: objects, and its two kinds of text."""


class Prediction(msgspec.Struct, frozen=True):
    """What the model made of one photo, before any names are attached."""

    status: Status
    probabilities: bytes = b""
    """float32, by label. Empty from an `Embedder`."""
    warnings: list[str] = []
    metadata: Metadata = Metadata()
    error: str | None = None
    thumbnail: str | None = None
    bark: Box | None = None
    embedding: dict[str, bytes] = {}
    """A head's inputs, in float32: `features`, and a trained network's `logits`."""

    @property
    def vote(self) -> Vote:
        return Vote(
            self.status, np.frombuffer(self.probabilities, np.float32), self.bark is not None
        )

    @property
    def features(self) -> NDArray[np.float32]:
        """The backbone's description of the bark, for a photo that could be read."""
        return np.frombuffer(self.embedding["features"], np.float32)

    def to_bytes(self) -> bytes:
        """For keeping. The embedding is rounded to half precision, as a model's memory is."""
        halved = {
            name: np.frombuffer(it, np.float32).clip(-_LARGEST, _LARGEST).astype("<f2").tobytes()
            for name, it in self.embedding.items()
        }
        return msgspec.msgpack.encode(msgspec.structs.replace(self, embedding=halved))

    @classmethod
    def from_bytes(cls, stored: bytes) -> Prediction:
        """Undo `to_bytes`."""
        halved = msgspec.msgpack.decode(stored, type=cls)
        embedding = {
            name: np.frombuffer(it, "<f2").astype(np.float32).tobytes()
            for name, it in halved.embedding.items()
        }
        return msgspec.structs.replace(halved, embedding=embedding)


class Embedder:
    """A backbone and its bark finder, with no species. It is safe to share between threads."""

    def __init__(
        self, backbone: bytes, finder: bytes | None, side: int, *, needs_colour: bool = True
    ) -> None:
        self.side = side
        self._graphs, self._needs_colour = (backbone, finder), needs_colour
        # Loading takes as long as decoding a large photo, so the two go on side by side.
        pool = ThreadPoolExecutor(1)
        self._loading = pool.submit(self._load_reader)
        pool.shutdown(wait=False)

    @property
    def reader(self) -> BarkReader:
        return self._loading.result()

    @property
    def backbone(self) -> Backbone:
        return self.reader.backbone

    @property
    def fingerprint(self) -> str:
        """Shared by all that `embed` alike, whatever their species."""
        return hashlib.sha256(b"".join(filter(None, self._graphs))).hexdigest()

    def predict(self, item: Photo | Source, thumbnail_side: int = 0) -> Prediction:
        """Read one photo and judge it. One that cannot be read gets the status `error`."""
        return self.apply_head(self.embed(item, thumbnail_side))

    def judge(self, reading: BarkReading, thumbnail_side: int = 0) -> Prediction:
        """`predict`, for a photo that `reader` has read."""
        return self.apply_head(_without_species(reading, thumbnail_side))

    def embed(self, item: Photo | Source, thumbnail_side: int = 0) -> Prediction:
        """The slow part of `predict`, which is the same for every model on one backbone."""
        if isinstance(item, Photo):
            if item.error:
                return Prediction(Status.ERROR, error=item.error)
            item = item.path
        try:
            decoder = PhotoDecoder(item)
            whole = read_photo(decoder, self.side)  # Before `reader`, which may still be loading.
            reading = self.reader.read(decoder, whole)
        except PhotoError as error:
            return Prediction(Status.ERROR, error=str(error))
        return _without_species(reading, thumbnail_side)

    def apply_head(self, embedded: Prediction) -> Prediction:
        """The quick part of `predict`. Only a `Model` has anything to add."""
        return embedded

    def is_usable(self, prediction: Prediction) -> bool:
        """Whether the photo shows bark, and well enough to be `identified`."""
        return bool(prediction.bark) and self._is_clear(prediction.warnings)

    def best_photos(self, predictions: Sequence[Prediction]) -> list[Prediction]:
        """Those of a tree's readable photos on which to judge it.

        A repeated photo counts once. Photos with no bark, or too poor to be `identified`, count
        only if there are no others. If most are familiar, the rest are left out: one photo of a
        leaf or a tag would otherwise drag the mean away.
        """
        distinct = _distinct(predictions)
        with_bark = [it for it in distinct if it.bark]
        chosen = list(filter(self.is_usable, with_bark)) or with_bark or distinct[:1]
        familiar = [it for it in chosen if it.status != Status.UNFAMILIAR]
        return familiar if 2 * len(familiar) > len(chosen) else chosen

    def _is_clear(self, warnings: Sequence[str]) -> bool:
        return is_usable(warnings, needs_colour=self._needs_colour)

    def _load_reader(self) -> BarkReader:
        return BarkReader(*self._graphs)


class Model(Embedder):
    """A model file, ready to run. It is safe to share between threads."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.card = file.card
        self.species = SpeciesIndex(file.card.labels)
        self.head = Head(file.head)
        super().__init__(
            file.backbone, file.finder, file.card.backbone.side, needs_colour=file.needs_colour
        )

    def identify(
        self, photos: Sources, *, top: int = DEFAULT_TOP, language: str | None = None
    ) -> list[Identification]:
        """A result for each photo, in order. Takes paths, bytes, Pillow images and arrays."""
        return list(self.stream(photos, top=top, language=language))

    def stream(
        self, photos: Sources, *, top: int = DEFAULT_TOP, language: str | None = None
    ) -> Iterator[Identification]:
        """As `identify`, but each result comes as soon as it is ready."""
        namer = Namer(self.card, language, top)

        def identify_one(item: Photo | Source) -> Identification:
            path = item.path if isinstance(item, Photo) else None
            return to_result(path, self.predict(item), namer)

        return map_in_order(identify_one, each_photo(photos))

    def forward(self, pixels: Pixels) -> tuple[Floats, Floats]:
        """Each label's probability and each gate's familiarity, for pixels as they are."""
        probabilities, familiarity = self.head.classify(self.backbone.embed(pixels))
        return probabilities[0], familiarity[0]

    def apply_head(self, embedded: Prediction) -> Prediction:
        """Add the model's answer to what `embed` gave."""
        if embedded.status == Status.ERROR:
            return embedded
        vote = self._vote([embedded], self.card.thresholds, self._is_clear(embedded.warnings))
        return msgspec.structs.replace(
            embedded,
            status=vote.status,
            probabilities=vote.probabilities.tobytes(),
            # The finder has met only some kinds of bark, so a model that knows this one wins.
            bark=embedded.bark or (None if vote.status == Status.UNFAMILIAR else WHOLE),
        )

    def judge_together(self, predictions: Sequence[Prediction]) -> Verdict:
        """One answer for the readable photos of a tree, from the mean features of the best."""
        chosen = self.best_photos(predictions)
        together = chosen[0].vote
        if chosen[1:]:
            together = self._vote(chosen, self.card.thresholds.for_trees, self.is_usable(chosen[0]))
        votes = [it.vote for it in _distinct(predictions) if it.bark]
        return tree_verdict(votes, together, self.species)

    def _vote(self, photos: Sequence[Prediction], thresholds: Thresholds, usable: bool) -> Vote:
        """The answer for the mean of the photos' embeddings."""
        means = {}
        for name in self.head.inputs:
            rows = [np.frombuffer(photo.embedding[name], np.float32) for photo in photos]
            means[name] = np.mean(rows, axis=0, keepdims=True)
        return photo_votes(*self.head.classify(means), self.species, thresholds, usable=usable)[0]

    def _load_reader(self) -> BarkReader:
        reader = super()._load_reader()
        backbone, for_finder = reader.backbone, reader.finder.inputs if reader.finder else {}
        expected = [
            (backbone.inputs, "pixels", [self.side, self.side, 3]),
            (self.head.outputs, "probabilities", [len(self.card.labels)]),
            (self.head.outputs, "familiarity", [len(self.card.thresholds.gates)]),
            *(
                (backbone.outputs, name, of[1:])
                for name, of in (self.head.inputs | for_finder).items()
                if name != "aspect"
            ),
        ]
        for shapes, name, shape in expected:
            if shapes.get(name, [])[1:] != shape:
                raise ModelError(f"{self.file.path} is damaged: its parts disagree on `{name}`.")
        return reader


def load(path: PathLike | None = None) -> Model:
    """Load a `.barkid` file or, with no path, the built-in model."""
    model = Model(ModelFile(path))
    _ = model.backbone  # So that a damaged file is reported here.
    return model


def as_model(model: Model | PathLike | None) -> Model:
    """`model` if it is loaded, or else that file or the built-in model."""
    return model if isinstance(model, Model) else load(model)


def to_result(path: str | None, prediction: Prediction, namer: Namer) -> Identification:
    """A prediction, with its names attached."""
    path = path and encodable(path)
    if prediction.status == Status.ERROR:
        return Identification(path=path, status=Status.ERROR, error=prediction.error)
    return Identification(
        path=path,
        bark=prediction.bark,
        warnings=prediction.warnings,
        latitude=prediction.metadata.latitude,
        longitude=prediction.metadata.longitude,
        taken_at=prediction.metadata.taken_at,
        **namer.name(prediction.vote),
    )


def each_photo(photos: Sources) -> Iterator[Photo | Source]:
    """The single photos in whatever `identify` takes."""
    if isinstance(photos, str | os.PathLike):
        yield from find_photos([photos])
    elif isinstance(photos, Image.Image | bytes):
        yield photos
    elif isinstance(photos, np.ndarray) and photos.dtype.kind not in _KINDS_OF_PATHS:
        yield from photos if photos.ndim == 4 else [photos]
    elif isinstance(photos, Iterable) and not isinstance(photos, Answer):
        refuse_data_frame(photos)
        for photo in photos:
            yield from each_photo(photo)
    else:
        raise PhotoError(f"Expected a path, bytes, a Pillow image or an array, not {type(photos)}.")


def _without_species(reading: BarkReading, thumbnail_side: int) -> Prediction:
    """Any bark is `uncertain` then."""
    return Prediction(
        Status.UNCERTAIN if reading.box else Status.UNFAMILIAR,
        warnings=bark_warnings(reading),
        metadata=reading.whole.metadata,
        thumbnail=thumbnail_url(reading.whole, thumbnail_side) if thumbnail_side else None,
        bark=reading.box,
        embedding={
            name: values.tobytes()
            for name, values in reading.embedded.items()
            if name in ("features", "logits")
        },
    )


def _distinct(predictions: Sequence[Prediction]) -> list[Prediction]:
    return list({it.embedding["features"]: it for it in predictions}.values())
