"""Any network of timm's as a backbone: converted once, and then read from the cache.

The conversion is a program of its own, `barkid.training.timm_conversion`. So PyTorch never enters
this process, and the gigabytes that it takes are free again before any photo is read.
"""

import hashlib
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from barkid.errors import ModelError
from barkid.files import PathLike
from barkid.learning.extras import require_pytorch
from barkid.model.card import BackboneInfo
from barkid.progress import Progress
from barkid.store import Store

TIMM, HUB, LOCAL = "timm:", "hf-hub:", "local-dir:"
CONFIG_FILE, README_FILE = "config.json", "README.md"

# Ctrl-C reaches both processes. This one ends with no traceback, even while it imports PyTorch.
_PROGRAM = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
from barkid.training.timm_conversion import main
sys.exit(main(*sys.argv[1:]))
"""


class Converted(msgspec.Struct, frozen=True):
    """What the conversion gives back."""

    info: BackboneInfo
    graph: bytes


@dataclass(frozen=True)
class Request:
    """A network to convert."""

    name: str
    """As timm takes it: its own name for a network, `hf-hub:OWNER/REPO` or `local-dir:FOLDER`."""
    weights: Path | None = None
    """A .safetensors file to use in place of a download."""


def load_timm(name: str, weights: PathLike | None, progress: Progress) -> Converted:
    """`name` is what follows `timm:`. `weights` is a .safetensors file, or its folder."""
    request = _request(name, Path(weights) if weights else None)
    with Store("backbones", _identity(request), progress) as cache:
        if (packed := cache.get(b"converted")) is None:
            packed = _convert(request, progress)
            cache.put(b"converted", packed)
    return msgspec.msgpack.decode(packed, type=Converted)


def _request(name: str, weights: Path | None) -> Request:
    """A copy of a hub's repository is read as any other folder."""
    if name.startswith(LOCAL):
        folder = Path(name.removeprefix(LOCAL)).expanduser()
    elif name.startswith(HUB) and weights:
        folder = weights if weights.is_dir() else weights.parent
    else:
        return Request(name, _weights_file(weights) if weights else None)
    if not (folder / CONFIG_FILE).is_file():
        raise ModelError(f"{folder} has no {CONFIG_FILE}, which says what network it holds.")
    return Request(f"{LOCAL}{folder}", _weights_file(weights or folder))


def _weights_file(place: Path) -> Path:
    files = sorted(place.glob("*.safetensors")) if place.is_dir() else [place]
    if len(files) > 1:
        raise ModelError(f"{place} has several .safetensors files: name one with --weights.")
    if not files or files[0].suffix != ".safetensors" or not files[0].is_file():
        raise ModelError(
            f"{place} is not a .safetensors file, or a folder with one. barkid reads no other "
            "kind of weights, since .pth and .bin files can run code."
        )
    return files[0]


def _identity(request: Request) -> bytes:
    """Local files count by their content, so that new weights in an old place are noticed."""
    if request.weights is None:
        return request.name.encode(errors="replace")
    files = [request.weights, request.weights.with_name(README_FILE)]
    if request.name.startswith(LOCAL):
        files.append(Path(request.name.removeprefix(LOCAL), CONFIG_FILE))
    checksums = [sha256_of(file) for file in files if file.is_file()]
    return " ".join([request.name, *checksums]).encode(errors="replace")


def sha256_of(file: Path) -> str:
    """In hexadecimal."""
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _convert(request: Request, progress: Progress) -> bytes:
    require_pytorch(f"The first use of {TIMM}{request.name}")
    progress.status(f"Preparing {TIMM}{request.name}, once. A large network takes minutes.")
    with TemporaryDirectory(prefix="barkid-") as folder:
        output = Path(folder, "converted")
        arguments = [str(output), request.name, str(request.weights or "")]
        command = [sys.executable, "-P", "-c", _PROGRAM, *arguments]
        status = subprocess.run(command, stdout=subprocess.DEVNULL).returncode
        if not output.exists():
            raise ModelError(
                f"Converting {TIMM}{request.name} stopped with status {status}. If it gave no "
                "cause, it may have run out of memory: try a smaller network."
            )
        if status:
            raise ModelError(output.read_text(encoding="utf-8"))
        return output.read_bytes()
