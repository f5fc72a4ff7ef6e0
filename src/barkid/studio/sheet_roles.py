"""Between the page's choices for a field sheet and the table reader's options."""

from collections.abc import Mapping
from typing import Any

from barkid.inventory.options import NO_COLUMN, TableOptions
from barkid.inventory.taken_columns import TakenColumns

# Each choice is named as in `TakenColumns`, and leads to the option that sets it.
_ONE_VALUE = {
    "first_photo": "first_photo_column",
    "last_photo": "last_photo_column",
    "species": "label_column",
    "date": "date_column",
    "survey": "survey_column",
    "plot_area": "plot_area_column",
    **{it: it for it in ("diameter_unit", "plot_area_unit", "decimal_mark")},
    **{it: it for it in ("date_order", "encoding", "sheet")},
}
_SEVERAL_VALUES = {
    "tree": "tree_columns",
    "photos": "photo_columns",
    "plot": "plot_columns",
    "diameters": "diameter_columns",
    "girths": "girth_columns",
}
_POSITION = ("latitude", "longitude")
# The reader takes none for these only by not being told of one.
_NEVER_NONE = ("tree", "photos", "first_photo", "last_photo", "girths", *_POSITION)


def table_options(choices: Mapping[str, str]) -> TableOptions:
    """What is not chosen is left to the reader."""
    chosen = {
        it: value
        for it, value in choices.items()
        if not (it in _NEVER_NONE and has_no(it, choices))
    }
    options: dict[str, Any] = {to: chosen[it] for it, to in _ONE_VALUE.items() if it in chosen}
    options |= {to: [chosen[it]] for it, to in _SEVERAL_VALUES.items() if it in chosen}
    return TableOptions(
        position_columns=[chosen[it] for it in _POSITION if it in chosen], **options
    )


def has_no(role: str, choices: Mapping[str, str]) -> bool:
    """Whether the person said that the sheet has no column for it."""
    return choices.get(role) == NO_COLUMN


def what_was_taken(taken: TakenColumns) -> dict[str, str]:
    """In words, by the names of the choices."""
    words = {it: getattr(taken, it, None) or "" for it in _ONE_VALUE}
    words |= {it: " and ".join(getattr(taken, it)) for it in _SEVERAL_VALUES}
    return words | dict(zip(_POSITION, taken.position, strict=False))
