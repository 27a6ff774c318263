import asyncio
from contextlib import asynccontextmanager

import pytest
from mcp import Client

from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.registry import open_server
from dosa_bot.settings import Settings
from dosa_bot.tool_protocol import HIDDEN_SERVERS
from tests.servers import writing
from tests.testbed.databases import DRIVER_ERRORS, eventually
from tests.testbed.incidents import CUSTOMER_VALUE, stage_lock_chain


@asynccontextmanager
async def perf(url, allow_kill=True, **entry):
    servers = {"shop": {"url": url, "allow_kill": allow_kill, **entry}, "locked-down": {"url": url}}
    async with (
        open_server("perf", Settings(), parse_inventory({"servers": servers}), allow_writes=True) as server,
        Client(server) as client,
    ):
        yield client


@pytest.fixture
async def client(database):
    async with perf(database.url) as client:
        yield client


async def plan(client, session, server="shop", meta=None, **more):
    return await writing.plan(client, "end_session", meta, server=server, session=session, **more)


async def apply(client, planned, **changed):
    payload = planned.payload | {"session": planned.payload["session"] | changed}
    return await writing.apply(client, "end_session", payload)


async def is_alive(session):
    try:
        return await session.value("SELECT 1") == 1
    except DRIVER_ERRORS:
        return False


async def test_the_blocker_is_shown_then_ended_and_the_queue_clears(database, client):
    chain = await stage_lock_chain(database)
    planned = await plan(client, chain.blocker.id)
    card = "\n".join(line.en for line in planned.lines)
    assert "settlement-batch" in card
    assert all(str(waiter.id) in card for waiter in chain.waiters)
    assert CUSTOMER_VALUE not in planned.model_dump_json()
    assert (await writing.verify(client, "end_session", planned.payload)).state == "not_done"

    outcome = await apply(client, planned)
    assert outcome.state == "done"
    assert "The queue has cleared: of the 2 that waited" in outcome.summary.en
    await asyncio.gather(*(waiter.running for waiter in chain.waiters))
    assert await database.admin.value("SELECT total FROM orders WHERE id = 1") == 102
    assert not await is_alive(chain.blocker)
    assert (await writing.verify(client, "end_session", planned.payload)).state == "done"


async def test_a_queue_with_a_new_head_is_not_called_cleared(database, client, monkeypatch):
    monkeypatch.setattr("dosa_bot.servers.perf.ending._PAUSES_SECONDS", (0.1, 0.2))
    chain = await stage_lock_chain(database, waiters=0)
    heir, last = await database.connect(), await database.connect()
    await heir.start_waiting("BEGIN", "UPDATE orders SET total = 1 WHERE id = 1")
    await last.start_waiting("BEGIN", "UPDATE orders SET total = 2 WHERE id = 1")
    outcome = await apply(client, await plan(client, chain.blocker.id))
    assert outcome.state == "done"
    assert "has not cleared" in outcome.summary.en


async def test_a_session_in_its_next_transaction_is_left_alone(database, client):
    blocker = (await stage_lock_chain(database, waiters=0)).blocker
    planned = await plan(client, blocker.id)
    await blocker.execute("COMMIT", "BEGIN", "UPDATE orders SET total = 5 WHERE id = 2")
    outcome = await apply(client, planned)
    assert (outcome.state, await is_alive(blocker)) == ("not_done", True)
    assert "left alone" in outcome.summary.en


async def test_more_statements_in_the_same_transaction_do_not_save_it(database, client):
    blocker = (await stage_lock_chain(database, waiters=0)).blocker
    planned = await plan(client, blocker.id)
    await blocker.execute("UPDATE orders SET total = 5 WHERE id = 2")
    assert (await apply(client, planned, since=1)).state == "done"


@pytest.mark.engines("mysql")
async def test_a_list_of_transactions_that_a_monitor_keeps_stale_is_not_trusted(database, client):
    blocker = (await stage_lock_chain(database, waiters=0)).blocker
    planned = await plan(client, blocker.id)
    monitor = await database.connect()
    monitor.start(*["SELECT count(*), sleep(0.01) FROM information_schema.innodb_trx"] * 2000)
    await blocker.execute("DO sleep(0.05)", "COMMIT", "BEGIN", "UPDATE orders SET total = 5 WHERE id = 2")
    assert (await apply(client, planned, since=1)).state == "not_done"
    assert await is_alive(blocker)


async def test_the_same_id_in_another_login_or_after_a_restart_is_left_alone(database, client):
    blocker = (await stage_lock_chain(database, waiters=0)).blocker
    planned = await plan(client, blocker.id)
    others = [{"login": "x' OR '1' = '1"}, *([{"booted": 5}] if database.engine == "mysql" else [])]
    for changed in others:
        assert (await apply(client, planned, **changed)).state == "not_done"
    assert await is_alive(blocker)


async def test_cancelling_stops_the_statement_and_keeps_the_session(database, client):
    chain = await stage_lock_chain(database, waiters=1)
    [waiter] = chain.waiters
    with pytest.raises(writing.Refused, match="running no statement"):
        await plan(client, chain.blocker.id, only_cancel=True)
    planned = await plan(client, waiter.id, only_cancel=True)
    assert (await apply(client, planned, statement="7")).state == "not_done"
    assert not waiter.running.done()
    assert (await apply(client, planned)).state == "done"
    with pytest.raises(DRIVER_ERRORS):
        await waiter.running
    assert await is_alive(waiter)


async def test_what_may_not_be_ended_is_refused(database, client):
    victim, own = await database.connect(), await database.connect(application="dosa")
    for arguments, why in [
        ({"session": own.id}, "belongs to Dosa"),
        ({"session": 2_000_000_000}, "has no session"),
        ({"session": "1; SELECT 1"}, "Bad call"),
        ({"session": victim.id, "server": "locked-down"}, "allow_kill"),
        ({"session": victim.id, "meta": {HIDDEN_SERVERS: ["shop"]}}, "no server called"),
    ]:
        with pytest.raises(writing.Refused, match=why):
            await plan(client, **arguments)
    system = {
        "postgresql": "SELECT min(pid) FROM pg_stat_activity WHERE backend_type = 'checkpointer'",
        "mysql": "SELECT coalesce(min(id), 1) FROM information_schema.processlist WHERE command = 'Daemon'",
    }
    with pytest.raises(writing.Refused, match=r"has no session|not to an application"):
        await plan(client, int(await database.admin.value(system[database.engine])))
    elsewhere = (await plan(client, victim.id)).payload | {"server": "locked-down"}
    assert (await writing.apply(client, "end_session", elsewhere)).state == "not_done"
    assert await is_alive(victim)


async def test_a_users_sql_still_cannot_end_a_session(database):
    victim = await database.connect()
    async with perf(database.url, read_rows=True) as client:
        for sql in (
            f"SELECT pg_terminate_backend({victim.id})",
            f"SELECT pg_cancel_backend({victim.id})",
            f"KILL {victim.id}",
            f"CALL mysql.rds_kill({victim.id})",
        ):
            assert (await client.call_tool("execute_sql", {"server": "shop", "sql": sql})).is_error
    assert await is_alive(victim)


@pytest.mark.engines("postgresql")
async def test_without_allow_kill_there_is_no_such_tool(database):
    async with perf(database.url, allow_kill=False) as client:
        assert "end_session" not in [tool.name for tool in (await client.list_tools()).tools]


async def test_an_account_that_may_only_watch_is_told_what_it_needs(database):
    user, url = await database.new_account()
    if database.engine == "postgresql":
        await database.execute(f"GRANT pg_monitor TO {user}")
    else:
        await database.execute(
            f"GRANT PROCESS ON *.* TO {user}", f"GRANT SELECT ON performance_schema.* TO {user}"
        )
    victim = await database.connect()
    async with perf(url) as client:
        outcome = await apply(client, await plan(client, victim.id))
    assert (outcome.state, await is_alive(victim)) == ("not_done", True)
    assert ("pg_signal_backend" if database.engine == "postgresql" else "CONNECTION") in outcome.summary.en


@pytest.mark.engines("mysql")
async def test_on_rds_its_procedure_is_called(database):
    blocker = (await stage_lock_chain(database, waiters=0)).blocker
    await database.execute("CREATE PROCEDURE mysql.rds_kill(thread BIGINT) KILL thread")
    try:
        async with perf(database.url, aws={"region": "us-east-1", "instance": "shop"}) as client:
            planned = await plan(client, blocker.id)
            assert f"CALL mysql.rds_kill({blocker.id})" in planned.lines[-1].en
            assert (await apply(client, planned, work="other")).state == "not_done"
            assert (await apply(client, planned)).state == "done"
    finally:
        await database.execute("DROP PROCEDURE mysql.rds_kill")

    async def is_gone():
        return not await is_alive(blocker)

    await eventually(is_gone)
