"""The tasks that write results, change a project's model, or find its photos again."""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from barkid.errors import DataError
from barkid.inventory.project.photo_files import find_again
from barkid.inventory.readers.field_app import photos_in_zips
from barkid.model.card import Card
from barkid.photos.finder import list_files
from barkid.progress import Progress
from barkid.reporting import advice
from barkid.studio.jobs import Finished
from barkid.studio.results import RESULTS_FOLDER, Results, new_result
from barkid.studio.stored_basis import (
    chosen_backbone,
    fetch_backbone,
    model_file,
    stored_model,
    take_model,
)
from barkid.studio.task import Task
from barkid.studio.workspace import Workspace
from barkid.survey.darwin_core import Publication
from barkid.survey.output import FORMAT_OF_SUFFIX
from barkid.text import count, encodable, some

GATHERED_FOLDER = ".gathered-photos"
"""Hidden, so that its photos are never taken for the user's own."""


class Export(Task, frozen=True):
    """Writes the results into a new file beside the project."""

    title = "Saving the results"
    format: Literal["xlsx", "html", "csv", "kml", "geojson", "jsonl", "dwca"]
    without_positions: bool = False
    publication: Publication = Publication()

    def run(self, workspace: Workspace, progress: Progress) -> Finished:
        suffix = next(it for it, format in FORMAT_OF_SUFFIX.items() if format == self.format)
        path = new_result(workspace, "inventory", suffix)
        with workspace.lock:
            results = Results(workspace)
            unread = sum(map(workspace.learner.is_unread, workspace.project.photos_in_use()))
        if unread:
            progress.notice(f"{count(unread, 'photo')} had not been read yet. Save it again later.")
        with_positions = not self.without_positions
        results.write(path, self.publication, with_positions=with_positions, progress=progress)
        return _finished(path)


class MakeModel(Task, frozen=True):
    """From the confirmed names, on top of the project's model if that can be added to."""

    title = "Making the model"
    to: Literal["laptop", "phone", "web"]

    def run(self, workspace: Workspace, progress: Progress) -> Finished:
        from barkid.deployment.export import export
        from barkid.deployment.phone_file import SUFFIX

        model = new_result(workspace, workspace.folder.name or "model", ".barkid")
        if self.to == "laptop":
            return _finished(model, *self._fit(workspace, model, progress))
        if self.to == "phone":
            path = new_result(workspace, "model", SUFFIX)
            use = "Send it to each phone. In the app, choose Settings, and then Open a model file."
        else:
            path = new_result(workspace, "phone-app", ".zip")
            use = "Unzip it onto any HTTPS host, and open it on each phone before the signal goes."
        with TemporaryDirectory() as folder:
            words = self._fit(workspace, model := Path(folder, model.name), progress)
            export(path, to=self.to, model=model, progress=progress)
        return _finished(path, use, *words)

    def _fit(self, workspace: Workspace, path: Path, progress: Progress) -> list[str]:
        """Gives what the model can do, in words."""
        from barkid.learning.fit import fit

        with workspace.lock:
            project, basis = workspace.project, workspace.learner.basis
            names = {it.species for it in project.in_survey()} - {""}
            stored, backbone = stored_model(project), chosen_backbone(project)
        can_add = bool(basis and basis.model and basis.model.card.made_by == "fit")
        if len(names) < (1 if can_add else 2):
            raise DataError("Name trees of at least two species first.")
        if stored and not can_add:
            progress.notice(
                "The project's model cannot be added to, so the new one knows only your species."
            )
        with model_file(stored) if stored else nullcontext() as base:
            fitted = fit(
                project.path,
                path,
                backbone=None if can_add else base or backbone,
                add_to=base if can_add else None,
                progress=progress,
            )
        return _what_it_can_do(fitted.card)


class GatherModel(Task, frozen=True):
    """`species` is a region's name, or the path of a table."""

    title = "Making a model from open photos"
    species: str

    def run(self, workspace: Workspace, progress: Progress) -> Finished:
        from barkid.gathering.gather import gather
        from barkid.learning.fit import fit

        folder = workspace.folder / RESULTS_FOLDER / GATHERED_FOLDER / Path(self.species).stem
        gathered = gather(self.species, folder, progress=progress)
        for name in gathered.unresolved:
            progress.notice(f"{name.name} was left out: {name.reason}")
        if few := [it.name for it in gathered.species if it.has_too_few]:
            progress.notice(f"There are too few photos to learn these well: {some(few, 20)}.")
        if failed := [it.name for it in gathered.species if it.failed]:
            progress.notice(f"Some photos of {some(failed)} did not come. Fetch again for those.")
        with workspace.lock:
            backbone = chosen_backbone(workspace.project)
        path = new_result(workspace, Path(self.species).stem, ".barkid")
        fitted = fit(gathered.path, path, backbone=backbone, progress=progress)
        workspace.use_basis(*take_model(path))
        return _finished(path, "The suggestions now draw on it.", *_what_it_can_do(fitted.card))


class UseModel(Task, frozen=True):
    """The suggestions then know the species of this model file too."""

    title = "Opening the model"
    path: str

    def run(self, workspace: Workspace, progress: Progress) -> Finished:
        basis, properties = take_model(Path(self.path))
        workspace.use_basis(basis, properties)
        species = count(len({it.species for it in basis.labels}), "species", "species")
        return _finished(None, f"The suggestions now draw on that model, which knows {species}.")


class UseBackbone(Task, frozen=True):
    """In place of any model."""

    title = "Fetching the network"
    backbone: str

    def run(self, workspace: Workspace, progress: Progress) -> Finished:
        basis, properties = fetch_backbone(self.backbone, progress)
        progress.status("Reading photos")  # A download cannot be cancelled until it has ended.
        workspace.use_basis(basis, properties)
        return _finished(None, "The suggestions now rest on your names, and on that network.")


class FindPhotos(Task, frozen=True):
    """Looks under `folder` for the photos that have gone missing."""

    title = "Looking for the photos"
    folder: str

    def run(self, workspace: Workspace, progress: Progress) -> Finished:
        with workspace.lock:
            lost = workspace.lost_photos()
        listing = list_files([self.folder])
        paths = [it.path for it in (*listing.photos, *photos_in_zips(listing))]
        found = find_again(lost, paths, progress)
        with workspace.lock:
            workspace.project.put_photos(found)
            for photo in found:
                workspace.lost.pop(photo.id, None)
            if found:
                workspace.remember_source(self.folder)
            workspace.keep_reading()
        return _finished(None, f"Found {len(found):,} of {count(len(lost), 'missing photo')}.")


def _what_it_can_do(card: Card) -> list[str]:
    return [advice.what_it_is_good_for(card), *advice.what_gathered_photos_show(card)]


def _finished(file: Path | None, *words: str) -> Finished:
    saved = [f"Saved as {file}."] if file else []
    return Finished({"words": list(map(encodable, [*saved, *words])), "file": bool(file)}, file)
