"""The changes that make trees: which photos are one tree, and what was measured of it."""

import uuid
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from barkid.errors import DataError
from barkid.inventory.diameters import CHECK_DIAMETER, parse_diameters
from barkid.inventory.project.project import Project, Step
from barkid.inventory.project.records import TreeRecord
from barkid.studio.edits import (
    LONGEST_NOTE,
    Edit,
    Seen,
    Spellings,
    StaleError,
    UnconfirmedError,
    all_current,
    current,
    titles_of,
    typed_text,
)
from barkid.studio.name_edits import named
from barkid.studio.plot_edits import plots_following
from barkid.survey.bursts import MAY_BE_ONE_TREE, SPLIT_OFF
from barkid.text import count, natural_order, some

BARK_CHANGED = f"{SPLIT_OFF} the tree before it"
TWO_BARKS = "its photos seem to show more than one tree"
LIKE_THE_LAST = f"{MAY_BE_ONE_TREE} the one before it"
_ABOUT_GROUPING = (BARK_CHANGED, TWO_BARKS, LIKE_THE_LAST)
# Merging keeps one value of each, so the trees must not differ in them.
_SINGLE_VALUES = {
    "species": "names",
    "survey": "surveys",
    "plot": "plots",
    "tag": "tags",
    "diameters_cm": "diameters",
}


class Describe(Edit, frozen=True):
    """Sets the fields that are given, on each of the trees."""

    trees: list[Seen]
    survey: str | None = None
    plot: str | None = None
    tag: str | None = None
    diameter: str | None = None
    notes: str | None = None

    def step(self, project: Project) -> Step:
        trees = all_current(project, self.trees)
        texts = {"survey": self.survey, "plot": self.plot, "tag": self.tag}
        fields: dict[str, Any] = {
            name: typed_text(text, name) for name, text in texts.items() if text is not None
        }
        if self.notes is not None:
            fields["notes"] = typed_text(self.notes, "note", LONGEST_NOTE)
        if fields.get("survey") == "":
            raise DataError("A survey needs a name.")
        ids = {tree.id for tree in trees}
        for name in fields.keys() & {"survey", "plot"}:
            others = (getattr(it, name) for it in project.trees.values() if it.id not in ids)
            fields[name] = Spellings(others).of(fields[name])
        changed = [replace(tree, **fields) for tree in trees]
        words = [*fields]
        if self.diameter is not None:
            changed = [_measured(tree, typed_text(self.diameter, "diameter")) for tree in changed]
            words.append("diameter")
        return Step(
            f"Change the {' and '.join(words)} of {titles_of(project, trees)}",
            changed,
            settings=plots_following(project, changed),
        )


class RenameSurvey(Edit, frozen=True):
    """For all its trees. With the name of another survey, the two become one, once confirmed."""

    survey: str
    to: str
    is_confirmed: bool = False

    def step(self, project: Project) -> Step:
        trees = [
            Seen(it.id, it.version) for it in project.trees.values() if it.survey == self.survey
        ]
        if not trees:
            raise StaleError(f"There is no survey called {self.survey} now.")
        step = Describe(trees, survey=self.to).step(project)
        new = step.trees[0].survey
        description = f"Rename the survey {self.survey} to {new}"
        if new != self.survey and any(it.survey == new for it in project.trees.values()):
            description = f"Merge the survey {self.survey} into {new}"
            if not self.is_confirmed:
                raise UnconfirmedError(_merging_question(project, self.survey, new))
        return Step(description, step.trees, settings=step.settings)


class LeaveOut(Edit, frozen=True):
    """Takes trees out of the survey, or puts them back. They stay in the project."""

    trees: list[Seen]
    is_left_out: bool

    def step(self, project: Project) -> Step:
        trees = all_current(project, self.trees)
        return Step(
            f"{'Leave out' if self.is_left_out else 'Put back'} {titles_of(project, trees)}",
            [replace(tree, is_left_out=self.is_left_out) for tree in trees],
        )


class Split(Edit, frozen=True):
    """`photos` become a tree of their own, which has no name, tag or diameter yet."""

    tree: Seen
    photos: list[int]
    is_left_out: bool = False

    def step(self, project: Project) -> Step:
        tree = current(project, self.tree)
        taken, kept = _divided(tree, self.photos)
        if not kept:
            raise DataError("Those are all of its photos. Tick the tree itself to leave it out.")
        part = part_of(tree, project.next_tree_id(), taken)
        verb = f"Leave out {count(len(taken), 'photo')} of" if self.is_left_out else "Split"
        return Step(
            f"{verb} {project.title_of(tree)}",
            [
                regrouped(tree, kept),
                replace(regrouped(part, taken), is_left_out=self.is_left_out or tree.is_left_out),
            ],
        )


class MovePhotos(Edit, frozen=True):
    """A tree that is left with no photo is gone, unless a person wrote it down."""

    tree: Seen
    photos: list[int]
    to: Seen

    def step(self, project: Project) -> Step:
        source, target = current(project, self.tree), current(project, self.to)
        if source.id == target.id:
            raise DataError("Those photos are in that tree already.")
        taken, kept = _divided(source, self.photos)
        description = f"Move {count(len(taken), 'photo')} to {project.title_of(target)}"
        grown = regrouped(target, (*target.photos, *taken))
        if kept or is_recorded(source):
            return Step(description, [grown, regrouped(source, kept)])
        _require_alike(project, [source, target], "species")
        return Step(description, [_with_name_of(grown, [target, source])], removed=[source.id])


class Merge(Edit, frozen=True):
    """The first of the trees takes the others' photos, and all that was recorded of them."""

    trees: list[Seen]

    def step(self, project: Project) -> Step:
        trees = all_current(project, self.trees)
        if len(trees) < 2:
            raise DataError("Tick at least two trees to merge them.")
        for field in _SINGLE_VALUES:
            _require_alike(project, trees, field)
        return Step(
            f"Merge {titles_of(project, trees)}",
            [_merged(trees)],
            removed=[tree.id for tree in trees[1:]],
        )


def is_recorded(tree: TreeRecord) -> bool:
    """Whether a person wrote it down, so that it counts even when it has no photo."""
    return bool(tree.rows or tree.diameters_cm or tree.notes)


def part_of(tree: TreeRecord, id: int, photos: Sequence[int]) -> TreeRecord:
    """A new tree that is split off `tree`. It stands in the same plot, and comes next after it."""
    return TreeRecord(
        id,
        (*tree.order, -id),
        tuple(photos),
        grouping=tree.grouping,
        is_left_out=tree.is_left_out,
        survey=tree.survey,
        plot=tree.plot,
        date=tree.date,
        occurrence_id=uuid.uuid4().urn,
    )


def regrouped(tree: TreeRecord, photos: Sequence[int]) -> TreeRecord:
    """With the photos that a person chose for it, so that it is no longer barkid's guess."""
    return replace(
        tree,
        photos=tuple(dict.fromkeys(photos)),
        grouping=None,
        may_split=False,
        is_name_checked=False,
        warnings=tuple(it for it in tree.warnings if it not in _ABOUT_GROUPING),
    )


def warned(tree: TreeRecord, warning: str) -> TreeRecord:
    """With this warning, once."""
    return replace(tree, warnings=tuple(dict.fromkeys([*tree.warnings, warning])))


def _merging_question(project: Project, old: str, new: str) -> str:
    own, others = ({it.plot for it in project.in_survey() if it.survey == of} for of in (old, new))
    shared = sorted(own & others - {""}, key=natural_order)
    plots = f" Plots that both have become one plot: {some(shared)}." if shared else ""
    return (
        f"There is a survey called {new} already. Merge {old} into it? Their trees will be added "
        f"up, so a tree that both measured is counted twice.{plots}"
    )


def _measured(tree: TreeRecord, typed: str) -> TreeRecord:
    diameters = parse_diameters(typed)
    if diameters.doubt and not diameters.stems_cm:
        raise DataError(f"The diameter was not saved: {diameters.doubt}.")
    warnings = [it for it in tree.warnings if not it.startswith(CHECK_DIAMETER)]
    if diameters.doubt:
        warnings.append(f"{CHECK_DIAMETER}: {diameters.doubt}")
    return replace(tree, diameters_cm=diameters.stems_cm, warnings=tuple(warnings))


def _divided(tree: TreeRecord, photos: Sequence[int]) -> tuple[list[int], list[int]]:
    """Its photos that are among `photos`, and the rest."""
    taken = [it for it in tree.photos if it in photos]
    if not taken or len(taken) != len(set(photos)):
        raise DataError("Tick one photo or more, all of one tree.")
    return taken, [it for it in tree.photos if it not in photos]


def _require_alike(project: Project, trees: Sequence[TreeRecord], field: str) -> None:
    if len({getattr(tree, field) for tree in trees} - {"", ()}) > 1:
        raise DataError(
            f"{some(map(project.title_of, trees))} have different {_SINGLE_VALUES[field]}. "
            "If they are one tree, clear those that are wrong, and try again."
        )


def _with_name_of(tree: TreeRecord, parts: Sequence[TreeRecord]) -> TreeRecord:
    """The name that some of its `parts` have."""
    if not (with_name := [it for it in parts if it.species]):
        return tree
    is_by_row = all(it.is_named_by_row for it in with_name)
    return replace(named(tree, with_name[0].species), is_named_by_row=is_by_row)


def _merged(trees: Sequence[TreeRecord]) -> TreeRecord:
    def first(field: str) -> Any:
        return next(filter(None, (getattr(it, field) for it in trees)), getattr(trees[0], field))

    fields = (*_SINGLE_VALUES, "recorded_species", "position", "date")
    merged = replace(
        trees[0],
        rows=tuple(row for tree in trees for row in tree.rows),
        is_left_out=all(tree.is_left_out for tree in trees),
        notes=" ".join(dict.fromkeys(tree.notes for tree in trees if tree.notes)),
        warnings=tuple(dict.fromkeys(it for tree in trees for it in tree.warnings)),
        columns={name: cell for it in reversed(trees) for name, cell in it.columns.items() if cell},
        **{field: first(field) for field in fields},
    )
    merged = _with_name_of(merged, trees)
    return regrouped(merged, [photo for tree in trees for photo in tree.photos])
