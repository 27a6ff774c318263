"""How long `find_tables` takes through MCP with 5,000 tables, and how much it gives the model.

DOSA_TEST_SERVERS picks the servers.
"""

import asyncio
from statistics import median
from time import perf_counter

from dosa_bot.servers.perf.data.keeping import Schemas
from dosa_bot.servers.perf.data.schema_text import size_of, whole_table
from tests.servers.perf.client import SERVER
from tests.servers.perf.data.shop import TABLES, create_shop, open_data_tools
from tests.servers.perf.shop import granted_account
from tests.testbed.databases import Database
from tests.testbed.many_tables import QUICK_TO_BUILD, create_many_tables
from tests.testbed.matrix import CHOSEN, engine_of, start_instance

COUNT, RUNS = 5000, 5
# Each with a text that a right answer holds
QUESTIONS = {
    "월별 주문 금액 그래프로 그리고 특이한 점 알려줘": "주문 금액",
    "tenant_4321의 상태별 total": "tenant_4321",
    "top categories by customer": "order_items",
    "요즘 장사 어때": "No name or comment matches",
}


async def timed(tools, question):
    start = perf_counter()
    answer = await tools.call("find_tables", question=question)
    assert QUESTIONS[question] in answer.text, answer.text
    return perf_counter() - start, len(answer.text.encode())


async def watch_loop(stalls):
    while True:
        start = perf_counter()
        await asyncio.sleep(0.001)
        stalls.append(perf_counter() - start)


async def time_server(name, settings):
    async with start_instance(name, **settings) as instance:
        database = Database(instance, "tenants")  # Never dropped: it goes with the server, which is quicker.
        async with instance.session() as admin:
            await admin.execute(f"CREATE DATABASE {database.name}")
        database.admin = await database.connect()
        await create_shop(database)
        await create_many_tables(database, COUNT - len(TABLES))
        _, url = await granted_account(database, read_rows=True)
        async with open_data_tools(url) as tools:
            stalls = []
            watcher = asyncio.create_task(watch_loop(stalls))
            cold, _ = await timed(tools, next(iter(QUESTIONS)))
            watcher.cancel()
            schema = await Schemas().get(tools.fleet.database(SERVER))
            whole = sum(size_of(whole_table(each)) for each in schema.relations)
            print(f"\n{name}, {len(schema.relations):,} tables, {whole:,} bytes as text")
            print(f"cold {cold * 1000:.0f} ms; the event loop's longest stall {max(stalls) * 1000:.0f} ms")
            for question in QUESTIONS:
                runs = [await timed(tools, question) for _ in range(RUNS)]
                warm, size = median(seconds for seconds, _ in runs), runs[0][1]
                print(
                    f"warm {warm * 1000:4.0f} ms ({warm / cold:.2f} of cold) "
                    f"{size:5} bytes (1/{whole / size:,.0f} of the schema)  {question}"
                )
        await database.admin.close()


async def main():
    for name in CHOSEN:
        await time_server(name, QUICK_TO_BUILD[engine_of(name)])


if __name__ == "__main__":
    asyncio.run(main())
