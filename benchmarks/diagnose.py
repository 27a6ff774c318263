"""How long `diagnose` takes through MCP, and how much it sends to the model, on an account from `dosa grants`.

DOSA_TEST_SERVERS picks the servers. Give `quiet`, `crowd` or `tables` to run only some parts.
"""

import asyncio
import logging
import resource
import sys
import tempfile
from contextlib import asynccontextmanager
from statistics import median
from time import perf_counter

from tests.servers.perf.client import open_perf
from tests.servers.perf.shop import granted_account
from tests.testbed.databases import Database, eventually
from tests.testbed.incidents import create_orders, stage_lock_chain
from tests.testbed.many_tables import create_many_tables
from tests.testbed.matrix import CHOSEN, engine_of, start_instance

TABLES, SESSIONS, RUNS = 10_000, 3000, 5
ONE_SAMPLE_SECONDS, MANY_TABLES_SECONDS, CHAIN_BYTES = 0.15, 1.0, 1500
UPDATE = "UPDATE orders SET total = total + 1 WHERE id = 1"
PERF = {"thresholds": {"restart_seconds": 0}}
# Past the 3 s that make a wait a finding, and the second for which a session counts as working.
SETTLE_SECONDS = 4


@asynccontextmanager
async def new_shop(name, **settings):
    """A database on a server of its own, and the monitoring account's URL."""
    async with start_instance(name, **settings) as instance:
        database = Database(instance, "shop")  # Never dropped: it goes with the server, which is quicker.
        async with instance.session() as admin:
            await admin.execute(f"CREATE DATABASE {database.name}")
        database.admin = await database.connect()
        try:
            yield database, (await granted_account(database))[1]
        finally:
            await instance.daemon.stop()  # Quicker than cancelling thousands of statements
            await asyncio.gather(*(session.close() for session in database.sessions))


async def measure(label, url, budget=None, culprit=None):
    await asyncio.sleep(SETTLE_SECONDS)
    seconds = []
    async with open_perf(url, PERF) as perf:
        for _ in range(RUNS + 1):
            await asyncio.sleep(0.15)  # A reading that follows another at once waits out InnoDB's cache.
            start = perf_counter()
            answer = await perf.call("diagnose")
            seconds.append(perf_counter() - start)
            assert not answer.is_error, answer.text
            assert not culprit or [each.culprit for each in answer.of("finding")[:1]] == [str(culprit.id)], (
                answer.text
            )
    usual, size = median(seconds[1:]), len(answer.text.encode())
    shares = [f"{usual / budget:.2f} of {budget:g} s"] if budget else []
    shares += [f"{size / CHAIN_BYTES:.2f} of {CHAIN_BYTES:,} bytes"] if culprit else []
    print(f"{label:>28} {seconds[0] * 1000:6.0f} ms {usual * 1000:6.0f} ms {size:6}  {', '.join(shares)}")
    for line in [each.summary for each in answer.of("finding")[:1]] + [
        f"gap in {gap.what}: {gap.why}" for gap in answer.of("gap")
    ]:
        print(f"{'':30}{line}")


async def quiet(name):
    async with new_shop(name) as (database, url):
        await create_many_tables(database, 50)
        await measure("50 tables, nothing wrong", url, ONE_SAMPLE_SECONDS)
        chain = await stage_lock_chain(database)
        await measure("a lock chain", url, ONE_SAMPLE_SECONDS, chain.blocker)


async def crowd(name):
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    is_mysql = engine_of(name) == "mysql"
    # Each new waiter makes the server search the whole queue for a deadlock, which only slows the staging.
    patient = {"innodb_lock_wait_timeout": 3600} if is_mysql else {"deadlock_timeout": "1h"}
    for label, waiters, statements in (
        ("300 on one row", 300, [UPDATE]),
        (f"{SESSIONS:,} on one row", SESSIONS, [UPDATE]),
        (f"{SESSIONS:,} behind DDL", SESSIONS, ["ALTER TABLE orders ADD memo text", "SELECT * FROM orders"]),
    ):
        async with new_shop(name, max_connections=waiters + 100, **patient) as (database, url):
            await create_orders(database)
            *queue, blocker = [await database.connect() for _ in range(waiters)]
            await blocker.execute("BEGIN", UPDATE)
            await queue[0].start_waiting(statements[0])
            for session in queue[1:]:
                session.start(statements[-1])
            await _until_running(database, len(queue))
            await measure(label, url, culprit=blocker)


async def _until_running(database, count):
    running = (
        "information_schema.processlist WHERE command = 'Query'"
        if database.engine == "mysql"
        else "pg_stat_activity WHERE state = 'active'"
    )
    await eventually(lambda: database.execute(f"SELECT 1 FROM {running} HAVING count(*) > {count}"), 120)


async def tables(name):
    with tempfile.TemporaryDirectory() as folder:
        # Durability only slows the building. A MySQL that starts up empties a shared tmpdir.
        quick = {"sync_binlog": 0, "innodb_flush_log_at_trx_commit": 0, "tmpdir": folder}
        async with new_shop(name, **(quick if engine_of(name) == "mysql" else {})) as (database, url):
            await create_many_tables(database, TABLES)
            await measure(f"{TABLES:,} tables", url, MANY_TABLES_SECONDS)


async def main(chosen=()):
    logging.getLogger("asyncmy").setLevel(logging.ERROR)  # It logs each of the server's warnings
    for name in CHOSEN:
        print(f"\n{name}: first call, median of {RUNS} more, bytes for the model, share of the budget")
        for part in (quiet, crowd, tables):
            if not chosen or part.__name__ in chosen:
                await part(name)
                sys.stdout.flush()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
