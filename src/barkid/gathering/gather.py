"""`barkid gather`: from a list of species to a folder of openly licensed bark photos."""

import os
from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path

from barkid.errors import DataError, ServiceError
from barkid.files import PathLike
from barkid.gathering.folder import GatheredFolder, claim_folder
from barkid.gathering.harvest import Harvest, Wanted
from barkid.gathering.regions import regions
from barkid.gathering.results import GatherResult, UnresolvedName
from barkid.gathering.service import RESUME_ADVICE, RefusedError, Service, UnavailableError
from barkid.gathering.taxa import resolve
from barkid.gathering.workers import Workers
from barkid.inventory.frames import DataFrame, Table, as_table
from barkid.inventory.readers.species_list import read_scientific_names
from barkid.inventory.trees import is_answer
from barkid.progress import QUIET, Progress
from barkid.text import count, fold, some, tidy

MOST_SPECIES = 1_000
MOST_PER_SPECIES = 1_000
MOST_FAILED_IN_A_ROW = 4
"""After so many names or species, the service is taken to be down."""


def gather(
    species: Table | Iterable[str],
    output: PathLike,
    *,
    per_species: int = 150,
    encoding: str | None = None,
    progress: Progress = QUIET,
) -> GatherResult:
    """Download up to `per_species` bark photos of each species into `output`, as data for `fit`.

    `species` is a table, the name of one of `regions()`, or a list of scientific names. Only
    those names are sent. Photos that `output` holds already are kept, and count.
    """
    if not 1 <= per_species <= MOST_PER_SPECIES:
        raise DataError(f"--per-species must be from 1 to {MOST_PER_SPECIES:,}.")
    names = _listed_names(species, encoding, progress)
    workers = Workers(progress)
    with claim_folder(Path(output)) as folder, Service() as service:
        wanted, unresolved = _resolve_all(names, service, workers, progress)
        harvests = [Harvest(it, per_species, folder) for it in wanted]
        if harvests:
            total = sum(harvest.missing for harvest in harvests)
            with folder.filling():
                steps = _harvest_all(harvests, service, workers, progress)
                for _ in progress.track(steps, "Gathering photos", total):
                    pass
        result = GatherResult(Path(output), [it.result() for it in harvests], unresolved)
        _mention_other_species(folder, result, progress)
    return result


def _listed_names(
    species: Table | Iterable[str], encoding: str | None, progress: Progress
) -> dict[str, str]:
    """Each name once, with its English name where it has one."""
    if isinstance(species, DataFrame):
        names = dict.fromkeys(read_scientific_names(as_table(species)), "")
    elif not isinstance(species, str | os.PathLike):
        # A data frame's column has NaN where it is empty.
        texts = (tidy(name) for name in species if isinstance(name, str))
        names = dict.fromkeys(filter(None, texts), "")
    elif Path(species).is_file():
        names = dict.fromkeys(read_scientific_names(Path(species), encoding), "")
    else:
        known = {region.name: region for region in regions()}
        if not (region := known.get("-".join(str(species).lower().split()))):
            raise DataError(
                f"{species} is neither a table nor a region. The regions: {', '.join(known)}."
            )
        progress.status(
            f"{region.title}: {len(region.species)} common trees. This list is model-labelled, "
            "and no botanist has checked it."
        )
        names = region.english_names
    if not 0 < len(names) <= MOST_SPECIES:
        raise DataError(f"The list has {len(names):,} species: give 1 to {MOST_SPECIES:,}.")
    return names


def _resolve_all(
    names: dict[str, str], service: Service, workers: Workers, progress: Progress
) -> tuple[list[Wanted], list[UnresolvedName]]:
    """Names of one species are gathered once."""
    wanted: dict[str, Wanted] = {}
    unresolved = []
    failed_in_a_row = 0
    for name in progress.track(names, "Looking up names", len(names)):
        try:
            taxon = workers.run(resolve, service, name)
        except RefusedError as error:
            unresolved.append(UnresolvedName(name, str(error)))
        except UnavailableError as error:
            unresolved.append(UnresolvedName(name, f"the service failed ({error}). Try again"))
            failed_in_a_row += 1
            if failed_in_a_row == min(MOST_FAILED_IN_A_ROW, len(names)):
                raise _service_is_down(str(error)) from error
        else:
            failed_in_a_row = 0
            first = wanted.setdefault(taxon.key, Wanted(taxon, english_name=names[name]))
            first.asked_as.append(name)
            if fold(name) != fold(first.taxon.name):
                progress.notice(f"{name} is gathered as {first.taxon.name}, as GBIF names it.")
    return list(wanted.values()), unresolved


def _harvest_all(
    harvests: list[Harvest], service: Service, workers: Workers, progress: Progress
) -> Iterator[None]:
    """Yields once for each photo that was missing, whether or not it is found."""
    failed_in_a_row = 0
    for harvest in harvests:
        missing = was_missing = harvest.missing
        for _ in harvest.run(service, workers):
            yield from repeat(None, missing - harvest.missing)
            missing = harvest.missing
        yield from repeat(None, missing)
        species = harvest.result()
        progress.status(f"{species.name}: {count(species.photos, 'photo')}.")
        failed_in_a_row = failed_in_a_row + 1 if species.failed and missing == was_missing else 0
        if failed_in_a_row == MOST_FAILED_IN_A_ROW:
            raise _service_is_down(f"{species.name}: {species.failed}")


def _service_is_down(cause: str) -> ServiceError:
    return ServiceError(f"The service keeps failing ({cause}). {RESUME_ADVICE}")


def _mention_other_species(
    folder: GatheredFolder, result: GatherResult, progress: Progress
) -> None:
    listed = {species.name for species in result.species}
    if others := [name for name in folder.species if name not in listed and is_answer(name)]:
        progress.notice(
            f"{folder.path} also holds {some(others)}, from an earlier list. `fit` will learn "
            "every species in it, so delete the folders that you don't want."
        )
