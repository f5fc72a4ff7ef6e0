"""What can be told from a scientific name's spelling."""

import re

_LATIN = re.compile(r"([A-Z][a-z]{2,})(?: (?:[x×] ?)?([a-z][a-z-]+\.?)(?: .*)?)?")  # noqa: RUF001
_LATIN_ENDING = re.compile(r"([aiox]|ae|[aeinouy]s|um|o[nr]|er|[ai]le|are|ense|ne)$")
_NO_EPITHET = frozenset({"sp", "sp.", "spp", "spp.", "species"})
_INFRASPECIFIC = {" subsp. ": "subspecies", " ssp. ": "subspecies", " var. ": "variety"}
# "Red oak" has the shape of a binomial, and "Red" is no genus.
_ENGLISH = frozenset(
    """alder apple ash aspen bamboo beech birch cedar cherry chestnut cypress elm fig fir gum
    hazel hemlock hickory holly hornbeam larch lime linden locust mahogany mango maple oak palm
    pear pine plane plum poplar redwood rowan spruce sycamore teak tree unknown walnut willow
    yew""".split()  # noqa: SIM905
)


def rank_of(name: str) -> str | None:
    """None if the name does not look scientific."""
    match = _LATIN.fullmatch(name)
    if not match or {match[1].lower(), match[2]} & _ENGLISH:
        return None
    if not any(_LATIN_ENDING.search(word) for word in match.groups("")):
        return None
    if match[2] is None or match[2] in _NO_EPITHET:
        return "genus"
    return next((rank for mark, rank in _INFRASPECIFIC.items() if mark in name), "species")


def genus_of(name: str, rank: str | None = None) -> str | None:
    within_a_genus = ("genus", "species", *_INFRASPECIFIC.values())
    return name.split()[0] if (rank or rank_of(name)) in within_a_genus else None
