"""Finding the bark in a photo, and running the backbone on that part."""

from dataclasses import dataclass

import numpy as np

from barkid.model.graphs import Backbone, Floats, Graph
from barkid.photos.quality import BLUR, SIDE, quality_warnings
from barkid.photos.reader import WHOLE, Box, DecodedPhoto, PhotoDecoder, Source, read_photo


@dataclass(frozen=True)
class BarkReading:
    """What a backbone saw of one photo."""

    whole: DecodedPhoto
    box: Box | None
    """None if no bark was found. The whole photo was read then."""
    part: DecodedPhoto
    embedded: dict[str, Floats]
    """The backbone's outputs for `part`."""


class BarkReader:
    """A backbone and its bark finder. Without a finder, every photo is read whole."""

    def __init__(self, backbone: bytes, finder: bytes | None) -> None:
        self.backbone = Backbone(backbone)
        self.finder = Graph(finder, one_photo=True) if finder else None
        self._for_finder = (
            [it for it in self.finder.inputs if it != "aspect"] if self.finder else []
        )

    def read(
        self, source: Source | PhotoDecoder, whole: DecodedPhoto, *, with_maps: bool = False
    ) -> BarkReading:
        """`whole` is `source`, read whole. If it has background, the bark is read from `source`.

        That is quicker if it is the `PhotoDecoder` that gave `whole`.
        """
        maps = self.backbone.maps if with_maps else []
        embedded = self.backbone.embed(whole.pixels, maps or self._for_finder)
        box = self._find(embedded, whole)
        if box is None or box == WHOLE:
            return BarkReading(whole, box, whole, embedded)
        part = read_photo(source, len(whole.pixels), box)
        return BarkReading(whole, box, part, self.backbone.embed(part.pixels, maps))

    def _find(self, embedded: dict[str, Floats], whole: DecodedPhoto) -> Box | None:
        if not self.finder:
            return WHOLE
        aspect = np.array([[whole.size[0] / whole.size[1]]], np.float32)
        box = self.finder.run(embedded | {"aspect": aspect})["box"][0]
        left, top, right, bottom = (round(share, 2) for share in box.tolist())
        return (left, top, right, bottom) if right else None


def bark_warnings(reading: BarkReading) -> list[str]:
    """The quality screen, on the bark alone: a bright sky says nothing about a dark trunk."""
    warnings = quality_warnings(reading.part.pixels)
    left, _, right, _ = reading.box or WHOLE
    is_enlarged = (
        reading.part is not reading.whole and (right - left) * reading.whole.size[0] < SIDE
    )
    return [it for it in warnings if not (is_enlarged and it in BLUR)]
