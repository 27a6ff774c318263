"""The database servers that the tests can run on. DOSA_TEST_SERVERS picks among them."""

import os
from contextlib import AsyncExitStack, asynccontextmanager

from dosa_bot.demo.postgres import POSTGRESQL, Postgres
from dosa_bot.demo.programs import Package, obtain
from tests.testbed.daemons import Mysql, PgBouncer, PostgresReplica
from tests.testbed.databases import Instance, eventually

REDIS = Package(
    "redis", "redis-server", conda=["redis-server"], debian=["redis-server"], on_path=r"v=([7-9]|\d\d)\."
)
PGBOUNCER = Package("pgbouncer", "pgbouncer", debian=["pgbouncer"], on_path=".")
PACKAGES = {
    "postgresql": POSTGRESQL,
    "postgresql-14": Package("postgresql-14", "initdb", conda=["postgresql=14"]),
    "postgresql-18": Package("postgresql-18", "initdb", conda=["postgresql=18"]),
    "postgresql-hypopg": Package(
        "postgresql-hypopg", "initdb", debian=["^postgresql-[0-9]+$", "^postgresql-[0-9]+-hypopg$"]
    ),
    "pgbouncer": POSTGRESQL,
    "mysql-8.0": Package("mysql-8.0", "mysqld", conda=["mysql-server=8.0"]),
    "mysql-8.4": Package("mysql-8.4", "mysqld", conda=["mysql-server=8.4"], on_path=r"Ver 8\.4\."),
    "mariadb": Package("mariadb", "mariadbd", debian=["mariadb-server-core", "mariadb-client-core"]),
}
CHOSEN = os.environ.get("DOSA_TEST_SERVERS", "postgresql mysql-8.4").split()


def engine_of(name):
    return "mysql" if name.startswith(("mysql", "mariadb")) else "postgresql"


@asynccontextmanager
async def start_instance(name, **settings):
    """A new server of the matrix, with these settings on top of the usual ones."""
    installation = await obtain(PACKAGES[name])
    async with AsyncExitStack() as stack:
        if engine_of(name) == "mysql":
            daemon = await stack.enter_async_context(Mysql(installation, **settings))
        else:
            usual = {"max_prepared_transactions": 10, "wal_level": "logical", "autovacuum_naptime": "1d"}
            daemon = await stack.enter_async_context(Postgres(installation, **usual | settings))
        port = daemon.port
        if name == "pgbouncer":
            port = (await stack.enter_async_context(PgBouncer(await obtain(PGBOUNCER), daemon))).port
        yield Instance(name, engine_of(name), daemon, port)


@asynccontextmanager
async def start_replica(primary):
    """A new replica, which follows what the primary does from now on."""
    source = primary.daemon
    if primary.engine == "postgresql":
        async with PostgresReplica(source) as daemon:
            yield Instance(primary.name, primary.engine, daemon, daemon.port)
        return
    async with (
        start_instance(primary.name) as replica,
        primary.session() as writer,
        replica.session() as reader,
    ):
        [(file, position, *_)] = await writer.execute(
            "SHOW BINARY LOG STATUS" if primary.name == "mysql-8.4" else "SHOW MASTER STATUS"
        )
        options = f"SOURCE_HOST='127.0.0.1', SOURCE_PORT={source.port}, SOURCE_USER='{source.user}', SOURCE_PASSWORD='{source.password}', SOURCE_LOG_FILE='{file}', SOURCE_LOG_POS={position}"
        if source.is_mariadb:
            await reader.execute(
                f"CHANGE MASTER TO {options.replace('SOURCE_', 'MASTER_')}, MASTER_USE_GTID=no"
            )
        else:
            await reader.execute(f"CHANGE REPLICATION SOURCE TO {options}, GET_SOURCE_PUBLIC_KEY=1")
        await reader.execute("SET GLOBAL read_only = ON", "START REPLICA")
        await eventually(
            lambda: writer.execute(
                "SELECT 1 FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"
            )
        )
        yield replica
