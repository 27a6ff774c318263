"""A PostgreSQL connection that runs a batch in one round trip and one read-only transaction.

It drives libpq's pipeline through psycopg's `pq` layer, because psycopg's cursors cannot both pipeline and
stream. The extended protocol takes one statement a message. Every setting is local to the transaction, as
PgBouncer's transaction mode needs.
"""

import asyncio
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Self

import psycopg
from psycopg.pq import DiagnosticField, ExecStatus, TransactionStatus
from psycopg.pq.abc import PGresult

from dosa_bot.inventory import Address
from dosa_bot.servers.perf import failures
from dosa_bot.servers.perf.connections.statements import (
    APPLICATION_NAME,
    CONNECT_SECONDS,
    LARGEST_ROW_BYTES,
    Outcome,
    Release,
    Rows,
    RowTooLarge,
    Statement,
)

_LOCAL_SETTINGS = {
    "lock_timeout": "50ms",
    "idle_in_transaction_session_timeout": "10s",
    "standard_conforming_strings": "on",  # As the guard's parser reads them
    "jit": "off",
    "extra_float_digits": "1",
    "DateStyle": "ISO",
    "bytea_output": "hex",
}
_SETTINGS = "SELECT pg_catalog.set_config('statement_timeout', $1, true)" + "".join(
    f", pg_catalog.set_config('{name}', '{value}', true)" for name, value in _LOCAL_SETTINGS.items()
)
_ABOUT = "SELECT pg_catalog.pg_backend_pid(), pg_catalog.to_regproc('pg_catalog.aurora_version') IS NOT NULL"
# libpq does not say how much of a row it has read. The processor time that reading takes does: this is some
# tens of megabytes.
_LARGEST_ROW_CPU_SECONDS = 0.03
_CONNECT_FAILURES: list[tuple[str, type[failures.DatabaseFailure]]] = [
    ("too many (clients|connections)|connection slots|no more connections", failures.ConnectionsFull),
    ('database ".*" does not exist|no such database|permission denied for database', failures.NoSuchDatabase),
    ("authentication|pg_hba|password|role .* (does not|is not)|certificate|SSL", failures.LoginRefused),
    ("invalid .* (value|option)", failures.BadOption),
]


class PostgresConnection:
    release: Release

    def __init__(self, connection: psycopg.AsyncConnection[Any]) -> None:
        self._connection = connection
        self._wire = connection.pgconn
        self._wire.enter_pipeline_mode()
        self._is_running = False
        self._is_direct = False
        self._prepared: dict[str, bytes] = {}
        # One entry for each result still to come: the statement's place in the batch, or None for our own.
        self._awaited: list[int | None] = []

    @classmethod
    async def open(cls, address: Address, database: str | None) -> Self:
        options: dict[str, Any] = {"application_name": APPLICATION_NAME, **address.options}
        options |= {"host": address.host, "port": address.port, "user": address.user, "dbname": database}
        options |= {"password": address.password, "client_encoding": "UTF8"}
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                opened = await psycopg.AsyncConnection.connect(**options)
                connection = cls(opened)
                try:
                    await connection._identify()
                except BaseException:
                    await connection.close()
                    raise
        except TimeoutError:
            raise failures.Unreachable(reason=f"no answer in {CONNECT_SECONDS:g}s") from None
        except psycopg.Error as error:
            raise _connect_failure(str(error)) from None
        return connection

    async def _identify(self) -> None:
        self._send(_ABOUT, place=0)
        self._wire.pipeline_sync()
        outcomes: list[Outcome] = []
        await self._collect([Statement(_ABOUT)], CONNECT_SECONDS, outcomes.append)
        if not isinstance(outcomes[0], Rows):
            raise _connect_failure(str(outcomes[0].values.get("reason", outcomes[0])))
        [[pid, is_aurora]] = outcomes[0].rows
        # A pooler makes up the pid that it announces, and loses prepared statements.
        self._is_direct = pid == str(self._wire.backend_pid)
        self.release = Release("postgresql", divmod(self._wire.server_version, 10000), is_aurora == "t")

    @property
    def is_idle(self) -> bool:
        return not self._is_running and self._wire.transaction_status == TransactionStatus.IDLE

    async def run(
        self, statements: Sequence[Statement], seconds: float, deliver: Callable[[Outcome], None]
    ) -> None:
        self._is_running = True
        try:
            self._send("BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY")
            self._send(_SETTINGS, [str(max(int(seconds * 1000), 1))])
            if len(statements) > 1:
                self._send("SAVEPOINT dosa")
            for place, statement in enumerate(statements):
                if not statement.is_users:
                    self._send("SET LOCAL search_path = pg_catalog, pg_temp")
                for name, value in statement.settings:
                    self._send(f"SET LOCAL {name} = {value}")
                self._send(statement.sql, statement.values, place)
                # A failure skips everything up to the next sync. The rollback ends it, and frees the locks.
                self._wire.pipeline_sync()
                self._send("ROLLBACK" if place == len(statements) - 1 else "ROLLBACK TO dosa")
            self._wire.pipeline_sync()
            self._is_running = not await self._collect(statements, seconds, deliver)
        except psycopg.OperationalError as error:
            raise failures.ConnectionLost from error

    def _send(self, sql: str, values: Sequence[str] = (), place: int | None = None) -> None:
        bound = [value.encode() for value in values]
        if values and self._is_direct:
            if sql not in self._prepared:
                self._prepared[sql] = f"dosa_{len(self._prepared)}".encode()
                self._wire.send_prepare(self._prepared[sql], sql.encode())
                self._awaited.append(None)
            self._wire.send_query_prepared(self._prepared[sql], bound)
        else:
            self._wire.send_query_params(sql.encode(), bound)
        self._awaited.append(place)

    async def _collect(
        self, statements: Sequence[Statement], seconds: float, deliver: Callable[[Outcome], None]
    ) -> bool:
        """Read what was sent. False means that a result was abandoned, with the rest unread."""
        awaited, self._awaited = self._awaited, []
        for place in awaited:
            outcome = await self._read(None if place is None else statements[place], seconds)
            if place is None:
                if isinstance(outcome, failures.DatabaseFailure):
                    raise outcome
                continue
            deliver(outcome)
            if isinstance(outcome, Rows) and outcome.is_abandoned:
                return False
            await self._next_result()  # The sync
        if awaited[-1] is None:
            await self._next_result()
        return True

    async def _read(self, statement: Statement | None, seconds: float) -> Outcome:
        rows = Rows()
        failure = None
        if statement is not None and statement.is_users:
            self._wire.set_single_row_mode()
        try:
            while (
                result := await self._next_result(is_capped=bool(statement and statement.is_users))
            ) is not None:
                if result.status == ExecStatus.FATAL_ERROR:
                    failure = _statement_failure(result, seconds)
                    if isinstance(failure, failures.ConnectionLost):
                        raise failure
                elif statement is not None:
                    _take_rows(result, statement, rows)
                    # A result that came whole leaves nothing running.
                    rows.is_abandoned &= result.status == ExecStatus.SINGLE_TUPLE
                    if rows.is_abandoned:
                        break
        except RowTooLarge:
            rows.is_abandoned = True
        return failure or rows

    async def _next_result(self, is_capped: bool = False) -> PGresult | None:
        reading_seconds = 0.0
        while self._wire.is_busy():
            if is_capped and reading_seconds > _LARGEST_ROW_CPU_SECONDS:
                raise RowTooLarge
            await self._readable(or_writable=bool(self._wire.flush()))
            started = time.thread_time()
            self._wire.consume_input()
            reading_seconds += time.thread_time() - started
        return self._wire.get_result()

    async def _readable(self, or_writable: bool) -> None:
        loop, socket, ready = asyncio.get_running_loop(), self._wire.socket, asyncio.Event()
        loop.add_reader(socket, ready.set)
        if or_writable:
            loop.add_writer(socket, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(socket)
            if or_writable:
                loop.remove_writer(socket)

    async def abort(self, spare: asyncio.Lock) -> None:
        try:
            with suppress(psycopg.Error):
                await self._connection.cancel_safe(timeout=CONNECT_SECONDS)
        finally:
            await self.close()

    async def close(self) -> None:
        await self._connection.close()


connect = PostgresConnection.open


def _take_rows(result: PGresult, statement: Statement, rows: Rows) -> None:
    columns = range(result.nfields)
    rows.columns = rows.columns or [(result.fname(column) or b"").decode() for column in columns]
    for row in range(min(result.ntuples, statement.max_rows)):
        values = [result.get_value(row, column) for column in columns]
        if statement.is_users and sum(map(len, filter(None, values))) >= LARGEST_ROW_BYTES:
            raise RowTooLarge  # From a fast server it can arrive in one read.
        rows.take([None if value is None else value.decode(errors="replace") for value in values], statement)
    rows.seen += max(result.ntuples - statement.max_rows, 0)


def _statement_failure(result: PGresult, seconds: float) -> failures.DatabaseFailure:
    code, reason, hint, severity, position = (
        (result.error_field(field) or b"").decode(errors="replace")
        for field in (
            DiagnosticField.SQLSTATE,
            DiagnosticField.MESSAGE_PRIMARY,
            DiagnosticField.MESSAGE_HINT,
            DiagnosticField.SEVERITY_NONLOCALIZED,
            DiagnosticField.STATEMENT_POSITION,
        )
    )
    if not code or severity == "FATAL" or code.startswith("57P"):
        return failures.ConnectionLost()
    match code:
        case "57014" if "user request" not in reason:
            return failures.TimedOut(seconds=seconds)
        case "55P03":
            return failures.LockedOut()
        case "42501":
            return failures.Denied(reason=reason)
    # The detail, which quotes rows, is never read. A hint about a name is worth having.
    reason = f"{reason}. {hint}" if hint and code[:2] == "42" else reason
    return failures.Rejected(code=code, reason=reason, is_about_text=bool(position))


def _connect_failure(message: str) -> failures.DatabaseFailure:
    reason = re.sub(r"^.*(?:FATAL|failed): +", "", message.strip().partition("\n")[0])
    kind = next((kind for sign, kind in _CONNECT_FAILURES if re.search(sign, message)), failures.Unreachable)
    return kind(reason=reason)
