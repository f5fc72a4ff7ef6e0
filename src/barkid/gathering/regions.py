"""The lists of common trees that come with barkid. They are model-labelled."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Region:
    """A short list of common trees. A language model wrote it, and no botanist has checked it."""

    name: str
    """As `--species` takes it."""
    title: str
    english_names: dict[str, str]
    """By scientific name."""

    @property
    def species(self) -> list[str]:
        """Their scientific names."""
        return list(self.english_names)


def regions() -> list[Region]:
    """The regions whose names `gather` takes in place of a table."""
    lists = tomllib.loads(Path(__file__).with_name("regions.toml").read_text(encoding="utf-8"))
    return [Region(name, it["title"], it["species"]) for name, it in lists.items()]
