"""Joining what a person adds to the trees that a project has already, without losing a name."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from barkid.inventory.project.project import Project, Step
from barkid.inventory.project.records import TreeRecord
from barkid.inventory.trees import Grouping, Inventory, Tree
from barkid.studio.photo_identity import Registered
from barkid.studio.sheet_rows import Sheet, checksum, identifier_of, tag_of
from barkid.studio.tree_edits import is_recorded, regrouped
from barkid.text import count, encodable, some

IN_NO_ROW = "it is in no row of the field sheet"


@dataclass(frozen=True)
class Arrival:
    """A folder, a phone's export or a field sheet that has been read, and waits to be accepted."""

    source: str
    inventory: Inventory
    photos: Registered
    is_sheet: bool


@dataclass(frozen=True)
class Joined:
    step: Step
    trees: int
    """How many are new or changed."""
    words: list[str]
    """What it would do, for a person to check."""


def join(project: Project, arrival: Arrival, survey: str) -> Joined:
    """New trees go into `survey`. The project is not changed."""
    joiner = _Joiner(project, arrival, survey)
    rows = [it for it in arrival.inventory.trees if arrival.is_sheet or identifier_of(it)]
    joiner.take_rows(rows)
    for tree in arrival.inventory.trees:
        if not (arrival.is_sheet or identifier_of(tree)):
            joiner.take_photos(tree)
    if arrival.is_sheet:
        joiner.leave_out_the_rest()
    return joiner.result()


def new_record(id: int, photos: Sequence[int], survey: str) -> TreeRecord:
    """A tree at the end of the list."""
    return TreeRecord(id, (id,), tuple(photos), survey=survey, occurrence_id=uuid.uuid4().urn)


class _Joiner:
    def __init__(self, project: Project, arrival: Arrival, survey: str) -> None:
        self._project, self._arrival, self._survey = project, arrival, survey
        self._sheet = Sheet(arrival.inventory)
        self._trees = dict(project.trees)
        self._next_id = project.next_tree_id()
        self._owner = {photo: it.id for it in project.trees.values() for photo in it.photos}
        self._touched: dict[int, None] = {}
        """The trees that are new, or were given a row or photos."""
        self._left_out = self._passed_over = 0

    def take_photos(self, tree: Tree) -> None:
        """A burst, a folder or a lone photo. Photos that the project has stay where they are."""
        photos = self._photos_of(tree)
        new = [it for it in photos if it not in self._owner]
        self._passed_over += len(tree.photos) - len(new)
        if not new:
            return
        owners = [self._trees[self._owner[it]] for it in photos if it in self._owner]
        tag = "" if tree.grouping else encodable(tree.name)
        if same := next((it for it in owners if tag and it.tag == tag), None):
            record = replace(same, photos=(*same.photos, *new))
        else:
            record = replace(
                self._new(new),
                tag=tag,
                grouping=tree.grouping,
                may_split=tree.grouping == Grouping.GUESS,
                warnings=tuple(map(encodable, tree.warnings)),
            )
        self._put(record)
        self._owner |= dict.fromkeys(new, record.id)

    def take_rows(self, rows: Sequence[Tree]) -> None:
        """A row says which photos are one tree, so it takes them from wherever they are."""
        before = self._project.trees
        seen = {it for tree in before.values() for it in tree.rows}
        by_identifier = {it.occurrence_id: it for it in before.values()}
        by_tag = {(it.survey, it.plot, it.tag): it for it in before.values() if it.rows and it.tag}
        taken: dict[int, set[int]] = defaultdict(set)
        for row in rows:
            photos = self._photos_of(row)
            # A phone's export is found again each time that its folder is, and must undo no edit.
            is_known = checksum(row) in seen and all(it in self._owner for it in photos)
            if is_known and not self._arrival.is_sheet:
                self._passed_over += len(photos)
                continue
            shares = Counter(self._owner[it] for it in photos if it in self._owner)
            place = row.survey or self._survey, row.plot, tag_of(row)
            same = by_identifier.get(identifier_of(row) or "") or self._mostly(shares, photos)
            if not same and self._arrival.is_sheet:
                same = by_tag.get(place)
            record = same if same and same.id not in self._touched else self._beside(shares)
            if not self._arrival.is_sheet:  # A phone may have removed the photos that it exported.
                photos = [*record.photos, *photos]
            record = replace(regrouped(record, photos or record.photos), is_left_out=False)
            self._put(self._sheet.written_into(record, row))
            for photo in photos:
                taken[self._owner.get(photo, 0)].add(photo)
        self._keep_the_rest(taken)

    def leave_out_the_rest(self) -> None:
        """As `identify` does with photos in no row. A tree that a person has named is kept."""
        loose = {self._arrival.photos.ids[it.path] for it in self._arrival.inventory.loose_photos}
        for tree in list(self._trees.values()):
            if not (tree.rows or tree.is_left_out) and loose.issuperset(tree.photos):
                is_left_out = not (tree.species or is_recorded(tree))
                warnings = tuple(dict.fromkeys([*tree.warnings, IN_NO_ROW]))
                self._trees[tree.id] = replace(tree, is_left_out=is_left_out, warnings=warnings)
                self._left_out += is_left_out * len(tree.photos)

    def result(self) -> Joined:
        before = self._project.trees
        changed = [it for it in self._trees.values() if it != before.get(it.id)]
        survey = next((self._trees[it].survey for it in self._touched), self._survey)
        step = Step(
            f"Add {Path(self._arrival.source).name}",
            changed,
            removed=before.keys() - self._trees.keys(),
            settings=self._sheet.settings(self._project.settings, survey),
        )
        return Joined(step, len(self._touched), self._words())

    def _words(self) -> list[str]:
        touched = [self._trees[it] for it in self._touched]
        photos = count(sum(len(it.photos) for it in touched), "photo")
        words = [f"{count(len(touched), 'tree')}, with {photos}." if touched else "Nothing is new."]
        if self._passed_over:
            words.append(
                f"Passed over: {count(self._passed_over, 'photo')} that the project has already, "
                "or that came twice."
            )
        if measured := sum(bool(it.diameters_cm) for it in touched):
            words.append(f"With a diameter: {measured:,}.")
        if named := sum(bool(it.species and it.species == it.recorded_species) for it in touched):
            words.append(f"With a species, which counts as a name from you: {named:,}.")
        if self._left_out:
            words.append(
                f"In no row, and so left out: {count(self._left_out, 'photo')}. "
                "You can put them back under Trees."
            )
        gone = [it for it in self._project.in_order() if it.species and it.id not in self._trees]
        if gone:
            words.append(
                "These trees had a name from you, but their photos go to other trees: "
                f"{some(f'{self._project.title_of(it)} ({it.species})' for it in gone)}."
            )
        return words

    def _photos_of(self, tree: Tree) -> list[int]:
        return list(dict.fromkeys(self._arrival.photos.ids[it.path] for it in tree.photos))

    def _mostly(self, shares: Counter[int], photos: Sequence[int]) -> TreeRecord | None:
        """The tree that has most of these photos, if they are also most of its own."""
        for id, shared in shares.most_common(1):
            tree = self._project.trees[id]
            if 2 * shared > max(len(photos), len(tree.photos)):
                return tree
        return None

    def _beside(self, shares: Counter[int]) -> TreeRecord:
        """A new tree, in the place and the survey of the one that most of its photos come from."""
        record = self._new([])
        for id, _ in shares.most_common(1):
            source = self._project.trees[id]
            return replace(record, order=(*source.order, record.id), survey=source.survey)
        return record

    def _keep_the_rest(self, taken: dict[int, set[int]]) -> None:
        """Photos that no row took stay in the project, in what is left of their tree."""
        for id, tree in self._project.trees.items():
            rest = [it for it in tree.photos if it not in taken[id]]
            if id in self._touched:
                if spare := [it for it in rest if it not in self._trees[id].photos]:
                    extra = replace(self._beside(Counter([id])), photos=tuple(spare))
                    self._trees[extra.id] = extra
            elif taken[id] and (rest or is_recorded(tree)):
                self._trees[id] = replace(tree, photos=tuple(rest))
            elif taken[id]:
                del self._trees[id]

    def _new(self, photos: Sequence[int]) -> TreeRecord:
        self._next_id += 1
        return new_record(self._next_id - 1, photos, self._survey)

    def _put(self, record: TreeRecord) -> None:
        self._trees[record.id] = record
        self._touched[record.id] = None
