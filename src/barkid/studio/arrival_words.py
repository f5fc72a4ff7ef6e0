"""Saying what an addition would do to a project, for a person to check before it is done."""

from collections.abc import Iterator, Sequence

from barkid.inventory.project.project import Project, Step
from barkid.inventory.project.records import TreeRecord
from barkid.studio.arrival import DELETED_ON_THE_PHONE, IN_NO_ROW, Arrival
from barkid.studio.sheet_rows import SHEET_DISAGREES
from barkid.text import count, some

_WARNINGS = {
    IN_NO_ROW: "In no row, but still counted",
    SHEET_DISAGREES: "Your name stays, though the row gives another",
    DELETED_ON_THE_PHONE: "Deleted on the phone, but still counted",
}


def trees_added(project: Project, step: Step) -> list[TreeRecord]:
    """Those that it makes, or gives photos or a row."""

    def is_added(tree: TreeRecord, before: TreeRecord | None) -> bool:
        if not before:
            return bool(tree.rows) or IN_NO_ROW not in tree.warnings
        return tree.rows != before.rows or len(tree.photos) > len(before.photos)

    return [it for it in step.trees if is_added(it, project.trees.get(it.id))]


def changes_anything(project: Project, step: Step) -> bool:
    """False for what the project has had before."""
    return bool(step.trees or step.removed) or step.settings != project.settings


def describe(project: Project, arrival: Arrival, step: Step) -> list[str]:
    """In whole sentences, with what is gained first."""
    if not changes_anything(project, step):
        return ["Nothing is new."]
    added = trees_added(project, step)
    return [*_gains(added), *_passed_over(project, arrival, added), *_cautions(project, step)]


def _gains(added: Sequence[TreeRecord]) -> Iterator[str]:
    photos = count(sum(len(it.photos) for it in added), "photo")
    yield f"{count(len(added), 'tree')}, with {photos}." if added else "No tree is new."
    if measured := sum(bool(it.diameters_cm) for it in added):
        yield f"With a diameter: {measured:,}."
    if named := sum(it.is_named_by_row for it in added):
        yield f"With a species, which counts as a name from you: {named:,}."


def _passed_over(project: Project, arrival: Arrival, added: Sequence[TreeRecord]) -> Iterator[str]:
    known = {photo for tree in project.trees.values() for photo in tree.photos}
    new = {photo for tree in added for photo in tree.photos} - known
    if not arrival.is_sheet and (passed := len(arrival.inventory.photos) - len(new)):
        yield f"Passed over: {count(passed, 'photo')} that the project has already, or came twice."


def _cautions(project: Project, step: Step) -> Iterator[str]:
    """What a person may not expect."""
    after = {it.id: it for it in step.trees}
    pairs = [(project.trees[it.id], it) for it in step.trees if it.id in project.trees]
    dropped = [
        it
        for it in step.trees
        if it.is_left_out and not (it.id in project.trees and project.trees[it.id].is_left_out)
    ]
    for warning, words in [
        (IN_NO_ROW, "In no row"),
        (DELETED_ON_THE_PHONE, "Deleted on the phone"),
    ]:
        if trees := [it for it in dropped if warning in it.warnings]:
            photos = count(sum(len(it.photos) for it in trees), "photo")
            yield f"{words}, and so left out: {photos}. You can put them back under Trees."

    lists = {
        words: [old for old, new in pairs if _is_newly_warned(old, new, warning)]
        for warning, words in _WARNINGS.items()
    }
    lists["These get another diameter"] = [
        old for old, new in pairs if old.diameters_cm not in ((), new.diameters_cm)
    ]
    lists["These get another name"] = [
        old for old, new in pairs if new.species and old.species not in ("", new.species)
    ]
    lists["These lose their name"] = [
        it
        for it in project.in_survey()
        if it.species and (it.id in step.removed or not _keeps_a_name(after.get(it.id, it)))
    ]
    lists["Other rows take all the photos of these, which still count"] = [
        old for old, new in pairs if old.photos and not (new.photos or new.is_left_out)
    ]
    lists["A second tree will be counted with the same plot and tag"] = _doubled(project, step)
    for words, trees in lists.items():
        if trees:
            yield f"{words}: {some(_title(project, it) for it in trees)}."


def _doubled(project: Project, step: Step) -> list[TreeRecord]:
    """The project's trees whose place and tag the step gives to another tree as well."""

    def place(tree: TreeRecord) -> tuple[str, str, str] | None:
        return (tree.survey, tree.plot, tree.tag) if tree.tag and not tree.is_left_out else None

    before = {it.id: place(it) for it in project.in_survey() if it.id not in step.removed}
    after = {it.id: place(it) for it in step.trees}
    arriving = {it for id, it in after.items() if it and it != before.get(id)}
    return [
        project.trees[id] for id, it in before.items() if it in arriving and after.get(id, it) == it
    ]


def _is_newly_warned(old: TreeRecord, new: TreeRecord, start: str) -> bool:
    warnings = set(new.warnings) - set(old.warnings)
    return not new.is_left_out and any(it.startswith(start) for it in warnings)


def _keeps_a_name(tree: TreeRecord) -> bool:
    return bool(tree.species) and bool(tree.photos or not tree.is_left_out)


def _title(project: Project, tree: TreeRecord) -> str:
    title = project.title_of(tree)
    return f"{title} ({tree.species})" if tree.species else title
