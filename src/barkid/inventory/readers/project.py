"""A project of the studio as an `Inventory`: the trees that count, and the names a person gave."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.carried import carry_in_columns, stems_as_text
from barkid.inventory.project.photo_files import find_again, lost_photos, moved_with_project
from barkid.inventory.project.project import Project
from barkid.inventory.project.records import PhotoRecord, Settings, TreeRecord
from barkid.inventory.trees import Inventory, Plot, Tree
from barkid.photos.finder import MISSING, find_photos
from barkid.photos.photo import Photo
from barkid.progress import Progress
from barkid.text import count

PLOT, DIAMETER, NOTES = "plot", "dbh_cm", "notes"
"""The columns in which results hold what a person can change in the studio."""


def read_project(
    path: Path, listed: Sequence[Photo], folders: Sequence[PathLike], progress: Progress
) -> Inventory:
    """Photos that have moved are looked for among `listed` and in `folders`. Nothing changes."""
    with closing(Project(path)) as project:
        photos = project.photos | {it.id: it for it in moved_with_project(project)}
    if not project.in_survey():
        raise DataError(f"The project {path} has no trees yet: add photos in barkid studio.")
    lost = lost_photos(photos[it.id] for it in project.photos_in_use())
    elsewhere = [it.path for it in (*listed, *find_photos(folders))] if lost else []
    found = find_again(lost, elsewhere, progress)
    photos |= {it.id: PhotoRecord(it.id, it.path, error=MISSING) for it in lost}
    photos |= {it.id: it for it in found}
    inventory = inventory_of(project, photos)
    progress.status(f"Read {count(len(inventory.trees), 'tree')} from the project {path}.")
    return inventory


def inventory_of(project: Project, photos: Mapping[int, PhotoRecord]) -> Inventory:
    """Its trees are those of `project.in_survey()`, in that order."""
    records = project.in_survey()
    has_surveys = len({it.survey for it in records}) > 1
    trees = [
        _tree(record, name, photos, record.survey if has_surveys else "")
        for record, name in zip(records, _unique_names(project, records), strict=True)
    ]
    plots = _plots(records, project.settings)
    filled = dict.fromkeys(name for tree in trees for name, cell in tree.columns.items() if cell)
    for tree in trees:
        tree.columns = {name: tree.columns.get(name, "") for name in filled}
    inventory = Inventory(
        trees,
        list(filled),
        {PLOT, DIAMETER, *project.settings.understood_columns} & set(filled),
        is_review=True,
        files=[project.path],
        plots=[Plot(it.name, it.survey if has_surveys else "", it.area_m2) for it in plots],
    )
    carry_in_columns(inventory)
    return inventory


def _tree(record: TreeRecord, name: str, photos: Mapping[int, PhotoRecord], survey: str) -> Tree:
    edited = {PLOT: record.plot, DIAMETER: stems_as_text(record.diameters_cm), NOTES: record.notes}
    return Tree(
        name,
        [Photo(photos[it].path, error=photos[it].error) for it in record.photos],
        tag=record.tag,
        grouping=record.grouping,
        recorded_species=record.recorded_species,
        confirmed_as=record.species or None,
        position=record.position,
        date=record.date,
        occurrence_id=record.occurrence_id,
        survey=survey,
        plot=record.plot,
        diameters_cm=record.diameters_cm,
        warnings=list(record.warnings),
        columns=edited | record.columns,
    )


def _unique_names(project: Project, records: Sequence[TreeRecord]) -> list[str]:
    """Their titles, with the plot and then the survey in front where that tells two apart."""
    names = [project.title_of(record) for record in records]
    for qualifiers in ([it.plot for it in records], [it.survey for it in records]):
        kinds = Counter(name for name, _ in set(zip(names, qualifiers, strict=True)))
        names = [
            f"{qualifier}/{name}" if qualifier and kinds[name] > 1 else name
            for name, qualifier in zip(names, qualifiers, strict=True)
        ]
    uses = Counter(names)
    return [
        f"{name} ({record.id})" if uses[name] > 1 else name
        for name, record in zip(names, records, strict=True)
    ]


def _plots(records: Sequence[TreeRecord], settings: Settings) -> list[Plot]:
    """A survey with no plots is one plot, whose name is blank."""
    surveys = dict.fromkeys(it.survey for it in records)
    places = dict.fromkeys((it.survey, it.plot) for it in records if it.plot)
    places |= {(it.survey, it.name): None for it in settings.empty_plots if it.survey in surveys}
    divided = {survey for survey, _ in places}
    places |= {(survey, ""): None for survey in surveys if survey not in divided}
    areas = {(it.survey, it.name): it.area_m2 for it in settings.measured_plots}
    plots = [Plot(name, of, areas.get((of, name), settings.plot_area)) for of, name in places]
    return [plot for plot in plots if plot.name or plot.area_m2]
