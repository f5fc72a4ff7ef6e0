"""A data check in words and pictures, for the terminal and the page alike."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from barkid.datasets.check import DataCheck, Filed
from barkid.errors import PhotoError
from barkid.files import write_bytes
from barkid.parallel import map_in_order
from barkid.photos.finder import absolute, common_folder, name_within
from barkid.photos.reader import read_photo
from barkid.photos.thumbnail import thumbnail_url
from barkid.templates import render
from barkid.text import count, some

MOST_CASES_PICTURED = 100
MOST_PHOTOS_IN_A_CASE = 8
THUMBNAIL_SIDE = 160


@dataclass(frozen=True)
class Case:
    """One instance of a finding, with the photos that show it."""

    text: str
    paths: list[str]


@dataclass(frozen=True)
class Finding:
    """One kind of problem, and what to do about it."""

    title: str
    advice: str
    cases: list[Case]


def summary(check: DataCheck) -> str:
    """One sentence on the size and balance of the data set."""
    return (
        f"{count(check.photos, 'photo')} under {count(len(check.labels), 'label')}; "
        f"the largest label has {check.imbalance:.1f} times the photos of the smallest."
    )


def findings(check: DataCheck) -> list[Finding]:
    """Only those that have cases, the gravest first."""
    name = _namer(check)

    def filed(photos: Sequence[Filed], heading: str = "") -> Case:
        listed = (
            f"{name(it.path)} ({', '.join(filter(None, [it.label, it.split]))})" for it in photos
        )
        return Case(heading + some(listed), [photo.path for photo in photos])

    def leak(photos: Sequence[Filed]) -> Case:
        one_of_each = list({photo.split: photo for photo in reversed(photos)}.values())
        is_copy = tuple(photos) in copies
        return filed(
            one_of_each, "copies of one photo: " if is_copy else f"tree {photos[0].tree}: "
        )

    copies = set(map(tuple, (*check.exact_duplicates, *check.near_duplicates)))

    def examples(*labels: str) -> list[str]:
        return [
            path
            for label in labels
            for path in check.labels[label].examples[: 8 // len(labels) or 1]
        ]

    poor = defaultdict(list)
    for photo in check.quality:
        for warning in photo.warnings:
            poor[warning].append(Case(name(photo.path), [photo.path]))
    found = [
        Finding(
            "Unreadable files",
            "They are left out. Copy them again from the camera.",
            [Case(f"{name(file.path)}: {file.error}", []) for file in check.unreadable],
        ),
        Finding(
            "One photo under two labels",
            "One label is wrong. fit and train leave out every copy until you remove that one.",
            list(map(filed, check.under_two_labels)),
        ),
        Finding(
            "Leaks across splits",
            "A tree or a photo is on two sides, which flatters scores. Use barkid data split.",
            list(map(leak, check.split_leaks)),
        ),
        Finding(
            "Photos with no label",
            "They are left out. Give each its species, or remove it.",
            [Case(name(path), [path]) for path in check.unlabelled],
        ),
        Finding(
            "Species with no training photos",
            "fit and train never learn from test photos, so a model would not know these. Move "
            "some of each one's trees to train.",
            [Case(label, examples(label)) for label in check.untrained_labels],
        ),
        Finding(
            "Labels that were merged",
            "They differ only by case, spacing or Unicode form, and the first spelling is used. "
            "If they are different species, rename one.",
            [Case(" / ".join(map(repr, alike)), []) for alike in check.merged_labels],
        ),
        Finding(
            "Labels that look alike",
            "If two are one species, merge them, or give both one name in a names table.",
            [Case(" / ".join(pair), examples(*pair)) for pair in check.similar_labels],
        ),
        Finding(
            "Shortcuts",
            "A model can learn these instead of bark. Photograph all species in the same ways.",
            [
                Case(
                    f"{it.property} {it.value} ({count(it.photos, 'photo')}) points to "
                    f"{count(len(it.labels), 'label')}: {some(it.labels, 10)}",
                    examples(*it.labels),
                )
                for it in check.shortcuts
            ],
        ),
        Finding(
            "Exact duplicates",
            "Only one copy is learned.",
            list(map(filed, check.exact_duplicates)),
        ),
        Finding(
            "Near duplicates",
            "They add little, and are kept on one side of a split.",
            list(map(filed, check.near_duplicates)),
        ),
        *(
            Finding(f"Quality: {warning}", "Look at these, and retake the poor ones.", cases)
            for warning, cases in poor.items()
        ),
    ]
    return [finding for finding in found if finding.cases]


def write_page(check: DataCheck, path: Path) -> None:
    """The findings as one HTML file, with their photos."""
    found = findings(check)
    pictured = {photo for label in check.labels.values() for photo in label.examples}
    for finding in found:
        for case in finding.cases[:MOST_CASES_PICTURED]:
            pictured.update(case.paths[:MOST_PHOTOS_IN_A_CASE])
    thumbnails = dict(map_in_order(_thumbnail, pictured))
    page = render(
        "check.html",
        check=check,
        summary=summary(check),
        findings=found,
        name=_namer(check),
        thumbnails=thumbnails,
    )
    write_bytes(path, page)


def _thumbnail(path: str) -> tuple[str, str | None]:
    try:
        return path, thumbnail_url(read_photo(path, THUMBNAIL_SIDE), THUMBNAIL_SIDE)
    except PhotoError:
        return path, None


def _namer(check: DataCheck) -> Callable[[str], str]:
    """Gives a photo's path from the data set's own folder, so that a page names none above it."""
    paths = [path for label in check.labels.values() for path in label.examples]
    paths += [*check.unlabelled, *(file.path for file in check.unreadable)]
    top = common_folder([Path(it) for it in {os.path.dirname(path) for path in paths}])  # noqa: PTH120
    return lambda path: (
        name_within(path, top) if top and absolute(path).is_relative_to(top) else Path(path).name
    )
