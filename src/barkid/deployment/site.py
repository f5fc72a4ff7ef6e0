"""The app as a static folder that works offline."""

import base64
import hashlib
import re
import shutil
import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from barkid.deployment.app_files import SETUP, page_files
from barkid.errors import BarkidError, OutputError
from barkid.files import cache_folder, write_bytes
from barkid.model.description import Description
from barkid.outputs import check_output
from barkid.photos.finder import is_hidden
from barkid.progress import Progress

GRAPHS = GRAPH, HEAD, FINDER = "model.onnx", "head.onnx", "finder.onnx"
WORKER = "service-worker.js"
PACKAGE = "onnxruntime-web@1.31.1"
PACKAGE_INTEGRITY = (
    "sha512-5GeH+bWQ+HxM10z7erGlsWqryrwMbSvm/1tkIsKTT48g0fI19VXVVC435t4t7V"
    "sPdSQeS7NmuZPXrQ73k82URw=="
)
# The plain build, run on one thread. Some hosts serve .mjs with a type that browsers refuse.
RUNTIME_FILES = {"ort.js": "ort.wasm.bundle.min.mjs", "ort.wasm": "ort-wasm-simd-threaded.wasm"}
NPM_SECONDS = 600
# A file's entry in a worker's list of checksums. No such name can lead out of the site.
_LISTED_FILE = re.compile(r'"((?:[\w-]+/)?[\w-]+(?:\.\w+)+)":"sha512-')


def check_folder(folder: Path) -> None:
    """Whatever else is in the folder would be published with the app."""
    if folder.is_file():
        raise OutputError(f"{folder} is a file: name a folder for the app.")
    is_empty = not folder.exists() or all(is_hidden(it.name) for it in folder.iterdir())
    if not is_empty and not _holds_an_app(folder):
        raise OutputError(f"{folder} holds other files: name a folder of its own for the app.")
    check_output(folder / WORKER, [], force=True)


def write_site(
    folder: Path, species: list[str], extra: dict[str, bytes], model: Description | None = None
) -> int:
    """Returns the size of the download."""
    graph_checksums = {name: _integrity(extra[name]) for name in GRAPHS if name in extra}
    files = page_files("browser", species, model, graph_checksums) | extra
    # With every file's checksum in it, the worker changes whenever the app does.
    checksums = {name: _integrity(it) for name, it in files.items() if name != WORKER}
    files[WORKER] = files[WORKER].replace(b"/* checksums */ {}", msgspec.json.encode(checksums))
    for name in checksums:
        write_bytes(folder / name, files[name])
    for name in {*GRAPHS, *RUNTIME_FILES, *_listed_files(folder)} - set(files):
        (folder / name).unlink(missing_ok=True)
    # Last, so that after an interruption the earlier list is still there to clean up by.
    write_bytes(folder / WORKER, files[WORKER])
    return sum(map(len, files.values()))


def fetch_runtime(progress: Progress) -> dict[str, bytes]:
    package = cache_folder() / f"{PACKAGE}.tgz"
    if not package.is_file() or _integrity(package.read_bytes()) != PACKAGE_INTEGRITY:
        write_bytes(package, _download(progress))
    with tarfile.open(package) as archive:
        wanted = {f"package/dist/{theirs}": ours for ours, theirs in RUNTIME_FILES.items()}
        return {
            wanted[member.name]: file.read()
            for member in archive
            if member.name in wanted and (file := archive.extractfile(member))
        }


def _holds_an_app(folder: Path) -> bool:
    """The setup is written first, so an export that was cut short is recognised too."""
    try:
        setup = msgspec.json.decode((folder / SETUP).read_bytes(), type=dict)
    except (OSError, msgspec.DecodeError):
        return False
    return {"engine", "species", "model", "limits"} <= setup.keys()


def _listed_files(folder: Path) -> list[str]:
    """What an earlier export wrote there, whichever version made it."""
    worker = folder / WORKER
    return _LISTED_FILE.findall(worker.read_text("utf-8", "replace")) if worker.is_file() else []


def _download(progress: Progress) -> bytes:
    if not (npm := shutil.which("npm")):
        raise BarkidError(
            f"The phone app needs {PACKAGE}, which npm fetches, and npm was not found. Install "
            "Node.js from nodejs.org. `barkid serve` and --collect-only work without it."
        )
    progress.status(f"Fetching {PACKAGE} with npm, once.")
    with TemporaryDirectory(prefix="barkid-") as folder:
        command = [npm, "pack", PACKAGE, "--ignore-scripts", "--no-update-notifier"]
        try:
            subprocess.run(
                command, cwd=folder, capture_output=True, timeout=NPM_SECONDS, check=True
            )
        except subprocess.SubprocessError as error:
            raise BarkidError(
                f"npm could not fetch {PACKAGE}: is this machine online? "
                f"`npm pack {PACKAGE}` shows npm's own reason."
            ) from error
        content = b"".join(path.read_bytes() for path in Path(folder).glob("*.tgz"))
    if _integrity(content) != PACKAGE_INTEGRITY:
        raise BarkidError(f"The download of {PACKAGE} has the wrong checksum, so it was not used.")
    return content


def _integrity(content: bytes) -> str:
    return "sha512-" + base64.b64encode(hashlib.sha512(content).digest()).decode()
