"""One run of `identify` or `suggest`: from an inventory to a result for each tree or photo."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec

from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.frames import Table, as_tables
from barkid.inventory.options import Purpose, TableOptions
from barkid.inventory.position import FAR_FROM_PHOTOS
from barkid.inventory.read import read_photos, read_survey
from barkid.inventory.readers.bursts import DEFAULT_GAP_SECONDS, Burst
from barkid.inventory.readers.headers import ACCURACY
from barkid.inventory.trees import GROUPING, Inventory, Tree
from barkid.inventory.withholding import Withholder
from barkid.model.naming import DEFAULT_TOP, Namer
from barkid.model.results import Identification, Status
from barkid.model.runtime import Model, Prediction, to_result
from barkid.photos.photo import Photo
from barkid.progress import Progress
from barkid.survey import privacy
from barkid.survey.bursts import refine_bursts
from barkid.survey.judges import Judge, ModelJudge, SeenTree
from barkid.survey.name_source import NameSource
from barkid.survey.sources import PredictionSource, without_position
from barkid.survey.tree_results import TreeResult
from barkid.text import count, encodable, some

Positions = Literal["table", "photos", "none"]


@dataclass(frozen=True)
class SurveyOptions:
    """How photos become trees, and what their results hold."""

    trees: Table | Sequence[Table] | None = None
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
        return as_tables(self.trees)


class Survey:
    """Reads the inventory at once, and the photos only as their results are asked for.

    `judge` names the trees. `needs_trees` makes trees even if the options name none. `is_public`
    keeps back the user's own columns. `show_path` gives the path that results hold for a photo.
    A ready `inventory` is taken in place of reading `roots`, and a `source` of predictions in place
    of running the judge's model.
    """

    def __init__(
        self,
        roots: Sequence[Path],
        judge: Model | Judge,
        options: SurveyOptions,
        progress: Progress,
        *,
        needs_trees: bool,
        is_public: bool = False,
        show_path: Callable[[str], str] = str,
        inventory: Inventory | None = None,
        source: PredictionSource | None = None,
    ) -> None:
        if options.positions not in ("table", "photos", "none"):
            raise DataError(f"positions is table, photos or none, not {options.positions}.")
        self.roots, self.options, self.progress = roots, options, progress
        self._judge = ModelJudge(judge) if isinstance(judge, Model) else judge
        self.has_trees = needs_trees or bool(options.sources)
        self.withholder = Withholder() if options.positions == "none" else None
        inventory = self._judge.prepare(inventory or self._read())
        self.inventory = self._as_shared(inventory, is_public)
        self.name_source = self._name_source()
        self.namer = Namer(self.name_source, options.language, options.top)
        self.statuses: Counter[Status] = Counter()
        self._show_path = show_path
        self._source = source or self._judge.open_source(progress)
        self.unreadable = 0
        """How many of the photos so far were missing or could not be read."""

    @property
    def columns(self) -> list[str]:
        """Those of each tree's result, beside barkid's own."""
        trees = self.inventory.trees
        added = [GROUPING] * any(tree.grouping for tree in trees)
        added += [ACCURACY] * any(tree.position and tree.position.accuracy for tree in trees)
        return list(dict.fromkeys([*self.inventory.columns, *added]))

    def shown(self, photo: str) -> str:
        """The path of a photo, as the results hold it."""
        path = self._show_path(photo)
        return encodable(self.withholder.path(path, photo) if self.withholder else path)

    def photo_results(self) -> Iterator[Identification]:
        """For a survey without trees."""
        photos = self.inventory.loose_photos
        for photo, prediction in zip(photos, self._predict(photos, 0), strict=True):
            yield self._passed_on(to_result(self.shown(photo.path), prediction, self.namer))

    def tree_results(
        self, thumbnail_side: int = 0
    ) -> Iterator[tuple[Tree, TreeResult, list[Prediction]]]:
        """Each tree, with its result and what the model made of each of its photos.

        Bursts are split as they are read, so there may be more trees than `inventory` has.
        """
        columns, far = dict.fromkeys(self.columns, ""), []
        predictions = self._predict(self.inventory.photos, thumbnail_side)
        trees = self.inventory.trees
        seen: Iterator[SeenTree] = ((it, list(islice(predictions, len(it.photos)))) for it in trees)
        if any(isinstance(tree, Burst) for tree in trees):
            seen = refine_bursts(seen, self._judge.bark_changes())
        for tree, result, own in self._judge.results(seen, self.inventory, self.namer):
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
        self._source.close()

    def finish(self) -> None:
        """Call this once the output is whole."""
        self._source.finish()

    def _predict(self, photos: Sequence[Photo], thumbnail_side: int) -> Iterator[Prediction]:
        for prediction in self._source.predict(photos, thumbnail_side):
            self.unreadable += prediction.error is not None
            yield without_position(prediction) if self.withholder else prediction

    def _read(self) -> Inventory:
        options, progress = self.options, self.progress
        purpose = (
            Purpose.SURVEY if options.positions == "table" else Purpose.SURVEY_WITHOUT_POSITIONS
        )
        return (
            read_survey(self.roots, options.sources, options.table, purpose, options.gap, progress)
            if self.has_trees
            else read_photos(self.roots, progress)
        )

    def _as_shared(self, inventory: Inventory, is_public: bool) -> Inventory:
        if self.options.positions != "table":  # A ready inventory may have them.
            trees = [replace(it, position=None) if it.position else it for it in inventory.trees]
            inventory = replace(inventory, trees=trees)
        chosen = privacy.chosen_columns(inventory, self.options.keep_columns)
        if not (is_public or self.withholder):
            return inventory
        return privacy.for_sharing(
            inventory, chosen, withholds_positions=bool(self.withholder), progress=self.progress
        )

    def _name_source(self) -> NameSource:
        source = self._judge.name_source(self.inventory, self.options.language)
        if not (withholder := self.withholder):
            return source
        # A person's names become labels, and a person may type anything.
        labels = [
            msgspec.structs.replace(it, label=withholder.note(it.label)) for it in source.labels
        ]
        return replace(source, labels=labels)

    def _passed_on[R: (Identification, TreeResult)](self, result: R) -> R:
        self.statuses[result.status] += 1
        return privacy.without_positions(result, self.withholder) if self.withholder else result
