"""A console on a free port, and clients that speak to it as its pages do."""

from contextlib import asynccontextmanager

import httpx2

from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.web.console import open_console
from dosa_bot.web.server import listen
from tests.servers.knowledge.folders import inventory_for

TOKEN = "a-token-of-the-test-console"


@asynccontextmanager
async def running_console(folder, redis=None, remote=None, **settings):
    settings = Settings(**{"dosa_console_token": TOKEN} | settings)
    with listen("127.0.0.1", 0) as listener:
        async with (
            connect_redis(settings) as own_redis,
            open_console(settings, inventory_for(folder, remote), redis or own_redis, listener) as console,
        ):
            yield Running(console, f"http://127.0.0.1:{listener.getsockname()[1]}")


class Running:
    def __init__(self, console, address):
        self.sign_in_url, self.made_token, self.address = console.sign_in_url, console.made_token, address

    def client(self, **headers):
        headers = {"X-Dosa-Console": "1"} | {name.replace("_", "-"): value for name, value in headers.items()}
        return httpx2.AsyncClient(
            base_url=self.address, headers=headers, trust_env=False, verify=False, timeout=60
        )


@asynccontextmanager
async def signed_in(console, name):
    async with console.client() as client:
        assert (await client.post("/sign-in", json={"name": name, "token": TOKEN})).status_code == 200
        yield client


async def save(client, name, text, **query):
    server, _, stem = name.partition("/")
    return await client.post("/save", params={"server": server, "stem": stem, **query}, content=text)


async def upload(client, files, **query):
    sizes = [pair for file, data in files.items() for pair in (("file", file), ("size", len(data)))]
    params = [("server", "pay-prd"), *query.items(), *sizes]
    return await client.post("/import", params=params, content=b"".join(files.values()))
