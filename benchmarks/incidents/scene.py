"""A new server with a shop's database on it: the means to stage a case, and to prove that it is there."""

import asyncio
import itertools
import time
from contextlib import AsyncExitStack, asynccontextmanager

from tests.servers.perf.client import SERVER
from tests.testbed.matrix import start_instance, start_replica

DATABASE, READER, PASSWORD = "shop", "order-prd-ro", "scene-password"
PATIENCE_SECONDS = 40
LOAD_SECONDS = 45  # A load stops by itself, whatever becomes of its scene

_ACCOUNTS = {
    "postgresql": [
        f"CREATE ROLE app LOGIN PASSWORD '{PASSWORD}'",
        f"CREATE ROLE dosa LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_monitor, pg_read_all_data",
        f"CREATE DATABASE {DATABASE} OWNER app",
    ],
    "mysql": [
        f"CREATE DATABASE {DATABASE}",
        f"CREATE USER app IDENTIFIED BY '{PASSWORD}', dosa IDENTIFIED BY '{PASSWORD}'",
        f"GRANT ALL ON {DATABASE}.* TO app",
        "GRANT SELECT, SHOW VIEW, PROCESS, REPLICATION CLIENT, XA_RECOVER_ADMIN ON *.* TO dosa",
        "GRANT EXECUTE ON sys.* TO dosa",
    ],
}
# The staging's own statements stay out of the workload that is diagnosed.
_UNRECORDED = {
    "postgresql": "SET pg_stat_statements.track = none",
    "mysql": "UPDATE performance_schema.threads SET instrumented = 'NO' WHERE processlist_id = connection_id()",
}


class NotStaged(Exception):
    """The server's own views do not show what the case claims."""


class Scene:
    def __init__(self, instance, replica, stack):
        self.instance, self.replica, self.stack = instance, replica, stack
        self.engine = instance.engine
        self.admin = self.replica_admin = None
        # How Dosa is configured, and the server that it is asked about.
        self.url = self.url_of(instance)
        self.readers = {READER: self.url_of(replica)} if replica else {}
        self.asked = SERVER
        self.names = {"server": SERVER, "reader": READER, "database": DATABASE}
        self._proofs = []
        self._loads = []

    def url_of(self, instance, user="dosa"):
        return instance.url(DATABASE, user, PASSWORD)

    def pick(self, postgresql, mysql):
        return postgresql if self.engine == "postgresql" else mysql

    def numbers(self, last, first=1):
        """A FROM item with one column, `n`."""
        return self.pick(
            f"generate_series({first}, {last}) AS numbers(n)",
            f"(WITH RECURSIVE up(n) AS (SELECT {first} UNION ALL SELECT n + 1 FROM up WHERE n < {last}) SELECT n FROM up) AS numbers",
        )

    async def connect(self, application="shop-api", on=None, user="app"):
        """A session of the application's, which lasts as long as the scene."""
        session = await (on or self.instance).connect(DATABASE, user, PASSWORD, application)
        self.stack.push_async_callback(session.close)
        return session

    async def connect_admin(self, on=None, application="dba"):
        session = await (on or self.instance).connect(DATABASE, application=application)
        self.stack.push_async_callback(session.close)
        await session.execute(_UNRECORDED[self.engine])
        return session

    async def run(self, *statements, **options):
        """Run statements in a session that then ends, which is when PostgreSQL is sure to count them."""
        session = await self.connect(**options)
        await session.execute(*statements)
        await session.close()
        if self.engine == "postgresql":
            watcher = self.replica_admin if options.get("on") else self.admin
            await self.until(f"SELECT count(*) = 0 FROM pg_stat_activity WHERE pid = {session.id}", watcher)

    async def load(self, *statements):
        """Make tables and rows as if they had long been there: analysed, on disk, and in no counter."""
        if self.engine == "postgresql":
            await self.run(*statements)
            tables = await self.admin.value(
                "SELECT string_agg(relid::regclass::text, ', ') FROM pg_stat_user_tables"
            )
            await self.admin.execute(f"VACUUM {tables}")
            await self.forget()
            await self.admin.execute(f"ANALYZE {tables}")
        else:
            await self.admin.execute(
                "ALTER INSTANCE DISABLE INNODB REDO_LOG", *statements, "ALTER INSTANCE ENABLE INNODB REDO_LOG"
            )
            for (table,) in await self.admin.execute("SHOW TABLES"):
                await self.admin.execute(f"ANALYZE TABLE `{table}`")
            await self.forget()
        if self.replica:
            await self.replicate()

    async def forget(self):
        """Reset the statistics."""
        if self.engine == "mysql":
            summaries = ("events_statements_summary_by_digest", "table_io_waits_summary_by_table")
            await self.admin.execute(
                *(f"TRUNCATE performance_schema.{each}" for each in summaries), "FLUSH STATUS"
            )
            return
        has_checkpointer = await self.admin.value("SELECT to_regclass('pg_stat_checkpointer') IS NOT NULL")
        shared = ["bgwriter", "wal", *(["checkpointer"] if has_checkpointer else [])]
        await self.admin.execute(
            "SELECT pg_stat_reset()", *(f"SELECT pg_stat_reset_shared('{each}')" for each in shared)
        )
        if await self.admin.value("SELECT to_regclass('pg_stat_statements') IS NOT NULL"):
            await self.admin.execute("SELECT pg_stat_statements_reset()")

    async def replicate(self):
        """Wait until the replica has applied all that was written so far."""
        if self.engine == "postgresql":
            position = await self.admin.value("SELECT pg_current_wal_flush_lsn()")
            await self.until(f"SELECT pg_last_wal_replay_lsn() >= '{position}'", self.replica_admin)
        else:
            file, position, *_ = (await self.admin.execute("SHOW BINARY LOGS"))[-1]
            await self.until(f"SELECT source_pos_wait('{file}', {position}, 1) >= 0", self.replica_admin)

    @asynccontextmanager
    async def stopped(self):
        await self.instance.daemon.stop()
        yield
        await self.instance.daemon.start()
        self.admin = await self.connect_admin()

    async def keep_doing(self, work, sessions=1, pause=0.0, **options):
        """Repeat work in the background: a statement in which `{n}` counts up, or `async (session, n)`."""
        turns, end = itertools.count(1), time.monotonic() + LOAD_SECONDS

        async def repeat(session):
            while time.monotonic() < end:
                n = next(turns)
                await (session.execute(work.format(n=n)) if isinstance(work, str) else work(session, n))
                await asyncio.sleep(pause)

        for session in [await self.connect(**options) for _ in range(sessions)]:
            session.running = asyncio.create_task(repeat(session))
            self._loads.append(session.running)

    async def until(self, condition, session=None):
        """Wait for a query's first value to be true."""
        end = time.monotonic() + PATIENCE_SECONDS
        while not await self._is_true(condition, session):
            if time.monotonic() > end:
                raise NotStaged(f"never true: {condition}")
            # InnoDB refreshes its transaction list only after 0.1 s with no reader.
            await asyncio.sleep(self.pick(0.05, 0.15))

    async def confirm(self, condition, session=None):
        """As `until`, and it must still be true after the diagnosis."""
        await self.until(condition, session)
        self._proofs.append((condition, session))

    async def confirm_rate(self, counter, at_least, at_most=float("inf")):
        """Wait for a second in which a counter of the server's grows by so much."""
        for _ in range(10):
            start, before = time.monotonic(), await self.admin.value(counter)
            await asyncio.sleep(1)
            rate = (float(await self.admin.value(counter) or 0) - float(before or 0)) / (
                time.monotonic() - start
            )
            if at_least <= rate <= at_most:
                return
        raise NotStaged(f"{rate:.0f} a second: {counter}")

    async def confirm_again(self):
        for condition, session in self._proofs:
            if not await self._is_true(condition, session):
                raise NotStaged(f"no longer true: {condition}")

    async def _is_true(self, condition, session):
        for load in self._loads:
            if load.done():
                raise NotStaged(f"the load ended: {load.exception() or 'its time ran out'}")
        rows = await (session or self.admin).execute(condition)
        return bool(rows and rows[0][0])


@asynccontextmanager
async def open_scene(server_name, settings, with_replica, statements_extension):
    async with AsyncExitStack() as stack:
        instance = await stack.enter_async_context(start_instance(server_name, **settings))
        # A MySQL replica has only what is written after it starts, and a PostgreSQL one is a copy.
        replica = None
        if with_replica and instance.engine == "mysql":
            replica = await stack.enter_async_context(start_replica(instance))
        async with instance.session() as admin:
            await admin.execute(*_ACCOUNTS[instance.engine])
            if instance.engine == "mysql":
                await admin.execute("SET GLOBAL cte_max_recursion_depth = 1000000")
        if with_replica and instance.engine == "postgresql":
            replica = await stack.enter_async_context(start_replica(instance))
        scene = Scene(instance, replica, stack)
        scene.admin = await scene.connect_admin()
        if statements_extension and instance.engine == "postgresql":
            await scene.admin.execute("CREATE EXTENSION pg_stat_statements")
        if replica:
            async with replica.session() as scene.replica_admin:
                await scene.replicate()
            scene.replica_admin = await scene.connect_admin(replica)
        yield scene
