"""What each of the studio's screens shows. Each function takes the parameters of its address."""

import math
import os
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

from barkid.gathering.regions import regions
from barkid.inventory.project.project import Project
from barkid.inventory.project.records import TreeRecord
from barkid.photos.finder import is_hidden, is_photo_name
from barkid.studio.alignment import TallySheet, trees_to_align
from barkid.studio.checking import next_to_check, view_check
from barkid.studio.results import RESULTS_FOLDER, Results
from barkid.studio.row_matching import last_sheet_row
from barkid.studio.stored_basis import chosen_backbone
from barkid.studio.views import Viewer, view_row
from barkid.studio.workspace import Workspace
from barkid.text import fold

TREES_ON_A_PAGE = 50
TREES_TO_CONFIRM = 60
MOST_GROUPS = 200
MOST_ALIKE = 3
MOST_DOUBTS = 20

type Parameters = Mapping[str, str]
type Screen = dict[str, object]


def add_screen(workspace: Workspace, _: Parameters) -> Screen:
    """What has been added, and what else could be."""
    with workspace.lock:
        basis = workspace.learner.basis
        return {
            "sources": workspace.sources if workspace.project.trees else [],
            "trees": len(workspace.project.in_survey()),
            "has_photos_of_its_own": _may_hold_photos(workspace.folder),
            "surveys": _surveys(workspace.project),
            "model": basis.model.card.name if basis and basis.model else None,
            "backbone": chosen_backbone(workspace.project),
            "regions": [{"name": it.name, "title": it.title} for it in regions()],
        }


def align_screen(workspace: Workspace, parameters: Parameters) -> Screen:
    """The waiting sheet's rows, and the trees of `survey` that they may belong to."""
    with workspace.lock:
        task, surveys = workspace.task, _surveys(workspace.project)
        if not (task and isinstance(task.kept, TallySheet) and surveys):
            return {"task": None}
        survey = parameters["survey"] if parameters.get("survey") in surveys else surveys[-1]
        trees = trees_to_align(workspace.project, task.kept, survey)
        is_correction = any(map(last_sheet_row, trees))
        return {
            "task": task.shown.id,
            "survey": survey,
            "surveys": surveys,
            "trees": Viewer(workspace).trees(trees),
            "had_no_row": [it.id for it in trees if is_correction and not last_sheet_row(it)],
            "rows": list(map(view_row, task.kept.inventory.trees)),
        }


def trees_screen(workspace: Workspace, parameters: Parameters) -> Screen:
    """One `page` of the trees that pass `filter` and `search`."""
    with workspace.lock:
        viewer, project = Viewer(workspace), workspace.project
        counted = viewer.advice.trees
        filters = {
            "": counted,
            "warned": [it for it in counted if viewer.warnings(it)],
            "unnamed": [it for it in counted if not it.species],
            "unmeasured": [it for it in counted if not it.diameters_cm],
            "left out": [it for it in project.in_order() if it.is_left_out],
        }
        trees = filters.get(parameters.get("filter", ""), counted)
        if wanted := fold(parameters.get("search", "")):
            trees = [it for it in trees if wanted in fold(_words_of(viewer, it))]
        pages = max(1, math.ceil(len(trees) / TREES_ON_A_PAGE))
        page = min(_number(parameters, "page") or 1, pages)
        return {
            "trees": viewer.trees(trees[(page - 1) * TREES_ON_A_PAGE : page * TREES_ON_A_PAGE]),
            "page": page,
            "pages": pages,
            "filters": {name: len(trees) for name, trees in filters.items()},
            "has_surveys": len(_surveys(project)) > 1,
        }


def name_screen(workspace: Workspace, parameters: Parameters) -> Screen:
    """The `tree` that is asked for, or else the one to name next."""
    with workspace.lock:
        viewer = Viewer(workspace)
        advice = viewer.advice
        tree = workspace.project.trees.get(_number(parameters, "tree")) or advice.next_to_name()
        return {
            "tally": viewer.tally(),
            "tree": viewer.tree(tree) if tree else None,
            "alike": viewer.trees(advice.most_alike(tree, MOST_ALIKE)) if tree else [],
            "skipped": sum(it.is_skipped for it in advice.trees),
            "unready": None if tree else viewer.unready(),
            "vocabulary": viewer.vocabulary(),
        }


def groups_screen(workspace: Workspace, parameters: Parameters) -> Screen:
    """The groups, with the one that starts with `tree` open, or else the largest."""
    with workspace.lock:
        viewer = Viewer(workspace)
        groups = viewer.advice.groups_to_confirm()
        listed = [
            {"first": trees[0].id, "species": species, "size": len(trees)}
            for species, trees in groups
        ]
        screen: Screen = {"tally": viewer.tally(), "groups": listed[:MOST_GROUPS], "open": None}
        if not groups:
            return screen
        wanted = _number(parameters, "tree")
        at = next((at for at, it in enumerate(listed) if it["first"] == wanted), 0)
        species, trees = groups[at]
        return screen | {
            "open": listed[at],
            "trees": viewer.trees(trees[:TREES_TO_CONFIRM]),
            "example": viewer.example(trees[0], species) if species else None,
            "vocabulary": viewer.vocabulary(),
        }


def check_screen(workspace: Workspace, _: Parameters) -> Screen:
    """The random check, the names that look wrong, and the species so far."""
    with workspace.lock:
        viewer, tree = Viewer(workspace), next_to_check(workspace.project)
        trees = viewer.advice.trees
        doubts = [(trees[it.tree], it.likelier) for it in viewer.advice.suggestions.doubtful_names]
        doubts = [(doubted, name) for doubted, name in doubts if not doubted.is_name_checked]
        return {
            "tally": viewer.tally(),
            "check": view_check(workspace.project),
            "tree": viewer.tree(tree, hides_suggestion=True) if tree else None,
            "doubts": [
                {"tree": viewer.tree(it), "looks_like": name, "example": viewer.example(it, name)}
                for it, name in doubts[:MOST_DOUBTS]
            ],
            "species": sorted(Counter(it.species for it in trees if it.species).items()),
            "vocabulary": viewer.vocabulary(),
        }


def results_screen(workspace: Workspace, _: Parameters) -> Screen:
    """The stand tables, and the plots that they rest on."""
    with workspace.lock:
        project, viewer, results = workspace.project, Viewer(workspace), Results(workspace)
        occupied = {(it.survey, it.plot) for it in project.in_survey()}
        screen: Screen = {
            "tally": viewer.tally(),
            "next_with_no_name": viewer.next_with_no_name(),
            "tree_ids": results.ids_by_name,
            "plot_area": project.settings.plot_area,
            "empty_plots": [
                it for it in project.settings.empty_plots if (it.survey, it.name) not in occupied
            ],
            "surveys": _surveys(project),
        }
    return screen | {"stands": results.stand_tables()}


SCREENS: dict[str, Callable[[Workspace, Parameters], Screen]] = {
    "add": add_screen,
    "align": align_screen,
    "trees": trees_screen,
    "name": name_screen,
    "groups": groups_screen,
    "check": check_screen,
    "results": results_screen,
}


def _number(parameters: Parameters, name: str) -> int:
    """0 for one that is missing or garbled, as a typed address may have it."""
    text = parameters.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _surveys(project: Project) -> list[str]:
    return list(dict.fromkeys(it.survey for it in project.in_survey()))


def _may_hold_photos(folder: Path) -> bool:
    with os.scandir(folder) as entries:
        return any(
            is_photo_name(it.name) or (it.is_dir() and it.name != RESULTS_FOLDER)
            for it in entries
            if not is_hidden(it.name)
        )


def _words_of(viewer: Viewer, tree: TreeRecord) -> str:
    """All that a search looks in."""
    files = (os.path.basename(viewer.project.photos[it].path) for it in tree.photos)  # noqa: PTH119
    guess = None if tree.species or tree.is_left_out else viewer.advice.best_guess(tree)
    return "\n|".join([tree.tag, tree.plot, tree.survey, guess or tree.species, tree.notes, *files])
