"""What a survey's outputs say of whatever named its trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from barkid.model.card import Label
from barkid.model.runtime import Model


@dataclass(frozen=True, kw_only=True)
class NameSource:
    """A model file, or the names that a person has confirmed so far."""

    name: str
    """It follows the word "model" in an output."""
    limits: str = ""
    """Whole sentences, on when its answers should not be trusted."""
    labels: Sequence[Label] = ()
    language: str = "en"
    """Of the common names."""
    file: Path | None = None
    is_fitted: bool = False
    """`fit` made the file, and so can add to it."""
    backbone: str | None = None
    """Where there is no file, the one that the user chose, as `--backbone` takes it."""
    added_fields: Sequence[str] = ()
    """Those that its results have beyond a `TreeResult`'s."""

    @property
    def is_suggesting(self) -> bool:
        """Whether it is that of `suggest`, whose tables are made to be filled in and given back."""
        return "ask" in self.added_fields

    @classmethod
    def of_model(cls, model: Model, language: str) -> NameSource:
        """For a survey that `model` names."""
        card = model.card
        return cls(
            name=card.name,
            limits=card.limits,
            labels=card.labels,
            language=language,
            file=model.file.path,
            is_fitted=card.made_by == "fit",
        )
