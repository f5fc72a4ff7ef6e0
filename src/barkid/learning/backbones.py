"""The frozen networks that `fit` builds on."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from barkid.errors import ModelError
from barkid.files import PathLike
from barkid.learning.downloads import download_failure
from barkid.learning.similarity_limits import (
    OF_OWN_BACKBONES,
    OTHER_PRETRAINED,
    TRAINED_ON_BARK,
    SimilarityLimits,
)
from barkid.learning.timm_backbones import TIMM, load_timm
from barkid.model.card import BackboneInfo
from barkid.model.file import ModelFile
from barkid.model.runtime import Embedder
from barkid.progress import Progress
from barkid.store import Store

WEIGHTS_FILE = "model.safetensors"
PRIORS = Path(__file__).parent / "priors"
PRIORS_CREDIT = (
    "Its bark finder, and any bank of other barks, learned from BarkVN-50 (Vinh Truong Hoang 2020, "
    "doi:10.17632/gbt4tdmttn.1) and Roboflow Universe's tree-trunk-ekyci v1, both CC BY 4.0."
)


@dataclass(frozen=True)
class Pretrained:
    """One of barkid's own backbones, whose weights are downloaded."""

    timm_name: str
    sha256: str
    file_bytes: int
    licence: str = "Apache-2.0"
    side: int = 224
    in_int8: bool = False
    exact_products: tuple[int, ...] = ()
    """Matrix products, counted from 0, that int8 would ruin."""

    @property
    def repository(self) -> str:
        """On the Hugging Face hub."""
        return f"timm/{self.timm_name}"

    @property
    def graph(self) -> Path:
        """Weightless; written by scripts/make_backbone_graphs.py."""
        name = f"{self.timm_name.partition('.')[0]}_{self.side}.onnx"
        return Path(__file__).parent / "graphs" / name


DINO = Pretrained(
    "vit_small_patch14_dinov2.lvd142m",
    "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    88_240_510,
    in_int8=True,
)
PRETRAINED = {
    "best": DINO,
    "finest": replace(DINO, side=308),
    "dinov2-base": Pretrained(
        "vit_base_patch14_dinov2.lvd142m",
        "55cbb5d887b336d430e649c277b85a1429e724871f9d02ac16203235886d8c7b",
        346_334_872,
        in_int8=True,
        # Blocks 9 and 12 end with a few huge activations, beside which all others round to zero.
        exact_products=(35, 47),
    ),
    "fast": Pretrained(
        "mobilenetv4_conv_small.e2400_r224_in1k",
        "7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4",
        15_223_016,
    ),
}


@dataclass(frozen=True)
class FrozenBackbone:
    """A backbone's graph with its weights, and what a model on it needs to know of it."""

    info: BackboneInfo
    graph: bytes
    learned_from: frozenset[str] = frozenset()
    """Hashes of the photos that trained it; they cannot validate a head on top of it."""
    credit: str = ""
    """What the licence of those photos asks every model on it to say."""
    finder: bytes | None = None
    bank: Path | None = None
    own_limits: SimilarityLimits | None = None
    """Only barkid's own backbones have these three."""

    @property
    def limits(self) -> SimilarityLimits:
        """A network that was not measured gets cautious ones."""
        return self.own_limits or (TRAINED_ON_BARK if self.info.architecture else OTHER_PRETRAINED)

    def embedder(self) -> Embedder:
        """Loads it, to read photos."""
        return Embedder(self.graph, self.finder, self.info.side)

    def with_priors(self, name: str) -> FrozenBackbone:
        """With the bark finder, the bank and the limits that barkid has for the backbone `name`."""
        credit = self.credit if PRIORS_CREDIT in self.credit else f"{self.credit} {PRIORS_CREDIT}"
        return replace(
            self,
            credit=credit.strip(),
            finder=(PRIORS / f"{name}-finder.onnx").read_bytes(),
            bank=PRIORS / f"{name}-bank.npz",
            own_limits=OF_OWN_BACKBONES[name],
        )


def load_backbone(name: PathLike, weights: PathLike | None, progress: Progress) -> FrozenBackbone:
    """`name` is one of `PRETRAINED`, builtin, `timm:NAME` or a model file."""
    if (pretrained := PRETRAINED.get(str(name))) is not None:
        return load_pretrained(pretrained, weights, progress).with_priors(str(name))
    if str(name).startswith(TIMM):
        return _load_from_timm(str(name).removeprefix(TIMM), weights, progress)
    if name != "builtin" and not Path(name).exists():
        raise ModelError(
            f"No backbone {name}: give {', '.join(PRETRAINED)}, builtin, {TIMM}NAME or a "
            ".barkid file."
        )
    return backbone_of(ModelFile(None if name == "builtin" else name))


def load_pretrained(
    pretrained: Pretrained, weights: PathLike | None, progress: Progress
) -> FrozenBackbone:
    """As it was published, with no bark finder and no bank."""
    # Weights that the user names are checked even if they aren't needed, so a slip is reported.
    given = _from_folder(pretrained, Path(weights)) if weights else None
    info = BackboneInfo(
        name=pretrained.timm_name,
        side=pretrained.side,
        licence=pretrained.licence,
        source=f"https://huggingface.co/{pretrained.repository}",
    )
    return FrozenBackbone(info, _filled(pretrained, given, progress))


def backbone_of(model: ModelFile) -> FrozenBackbone:
    """The backbone inside a model file."""
    memory = model.memory
    learned = frozenset(memory.backbone_hashes) if model.card.made_by == "fit" else memory.learned
    info, builtin = model.card.backbone, ModelFile()
    frozen = FrozenBackbone(info, model.backbone, learned, model.card.backbone_credit)
    if model.backbone == builtin.backbone:
        return replace(frozen, credit=builtin.card.credit).with_priors("builtin")
    for name, it in PRETRAINED.items():
        if (info.name, info.side) == (it.timm_name, it.side) and not info.architecture:
            return frozen.with_priors(name)
    return frozen


def _load_from_timm(name: str, weights: PathLike | None, progress: Progress) -> FrozenBackbone:
    converted = load_timm(name, weights, progress)
    progress.status(f"The licence of its weights: {converted.info.licence}.")
    progress.notice(
        f"barkid has no bark finder and no bank of other barks for {converted.info.name}. Photos "
        "are read whole, so fill the frame with bark. Species that a model was not taught are "
        "more often given a wrong name, above all in a model of few species."
    )
    return FrozenBackbone(converted.info, converted.graph)


def _from_folder(pretrained: Pretrained, folder: Path) -> bytes:
    files = [folder] if folder.is_file() else sorted(folder.rglob("*.safetensors"))
    for file in files:
        if content := _verified(pretrained, file):
            return content
    found = "a .safetensors file with the right checksum" if files else "any .safetensors file"
    raise ModelError(
        f"{folder} does not hold {found}. Put {WEIGHTS_FILE} from "
        f"https://huggingface.co/{pretrained.repository} there (SHA-256 {pretrained.sha256})."
    )


def _from_hub(pretrained: Pretrained, progress: Progress) -> bytes:
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(pretrained.repository, WEIGHTS_FILE)
    if isinstance(cached, str) and (content := _verified(pretrained, Path(cached))):
        return content
    progress.status(
        f"Downloading {pretrained.repository} ({pretrained.file_bytes / 1e6:.0f} MB), once."
    )
    try:
        # The weights are public, so the user's token stays at home.
        file = huggingface_hub.hf_hub_download(
            pretrained.repository, WEIGHTS_FILE, token=False, force_download=bool(cached)
        )
    except Exception as error:  # Each HTTP library beneath it has errors of its own.
        raise ModelError(
            f"The weights of {pretrained.repository} are not cached and could not be downloaded: "
            f"{download_failure(error)}. Put that right, give "
            "--weights FOLDER, or use --backbone builtin, which needs no download."
        ) from error
    if content := _verified(pretrained, Path(file)):
        return content
    raise ModelError(
        f"The download of {pretrained.repository} has the wrong checksum, so it was not used. "
        "Try again, give --weights FOLDER, or use --backbone builtin."
    )


def _verified(pretrained: Pretrained, file: Path) -> bytes | None:
    if not os.access(file, os.R_OK) or file.stat().st_size != pretrained.file_bytes:
        return None
    content = file.read_bytes()
    return content if hashlib.sha256(content).hexdigest() == pretrained.sha256 else None


def _filled(pretrained: Pretrained, weights: bytes | None, progress: Progress) -> bytes:
    """From the cache if it can be, since rounding a large network to int8 takes many seconds.

    The cache's key has the weights' checksum, so the hub's copy is read only to fill it.
    """
    identity = repr(pretrained).encode() + pretrained.graph.read_bytes()
    with Store("backbones", identity, progress) as cache:
        if (graph := cache.get(b"graph")) is None:
            graph = _fill(pretrained, weights or _from_hub(pretrained, progress))
            cache.put(b"graph", graph)
    return graph


def _fill(pretrained: Pretrained, weights: bytes) -> bytes:
    # Importing onnx takes longer than all the rest of loading a cached graph.
    import onnx
    import safetensors.numpy

    from barkid.learning.eight_bits import simplified, with_integer_products
    from barkid.learning.half_precision import store_as_half

    model = onnx.load_model_from_string(pretrained.graph.read_bytes())
    tensors = safetensors.numpy.load(weights)
    for weight in model.graph.initializer:
        if weight.name in tensors:
            weight.raw_data = tensors[weight.name].tobytes()
    if pretrained.in_int8:
        model = with_integer_products(
            simplified(model.SerializeToString()), pretrained.exact_products
        )
    return store_as_half(model)
