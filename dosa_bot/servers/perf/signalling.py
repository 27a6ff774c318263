"""Tells a session from any later one with its id, and signals it only while it is still that one.

This SQL is Dosa's own and takes no text from a user. The guard refuses all of it in anyone else's.
"""

import asyncio
import secrets

from pydantic import BaseModel, ConfigDict, PositiveInt

from dosa_bot.servers.perf.connections import Database, Rows, Statement
from dosa_bot.servers.perf.failures import DatabaseFailure
from dosa_bot.servers.perf.quoting import literal

# InnoDB refreshes its list of transactions only once nobody has read it for 0.1 s.
_INNODB_CACHE_SECONDS = 0.105
# MySQL gives ages in whole seconds, so a moment worked out from one wobbles.
_WOBBLE_SECONDS = 1

_POSTGRESQL = """
SELECT pid AS id,
       concat_ws(' ', extract(epoch FROM backend_start), usesysid, datid) AS login,
       -- Outside a transaction, or in an aborted one, any statement since makes it other work.
       coalesce(extract(epoch FROM xact_start)::text, 'since ' || extract(epoch FROM state_change)) AS work,
       CASE WHEN state = 'active' THEN extract(epoch FROM query_start)::text ELSE '' END AS statement
FROM pg_stat_activity
WHERE pid = {id} AND pid <> pg_backend_pid() AND backend_type = 'client backend' AND state IS NOT NULL
"""
# Ids repeat after a restart, and on each server behind a balancer.
_MYSQL = """
SELECT p.id, hex(concat_ws(' ', @@hostname, @@port, @@server_id, p.user, p.host)) AS login,
       coalesce((SELECT concat(trx_id, ' ', trx_started) FROM information_schema.innodb_trx
                 WHERE trx_mysql_thread_id = p.id LIMIT 1), '') AS work,
       coalesce(CAST(crc32(p.info) AS char), '') AS statement,
       unix_timestamp() - p.time AS since,
       unix_timestamp() - (SELECT CAST(variable_value AS signed) FROM {status}.global_status
                           WHERE variable_name = 'Uptime') AS booted
FROM information_schema.processlist p
WHERE p.id = {id} AND p.id <> connection_id() AND p.command <> 'Killed'
"""


class Identity(BaseModel):
    """Its texts are only compared."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    id: PositiveInt
    login: str
    work: str  # Its transaction
    statement: str  # Empty when it runs none
    since: int = 0  # MySQL: when its state last changed
    booted: int = 0  # MySQL

    def is_same_session(self, other: "Identity | None") -> bool:
        return other is not None and other.login == self.login and _are_near(other.booted, self.booted)

    def runs_same_statement(self, other: "Identity | None") -> bool:
        return other is not None and other.statement == self.statement and _are_near(other.since, self.since)


def _are_near(one: int, other: int) -> bool:
    return abs(one - other) <= _WOBBLE_SECONDS


async def identify(database: Database, session_id: int) -> Identity | None:
    """None when there is no such client, or the account may not see it."""
    [outcome] = await database.run([Statement(await _identifying(database, session_id))], is_urgent=True)
    if isinstance(outcome, DatabaseFailure):
        raise outcome
    return next(map(Identity.model_validate, outcome.records()), None)


async def signal(database: Database, seen: Identity, only_cancel: bool, is_rds: bool) -> bool:
    """End the session or cancel its statement. False, with nothing done, if it is no longer as seen."""
    compared = ["login", "work", *(["statement"] if only_cancel else [])]
    same = " AND ".join(f"{name} = {literal(getattr(seen, name), database.engine)}" for name in compared)
    matching = f"FROM ({await _identifying(database, seen.id)}) AS seen WHERE {same}"
    if database.engine == "mysql":
        return await _kill(database, seen, matching, only_cancel, is_rds)
    function = "pg_cancel_backend" if only_cancel else "pg_terminate_backend"
    [outcome] = await database.run([Statement(f"SELECT {function}(id) {matching}")], is_urgent=True)
    if isinstance(outcome, DatabaseFailure):
        raise outcome
    return outcome.rows == [["t"]]


async def _identifying(database: Database, session_id: int) -> str:
    if database.engine == "postgresql":
        return _POSTGRESQL.format(id=session_id)
    is_mariadb = (await database.release()).flavor == "mariadb"
    await asyncio.sleep(_INNODB_CACHE_SECONDS)
    return _MYSQL.format(id=session_id, status="information_schema" if is_mariadb else "performance_schema")


async def _kill(database: Database, seen: Identity, matching: str, only_cancel: bool, is_rds: bool) -> bool:
    """KILL takes no condition, so its target is a variable that only the check on the same connection sets."""
    nonce = secrets.token_hex(8)
    target = f"@dosa_{nonce}"
    has_not_moved = f"abs(since - {seen.since}) <= {_WOBBLE_SECONDS}"
    # A busy monitor keeps InnoDB's list stale. It is fresh if it shows this very statement.
    is_fresh = (
        "EXISTS (SELECT 1 FROM information_schema.innodb_trx "
        f"WHERE trx_mysql_thread_id = connection_id() AND trx_query LIKE '%{nonce}%')"
    )
    is_same_work = has_not_moved if only_cancel or not seen.work else f"({has_not_moved} OR {is_fresh})"
    kill = f"KILL {'QUERY ' * only_cancel}{target}"
    procedure = f"CALL mysql.rds_kill{'_query' * only_cancel}({target})"
    statements = [
        "START TRANSACTION WITH CONSISTENT SNAPSHOT",
        f"SET {target} = (SELECT id {matching} "
        f"AND abs(booted - {seen.booted}) <= {_WOBBLE_SECONDS} AND {is_same_work})",
        "ROLLBACK",
        procedure if is_rds else kill,
        f"SELECT {target}",
    ]
    _, checked, _, killed, chosen = await database.run(list(map(Statement, statements)), is_urgent=True)
    if isinstance(killed, Rows) and isinstance(chosen, Rows):
        return chosen.rows != [[None]]
    if isinstance(checked, Rows) and isinstance(chosen, Rows) and chosen.rows == [[None]]:
        return False
    raise next(each for each in (checked, killed, chosen) if isinstance(each, DatabaseFailure))
