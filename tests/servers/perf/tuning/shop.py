"""A shop big enough for the planner to care, and the tools called on it directly."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

from dosa_bot.inventory import parse_inventory
from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.perf.connections import Database, Fleet
from dosa_bot.servers.perf.ddl.review import review_ddl
from dosa_bot.servers.perf.tuning.advice import advise_indexes
from dosa_bot.servers.perf.tuning.explain import explain
from dosa_bot.servers.toolset import Call
from tests.servers.perf.client import SERVER, Answer
from tests.testbed.incidents import CUSTOMER_VALUE

THRESHOLDS = Thresholds(scan_rows=15_000)


async def create_shop(database):
    """20,000 orders, with indexes on id, phone and placed_at, and 100 users."""
    numbers = "(SELECT a.n * 1000 + b.n * 100 + c.n * 10 + d.n + e.n * 10000 + 1 AS n FROM digits a, digits b, digits c, digits d, digits e WHERE e.n < 2) numbers"
    is_postgres = database.engine == "postgresql"
    day = "DATE '2026-01-01' + n % 365" if is_postgres else "DATE '2026-01-01' + INTERVAL n % 365 DAY"
    await database.execute(
        "CREATE TABLE digits (n int)",
        "INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)",
        "CREATE TABLE users (id int PRIMARY KEY, email varchar(100) UNIQUE, name varchar(50))",
        f"INSERT INTO users SELECT n, concat(n, '@x'), concat('user', n) FROM {numbers} WHERE n BETWEEN 2 AND 100",
        f"INSERT INTO users VALUES (1, '{CUSTOMER_VALUE}', 'Kim')",
        "CREATE TABLE orders (id int PRIMARY KEY, user_id int, phone varchar(20), code varchar(20), state varchar(10), total int, placed_at timestamp NULL)",
        f"INSERT INTO orders SELECT n, n % 100, concat('010', n), concat('c', n), 'paid', n % 1000, {day} FROM {numbers}",
        "CREATE INDEX by_phone ON orders (phone)",
        "CREATE INDEX by_time ON orders (placed_at)",
        "ANALYZE" if is_postgres else "ANALYZE TABLE orders, users",
    )


@dataclass
class Tools:
    database: Database

    async def explain(self, sql, analyze=False, **call):
        return _answer(await explain(Call(**call), self.database, sql, analyze, THRESHOLDS))

    async def advise(self, sql=None, **call):
        return _answer(await advise_indexes(Call(**call), self.database, sql, THRESHOLDS))

    async def review(self, sql, **call):
        return _answer(await review_ddl(Call(**call), self.database, sql, THRESHOLDS))


def _answer(reply):
    return Answer(reply.text, list(reply.events), reply.is_error)


def named(answer):
    return [f"{finding.kind} {finding.culprit}" for finding in answer.of("finding")]


def everything(answer):
    return answer.text + "".join(event.model_dump_json() for event in answer.events)


@asynccontextmanager
async def open_tools(url, name=None, **entry):
    fleet = Fleet(parse_inventory({"servers": {SERVER: {"url": url, **entry}}}))
    try:
        yield Tools(fleet.database(SERVER, name))
    finally:
        await fleet.close()
