"""The folder that `gather` fills: SPECIES/TREE/PHOTO, and a table of credits."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple
from pathlib import Path

from barkid.datasets.credits import (
    CREDIT_COLUMNS,
    CREDITS_FILE,
    GATHERED_PREFIX,
    Credit,
    is_gathered,
    read_credits,
)
from barkid.errors import OutputError
from barkid.files import write_bytes, write_whole
from barkid.gathering.answers import Download
from barkid.gathering.observations import Offer
from barkid.outputs import check_output, reserve
from barkid.photos.finder import find_photos
from barkid.text import csv_line, write_csv


class GatheredFolder:
    """Whenever a run is killed, each photo in it is whole, and has its credit."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._table = path / CREDITS_FILE
        photos = [Path(photo.path) for photo in find_photos([path]) if not photo.error]
        # By name, so a photo that the user has moved to another folder is not fetched again.
        self._paths = {it.stem: it.relative_to(path) for it in photos if is_gathered(it)}
        if photos and not self._paths:
            raise OutputError(f"{path} holds photos that were not gathered: name a new folder.")
        credits = read_credits(self._table) if self._table.exists() else {}
        self._credits = {name: it for name, it in credits.items() if name in self._paths}
        self._by_species: dict[str, set[str]] = defaultdict(set)
        for name in self._credits:
            self._by_species[self._paths[name].parts[0]].add(name)

    @property
    def species(self) -> list[str]:
        """The folders that hold gathered photos."""
        return [species for species, names in self._by_species.items() if names]

    def photos_of(self, species: str) -> list[tuple[Path, Credit]]:
        """Those in its folder."""
        return [(self._paths[name], self._credits[name]) for name in self._by_species[species]]

    def count(self, species: str) -> int:
        """How many photos its folder holds."""
        return len(self._by_species[species])

    def lacks(self, offer: Offer) -> bool:
        """Whether the photo must be downloaded."""
        return offer.name not in self._paths

    def add(self, offer: Offer, download: Download) -> None:
        """Store a photo. Its credit is written first."""
        path = Path(offer.credit.species, offer.tree, offer.name + download.suffix)
        self._append_credit(path, offer.credit)
        write_bytes(self.path / path, download.content)
        self._paths[offer.name] = path
        self._note(offer)

    def restore_credit(self, offer: Offer) -> None:
        """For a photo that is here, if its row has been lost."""
        if offer.name not in self._credits:
            self._append_credit(self._paths[offer.name], offer.credit)
            self._note(offer)

    @contextmanager
    def filling(self) -> Iterator[None]:
        """Photos are added within this block."""
        self._tidy_up()
        try:
            yield
        finally:
            self._tidy_up()

    def _tidy_up(self) -> None:
        """Clear away what a killed run left, and list exactly the photos that are here."""
        for tree in self.path.glob(f"*/{GATHERED_PREFIX}*/"):
            for partial in tree.glob(f".{GATHERED_PREFIX}*.partial"):
                partial.unlink()
            with suppress(OSError):  # Only empty folders go.
                tree.rmdir()
                tree.parent.rmdir()
        rows = sorted(_row(self._paths[name], credit) for name, credit in self._credits.items())
        with write_whole(self._table) as file:
            write_csv(file, ["path", *CREDIT_COLUMNS], rows)

    def _note(self, offer: Offer) -> None:
        self._credits[offer.name] = offer.credit
        self._by_species[self._paths[offer.name].parts[0]].add(offer.name)

    def _append_credit(self, path: Path, credit: Credit) -> None:
        try:
            with self._table.open("ab") as file:
                file.write(csv_line(_row(path, credit)))
        except OSError as error:
            raise OutputError(f"Could not write {self._table}: {error.strerror}") from error


@contextmanager
def claim_folder(path: Path) -> Iterator[GatheredFolder]:
    """Open a new folder, or one that was gathered into before, and keep other runs off it."""
    check_output(path / CREDITS_FILE, [], force=True)
    with reserve(path / CREDITS_FILE):
        yield GatheredFolder(path)


def _row(path: Path, credit: Credit) -> tuple[str, ...]:
    return (path.as_posix(), *astuple(credit))
