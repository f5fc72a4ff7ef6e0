"""Which rows of a table are one tree.

Rows are one tree if they have the same tag, and nothing says that they are two. A plot, a form's
submission or a species tells trees apart, and joins their names. Whatever else may tell them
apart is put to the user. No threshold and no order of rows has a part in it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from barkid.errors import DataError
from barkid.inventory.position import Position, middle
from barkid.inventory.readers.sheets import Row
from barkid.progress import Progress
from barkid.text import fold, some

ROWS_DISAGREE = "its rows disagree on"

type Reader = Callable[[Row], str]

# Measures, times, addresses and sentences describe a photo or a visit, and seldom name a place.
_NOT_A_GROUP = re.compile(r"[+-]?\d+[.,]\d+|.*\d:\d\d.*|.*://.*|(\S+\s+){5}.*", re.DOTALL)
_POINT_ZERO = re.compile(r"(?<![^/])(\d+)[.,]0+(?![^/])")


@dataclass(frozen=True)
class Evidence:
    """What a table says about which tree a row is of."""

    tag: Reader
    """Blank for a row of no tree."""
    tag_columns: Sequence[str]
    places: dict[str, Reader]
    """Plots and the like, in which trees may be numbered afresh; the smallest first."""
    survey: tuple[str, Reader] | None
    """The column that tells surveys apart. A tree that two of them measured is two trees."""
    species: Reader
    position: Callable[[Row], Position | None]
    is_position_trusted: bool
    """If not, rows that lie far apart bring a warning, and not a refusal."""
    visits: dict[str, Reader]
    """The day, and a form's own row. Two visits are one tree, but the user is told."""
    other_columns: Sequence[str]
    """Those that barkid does not know, any of which could be a kind of plot."""
    is_users_choice: bool
    """The user named the tag's columns."""
    is_spelt_exactly: bool
    """barkid wrote the tags, so T3 and t3 are two."""
    may_merge: bool
    """True when learning: two trees taken for one are only held out together."""


@dataclass(eq=False)
class TreeRows:
    """The rows of one tree."""

    tag: str
    qualifiers: list[str]
    rows: list[Row]
    warnings: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The tag, after whatever tells it from other trees with that tag."""
        return joined_name([*self.qualifiers, self.tag])


def joined_name(parts: Sequence[str]) -> str:
    """Escaped, so that plot 1/2 with tree 3 is not plot 1 with tree 2/3."""
    return "/".join(part.replace("/", "\\/") for part in parts) if parts[1:] else parts[0]


def group_rows(rows: Sequence[Row], evidence: Evidence, progress: Progress) -> list[TreeRows]:
    """The trees of those rows that have a tag. Raises `DataError` where that is ambiguous."""
    trees = _by_tag(rows, evidence, progress)
    used = list(evidence.tag_columns)
    for column, read in evidence.places.items():
        if evidence.is_users_choice:
            break
        repeats = any(_differs(tree, read) for tree in trees)
        if not evidence.may_merge:
            _refuse_blanks(trees, column, read, rows, everywhere=repeats)
        if repeats:
            trees = _by_place(trees, read, progress)
            used.insert(0, column)
    if used != list(evidence.tag_columns):
        progress.notice(
            f"Tree numbers repeat, so a tree is {'/'.join(used)}. --tree-column chooses otherwise."
        )
    if evidence.survey and any(_differs(tree, evidence.survey[1]) for tree in trees):
        _refuse_blanks(trees, *evidence.survey, rows, everywhere=True)
        trees = _by_place(trees, evidence.survey[1], progress)
    trees = _by_species(trees, evidence, progress)
    _check_what_remains(trees, used, evidence, progress)
    order = {id(row): number for number, row in enumerate(rows)}
    return sorted(trees, key=lambda tree: order[id(tree.rows[0])])


@lru_cache(maxsize=65_536)
def _same(text: str) -> str:
    """Equal for T3 and t3, and for 1 and the 1.0 that a spreadsheet makes of it."""
    return _POINT_ZERO.sub(r"\1", text).casefold()


def spellings(texts: Iterable[str], progress: Progress) -> dict[str, str]:
    """For each text, the one spelling of it that is used."""
    variants = defaultdict(list)
    for text in sorted(set(texts), key=lambda it: (len(it), it)):
        variants[_same(text)].append(text)
    if merged := [" and ".join(it) for it in variants.values() if it[1:]]:
        progress.notice(f"Taken as one name, as only case or a .0 differs: {some(merged)}.")
    padded = defaultdict(list)
    for key, alike in variants.items():
        padded[re.sub(r"(?<!\d)(0+(?=\d)|[ _-]+)", "", key)].append(alike[0])
    if kept := [" and ".join(it) for it in padded.values() if it[1:]]:
        progress.notice(f"Taken as different, although they look alike: {some(kept)}.")
    return {text: alike[0] for alike in variants.values() for text in alike}


def _by_tag(rows: Sequence[Row], evidence: Evidence, progress: Progress) -> list[TreeRows]:
    tags, groups = list(map(evidence.tag, rows)), defaultdict(list)
    spelling = {} if evidence.is_spelt_exactly else spellings(tags, progress)
    for tag, row in zip(tags, rows, strict=True):
        if tag:
            groups[spelling.get(tag, tag)].append(row)
    return [TreeRows(tag, [], own) for tag, own in groups.items()]


def _differs(tree: TreeRows, read: Reader) -> bool:
    """Whether its rows hold more than one value, blanks apart."""
    texts = set(map(read, tree.rows))
    return len(texts) > 1 and len({_same(text) for text in texts if text}) > 1


def _refuse_blanks(
    trees: list[TreeRows], column: str, read: Reader, rows: Sequence[Row], *, everywhere: bool
) -> None:
    """Unless `everywhere`, a blank place is refused only where it may hide a second tree."""
    if all(map(read, rows)):
        return
    # People write a plot only on its first row.
    filled_down, above = {}, ""
    for row in rows:
        filled_down[id(row)] = above = read(row) or above
    for tree in trees:
        blank = next((row for row in tree.rows if not read(row)), None)
        if blank and (everywhere or _differs(tree, lambda row: filled_down[id(row)])):
            raise _blank(blank, column, tree)


def _blank(row: Row, column: str, tree: TreeRows) -> DataError:
    return DataError(
        f"{row.where}: {column} is blank, and there may be more than one tree {tree.tag}. "
        f"Fill in {column} on every row."
    )


def _by_place(trees: list[TreeRows], read: Reader, progress: Progress) -> list[TreeRows]:
    spelling = spellings((read(row) for tree in trees for row in tree.rows), progress)
    divided = []
    for tree in trees:
        groups = defaultdict(list)
        for row in tree.rows:
            groups[spelling[read(row)]].append(row)
        divided += [
            TreeRows(tree.tag, [place, *tree.qualifiers], it) for place, it in groups.items()
        ]
    return divided


def _by_species(trees: list[TreeRows], evidence: Evidence, progress: Progress) -> list[TreeRows]:
    divided, split = [], []
    for tree in trees:
        if len(set(map(evidence.species, tree.rows))) == 1:
            divided.append(tree)
            continue
        groups = defaultdict(list)
        for row in tree.rows:
            groups[fold(evidence.species(row))].append(row)
        # In a survey, a species written on one of a tree's rows holds for the others.
        if len(groups) == 1 or (len(groups) == 2 and "" in groups and not evidence.may_merge):
            divided.append(tree)
            continue
        if "" in groups and not evidence.may_merge:
            raise _blank(groups[""][0], "the species", tree)
        split += [tree.name] * (len(groups.keys() - {""}) > 1)
        for rows in groups.values():
            species = min(map(evidence.species, rows))
            divided.append(TreeRows(tree.tag, [species, *tree.qualifiers], rows))
    if split:
        # Where most numbers repeat, a data set numbers each species afresh, and that is no slip.
        is_usual = evidence.may_merge and len(split) > max(1, len(trees) / 2)
        tell = progress.status if is_usual else progress.notice
        tell(
            f"Rows with one tree number but different species are taken as different trees: "
            f"{some(split)}. If they are one tree, give its rows one species."
        )
    return divided


def _check_what_remains(
    trees: list[TreeRows], used: list[str], evidence: Evidence, progress: Progress
) -> None:
    """Refuse, or say, if the rows of a tree disagree on anything else."""
    readers = {it: Row.reader(it) for it in evidence.other_columns} | evidence.places
    differing = {
        column: found
        for column, read in sorted((readers | evidence.visits).items())
        if (found := [tree for tree in trees if _differs(tree, read)])
    }
    groupings = [
        column
        for column, found in differing.items()
        if column in evidence.places
        or (column in readers and _could_group(readers[column], found, trees))
    ]
    options = " ".join(f'--tree-column "{column}"' for column in used)
    far = {tree: rows for tree in trees if tree.rows[1:] and (rows := _far_apart(tree, evidence))}
    for tree, (first, second) in far.items():
        if evidence.is_position_trusted:
            causes = [it for it, found in differing.items() if tree in found and it in groupings]
            advice = f'give --tree-column "{causes[0]}" {options}' if causes else "renumber one"
            raise DataError(
                f"{first.where} and line {second.line} are both tree {tree.name}, but far apart"
                f"{f', and differ in {some(causes)}' if causes else ''}. If they are two trees, "
                f"{advice}. If a position is wrong, correct it or give --ignore-table-positions."
            )
        tree.warnings.append(f"{ROWS_DISAGREE} the position")
    if far:
        progress.notice(
            f"Rows that lie far apart are taken as one tree: {some(it.name for it in far)}. If "
            "they are two, renumber one or name their columns with --tree-column."
        )
    if groupings and not (evidence.is_users_choice or evidence.may_merge):
        tree, column = differing[groupings[0]][0], groupings[0]
        raise DataError(
            f"{tree.rows[0].where}: the rows of tree {tree.name} differ in {some(groupings)}. If "
            f'they are different trees, give --tree-column "{column}" {options}. If they are one '
            f"tree, give {options} alone."
        )
    for column, found in differing.items():
        progress.notice(
            f"Rows that differ in {column} are taken as one tree: {some(it.name for it in found)}. "
            "--tree-column chooses otherwise."
        )
        for tree in found if column in groupings else ():
            tree.warnings.append(f"{ROWS_DISAGREE} {column}")


def _could_group(read: Reader, differing: list[TreeRows], trees: list[TreeRows]) -> bool:
    """Whether a column that has several values within each of `differing` could name plots."""
    uses = Counter(text for tree in trees for text in set(map(read, tree.rows)) if text)
    # A place holds many trees, while a row's own number or remark is never seen in a second.
    if len(differing) > 1 and max(uses.values()) == 1:
        return False
    # Compartments 4.1 and 4.2 look like measures, but each of them recurs.
    return min(uses.values()) > 1 or not all(map(_NOT_A_GROUP.fullmatch, uses))


def _far_apart(tree: TreeRows, evidence: Evidence) -> tuple[Row, Row] | None:
    located = {position: row for row in tree.rows if (position := evidence.position(row))}
    if centre := middle(list(located)):
        for position, row in located.items():
            if centre.is_far_from(position):
                return row, located[centre]
    return None
