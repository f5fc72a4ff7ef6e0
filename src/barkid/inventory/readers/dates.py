"""Dates in a user's table, in whichever one form the whole column agrees on."""

import re
from collections.abc import Iterable
from datetime import datetime

from barkid.errors import DataError
from barkid.progress import Progress

_ORDERS = {"dmy": "%d %m %Y", "mdy": "%m %d %Y"}
_UNSEPARATED = re.compile(r"^((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)")
_PLAIN_FORMS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def read_dates(
    cells: Iterable[str], column: str, order: str | None, progress: Progress
) -> dict[str, str]:
    """Each cell's ISO date. None at all if 01/02/2026 could be either month.

    `order` is `dmy` or `mdy`, where the user has said which.
    """
    if order and order not in _ORDERS:
        raise DataError(f"--date-order takes dmy or mdy, not {order}.")
    texts = sorted(set(filter(None, cells)))
    forms = [*_PLAIN_FORMS, *([_ORDERS[order]] if order else _ORDERS.values())]
    readings = {reading for form in forms if (reading := _read_all(texts, form)) is not None}
    if len(readings) == 1:
        return dict(zip(texts, readings.pop(), strict=True))
    cause = (
        "are ambiguous: give --date-order dmy or --date-order mdy"
        if readings
        else "are not all in one form that barkid reads: write them as 2026-03-14"
    )
    progress.notice(f"The dates in {column}, such as {texts[0]}, {cause}. They were not used.")
    return {}


def _read_all(texts: list[str], form: str) -> tuple[str, ...] | None:
    spaced = (_UNSEPARATED.sub(r"\1 \2 \3", text) for text in texts)
    parts = (re.findall(r"\d+|[^\W\d]+", text)[:3] for text in spaced)
    try:
        return tuple(datetime.strptime(" ".join(it), form).date().isoformat() for it in parts)
    except ValueError:
        return None
