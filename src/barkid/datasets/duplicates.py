"""Finding near duplicates among millions of signatures, without comparing every pair.

This is locality-sensitive hashing by bit sampling. Each round sorts the signatures by a few of
their bits, chosen at random, and compares only neighbours that agree on those. There are enough
rounds to miss a pair at the limit of likeness once in a million, and a closer pair far less often.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from barkid.photos.facts import Facts
from barkid.photos.likeness import BITS, NEAR_DUPLICATE_BITS

Indices = NDArray[np.intp]

CHANCE_OF_A_MISS = 1e-6
# Unrelated signatures seldom share a bucket, so only a crowd of copies ever meets this limit.
MOST_NEIGHBOURS = 32


def connected(size: int, pairs: ArrayLike) -> Indices:
    """For each of `size` items, the lowest-numbered item that `pairs` join it to."""
    first, second = np.asarray(pairs, np.intp).reshape(-1, 2).T
    graph = coo_array((np.ones(len(first), bool), (first, second)), (size, size))
    component = connected_components(graph, directed=False)[1]
    return np.asarray(np.unique(component, return_index=True)[1][component])


def copy_pairs(facts: Sequence[Facts]) -> Iterator[tuple[int, int]]:
    """Pairs that join every photo to its exact and near duplicates."""
    group_of = _groups(frozenset(each.signature for each in facts))
    first: dict[int, int] = {}
    for index, each in enumerate(facts):
        if (earlier := first.setdefault(group_of[each.signature], index)) != index:
            yield earlier, index


def duplicate_sets(facts: Sequence[Facts]) -> list[list[int]]:
    """The indices of each photo that has copies, with those of its copies."""
    sets: dict[int, list[int]] = defaultdict(list)
    for original, copy in copy_pairs(facts):
        sets[original].append(copy)
    return [[original, *copies] for original, copies in sorted(sets.items())]


def with_a_copy_among(signatures: Sequence[str], others: Sequence[str], most_bits: int) -> set[int]:
    """The indices of those `signatures` that are within `most_bits` of one of `others`."""
    search = _Search([*signatures, *others], most_bits)
    side = (np.arange(len(signatures) + len(others)) >= len(signatures)).astype(np.intp)
    return {index for _ in range(search.rounds) for index in search.round(side)[:, 0].tolist()}


@lru_cache(maxsize=1)
def _groups(signatures: frozenset[str]) -> dict[str, int]:
    """Remembered, since each way of holding photos out needs it."""
    listed = sorted(signatures)
    search, group = _Search(listed, NEAR_DUPLICATE_BITS), np.arange(len(listed))
    for _ in range(search.rounds):
        if len(pairs := search.round(group)):
            group = connected(len(listed), group[pairs])[group]
    return dict(zip(listed, group.tolist(), strict=True))


class _Search:
    def __init__(self, signatures: Sequence[str], most_bits: int) -> None:
        packed = np.frombuffer(bytes.fromhex("".join(signatures)), np.uint8).reshape(-1, BITS // 8)
        self._words, self._bytes = packed.view(np.uint64), np.ascontiguousarray(packed.T)
        self._most_bits = most_bits
        self._random = np.random.default_rng(0)
        # With as many buckets as signatures, most are alone in theirs.
        self._key_bits = max(1, len(packed).bit_length())
        chance = (1 - most_bits / BITS) ** self._key_bits
        self.rounds = math.ceil(math.log(CHANCE_OF_A_MISS) / math.log1p(-chance))

    def round(self, group: Indices) -> Indices:
        """Some near pairs whose members are in different groups, the lower group's first."""
        bucket = np.zeros(len(group), np.uint32)
        for bit in self._random.integers(BITS, size=self._key_bits).tolist():
            bucket <<= 1
            bucket |= self._bytes[bit // 8] >> bit % 8 & 1
        # Sorted so, each signature is compared only with those after its own group in its bucket.
        rank = bucket.astype(np.int64) << 32 | group
        order = np.argsort(rank)
        rank, bucket, words = rank[order], bucket[order], self._words.take(order, axis=0)
        own, other = np.arange(len(rank)), _ends_of_runs(rank)
        found = []
        for _ in range(MOST_NEIGHBOURS):
            shared = (other < len(rank)) & (bucket[own] == bucket.take(other, mode="clip"))
            own, other = own[shared], other[shared]
            differing = np.bitwise_count(words.take(own, axis=0) ^ words.take(other, axis=0))
            is_near = sum(differing.T, np.zeros(len(own), np.uint16)) <= self._most_bits
            found.append(np.stack([order[own[is_near]], order[other[is_near]]], 1))
            other = other + 1
            if not len(own):
                break
        return np.concatenate(found)


def _ends_of_runs(values: NDArray[np.int64]) -> Indices:
    """For each of some sorted values, none negative, the index after the last that equals it."""
    ends = np.flatnonzero(np.diff(values, append=-1)) + 1
    return ends.repeat(np.diff(ends, prepend=0))
