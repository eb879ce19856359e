"""The tables, as migrations. Only imported when one is due, because sqlite-utils loads NumPy."""

import sqlite3

from sqlite_utils import Database, Migrations

migrations = Migrations("gallery")


@migrations()
def first_tables(db: Database) -> None:
    """See docs/storage.md."""
    db.table("root").create({"id": int, "revision": int, "sealed": bytes}, pk="id")
    db.table("records").create({"id": str, "sealed": bytes}, pk="id")
    for name in ("strips", "templates"):
        db.table(name).create({"person": str, "eye": int, "sealed": bytes}, pk=("person", "eye"))
    db.table("notes").create({"key": str, "value": str}, pk="key")
    db.table("log_counters").create({"origin": str, "counter": int}, pk="origin")
    # AUTOINCREMENT, so that a follower misses nothing when the newest rows are trimmed.
    db.execute(
        """CREATE TABLE log (
            id INTEGER PRIMARY KEY AUTOINCREMENT, origin TEXT, counter INTEGER, door TEXT,
            time REAL, event TEXT, person TEXT, reason TEXT, actor TEXT, note TEXT,
            distance REAL, clock_doubtful INTEGER, mac BLOB)"""
    )
    db.table("log").create_index(["origin", "counter"], unique=True)
    for columns in (["time"], ["person", "time"], ["event", "time"], ["door", "time"]):
        db.table("log").create_index(columns)
    db.execute("CREATE INDEX idx_log_typed ON log (id) WHERE note IS NOT NULL OR actor IS NOT NULL")


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """Bring the tables up to date, inside the caller's transaction."""
    migrations.apply(Database(connection, execute_plugins=False))
    connection.execute(f"PRAGMA user_version = {version}")
