"""Throw-away MySQL, MariaDB, PgBouncer, Redis and replicas. PostgreSQL is the demo's."""

import asyncio
import secrets
from contextlib import suppress

import asyncmy
import psycopg

from dosa_bot.demo.daemon import Daemon
from dosa_bot.demo.postgres import Postgres
from dosa_bot.demo.programs import is_root, run


class PostgresReplica(Postgres):
    def __init__(self, primary):
        super().__init__(primary.installation, **primary.settings)
        self.primary = primary
        self.password = primary.password

    async def prepare(self):
        await self.run_program(
            "pg_basebackup", "-d", self.primary.url(), "-D", "data", "-R", "--checkpoint=fast", "--no-sync"
        )


class Mysql(Daemon):
    user = "admin"

    def __init__(self, installation, **settings):
        super().__init__(installation)
        self.password = secrets.token_hex(12)
        self.is_mariadb = (installation.programs / "mariadbd").exists()
        self.settings = {
            "character_set_server": "utf8mb4",
            "performance_schema": "ON",
            "log_bin": "binlog",
            "server_id": self.port,
            "innodb_buffer_pool_size": "128M",
            "innodb_log_file_size" if self.is_mariadb else "innodb_redo_log_capacity": "32M",
            "innodb_use_native_aio": "OFF",
            "secure_file_priv": self.folder,
            **(
                {"lc_messages_dir": installation.prefix / "usr/share/mysql"}
                if self.is_mariadb
                else {"mysqlx": "OFF"}
            ),
            **settings,
        }

    def url(self, database=""):
        return f"mysql://{self.user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def _basics(self):
        return [
            "--no-defaults",
            f"--datadir={self.folder}/data",
            f"--tmpdir={self.folder}",
            *(["--user=root"] if is_root() else []),
        ]

    async def prepare(self):
        (self.folder / "init.sql").write_text(
            "SET sql_log_bin = 0;\n"
            f"CREATE USER IF NOT EXISTS {self.user} IDENTIFIED BY '{self.password}';\n"
            f"GRANT ALL ON *.* TO {self.user} WITH GRANT OPTION;\n"
            "ALTER USER root@localhost ACCOUNT LOCK;\n"
        )
        if self.is_mariadb:
            usr = self.installation.prefix / "usr"
            await run(
                usr / "bin/mariadb-install-db",
                *self._basics(),
                f"--basedir={usr}",
                "--skip-test-db",
                "--innodb-log-file-size=32M",
                **self._options,
            )
        else:
            quick = [
                "--innodb-redo-log-capacity=32M",
                "--innodb-flush-method=nosync",
                "--innodb-doublewrite=OFF",
                "--innodb-use-native-aio=OFF",
            ]
            await self.run_program("mysqld", *self._basics(), "--initialize-insecure", *quick)

    def command(self):
        return [
            self.installation.programs / ("mariadbd" if self.is_mariadb else "mysqld"),
            *self._basics(),
            f"--port={self.port}",
            "--bind-address=127.0.0.1",
            "--skip-name-resolve",
            f"--socket={self.folder}/socket",
            f"--init-file={self.folder}/init.sql",
            *(f"--{name}={value}" for name, value in self.settings.items()),
        ]

    async def is_ready(self):
        try:
            connection = await asyncmy.connect(
                host="127.0.0.1",
                port=self.port,
                user=self.user,
                password=self.password,
                allow_public_key_retrieval=True,
            )
        except (asyncmy.errors.Error, OSError):
            return False
        await connection.ensure_closed()
        return True


class PgBouncer(Daemon):
    """In transaction mode, in front of every database and account of one PostgreSQL."""

    refuses_root = True

    def __init__(self, installation, postgres):
        super().__init__(installation)
        self.postgres = postgres

    async def prepare(self):
        (self.folder / "users").write_text(f'"{self.postgres.user}" "{self.postgres.password}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.postgres.port} auth_user={self.postgres.user}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "pool_mode = transaction\nauth_type = scram-sha-256\nauth_file = users\nserver_login_retry = 0\n"
        )

    def command(self):
        return [self.installation.programs / "pgbouncer", "pgbouncer.ini"]

    async def is_ready(self):
        with suppress(psycopg.OperationalError):
            await (await psycopg.AsyncConnection.connect(self.postgres.url(), port=self.port)).close()
            return True
        return False


class RedisServer(Daemon):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [
            self.installation.programs / "redis-server",
            "--port",
            self.port,
            "--bind",
            "127.0.0.1",
            "--save",
            "",
        ]

    async def is_ready(self):
        with suppress(OSError):
            _, writer = await asyncio.open_connection("127.0.0.1", self.port)
            writer.close()
            return True
        return False
