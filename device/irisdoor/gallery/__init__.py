"""The SQLite gallery: people, eyes, rights and the log."""
