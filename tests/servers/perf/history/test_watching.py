"""The recorder on real servers."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from dosa_bot.demo.daemon import free_port
from dosa_bot.servers.perf.connections import Fleet, Statement
from dosa_bot.servers.perf.diagnosis.diagnose import Diagnostician
from dosa_bot.servers.perf.diagnosis.probes import Prober
from dosa_bot.servers.perf.history import watcher
from dosa_bot.servers.perf.history.pages import unpack
from dosa_bot.servers.perf.history.recorder import Recorder
from dosa_bot.servers.toolset import Call
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.history import HistoryStore
from tests.servers.perf.client import SERVER
from tests.servers.perf.history.recording import THREE_AM, between, history, inventory_of, watching
from tests.testbed.databases import DRIVER_ERRORS, eventually
from tests.testbed.incidents import CUSTOMER_VALUE, create_orders, stage_lock_chain
from tests.testbed.matrix import start_instance


@pytest.fixture
async def redis():
    async with connect_redis(Settings()) as redis:
        yield redis


async def stored(redis):
    pages = await HistoryStore(redis, inventory_of().history).pages(SERVER, THREE_AM, THREE_AM + 3600)
    return "".join(unpack(page).model_dump_json() for page in pages)


async def monitor_account(database, limit):
    user, url = await database.new_account()
    if database.engine == "postgresql":
        await database.execute(f"GRANT pg_monitor TO {user}", f"ALTER ROLE {user} CONNECTION LIMIT {limit}")
    else:
        await database.execute(
            f"GRANT PROCESS, SELECT ON *.* TO {user}", f"ALTER USER {user} WITH MAX_USER_CONNECTIONS {limit}"
        )
    return user, url


async def test_a_queue_is_kept_with_its_root_in_both_languages_and_without_values(database, redis):
    async with watching(inventory_of(database.url), redis) as watch:
        await watch.sample(7)
        chain = await stage_lock_chain(database)
        await watch.sample(2)

    english, korean = await history(redis, between(0, 1.5)), await history(redis, between(0, 1.5), "ko")
    found, said = english.of("finding")[0], korean.of("finding")[0]
    assert (found.kind, found.culprit, found.command) == ("lock_chain", str(chain.blocker.id), None)
    assert found.summary == (
        f"12-20 03:01:10–03:01:20 KST: session {chain.blocker.id} (settlement-batch) held a lock that others queued for."
    )
    assert "막았습니다" in said.summary and "행 락" in said.evidence[0]
    [busiest] = [each for each in english.of("table") if each.title.startswith("Active")]
    assert "lock" in busiest.rows[0][1].lower()
    assert busiest.rows[0][3] == "UPDATE orders SET total = total + ? WHERE id = ?"
    assert english.of("chart") and english.events[-1].answered
    kept = await stored(redis)
    assert CUSTOMER_VALUE not in kept and "KILL" not in kept and "pg_terminate" not in kept
    assert not (await history(redis, between(0, 1))).of("finding")


@pytest.mark.engines("mysql")
async def test_a_queue_that_ends_in_mid_reading_blames_no_unseen_holder(database, redis, monkeypatch):
    chain, sample = await stage_lock_chain(database), Prober.sample

    async def end_it_first(prober, names, *values, **options):
        if "row_waits" in names:
            await chain.blocker.execute("ROLLBACK")
            await asyncio.gather(*(each.running for each in chain.waiters))
        return await sample(prober, names, *values, **options)

    async with watching(inventory_of(database.url), redis) as watch:
        await watch.sample()
        monkeypatch.setattr(Prober, "sample", end_it_first)
        await watch.sample()
    found = (await history(redis, between(0, 1))).of("finding")
    assert [each.culprit for each in found if each.kind == "lock_chain"] == [str(chain.blocker.id)]


async def test_a_calm_sample_is_one_statement(database, redis, monkeypatch):
    async with watching(inventory_of(database.url), redis) as watch:
        await watch.sample()
        kept, batches = watch.fleet.database(SERVER)._pool.kept, []
        run = kept.run
        monkeypatch.setattr(
            kept, "run", lambda statements, *more: batches.append(statements) or run(statements, *more)
        )
        await watch.sample(4)
    assert [len(batch) for batch in batches] == [1, 1, 1, 1]


async def test_statements_are_counted_by_the_minute_and_across_a_reset(database, redis):
    await create_orders(database)
    if database.engine == "postgresql":
        await database.execute("CREATE EXTENSION IF NOT EXISTS pg_stat_statements")
        reset, pause = "SELECT pg_stat_statements_reset()", "pg_sleep(0.02)"
    else:
        reset, pause = "TRUNCATE performance_schema.events_statements_summary_by_digest", "sleep(0.02)"
    lookup = f"SELECT {pause} FROM orders WHERE id = 1 AND email = '{CUSTOMER_VALUE}'"
    await database.execute(*[lookup] * 2)
    async with watching(inventory_of(database.url), redis) as watch:
        await watch.sample()
        for statements in ([lookup] * 5, [reset, *[lookup] * 3]):
            await database.execute(*statements)
            await watch.sample(6)

    [page] = map(
        unpack, await HistoryStore(redis, inventory_of().history).pages(SERVER, THREE_AM, THREE_AM + 60)
    )
    calls = [
        [calls for text, calls, _ in minute.calls if "sleep" in page.texts[text].lower()]
        for minute in page.minutes[:2]
    ]
    assert calls == [[5], [3]]
    assert not [
        text for text in page.texts if "_schema" in text or "pg_stat" in text or CUSTOMER_VALUE in text
    ]


async def test_a_bad_sample_keeps_what_a_whole_diagnosis_finds(database, redis):
    await database.execute(
        "CREATE TABLE tickets (id smallserial PRIMARY KEY)"
        if database.engine == "postgresql"
        else "CREATE TABLE tickets (id smallint AUTO_INCREMENT PRIMARY KEY)",
        "INSERT INTO tickets VALUES (32000)",
        *["SELECT setval('tickets_id_seq', 32000)"] * (database.engine == "postgresql"),
    )
    await stage_lock_chain(database)
    async with watching(inventory_of(database.url), redis) as watch:
        await watch.sample(2)
    for language, word in [("en", "a diagnosis found"), ("ko", "진단에서")]:
        [found] = [
            each
            for each in (await history(redis, between(0, 1), language)).of("finding")
            if "tickets" in each.culprit
        ]
        assert found.kind == "id_exhaustion" and word in found.summary and found.command is None


async def test_a_server_that_refuses_new_connections_is_still_seen_and_diagnosed(database, redis):
    user, url = await monitor_account(database, limit=4)
    chain = await stage_lock_chain(database)
    async with watching(inventory_of(url, lock_wait_seconds=3600), redis) as watch, AsyncExitStack() as crowd:
        await watch.sample()
        with pytest.raises(DRIVER_ERRORS):
            while True:
                await crowd.enter_async_context(
                    database.instance.session(user=user, password="account-password")
                )
        await watch.sample(2)
        live = await watch.diagnostician.diagnose(Call(), watch.fleet.database(SERVER))

    assert live.events[-1].answered and f"waiting for a lock: {len(chain.waiters)}" in live.text
    for events in (live.events, (await history(redis, between(0, 0.5))).events):
        assert (events[0].kind, events[0].culprit) == ("connection_saturation", "shop-api")


async def test_cancelling_never_takes_a_fifth_connection(database, redis):
    _, url = await monitor_account(database, limit=4)  # So the server itself would refuse a fifth
    sleep, sleepers = {
        "postgresql": ("SELECT pg_sleep(4)", "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"),
        "mysql": (
            "SELECT sleep(4)",
            "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'",
        ),
    }[database.engine]

    async def are_sleeping(count):
        return len(await database.execute(sleepers)) == count

    async with watching(inventory_of(url), redis) as watch:
        await watch.sample()
        target = watch.fleet.database(SERVER)
        running = [asyncio.create_task(target.run([Statement(sleep)], is_urgent=True)) for _ in range(3)]
        await eventually(lambda: are_sleeping(3))
        running[0].cancel()
        await eventually(lambda: are_sleeping(2))
        assert not running[1].done()
        for each in running:
            each.cancel()
        await eventually(lambda: are_sleeping(0))
        assert await watch.sample() == 10


async def test_a_kept_connection_that_was_ended_is_opened_again(database, redis):
    user, url = await monitor_account(database, limit=4)
    async with watching(inventory_of(url), redis) as watch:
        await watch.sample()
        if database.engine == "postgresql":
            await database.execute(
                f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '{user}'"
            )
        else:
            [(kept,)] = await database.execute(
                f"SELECT id FROM information_schema.processlist WHERE user = '{user}'"
            )
            await database.execute(f"KILL {kept}")
        await watch.sample(2)
    answer = await history(redis, between(0, 0.5))
    assert "samples: 3" in answer.text and not answer.of("finding")


@pytest.mark.engines("postgresql")
async def test_a_restart_is_on_the_timeline(server_name, redis, monkeypatch):
    monkeypatch.setattr(watcher, "_UPTIME_ERROR_SECONDS", 0)
    async with (
        start_instance(server_name) as instance,
        watching(inventory_of(instance.url()), redis) as watch,
    ):
        await watch.sample(12)
        await instance.daemon.stop()
        await instance.daemon.start()
        await watch.sample()
    assert [each.kind for each in (await history(redis, between(0, 3))).of("finding")] == ["recent_restart"]


async def test_an_account_that_cannot_see_sessions_leaves_a_gap(database, redis):
    _, url = await database.new_account()
    async with watching(inventory_of(url), redis) as watch:
        await watch.sample(3)
    answer = await history(redis, between(0, 0.5))
    assert any("dosa grants order-prd" in (gap.fix or "") for gap in answer.of("gap"))
    assert "No sample showed" not in answer.text


async def test_it_backs_off_from_a_slow_server_and_still_names_the_blocker(database, redis, monkeypatch):
    await stage_lock_chain(database)
    async with watching(inventory_of(database.url), redis) as watch:
        monkeypatch.setattr(watcher, "SLOW_SECONDS", 0)
        assert [await watch.sample() for _ in range(4)] == [20, 40, 60, 60]
        assert watch.watcher.diagnosis is None
        monkeypatch.setattr(watcher, "SLOW_SECONDS", 60)
        assert await watch.sample() == 10
    assert (await history(redis, between(0, 3))).of("finding")[0].kind == "lock_chain"


async def test_a_server_that_is_down_is_a_gap_with_its_reason(redis):
    async with watching(
        inventory_of(f"postgresql://dosa:secret-word@127.0.0.1:{free_port()}/shop"), redis
    ) as watch:
        assert await watch.sample(4) == 60
    answer = await history(redis, between(0, 2))
    assert "cannot be reached" in answer.of("gap")[0].why and not answer.events[-1].answered
    assert "secret-word" not in await stored(redis)


@pytest.mark.engines("postgresql")
async def test_the_recorder_stops_even_if_redis_swallows_its_cancellation(redis, monkeypatch):
    monkeypatch.setattr("dosa_bot.servers.perf.history.recorder._CANCEL_AGAIN_SECONDS", 0.05)
    inventory = inventory_of("postgresql://dosa@127.0.0.1:9/shop")
    store, fleet, claiming = HistoryStore(redis, inventory.history), Fleet(inventory), asyncio.Event()

    async def claim(*_):
        claiming.set()
        try:
            await asyncio.sleep(600)
        except asyncio.CancelledError:
            return {SERVER}

    monkeypatch.setattr(store, "claim", claim)
    recorder = Recorder(fleet, Diagnostician(fleet), store)
    async with recorder.running():
        await claiming.wait()
    await fleet.close()
    assert recorder.watches[SERVER].done()


async def test_one_replica_records_and_another_takes_over(database, redis):
    inventory = inventory_of(database.url, history={"interval": 0.1})
    store = HistoryStore(redis, inventory.history)
    fleets = [Fleet(inventory), Fleet(inventory)]
    first, second = (Recorder(fleet, Diagnostician(fleet), store) for fleet in fleets)

    async def has_pages(count):
        return await redis.hlen(f"dosa:history:pages:{SERVER}") >= count

    async with AsyncExitStack() as later:
        async with first.running():
            await eventually(lambda: has_pages(1))
            await later.enter_async_context(second.running())
            await asyncio.sleep(0.25)
            assert (list(first.watches), list(second.watches)) == ([SERVER], [])
        await eventually(lambda: has_pages(2))
    for fleet in fleets:
        await fleet.close()
