from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest
from mcp import Client

from dosa_bot import tool_protocol
from dosa_bot.events import EVENT
from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.aws.server import open_server
from dosa_bot.settings import Settings
from tests.servers.perf import client as perf
from tests.standins.aws import REGION, Aws

NOW = datetime(2027, 1, 2, 3, 0, tzinfo=UTC)  # Noon in Seoul
ORDER = {"order": {"aws": {"region": REGION, "cluster": "order"}}}
PAY = {"pay": {"aws": {"region": REGION, "instance": "pay"}}}


class Answer(perf.Answer):
    @property
    def kinds(self):
        return [each.kind for each in self.of("finding")]

    @property
    def everything(self):
        return self.text + "".join(each.model_dump_json() for each in self.events)


@asynccontextmanager
async def connected(servers):
    inventory = parse_inventory({"timezone": "Asia/Seoul", "servers": servers})
    async with open_server(Settings(), inventory, clock=lambda: NOW) as server, Client(server) as client:

        async def call(tool, language="en", hidden=(), **arguments):
            meta = {
                tool_protocol.WANT_EVENTS: True,
                tool_protocol.LANGUAGE: language,
                tool_protocol.HIDDEN_SERVERS: list(hidden),
            }
            result = await client.call_tool(f"aws_{tool}", arguments, meta=meta)
            events = [EVENT.validate_python(each) for each in result.meta[tool_protocol.EVENTS]]
            return Answer(result.content[0].text, events, result.is_error)

        call.client = client
        yield call


async def ask(tool, servers=ORDER | PAY, **arguments):
    async with connected(servers) as call:
        return await call(tool, **arguments)


@pytest.fixture
async def aws(monkeypatch):
    """An Aurora PostgreSQL cluster `order` of three and an RDS MySQL instance `pay`, all quiet."""
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    async with Aws(NOW).running() as aws:
        for name, value in aws.environment.items():
            monkeypatch.setenv(name, value)
        aws.add_cluster("order")
        aws.add_instance("pay")
        yield aws
