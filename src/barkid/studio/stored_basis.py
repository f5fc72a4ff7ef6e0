"""The network or model that a project rests on. The project holds it, so it needs no network."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from barkid.errors import DataError, ModelError
from barkid.files import write_bytes
from barkid.inventory.project.project import Project
from barkid.learning.backbones import PRETRAINED, FrozenBackbone
from barkid.learning.downloads import download_failure
from barkid.model.card import BackboneInfo
from barkid.progress import Progress
from barkid.suggesting.basis import DEFAULT_BACKBONE, Basis, load_basis
from barkid.text import encodable

BUILTIN = "builtin"
_BACKBONE, _INFO, _GRAPH, _MODEL = "backbone", "backbone_info", "backbone_graph", "model"
_MODEL_NAME = "model_file_name"
# The project may have been made on another system.
_NOT_PORTABLE = re.compile(r'[<>:"\\|?*\x00-\x1f]')

Properties = dict[str, bytes]


def chosen_backbone(project: Project) -> str:
    """The name of the one that it uses while it has no model."""
    return (project.get(_BACKBONE) or DEFAULT_BACKBONE.encode()).decode()


def stored_model(project: Project) -> Properties | None:
    """What `model_file` takes. None if the project rests on a backbone alone."""
    content = project.get(_MODEL)
    return {_MODEL: content, _MODEL_NAME: project.get(_MODEL_NAME) or b""} if content else None


@contextmanager
def model_file(model: Properties) -> Iterator[Path]:
    """A copy that lasts for the block. It has the user's name for it, which a report gives."""
    name = _NOT_PORTABLE.sub("_", Path(model[_MODEL_NAME].decode()).stem) or "model"
    with TemporaryDirectory(prefix="barkid-") as folder:
        write_bytes(file := Path(folder, f"{name}.barkid"), model[_MODEL])
        yield file


def stored_basis(project: Project) -> Basis | None:
    """None until its backbone has been fetched."""
    if model := stored_model(project):
        with model_file(model) as file:
            return load_basis(model=file)
    name, graph = chosen_backbone(project), project.get(_GRAPH)
    if name == BUILTIN:
        return load_basis(backbone=BUILTIN)
    if not graph:
        return None
    info = msgspec.json.decode(project.get(_INFO) or b"", type=BackboneInfo)
    frozen = FrozenBackbone(info, graph).with_priors(name)
    return Basis(frozen.embedder(), frozen)


def fetch_backbone(name: str, progress: Progress) -> tuple[Basis, Properties]:
    """It, and what a project must store to use it in place of any model."""
    if name not in (BUILTIN, *PRETRAINED):
        raise DataError(f"The studio has no network called {name}.")
    progress.status("Preparing the network")
    try:
        basis = load_basis(backbone=name, progress=progress)
    except ModelError as error:  # Its own advice is for the command line.
        cause = download_failure(error.__cause__) if error.__cause__ else "it arrived damaged"
        raise ModelError(
            f"The network that reads photos could not be downloaded: {cause}. Try again when you "
            "are online, or use the built-in network."
        ) from error
    return basis, {
        _BACKBONE: name.encode(),
        _INFO: msgspec.json.encode(basis.backbone.info),
        _GRAPH: b"" if name == BUILTIN else basis.backbone.graph,
        _MODEL: b"",
    }


def take_model(path: Path) -> tuple[Basis, Properties]:
    """The same for a model file, which may then be moved or deleted."""
    basis, name = load_basis(model=path), encodable(path.name).encode()
    return basis, {_MODEL: path.read_bytes(), _MODEL_NAME: name, _GRAPH: b""}
