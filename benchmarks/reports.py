"""How long each report takes through MCP with 10,000 tables, on an account from `dosa grants`.

DOSA_TEST_SERVERS picks the servers.
"""

import asyncio
from statistics import median
from time import perf_counter

from dosa_bot.servers.perf.reports.shipped import SHIPPED
from tests.servers.perf.client import open_perf
from tests.servers.perf.shop import granted_account
from tests.testbed.databases import Database
from tests.testbed.many_tables import QUICK_TO_BUILD, create_many_tables
from tests.testbed.matrix import CHOSEN, engine_of, start_instance

TABLES, BUDGET, RUNS = 10_000, 1.0, 3


async def time_server(name, settings):
    async with start_instance(name, **settings) as instance:
        database = Database(instance, "tenants")  # Never dropped: it goes with the server, which is quicker.
        async with instance.session() as admin:
            await admin.execute(f"CREATE DATABASE {database.name}")
        database.admin = await database.connect()
        await create_many_tables(database, TABLES)
        _, url = await granted_account(database, read_rows=True)
        calls = {
            each: ("report", {"name": each}) for each in SHIPPED if instance.engine in SHIPPED[each].engines
        }
        calls |= {"describe": ("describe", {}), "describe TABLE": ("describe", {"table": "tenant_500"})}
        print(f"\n{name}, {TABLES:,} tables: first call, median of {RUNS} more, bytes for the model")
        worst = 0
        async with open_perf(url) as perf:
            for label, (tool, arguments) in calls.items():
                seconds = []
                for _ in range(RUNS + 1):
                    start = perf_counter()
                    answer = await perf.call(tool, **arguments)
                    seconds.append(perf_counter() - start)
                assert not answer.is_error, answer.text
                worst = max(worst, *seconds)
                gaps = "".join(f"  gap: {gap.why[:50]}…" for gap in answer.of("gap"))
                print(
                    f"{label:>16} {seconds[0] * 1000:6.0f} ms {median(seconds[1:]) * 1000:6.0f} ms {len(answer.text.encode()):6}{gaps}"
                )
        await database.admin.close()
        print(f"slowest call: {worst / BUDGET:.2f} of the {BUDGET:g} s budget")


async def main():
    for name in CHOSEN:
        await time_server(name, QUICK_TO_BUILD[engine_of(name)])


if __name__ == "__main__":
    asyncio.run(main())
