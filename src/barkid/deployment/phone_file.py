"""The file that a phone opens a model from. docs/pages.md defines it, and web/phone reads it."""

import hashlib
import struct

import msgspec

from barkid.deployment.app_model import AppModel
from barkid.errors import ModelError

SUFFIX = ".barkid-phone"
SIGNATURE = b"barkid phone\n"
FORMAT = 1
MAX_BYTES = 300_000_000
"""A phone holds the whole file in memory while it checks it."""


def phone_file(model: AppModel, species: list[str]) -> bytes:
    """The signature, the SHA-256 of the rest, a JSON header after its length, and the graphs."""
    sizes = {name: len(graph) for name, graph in model.graphs.items()}
    header = msgspec.json.encode(
        {"format": FORMAT, "model": model.description, "species": species, "graphs": sizes}
    )
    body = b"".join([struct.pack("<I", len(header)), header, *model.graphs.values()])
    content = SIGNATURE + hashlib.sha256(body).digest() + body
    if len(content) > MAX_BYTES:
        raise ModelError(
            f"This model takes {len(content) / 1e6:.0f} MB, and a phone opens up to "
            f"{MAX_BYTES / 1e6:.0f} MB: use a smaller backbone, or --precision."
        )
    return content
