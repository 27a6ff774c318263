"""The application's side of a test: databases, accounts and sessions, alike on both engines."""

import asyncio
import itertools
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import asyncmy
import psycopg

DRIVER_ERRORS = (psycopg.Error, asyncmy.errors.Error)
_numbers = itertools.count(1)


async def eventually(check, seconds=30):
    """Poll an async check until it returns something true, and return that."""
    async with asyncio.timeout(seconds):
        while not (result := await check()):
            await asyncio.sleep(0.03)
    return result


class Session:
    """One connection in autocommit mode: say BEGIN to open a transaction."""

    def __init__(self, instance, connection):
        self.instance = instance
        self.connection = connection
        self.running = None
        self.id = connection.info.backend_pid if instance.engine == "postgresql" else connection.thread_id()

    async def execute(self, *statements):
        """Run each statement, and return the last one's rows."""
        async with self.connection.cursor() as cursor:
            for statement in statements:
                await cursor.execute(statement)
            return [tuple(row) for row in await cursor.fetchall()] if cursor.description else []

    async def value(self, statement):
        [(value,)] = await self.execute(statement)
        return value

    def start(self, *statements):
        """Run statements in the background."""
        self.running = asyncio.create_task(self.execute(*statements))
        return self.running

    async def start_waiting(self, *statements):
        """Run statements in the background, and return once the server says that they wait for a lock."""
        self.start(*statements)
        if self.instance.engine == "postgresql":
            waits = f"SELECT 1 FROM pg_locks WHERE pid = {self.id} AND NOT granted"
        else:
            waits = (
                f"SELECT 1 FROM information_schema.processlist WHERE id = {self.id} AND (state LIKE 'Waiting for%' OR state = 'User lock') "
                f"UNION SELECT 1 FROM information_schema.innodb_trx WHERE trx_mysql_thread_id = {self.id} AND trx_state = 'LOCK WAIT'"
            )

        async def is_waiting():
            assert not self.running.done(), f"it did not wait: {self.running.result()}"
            # InnoDB refreshes its transaction list only after 0.1 s with no reader.
            await asyncio.sleep(0.11 if self.instance.engine == "mysql" else 0)
            return await watcher.execute(waits)

        async with self.instance.session() as watcher:
            await eventually(is_waiting)

    async def close(self):
        if self.running:
            self.running.cancel()
            await asyncio.gather(self.running, return_exceptions=True)
        if self.instance.engine == "postgresql":
            await self.connection.close()
        else:
            self.connection.close()


@dataclass
class Instance:
    """A running server. `port` is where Dosa connects: a pooler's, if there is one."""

    name: str
    engine: str
    daemon: object
    port: int

    def url(self, database=None, user=None, password=None):
        database = database or ("postgres" if self.engine == "postgresql" else "")
        return f"{self.engine}://{user or self.daemon.user}:{password or self.daemon.password}@127.0.0.1:{self.port}/{database}"

    async def connect(self, database=None, user=None, password=None, application="shop-api"):
        login = {
            "host": "127.0.0.1",
            "port": self.daemon.port,
            "user": user or self.daemon.user,
            "password": password or self.daemon.password,
            "autocommit": True,
        }
        if self.engine == "postgresql":
            connection = await psycopg.AsyncConnection.connect(
                **login, dbname=database or "postgres", application_name=application, prepare_threshold=None
            )
        else:
            connection = await asyncmy.connect(
                **login,
                database=database,
                charset="utf8mb4",
                program_name=application,
                allow_public_key_retrieval=True,
            )
        return Session(self, connection)

    @asynccontextmanager
    async def session(self, database=None, **options):
        session = await self.connect(database, **options)
        try:
            yield session
        finally:
            await session.close()

    @asynccontextmanager
    async def new_database(self):
        database = Database(self, f"shop_{next(_numbers)}")
        async with self.session() as admin:
            await admin.execute(f"CREATE DATABASE {database.name}")
        database.admin = await database.connect(application="test-admin")
        try:
            yield database
        finally:
            await database.drop()


class Database:
    """A database of one test's own. Dropping it ends its sessions and removes its accounts."""

    def __init__(self, instance, name):
        self.instance = instance
        self.engine = instance.engine
        self.name = name
        self.url = instance.url(name)  # As a superuser
        self.admin = None
        self.sessions = []
        self.accounts = []

    async def execute(self, *statements):
        return await self.admin.execute(*statements)

    async def connect(self, **options):
        self.sessions.append(await self.instance.connect(self.name, **options))
        return self.sessions[-1]

    async def new_account(self):
        """An account that can log in and little else. Returns its name and URL."""
        user, password = f"account_{next(_numbers)}", "account-password"
        self.accounts.append(user)
        if self.engine == "postgresql":
            await self.execute(f"CREATE ROLE {user} LOGIN PASSWORD '{password}'")
            return user, self.instance.url(self.name, user, password)
        await self.execute(f"CREATE USER {user} IDENTIFIED BY '{password}'")
        return user, self.instance.url(None, user, password)

    async def drop(self):
        if self.engine == "postgresql":
            async with self.instance.session(self.name) as admin:
                await admin.execute(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
                )
                for (gid,) in await admin.execute(
                    "SELECT gid FROM pg_prepared_xacts WHERE database = current_database()"
                ):
                    await admin.execute(f"ROLLBACK PREPARED '{gid}'")
        async with self.instance.session() as admin:
            if self.engine == "mysql":
                for session in self.sessions:
                    with suppress(*DRIVER_ERRORS):
                        await admin.execute(f"KILL {session.id}")
            for session in self.sessions:
                await session.close()
            await admin.execute(
                f"DROP DATABASE {self.name}" + (" WITH (FORCE)" if self.engine == "postgresql" else "")
            )
            for user in self.accounts:
                await admin.execute(f"DROP USER {user}")
