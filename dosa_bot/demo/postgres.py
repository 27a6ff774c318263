"""A throw-away PostgreSQL."""

import secrets
import signal

import psycopg

from dosa_bot.demo.daemon import Daemon
from dosa_bot.demo.programs import Installation, Package

POSTGRESQL = Package(
    "postgresql",
    "initdb",
    conda=["postgresql"],
    debian=["^postgresql-[0-9]+$"],
    on_path=r"\) (1[4-9]|[2-9]\d)",
)


class Postgres(Daemon):
    refuses_root = True
    stop_signal = signal.SIGINT
    user = "postgres"

    def __init__(self, installation: Installation, **settings: object) -> None:
        super().__init__(installation)
        # Loopback is open to every account on the machine, and a superuser can run programs.
        self.password = secrets.token_hex(12)
        self.settings = {
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "shared_preload_libraries": "pg_stat_statements",
            **settings,
        }

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{self.user}:{self.password}@127.0.0.1:{self.port}/{database}"

    async def prepare(self) -> None:
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)  # The folder keeps others out.
        options = ("--no-sync", "--encoding=UTF8", "--locale=C", "--auth=scram-sha-256", "--pwfile=password")
        await self.run_program("initdb", "--pgdata=data", f"--username={self.user}", *options)

    def command(self) -> list[object]:
        settings = (f"--{name}={value}" for name, value in self.settings.items())
        return [self.installation.programs / "postgres", "-D", "data", "-p", self.port, *settings]

    async def is_ready(self) -> bool:
        try:
            await (await psycopg.AsyncConnection.connect(self.url())).close()
        except psycopg.OperationalError:
            return False
        return True
