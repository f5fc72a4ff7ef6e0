"""Whether a name is a scientific one, as far as its spelling can tell. If in doubt, it is not."""

import re
from functools import cache
from pathlib import Path

_NAME = re.compile(r"([A-Z][a-z]{2,})(?: (?:[x×] ?)?([a-z][a-z-]+\.?)(?: .*)?)?")  # noqa: RUF001
# Endings that English and trade names such as Rubber, Papaya and Meranti do not have.
_GENUS_ENDING = re.compile(r"...(ia|us|um|aea|opsis|dendron|xylon)$")
_LATIN_ENDING = re.compile(r"([aix]|ae|[aeiouy]s|ns|um|o[nr]|[ai]le|are|ense)$")
_NO_EPITHET = frozenset({"sp", "sp.", "spp", "spp.", "species"})
_INFRASPECIFIC = {" subsp. ": "subspecies", " ssp. ": "subspecies", " var. ": "variety"}
# "Java plum" and "Acacia tree" have the shape of a binomial.
_ENGLISH = frozenset(
    """alder apple ash aspen bamboo banana bark beech birch cedar cherry chestnut cypress elm fig
    fir guava gum hazel hemlock hickory holly hornbeam hybrid larch lemon lime linden locust
    mahogany mango maple oak palm papaya pear persimmon pine plane plum poplar redwood rowan
    spruce sycamore teak thorn tree trees unknown walnut wattle willow yew""".split()  # noqa: SIM905
)


def rank_of(name: str) -> str | None:
    """`genus`, `species`, `subspecies` or `variety`; None if the name may be a common one."""
    if not (match := _NAME.fullmatch(name)):
        return None
    genus, epithet = match.groups()
    if genus.lower() in _ENGLISH or (epithet in _ENGLISH and name not in _listed_names()):
        return None
    if epithet in _NO_EPITHET:
        return "genus"
    if epithet is None:
        return "genus" if genus in _listed_names() or _GENUS_ENDING.search(genus) else None
    looks_latin = all(_LATIN_ENDING.search(word) for word in (genus, epithet))
    if not (genus in _listed_names() or _GENUS_ENDING.search(genus) or looks_latin):
        return None
    return next((rank for mark, rank in _INFRASPECIFIC.items() if mark in name), "species")


def genus_of(name: str, rank: str | None = None) -> str | None:
    """The genus of a scientific name. Without `rank`, the spelling decides."""
    within_a_genus = ("genus", "species", *_INFRASPECIFIC.values())
    return name.split()[0] if (rank or rank_of(name)) in within_a_genus else None


@cache
def _listed_names() -> frozenset[str]:
    lines = Path(__file__).with_name("genera.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(it for line in lines if not line.startswith("#") for it in line.split(", "))
