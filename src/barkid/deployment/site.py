"""The app as a static site that works offline, in a folder or in one zip."""

import re
import zipfile
from pathlib import Path

import msgspec

from barkid.deployment.app_files import SETUP, page_files
from barkid.deployment.app_model import GRAPHS, AppModel
from barkid.deployment.web_runtime import RUNTIME_FILES, integrity
from barkid.errors import OutputError
from barkid.files import write_bytes, write_whole
from barkid.outputs import check_output
from barkid.photos.finder import is_hidden

WORKER = "service-worker.js"
MAX_FILE_BYTES = 24 * 2**20
"""GitHub's upload page and Cloudflare Pages take 25 MiB a file."""
# A file's entry in a worker's list of checksums. No such name can lead out of the site.
_LISTED_FILE = re.compile(r'"((?:[\w-]+/)?[\w-]+(?:\.\w+)+)":"sha512-')


def is_zip(path: Path) -> bool:
    """Whether a site is to be written there as one zip, and not as a folder."""
    return path.suffix.lower() == ".zip" and not path.is_dir()


def check_folder(folder: Path) -> None:
    """Whatever else is in the folder would be published with the app."""
    if folder.is_file():
        raise OutputError(f"{folder} is a file: name a folder for the app.")
    is_empty = not folder.exists() or all(is_hidden(it.name) for it in folder.iterdir())
    if not is_empty and not _holds_an_app(folder):
        raise OutputError(f"{folder} holds other files: name a folder of its own for the app.")
    check_output(folder / WORKER, [], force=True)


def write_site(
    path: Path, species: list[str], model: AppModel | None, runtime: dict[str, bytes]
) -> int:
    """Returns the size of a phone's download. An app that only collects needs no `runtime`."""
    graphs = _in_parts(model.graphs) if model else {}
    graph_checksums = {name: integrity(content) for name, content in graphs.items()}
    description = model.description if model else None
    files = page_files("browser", species, description, graph_checksums) | runtime | graphs
    # With every file's checksum in it, the worker changes whenever the app does.
    worker = files.pop(WORKER)
    checksums = {name: integrity(content) for name, content in files.items()}
    worker = worker.replace(b"/* checksums */ {}", msgspec.json.encode(checksums))
    if is_zip(path):
        _write_zip(path, files | {WORKER: worker})
    else:
        _write_folder(path, files, worker)
    return len(worker) + sum(map(len, files.values()))


def _in_parts(graphs: dict[str, bytes]) -> dict[str, bytes]:
    """The app joins a graph's parts in the order in which they are listed."""
    files = {}
    for name, content in graphs.items():
        starts = range(0, len(content), MAX_FILE_BYTES)
        for number, start in enumerate(starts, 1):
            part = f"{name}.part{number}" if len(starts) > 1 else name
            files[part] = content[start : start + MAX_FILE_BYTES]
    return files


def _write_zip(path: Path, files: dict[str, bytes]) -> None:
    with write_whole(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content, compresslevel=1)
            archive.getinfo(name).external_attr = 0o644 << 16  # A web server must read it.


def _write_folder(folder: Path, files: dict[str, bytes], worker: bytes) -> None:
    for name, content in files.items():
        write_bytes(folder / name, content)
    for name in {*GRAPHS, *RUNTIME_FILES, *_listed_files(folder)} - set(files):
        (folder / name).unlink(missing_ok=True)
    # Last, so that after an interruption the earlier list is still there to clean up by.
    write_bytes(folder / WORKER, worker)


def _holds_an_app(folder: Path) -> bool:
    """The setup is written first, so an export that was cut short is recognised too."""
    try:
        setup = msgspec.json.decode((folder / SETUP).read_bytes(), type=dict)
    except OSError, msgspec.DecodeError:
        return False
    return {"engine", "species", "model", "limits"} <= setup.keys()


def _listed_files(folder: Path) -> list[str]:
    """What an earlier export wrote there, whichever version made it."""
    worker = folder / WORKER
    return _LISTED_FILE.findall(worker.read_text("utf-8", "replace")) if worker.is_file() else []
