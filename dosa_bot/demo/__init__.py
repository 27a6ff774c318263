"""The demo: a throw-away PostgreSQL with a real incident on it."""
