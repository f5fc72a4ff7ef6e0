"""The headers that barkid knows, and finding a column by its whole header."""

import re
from collections.abc import Callable, Iterable, Sequence

from barkid.errors import DataError
from barkid.inventory.readers.sheets import Row, Sheet, column_key
from barkid.text import fold, some

CONFIRMED = "confirmed_species"
ACCURACY = "gps_accuracy_m"
CONFIRMED_AT, SURVEY_ID = "confirmed_at", "survey_id"
"""In a saved review, these let the next report tell which of two names is the newer."""

TREE_NAMES = ("tree", "tree id", "tree no", "tree number", "tree tag")
SPECIES_NAMES = ("label", "recorded species", "species", "species name", "scientific name")
LAST_RESORT_SPECIES_NAMES = ("class",)
"""A forester's `class` may be of crown or size."""
DATE_NAMES = ("event date", "date", "survey date", "observation date", "observed on", "taken at")
LAST_RESORT_DATE_NAMES = ("today", "start")
PLACES = ("site", "stand", "compartment", "transect", "plot", "subplot", "quadrat")
"""From the largest to the smallest."""
PLACE_NAMES = [f"{it} {end}" for it in PLACES for end in ("", "id", "no", "number", "name", "code")]

_UNIT = r"(?:[(\[]?(?:in)?(?:cm|mm|m|in|inch|inches|ft|m2)[)\]]?)?"
_MEASURE = re.compile(
    r"(?:tree|stem)?(?:dbh|gbh|cbh|diameter|girth|circumference|height|basalarea)"
    rf"(?:atbreastheight)?\d?{_UNIT}"
)
# A bare `row`, `name` or `type` may be an orchard's row, a park's name or a kind of plot.
_OF_A_PHOTO = re.compile(
    r"(?:photo|image|picture|file)(?:name|row|type)?"
    r"|(?:photo|image|picture|file)?(?:id|no|nr|number|index|side|face|aspect|view|angle"
    r"|direction|bearing|distance|width|size|format|time|datetime|timestamp|camera|phone"
    r"|notes?|comments?|remarks?|caption|description|quality|split|fold|stem|url"
    r"|fid|objectid|globalid|uuid|column1|unnamed0|altitude|elevation)?"
)
_RESULT_COLUMN = re.compile(
    "path|tree|photos|status|species|confidence|common_name|genus|candidates|warnings|error"
    "|identified_by|model_status|model_species|recorded_species|confirmed_species|latitude"
    r"|longitude|taken_at|reason|(candidate|probability)_\d+",
    re.IGNORECASE,  # As GDAL and databases ignore case.
)


def is_result_column(name: str) -> bool:
    """Whether barkid's own results have a column of this name."""
    return bool(_RESULT_COLUMN.fullmatch(name))


def is_measure(header: str) -> bool:
    """Whether it is a diameter, a girth or a height, with or without its unit."""
    return bool(_MEASURE.fullmatch(column_key(header)))


def is_of_a_photo(header: str) -> bool:
    """Whether it may well differ between the photos of one tree."""
    return bool(_OF_A_PHOTO.fullmatch(column_key(header)))


class Headers:
    """The columns of a table, or of a tree's sheet joined with the sheets around it.

    `levels` has a mapping for each sheet, in the order in which they are searched. It takes a
    column's name to its header proper: without a form's group, or the sheet's name, in front.
    """

    def __init__(self, where: str, levels: Sequence[dict[str, str]]) -> None:
        self.where = where
        self.levels = levels
        self.proper = {column: header for level in levels for column, header in level.items()}

    @classmethod
    def of(cls, sheet: Sheet) -> "Headers":
        """For a sheet on its own."""
        return cls(sheet.where, [sheet.headers])

    @property
    def columns(self) -> list[str]:
        """Their names, the tree's own first."""
        return list(self.proper)

    def matching(self, names: Iterable[str]) -> list[str]:
        """The columns headed by any of `names`, in their order, in the first sheet with one."""
        rank = {key: at for at, key in enumerate(dict.fromkeys(map(column_key, names)))}
        for level in self.levels:
            whole = set(map(column_key, level))
            found = sorted(
                (rank[key], column)
                for column, header in level.items()
                for key in {column_key(column), column_key(header)} & rank.keys()
                # `latitude` wins over `gps-Latitude`, but not over `latitude (2)`, its double.
                if key not in whole or column.startswith(header) or key == column_key(column)
            )
            if found:
                return list(dict.fromkeys(column for _, column in found))
        return []

    def find(self, *names: str) -> str | None:
        """The column with the first of `names` that is present, if only one has it."""
        for name in names:
            if (found := self.matching([name]))[1:]:
                raise DataError(f"{self.where} has more than one column for {name}: rename one.")
            if found:
                return found[0]
        return None

    def require(self, name: str) -> str:
        """The column that a user named in an option."""
        if found := name if name in self.proper else self.find(name):
            return found
        raise DataError(
            f"{self.where} has no column {name}. Its columns: {some(self.columns, 20)}."
        )

    def choose(
        self,
        names: Iterable[str],
        rows: Sequence[Row],
        role: str,
        option: str,
        agree: Callable[[Sequence[Row], str, str], bool],
    ) -> str | None:
        """The column for `role`. If several could be, they must `agree`, or it is refused."""
        found = self.matching(names)
        first, *rivals = [it for it in found if any(row.text(it) for row in rows)] or found or [""]
        if any(
            self.proper[it] == self.proper[first] or not agree(rows, first, it) for it in rivals
        ):
            raise DataError(
                f"{self.where} has more than one column that could give the {role}: "
                f"{some([first, *rivals], 9)}. Choose with {option}."
            )
        return first or None


def group_alike(rows: Sequence[Row], first: str, second: str) -> bool:
    """Whether two columns are only two spellings of the same groups."""
    pairs = {(fold(row.text(first)), fold(row.text(second))) for row in rows}
    pairs = {pair for pair in pairs if pair[1]}
    return all(one for one, _ in pairs) and len(pairs) == len(dict(pairs)) == len(
        {it for _, it in pairs}
    )
