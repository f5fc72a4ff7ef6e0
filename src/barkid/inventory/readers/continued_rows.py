"""Rows of a hand-written sheet that leave out what the row above them says."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

from barkid.inventory.readers.sheets import Row

Groups: TypeAlias = Sequence[Sequence[Row]]
"""The rows of each tree, or of each empty plot."""


def filled_down(
    groups: Groups, rows: Sequence[Row], column: str, plot_column: str
) -> Groups | None:
    """Each group with the cell that was last written in `column`, among all the sheet's `rows`.

    None unless the column is plainly written only where it changes.
    """
    is_blank = [not any(row.text(column) for row in group) for group in groups]
    if not any(is_blank) or sum(is_blank) < len(groups) / 3 or not rows[0].text(column):
        return None
    cells = [(row.text(column), row.text(plot_column)) for row in rows]
    if any(upper[0] and upper == lower for upper, lower in pairwise(cells)):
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
