"""A data check in words and pictures, for the terminal and the page alike."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from barkid.datasets.check import DataCheck, Filed
from barkid.errors import PhotoError
from barkid.files import write_bytes
from barkid.parallel import map_in_order
from barkid.photos.reader import read_photo
from barkid.photos.thumbnail import thumbnail_url
from barkid.templates import render
from barkid.text import count, some

MOST_CASES_PICTURED = 100
MOST_PHOTOS_IN_A_CASE = 8
THUMBNAIL_SIDE = 160


@dataclass(frozen=True)
class Case:
    text: str
    paths: list[str]


@dataclass(frozen=True)
class Finding:
    title: str
    advice: str
    cases: list[Case]


def summary(check: DataCheck) -> str:
    return (
        f"{count(check.photos, 'photo')} under {count(len(check.labels), 'label')}; "
        f"the largest label has {check.imbalance:.1f} times the photos of the smallest."
    )


def findings(check: DataCheck) -> list[Finding]:
    """Only those that have cases, the gravest first."""

    folders = [Path(label.examples[0]).parent.parts for label in check.labels.values()]
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    folder = f"{Path(*(names[0] for names in shared))}{os.sep}"

    def examples(*labels: str) -> list[str]:
        return [
            path
            for label in labels
            for path in check.labels[label].examples[: 8 // len(labels) or 1]
        ]

    poor = defaultdict(list)
    for photo in check.quality:
        for warning in photo.warnings:
            poor[warning].append(Case(photo.path, [photo.path]))
    found = [
        Finding(
            "Unreadable files",
            "They are left out. Copy them again from the camera.",
            [Case(f"{file.path}: {file.error}", []) for file in check.unreadable],
        ),
        Finding(
            "One photo under two labels",
            "One label is wrong. fit and train leave out every copy until you remove that one.",
            list(map(_case, check.under_two_labels)),
        ),
        Finding(
            "Leaks across splits",
            "A tree or a photo is on two sides, which flatters scores. Use barkid data split.",
            list(map(_leak, check.split_leaks)),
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
            list(map(_case, check.exact_duplicates)),
        ),
        Finding(
            "Near duplicates",
            "They add little, and are kept on one side of a split.",
            list(map(_case, check.near_duplicates)),
        ),
        *(
            Finding(f"Quality: {warning}", "Look at these, and retake the poor ones.", cases)
            for warning, cases in poor.items()
        ),
    ]

    def briefly(case: Case) -> Case:
        """Without the folder that every label is in."""
        return Case(re.sub(f"(^|[,:] ){re.escape(folder)}", r"\1", case.text), case.paths)

    return [Finding(it.title, it.advice, list(map(briefly, it.cases))) for it in found if it.cases]


def write_page(check: DataCheck, path: Path) -> None:
    found = findings(check)
    pictured = {photo for label in check.labels.values() for photo in label.examples}
    for finding in found:
        for case in finding.cases[:MOST_CASES_PICTURED]:
            pictured.update(case.paths[:MOST_PHOTOS_IN_A_CASE])
    thumbnails = dict(map_in_order(_thumbnail, pictured))
    page = render(
        "check.html", check=check, summary=summary(check), findings=found, thumbnails=thumbnails
    )
    write_bytes(path, page)


def _thumbnail(path: str) -> tuple[str, str | None]:
    try:
        return path, thumbnail_url(read_photo(path, THUMBNAIL_SIDE), THUMBNAIL_SIDE)
    except PhotoError:
        return path, None


def _case(photos: list[Filed]) -> Case:
    return Case(some(photo.path for photo in photos), [photo.path for photo in photos])


def _leak(photos: list[Filed]) -> Case:
    one_of_each = {photo.split: photo for photo in reversed(photos)}.values()
    tree = f"tree {photos[0].tree} of {photos[0].label}: " if photos[0].tree else ""
    sides = ", ".join(f"{photo.path} ({photo.split})" for photo in one_of_each)
    return Case(tree + sides, [photo.path for photo in one_of_each])
