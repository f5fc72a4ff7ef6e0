"""The page's own files, and what it is told of the model and the crew's species."""

import io
from typing import Any, Literal

import msgspec
from PIL import Image

from barkid.photos import quality
from barkid.photos.drawn import draw_bark
from barkid.photos.reader import MAX_PIXELS, MIN_SIDE, OVERSAMPLING
from barkid.templates import WEB

# A service worker answers only for its own folder, and installed apps know these addresses.
AT_THE_TOP = ("index.html", "manifest.json", "service-worker.js")
SETUP = "setup.json"
ICON_SIDES = (192, 512)
# A map is smooth, so the page keeps only one row and column in this many.
EVIDENCE_STEP = 4

Engine = Literal["browser", "server"]


def page_files(
    engine: Engine,
    species: list[str],
    model: dict[str, Any] | None = None,
    graph_checksums: dict[str, str] | None = None,
) -> dict[str, bytes]:
    """Each file of the app, by its address within the site."""
    limits = {
        name: value
        for name, value in vars(quality).items()
        if name.isupper() and isinstance(value, int | float)
    }
    limits |= {"MAX_PIXELS": MAX_PIXELS, "MIN_SIDE": MIN_SIDE, "OVERSAMPLING": OVERSAMPLING}
    limits["EVIDENCE_STEP"] = EVIDENCE_STEP
    setup = {
        "engine": engine,
        "species": species,
        "model": model,
        "graph_checksums": graph_checksums or {},
        "limits": limits,
    }
    icons = {f"icon-{side}.png": _icon(side) for side in ICON_SIDES}
    return {SETUP: msgspec.json.encode(setup)} | _source_files() | icons


def _source_files() -> dict[str, bytes]:
    """The two folders stay side by side, so that the modules' relative imports hold."""
    return {
        path.name if path.name in AT_THE_TOP else f"{folder}/{path.name}": path.read_bytes()
        for folder in ("phone", "shared")
        for path in sorted((WEB / folder).iterdir())
        if path.name in AT_THE_TOP or path.suffix in (".js", ".css")
    }


def _icon(side: int) -> bytes:
    patch = draw_bark("plated", 0, 0).resize(
        (side, side), Image.Resampling.BICUBIC, (40, 40, 168, 168)
    )
    patch.quantize(16).save(png := io.BytesIO(), "PNG")
    return png.getvalue()
