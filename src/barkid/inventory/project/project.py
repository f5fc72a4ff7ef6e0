"""An open project: its records in memory, each change on the disk first, and undo."""

import os
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from barkid.errors import DataError
from barkid.inventory.project.database import Database
from barkid.inventory.project.records import PhotoRecord, Settings, TreeRecord
from barkid.text import encodable

SETTINGS_ID = 0
"""The one row of `records` that is not a tree."""

_PHOTO, _TREE, _SETTINGS = map(msgspec.json.Decoder, (PhotoRecord, TreeRecord, Settings))


@dataclass(frozen=True)
class Step:
    """One thing that a person did, which is undone as a whole."""

    description: str
    trees: Sequence[TreeRecord] = ()
    """New and changed ones."""
    removed: Collection[int] = ()
    settings: Settings | None = None


@dataclass(frozen=True)
class PastStep:
    """A step in the history."""

    id: int
    description: str


class Project:
    """Not safe for threads: `studio.workspace` holds the lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.trees: dict[int, TreeRecord] = {}
        self.photos: dict[int, PhotoRecord] = {}
        self.settings = Settings()
        self.revision = 0
        """Rises with each change since it was opened."""
        self._database = Database(path)
        try:
            self._load()
        except DataError:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def in_order(self) -> list[TreeRecord]:
        """Every tree, those that are left out too."""
        return sorted(self.trees.values(), key=lambda tree: tree.order)

    def in_survey(self) -> list[TreeRecord]:
        """The trees that count, in order."""
        return [tree for tree in self.in_order() if not tree.is_left_out]

    def photos_in_use(self) -> list[PhotoRecord]:
        """Those of the trees that count. `photos` also has those of an addition that was undone."""
        used = dict.fromkeys(it for tree in self.in_survey() for it in tree.photos)
        return [self.photos[it] for it in used]

    def title_of(self, tree: TreeRecord) -> str:
        """What a person knows a tree by: its tag, or else its first photo."""
        if tree.tag or not tree.photos:
            return tree.tag or f"tree {tree.id}"
        return encodable(Path(self.photos[tree.photos[0]].path).stem)

    def next_tree_id(self) -> int:
        """Higher than that of any tree there has been."""
        return int(self._database.rows("SELECT max(record) FROM changes")[0][0] or 0) + 1

    def take(self, step: Step) -> None:
        """Do it, and forget the steps that were undone."""
        after = _encoded(step)
        with self._database.transaction() as sql:
            _forget_undone_steps(sql)
            number = sql.execute("INSERT INTO steps VALUES (NULL, ?, 0)", [step.description])
            sql.executemany(
                "INSERT INTO changes VALUES (?1, ?2, (SELECT record FROM records WHERE id=?2), ?3)",
                [(number.lastrowid, id, record) for id, record in after.items()],
            )
            _write_records(sql, after)
        self._remember(after)

    def amend(self, replacements: Mapping[int, Sequence[TreeRecord]]) -> None:
        """Replace trees as if the step that last changed each had made its replacements.

        This is for barkid's own splitting of bursts, which is no step to be undone.
        """
        after: dict[int, str | None] = {}
        with self._database.transaction() as sql:
            for original, trees in replacements.items():
                records = _encoded(Step("", trees))
                step, could_be_redone = sql.execute(
                    "SELECT max(step) FILTER (WHERE NOT is_undone), max(is_undone) "
                    "FROM changes JOIN steps ON steps.id = step WHERE record = ?",
                    [original],
                ).fetchone()
                if could_be_redone:  # That would bring back the tree as it was before this.
                    _forget_undone_steps(sql)
                sql.executemany(
                    "INSERT INTO changes VALUES (?, ?, NULL, ?) "
                    "ON CONFLICT (record, step) DO UPDATE SET after = excluded.after",
                    [(step, id, record) for id, record in records.items()],
                )
                after |= records
            _write_records(sql, after)
        self._remember(after)

    def step_to_undo(self) -> PastStep | None:
        return self._past_step("WHERE NOT is_undone ORDER BY id DESC")

    def step_to_redo(self) -> PastStep | None:
        return self._past_step("WHERE is_undone ORDER BY id")

    def undo(self, step: PastStep) -> list[int]:
        """Take back `step_to_undo`. Gives the ids of the trees that it had changed."""
        return self._replay(step, "before", is_undone=True)

    def redo(self, step: PastStep) -> list[int]:
        """The same for `step_to_redo`."""
        return self._replay(step, "after", is_undone=False)

    def put_photos(
        self,
        photos: Sequence[PhotoRecord],
        features: Mapping[int, bytes] = {},
        thumbnails: Mapping[int, bytes] = {},
    ) -> None:
        """Store new or changed photos, with what was read from them."""
        rows = [
            (it.id, os.fsencode(it.path), _as_text(msgspec.structs.replace(it, path="")))
            for it in photos
        ]
        with self._database.transaction() as sql:
            sql.executemany("REPLACE INTO photos VALUES (?, ?, ?)", rows)
            sql.executemany("REPLACE INTO features VALUES (?, ?)", features.items())
            sql.executemany("REPLACE INTO thumbnails VALUES (?, ?)", thumbnails.items())
        self.photos |= {it.id: it for it in photos}
        self.revision += 1

    def features(self, photos: Sequence[int]) -> dict[int, bytes]:
        """Of those of `photos` that have been read."""
        query = "SELECT * FROM features WHERE photo IN (SELECT value FROM json_each(?))"
        return dict(self._database.rows(query, _as_text(photos)))

    def thumbnail(self, photo: int) -> bytes | None:
        rows = self._database.rows("SELECT jpeg FROM thumbnails WHERE photo = ?", photo)
        return rows[0][0] if rows else None

    def get(self, name: str) -> bytes | None:
        """A property: something that is kept, but is no step to be undone."""
        rows = self._database.rows("SELECT value FROM properties WHERE name = ?", name)
        return rows[0][0] if rows else None

    def put(self, properties: Mapping[str, bytes]) -> None:
        """Store properties, all or none."""
        with self._database.transaction() as sql:
            sql.executemany("REPLACE INTO properties VALUES (?, ?)", properties.items())
        self.revision += 1

    def _load(self) -> None:
        with self._database.snapshot():
            records = self._database.rows("SELECT id, record FROM records")
            photos = self._database.rows("SELECT id, path, record FROM photos")
        try:
            self._remember(dict(records))
            self.photos = {
                id: msgspec.structs.replace(_PHOTO.decode(record), path=os.fsdecode(path))
                for id, path, record in photos
            }
        except msgspec.DecodeError as error:
            raise DataError(f"The project {self.path} is damaged: {error}.") from error

    def _past_step(self, choice: str) -> PastStep | None:
        rows = self._database.rows(f"SELECT id, description FROM steps {choice} LIMIT 1")
        return PastStep(*rows[0]) if rows else None

    def _replay(self, step: PastStep, side: str, *, is_undone: bool) -> list[int]:
        with self._database.transaction() as sql:
            changes = sql.execute(f"SELECT record, {side} FROM changes WHERE step = ?", [step.id])
            records = dict(changes.fetchall())
            sql.execute("UPDATE steps SET is_undone = ? WHERE id = ?", [is_undone, step.id])
            _write_records(sql, records)
        self._remember(records)
        return [id for id in records if id != SETTINGS_ID]

    def _remember(self, records: Mapping[int, str | None]) -> None:
        for id, record in records.items():
            if id == SETTINGS_ID:
                self.settings = _SETTINGS.decode(record) if record else Settings()
            elif record:
                self.trees[id] = _TREE.decode(record)
            else:
                self.trees.pop(id, None)
        self.revision += 1


def _as_text(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _encoded(step: Step) -> dict[int, str | None]:
    """Each record's new text, or None for one that is removed."""
    records: dict[int, str | None] = dict.fromkeys(step.removed)
    records |= {tree.id: _as_text(tree) for tree in step.trees}
    if step.settings is not None:
        records[SETTINGS_ID] = _as_text(step.settings)
    return records


def _forget_undone_steps(sql: sqlite3.Connection) -> None:
    sql.execute("DELETE FROM changes WHERE step IN (SELECT id FROM steps WHERE is_undone)")
    sql.execute("DELETE FROM steps WHERE is_undone")


def _write_records(sql: sqlite3.Connection, records: Mapping[int, str | None]) -> None:
    kept = ((id, text) for id, text in records.items() if text)
    sql.executemany("REPLACE INTO records VALUES (?, ?)", kept)
    sql.executemany(
        "DELETE FROM records WHERE id = ?", ([id] for id, text in records.items() if not text)
    )
