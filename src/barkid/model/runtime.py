"""A loaded model: photos in, results out."""

import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

import msgspec
import numpy as np
from PIL import Image

from barkid.errors import ModelError, PhotoError
from barkid.files import PathLike
from barkid.model.decision import SpeciesIndex, Vote, is_usable, photo_votes
from barkid.model.file import ModelFile
from barkid.model.graphs import Backbone, Floats, Head
from barkid.model.naming import DEFAULT_TOP, Namer
from barkid.model.results import Identification, Status
from barkid.parallel import map_in_order
from barkid.photos.finder import find_photos
from barkid.photos.metadata import Metadata
from barkid.photos.photo import Photo
from barkid.photos.quality import quality_warnings
from barkid.photos.reader import DecodedPhoto, Pixels, Source, read_photo
from barkid.photos.thumbnail import thumbnail_url
from barkid.text import encodable

Sources: TypeAlias = Source | Iterable[Source]


class Prediction(msgspec.Struct, frozen=True):
    """What the model made of one photo, before any names are attached."""

    status: Status
    probabilities: bytes = b""
    """float32, by label."""
    warnings: list[str] = []
    metadata: Metadata = Metadata()
    error: str | None = None
    thumbnail: str | None = None

    @property
    def vote(self) -> Vote:
        return Vote(self.status, np.frombuffer(self.probabilities, np.float32))


class Model:
    """A model file, ready to run. It is safe to share between threads."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.card = file.card
        self.side = file.card.backbone.side
        self.species = SpeciesIndex(file.card.labels)
        self.head = Head(file.head)
        # Loading takes as long as decoding a large photo, so the two go on side by side.
        pool = ThreadPoolExecutor(1)
        self._loading = pool.submit(self._load_backbone)
        pool.shutdown(wait=False)

    @property
    def backbone(self) -> Backbone:
        return self._loading.result()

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

        return map_in_order(identify_one, _each_photo(photos))

    def predict(self, item: Photo | Source, thumbnail_side: int = 0) -> Prediction:
        """Read one photo and judge it. One that cannot be read gets the status `error`."""
        if isinstance(item, Photo):
            if item.error:
                return Prediction(Status.ERROR, error=item.error)
            item = item.path
        try:
            photo = read_photo(item, self.side)
        except PhotoError as error:
            return Prediction(Status.ERROR, error=str(error))
        return self.predict_decoded(photo, thumbnail_side)

    def forward(
        self, pixels: Pixels, embedded: Mapping[str, Floats] | None = None
    ) -> tuple[Floats, Floats]:
        """Each label's probability, and each gate's familiarity."""
        probabilities, familiarity = self.head.classify(embedded or self.backbone.embed(pixels))
        return probabilities[0], familiarity[0]

    def predict_decoded(
        self,
        photo: DecodedPhoto,
        thumbnail_side: int = 0,
        embedded: Mapping[str, Floats] | None = None,
    ) -> Prediction:
        """`predict`, for a photo that is read. Give `embedded` if the backbone has run already."""
        probabilities, familiarity = self.forward(photo.pixels, embedded)
        warnings = quality_warnings(photo.pixels)
        usable = is_usable(warnings, needs_colour=self.file.needs_colour)
        (vote,) = photo_votes(
            probabilities[None],
            familiarity[None],
            self.species,
            self.card.thresholds,
            usable=usable,
        )
        thumbnail = thumbnail_url(photo, thumbnail_side) if thumbnail_side else None
        return Prediction(
            vote.status, probabilities.tobytes(), warnings, photo.metadata, thumbnail=thumbnail
        )

    def _load_backbone(self) -> Backbone:
        backbone = Backbone(self.file.backbone)
        expected = [
            (backbone.inputs, "pixels", [self.side, self.side, 3]),
            (self.head.outputs, "probabilities", [len(self.card.labels)]),
            (self.head.outputs, "familiarity", [len(self.card.thresholds.gates)]),
            *((backbone.outputs, name, of[1:]) for name, of in self.head.inputs.items()),
        ]
        for shapes, name, shape in expected:
            if shapes.get(name, [])[1:] != shape:
                raise ModelError(f"{self.file.path} is damaged: its parts disagree on `{name}`.")
        return backbone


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
        warnings=prediction.warnings,
        latitude=prediction.metadata.latitude,
        longitude=prediction.metadata.longitude,
        taken_at=prediction.metadata.taken_at,
        **namer.name(prediction.vote),
    )


def _each_photo(photos: Sources) -> Iterator[Photo | Source]:
    if isinstance(photos, str | os.PathLike):
        yield from find_photos([photos])
    elif isinstance(photos, Image.Image | bytes):
        yield photos
    elif isinstance(photos, np.ndarray):
        yield from photos if photos.ndim == 4 else [photos]
    elif isinstance(photos, Iterable):
        for photo in photos:
            yield from _each_photo(photo)
    else:
        raise PhotoError(f"Expected a path, bytes, a Pillow image or an array, not {type(photos)}.")
