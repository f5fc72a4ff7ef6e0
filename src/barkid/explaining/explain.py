"""`barkid explain`: an evidence map over each upright photo."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from barkid.errors import OutputError, PhotoError
from barkid.explaining.evidence import EvidenceMapper, enlarge
from barkid.files import PathLike, as_paths, write_whole
from barkid.model.graphs import Floats
from barkid.model.naming import Namer
from barkid.model.results import Identification, Status
from barkid.model.runtime import Model, Prediction, as_model, to_result
from barkid.outputs import check_output, reserve
from barkid.parallel import map_in_order
from barkid.photos.finder import common_folder, find_photos, name_within, require_photos
from barkid.photos.photo import Photo
from barkid.photos.reader import WHOLE, Box, DecodedPhoto, PhotoDecoder, read_photo
from barkid.photos.thumbnail import in_proportion
from barkid.progress import QUIET, Progress

PICTURE_SIDE = 768
SUFFIX = ".evidence.jpg"
FOR, AGAINST = (255, 90, 0), (0, 90, 255)
MOST_OPACITY = 0.7


@dataclass(frozen=True)
class Explanation:
    result: Identification
    picture: Path | None
    """The evidence for the best candidate; None if the photo could not be read."""


def explain(
    photos: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    model: Model | PathLike | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> list[Explanation]:
    """Write a picture for each photo in `output`, of where the evidence for its answer lies."""
    roots, folder, loaded = as_paths(photos), Path(output), as_model(model)
    found, top = require_photos(roots, find_photos(roots)), common_folder(roots)
    pictures = {it: folder / (name_within(it.path, top).replace(":", "") + SUFFIX) for it in found}
    _refuse_beside_photos(folder, roots)
    for picture in pictures.values():
        check_output(picture, [], force=force, is_picture=True)
    mapper, namer = EvidenceMapper(loaded), Namer(loaded.card)
    labels = [label.label for label in loaded.card.labels]

    def explain_one(item: Photo) -> Explanation:
        try:
            if item.error:
                raise PhotoError(item.error)
            decoder = PhotoDecoder(item.path)
            reading = loaded.reader.read(decoder, read_photo(decoder, loaded.side), with_maps=True)
            large = read_photo(decoder, PICTURE_SIDE)
        except PhotoError as error:
            failure = Prediction(Status.ERROR, error=str(error))
            return Explanation(to_result(item.path, failure, namer), None)
        prediction = loaded.judge(reading)
        result = to_result(item.path, prediction, namer)
        label = labels.index(result.candidates[0].label) if result.candidates else 0
        evidence = mapper.of(reading.embedded, label)["evidence"]
        with write_whole(pictures[item]) as file:
            side_by_side(large, evidence, prediction.bark).save(file, "JPEG", quality=90)
        return Explanation(result, pictures[item])

    with reserve(next(iter(pictures.values()))):
        return list(progress.track(map_in_order(explain_one, found), "Explaining", len(found)))


def side_by_side(photo: DecodedPhoto, evidence: Floats, box: Box | None = WHOLE) -> Image.Image:
    """The photo, and a grey copy: orange where evidence is above its average, blue below.

    `evidence` is of the part within `box`. The rest stays grey.
    """
    image = in_proportion(photo, len(photo.pixels))
    centred = np.zeros((image.height, image.width, 1))
    if box:
        left, top, right, bottom = np.round(np.multiply(box, image.size * 2)).astype(int).tolist()
        centred[top:bottom, left:right, 0] = enlarge(
            evidence - evidence.mean(), (right - left, bottom - top)
        )
    strongest = np.quantile(np.abs(evidence - evidence.mean()), 0.98) + 1e-12
    opacity = MOST_OPACITY * np.minimum(np.abs(centred) / strongest, 1)
    grey = np.asarray(image.convert("L"))[..., None]
    tinted = grey + opacity * (np.where(centred > 0, FOR, AGAINST) - grey)
    return Image.fromarray(np.hstack([np.asarray(image), tinted.astype(np.uint8)]))


def _refuse_beside_photos(folder: Path, roots: list[Path]) -> None:
    """There, the maps would be taken for photos by the next command."""
    real = Path(os.path.realpath(folder))
    for root in roots:
        if real.is_relative_to(root.resolve()) if root.is_dir() else real == root.parent.resolve():
            raise OutputError(f"{folder} is among the photos: name a folder of its own.")
