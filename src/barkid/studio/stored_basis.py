"""The network or model that a project rests on. The project holds it, so it needs no network."""

import hashlib
from pathlib import Path

import msgspec

from barkid.errors import DataError, ModelError
from barkid.files import cache_folder, write_bytes
from barkid.inventory.project.project import Project
from barkid.learning.backbones import PRETRAINED, FrozenBackbone
from barkid.learning.downloads import download_failure
from barkid.model.card import BackboneInfo
from barkid.model.runtime import load
from barkid.progress import Progress
from barkid.suggesting.basis import DEFAULT_BACKBONE, Basis, load_basis

BUILTIN = "builtin"
_BACKBONE, _INFO, _GRAPH, _MODEL = "backbone", "backbone_info", "backbone_graph", "model"

Properties = dict[str, bytes]


def chosen_backbone(project: Project) -> str:
    """The name of the one that it uses while it has no model."""
    return (project.get(_BACKBONE) or DEFAULT_BACKBONE.encode()).decode()


def stored_basis(project: Project) -> Basis | None:
    """None until its backbone has been fetched."""
    if model := project.get(_MODEL):
        return _of_model(model)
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
    load(path)  # So that a message about a damaged file names the user's own.
    content = path.read_bytes()
    return _of_model(content), {_MODEL: content, _GRAPH: b""}


def _of_model(content: bytes) -> Basis:
    """A model is opened from a file, and `fit --add-to` needs one too."""
    copy = cache_folder() / "studio" / f"{hashlib.sha256(content).hexdigest()[:16]}.barkid"
    if not copy.exists():
        write_bytes(copy, content)
    return load_basis(model=copy)
