from contextlib import asynccontextmanager
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from mcp import Client

from dosa_bot import tool_protocol
from dosa_bot.events import EVENT
from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.datadog.server import open_server
from dosa_bot.settings import Settings
from tests.standins.datadog import Datadog

NOW = datetime(2027, 1, 6, 16, 20, tzinfo=ZoneInfo("Asia/Seoul"))
HIDE_SETTLE = {tool_protocol.HIDDEN_SERVERS: ["settle-prd"]}
RDS = "abc123.ap-northeast-2.rds.amazonaws.com"
SERVERS = {
    "order-prd": {
        "url": f"postgresql://order-prd.cluster-{RDS}/orders",
        "aliases": ["주문"],
        "readers": {"order-prd-ro": f"postgresql://order-prd.cluster-ro-{RDS}/orders"},
        "datadog_scope": "dbclusteridentifier:order-prd",
    },
    "order-prd-02": {"aws": {"region": "ap-northeast-2", "cluster": "order-prd-02"}},
    "settle-prd": {"aws": {"region": "ap-northeast-2", "cluster": "ledger"}, "aliases": ["정산"]},
    "pay-prd": {
        "url": f"mysql://pay-prd.{RDS}/pay",
        "readers": {"pay-prd-ro": f"mysql://pay-replica.{RDS}/pay"},
        "aws": {"region": "ap-northeast-2", "instance": "pay-prd"},
    },
    "member": {
        "url": "postgresql://db1.example.com/member",
        "readers": {"member-ro": "postgresql://db2.example.com/member"},
        "datadog_scope": "host:db1",
    },
    "legacy": {
        "url": "mysql://10.0.0.1/legacy",
        "readers": {"legacy-ro": "mysql://10.0.0.2/legacy"},
        "datadog_scope": "env:prod, service:old",
    },
    "untagged": {"url": "mysql://10.0.0.3/shop"},
    "starred": {"url": "mysql://10.0.0.4/shop", "datadog_scope": "host:*"},
}


class Clock:
    now = NOW

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def datadog(clock):
    async with Datadog(clock) as datadog:
        yield datadog
    assert datadog.refusals == []


@pytest.fixture
def connect(datadog, clock):
    @asynccontextmanager
    async def connect(config=None, allow_writes=True, **settings):
        inventory = parse_inventory({"timezone": "Asia/Seoul", "servers": SERVERS} | (config or {}))
        opened = open_server(Settings(**datadog.settings() | settings), inventory, allow_writes, clock=clock)
        async with opened as server, Client(server) as client:
            yield client

    return connect


@pytest.fixture
async def client(connect):
    async with connect() as client:
        yield client


async def read(client, tool, meta=None, /, **arguments):
    """The text for the model, and the events for people."""
    result = await client.call_tool(tool, arguments, meta={tool_protocol.WANT_EVENTS: True, **(meta or {})})
    return result.content[0].text, [EVENT.validate_python(each) for each in result.meta[tool_protocol.EVENTS]]


def preview(planned, language="en"):
    return [words.say(language) for words in (planned.title, *planned.lines)]
