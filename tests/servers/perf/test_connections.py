"""What holds even for SQL that the guard would never let through."""

import asyncio
import datetime
import ipaddress
import os
from contextlib import asynccontextmanager

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from dosa_bot.demo.daemon import free_port
from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.perf import failures
from dosa_bot.servers.perf.connections import Fleet, Rows, Statement, pool
from tests.servers.perf.client import open_perf
from tests.testbed.databases import eventually
from tests.testbed.incidents import create_orders
from tests.testbed.matrix import engine_of, start_instance

SLEEP = {"postgresql": "SELECT pg_sleep({})", "mysql": "SELECT sleep({})"}


@asynccontextmanager
async def fleet_for(url):
    fleet = Fleet(parse_inventory({"servers": {"db": {"url": url}}}))
    try:
        yield fleet
    finally:
        await fleet.close()


async def sleepers(database):
    if database.engine == "postgresql":
        return await database.admin.value(
            "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        )
    return await database.admin.value(
        "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'"
    )


async def is_none(count):
    return not await count


@pytest.mark.parametrize("is_users", [True, False])
async def test_the_server_itself_refuses_a_write_and_a_second_statement(database, is_users):
    await create_orders(database)
    attempts = ["DELETE FROM {}", "SELECT 1; COMMIT; DELETE FROM {}", "SELECT count(*) FROM {}"]
    table = "public.orders" if database.engine == "postgresql" else "orders"
    async with fleet_for(database.url) as fleet:
        *refused, counted = await fleet.database("db").run(
            [Statement(each.format(table), is_users=is_users) for each in attempts]
        )
    assert [type(each) for each in refused] == [failures.Rejected] * 2
    assert counted.rows == [["3"]]


async def test_a_statement_gives_up_rather_than_queue_for_a_lock(database):
    await create_orders(database)
    await database.execute(
        *(["BEGIN", "LOCK TABLE orders"] if database.engine == "postgresql" else ["LOCK TABLES orders WRITE"])
    )
    async with open_perf(database.url, read_rows=True) as perf:
        [gap] = (await perf.sql("SELECT * FROM orders")).of("gap")
    assert "queue for a lock" in gap.why


async def test_a_slow_statement_is_ended_on_the_server_and_earlier_results_are_kept(database):
    async with fleet_for(database.url) as fleet:
        await fleet.database("db").release()
        first, slow = await fleet.database("db").run(
            [Statement("SELECT 1"), Statement(SLEEP[database.engine].format(60))], seconds=0.5
        )
    assert (first.rows, type(slow)) == ([["1"]], failures.TimedOut)
    await eventually(lambda: is_none(sleepers(database)), seconds=3)


async def test_the_server_keeps_the_five_second_limit_by_itself(database):
    setting = {"postgresql": "current_setting('statement_timeout')", "mysql": "@@max_execution_time"}[
        database.engine
    ]
    async with fleet_for(database.url) as fleet:
        rows = await fleet.database("db").fetch(
            "SELECT " + ("@@max_statement_time" if database.instance.name == "mariadb" else setting)
        )
    assert rows.rows[0][0] in ("5s", "5000", "5.000000")


async def test_a_cancelled_request_ends_its_statement(database):
    async with fleet_for(database.url) as fleet:
        request = asyncio.create_task(fleet.database("db").fetch(SLEEP[database.engine].format(60)))
        await eventually(lambda: sleepers(database))
        request.cancel()
        await eventually(lambda: is_none(sleepers(database)), seconds=3)  # Well before its own limit


async def test_a_statement_that_somebody_ended_is_not_run_again(database):
    async with fleet_for(database.url) as fleet:
        await fleet.database("db").fetch("SELECT 1")
        request = asyncio.create_task(fleet.database("db").fetch(SLEEP[database.engine].format(3)))
        await eventually(lambda: sleepers(database))
        await asyncio.sleep(pool._STALE_WITHIN_SECONDS)
        if database.engine == "postgresql":
            await database.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
            )
        else:
            session = await database.admin.value(
                "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'"
            )
            await database.execute(f"KILL {session}")
        with pytest.raises(failures.ConnectionLost):
            await request


@pytest.mark.engines("postgresql")
async def test_no_setting_outlives_its_transaction(database):
    async with fleet_for(database.url) as fleet:
        await fleet.database("db").fetch("SELECT set_config('work_mem', '7MB', false)")
        assert (await fleet.database("db").fetch("SHOW work_mem")).rows == [["4MB"]]


async def test_at_most_three_connections_across_databases_and_slow_work_leaves_one_free(
    database, monkeypatch
):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.3)
    opened, most = set(), 0
    async with database.instance.new_database() as other, fleet_for(database.url) as fleet:
        driver = fleet.database("db")._pool._driver
        real_connect = driver.connect

        async def counted(*arguments):
            nonlocal most
            connection = await real_connect(*arguments)
            real_close = connection.close

            async def close():
                await real_close()
                opened.discard(connection)

            connection.close = close
            opened.add(connection)
            most = max(most, len(opened))
            return connection

        monkeypatch.setattr(driver, "connect", counted)
        names = [None, "postgres", other.name] if database.engine == "postgresql" else [None, "mysql", "sys"]
        nap = [Statement(SLEEP[database.engine].format(0.05))]
        outcomes = await asyncio.gather(
            *(fleet.database("db", name).run(nap, is_urgent=True) for name in names * 3)
        )
        assert all(isinstance(outcome, Rows) for [outcome] in outcomes)
        assert most == 3

        async def all_closed():
            return not opened

        await eventually(all_closed)
        slow = [
            asyncio.create_task(fleet.database("db").fetch(SLEEP[database.engine].format(60)))
            for _ in range(5)
        ]
        await eventually(lambda: sleepers(database))
        assert (await fleet.database("db").run([Statement("SELECT 1")], is_urgent=True))[0].rows == [["1"]]
        assert not any(task.done() for task in slow)
        for task in slow:
            task.cancel()
        await asyncio.wait(slow)


@pytest.mark.parametrize("engine", ["postgresql", "mysql"])
async def test_a_server_that_is_down_or_silent_is_a_gap(engine, monkeypatch):
    monkeypatch.setattr(f"dosa_bot.servers.perf.connections.{engine}.CONNECT_SECONDS", 0.2)
    held = []
    async with await asyncio.start_server(lambda _, writer: held.append(writer), "127.0.0.1", 0) as silent:
        for port in (free_port(), silent.sockets[0].getsockname()[1]):
            async with open_perf(f"{engine}://dosa:hunter2@127.0.0.1:{port}/shop") as perf:
                answer = await perf.call("diagnose")
                report = await perf.report("locks")
            gap, checked = answer.events
            assert "cannot be reached" in gap.why
            assert not checked.answered
            assert [event.type for event in report.events] == ["gap"]
            assert "hunter2" not in answer.text
        for writer in held:
            writer.close()


async def test_a_wrong_password_is_a_gap_that_names_the_fix(instance):
    async with open_perf(instance.url(password="hunter2")) as perf:
        [gap] = (await perf.call("diagnose")).of("gap")
    assert "refused Dosa's login" in gap.why
    assert "dosa.yaml" in gap.fix


def write_certificate(folder, name):
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), critical=False
        )
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / f"{name}.crt").write_bytes(certificate.public_bytes(pem))
    (folder / f"{name}.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    (folder / f"{name}.key").chmod(0o600)
    return folder / f"{name}.crt", folder / f"{name}.key"


async def test_a_restart_is_survived_and_tls_options_are_honoured(server_name):
    is_postgres = engine_of(server_name) == "postgresql"
    async with start_instance(server_name) as instance:
        daemon = instance.daemon
        (certificate, key), (stranger, _) = (
            write_certificate(daemon.folder, name) for name in ("server", "stranger")
        )
        os.chown(key, daemon.folder.stat().st_uid, -1)
        async with open_perf(instance.url()) as perf:
            await asyncio.gather(*(perf.sql("SELECT 1") for _ in range(3)))
            await daemon.stop()
            daemon.settings |= (
                {"ssl": "on", "ssl_cert_file": certificate, "ssl_key_file": key}
                if is_postgres
                else {"ssl_cert": certificate, "ssl_key": key}
            )
            await daemon.start()
            assert (await perf.sql("SELECT 1 AS one")).records == [{"one": "1"}]

        async def outcome(options, host="127.0.0.1"):
            cipher = (
                "SELECT 1, cipher FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
                if is_postgres
                else "SHOW SESSION STATUS LIKE 'Ssl_cipher'"
            )
            async with open_perf(f"{daemon.url().replace('127.0.0.1', host)}?{options}") as perf:
                answer = await perf.sql(cipher)
            return "refused" if answer.of("gap") else "tls" if answer.of("table")[0].rows[0][1] else "clear"

        off, ca, chain, identity = (
            ("sslmode=disable", "sslrootcert", "sslmode=verify-ca", "sslmode=verify-full")
            if is_postgres
            else ("ssl-mode=DISABLED", "ssl-ca", "ssl-mode=VERIFY_CA", "ssl-mode=VERIFY_IDENTITY")
        )
        assert await outcome("") == "tls"
        assert await outcome(off) == "clear"
        assert await outcome(f"{identity}&{ca}={certificate}") == "tls"
        assert await outcome(f"{chain}&{ca}={certificate}", host="localhost") == "tls"
        assert await outcome(f"{identity}&{ca}={certificate}", host="localhost") == "refused"
        assert await outcome(f"{chain}&{ca}={stranger}") == "refused"
        assert await outcome("use_ssl=true") == "refused"


async def test_a_url_that_requires_tls_never_connects_without_it(instance):
    async with open_perf(instance.url() + "?sslmode=require") as perf:
        answer = await perf.sql(
            "SHOW SESSION STATUS LIKE 'Ssl_cipher'" if instance.engine == "mysql" else "SELECT 1"
        )
    # MySQL makes itself a certificate. The others have none.
    assert (
        answer.records[0]["Value"]
        if instance.name.startswith("mysql")
        else "refused" in answer.of("gap")[0].why
    )
