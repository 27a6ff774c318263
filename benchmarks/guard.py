"""What the guard adds to a statement, and what a huge result costs.

DOSA_TEST_SERVERS picks the servers. Memory is read from Linux's /proc.
"""

import asyncio
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from time import perf_counter

from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.perf.connections import Fleet, Statement
from dosa_bot.servers.perf.guard import Access, run_vetted, vet
from tests.servers.perf.client import SERVER, open_perf
from tests.testbed.matrix import CHOSEN, start_instance

RUNS, GUARD_BUDGET = 300, 0.0005
ROWS, ANSWER_BUDGET, GROWTH_BUDGET = 2_000_000, 0.2, 20 << 20
SCHEMA = [
    "CREATE TABLE customers (id int PRIMARY KEY, name varchar(50))",
    "CREATE TABLE orders (id int PRIMARY KEY, customer int, total int, note varchar(50))",
    "CREATE VIEW big_orders AS SELECT id, customer, total FROM orders WHERE total > 500",
    "CREATE TABLE digits (d int)",
    "INSERT INTO digits VALUES " + ", ".join(f"({digit})" for digit in range(10)),
    "CREATE TABLE numbers AS SELECT a.d * 100 + b.d * 10 + c.d AS n FROM digits a, digits b, digits c",
    "INSERT INTO customers SELECT n, concat('customer ', n) FROM numbers",
    "INSERT INTO orders SELECT n, n, n, concat('order ', n) FROM numbers",
    "CREATE TABLE events AS SELECT a.n * 1000 + b.n AS id, repeat('x', 40) AS what "
    f"FROM numbers a, numbers b, digits c WHERE c.d < {ROWS // 1_000_000}",
]
# Each run fills in another number, so that no text is sent twice.
OF_ROWS = {
    "one table": "SELECT * FROM orders WHERE id = {n}",
    "join": "SELECT c.name, count(*), sum(o.total) FROM orders o JOIN customers c ON c.id = o.customer "
    "WHERE o.id BETWEEN {n} AND {n} + 9 GROUP BY c.name ORDER BY 3 DESC LIMIT 5",
    "view": "SELECT * FROM big_orders WHERE id = {n}",
}
OF_CATALOGUES = {
    "postgresql": {
        "statistics": "SELECT relname, n_dead_tup, pg_size_pretty(pg_relation_size(relid)) "
        "FROM pg_stat_user_tables WHERE n_live_tup <> {n} ORDER BY 2 DESC LIMIT 10",
        "masked sessions": "SELECT pid, state, now() - query_start, query FROM pg_stat_activity WHERE pid <> {n}",
        "SHOW": "SHOW work_mem -- {n}",
    },
    "mysql": {
        "statistics": "SELECT object_name, count_read FROM performance_schema.table_io_waits_summary_by_table "
        "WHERE count_star <> {n} ORDER BY 2 DESC LIMIT 10",
        "masked sessions": "SELECT id, state, time, info FROM information_schema.processlist WHERE id <> {n}",
        "SHOW": "SHOW GLOBAL STATUS LIKE 'Threads%' -- {n}",
    },
}


async def time_guard(database, label, template, access):
    """Guarded and unguarded runs take turns on one pooled connection, so that load falls on both alike."""
    bare, vetting, guarded = [], [], []
    for run in range(RUNS):
        start = perf_counter()
        await database.fetch(Statement(template.format(n=2 * run), 200, 16_384, is_users=True))
        ran = perf_counter()
        vetted = await vet(database, template.format(n=2 * run + 1), access)
        passed = perf_counter()
        await run_vetted(database, vetted, access, 200, 16_384)
        bare.append(ran - start)
        vetting.append(passed - ran)
        guarded.append(perf_counter() - ran)
    added = median(guarded) - median(bare)
    figures = "".join(f"{each * 1000:9.2f}" for each in (median(bare), median(vetting), added))
    print(f"{label:>16}{figures}   {added / GUARD_BUDGET:.1f} of the budget")


def peak_bytes():
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


async def time_huge_result(url):
    seconds = []
    async with open_perf(url, read_rows=True) as perf:
        await perf.sql("SELECT * FROM digits")
        before = peak_bytes()
        for _ in range(5):
            start = perf_counter()
            answer = await perf.sql("SELECT * FROM events")
            seconds.append(perf_counter() - start)
            assert "Cut: the first 200 of at least" in answer.text, answer.text
    growth = peak_bytes() - before
    return (
        f"{ROWS:,} rows through MCP, slowest of 5: {max(seconds) * 1000:.0f} ms "
        f"({max(seconds) / ANSWER_BUDGET:.2f} of the budget); peak memory grew {growth / 2**20:.1f} MB "
        f"({growth / GROWTH_BUDGET:.2f} of the budget)"
    )


def huge_result_figures(url):
    return asyncio.run(time_huge_result(url))


async def main():
    for name in CHOSEN:
        async with start_instance(name) as instance, instance.new_database() as shop:
            await shop.execute(*SCHEMA)
            await shop.execute("VACUUM ANALYZE" if shop.engine == "postgresql" else "ANALYZE TABLE orders")
            print(f"\n{name}: medians of {RUNS} in ms\n{'':>16}unguarded  vetting    added")
            fleet = Fleet(parse_inventory({"servers": {SERVER: {"url": shop.url}}}))
            for access, statements in (Access.ROWS, OF_ROWS), (Access.CATALOGUES, OF_CATALOGUES[shop.engine]):
                for label, template in statements.items():
                    await time_guard(fleet.database(SERVER), label, template, access)
            await fleet.close()
            # In a new process, where no earlier peak of memory can hide this one.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                print(await asyncio.wrap_future(process.submit(huge_result_figures, shop.url)))


if __name__ == "__main__":
    asyncio.run(main())
