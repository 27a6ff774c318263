"""What recording costs: Dosa's processor time, Redis's memory, and the database's throughput.

Name some of `fleet`, `memory` and `pgbench` to run only those.
"""

import asyncio
import random
import re
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from statistics import fmean, median, stdev

from dosa_bot.demo.programs import obtain
from dosa_bot.inventory import parse_inventory
from dosa_bot.language import Words
from dosa_bot.servers.perf.connections import Fleet
from dosa_bot.servers.perf.diagnosis.diagnose import Diagnostician
from dosa_bot.servers.perf.diagnosis.workload import Usage
from dosa_bot.servers.perf.history.counters import KEPT_STATEMENTS, Counted
from dosa_bot.servers.perf.history.journal import Journal
from dosa_bot.servers.perf.history.pages import Trouble, unpack
from dosa_bot.servers.perf.history.pulse import Group, Pulse, abridged
from dosa_bot.servers.perf.history.recorder import Recorder
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.history import HistoryStore
from tests.servers.perf.history.recording import SERVER, THREE_AM, between, history, inventory_of, watching
from tests.testbed.daemons import RedisServer
from tests.testbed.matrix import PACKAGES, REDIS, start_instance

SERVERS = 200
STATEMENTS = 1000
WORDS = [
    "order",
    "item",
    "user",
    "pay",
    "cart",
    "stock",
    "price",
    "status",
    "created",
    "updated",
    "total",
    "coupon",
    "ship",
    "address",
    "code",
    "name",
]
WAITS = ["CPU", "CPU", "CPU", "IO:DataFileRead", "LWLock:WALWrite", "IO:WALSync", "Lock:transactionid"]


@asynccontextmanager
async def recording(urls, redis):
    inventory = parse_inventory({"servers": {f"db-{n}": {"url": url} for n, url in enumerate(urls)}})
    fleet = Fleet(inventory)
    try:
        async with Recorder(fleet, Diagnostician(fleet), HistoryStore(redis, inventory.history)).running():
            yield
    finally:
        await fleet.close()


async def fleet(redis):
    """Half PostgreSQL and half MySQL. Each has 1,000 statements in its statistics, of which 100 keep running,
    and sessions at work; the other entries' kept connections are its 100 idle sessions."""
    async with AsyncExitStack() as stack:
        urls, workers = [], []
        for name, sleep in [("postgresql", "pg_sleep"), ("mysql-8.4", "sleep")]:
            instance = await stack.enter_async_context(start_instance(name, max_connections=500))
            database = await stack.enter_async_context(instance.new_database())
            columns = [f"c{n}" for n in range(32)]
            await database.execute(f"CREATE TABLE wide ({', '.join(f'{each} int' for each in columns)})")
            if name == "postgresql":
                await database.execute("CREATE EXTENSION IF NOT EXISTS pg_stat_statements")
            selects = [f"SELECT {a} FROM wide WHERE {b} = 1" for a in columns for b in columns][:STATEMENTS]
            await database.execute(*selects)
            for each in columns[:8]:
                (await database.connect()).start(*[f"SELECT {sleep}(5) AS {each}"] * 100)
            workers.append((database, selects[:100]))
            urls += [database.url] * (SERVERS // 2)

        async def work(seconds):
            for _ in range(seconds // 20):
                await asyncio.gather(
                    asyncio.sleep(20), *(each.execute(*selects) for each, selects in workers)
                )

        async with recording(urls, redis):
            await work(20)
            started, spent = time.monotonic(), time.process_time()
            await work(120)
            share = (time.process_time() - spent) / (time.monotonic() - started)
        now = time.time()
        store = HistoryStore(redis, inventory_of().history)
        pages = [await store.pages(f"db-{n}", now - 200, now) for n in range(SERVERS)]

    read = [unpack(page) for each in pages for page in each]
    samples = sum(minute.samples for page in read for minute in page.minutes)
    print(
        f"{SERVERS} servers: {share:.1%} of a core, with the benchmark's own clients; "
        f"{samples / SERVERS:.1f} samples a server in 140 s, {sum(len(page.blind) for page in read)} failures"
    )


async def memory(redis):
    """A day of 30 active sessions over 200 long statements, 7 waits and 6 clients, with a lock queue an hour."""
    chance = random.Random(7)

    def name():
        return "_".join(chance.sample(WORDS, 2))

    texts = [
        abridged(
            f"SELECT {', '.join(f't.{name()}' for _ in range(chance.randint(3, 25)))} FROM {name()} t "
            f"WHERE t.{name()} = $1 AND t.{name()} > $2 ORDER BY t.{name()} LIMIT $3"
        )
        for _ in range(200)
    ]
    weights = [1 / (place + 1) for place in range(len(texts))]
    # A session's text differs from the normalised one, so the two are stored apart.
    running = [(f"service-{n % 6}", text.replace("$", "?")) for n, text in enumerate(texts)]
    await redis.flushall()
    journal, packing = Journal(SERVER, HistoryStore(redis, inventory_of().history), 10, THREE_AM), 0
    for minute in range(1440):
        at = int(THREE_AM) + 60 * minute
        for second in range(0, 60, 10):
            active = chance.choices(running, weights, k=chance.randint(20, 40))
            groups = [Group(1, True, False, chance.choice(WAITS), *each) for each in active]
            journal.add_pulse(at + second, Pulse([Group(chance.randint(300, 400)), *groups]))
        if minute % 60 == 30:
            facts = [
                Words(ko=f"대기 {chance.random()}: {each}", en=f"Waiting: {each}")
                for each in chance.sample(texts, 5)
            ]
            times = {"first": at, "last": at + 50, "worst_at": at}
            journal.add_trouble(
                Trouble(kind="lock_chain", severity="critical", culprit=str(minute), facts=facts, **times)
            )
        usages = [
            (
                text,
                Usage("", 1e5 * weight * chance.uniform(0.5, 1.5), 300 * weight * chance.uniform(0.5, 1.5)),
            )
            for text, weight in zip(texts, weights, strict=True)
        ]
        usages.sort(key=lambda each: -each[1].seconds)
        started = time.process_time()
        journal.end_minute(at + 60, Counted(60, usages[:KEPT_STATEMENTS]))
        await journal.save()
        packing += time.process_time() - started
    used = sum([await redis.memory_usage(key, samples=0) for key in await redis.keys()])
    counted = int(await redis.hget("dosa:history:sizes", "total"))
    print(f"A busy server's day: {used / 1000:.0f} KB in Redis; the cap counts it as {counted / 1000:.0f} KB")
    print(
        f"  saving its page takes {packing / 1.44:.2f} ms a minute: {packing / 86400 * SERVERS:.1%} of a core for {SERVERS}"
    )
    for label, minutes in [("an hour", 60), ("a day", 1380)]:
        started = time.process_time()
        answer = await history(redis, between(60, 60 + minutes), "ko", now=THREE_AM + 86400)
        print(
            f"  `history` of {label}: {(time.process_time() - started) * 1000:.0f} ms, {len(answer.text):,} characters"
        )


async def pgbench(redis, rounds=4, seconds=15):
    program = (await obtain(PACKAGES["postgresql"])).programs / "pgbench"
    async with start_instance("postgresql") as instance, instance.new_database() as database:
        await database.execute("CREATE EXTENSION IF NOT EXISTS pg_stat_statements")

        async def run(*options):
            process = await asyncio.create_subprocess_exec(
                program,
                *options,
                database.url,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
            )
            output = (await process.communicate())[0].decode()
            assert process.returncode == 0, output
            return output

        async def tps():
            return float(re.search(r"tps = ([\d.]+)", await run("-c", "4", "-T", str(seconds)))[1])

        await run("-i", "-s", "5")
        rates = {False: [], True: []}
        for is_recorded in [False, True, True, False] * (rounds // 2):  # So that a drift favours neither
            async with AsyncExitStack() as stack:
                if is_recorded:
                    await stack.enter_async_context(recording([database.url], redis))
                rates[is_recorded].append(await tps())
        for is_recorded, label in [(False, "without"), (True, "with")]:
            each = rates[is_recorded]
            print(
                f"pgbench {label} the recorder: {fmean(each):,.0f} ± {stdev(each):,.0f} tps over {len(each)} runs"
            )
        print(f"  with / without: {median(rates[True]) / median(rates[False]):.3f} (medians)")

        if sys.platform == "linux":  # A figure that the machine's other work does not move
            async with watching(inventory_of(database.url, lock_wait_seconds=3), redis) as watch:
                await watch.sample()
                [(pid,)] = await database.execute(
                    "SELECT pid FROM pg_stat_activity WHERE application_name = 'dosa'"
                )
                before = _processor_seconds(pid)
                await watch.sample(360)
                print(
                    f"  its backend's processor time: {(_processor_seconds(pid) - before) * 1000:.0f} ms a recorded hour"
                )


def _processor_seconds(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


async def main():
    parts = {each.__name__: each for each in (fleet, memory, pgbench)}
    async with (
        RedisServer(await obtain(REDIS)) as server,
        connect_redis(Settings(redis_url=server.url)) as redis,
    ):
        for name in [each for each in sys.argv[1:] if each in parts] or parts:
            await parts[name](redis)


if __name__ == "__main__":
    asyncio.run(main())
