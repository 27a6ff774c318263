"""Read-only, time-limited connections to PostgreSQL and MySQL."""

from dosa_bot.servers.perf.connections.pool import Database, Fleet
from dosa_bot.servers.perf.connections.statements import Outcome, Release, Rows, Statement

__all__ = ["Database", "Fleet", "Outcome", "Release", "Rows", "Statement"]
