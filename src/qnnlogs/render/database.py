"""Adds events to an SQLite file. docs/output.md describes its tables."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database

from qnnlogs.errors import QnnlogsError
from qnnlogs.report import Event

FORMAT = 1
WAIT_SECONDS = 120  # for other writers

_COLUMNS = {
    "id": str,
    "source": str,
    "line": int,
    "kind": str,
    "fields": str,
    "text": str,
    "time": str,
    "pid": int,
    "level": str,
    "component": str,
}


def add_events(path: Path, source: str, events: Iterable[Event]) -> int:
    """Returns how many were new. A row's id is a hash of its content, so adding a log again adds nothing."""
    try:
        with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as connection:
            database = Database(connection)
            _prepare(database, path)
            table = database.table("events")
            before = connection.total_changes
            table.insert_all((_row(source, event) for event in events), ignore=True, batch_size=90)
            return connection.total_changes - before
    except sqlite3.Error as error:
        raise QnnlogsError(f"cannot add events to {path}: {error}") from None


def _prepare(database: Database, path: Path) -> None:
    versions = database.table("qnnlogs_format")
    tables = database.table_names()
    if versions.name not in tables and "events" in tables:
        raise QnnlogsError(f"{path} already has a table `events` that qnnlogs did not make")
    # Each statement is safe to repeat, since several writers may be making the file at once.
    with database.conn:
        database.execute(database.create_table_sql(versions.name, {"version": int}, if_not_exists=True))
        database.execute(
            f"insert into {versions.name} select ? where not exists (select 1 from {versions.name})", [FORMAT]
        )
    if (version := next(versions.rows, {}).get("version")) != FORMAT:
        raise QnnlogsError(
            f"{path} has format {version}, and this qnnlogs writes format {FORMAT}; upgrade qnnlogs"
        )
    database.execute(database.create_table_sql("events", _COLUMNS, pk="id", if_not_exists=True))
    database.table("events").create_index(["source", "line"], if_not_exists=True)


def _row(source: str, event: Event) -> dict[str, object]:
    fields = json.dumps(event.fields, sort_keys=True, ensure_ascii=False)
    content = json.dumps([source, event.line, event.kind, fields, event.text])
    row_id = hashlib.sha256(content.encode()).hexdigest()[:32]
    return event.model_dump() | {"id": row_id, "source": source, "fields": fields}
