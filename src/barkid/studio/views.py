"""Trees and photos as the pages show them. web/studio/types.d.ts describes the same."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from barkid.inventory.carried import stems_as_text
from barkid.inventory.project.records import PhotoRecord, TreeRecord
from barkid.inventory.trees import Tree
from barkid.model.results import Status
from barkid.photos.reader import Box
from barkid.studio.sheet_rows import tag_of
from barkid.studio.workspace import Workspace
from barkid.text import encodable

SHORTLIST = 3
GONE_UNREAD = "it went missing before it was read, so find it or leave it out"


class PhotoView(msgspec.Struct):
    id: int
    version: str
    name: str
    is_read: bool
    bark: Box | None
    warnings: list[str]


class CandidateView(msgspec.Struct):
    species: str
    probability: float | None
    """None for what is only a closest match."""


class TreeView(msgspec.Struct):
    id: int
    version: int
    title: str
    photos: list[PhotoView]
    species: str
    """A person's name for it, and never a suggestion."""
    state: str
    candidates: list[CandidateView]
    survey: str
    plot: str
    tag: str
    diameter: str
    notes: str
    recorded_species: str | None
    taken_at: str | None
    warnings: list[str]


class RowView(msgspec.Struct):
    """A row of a field sheet, as barkid read it."""

    tag: str
    plot: str
    diameter: str
    species: str | None
    photos: str


def view_row(row: Tree) -> RowView:
    names = [encodable(Path(it.path).name) for it in row.photos]
    species = row.confirmed_as or row.recorded_species
    photos = f"{names[0]} to {names[-1]} ({len(names)})" if names[1:] else "".join(names)
    return RowView(tag_of(row), row.plot, _diameter(row.diameters_cm), species, photos)


class Viewer:
    """Makes views of a workspace as it is now. Use it with the workspace's lock held."""

    def __init__(self, workspace: Workspace) -> None:
        self.project, self.learner = workspace.project, workspace.learner
        self.advice, self._lost = self.learner.advice(), workspace.lost

    def tree(self, tree: TreeRecord, *, hides_suggestion: bool = False) -> TreeView:
        photos = [self.project.photos[it] for it in tree.photos]
        times = [it.metadata.taken_at for it in photos if it.metadata.taken_at]
        return TreeView(
            id=tree.id,
            version=tree.version,
            title=self.project.title_of(tree),
            photos=list(map(_photo, photos)),
            species=tree.species,
            state=self._state(tree),
            candidates=[] if hides_suggestion or tree.species else self._candidates(tree),
            survey=tree.survey,
            plot=tree.plot,
            tag=tree.tag,
            diameter=_diameter(tree.diameters_cm),
            notes=tree.notes,
            recorded_species=tree.recorded_species,
            taken_at=min(times, default=tree.date),
            warnings=self.warnings(tree),
        )

    def warnings(self, tree: TreeRecord) -> list[str]:
        """Its own, and one for each photo that failed or that it waits for in vain."""
        warnings = list(tree.warnings)
        for photo in map(self.project.photos.__getitem__, tree.photos):
            is_awaited = photo.id in self._lost and self.learner.is_unread(photo)
            if problem := GONE_UNREAD if is_awaited else photo.error:
                warnings.append(encodable(f"{Path(photo.path).name}: {problem}"))
        return warnings

    def trees(self, trees: Iterable[TreeRecord]) -> list[TreeView]:
        return [self.tree(it) for it in trees]

    def example(self, tree: TreeRecord, species: str) -> TreeView | None:
        """The tree most like `tree`, of those that a person named `species`."""
        return next(iter(self.trees(self.advice.most_alike(tree, 1, species))), None)

    def tally(self) -> dict[str, int]:
        """How many trees count, and how many of them a person and barkid have named."""
        trees = self.advice.trees
        named = sum(bool(it.species) for it in trees)
        return {"trees": len(trees), "named": named, "identified": len(self.advice.identified)}

    def next_with_no_name(self) -> int | None:
        """The id of the first tree to ask for, of those that barkid has not named either."""
        identified = {it.id for it in self.advice.identified}
        asked = zip(self.advice.suggestions.asks, self.advice.trees, strict=True)
        ranks = {tree.id: ask for ask, tree in asked if ask and tree.id not in identified}
        return min(ranks, key=ranks.__getitem__, default=None)

    def unready(self) -> int:
        """How many trees with no name cannot be asked for yet."""
        return sum(not (it.species or self.learner.is_ready(it)) for it in self.advice.trees)

    def vocabulary(self) -> dict[str, object]:
        """The names that a species picker offers."""
        labels = self.learner.basis.labels if self.learner.basis else []
        return {
            "labels": [
                {
                    "species": it.species,
                    "label": it.label,
                    "common_names": it.common_names,
                    "synonyms": it.synonyms,
                }
                for it in labels
            ],
            "own": sorted({it.species for it in self.project.trees.values()} - {""}),
        }

    def _state(self, tree: TreeRecord) -> str:
        if tree.is_left_out:
            return "left out"
        if tree.species:
            return "named"
        if not self.learner.is_ready(tree) or not self.learner.has_space:
            return "waiting"
        status = self.advice.suggestions.statuses[self.advice.place_of[tree.id]]
        return "no photo" if status == Status.ERROR else status.value

    def _candidates(self, tree: TreeRecord) -> list[CandidateView]:
        if tree.is_left_out:
            return []
        is_familiar = self.advice.best_guess(tree) is not None
        ranked = self.advice.suggestions.candidates(self.advice.place_of[tree.id], SHORTLIST)
        return [CandidateView(name, share if is_familiar else None) for name, share in ranked]


def _diameter(stems_cm: Sequence[float]) -> str:
    return stems_as_text([round(it, 2) for it in stems_cm])


def _photo(photo: PhotoRecord) -> PhotoView:
    is_read = bool(photo.read_by)
    warnings = list(photo.warnings)
    if is_read and not photo.bark:
        warnings.append("no bark")
    return PhotoView(
        photo.id,
        (photo.hash or "")[:8],
        encodable(Path(photo.path).name),
        is_read,
        photo.bark,
        [encodable(photo.error)] if photo.error else warnings,
    )
