"""The first part of a snapshot: sessions, locks and connection limits."""

from dataclasses import dataclass, field

from dosa_bot.servers.perf.connections import Release
from dosa_bot.servers.perf.diagnosis.probes import Blindness
from dosa_bot.servers.perf.diagnosis.sessions import Commands, Session
from dosa_bot.servers.perf.diagnosis.waits import Wait


@dataclass(frozen=True, slots=True)
class ServerState:
    uptime_seconds: float | None = None
    is_standby: bool = False
    is_read_only: bool = False
    is_untracked: bool = False  # PostgreSQL then shows sessions, and nothing of what they do.
    database: str | None = None  # PostgreSQL's catalogues show one database only.
    other_databases: int = 0
    connections: int | None = None
    max_connections: int = 0
    max_user_connections: int = 0


@dataclass(frozen=True, slots=True)
class Limit:
    scope: str  # server, user or database
    name: str
    allowed: int


@dataclass(frozen=True, slots=True)
class Activity:
    release: Release
    commands: Commands
    server: ServerState = ServerState()
    sessions: dict[str, Session] = field(default_factory=dict)
    waits: dict[str, Wait] = field(default_factory=dict)
    limits: list[Limit] = field(default_factory=list)
    blind: dict[str, Blindness] = field(default_factory=dict)

    @property
    def clients(self) -> list[Session]:
        return [session for session in self.sessions.values() if session.is_client]

    def session(self, session_id: str) -> Session:
        """One that has gone, or is hidden, is known by its id alone."""
        return self.sessions.get(session_id) or Session(session_id, role="client")

    def counted_against(self, limit: Limit) -> list[Session]:
        connected = [
            each for each in self.sessions.values() if each.role in ("client", "dosa", "binlog dump")
        ]
        return [
            each for each in connected if limit.scope == "server" or getattr(each, limit.scope) == limit.name
        ]

    def used_of(self, limit: Limit) -> int:
        return (limit.scope == "server" and self.server.connections) or len(self.counted_against(limit))
