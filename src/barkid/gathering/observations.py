"""Paging through a species' observations, for the bark photos that may be used."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

import msgspec

from barkid.datasets.credits import Credit, photo_name, tree_name
from barkid.gathering.answers import get_json
from barkid.gathering.licences import holder_of, open_licence
from barkid.gathering.service import RefusedError, Service, UnavailableError
from barkid.gathering.taxa import Taxon
from barkid.text import fold, printable, tidy

PLANTNET_OBSERVATIONS = "7a3679ef-5582-4aaa-81f0-8c2545cafc81"
BACKBONE_CHECKLIST = "d7dddbf4-2cf0-4f39-9b2a-bb099caae36c"
"""The keys of /v1/species/match belong to it, and it may cease to be the search's default."""
PAGE_SIZE = 300
MOST_RECORDS = 9_900
"""For each species. Deeper pages are slow, and a burden on the service."""
MOST_EMPTY_PAGES = 8
MOST_AUTHOR_LENGTH = 100
MOST_ADDRESS_LENGTH = 1_000
_BARK = re.compile(r":\s*bark\s*$", re.IGNORECASE)


@dataclass(frozen=True)
class Offer:
    """A bark photo that may be downloaded, from its credit's `photo_link`."""

    name: str
    tree: str
    credit: Credit


class _Media(msgspec.Struct, rename="camel"):
    type: str | None = None
    identifier: str | None = None
    title: str | None = None
    license: str | None = None
    creator: str | None = None
    rights_holder: str | None = None


class _Observation(msgspec.Struct, rename="camel"):
    key: int | str | None = None
    gbif_id: int | str | None = msgspec.field(default=None, name="gbifID")
    species_key: int | str | None = None
    species: str | None = None
    recorded_by: str | None = None
    media: list[_Media] | None = None


class _Page(msgspec.Struct, rename="camel"):
    results: list[msgspec.Raw]
    end_of_records: bool | None = None
    limit: int | None = None
    count: int | None = None


def bark_photos(service: Service, taxon: Taxon, left_out: Counter[str]) -> Iterator[Offer]:
    """Each once, in the service's order. It adds the reasons for passing any over to `left_out`."""
    seen: set[str] = set()
    for observation in _observations(service, taxon):
        key = str(observation.key or observation.gbif_id or "")
        for media in observation.media or []:
            address = media.identifier or ""
            is_bark = media.type in (None, "StillImage") and _BARK.search(media.title or "")
            if not is_bark or address in seen:
                continue
            seen.add(address)
            # The observation's own licence covers its facts, and not its photos.
            if not (licence := open_licence(media.license or "")):
                left_out["its licence does not allow the use"] += 1
            elif not service.allows(address) or len(address) > MOST_ADDRESS_LENGTH:
                left_out["its address is not on the source's own hosts"] += 1
            elif not key or _is_another_species(observation, taxon):
                left_out["its observation is not clearly of this species"] += 1
            else:
                link = f"https://www.gbif.org/occurrence/{quote(key[:40], safe='')}"
                credit = Credit(taxon.name, _author(media, observation), licence, link, address)
                yield Offer(photo_name(key, address), tree_name(key), credit)


def from_many_hands(offers: Iterable[Offer], most_each: int) -> Iterator[Offer]:
    """A photographer's photos beyond `most_each` come last, so they only fill a shortage."""
    taken = Counter[str]()
    spare = []
    try:
        for offer in offers:
            taken[offer.credit.photographer] += 1
            if taken[offer.credit.photographer] <= most_each:
                yield offer
            else:
                spare.append(offer)
    except RefusedError, UnavailableError:
        yield from spare  # A page that fails does not cost those before it.
        raise
    yield from spare


def _observations(service: Service, taxon: Taxon) -> Iterator[_Observation]:
    search = {
        "datasetKey": PLANTNET_OBSERVATIONS,
        "checklistKey": BACKBONE_CHECKLIST,
        "taxonKey": taxon.key,
        "mediaType": "StillImage",
    }
    offset = empty_pages = page_size = 0
    while offset < MOST_RECORDS:
        paging = {"limit": PAGE_SIZE, "offset": offset}
        page = get_json(service, "/v1/occurrence/search", _Page, {**search, **paging})
        for record in page.results:
            try:
                yield msgspec.json.decode(record, type=_Observation)
            except msgspec.ValidationError:
                continue  # One odd record should not cost the page.
        promises_more = page.end_of_records is False and (page.count is None or offset < page.count)
        if page.end_of_records or not (page.results or promises_more):
            return
        if page.results:
            empty_pages, page_size = 0, len(page.results)
            offset += page_size
            continue
        # An empty page need not be the last. It is asked for once more, and then stepped over.
        empty_pages += 1
        if empty_pages == MOST_EMPTY_PAGES:
            raise UnavailableError("its list of observations stays empty")
        if empty_pages % 2 == 0:
            offset += page_size or page.limit or PAGE_SIZE


def _is_another_species(observation: _Observation, taxon: Taxon) -> bool:
    """As it would be if the service took the key for one of another checklist."""
    has_another_key = observation.species_key and str(observation.species_key) != taxon.key
    return bool(has_another_key) and fold(observation.species or "") != fold(taxon.name)


def _author(media: _Media, observation: _Observation) -> str:
    names = (media.creator, holder_of(media.license or ""), media.rights_holder)
    author = next(filter(None, (*names, observation.recorded_by)), "")
    return printable(tidy(author))[:MOST_AUTHOR_LENGTH].strip()
