"""The page's own files, and what it is told of the model and the crew's species."""

import io
from typing import Literal

import msgspec
from PIL import Image

from barkid.model.description import Description
from barkid.photos import quality
from barkid.photos.drawn import draw_bark
from barkid.photos.reader import MAX_PIXELS, MIN_SIDE, OVERSAMPLING
from barkid.templates import WEB

PAGE = WEB / "phone"
ICON_SIDES = (192, 512)
# A map is smooth, so the page keeps only one row and column in this many.
EVIDENCE_STEP = 4

Engine = Literal["browser", "server"]


def page_files(
    engine: Engine, species: list[str], model: Description | None = None
) -> dict[str, bytes]:
    limits = {
        name: value
        for name, value in vars(quality).items()
        if name.isupper() and isinstance(value, int | float)
    }
    limits |= {"MAX_PIXELS": MAX_PIXELS, "MIN_SIDE": MIN_SIDE, "OVERSAMPLING": OVERSAMPLING}
    limits["EVIDENCE_STEP"] = EVIDENCE_STEP
    setup = {"engine": engine, "species": species, "model": model, "limits": limits}
    own = (path for path in PAGE.iterdir() if not path.name.endswith(".d.ts"))
    return (
        {path.name: path.read_bytes() for path in sorted(own)}
        | {f"icon-{side}.png": _icon(side) for side in ICON_SIDES}
        | {"setup.json": msgspec.json.encode(setup)}
    )


def _icon(side: int) -> bytes:
    patch = draw_bark("plated", 0, 0).resize(
        (side, side), Image.Resampling.BICUBIC, (40, 40, 168, 168)
    )
    patch.quantize(16).save(png := io.BytesIO(), "PNG")
    return png.getvalue()
