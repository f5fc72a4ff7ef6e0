"""Finding a timm network's weights and building it. Only JSON and safetensors are ever read."""

from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import huggingface_hub
import safetensors
import timm
import torch

from barkid.errors import ModelError
from barkid.learning.backbones import WEIGHTS_FILE
from barkid.learning.downloads import download_failure
from barkid.learning.timm_backbones import (
    CONFIG_FILE,
    HUB,
    LOCAL,
    README_FILE,
    TIMM,
    Request,
    sha256_of,
)
from barkid.model.card import BackboneInfo
from barkid.text import some

MOST_WEIGHTS = 450_000_000
"""An ONNX graph holds 2 GB, and a weight takes four bytes until it is stored."""
NO_LICENCE = "not stated"


@dataclass(frozen=True)
class TimmNetwork:
    """With its weights loaded."""

    module: Any
    info: BackboneInfo


def load_network(request: Request) -> TimmNetwork:
    """Download what `request` lacks, and build the network."""
    name, repository = request.name, None
    if name.startswith(HUB):
        repository = name.removeprefix(HUB)
        name = f"{LOCAL}{_download(repository, CONFIG_FILE).parent}"
    elif not name.startswith(LOCAL):
        _check_name(name)
    settings = _settings(name)
    full_name = ".".join(filter(None, [settings["architecture"], settings.get("tag")]))

    if weights := request.weights:
        source = f"{weights.name}, SHA-256 {sha256_of(weights)}"
        # timm's own entry speaks for the weights that it publishes, which these may not be.
        stated = settings.get("license") if name.startswith(LOCAL) else None
    else:
        repository = repository or settings.get("hf_hub_id")
        if not repository:
            raise ModelError(f"timm has no weights for {name} on the hub: give --weights FILE.")
        weights, stated = _download(repository, WEIGHTS_FILE), settings.get("license")
        with suppress(ModelError):
            _download(repository, README_FILE)
        commit = weights.parent.name
        source = f"https://huggingface.co/{repository.partition('@')[0]}/tree/{commit}"
    info = BackboneInfo(
        name=TIMM + (request.name if request.name.startswith(HUB) else full_name),
        side=settings["input_size"][-1],
        licence=_licence_in(weights.with_name(README_FILE)) or stated or NO_LICENCE,
        source=source,
    )
    return TimmNetwork(_build(name, settings, weights), info)


def _check_name(name: str) -> None:
    known = [*timm.list_models(), *timm.list_pretrained()]
    if name in known:
        return
    if "/" in name or "\\" in name:
        advice = f"Give {TIMM}{HUB}{name} for the hub, or {TIMM}{LOCAL}{name} for a folder."
    elif alike := get_close_matches(name, known):
        advice = f"The nearest names are {some(alike)}."
    else:
        advice = "https://huggingface.co/timm lists them."
    raise ModelError(f"timm has no network named '{name}'. {advice}")


def _settings(name: str) -> dict[str, Any]:
    """What timm knows of the network. One that is too large is refused before it is fetched."""
    try:
        with torch.device("meta"):
            outline: Any = timm.create_model(name)
    except (KeyError, ValueError) as error:
        raise ModelError(
            f"Its {CONFIG_FILE} is not one that timm wrote ({error!r}). If timm has that "
            f"architecture, give {TIMM}ARCHITECTURE, and the .safetensors file with --weights."
        ) from error
    channels, height, width = outline.pretrained_cfg["input_size"]
    if channels != 3 or height != width:
        raise ModelError("That network does not take square colour pictures, as barkid's are.")
    if (size := sum(each.numel() for each in outline.parameters())) > MOST_WEIGHTS:
        raise ModelError(
            f"That network has {size / 1e6:,.0f} million weights, and the most that a model file "
            f"holds is {MOST_WEIGHTS / 1e6:.0f} million. Choose a smaller one."
        )
    return dict(outline.pretrained_cfg)


def _download(repository: str, file: str) -> Path:
    """`repository` may end in `@REVISION`."""
    name, _, revision = repository.partition("@")
    try:
        # The user's token stays at home: a gated network is given as a folder instead.
        found = huggingface_hub.hf_hub_download(name, file, revision=revision or None, token=False)
    except Exception as error:  # Each HTTP library beneath it has errors of its own.
        raise ModelError(
            f"{file} of {repository} could not be downloaded: {download_failure(error)}. Check the "
            "name. If it is private or gated, or this machine is offline, put its "
            f"{CONFIG_FILE} and {WEIGHTS_FILE} in a folder, and give --weights FOLDER."
        ) from error
    return Path(found)


def _licence_in(readme: Path) -> str | None:
    """As the hub has it, in the header of a repository's README."""
    with suppress(OSError, ValueError):
        header = huggingface_hub.metadata_load(readme) or {}
        if licence := header.get("license_name") or header.get("license"):
            return str(licence)
    return None


def _build(name: str, settings: dict[str, Any], weights: Path) -> Any:
    # If the network and the file differed in their classes, timm would stop checking that they
    # match, and leave random weights wherever they don't.
    classes = _classes_in(weights, settings)
    overlay = {"file": str(weights), "source": None, "custom_load": False, "label_offset": 0}
    try:
        network = timm.create_model(
            name,
            pretrained=True,
            pretrained_cfg_overlay=overlay | {"num_classes": classes},
            num_classes=classes,
        )
    except RuntimeError as error:
        raise ModelError(
            f"The weights in {weights.name} are not those of a {settings['architecture']}: "
            f"{' '.join(str(error).split())[:300]}"
        ) from error
    return network.eval()


def _classes_in(weights: Path, settings: dict[str, Any]) -> int:
    """The size of the file's classifier, which fine-tuning changes or removes."""
    with safetensors.safe_open(weights, "np") as file:
        names = file.keys()
        shapes: dict[str, list[int]] = {name: file.get_slice(name).get_shape() for name in names}
    layers = settings.get("classifier") or ""
    if shape := shapes.get(f"{layers if isinstance(layers, str) else layers[0]}.weight"):
        return shape[0]
    # It may be there under another library's name, which timm translates.
    usual: int = settings["num_classes"]
    return usual if any(usual in shape for shape in shapes.values()) else 0
