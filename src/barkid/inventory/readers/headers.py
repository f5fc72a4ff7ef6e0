"""The headers that barkid knows, and finding a column by its whole header."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from barkid.errors import DataError
from barkid.inventory.diameters import UNIT_SPELLINGS
from barkid.inventory.options import NO_COLUMN
from barkid.inventory.readers.sheets import Row, Sheet, column_key
from barkid.text import fold, some

CONFIRMED = "confirmed_species"
ACCURACY = "gps_accuracy_m"
CONFIRMED_AT, SURVEY_ID = "confirmed_at", "survey_id"
"""In a saved review, these let the next report tell which of two names is the newer."""
SURVEY, YEAR = "survey", "year"
STEMS_DBH, EMPTY_PLOTS = "stems_dbh_cm", "empty_plots"
SAMPLE_PLOT, SAMPLE_PLOT_M2 = "sample_plot", "sample_plot_m2"
CARRIED = (STEMS_DBH, SAMPLE_PLOT, SAMPLE_PLOT_M2, EMPTY_PLOTS)
"""`inventory.carried` adds these to the results, and they win over the user's own columns."""

TREE_NAMES = ("tree", "tree id", "tree no", "tree number", "tree tag")
SPECIES_NAMES = ("label", "recorded species", "species", "species name", "scientific name")
LAST_RESORT_SPECIES_NAMES = ("class",)
"""A forester's `class` may be of crown or size."""
DATE_NAMES = ("event date", "date", "survey date", "observation date", "observed on", "taken at")
LAST_RESORT_DATE_NAMES = ("today", "start")
PLACES = ("site", "stand", "compartment", "transect", "plot", "subplot", "quadrat")
"""From the largest to the smallest."""
_ENDINGS = ("", "id", "no", "number", "name", "code")
PLACE_NAMES = [f"{it} {end}" for it in PLACES for end in _ENDINGS]
STEM_NAMES = ("stem", "stem id", "stem no", "stem number", "stem tag")
SURVEY_NAMES = (
    *(f"{it} {end}" for it in (SURVEY, "census") for end in ("", "name", "no", "number", "year")),
    *("campaign", "inventory year"),
)

_UNITS = "|".join(UNIT_SPELLINGS)
_OTHER_MEASURE = re.compile(
    rf"(?:tree|stem)?(?:height|basalarea)\d?(?:[(\[]?(?:in)?(?:{_UNITS}|m2)[)\]]?)?"
)
_GIRTHS = ("girth", "gbh", "cbh", "circumference", "circ")
_BREAST_HEIGHT = r"(?:at)?breastheight|(?:at|@)?(?:1,?30?m?|130(?:cm)?)"
_HEIGHT_OF_THE_TAPE = re.compile(
    r"(?:\bat|@)? ?(?<![^\W_])(?:[14][.,]\d\d? ?(?:m|ft|feet)|1[2-5]\d ?cm)(?![^\W_])",
    re.IGNORECASE,
)
_DIAMETER = re.compile(
    r"(?:tree|trunk|stem(?P<before>\d\d?)?)?"
    rf"(?P<word>dbh|diameter|diam|dap|bhd|dhp|d(?=1,?3)|{'|'.join(_GIRTHS)})"
    rf"(?:{_BREAST_HEIGHT})?(?:(?:stem)?(?P<after>\d\d?))?"
    rf"(?:(?:in|/|,)?(?P<unit>{_UNITS}))?(?:(?:stem)?(?P<last>\d\d?))?"
)
# A bare `row`, `name` or `type` may be an orchard's row, a park's name or a kind of plot.
_OF_A_PHOTO = re.compile(
    r"(?:photo|image|picture|file)(?:name|row|type)?"
    r"|(?:photo|image|picture|file)?(?:id|no|nr|number|index|side|face|aspect|view|angle"
    r"|direction|bearing|distance|width|size|format|time|datetime|timestamp|camera|phone|folder"
    r"|notes?|comments?|remarks?|caption|description|quality|split|fold|stem(?:id|no|number|tag)?|url"
    r"|fid|objectid|globalid|uuid|column1|unnamed0|altitude|elevation)?"
)
_RESULT_COLUMN = re.compile(
    "path|tree|photos|status|species|confidence|common_name|genus|candidates|warnings|error"
    "|identified_by|model_status|model_species|recorded_species|confirmed_species|latitude"
    r"|longitude|taken_at|reason|(candidate|probability)_\d+"
    "|stem_count|stem_diameters_cm|tree_basal_area_m2",
    re.IGNORECASE,  # As GDAL and databases ignore case.
)


@dataclass(frozen=True)
class DiameterHeader:
    """What a header such as `DBH 2 (mm)` says. It is blank for any other header."""

    word: str = ""
    unit: str | None = None
    stem: int = 0

    @property
    def is_known(self) -> bool:
        """Whether it is that of a diameter or a girth."""
        return bool(self.word)

    @property
    def is_girth(self) -> bool:
        """Whether the tape went round the trunk."""
        return self.word in _GIRTHS


def diameter_header(header: str) -> DiameterHeader:
    """Of any other header, only a unit at its end is read, as in `Umfang (mm)`."""
    header = _HEIGHT_OF_THE_TAPE.sub("", header)  # The ft of `DBH (4.5 ft)` is not its unit.
    if not (said := _DIAMETER.fullmatch(re.sub(r"[()\[\]]", "", column_key(header)))):
        last_word = re.findall(r"[^\W_]+", header.lower())[1:][-1:]
        return DiameterHeader(unit=UNIT_SPELLINGS.get("".join(last_word)))
    stem = said["before"] or said["after"] or said["last"] or 0
    return DiameterHeader(said["word"], UNIT_SPELLINGS.get(said["unit"]), int(stem))


def place_names(kind: str) -> list[str]:
    """The headers for one kind of place, such as `plot` and `plot no`."""
    return [f"{kind} {end}" for end in _ENDINGS]


def is_result_column(name: str) -> bool:
    """Whether barkid's own results have a column of this name."""
    return bool(_RESULT_COLUMN.fullmatch(name))


def is_measure(header: str) -> bool:
    """Whether it is a diameter, a girth or a height, with or without its unit."""
    is_other = header == STEMS_DBH or _OTHER_MEASURE.fullmatch(column_key(header))
    return bool(is_other) or diameter_header(header).is_known


def is_of_a_photo(header: str) -> bool:
    """Whether it may well differ between the photos of one tree."""
    return bool(_OF_A_PHOTO.fullmatch(column_key(header)))


class Headers:
    """The columns of a table, or of a tree's sheet joined with the sheets around it.

    `levels` has a mapping for each sheet, in the order in which they are searched. It takes a
    column's name to its header proper: without a form's group, or the sheet's name, in front.
    Where sheets are joined, `sheets` has that of each column, and `above` the columns of the sheets
    that the trees come under.
    """

    def __init__(
        self,
        where: str,
        levels: Sequence[dict[str, str]],
        sheets: Mapping[str, Sheet] | None = None,
        above: Collection[str] = (),
    ) -> None:
        self._sheets, self._above = sheets or {}, above
        self.where = where
        self.levels = levels
        self.proper = {column: header for level in levels for column, header in level.items()}

    @classmethod
    def of(cls, sheet: Sheet) -> Headers:
        """For a sheet on its own."""
        return cls(sheet.where, [sheet.headers])

    @property
    def columns(self) -> list[str]:
        """Their names, the tree's own first."""
        return list(self.proper)

    @property
    def columns_of_trees(self) -> list[str]:
        """Without those of a sheet above, whose `diameter` may be the plot's."""
        return [it for it in self.proper if it not in self._above]

    def sheet_of(self, column: str) -> str | None:
        """The `where` of the sheet that has the column, if sheets are joined."""
        return self._sheets[column].where if column in self._sheets else None

    def is_sheet_of_stems(self, column: str) -> bool:
        """Whether the column is in a sheet below the trees' own that is named for stems."""
        sheet = self._sheets.get(column)
        return bool(sheet and sheet.where != self.where and "stem" in sheet.name.lower())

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

    def named(self, name: str) -> str | None:
        """As `require`, for a role that the user may also say has no column."""
        return None if name == NO_COLUMN and name not in self.proper else self.require(name)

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
    firsts, seconds = {one for one, _ in pairs}, {other for _, other in pairs}
    return "" not in firsts and len(pairs) == len(firsts) == len(seconds)
