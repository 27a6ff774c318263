"""A session as both engines show it, and how one is named and ended."""

import re
from dataclasses import dataclass

from dosa_bot.inventory import Engine
from dosa_bot.language import Words
from dosa_bot.servers.perf.quoting import literal
from dosa_bot.units import duration

_DDL = re.compile(
    r"(alter|create|drop|truncate|rename|reindex|cluster|vacuum|analyze|optimize|refresh)\b", re.I
)
_BACKUP_PROGRAMS = re.compile(
    r"pg_dump|pgbackrest|barman|mysql[dp]ump|mariadb-dump|mydumper|(xtra|maria)backup", re.I
)
_AWAITING_REPLICA = ("IPC:SyncRep", "Waiting for semi-sync ACK")
_NAME = r'(?:"[^"]+"|`[^`]+`|[\w$]+)'
_TABLE = re.compile(rf"\b(?:update|into|from|table)\s+(?:only\s+)?({_NAME}(?:\s?\.\s?{_NAME})?)", re.I)
_SESSION = Words(ko="세션 {id}", en="session {id}")
_PREPARED = Words(ko="준비된 트랜잭션 {id}", en="prepared transaction {id}")
_IDLE_IN_TRANSACTION = Words(
    ko="트랜잭션 시작 후 {open}, {idle}째 유휴", en="transaction open {open}, idle for {idle}"
)
_ACTIVE_IN_TRANSACTION = Words(
    ko="트랜잭션 시작 후 {open}, {idle}째 실행 중", en="transaction open {open}, running for {idle}"
)
_IDLE = Words(ko="{idle}째 유휴", en="idle for {idle}")
_ACTIVE = Words(ko="{idle}째 실행 중", en="running for {idle}")
_AWAITS_COMMIT = Words(ko="{open}째 커밋 대기", en="awaiting its commit for {open}")
_UNSEEN = Words(ko="상태를 볼 수 없음", en="state not visible")
_SERVERS_OWN = Words(ko="서버 내부 프로세스", en="one of the server's own processes")
_RUNNING = Words(ko="실행 중인 SQL: {sql}", en="Running: {sql}")
_LAST_RAN = Words(ko="마지막 SQL: {sql}", en="Last statement: {sql}")


@dataclass(frozen=True, slots=True)
class Session:
    id: str  # A prepared transaction's is its name.
    role: str = "system"  # client, prepared, dosa, or the server's word for one of its own
    user: str | None = None
    application: str | None = None
    host: str | None = None
    database: str | None = None
    state: str | None = None  # active or idle; None when the account may not see it
    wait: str | None = None
    state_seconds: float = 0
    transaction_seconds: float | None = None
    has_written: bool = False
    rows_written: int | None = None  # MySQL
    snapshot_age: int | None = None  # None when it holds back no cleanup; in transactions on PostgreSQL
    statement: str = ""  # Masked
    xid: str | None = None  # MySQL: a prepared transaction's name as XA ROLLBACK takes it

    @property
    def is_client(self) -> bool:
        return self.role == "client"

    @property
    def is_ddl(self) -> bool:
        return bool(_DDL.match(self.statement))

    @property
    def is_servers_own(self) -> bool:
        """Such as autovacuum, WAL replay or a replica's applier."""
        return self.role not in ("client", "prepared", "dosa")

    @property
    def is_backup(self) -> bool:
        return bool(_BACKUP_PROGRAMS.match(self.application or ""))

    @property
    def awaits_replica(self) -> bool:
        return (self.wait or "").startswith(_AWAITING_REPLICA)

    @property
    def client_name(self) -> str:
        return shorten(self.application or self.user or self.role, 64)

    @property
    def client(self) -> str:
        """Such as `shop-api (app@10.0.3.7)`."""
        login = shorten("@".join(filter(None, (self.user, self.host))), 100)
        return f"{self.client_name} ({login})" if self.application and login else login or self.client_name

    @property
    def label(self) -> Words:
        return (_PREPARED if self.role == "prepared" else _SESSION).fill(id=shorten(self.id, 200))

    @property
    def doing(self) -> Words:
        if self.state is None:
            return _SERVERS_OWN if self.is_servers_own else _UNSEEN
        if self.role == "prepared":
            words = _AWAITS_COMMIT
        elif self.transaction_seconds is None:
            words = _IDLE if self.state == "idle" else _ACTIVE
        else:
            words = _IDLE_IN_TRANSACTION if self.state == "idle" else _ACTIVE_IN_TRANSACTION
        return words.fill(open=duration(self.transaction_seconds or 0), idle=duration(self.state_seconds))

    @property
    def statement_lines(self) -> list[Words]:
        words = _RUNNING if self.state == "active" else _LAST_RAN
        return [words.fill(sql=shorten(self.statement))] if self.statement else []


@dataclass(frozen=True, slots=True)
class Commands:
    engine: Engine
    is_rds: bool  # Its administrator may not KILL, and has procedures for that.

    def end(self, session: Session) -> str | None:
        if session.role == "prepared" and self.engine == "postgresql":
            return f"ROLLBACK PREPARED {literal(session.id, self.engine)};"
        if session.role == "prepared":
            return f"XA ROLLBACK {session.xid};" if session.xid else "XA RECOVER;"
        if not (session.is_client and session.id.isdecimal()):
            return None
        if self.engine == "postgresql":
            return f"SELECT pg_terminate_backend({session.id});"
        return f"CALL mysql.rds_kill({session.id});" if self.is_rds else f"KILL {session.id};"

    def cancel(self, session: Session) -> str:
        if self.engine == "postgresql":
            return f"SELECT pg_cancel_backend({session.id});"
        return f"CALL mysql.rds_kill_query({session.id});" if self.is_rds else f"KILL QUERY {session.id};"


def table_in(statement: str) -> str | None:
    """The first table that a statement names, for where the server's lock views do not say."""
    found = _TABLE.search(statement)
    return found and re.sub(r'["`]|\s(?=\.)|(?<=\.)\s', "", found[1])


def shape_of(masked: str) -> str:
    """Alike for a statement as a session ran it and as the statistics normalise it."""
    return re.sub(r"\$\d+|[\W_]", "", masked.lower())[:300]


def shorten(text: str, length: int = 200) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
