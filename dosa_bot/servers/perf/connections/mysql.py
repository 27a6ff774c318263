"""A MySQL or MariaDB connection on which every transaction is read only and every result is streamed."""

import asyncio
import re
import secrets
import ssl
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Self

import asyncmy
from asyncmy.constants import CLIENT, FIELD_TYPE
from asyncmy.cursors import SSCursor

from dosa_bot.inventory import Address
from dosa_bot.servers.perf import failures
from dosa_bot.servers.perf.connections.mysql_tls import read_tls_options
from dosa_bot.servers.perf.connections.statements import (
    APPLICATION_NAME,
    CONNECT_SECONDS,
    LARGEST_ROW_BYTES,
    STATEMENT_SECONDS,
    Outcome,
    Release,
    Rows,
    RowTooLarge,
    Statement,
)
from dosa_bot.servers.perf.quoting import literal

# The guard reads quotes and backslashes the default way. With IGNORE_SPACE, `count (` is still COUNT.
# The server's own mode decides whether `||` joins texts or means OR.
_SETTINGS = (
    "SET NAMES utf8mb4, SESSION sql_mode = "
    "IF(find_in_set('PIPES_AS_CONCAT', @@sql_mode), 'IGNORE_SPACE,PIPES_AS_CONCAT', 'IGNORE_SPACE'), "
    "lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, autocommit = 1, completion_type = 0, "
    "group_concat_max_len = 65536, sql_select_limit = 18446744073709551615"
)
_MYSQL_SETTINGS = (
    f", max_execution_time = {STATEMENT_SECONDS * 1000:.0f}, information_schema_stats_expiry = 0"
)
_MARIADB_SETTINGS = f", max_statement_time = {STATEMENT_SECONDS}"
_SESSIONS = "SELECT id, user, host FROM information_schema.processlist WHERE "
_BINARY_CHARSET = 63
_BYTE_TYPES = {FIELD_TYPE.BIT, *range(FIELD_TYPE.TINY_BLOB, FIELD_TYPE.GEOMETRY + 1), FIELD_TYPE.VARCHAR}
_CONNECT_FAILURES: dict[int, type[failures.DatabaseFailure]] = {
    **dict.fromkeys((1040, 1203, 1226), failures.ConnectionsFull),
    **dict.fromkeys((1044, 1049, 1102), failures.NoSuchDatabase),
    **dict.fromkeys(
        (1045, 1129, 1130, 1524, 1698, 1820, 1862, 2026, 3118, 3159, 4151), failures.LoginRefused
    ),
}
_LOST = {0, 1053, 1927, 2006, 2013, 2014, 2055, 4031}
_DENIED = {1044, 1142, 1143, 1227, 1345, 1370}


class _Wire(asyncmy.Connection):
    """Three things that the driver has no option for."""

    is_tls_optional = False
    _client_flag: int
    _ssl_context: ssl.SSLContext | None

    async def _get_server_information(self) -> None:
        await super()._get_server_information()  # type: ignore[misc]
        self._client_flag &= ~CLIENT.MULTI_STATEMENTS
        if self._ssl_context and not self.server_capabilities & CLIENT.SSL:  # type: ignore[attr-defined]
            if not self.is_tls_optional:
                raise asyncmy.errors.OperationalError(2026, "the URL requires TLS, which the server lacks")
            self._client_flag &= ~CLIENT.SSL
            self._ssl_context = None

    async def _fill_buffer(self, need: int) -> None:
        if need >= LARGEST_ROW_BYTES:
            raise RowTooLarge
        await super()._fill_buffer(need)  # type: ignore[misc]


class MysqlConnection:
    release: Release

    def __init__(self, address: Address, wire: Any) -> None:
        self._address = address
        self._wire = wire
        self._is_running = False
        self._tag = f"/* {APPLICATION_NAME} {secrets.token_hex(8)} */"
        self._is_mine = f"info LIKE '{self._tag}%'"

    @classmethod
    async def open(cls, address: Address, database: str | None) -> Self:
        tls = await asyncio.to_thread(read_tls_options, address.options)
        wire = _Wire(  # type: ignore[no-untyped-call]
            host=address.host,
            port=address.port,
            unix_socket=address.host if address.host.startswith("/") else None,
            user=address.user,
            password=(address.password or "").encode(),
            database=database,
            charset="utf8mb4",
            use_unicode=False,
            conv={},
            autocommit=None,
            program_name=APPLICATION_NAME,
            ssl=tls.context,
            allow_public_key_retrieval=True,
        )
        wire.is_tls_optional = tls.is_optional
        connection = cls(address, wire)
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await wire.connect()
                await connection._prepare()
        except BaseException as error:
            wire.close()
            if isinstance(error, TimeoutError):
                raise failures.Unreachable(reason=f"no answer in {CONNECT_SECONDS:g}s") from None
            if isinstance(error, asyncmy.errors.Error | OSError):
                raise _connect_failure(error) from None
            raise
        return connection

    async def _prepare(self) -> None:
        banner = self._wire.get_server_info().removeprefix("5.5.5-")
        is_mariadb = "mariadb" in banner.lower()
        version = tuple(map(int, re.findall(r"\d+", banner)[:3]))
        if version < (8,):
            raise failures.Unreachable(reason=f"it is MySQL {banner}, and Dosa needs 8.0 or later")
        # READ COMMITTED keeps no snapshot, and under SERIALIZABLE a plain SELECT would lock rows.
        await self._wire.query("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY")
        await self._wire.query(_SETTINGS + (_MARIADB_SETTINGS if is_mariadb else _MYSQL_SETTINGS))
        aurora = await self._fetch(Statement("SHOW GLOBAL VARIABLES LIKE 'aurora\\_version'"))
        self.release = Release("mariadb" if is_mariadb else "mysql", version, bool(aurora.rows))
        # Inside a stored function a session shows that function's statement, without the tag. An id alone
        # will not do: behind a balancer or after a restart it may be someone else's, and a proxy makes it up.
        for session, user, host in (await self._fetch(Statement(f"{_SESSIONS} id = connection_id()"))).rows:
            if session == str(self._wire.thread_id()):
                login = f"user = {literal(user, 'mysql')} AND host = {literal(host, 'mysql')}"
                self._is_mine += f" OR (id = {session} AND {login})"

    @property
    def is_idle(self) -> bool:
        return not self._is_running and bool(self._wire.connected)

    async def run(
        self, statements: Sequence[Statement], seconds: float, deliver: Callable[[Outcome], None]
    ) -> None:
        self._is_running = True
        try:
            for statement in statements:
                if statement.is_users:
                    await self._wire.query("START TRANSACTION READ ONLY")
                outcome = await self._attempt(statement)
                deliver(outcome)
                if isinstance(outcome, Rows) and outcome.is_abandoned:
                    return
                if statement.is_users:
                    await self._wire.query("ROLLBACK")
        except (asyncmy.errors.Error, OSError) as error:
            raise failures.ConnectionLost from error
        self._is_running = False

    async def _attempt(self, statement: Statement) -> Outcome:
        clock = asyncio.get_running_loop().time
        started = clock()
        try:
            rows = await self._fetch(statement)
        except asyncmy.errors.Error as error:
            code, reason = _code_and_reason(error)
            if code in _LOST or not self._wire.connected:
                raise
            return _statement_failure(code, reason)
        # Some functions answer the time limit by returning a value, as if they had succeeded.
        return (
            failures.TimedOut(seconds=STATEMENT_SECONDS) if clock() - started >= STATEMENT_SECONDS else rows
        )

    async def _fetch(self, statement: Statement) -> Rows:
        cursor = self._wire.cursor(SSCursor)
        await cursor.execute(f"{self._tag} {statement.sql}")
        rows = Rows()
        if not cursor.description:
            return rows
        result = self._wire._result
        rows.columns = [_text(field.name) for field in result.fields]
        is_binary = [
            each.charsetnr == _BINARY_CHARSET and each.type_code in _BYTE_TYPES for each in result.fields
        ]
        try:
            while not rows.is_abandoned and (
                batch := await cursor.fetchmany(1 if statement.is_users else 500)
            ):
                for row in batch:
                    rows.take(list(map(_cell, row, is_binary)), statement)
        except RowTooLarge:
            rows.is_abandoned = True
        if rows.is_abandoned:
            self._wire.close()  # At once, or the driver would buffer all that still comes.
        elif statement.is_users and result.warning_count:
            warnings = await self._fetch(Statement("SHOW WARNINGS LIMIT 5"))
            rows.warnings = [f"{level} {code}: {message}" for level, code, message in warnings.rows]
        return rows

    async def abort(self, spare: asyncio.Lock) -> None:
        self._wire.close()
        with suppress(failures.DatabaseFailure, asyncmy.errors.Error, OSError):
            async with spare, asyncio.timeout(CONNECT_SECONDS):
                canceller = await self.open(self._address, None)
                try:
                    for session, *_ in (await canceller._fetch(Statement(_SESSIONS + self._is_mine))).rows:
                        await canceller._wire.query(f"KILL {session}")
                finally:
                    await canceller.close()

    async def close(self) -> None:
        try:
            with suppress(asyncmy.errors.Error, OSError):
                async with asyncio.timeout(1):
                    await self._wire.ensure_closed()
        finally:
            self._wire.close()


connect = MysqlConnection.open


def _text(value: bytes | str) -> str:
    return value if isinstance(value, str) else value.decode(errors="replace")


def _cell(value: bytes | None, is_binary: bool) -> str | None:
    if value is None:
        return None
    return f"0x{value.hex().upper()}" if is_binary else value.decode(errors="replace")


def _code_and_reason(error: BaseException) -> tuple[int, str]:
    return (
        (error.args[0], str(error.args[-1]))
        if error.args and isinstance(error.args[0], int)
        else (0, str(error))
    )


def _statement_failure(code: int, reason: str) -> failures.DatabaseFailure:
    if code in (1969, 3024):
        return failures.TimedOut(seconds=STATEMENT_SECONDS)
    if code == 1205:
        return failures.LockedOut()
    return failures.Denied(reason=reason) if code in _DENIED else failures.Rejected(code=code, reason=reason)


def _connect_failure(error: BaseException) -> failures.DatabaseFailure:
    code, reason = _code_and_reason(error)
    kind = (
        failures.LoginRefused
        if "CERTIFICATE" in reason
        else _CONNECT_FAILURES.get(code, failures.Unreachable)
    )
    return kind(reason=reason)
