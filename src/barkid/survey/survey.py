"""One run of `identify`: from paths to an inventory, and on to a result for each tree or photo."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec

from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.options import Purpose, TableOptions
from barkid.inventory.position import FAR_FROM_PHOTOS
from barkid.inventory.read import read_photos, read_survey
from barkid.inventory.readers.bursts import DEFAULT_GAP_SECONDS
from barkid.inventory.readers.headers import ACCURACY
from barkid.inventory.trees import GROUPING, Inventory, Tree
from barkid.inventory.withholding import Withholder
from barkid.model.naming import DEFAULT_TOP, Namer
from barkid.model.results import Identification, Status
from barkid.model.runtime import Model, Prediction, to_result
from barkid.progress import Progress
from barkid.survey import privacy
from barkid.survey.journal import JournalledModel
from barkid.survey.tree_results import TreeJudge, TreeResult
from barkid.text import count, encodable, some

Positions = Literal["table", "photos", "none"]


@dataclass(frozen=True)
class SurveyOptions:
    """How photos become trees, and what their results hold."""

    trees: PathLike | Sequence[PathLike] | None = None
    """`folders`, `bursts` or a table, or a list of those. With None, a row is a photo."""
    table: TableOptions = field(default_factory=TableOptions)
    gap: float = DEFAULT_GAP_SECONDS
    positions: Positions = "table"
    """`table` falls back on the photos; `none` leaves positions out of every output."""
    top: int = DEFAULT_TOP
    language: str | None = None
    keep_columns: Sequence[str] = ()
    """A table's columns to keep in a Darwin Core Archive, or with positions of `none`."""
    plot_area: float | None = None
    """In square metres, for each plot whose area no table gives."""

    @property
    def sources(self) -> list[PathLike]:
        """`trees`, as a list."""
        if isinstance(self.trees, str | os.PathLike):
            return [self.trees] if self.trees else []
        return list(self.trees or ())


class Survey:
    """Reads the inventory at once, and the photos only as their results are asked for.

    `needs_trees` makes trees even if the options name none. `is_public` keeps back the user's own
    columns. `show_path` gives the path that results hold for a photo.
    """

    def __init__(
        self,
        roots: Sequence[Path],
        model: Model,
        options: SurveyOptions,
        progress: Progress,
        *,
        needs_trees: bool,
        is_public: bool = False,
        show_path: Callable[[str], str] = str,
    ) -> None:
        if options.positions not in ("table", "photos", "none"):
            raise DataError(f"positions is table, photos or none, not {options.positions}.")
        self.roots, self.model, self.options, self.progress = roots, model, options, progress
        self.namer = Namer(model.card, options.language, options.top)
        self.has_trees = needs_trees or bool(options.sources)
        self.withholder = Withholder() if options.positions == "none" else None
        self.inventory = self._read(is_public)
        self.statuses: Counter[Status] = Counter()
        self._show_path = show_path
        self._journal = JournalledModel(
            model, roots, progress, positions=not self.withholder, embeddings=self.has_trees
        )

    @property
    def columns(self) -> list[str]:
        """Those of each tree's result, beside barkid's own."""
        trees = self.inventory.trees
        added = [GROUPING] * any(tree.grouping for tree in trees)
        added += [ACCURACY] * any(tree.position and tree.position.accuracy for tree in trees)
        return list(dict.fromkeys([*self.inventory.columns, *added]))

    @property
    def unreadable(self) -> int:
        """How many of the photos so far were missing or could not be read."""
        return self._journal.failures

    def shown(self, photo: str) -> str:
        """The path of a photo, as the results hold it."""
        path = self._show_path(photo)
        return encodable(self.withholder.path(path, photo) if self.withholder else path)

    def photo_results(self) -> Iterator[Identification]:
        """For a survey without trees."""
        photos = self.inventory.loose_photos
        for photo, prediction in zip(photos, self._journal.predict(photos), strict=True):
            yield self._passed_on(to_result(self.shown(photo.path), prediction, self.namer))

    def tree_results(
        self, thumbnail_side: int = 0
    ) -> Iterator[tuple[Tree, TreeResult, list[Prediction]]]:
        """Each tree, with its result and what the model made of each of its photos."""
        judge, columns, far = TreeJudge(self.model, self.namer), dict.fromkeys(self.columns, ""), []
        predictions = self._journal.predict(self.inventory.photos, thumbnail_side)
        for tree in self.inventory.trees:
            result = judge.judge(tree, own := list(islice(predictions, len(tree.photos))))
            paths = [self.shown(photo.path) for photo in tree.photos]
            result = msgspec.structs.replace(result, photos=paths, columns=columns | result.columns)
            far += [tree.name] * any(it.startswith(FAR_FROM_PHOTOS) for it in result.warnings)
            yield tree, self._passed_on(result), own
        if far:
            self.progress.notice(
                f"For {count(len(far), 'tree')}, {FAR_FROM_PHOTOS}: {some(far)}. Check them, or "
                "give --ignore-table-positions to use the photos' own."
            )

    def close(self) -> None:
        """Stop reading photos, and keep those that are done for a later run."""
        self._journal.close()

    def finish(self) -> None:
        """Call this once the output is whole, and the run will not need resuming."""
        self._journal.finish()

    def _read(self, is_public: bool) -> Inventory:
        options, progress = self.options, self.progress
        purpose = (
            Purpose.SURVEY if options.positions == "table" else Purpose.SURVEY_WITHOUT_POSITIONS
        )
        inventory = (
            read_survey(self.roots, options.sources, options.table, purpose, options.gap, progress)
            if self.has_trees
            else read_photos(self.roots, progress)
        )
        chosen = privacy.chosen_columns(inventory, options.keep_columns)
        if not (is_public or self.withholder):
            return inventory
        return privacy.for_sharing(
            inventory, chosen, withholds_positions=bool(self.withholder), progress=progress
        )

    def _passed_on(self, result: privacy.R) -> privacy.R:
        self.statuses[result.status] += 1
        return privacy.without_positions(result, self.withholder) if self.withholder else result
