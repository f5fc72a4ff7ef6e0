"""The changes that give trees names. Each is a person's own act, and never barkid's."""

from msgspec.structs import replace

from barkid.errors import DataError
from barkid.inventory.project.project import Project, Step
from barkid.inventory.project.records import TreeRecord
from barkid.inventory.trees import is_species_name
from barkid.studio.edits import (
    Edit,
    Seen,
    Spellings,
    StaleError,
    all_current,
    current,
    titles_of,
    typed_text,
)


class Name(Edit, frozen=True):
    """With an empty `species`, it takes the name away."""

    trees: list[Seen]
    species: str
    odd: tuple[Seen, ...] = ()
    """Those that were unticked from the same group."""

    def step(self, project: Project) -> Step:
        trees = all_current(project, self.trees)
        species = _as_spelt_in(project, self.species) if self.species else ""
        which = titles_of(project, trees)
        description = f"Name {which} as {species}" if species else f"Take the name from {which}"
        odd = [replace(current(project, it), is_odd=True) for it in self.odd]
        return Step(description, odd + [named(tree, species) for tree in trees])


class Skip(Edit, frozen=True):
    """The person does not know this tree, so it is not asked for again."""

    tree: Seen

    def step(self, project: Project) -> Step:
        tree = current(project, self.tree)
        return Step(f"Skip {project.title_of(tree)}", [_skipped(tree)])


class KeepName(Edit, frozen=True):
    """The name looks wrong to barkid, but the person is sure of it."""

    tree: Seen

    def step(self, project: Project) -> Step:
        tree = current(project, self.tree)
        description = f"Keep the name of {project.title_of(tree)}"
        return Step(description, [replace(tree, is_name_checked=True)])


class RenameSpecies(Edit, frozen=True):
    """For every tree that has it, as after a slip in spelling."""

    species: str
    to: str

    def step(self, project: Project) -> Step:
        trees = [tree for tree in project.trees.values() if tree.species == self.species]
        if not (trees and self.species):
            raise StaleError(f"No tree is named {self.species} now.")
        new = _as_spelt_in(project, self.to, apart_from=self.species)

        def renamed(name: str) -> str:
            return new if name == self.species else name

        check = tuple(
            replace(it, suggested=renamed(it.suggested), answer=it.answer and renamed(it.answer))
            for it in project.settings.check
        )
        return Step(
            f"Rename {self.species} to {new}",
            [replace(tree, species=new) for tree in trees],
            settings=replace(project.settings, check=check),
        )


class AnswerCheck(Edit, frozen=True):
    """Names a tree of the random check. An empty `species` says that the person cannot tell."""

    tree: Seen
    species: str

    def step(self, project: Project) -> Step:
        tree, check = current(project, self.tree), project.settings.check
        if not any(it.tree == tree.id and it.answer is None for it in check):
            raise StaleError("That tree has been checked already, perhaps in another tab.")
        species = _as_spelt_in(project, self.species) if self.species else ""
        answered = tuple(replace(it, answer=species) if it.tree == tree.id else it for it in check)
        return Step(
            f"Check {project.title_of(tree)}",
            [named(tree, species) if species else _skipped(tree)],
            settings=replace(project.settings, check=answered),
        )


def named(tree: TreeRecord, species: str) -> TreeRecord:
    """With this name, and none of the marks that it had on the way to one."""
    marks = ("is_named_by_row", "is_name_checked", "is_skipped", "is_odd")
    return replace(tree, species=species, **dict.fromkeys(marks, False))


def _skipped(tree: TreeRecord) -> TreeRecord:
    return replace(tree, is_skipped=not tree.species)


def _as_spelt_in(project: Project, typed: str, apart_from: str = "") -> str:
    name = typed_text(typed, "name")
    if not is_species_name(name):
        raise DataError(f"“{name}” is not a species. If you don't know the tree, skip it.")
    return Spellings({tree.species for tree in project.trees.values()} - {apart_from}).of(name)
