"""Which of a project's trees each arriving row is about."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from barkid.inventory.project.project import Project
from barkid.inventory.project.records import RowRecord, TreeRecord
from barkid.studio.sheet_rows import PHONE


@dataclass(frozen=True)
class Match:
    """A row's tree, and the version of the row that it was given before, if any."""

    tree: TreeRecord
    earlier: RowRecord | None


def match_phone_rows(project: Project, rows: Sequence[RowRecord]) -> list[Match | None]:
    """By their UUIDs, or else by their photos, which may have been added without the export."""
    known = phone_trees(project)
    matches = [known.get(row.identifier) for row in rows]
    _match_by_photos(project, rows, matches)
    return matches


def phone_trees(project: Project) -> dict[str | None, Match]:
    """By the identifier that the phone gave each."""
    return {it.earlier.identifier: it for it in _given_rows(project) if it.earlier.source == PHONE}


def match_sheet_rows(
    project: Project, rows: Sequence[RowRecord], survey: str
) -> list[Match | None]:
    """By their photos first, since a person's name for a tree must stay with what they saw.

    Two crews, and next month's sheet, use the same tags. So a tag only counts in a correction.
    """
    given = [it for it in _given_rows(project) if it.earlier.photos]
    unchanged = {(it.earlier.plot, it.earlier.tag, it.earlier.photos): it for it in given}
    matches: list[Match | None] = [unchanged.get((row.plot, row.tag, row.photos)) for row in rows]
    _match_by_photos(project, rows, matches)

    by_tag = _by_tag(project, corrected_sources(project, rows, survey))
    by_identifier = {(it.survey, it.occurrence_id): _match(it) for it in project.trees.values()}
    claimed = {it.tree.id for it in matches if it}
    for at, row in enumerate(rows):
        place = row.survey or survey
        match = by_identifier.get((place, row.identifier)) or by_tag.get((place, row.plot, row.tag))
        if match and not matches[at] and match.tree.id not in claimed:
            matches[at] = match
            claimed.add(match.tree.id)
    return matches


def corrected_sources(project: Project, rows: Sequence[RowRecord], survey: str) -> set[str]:
    """The earlier sheets of which `rows` are a new version, under the same file name or not."""
    arriving = {(row.survey or survey, row.plot, row.tag): row for row in rows}
    sizes, agreements = Counter[str](), Counter[str]()
    for given in _given_rows(project):
        earlier = given.earlier
        sizes[earlier.source] += 1
        if row := arriving.get((given.tree.survey, earlier.plot, earlier.tag)):
            agreements[earlier.source] += _may_follow(row, earlier)
    return {
        source
        for source, agreeing in agreements.items()
        if source != PHONE and 2 * agreeing > min(len(rows), sizes[source])
    }


def owners_of_photos(project: Project) -> dict[int, TreeRecord]:
    """Each photo's tree, by the photo's id."""
    return {photo: tree for tree in project.trees.values() for photo in tree.photos}


def has_most_of(tree: TreeRecord, photos: Sequence[int]) -> bool:
    """Whether most of the tree's photos are among these."""
    return 2 * len(set(photos).intersection(tree.photos)) > len(tree.photos)


def last_sheet_row(tree: TreeRecord) -> RowRecord | None:
    """The one that another sheet's row for the tree follows."""
    return next((it for it in reversed(tree.rows) if it.source != PHONE), None)


@dataclass(frozen=True)
class _Given(Match):
    earlier: RowRecord


def _given_rows(project: Project) -> list[_Given]:
    return [_Given(tree, row) for tree in project.trees.values() for row in tree.rows]


def _match(tree: TreeRecord) -> Match:
    return Match(tree, last_sheet_row(tree))


def _by_tag(project: Project, sources: set[str]) -> dict[tuple[str, str, str], Match]:
    given = (it for it in _given_rows(project) if it.earlier.source in sources)
    return {(it.tree.survey, it.earlier.plot, it.earlier.tag): it for it in given}


def _may_follow(row: RowRecord, earlier: RowRecord) -> bool:
    """For two rows with one plot and tag."""
    if row.photos and earlier.photos:
        return not set(row.photos).isdisjoint(earlier.photos)
    is_as_thick = bool(row.diameters_cm) and row.diameters_cm == earlier.diameters_cm
    return is_as_thick or row.source == earlier.source


def _match_by_photos(
    project: Project, rows: Sequence[RowRecord], matches: list[Match | None]
) -> None:
    """Fills in those of `matches` that it can."""
    owners, claimed = owners_of_photos(project), {it.tree.id for it in matches if it}
    for at, row in enumerate(rows):
        if not matches[at] and (tree := _heir(row, owners, claimed)):
            matches[at] = Match(tree, None) if row.source == PHONE else _match(tree)
            claimed.add(tree.id)


def _heir(row: RowRecord, owners: Mapping[int, TreeRecord], claimed: set[int]) -> TreeRecord | None:
    """The best of the trees that the row takes in. None if they have different names."""
    trees = {owners[it].id: owners[it] for it in row.photos if it in owners}
    inside = [it for it in trees.values() if it.id not in claimed and has_most_of(it, row.photos)]
    if len({it.species for it in inside} - {""}) > 1:
        return None
    return max(inside, key=lambda it: (bool(it.species), bool(it.rows)), default=None)
