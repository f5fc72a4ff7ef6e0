"""Joining what a person adds to the trees that a project has already, without losing a name."""

import uuid
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from barkid.inventory.project.project import Project, Step
from barkid.inventory.project.records import RowRecord, TreeRecord
from barkid.inventory.readers.field_app import Revision
from barkid.inventory.trees import Grouping, Inventory, Tree
from barkid.studio import row_matching
from barkid.studio.photo_identity import Registered
from barkid.studio.row_matching import Match
from barkid.studio.sheet_rows import PHONE, Sheet, identifier_of
from barkid.studio.tree_edits import regrouped, warned
from barkid.text import encodable

IN_NO_ROW = "it is in no row of the field sheet"
DELETED_ON_THE_PHONE = "it was deleted on the phone"


@dataclass(frozen=True)
class Arrival:
    """A folder, a phone's export or a field sheet that has been read, and waits to be accepted."""

    source: str
    inventory: Inventory
    photos: Registered
    is_sheet: bool
    revisions: Mapping[str, Revision]
    """Of the phones' trees, by identifier, the deleted ones too."""

    def photos_of(self, tree: Tree) -> list[int]:
        """Their ids, each once."""
        return list(dict.fromkeys(self.photos.ids[it.path] for it in tree.photos))


def join(project: Project, arrival: Arrival, survey: str) -> Step:
    """New trees go into `survey`. The project is not changed."""
    joiner = _Joiner(project, arrival, survey)
    if arrival.is_sheet:
        joiner.take_sheet()
    else:
        joiner.take_phone_trees()
        joiner.take_other_photos()
    return joiner.step()


def new_record(id: int, photos: Sequence[int], survey: str) -> TreeRecord:
    """A tree at the end of the list."""
    return TreeRecord(id, (id,), tuple(photos), survey=survey, occurrence_id=uuid.uuid4().urn)


class _Joiner:
    def __init__(self, project: Project, arrival: Arrival, survey: str) -> None:
        self._project, self._arrival, self._survey = project, arrival, survey
        source = arrival.source if arrival.is_sheet else PHONE
        self._sheet = Sheet(arrival.inventory, source, project)
        self._trees = dict(project.trees)
        self._deleted = dict(project.settings.deleted_on_phones)
        self._next_id = project.next_tree_id()
        self._owners = row_matching.owners_of_photos(project)
        self._given_a_row: set[int] = set()
        self._given_photos: set[int] = set()
        self._taken: set[int] = set()
        """The photos that rows have taken from wherever they were."""

    def take_sheet(self) -> None:
        rows = self._arrival.inventory.trees
        records = [self._sheet.record_of(it, self._arrival.photos_of(it)) for it in rows]
        matches = row_matching.match_sheet_rows(self._project, records, self._survey)
        for row, said, match in zip(rows, records, matches, strict=True):
            tree = self._tree_of(match, said)
            # A row whose photos are as they were must not undo a split or a merge made since.
            earlier = match.earlier if match else None
            if not earlier or (said.photos and said.photos != earlier.photos):
                tree = self._with_photos(tree, said.photos or tree.photos)
            self._write_row(tree, row, said, earlier)
        self._keep_the_rest()
        self._leave_out_loose_photos()
        corrected = row_matching.corrected_sources(self._project, records, self._survey)
        corrected.add(self._sheet.source)
        for tree in list(self._trees.values()):
            had_a_row = any(it.source in corrected for it in tree.rows)
            if had_a_row and tree.survey == self._survey and tree.id not in self._given_a_row:
                self._trees[tree.id] = warned(tree, IN_NO_ROW)

    def take_phone_trees(self) -> None:
        """Exports may come in any order, so each tree's highest revision decides."""
        rows = list(filter(identifier_of, self._arrival.inventory.trees))
        records = list(map(self._phone_record, rows))
        matches = row_matching.match_phone_rows(self._project, records)
        for row, said, match in zip(rows, records, matches, strict=True):
            earlier, identifier = match.earlier if match else None, said.identifier or ""
            is_old = earlier and said.revision < earlier.revision
            if is_old or said.revision <= self._deleted.get(identifier, -1):
                continue
            tree = self._tree_of(match, said)
            # The tree keeps its photos, since a phone may have removed those that it exported.
            new = [it for it in said.photos if not (earlier and it in self._owners)]
            was_deleted = self._deleted.pop(identifier, None) is not None
            if new or was_deleted:
                tree = self._with_photos(tree, [*tree.photos, *new])
            self._write_row(tree, row, said, earlier)
        self._keep_the_rest()
        self._take_deletions({it.identifier for it in records})

    def take_other_photos(self) -> None:
        """Bursts, folders and lone photos. Photos that the project has stay where they are."""
        owners = {photo: tree.id for tree in self._trees.values() for photo in tree.photos}
        for tree in self._arrival.inventory.trees:
            photos = self._arrival.photos_of(tree)
            new = [it for it in photos if it not in owners]
            if new and not identifier_of(tree):
                neighbours = [self._trees[owners[it]] for it in photos if it in owners]
                record = self._with_new_photos(tree, new, neighbours)
                self._trees[record.id] = record
                owners |= dict.fromkeys(new, record.id)

    def step(self) -> Step:
        before = self._project.trees
        surveys = sorted({self._trees[it].survey for it in self._given_a_row})
        survey = surveys[0] if len(surveys) == 1 else self._survey
        settings = self._project.settings
        if surveys:
            settings = self._sheet.settings(settings, survey, surveys)
        return Step(
            f"Add {Path(self._arrival.source).name}",
            [it for it in self._trees.values() if it != before.get(it.id)],
            removed=before.keys() - self._trees.keys(),
            settings=replace(settings, deleted_on_phones=self._deleted),
        )

    def _phone_record(self, row: Tree) -> RowRecord:
        revision = self._arrival.revisions.get(identifier_of(row) or "")
        photos = self._arrival.photos_of(row)
        return self._sheet.record_of(row, photos, revision.number if revision else 0)

    def _take_deletions(self, alive: set[str | None]) -> None:
        """Such a tree is left out, and a person can put it back."""
        known = row_matching.phone_trees(self._project)
        for identifier, revision in self._arrival.revisions.items():
            match = known.get(identifier)
            taken = match.earlier.revision if match and match.earlier else -1
            if identifier in alive or revision.number <= self._deleted.get(identifier, taken):
                continue
            self._deleted[identifier] = revision.number
            if match and match.tree.id in self._trees:
                tree = warned(self._trees[match.tree.id], DELETED_ON_THE_PHONE)
                # One that was merged with its double still stands for the other.
                others = {it.identifier for it in tree.rows if it.source == PHONE}
                is_gone = others <= self._deleted.keys()
                self._trees[tree.id] = replace(tree, is_left_out=tree.is_left_out or is_gone)

    def _with_new_photos(
        self, tree: Tree, new: Sequence[int], neighbours: Sequence[TreeRecord]
    ) -> TreeRecord:
        """More photos in a tree's folder join that tree, unless they are of another survey."""
        tag = "" if tree.grouping else encodable(tree.name)
        for other in neighbours:
            if tag and (other.tag, other.survey) == (tag, self._survey):
                return replace(other, photos=(*other.photos, *new))
        return replace(
            self._new(new),
            tag=tag,
            grouping=tree.grouping,
            may_split=tree.grouping == Grouping.GUESS,
            warnings=tuple(map(encodable, tree.warnings)),
        )

    def _tree_of(self, match: Match | None, said: RowRecord) -> TreeRecord:
        """With no match a new one, beside the tree that most of its photos come from."""
        if match:
            return self._trees[match.tree.id]
        shares = Counter(self._owners[it].id for it in said.photos if it in self._owners)
        if not shares:
            return self._new([])
        return self._beside(self._project.trees[shares.most_common(1)[0][0]], [])

    def _with_photos(self, tree: TreeRecord, photos: Sequence[int]) -> TreeRecord:
        """It keeps a name from the studio only with most of the photos that the person saw."""
        self._taken.update(photos)
        self._given_photos.add(tree.id)
        if tree.photos and not (tree.is_named_by_row or row_matching.has_most_of(tree, photos)):
            tree = replace(tree, species="")
        return replace(regrouped(tree, photos), is_left_out=False)

    def _write_row(
        self, tree: TreeRecord, row: Tree, said: RowRecord, earlier: RowRecord | None
    ) -> None:
        self._trees[tree.id] = self._sheet.written_into(tree, row, said, earlier)
        self._given_a_row.add(tree.id)

    def _keep_the_rest(self) -> None:
        """Photos that no row took stay in the project, in what is left of their tree."""
        for id, before in self._project.trees.items():
            tree, rest = self._trees[id], self._not_taken(before.photos)
            if id in self._given_photos:
                if spare := [it for it in rest if it not in tree.photos]:
                    extra = self._beside(before, spare)
                    self._trees[extra.id] = extra
            elif len(rest) == len(before.photos):
                continue
            elif rest or tree.rows:
                # Its rows give the photos up too, so that they take them back if they come again.
                rows = [replace(it, photos=self._not_taken(it.photos)) for it in tree.rows]
                self._trees[id] = replace(tree, photos=rest, rows=tuple(rows))
            elif tree.diameters_cm or tree.notes:  # Kept for what was typed, but not counted twice.
                self._trees[id] = replace(tree, photos=(), may_split=False, is_left_out=True)
            else:
                del self._trees[id]

    def _not_taken(self, photos: Sequence[int]) -> tuple[int, ...]:
        return tuple(it for it in photos if it not in self._taken)

    def _leave_out_loose_photos(self) -> None:
        """As `identify` does with photos in no row, but for a tree that a person has worked on."""
        loose = {self._arrival.photos.ids[it.path] for it in self._arrival.inventory.loose_photos}
        for tree in list(self._trees.values()):
            is_settled = tree.rows or tree.is_left_out or IN_NO_ROW in tree.warnings
            is_loose = tree.photos and loose.issuperset(tree.photos)
            if is_loose and not is_settled and tree.survey == self._survey:
                is_wanted = tree.species or tree.diameters_cm or tree.notes
                self._trees[tree.id] = replace(warned(tree, IN_NO_ROW), is_left_out=not is_wanted)

    def _beside(self, other: TreeRecord, photos: Sequence[int]) -> TreeRecord:
        tree = self._new(photos)
        return replace(tree, order=(*other.order, tree.id), survey=other.survey)

    def _new(self, photos: Sequence[int]) -> TreeRecord:
        self._next_id += 1
        return new_record(self._next_id - 1, photos, self._survey)
