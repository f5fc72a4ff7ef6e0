"""Training recipes: typed settings, read from TOML. An unknown key is an error."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from barkid.errors import DataError

BARKNET = "barknet-lite"
RECIPES = Path(__file__).parent / "recipes"

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=1_000_000)]
PositiveCount = Annotated[int, Meta(ge=1, le=1_000_000)]
Positive = Annotated[float, Meta(gt=0, le=100)]
Side = Annotated[int, Meta(ge=64, le=1024, multiple_of=32)]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Network(Section, frozen=True):
    architecture: str = BARKNET
    """Or any of timm's names."""
    pretrained: bool = True
    hidden_layers: tuple[PositiveCount, ...] = ()
    """These two are for timm's networks; the switches below are BarkNet-Lite's."""
    size: Side = 224
    stages: tuple[Literal[1, 2, 3, 4], ...] = (1, 2, 3, 4)
    attention: bool = True
    colour: bool = True
    extra_branches: bool = True
    max_pooling: bool = True
    dropout: Share = 0.3


class Augmentation(Section, frozen=True):
    horizontal_flip: bool = False
    vertical_flip: bool = False
    rotation_degrees: Annotated[float, Meta(ge=0, le=180)] = 0
    quarter_turns: Share = 0
    zoom: tuple[Positive, Positive] = (1, 1)
    distortion: Share = 0
    contrast: Share = 0
    brightness: Share = 0
    white_balance: Share = 0
    sharpness: Share = 0
    compression: Share = 0
    mix_probability: Share = 0
    mixup_alpha: Positive = 0.2


class Crops(Section, frozen=True):
    """Bark repeats, so early epochs can learn from small windows at a fraction of the cost."""

    size: Side = 128
    share_of_epochs: Share = 0


class Resampling(Section, frozen=True):
    """Training rows only: resampling before the split would put test photos' copies among them."""

    photos_per_class: Count = 0
    copies: Augmentation = Augmentation()


class Distillation(Section, frozen=True):
    teacher: str = ""
    """A backbone, as `fit` takes it."""
    weight: Positive = 4
    strangers: Annotated[float, Meta(ge=0, le=4)] = 0
    """Made-up barks of no label, for each training photo in an epoch."""


class Optimiser(Section, frozen=True):
    learning_rate: Positive = 1e-3
    final_learning_rate: Share = 1e-6
    warmup_epochs: Count = 0
    l2: Share = 0
    label_smoothing: Share = 0
    muon_rate: Share = 0
    """Above 0, Muon trains the convolutions, at this peak rate, and Adam the rest."""


class CardText(Section, frozen=True):
    """What the model's card says of it."""

    name: str = ""
    licence: str = "not stated"
    credit: str = ""
    limits: str = ""


class Recipe(Section, frozen=True):
    epochs: PositiveCount
    patience: Count = 0
    validate_every: PositiveCount = 1
    batch_size: Annotated[int, Meta(ge=2, le=65_536)] = 32
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 42
    network: Network = Network()
    augmentation: Augmentation = Augmentation()
    crops: Crops = Crops()
    resampling: Resampling = Resampling()
    distillation: Distillation = Distillation()
    optimiser: Optimiser = Optimiser()
    card: CardText = CardText()

    def side_in(self, epoch: int) -> int:
        """Of the pictures that the network is shown in that epoch, counting from 1."""
        on_crops = epoch <= self.crops.share_of_epochs * self.epochs
        return min(self.crops.size, self.network.size) if on_crops else self.network.size


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def load_recipe(name: str | Path, overrides: Iterable[str] = ()) -> Recipe:
    """Read a named recipe or a TOML file, then apply `KEY=VALUE` overrides."""
    settings = _read(str(name))
    for override in overrides:
        settings = _merge(settings, _parse_override(override))
    try:
        return msgspec.convert(settings, Recipe)
    except msgspec.ValidationError as error:
        raise DataError(f"Recipe {name}: {str(error).replace('$.', '')}") from error


def _read(name: str) -> dict[str, Any]:
    path = RECIPES / f"{name}.toml" if name in recipe_names() else Path(name)
    if not path.is_file():
        raise DataError(
            f"No recipe {name}: give a TOML file or one of {', '.join(recipe_names())}."
        )
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise DataError(f"Recipe {name} is not TOML in UTF-8: {error}") from error
    base = settings.pop("extends", None)
    if base is None:
        return settings
    if base not in recipe_names():
        raise DataError(f"Recipe {name}: `extends` takes one of {', '.join(recipe_names())}.")
    return _merge(_read(base), settings)


def _parse_override(override: str) -> dict[str, Any]:
    # Shells strip the quotes from around a word.
    quoted = re.sub(r"=\s*(?!true$|false$)([A-Za-z][^\"'\\]*)$", r'="\1"', override)
    try:
        return tomllib.loads(quoted)
    except tomllib.TOMLDecodeError as error:
        raise DataError(
            f"--set {override}: write KEY=VALUE as in TOML, such as epochs=50, "
            "network.colour=false or network.stages=[1,2,3]."
        ) from error


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged
