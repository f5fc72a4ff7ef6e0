"""The `.barkid` file: a zip of ONNX graphs, a card and a memory. Reading one runs no code."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from barkid.errors import ModelError
from barkid.files import PathLike, write_whole
from barkid.model.card import FORMAT_VERSION, Card
from barkid.model.memory import Memory, Remembered

BUILTIN = Path(__file__).parent / "builtin.barkid"
MAX_UNPACKED_BYTES = 4_000_000_000

CARD = "card.json"
BACKBONE = "backbone.onnx"
HEAD = "head.onnx"
FINDER = "finder.onnx"
MEMORY = "memory.json"
FEATURES = "features.npy"
GREYSCALE = "greyscale"
"""An empty part, in a model that learned from colourless photos."""


class _Versioned(msgspec.Struct):
    format_version: int


class _StoredMemory(msgspec.Struct, forbid_unknown_fields=True):
    photos: list[Remembered]
    backbone_hashes: list[str]


class ModelFile:
    """The card and the graphs are read at once; the memory only if it is asked for."""

    def __init__(self, path: PathLike | None = None) -> None:
        self.path = BUILTIN if path is None else Path(path)
        with self._open() as archive:
            card = archive.read(CARD)
            version = msgspec.json.decode(card, type=_Versioned).format_version
            if version > FORMAT_VERSION:
                raise ModelError(
                    f"{self.path} has model format {version}, from a newer barkid; this one "
                    f"reads up to format {FORMAT_VERSION}. Upgrade barkid."
                )
            self.card = msgspec.json.decode(card, type=Card)
            self.backbone = archive.read(BACKBONE)
            self.head = archive.read(HEAD)
            self.finder = archive.read(FINDER) if FINDER in archive.namelist() else None
            self.needs_colour = GREYSCALE not in archive.namelist()
            self.fingerprint = _fingerprint(archive)

    @cached_property
    def memory(self) -> Memory:
        with self._open() as archive:
            if _fingerprint(archive) != self.fingerprint:
                raise ModelError(f"{self.path} changed while it was in use: load it again.")
            stored = msgspec.json.decode(archive.read(MEMORY), type=_StoredMemory)
            features = None
            if FEATURES in archive.namelist():
                with archive.open(FEATURES) as part:
                    features = np.load(part, allow_pickle=False)
                if features.ndim != 3 or len(features) != len(stored.photos):
                    raise ValueError("its features do not match its photos")
            return Memory(stored.photos, features, stored.backbone_hashes)

    @contextmanager
    def _open(self) -> Iterator[zipfile.ZipFile]:
        not_a_model = ModelError(f"{self.path} is not a barkid model file.")
        try:
            with self.path.open("rb") as file:
                if file.read(4) != b"PK\3\4":
                    raise not_a_model
                archive = zipfile.ZipFile(file)
                if not {CARD, BACKBONE, HEAD} & set(archive.namelist()):
                    raise not_a_model
                if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise ModelError(f"{self.path} unpacks to over 4 GB, the limit for a model.")
                yield archive
        except OSError as error:
            raise ModelError(f"Could not read the model {self.path}: {error.strerror}") from error
        except (
            zipfile.BadZipFile,
            zlib.error,
            msgspec.DecodeError,
            EOFError,
            KeyError,
            RuntimeError,
            ValueError,
        ) as error:
            raise ModelError(
                f"{self.path} is damaged ({error}): copy or download it again."
            ) from error


def info(model: PathLike | None = None) -> Card:
    """The card of a model file, or of the built-in model."""
    return ModelFile(model).card


def write_model(
    path: Path,
    card: Card,
    backbone: bytes,
    head: bytes,
    memory: Memory,
    *,
    finder: bytes | None = None,
    needs_colour: bool = True,
) -> None:
    """Write a `.barkid` file. `backbone`, `head` and `finder` are ONNX graphs."""
    stored = _StoredMemory(memory.photos, memory.backbone_hashes)
    # Weights barely compress, and inflating them would slow every start.
    parts = [
        (CARD, msgspec.json.format(msgspec.json.encode(card)), zipfile.ZIP_DEFLATED),
        (BACKBONE, backbone, zipfile.ZIP_STORED),
        (HEAD, head, zipfile.ZIP_STORED),
        (MEMORY, msgspec.json.encode(stored), zipfile.ZIP_DEFLATED),
    ]
    if finder:
        parts.append((FINDER, finder, zipfile.ZIP_DEFLATED))
    if not needs_colour:
        parts.append((GREYSCALE, b"", zipfile.ZIP_STORED))
    with write_whole(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content, compression in parts:
            archive.writestr(zipfile.ZipInfo(name), content, compression)
        if memory.features is not None:
            with archive.open(zipfile.ZipInfo(FEATURES), "w", force_zip64=True) as part:
                np.save(part, memory.features, allow_pickle=False)


def _fingerprint(archive: zipfile.ZipFile) -> str:
    """Changes when any part does, and costs nothing: the zip has the checksums already."""
    return "".join(f"{part.CRC:08x}" for part in archive.infolist())
