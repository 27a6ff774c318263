"""Locks, transactions and connections, staged on real servers."""

import asyncio

import pytest

from dosa_bot import tool_protocol
from dosa_bot.demo.programs import Installation
from dosa_bot.events import EVENT
from dosa_bot.servers.perf.diagnosis import catalogue_reader, diagnose
from dosa_bot.servers.perf.diagnosis.activity_reader import ActivityReader
from tests.servers.perf.client import SERVER, open_perf
from tests.testbed.databases import DRIVER_ERRORS, eventually
from tests.testbed.incidents import CUSTOMER_VALUE, create_orders, stage_lock_chain
from tests.testbed.matrix import start_instance


def tuned(**thresholds):
    return {
        "thresholds": {"lock_wait_seconds": 0, "restart_seconds": 0, "sample_seconds": 0.05, **thresholds}
    }


async def first_finding(url, language="en", **thresholds):
    async with open_perf(url, tuned(**thresholds)) as perf:
        return (await perf.call("diagnose", language)).of("finding")[0]


async def test_the_idle_root_of_a_chain_is_blamed_and_its_command_ends_it(database):
    await create_orders(database)
    root, middle, *tail = [
        await database.connect(application=name) for name in ("batch", "checkout", "api", "api")
    ]
    await root.execute("BEGIN", f"UPDATE orders SET email = '{CUSTOMER_VALUE}', total = 0 WHERE id = 1")
    await middle.execute("BEGIN", "UPDATE orders SET total = 0 WHERE id = 2")
    await middle.start_waiting("UPDATE orders SET total = 1 WHERE id = 1", "COMMIT")
    for waiter in tail:
        await waiter.start_waiting("UPDATE orders SET total = 2 WHERE id = 2")

    async with open_perf(database.url, tuned(long_transaction_seconds=0, runaway_query_seconds=0)) as perf:
        answer = await perf.call("diagnose")
        tree = await perf.report("locks")
        [finding] = [each for each in answer.of("finding") if each.severity == "critical"]
        await database.execute(finding.command)
        await asyncio.gather(middle.running, *(each.running for each in tail))
        after = await perf.call("diagnose")

    assert (finding.kind, finding.culprit) == ("lock_chain", str(root.id))
    assert "orders, with 3 waiting" in finding.summary
    assert "batch (" in finding.evidence[0]
    assert "rolled back" in finding.risk
    if database.instance.name != "mariadb":  # It keeps no idle session's last statement by default.
        assert finding.evidence[1] == "Last statement: UPDATE orders SET email = ?, total = ? WHERE id = ?"
    assert not {each.kind for each in answer.of("finding")} & {"long_transaction", "runaway_query"}
    assert CUSTOMER_VALUE not in answer.text + tree.text
    assert len(answer.text.encode()) <= 1500
    assert [row["id"] for row in tree.records[:3]] == [str(root.id), f"└ {middle.id}", f"│ └ {tail[0].id}"]
    assert "lock_chain" not in after.text


async def test_a_wait_under_the_threshold_is_mentioned_and_raises_no_alarm(database):
    chain = await stage_lock_chain(database)
    async with open_perf(database.url, tuned(lock_wait_seconds=600)) as perf:
        answer = await perf.call("diagnose")
    assert "lock_chain" not in answer.text
    assert f"The wait behind session {chain.blocker.id}" in answer.of("checked")[0].summary


async def test_the_transaction_in_front_of_ddl_is_blamed_and_no_probe_queues_behind_it(database):
    await create_orders(database)
    reader, migration, victim = [await database.connect() for _ in range(3)]
    await reader.execute("BEGIN", "SELECT * FROM orders")
    await migration.start_waiting("ALTER TABLE orders ADD COLUMN note text")
    await victim.start_waiting("SELECT * FROM orders")
    async with open_perf(database.url, tuned()) as perf:
        answer = await perf.call("diagnose", "ko")
    finding = answer.of("finding")[0]
    assert (finding.kind, finding.culprit) == ("ddl_lock_queue", str(reader.id))
    assert f"DDL(세션 {migration.id})" in finding.summary
    assert "queue for a lock" not in answer.text
    assert "did not finish" not in answer.text


async def test_a_prepared_transaction_is_blamed_by_name(database):
    await create_orders(database)
    holder, waiter = await database.connect(), await database.connect()
    update = "UPDATE orders SET total = 0 WHERE id = 1"
    if database.engine == "postgresql":
        await holder.execute("BEGIN", update, "PREPARE TRANSACTION 'pay-7'")
    else:
        await holder.execute("XA START 'pay-7'", update, "XA END 'pay-7'", "XA PREPARE 'pay-7'")
    await holder.close()
    await waiter.start_waiting(update)
    finding = await first_finding(database.url)
    # Whatever was found: one that is left prepared would keep the database from being dropped.
    rollback = "ROLLBACK PREPARED 'pay-7';" if database.engine == "postgresql" else "XA ROLLBACK 'pay-7';"
    await database.execute(rollback)
    await waiter.running
    assert (finding.kind, finding.culprit, finding.command) == ("lock_chain", "pay-7", rollback)


async def test_an_account_that_cannot_see_never_says_that_all_is_well(database):
    await stage_lock_chain(database)
    _, url = await database.new_account()
    async with open_perf(url, tuned(lock_wait_seconds=600)) as perf:
        answer, report = await perf.call("diagnose"), await perf.report("transactions")
    assert "dosa grants" in answer.of("gap")[0].fix
    assert "could not check everything" in answer.of("checked")[0].summary
    assert report.of("gap")
    assert "No rows" not in report.text


async def test_an_open_transaction_and_a_long_statement_are_told_apart_from_an_idle_connection(database):
    await create_orders(database)
    _, forgotten, slow = [await database.connect(application=name) for name in ("pool", "cron", "report")]
    await forgotten.execute("BEGIN", "UPDATE orders SET total = 0")
    slow.start("SELECT pg_sleep(60)" if database.engine == "postgresql" else "SELECT sleep(60)")
    async with open_perf(database.url, tuned(long_transaction_seconds=0, runaway_query_seconds=0)) as perf:

        async def running():
            return [row for row in (await perf.report("active_queries")).records if row["id"] == str(slow.id)]

        [row] = await eventually(running)
        found = {each.kind: each.culprit for each in (await perf.call("diagnose")).of("finding")}
        opened = {row["id"]: row["state"] for row in (await perf.report("transactions")).records}
        sessions = (await perf.report("sessions")).records
        connections = (await perf.report("connections")).records
    assert row["statement"].endswith("sleep(?)")
    assert (found["runaway_query"], found["long_transaction"]) == (str(slow.id), str(forgotten.id))
    assert opened[str(forgotten.id)] == "idle in transaction"
    assert {row["client"].split()[0] for row in sessions[:2]} == {"cron", "report"}
    assert connections[0]["client"] == "(all)"
    assert [row["idle_in_transaction"] for row in connections if row["client"].startswith("cron")] == ["1"]


async def test_a_queue_is_sent_ahead_of_the_catalogue_and_simultaneous_askers_share_one_reading(
    database, monkeypatch
):
    await stage_lock_chain(database)
    readings, shown, all_shown = [], [], asyncio.Event()
    real_read = ActivityReader.read

    async def counted(self, prober):
        readings.append(prober)
        return await real_read(self, prober)

    async def held_up(*arguments):
        await all_shown.wait()
        return await catalogue_reader.read_catalogue(*arguments)

    async def on_progress(progress, total, message):
        shown.append(EVENT.validate_json(message).kind)
        if len(shown) == 10:
            all_shown.set()

    monkeypatch.setattr(ActivityReader, "read", counted)
    monkeypatch.setattr(diagnose, "read_catalogue", held_up)
    async with open_perf(database.url, tuned()) as perf:
        meta = {tool_protocol.WANT_EVENTS: True}
        await asyncio.gather(
            *(
                perf.client.call_tool("diagnose", {"server": SERVER}, 20, on_progress, meta=meta)
                for _ in range(10)
            )
        )
    assert (shown, len(readings)) == (["lock_chain"] * 10, 1)


async def test_the_client_that_fills_a_server_is_blamed_and_a_refusal_is_evidence_too(server_name):
    async with (
        start_instance(server_name, max_connections=20) as instance,
        instance.new_database() as database,
    ):
        user, _ = await database.new_account()
        is_postgres = database.engine == "postgresql"
        await database.execute(
            f"GRANT pg_monitor TO {user}" if is_postgres else f"GRANT PROCESS, SELECT ON *.* TO {user}"
        )
        url = instance.daemon.url(database.name).replace(
            f"{instance.daemon.user}:{instance.daemon.password}", f"{user}:account-password"
        )
        async with open_perf(url, tuned()) as connected:
            await connected.report("sessions")
            with pytest.raises(DRIVER_ERRORS):
                for _ in range(30):
                    await database.connect(application="leaky-api", user=user, password="account-password")
            seen = await connected.call("diagnose")
            refused = await first_finding(url)
        for session in database.sessions[1:]:
            await session.close()
    assert [(each.kind, each.culprit) for each in seen.of("finding")[:1]] == [
        ("connection_saturation", "leaky-api")
    ]
    assert "connections are full" not in seen.text  # Its one connection served every probe.
    assert (refused.kind, refused.culprit) == ("connection_saturation", "unknown")


@pytest.mark.engines("mysql")
@pytest.mark.parametrize(("system", "configured"), [("KST-9", "+00:00"), ("UTC0", "+09:00")])
async def test_transaction_age_is_right_when_the_two_time_zones_differ(
    server_name, monkeypatch, system, configured
):
    usual = Installation.environment.fget
    monkeypatch.setattr(Installation, "environment", property(lambda self: usual(self) | {"TZ": system}))
    async with (
        start_instance(server_name, default_time_zone=configured) as instance,
        instance.new_database() as database,
    ):
        chain = await stage_lock_chain(database, waiters=1)
        async with open_perf(database.url) as perf:
            ages = {row["id"]: row["open"] for row in (await perf.report("transactions")).records}
            await asyncio.sleep(1.1)
            later = {row["id"]: row["open"] for row in (await perf.report("transactions")).records}
    assert "h" not in ages[str(chain.blocker.id)]
    assert later[str(chain.blocker.id)] != "0s"  # As an age nine hours below zero would show
