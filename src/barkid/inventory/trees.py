"""`Tree` and `Inventory`: what is known before any photo is looked at."""

import re
import unicodedata
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path

from barkid.inventory.position import Position
from barkid.inventory.taken_columns import TakenColumns
from barkid.photos.photo import Photo
from barkid.text import fold

OTHER = "other"
"""The label of photos that show none of a model's species."""
GROUPING = "grouping"
"""The column that holds a tree's `Grouping`, in barkid's own tables."""
SEVERAL = " | "
"""Stands between values that differ within a tree."""

_NO_ANSWER = re.compile(
    r"spp?|(sp(ecies)?)?(unknown|unk|unsure|uncertain|unfamiliar|unidentified|unnamed|unsorted"
    r"|unlabell?ed|undetermined|indet(erminate|erminable)?|notsure|notknown|notidentified|noidea"
    r"|dontknow|donotknow|canttell|cannottell|none|noname|tbd|tbc)(tree|sp|species)?"
)
_NO_SPECIES = re.compile(
    r"(others?|dead|standingdead|snag|stump|missing|nota?|no)(trees?|species)?"
    # What people write when they take the column for a tick box.
    r"|yes|ok|okay|[xyn]|true|false|correct|wrong|confirmed|checked|agreed?|same|ditto|na|nd|dk"
)
_HEDGED = re.compile(
    r"(unknown|unidentified|others?|maybe|perhaps|probably|possibly|not)(?![^\W\d_])|spp?\W*\d",
    re.IGNORECASE,
)
# The same in the field app's other languages.
_TRANSLATED_NO_ANSWERS = (
    "জানি না, জানা নেই, জানা নাই, চিনি না, অজানা, অজানা গাছ, অচেনা, অচেনা গাছ, অজ্ঞাত, অপরিচিত, "
    "নিশ্চিত নই, নিশ্চিত নয়, নিশ্চিত না, অনিশ্চিত, নাম নেই, "
    "không biết, ko biết, chưa biết, không rõ, chưa rõ, không chắc, chưa chắc, không xác định, "
    "chưa xác định, không có, không tên, không có tên, chưa có tên"
)
_TRANSLATED_NO_SPECIES = (
    "অন্য, অন্যান্য, অন্য প্রজাতি, মরা, মরা গাছ, মৃত, মৃত গাছ, "
    "khác, loài khác, cây khác, chết, cây chết, gốc cây"
)


class Grouping(StrEnum):
    """Why barkid made a tree up, where no person said which photos show one."""

    GUESS = "guess"
    """Its photos were taken in one burst, or on one day."""
    PHOTO = "photo"
    """Nothing ties its one photo to any other."""


@dataclass(slots=True)
class Tree:
    """One trunk, with its photos and whatever a person wrote of it."""

    name: str
    """Unique in its inventory, such as `north/7` where each plot has a tree 7."""
    photos: list[Photo]
    tag: str = ""
    """Its own part of the name, such as `7`, which adding other trees never changes."""
    grouping: Grouping | None = None
    recorded_species: str | None = None
    """From a table's species column, or from the folder that a data set files it under."""
    confirmed_as: str | None = None
    """What a reviewer wrote. Use `confirmed_species`, since this may be "not sure"."""
    position: Position | None = None
    """The recorded one. `position.locate` weighs it against the photos' own."""
    date: str | None = None
    occurrence_id: str | None = None
    """The recorded one. `occurrence.occurrence_id` makes one for a tree that has none."""
    survey: str = ""
    """Which survey it belongs to, where a run has several."""
    plot: str = ""
    """The name of its `Plot`, if it stands in one."""
    diameters_cm: tuple[float, ...] = ()
    """At breast height, one for each stem. Empty if it was not measured."""
    numbered_across_species: bool = False
    """Its source gives no tree of another species the same tag."""
    warnings: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """Its cell in each of the inventory's `columns`."""

    def __post_init__(self) -> None:
        self.tag = self.tag or self.name

    @property
    def confirmed_species(self) -> str | None:
        """The species that a person vouches for."""
        return self.confirmed_as if is_species_name(self.confirmed_as) else None


@dataclass(frozen=True, slots=True)
class Plot:
    """A piece of ground on which every tree was counted. It may have none."""

    name: str
    """Unique in its survey, such as `north/3` where each site has a plot 3."""
    survey: str = ""
    area_m2: float | None = None


@dataclass
class Inventory:
    """The trees of one survey or one data set."""

    trees: list[Tree]
    columns: list[str] = field(default_factory=list)
    """The user's own, which pass through to the results."""
    understood_columns: set[str] = field(default_factory=set)
    """Those of `columns` whose meaning barkid knows, such as plot and diameter."""
    loose_photos: list[Photo] = field(default_factory=list)
    """Photos that are in no tree."""
    is_review: bool = False
    """Its source has a place for confirmed names, so only those teach a model."""
    files: list[Path] = field(default_factory=list)
    """The tables and zips that it was read from, which no output may replace."""
    plots: list[Plot] = field(default_factory=list)
    """Those of its trees, and those that were found empty."""
    taken: list[TakenColumns] = field(default_factory=list)
    """What was made of each table's columns."""

    @property
    def empty_plots(self) -> list[Plot]:
        """Those in which no tree stands."""
        stocked = {(tree.survey, tree.plot) for tree in self.trees}
        return [plot for plot in self.plots if (plot.survey, plot.name) not in stocked]

    @property
    def photos(self) -> list[Photo]:
        """The photos of all its trees, tree by tree."""
        return [photo for tree in self.trees for photo in tree.photos]

    def label_of(self, tree: Tree) -> str | None:
        """What a model may learn the tree's photos as."""
        if not self.is_review:
            return tree.recorded_species if is_answer(tree.recorded_species) else None
        return OTHER if is_other(tree.confirmed_as or "") else tree.confirmed_species


def is_other(label: str) -> bool:
    """Whether it is the label `OTHER`, however it is spelt."""
    return fold(label) == OTHER


@lru_cache(maxsize=8192)
def is_answer(text: str | None) -> bool:
    """False for a blank, and for what people write in place of one: `?`, `oak?`, `not sure`."""
    letters = _letters(text or "")
    if not text or not letters or "?" in text:
        return False
    return not (_NO_ANSWER.fullmatch(letters) or _is_among(text, _TRANSLATED_NO_ANSWERS))


def is_species_name(text: str | None) -> bool:
    """As `is_answer`, but also false for answers that name no species: `other`, `yes`."""
    if not text or not is_answer(text) or _is_among(text, _TRANSLATED_NO_SPECIES):
        return False
    return not (_NO_SPECIES.fullmatch(_letters(text)) or _HEDGED.match(text))


def _letters(text: str) -> str:
    return re.sub(r"\W", "", fold(text))


def _is_among(text: str, phrases: str) -> bool:
    return _unaccented(text) in _each_unaccented(phrases)


@cache
def _each_unaccented(phrases: str) -> frozenset[str]:
    return frozenset(map(_unaccented, phrases.split(",")))


@lru_cache(maxsize=8192)
def _unaccented(text: str) -> str:
    """People leave Vietnamese accents out. Bengali's marks are vowels, and stay."""
    parts = unicodedata.normalize("NFD", fold(text).replace("đ", "d"))
    kept = (it for it in parts if unicodedata.category(it)[0] in "LMN")
    return re.sub("[\u0300-\u036f]", "", "".join(kept))
