"""Snapshots put together by hand, for the rules to judge."""

from dataclasses import fields

from dosa_bot.inventory import parse_inventory
from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.perf.connections import Release
from dosa_bot.servers.perf.diagnosis.activity import Activity, ServerState
from dosa_bot.servers.perf.diagnosis.catalogue import Catalogue, Index, TableStats
from dosa_bot.servers.perf.diagnosis.replication import Replication
from dosa_bot.servers.perf.diagnosis.sessions import Commands, Session
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.servers.perf.diagnosis.waits import Wait
from dosa_bot.servers.perf.diagnosis.workload import Counters, Scan, StatementLoad, Usage, Workload
from dosa_bot.servers.perf.tuning.catalogue import KnownTable
from dosa_bot.servers.perf.tuning.indexing import Index as KnownIndex
from dosa_bot.servers.perf.tuning.indexing import TableShape, judge
from dosa_bot.servers.perf.tuning.predicates import read_predicates

LIMITS = Thresholds()
MB, YEAR = 1 << 20, 365 * 86400
LOOKUP = "SELECT id FROM orders WHERE email = $1"
_URL = "postgresql://dosa@127.0.0.1/shop"
_SERVERS = parse_inventory({"servers": {"db": {"url": _URL, "readers": {"db-ro": _URL}}}}).servers


def waits(blockers, seconds=10, kind="row"):
    return {
        waiter: Wait(waiter, tuple(ahead.split()), kind, seconds, "orders")
        for waiter, ahead in blockers.items()
    }


def activity(sessions=(), waiting=None, limits=(), is_rds=False, engine="postgresql", **state):
    return Activity(
        Release(engine, (16,)),
        Commands(engine, is_rds),
        ServerState(**{"uptime_seconds": YEAR, "database": "shop", **state}),
        {each.id: each for each in sessions},
        waiting or {},
        list(limits),
    )


def idle(session_id, seconds=600, **more):
    """In a transaction."""
    usual = {"role": "client", "application": "batch", "database": "shop", "state": "idle"}
    return Session(
        str(session_id), **usual | {"state_seconds": seconds, "transaction_seconds": seconds} | more
    )


def active(session_id, statement=LOOKUP, seconds=1, **more):
    return idle(
        session_id, seconds, **{"application": "api", "state": "active", "statement": statement} | more
    )


def snapshot(seen=None, server="db", **parts):
    """Each of `parts` goes to the workload, the catalogue or replication, whichever has such a field."""
    parts = {"first": Counters(), "counters": Counters(at_seconds=1, age_seconds=YEAR), **parts}
    made = [
        kind(**{each.name: parts.pop(each.name) for each in fields(kind) if each.name in parts})
        for kind in (Workload, Catalogue, Replication)
    ]
    assert not parts
    return Snapshot(_SERVERS[server], LIMITS, seen or activity(), *made)


def table(name="orders", rows=1_000_000, **more):
    return TableStats(
        "public", name, name, **{"live_rows": rows, "analyzed_rows": rows, "pages": rows // 100} | more
    )


def index(name, keys, **more):
    return Index("public", "orders", name, keys, name, method="BTREE", **more)


def load(text=LOOKUP, now=None, **total):
    """`now` is what one second's sample counted."""
    return StatementLoad(text, Usage(text, **{"age_seconds": YEAR} | total), now and Usage(text, **now))


def scan(statement, indexed=(), partitions=0):
    def shape(name):
        return TableShape(
            "public",
            name,
            {"id": "integer", "email": "text"},
            [KnownIndex("ix", (each,)) for each in indexed],
        )

    parts = [(shape(f"orders_{n}"), 1_000_000 / partitions) for n in range(partitions)]
    verdict = judge(read_predicates(statement.text, "postgresql"), shape("orders"), "postgresql")
    return Scan(statement, KnownTable(shape("orders"), 1_000_000, parts), verdict)
