"""Finding coordinates in free text, wherever in a note or a file's name people put them."""

import re
from collections.abc import Callable

from barkid.photos.reader import hash_of

_DEGREES = r"[+-]?\d{1,3}[.,]\d{2,}"
_PRECISE = r"(?<![\d.])[+-]?\d{1,3}[.,]\d{3,}"
_FINE = r"(?<!\d)[+-]?\d{1,3}[.,](?!(?:19|20)\d\d(?!\d))\d{4,}"
"""Four decimals or more, which are not the year of 14.03.2026."""
_SEXAGESIMAL = (
    r"\d{1,3}[ °º_d]+\d{1,2}(?:[.,]\d+)?(?:['\u2032 _m]+\d{1,2}(?:[.,]\d+)?)?['\"\u2032\u2033s]*"
)
_ANGLE = rf"(?:{_SEXAGESIMAL}|{_DEGREES}°?|\d{{1,3}}[_pd-]\d{{3,}})"
_FIGURES = r"\d[\d.,:_p-]{2,14}\d"
"""An angle in any notation, which only the hemispheres' letters show to be one."""
_BETWEEN = r"[ ,;/_-]*"
_GRID = r"\d{6,8}(?:[.,]\d+)?"
_NOT_IN_A_WORD = r"(?<![A-Za-z])"
_AXES = [("[NS]", "[EW]"), ("[EW]", "[NS]")]
_POSITION = "|".join(
    [
        # With hemispheres: N10.87 E106.79, 10-52-16N 106-47-37E.
        rf"{_NOT_IN_A_WORD}[NS][ _]?{_ANGLE}{_BETWEEN}[EW][ _]?{_ANGLE}",
        rf"(?<!\d){_ANGLE}[ _]?[NS]{_BETWEEN}{_ANGLE}[ _]?[EW]",
        *(rf"(?i:{_NOT_IN_A_WORD}{a} ?{_FIGURES}{_BETWEEN}{b} ?{_FIGURES})" for a, b in _AXES),
        *(rf"(?i:(?<!\d){_FIGURES} ?{a}{_BETWEEN}{_FIGURES} ?{b}(?![a-z]))" for a, b in _AXES),
        # After the name of an axis: lat10.87.
        rf"(?i:{_NOT_IN_A_WORD}(?:latitude|longitude|lat|long|lon|lng))"
        rf"[ _:=]*[+-]?(?:{_ANGLE}|\d[\d.,]*\d)",
        # Bare decimals: a pair, or one number too precise to be anything else.
        rf"{_PRECISE}°?(?:[ ,;/_]+|(?=[+-])){_DEGREES}",
        rf"{_PRECISE}\D{{1,12}}?{_PRECISE}",
        rf"{_FINE}\D{{1,60}}?{_FINE}",
        rf"{_FINE} ?[NSEW](?![A-Za-z])",
        r"(?<![\d.])(?<!:\d\d:)[+-]?\d{1,3}[.,]\d{5,}",
        # With another sign for the point, as file names need: 10_8712_106_7936, 46p12345 9p12345.
        r"(?<![\dA-Za-z])\d{1,2}_\d{4,7}[ ,;_-]+\d{2,3}_\d{4,7}(?!\d)",
        r"(?<![\dA-Za-z])\d{1,2}(?P<point>[_p-])\d{5,7}[ ,;_-]+\d{1,3}(?P=point)\d{5,7}(?!\d)",
        # Degrees and minutes: 10°52.272', and 10 52 16.4, 106 47 37.1.
        r"(?<!\d)\d{1,3} ?[°º] ?\d(?:[\d,°º'\"\u2032\u2033 ]|\.\d)*[NSEW]?",
        r"(?<!\d)\d{1,2}(?:[ _][0-5]?\d){2}\.\d+[ ,;_-]+\d{1,3}(?:[ _][0-5]?\d){2}\.\d+",
        # UTM, with its axes named or not. A camera's date and time have eight digits and six.
        r"(?<!\d)\d{6,7}(?:\.\d+)? ?m?[ENXY]?[ ,;/_-]+[ENXYenxy]?[ =]?\d{6,8}(?:\.\d+)?(?!\d)",
        rf"{_NOT_IN_A_WORD}[ENXYenxy][ _=]?{_GRID}{_BETWEEN}[ENXYenxy][ _=]?{_GRID}",
        r"(?<![\dA-Za-z])\d{1,2}[C-X] ?[A-Z]{2} ?\d{3,5} ?\d{3,5}(?!\d)",  # MGRS
        r"(?<![\dA-Za-z])[HNST][A-Z] ?(?:\d{5} ?\d{5}|\d{4} \d{4})(?!\d)",  # The British grid
        r"(?i:[2-9CFGHJMPQRVWX]{8}\+[2-9CFGHJMPQRVWX]{2,3})",  # Plus codes, whole and short
        r"[2-9CFGHJMPQRVWX]{4,8}\+[2-9CFGHJMPQRVWX]{2,3}",
    ]
)
# These two are slow to compile, so that is left until a run needs them.
# A cell with two rough numbers is more likely the diameters of two stems.
_IN_A_NAME = rf"{_POSITION}|(?<![\d.])\d{{1,2}}\.\d\d[ ,;_-]+\d{{1,3}}\.\d\d(?!\.?\d)"
# In a sentence, one precise number is enough, since the other may be some words away.
_IN_A_NOTE = rf"{_POSITION}|(?<![\d:])[+-]?\d{{1,3}}[.,]\d{{4,}}"
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_FINGERPRINT_LENGTH = 12
_MARK_IN_A_PATH = re.compile(rf"\[position withheld ([0-9a-f]{{{_FINGERPRINT_LENGTH}}})\]")


def has_position(name: str) -> bool:
    """Whether the name of a tree or a file holds coordinates."""
    return bool(re.search(_IN_A_NAME, name))


def fingerprint(photo: str) -> str | None:
    """Tells a photo by its content, and so gives nothing of its path away."""
    content = hash_of(photo)
    return content[:_FINGERPRINT_LENGTH] if content else None


def fingerprint_in(path: str) -> str | None:
    """The `fingerprint` that `Withholder.path` left in a path."""
    return (mark := _MARK_IN_A_PATH.search(path)) and mark[1]


class Withholder:
    """Replaces each position by a numbered mark, so that names which differed still differ."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def name(self, text: str) -> str:
        """For a tree's name or a message."""
        return re.sub(_IN_A_NAME, self._mark, text)

    def note(self, text: str) -> str:
        """For a table's cell. One that is only a number is a measure, and is kept."""
        return text if _NUMBER.fullmatch(text.strip()) else re.sub(_IN_A_NOTE, self._mark, text)

    def path(self, shown: str, photo: str) -> str:
        """For `shown`, a path to `photo`. Its marks let a table find the photo again."""
        if not has_position(shown):
            return shown
        found = fingerprint(photo)
        mark: Callable[[re.Match[str]], str] = (
            (lambda _: f"[position withheld {found}]") if found else self._mark
        )
        return re.sub(_IN_A_NAME, mark, shown)

    def _mark(self, position: re.Match[str]) -> str:
        number = self._numbers.setdefault(position[0], len(self._numbers) + 1)
        return f"[position {number} withheld]"
