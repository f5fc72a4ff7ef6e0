"""Labels that look like slips of the pen, and properties of a file that give its label away."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import combinations

import msgspec

from barkid.text import fold

LEAST_SIMILARITY = 0.88
# A shortcut: this share of a value's photos lies in labels that make up little of the data,
# and chance would hardly have put them there.
CONCENTRATION = 0.95
MOST_SHARE_OF_DATA = 0.6
MOST_CHANCE = 1e-3
LEAST_PHOTOS = 10


class Shortcut(msgspec.Struct, frozen=True):
    """A photo size, camera or day that gives some labels away without their bark."""

    property: str
    value: str
    photos: int
    labels: list[str]


def similar_labels(labels: Iterable[str]) -> Iterator[tuple[str, str]]:
    # Slips rarely touch the first letter, and this keeps thousands of labels quick.
    """Pairs of labels that may be two spellings of one."""
    by_initial = defaultdict(list)
    for label in sorted(labels):
        by_initial[fold(label)[:1]].append(label)
    for alike in by_initial.values():
        yield from (pair for pair in combinations(alike, 2) if look_like_one(*pair))


def look_like_one(first: str, second: str) -> bool:
    """Whether one label is probably the other, misspelt or with its author added."""
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False
    shorter, longer = sorted((first.casefold().split(), second.casefold().split()), key=len)
    # The longer may only add an author, as in "Khaya senegalensis A.Juss", or an epithet.
    one, another = " ".join(shorter), " ".join(longer[: len(shorter)])
    if one == another:
        return len(shorter) > 1
    matcher = SequenceMatcher(None, one, another)
    return min(matcher.real_quick_ratio(), matcher.quick_ratio()) >= LEAST_SIMILARITY and (
        matcher.ratio() >= LEAST_SIMILARITY
    )


def shortcuts(name: str, values: Sequence[str | None], labels: Sequence[str]) -> Iterator[Shortcut]:
    """The `Shortcut`s among `values`, which hold the property `name` of each photo."""
    sizes = Counter(labels)
    by_value: dict[str, Counter[str]] = defaultdict(Counter)
    for value, label in zip(values, labels, strict=True):
        by_value[value or "not recorded"][label] += 1
    for value, counts in sorted(by_value.items()):
        photos = counts.total()
        holders, covered = [], 0
        for label, number in counts.most_common():
            if covered < CONCENTRATION * photos or number >= LEAST_PHOTOS:
                holders.append(label)
                covered += number
        share = sum(sizes[label] for label in holders) / len(labels)
        # Each label's first photo only chooses the label; the rest are the coincidence.
        chance = share ** (covered - len(holders))
        if photos >= LEAST_PHOTOS and share <= MOST_SHARE_OF_DATA and chance <= MOST_CHANCE:
            yield Shortcut(name, value, photos, sorted(holders))
