"""Dates in a user's table, in whichever one form the whole column agrees on."""

import re
from collections.abc import Iterable
from datetime import datetime

from barkid.progress import Progress

_FORMS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def read_dates(cells: Iterable[str], column: str, progress: Progress) -> dict[str, str]:
    """Each cell's ISO date. None at all if 01/02/2026 could be either month."""
    texts = sorted(set(filter(None, cells)))
    readings = {reading for form in _FORMS if (reading := _read_all(texts, form)) is not None}
    if len(readings) == 1:
        return dict(zip(texts, readings.pop(), strict=True))
    progress.notice(
        f"The dates in {column}, such as {texts[0]}, are ambiguous or in no one form, so they are "
        "only passed through. Write them as 2026-03-14."
    )
    return {}


def _read_all(texts: list[str], form: str) -> tuple[str, ...] | None:
    parts = (re.findall(r"\d+|[^\W\d]+", text)[:3] for text in texts)
    try:
        return tuple(datetime.strptime(" ".join(it), form).date().isoformat() for it in parts)
    except ValueError:
        return None
