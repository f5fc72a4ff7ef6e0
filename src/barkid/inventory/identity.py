"""Which rows of a table are one tree.

Rows are one tree if they have the same tag, and nothing says that they are two. A plot, a form's
submission or a species tells trees apart, and joins their names. Whatever else may tell them
apart is put to the user. No threshold and no order of rows has a part in it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from barkid.errors import DataError
from barkid.inventory.position import Position, middle
from barkid.inventory.readers.sheets import Row
from barkid.progress import Progress
from barkid.text import fold, some

ROWS_DISAGREE = "its rows disagree on"

Reader: TypeAlias = Callable[[Row], str]

# Measures, times, addresses and sentences describe a photo or a visit, and never name a place.
_NOT_A_GROUP = re.compile(r"[+-]?\d+[.,]\d+|.*\d:\d\d.*|.*://.*|(\S+\s+){5}.*", re.DOTALL)


@dataclass(frozen=True)
class Evidence:
    """What a table says about which tree a row is of."""

    tag: Reader
    """Blank for a row of no tree."""
    tag_columns: Sequence[str]
    places: dict[str, Reader]
    """Plots and the like, in which trees may be numbered afresh; the smallest first."""
    species: Reader
    position: Callable[[Row], Position | None]
    other_columns: Sequence[str]
    """Those that barkid does not know, any of which could be a kind of plot."""
    is_users_choice: bool
    """The user named the tag's columns."""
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
        return joined_name([*self.qualifiers, self.tag])


def joined_name(parts: Sequence[str]) -> str:
    """Escaped, so that plot 1/2 with tree 3 is not plot 1 with tree 2/3."""
    return "/".join(part.replace("/", "\\/") for part in parts) if parts[1:] else parts[0]


def group_rows(rows: Sequence[Row], evidence: Evidence, progress: Progress) -> list[TreeRows]:
    """The trees of those rows that have a tag. Raises `DataError` where that is ambiguous."""
    tagged = [row for row in rows if evidence.tag(row)]
    trees = [TreeRows(tag, [], it) for tag, it in _divide(tagged, evidence.tag, progress).items()]
    used = list(evidence.tag_columns)
    for column, read in evidence.places.items():
        if evidence.is_users_choice:
            break
        repeats = any(len(_values(tree.rows, read)) > 1 for tree in trees if tree.rows[1:])
        if not evidence.may_merge:
            _refuse_blanks(trees, column, read, rows, everywhere=repeats)
        if repeats:
            trees = _by_place(trees, read, progress)
            used.insert(0, column)
    if used != list(evidence.tag_columns):
        progress.notice(
            f"Tree numbers repeat, so a tree is {'/'.join(used)}. --tree-column chooses otherwise."
        )
    trees = _by_species(trees, evidence, progress)
    _check_what_remains([it for it in trees if it.rows[1:]], used, evidence, progress)
    order = {id(row): number for number, row in enumerate(rows)}
    return sorted(trees, key=lambda tree: order[id(tree.rows[0])])


def _same(text: str) -> str:
    """Equal for T3 and t3, and for 1 and the 1.0 that a spreadsheet makes of it."""
    return re.sub(r"(?<![^/])(\d+)[.,]0+(?![^/])", r"\1", text).casefold()


def _spellings(texts: Iterable[str], progress: Progress) -> dict[str, str]:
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


def _divide(rows: Sequence[Row], read: Reader, progress: Progress) -> dict[str, list[Row]]:
    texts = list(map(read, rows))
    spelling, groups = _spellings(texts, progress), defaultdict(list)
    for text, row in zip(texts, rows, strict=True):
        groups[spelling[text]].append(row)
    return groups


def _values(rows: Iterable[Row], read: Reader) -> set[str]:
    return {_same(text) for row in rows if (text := read(row))}


def _refuse_blanks(
    trees: list[TreeRows], column: str, read: Reader, rows: Sequence[Row], *, everywhere: bool
) -> None:
    """Unless `everywhere`, a blank place is refused only where it may hide a second tree."""
    # People write a plot only on its first row.
    filled_down, above = {}, ""
    for row in rows:
        filled_down[id(row)] = above = read(row) or above
    for tree in trees:
        blank = next((row for row in tree.rows if not read(row)), None)
        if blank and (everywhere or len(_values(tree.rows, lambda row: filled_down[id(row)])) > 1):
            raise _blank(blank, column, tree)


def _blank(row: Row, column: str, tree: TreeRows) -> DataError:
    return DataError(
        f"{row.where}: {column} is blank, and there may be more than one tree {tree.tag}. "
        f"Fill in {column} on every row."
    )


def _by_place(trees: list[TreeRows], read: Reader, progress: Progress) -> list[TreeRows]:
    spelling = _spellings((read(row) for tree in trees for row in tree.rows), progress)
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
        progress.notice(
            f"Rows with one tree number but different species are taken as different trees: "
            f"{some(split)}. If they are one tree, give its rows one species."
        )
    return divided


def _check_what_remains(
    trees: list[TreeRows], used: list[str], evidence: Evidence, progress: Progress
) -> None:
    """`trees` have several rows each. Refuse, or say, if they disagree on anything else."""
    readers = {it: Row.reader(it) for it in evidence.other_columns} | evidence.places
    differing = {
        column: found
        for column, read in sorted(readers.items())
        if (found := [tree for tree in trees if len(_values(tree.rows, read)) > 1])
    }
    groupings = [it for it in differing if _could_group(differing[it], readers[it])]
    options = " ".join(f'--tree-column "{column}"' for column in used)
    for tree in trees:
        if far := _far_apart(tree.rows, evidence):
            causes = [it for it, found in differing.items() if tree in found and it in groupings]
            advice = f'give --tree-column "{causes[0]}" {options}' if causes else "renumber one"
            raise DataError(
                f"{far[0].where} and line {far[1].line} are both tree {tree.name}, but far apart"
                f"{f', and differ in {some(causes)}' if causes else ''}. If they are two trees, "
                f"{advice}. If a position is wrong, correct it or give --ignore-table-positions."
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


def _could_group(trees: list[TreeRows], read: Reader) -> bool:
    """Whether a column that differs within each of `trees` could name plots."""
    values = [text for tree in trees for text in {read(row) for row in tree.rows} if text]
    # A place holds many trees, while a row's own number or remark is never seen in a second.
    is_each_rows_own = len(trees) > 1 and len(set(values)) == len(values)
    return not is_each_rows_own and not all(map(_NOT_A_GROUP.fullmatch, values))


def _far_apart(rows: list[Row], evidence: Evidence) -> tuple[Row, Row] | None:
    located = {position: row for row in rows if (position := evidence.position(row))}
    if centre := middle(list(located)):
        for position, row in located.items():
            if centre.is_far_from(position):
                return row, located[centre]
    return None
