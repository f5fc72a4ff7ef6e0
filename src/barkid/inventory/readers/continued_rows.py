"""Rows of a hand-written sheet that leave out what the row above them says."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from barkid.inventory.readers.sheets import Row, filled_cells

type Groups = Sequence[Sequence[Row]]
"""The rows of each tree, or of each empty plot."""
_SHARE_OF_BLANKS = 1 / 3
"""Fewer blanks than this are more likely cells that were forgotten."""


def filled_down(
    groups: Groups, rows: Sequence[Row], column: str, plot_column: str
) -> Groups | None:
    """Each group with the cell that was last written in `column`, among all the sheet's `rows`.

    None unless the column is plainly written only where it changes.
    """
    cells = [(_written(group, column), _written(group, plot_column)) for group in groups]
    is_blank = [not cell for cell, _ in cells]
    is_repeated = any(upper[0] and upper == lower for upper, lower in pairwise(cells))
    has_many_blanks = any(is_blank) and sum(is_blank) >= _SHARE_OF_BLANKS * len(groups)
    if is_repeated or not (has_many_blanks and rows[0].text(column)):
        return None
    in_force, last = {}, ""
    for row in rows:
        last = row.text(column) or last
        in_force[row.line] = Row(row.sheet, row.line, {column: last})
    return [
        [*group, in_force[group[0].line]] if blank else group
        for group, blank in zip(groups, is_blank, strict=True)
    ]


def loose_stems(
    groups: Groups, rows: Sequence[Row], has_diameter: Callable[[Row], bool]
) -> Iterator[tuple[int, Row]]:
    """Each row that has a diameter but is in no group, after the index of the group above it."""
    group_at = {row.line: at for at, group in enumerate(groups) for row in group}
    above = None
    for row in rows:
        if row.line in group_at:
            above = group_at[row.line]
        elif above is not None and has_diameter(row):
            yield above, row


def _written(group: Sequence[Row], column: str) -> str:
    return next(iter(filled_cells(column, group)), "")
