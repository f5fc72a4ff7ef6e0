"""Gathering one species: listing its photos and downloading them, side by side."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from barkid.gathering.answers import Download, get_photo
from barkid.gathering.folder import GatheredFolder
from barkid.gathering.observations import Offer, bark_photos, from_many_hands
from barkid.gathering.results import GatheredSpecies
from barkid.gathering.service import CONNECTIONS, RefusedError, Service, UnavailableError
from barkid.gathering.taxa import Taxon
from barkid.gathering.workers import Workers
from barkid.inventory.trees import SEVERAL
from barkid.reporting.advice import ENOUGH_PHOTOS
from barkid.text import fold

ENOUGH_PHOTOGRAPHERS = 5
SHARE_OF_ONE_PHOTOGRAPHER = 0.1
MOST_FAILURES_IN_A_ROW = 9
"""Downloads that failed every try. After so many, the rest of the species is not asked for."""


@dataclass
class Wanted:
    """A species on the user's list."""

    taxon: Taxon
    asked_as: list[str] = field(default_factory=list)
    english_name: str = ""


class Harvest:
    """Fills one species' folder up to `most` photos."""

    def __init__(self, wanted: Wanted, most: int, folder: GatheredFolder) -> None:
        self._wanted, self._most, self._folder = wanted, most, folder
        self._name = wanted.taxon.name
        self._left_out = Counter[str]()
        self._failure: str | None = None
        self._failures_in_a_row = 0
        self._is_listed = False

    @property
    def missing(self) -> int:
        """How many more photos are wanted."""
        return max(0, self._most - self._folder.count(self._name))

    def run(self, service: Service, workers: Workers) -> Iterator[None]:
        """Yields after each step. A photo is stored as soon as it is whole."""
        offers = from_many_hands(
            bark_photos(service, self._wanted.taxon, self._left_out),
            max(1, round(self._most * SHARE_OF_ONE_PHOTOGRAPHER)),
        )
        listing: Future[Offer | None] | None = None
        downloads: dict[Future[Download], Offer] = {}
        while True:
            has_room = len(downloads) < min(CONNECTIONS, self.missing)
            is_failing = self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW
            if has_room and not (listing or self._is_listed or is_failing):
                listing = workers.start(next, offers, None)
            if not (listing or downloads):
                return
            done = workers.finished([*downloads, listing] if listing else downloads)
            for download in done.intersection(downloads):
                self._store(downloads.pop(download), download)
            if listing and listing in done:
                if offer := self._needed(listing):
                    downloads[workers.start(get_photo, service, offer.credit.photo_link)] = offer
                listing = None
            yield

    def result(self) -> GatheredSpecies:
        """What the folder holds of the species now."""
        photos = self._folder.photos_of(self._name)
        photographers = len({credit.photographer for _, credit in photos})
        return GatheredSpecies(
            name=self._name,
            asked_as=self._wanted.asked_as,
            photos=len(photos),
            trees=len({path.parent for path, _ in photos}),
            photographers=photographers,
            has_too_few=len(photos) < min(ENOUGH_PHOTOS, self._most)
            or photographers < min(ENOUGH_PHOTOGRAPHERS, self._most),
            left_out=dict(self._left_out),
            failed=self._failure if self.missing else None,
        )

    def _needed(self, listing: Future[Offer | None]) -> Offer | None:
        """The next photo on offer, unless the folder has it or there is none."""
        try:
            offer = listing.result()
        except (RefusedError, UnavailableError) as error:
            offer, self._failure = None, f"its photos could not be listed: {error}"
        if offer is None:
            self._is_listed = True
            return None
        others = (it for it in self._wanted.asked_as if fold(it) != fold(self._name))
        names = {"listed_as": SEVERAL.join(others), "name_en": self._wanted.english_name}
        offer = replace(offer, credit=replace(offer.credit, **names))
        if self._folder.lacks(offer):
            return offer
        self._folder.restore_credit(offer)
        return None

    def _store(self, offer: Offer, download: Future[Download]) -> None:
        try:
            self._folder.add(offer, download.result())
            self._failures_in_a_row = 0
        except RefusedError as error:
            self._left_out[str(error)] += 1
        except UnavailableError as error:
            self._failure = f"some of its photos could not be downloaded: {error}"
            self._failures_in_a_row += 1
