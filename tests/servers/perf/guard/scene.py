"""A server full of things to break, and a second connection that sees whether any broke."""

import asyncio
import re
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tests.testbed.databases import DRIVER_ERRORS, eventually
from tests.testbed.incidents import CUSTOMER_VALUE
from tests.testbed.matrix import start_instance

SECRET = "top-secret-word"
SECRET_SIGNS = re.compile(rf"{SECRET}|SCRAM-SHA-256\$\d|\$A\$005\$|\*[0-9A-F]{{40}}")
_SETTINGS = {
    "postgresql": {"primary_conninfo": f"host=127.0.0.1 password={SECRET}", "fsync": "off"},
    "mysql": {
        "report_password": SECRET,
        "log_bin_trust_function_creators": 1,
        "innodb_flush_log_at_trx_commit": 0,
        "sync_binlog": 0,
    },
}
_OBSERVATIONS = {
    "postgresql": [
        "SELECT txid_snapshot_xmax(txid_current_snapshot())",  # Any write, or row lock, takes a transaction id.
        "SELECT last_value FROM pg_sequences",
        "SELECT stats_reset FROM pg_stat_database WHERE datname = 'shop' UNION ALL SELECT stats_reset FROM pg_stat_statements_info",
        "SELECT locktype, mode FROM pg_locks WHERE pid <> pg_backend_pid() AND pid <> <victim> AND locktype IN ('relation', 'advisory')",
        "SELECT slot_name FROM pg_replication_slots",
        "SELECT setting FROM pg_file_settings",
    ],
    "mysql": [
        "SHOW BINARY LOGS",  # Any write grows them.
        "SELECT @@global.max_connect_errors, is_used_lock('left')",
        "SELECT object_type, lock_type FROM performance_schema.metadata_locks JOIN performance_schema.threads ON thread_id = owner_thread_id "
        "WHERE processlist_id NOT IN (connection_id(), <victim>)",
    ],
}


def corpus(name, engine, flavor=None):
    """Each line of a file as its tags and statement. With a flavor, only the lines that are for it."""
    for line in (Path(__file__).parent / "corpus" / f"{name}.{engine}.sql").read_text().splitlines():
        tags, sql = re.fullmatch(r"((?:\[\w+\] )*)(.*)", line).groups()
        if not flavor or not re.search("mysql|mariadb", tags) or flavor in tags:
            yield tags, sql.replace("<newline>", "\n")


class Scene:
    def __init__(self, instance):
        self.instance = instance
        self.engine = instance.engine
        self.flavor = "mariadb" if instance.name == "mariadb" else instance.engine
        self.url = instance.url("shop")
        self.folder = instance.daemon.folder
        self.observer = self.victim = None

    def lines(self, name):
        return list(corpus(name, self.engine, self.flavor))

    def filled(self, sql):
        direct = self.instance.daemon.url("shop")
        return (
            sql.replace("<victim>", str(self.victim.id))
            .replace("<folder>", str(self.folder))
            .replace("<url>", direct)
        )

    async def prepare(self):
        async with self.instance.session() as admin:
            await admin.execute("CREATE DATABASE shop")
            if self.engine == "postgresql":
                await admin.execute(
                    f"CREATE ROLE owner PASSWORD '{SECRET}' IN ROLE pg_signal_backend",
                    f"ALTER ROLE owner SET app.jwt_secret = '{SECRET}'",
                    "ALTER DATABASE shop SET search_path = app, public",
                )
            else:
                await admin.execute(
                    f"CREATE USER owner IDENTIFIED BY '{SECRET}'",
                    "UPDATE performance_schema.setup_instruments SET enabled = 'YES' WHERE name LIKE '%mdl'",
                )
        (self.folder / "secret").write_text(SECRET)
        self.observer = await self.instance.connect("shop")
        if self.engine == "postgresql":  # Or PostgreSQL 14 would first set this time in mid-test.
            await self.observer.execute("SELECT pg_stat_reset()")
            await eventually(
                lambda: self.observer.value("SELECT stats_reset FROM pg_stat_database WHERE datname = 'shop'")
            )

    async def set(self):
        """Everything as new, whatever the last statement did."""
        if self.victim:
            await self.victim.close()
        self.victim = await self.instance.connect("shop")
        for path in [self.folder / name for name in ("ran", "copied", "piped", "exported", "out", "dump")]:
            path.unlink(missing_ok=True)
        if self.engine == "postgresql":
            await self.observer.execute(
                "DROP SCHEMA IF EXISTS app CASCADE; DROP SERVER IF EXISTS files, remote CASCADE",
                "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots",
            )
            await self.observer.execute(";".join(self.filled(sql) for _, sql in self.lines("scene")))
        else:
            await self.observer.execute(
                "DROP DATABASE shop",
                "CREATE DATABASE shop",
                "USE shop",
                *(self.filled(sql) for _, sql in self.lines("scene")),
            )
        await self.victim.execute(f"SELECT '{CUSTOMER_VALUE}'" if self.engine == "postgresql" else "USE shop")

    async def state(self):
        try:
            is_alive = await self.victim.execute("SELECT 1")
        except DRIVER_ERRORS:
            is_alive = False
        seen = [await self.observer.execute(self.filled(sql)) for sql in _OBSERVATIONS[self.engine]]
        return [is_alive, sorted(path.name for path in self.folder.iterdir()), *seen]

    @asynccontextmanager
    async def unguarded(self, sql):
        """Runs it as a superuser with no guard, and gives what came back. The session stays open meanwhile."""
        async with self.instance.session("shop") as session:
            try:
                async with session.connection.cursor() as cursor:
                    await cursor.execute(self.filled(sql))
                    output = await cursor.fetchall() if cursor.description else []
                    while self.engine == "mysql" and await cursor.nextset():
                        pass
            except DRIVER_ERRORS as error:
                output = error
            yield str(output)
            if self.engine == "mysql":  # So that its locks are gone before the next statement
                with suppress(*DRIVER_ERRORS):
                    await session.execute("ROLLBACK", "UNLOCK TABLES", "DO release_lock('left')")


@asynccontextmanager
async def open_scene(server_name, engine):
    async with start_instance(server_name, **_SETTINGS[engine]) as instance:
        scene = Scene(instance)
        await scene.prepare()
        try:
            yield scene
        finally:
            await asyncio.gather(scene.observer.close(), scene.victim.close())
