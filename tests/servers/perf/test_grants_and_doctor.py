"""`dosa grants` and `dosa doctor`, with the SQL really applied."""

import re

import pytest
import yaml

from dosa_bot.commands import doctor, grants
from dosa_bot.demo.daemon import free_port
from dosa_bot.settings import Settings
from tests.servers.perf.client import SERVER, open_perf
from tests.servers.perf.shop import granted_account, run_script
from tests.testbed.databases import DRIVER_ERRORS
from tests.testbed.incidents import CUSTOMER_VALUE, create_orders

PASSWORD = "account-password"


@pytest.fixture
def dosa(tmp_path, capsys, monkeypatch):
    """Runs a command on these servers, and returns its status and what it printed."""

    async def run(command, servers, locale="C", perf=None, **options):
        monkeypatch.setenv("LC_ALL", locale)
        (tmp_path / "dosa.yaml").write_text(
            yaml.safe_dump({"servers": servers, "perf": perf}, sort_keys=False)
        )
        status = await command.run(Settings(dosa_config=tmp_path / "dosa.yaml"), **options)
        return status, capsys.readouterr().out

    return run


@pytest.fixture(autouse=True)
async def recorded_metadata_locks(database):
    """MariaDB leaves them off, which doctor rightly warns of."""
    switch = "UPDATE performance_schema.setup_instruments SET enabled = '{}' WHERE name = 'wait/lock/metadata/sql/mdl'"
    is_mariadb = database.instance.name == "mariadb"
    if is_mariadb:
        await database.execute(switch.format("YES"))
    yield
    if is_mariadb:
        await database.execute(switch.format("NO"))


async def is_refused(session, statement):
    try:
        await session.execute(statement)
    except DRIVER_ERRORS as error:
        return bool(re.search("denied|must be owner", str(error)))
    return False


async def test_from_no_account_to_a_clean_checkup(database, dosa):
    await create_orders(database)
    user = f"dosa-{database.name}"
    servers = {SERVER: {"url": database.instance.url(database.name, user, PASSWORD)}}
    status, report = await dosa(doctor, servers)
    assert status == 1 and "[broken] Connection" in report and PASSWORD not in report

    status, script = await dosa(grants, servers, server=SERVER)
    assert status == 0 and "cannot log in yet" in script and PASSWORD not in script
    await run_script(database, script)
    database.accounts.append(f'"{user}"')
    with_no_password = {SERVER: {"url": servers[SERVER]["url"].replace(f":{PASSWORD}", "")}}
    assert "[broken] Connection" in (await dosa(doctor, with_no_password))[1]

    if database.engine == "postgresql":
        await database.execute(f"ALTER ROLE \"{user}\" PASSWORD '{PASSWORD}'")
    else:
        await database.execute(re.search("ALTER USER.*", script)[0].replace("…", PASSWORD))
    status, report = await dosa(doctor, servers)
    assert status == 0 and report.startswith(f"[ok] {SERVER}: ") and f"as {user}" in report, report

    _, again = await dosa(grants, servers, locale="ko_KR.UTF-8", server=SERVER)
    assert "1단계" in again and not re.search("CREATE (USER|ROLE)|/\\*", again)
    await run_script(database, again)


async def test_allow_kill_is_warned_of_until_its_grant_is_applied(database, dosa):
    user, url = await granted_account(database)
    servers = {SERVER: {"url": url, "allow_kill": True}}
    assert "allow_kill" in (await dosa(doctor, servers))[1]

    await run_script(database, (await dosa(grants, servers, server=SERVER))[1].strip())
    assert "allow_kill" not in (await dosa(doctor, servers))[1]
    victim, _ = await database.new_account()
    ender, ended = [await database.instance.connect(user=each, password=PASSWORD) for each in (user, victim)]
    database.sessions += [ender, ended]
    await ender.execute(
        f"SELECT pg_terminate_backend({ended.id}, 5000)"
        if database.engine == "postgresql"
        else f"KILL {ended.id}"
    )
    with pytest.raises(DRIVER_ERRORS):
        await ended.execute("SELECT 1")


async def test_the_first_tier_can_neither_read_rows_nor_change_anything(database):
    await create_orders(database)
    user, _ = await granted_account(database)
    session = await database.connect(user=user, password=PASSWORD)
    hashes = (
        "rolpassword FROM pg_authid"
        if database.engine == "postgresql"
        else "authentication_string FROM mysql.user"
    )
    for statement in (
        "SELECT email FROM orders",
        "DELETE FROM orders",
        "DROP TABLE orders",
        f"SELECT {hashes}",
    ):
        assert await is_refused(session, statement), statement


async def test_the_second_tier_reads_later_tables_and_views_through_the_guard_and_writes_nothing(database):
    user, url = await granted_account(database, read_rows=True)
    await create_orders(database)
    await database.execute("CREATE VIEW first_order AS SELECT email FROM orders WHERE id = 1")
    async with open_perf(url, read_rows=True) as perf:
        assert (await perf.sql("SELECT email FROM first_order")).records == [{"email": CUSTOMER_VALUE}]
        assert not (await perf.report("cardinality")).of("gap")
    assert await is_refused(await database.connect(user=user, password=PASSWORD), "DELETE FROM orders")


@pytest.mark.engines("mysql")
async def test_the_second_tier_opens_no_database_with_a_similar_name(database):
    user, _ = await granted_account(database, read_rows=True)
    similar = database.name.replace("_", "x")
    await database.execute(f"CREATE DATABASE {similar}", f"CREATE TABLE {similar}.secrets (id int)")
    try:
        session = await database.connect(user=user, password=PASSWORD)
        assert await is_refused(session, f"SELECT id FROM {similar}.secrets")
    finally:
        await database.execute(f"DROP DATABASE {similar}")


@pytest.mark.engines("mysql")
async def test_the_second_tier_works_where_grants_take_no_wildcards(database):
    await create_orders(database)
    switch = "DO '{}'" if database.instance.daemon.is_mariadb else "SET GLOBAL partial_revokes = {}"
    await database.execute(switch.format("ON"))
    try:
        user, _ = await granted_account(database, read_rows=True)
        session = await database.connect(user=user, password=PASSWORD)
        assert await session.value("SELECT count(*) FROM orders") == 3
    finally:
        await database.execute(switch.format("OFF"))


async def test_a_column_is_hidden_as_the_script_says(database, dosa):
    await database.execute("CREATE TABLE customers (id int, city text, phone text)")
    user, url = await granted_account(database, read_rows=database.engine == "postgresql")
    _, script = await dosa(grants, {SERVER: {"url": url}}, server=SERVER)
    await database.execute(
        *re.findall(r"--   (.* ON \S*customers .*)", script.replace("shop.", f"{database.name}."))
    )
    session = await database.connect(user=user, password=PASSWORD)
    assert await session.execute("SELECT id, city FROM customers") == []
    assert await is_refused(session, "SELECT phone FROM customers")


async def test_doctor_names_each_servers_trouble_and_its_fix(database, dosa):
    await create_orders(database)
    _, blind = await database.new_account()
    _, monitor = await granted_account(database)
    servers = {
        "blind": {"url": blind},
        "down": {"url": f"{database.engine}://dosa:{PASSWORD}@127.0.0.1:{free_port()}/shop"},
        "no-rows": {"url": monitor, "read_rows": True},
        "strong": {"url": database.url},
        "fine": {"url": monitor, "readers": {"not-a-reader": monitor}},
    }
    status, report = await dosa(doctor, servers)
    sections = {
        name: verdict + text
        for verdict, name, text in re.findall(r"(?m)^\[(\w+)\] ([\w-]+)(.*(?:\n .*)*)", report)
    }
    assert status == 1 and report.endswith("1 ok, 2 with warnings, 3 broken\n") and PASSWORD not in report
    assert re.match(r"(?s)broken.*Sessions and locks.*Fix: .*`dosa grants blind`", sections["blind"])
    assert re.match(r"(?s)broken.*cannot be reached.*Fix: ", sections["down"])
    assert re.match(r"(?s)broken.*read_rows.*second tier", sections["no-rows"])
    assert re.match(r"(?s)warning.*can change data", sections["strong"])
    assert re.match(r"(?s)warning.*listed as a reader", sections["not-a-reader"])


async def test_doctor_checks_the_teams_reports(database, dosa, tmp_path):
    _, url = await granted_account(database)
    servers, perf = {SERVER: {"url": url}}, {"reports": str(tmp_path)}
    (tmp_path / "good.sql").write_text("SELECT %(table)s AS name LIMIT %(limit)s")
    (tmp_path / "wipe.sql").write_text("DELETE FROM orders")
    status, report = await dosa(doctor, servers, perf=perf)
    assert status == 0 and "The wipe report" in report and "good" not in report

    (tmp_path / "bad name.sql").write_text("SELECT 1")
    status, report = await dosa(doctor, servers, locale="ko_KR.UTF-8", perf=perf)
    assert status == 1 and "[오류] 리포트 파일" in report and "bad name.sql" in report
