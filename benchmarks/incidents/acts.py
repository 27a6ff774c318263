"""Tables and steps that several cases share."""

import asyncio

from benchmarks.incidents import views
from benchmarks.incidents.scene import DATABASE
from tests.testbed.databases import DRIVER_ERRORS


def orders(scene, rows=1000):
    return (
        "CREATE TABLE orders (id int PRIMARY KEY, customer_id int NOT NULL, state varchar(10) NOT NULL, total int NOT NULL, reference varchar(32))",
        f"INSERT INTO orders SELECT n, n % 50000, 'paid', n % 997, md5(concat(n)) FROM {scene.numbers(rows)}",
    )


def sleep(scene, seconds):
    """An expression that takes this long and is 0: it stands in for work, without the load."""
    return scene.pick(f"length(pg_sleep({seconds})::text)", f"sleep({seconds})")


async def hold(scene, *statements, application="settlement-batch"):
    """The scene's `{holder}`: a session that runs these and then sits idle."""
    holder = await scene.connect(application)
    await holder.execute(*statements)
    scene.names["holder"] = holder.id
    return holder


async def queue(scene, *statements):
    """A session for each statement, in turn, until the last has waited 4 s for its lock."""
    waiters = [await scene.connect() for _ in statements]
    for waiter, statement in zip(waiters, statements, strict=True):
        waiter.start(statement)
        await scene.until(views.waiting(scene, waiter, 0))
    for waiter in waiters:
        await scene.confirm(views.waiting(scene, waiter))


async def transact(session, first, second):
    """Two statements a moment apart. A deadlock's victim rolls back, as an application would."""
    try:
        await session.execute("BEGIN", first)
        await asyncio.sleep(0.2)
        await session.execute(second, "COMMIT")
    except DRIVER_ERRORS as error:
        if "deadlock" not in str(error).lower():
            raise
        await session.execute("ROLLBACK")


async def deadlock(scene, one, other):
    """Two transactions run the same two statements in opposite orders."""
    left, right = await scene.connect(), await scene.connect("refund-worker")
    while not await scene.admin.value(f"SELECT {views.deadlocks(scene)}"):
        await asyncio.gather(transact(left, one, other), transact(right, other, one))
    await left.close()
    await right.close()


async def commit_many(scene, statement, times):
    """MySQL's history grows by one a transaction, and hours of them must pass in a second."""
    await scene.admin.execute(
        "SET sql_log_bin = 0",
        f"CREATE PROCEDURE churn() BEGIN DECLARE n int DEFAULT 0; WHILE n < {times} DO {statement}; SET n = n + 1; END WHILE; END",
        "SET GLOBAL innodb_flush_log_at_trx_commit = 0",
        "CALL churn()",
        "SET GLOBAL innodb_flush_log_at_trx_commit = 1",
        "DROP PROCEDURE churn",
        "SET sql_log_bin = 1",
    )


async def write_wal(scene, megabytes):
    """Move PostgreSQL's WAL on, as hours of ordinary writes would."""
    for _ in range(megabytes // 16):
        await scene.admin.execute(
            "SELECT pg_logical_emit_message(false, 'filler', '')", "SELECT pg_switch_wal()"
        )


async def set_conninfo(scene, options):
    """Change how a PostgreSQL replica connects. Of two values for an option, the later counts."""
    conninfo = f"{await scene.replica_admin.value('SHOW primary_conninfo')} {options}"
    await scene.replica_admin.execute(
        f"ALTER SYSTEM SET primary_conninfo = $${conninfo}$$", "SELECT pg_reload_conf()"
    )


async def age_table(scene, table, *resetwal_options):
    """Move PostgreSQL's counters on with pg_resetwal, then freeze everything but one table."""
    async with scene.stopped():
        await scene.instance.daemon.run_program("pg_resetwal", *resetwal_options, "data")
    await scene.admin.execute("ALTER DATABASE template0 ALLOW_CONNECTIONS true")
    holder = await scene.connect()
    await holder.execute("BEGIN", f"LOCK {table} IN SHARE MODE")
    for database in ("template0", "template1", "postgres", DATABASE):
        async with scene.instance.session(database) as session:
            await session.execute("SET pg_stat_statements.track = none", "VACUUM (FREEZE, SKIP_LOCKED)")
    await holder.execute("COMMIT")
    await scene.admin.execute("ALTER DATABASE template0 ALLOW_CONNECTIONS false")
