"""The whole of Dosa, with real Redis and git, between the stand-ins for Slack, Datadog and the model."""

from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta

import pytest

from dosa_bot.app import open_app
from dosa_bot.assistant.approvals.desk import Timing
from dosa_bot.inventory import parse_inventory
from dosa_bot.settings import Settings
from dosa_bot.store.audit import AuditLog
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.workers import Staffing
from tests.slack.running import running_bot
from tests.standins.anthropic import AnthropicStandIn
from tests.standins.datadog import Datadog
from tests.standins.slack import Slack
from tests.standins.slack_api import COLLEAGUE
from tests.standins.slack_blocks import live_parts

NOWHERE = "postgresql://dosa@127.0.0.1:9/shop"
PAY_CHANNEL = "C0PAY"
DOWNTIMES = "/api/v2/downtime"


class World:
    def __init__(self, stack, slack, datadog, claude, redis_url, folder):
        self.stack, self.slack, self.datadog, self.claude = stack, slack, datadog, claude
        self.redis_url, self.folder = redis_url, folder
        self.ahead = timedelta()  # Of the approvals' clock
        self.config = {
            "timezone": "Asia/Seoul",
            "servers": {
                "order-prd": {"url": NOWHERE, "datadog_scope": "host:order-prd"},
                "pay-prd": {"url": NOWHERE, "datadog_scope": "host:pay-prd", "channels": [PAY_CHANNEL]},
            },
            "slack": {"approvers": [COLLEAGUE]},
            "knowledge": {"path": str(folder / "knowledge")},
            "perf": {"thresholds": {"lock_wait_seconds": 0}},
        }

    async def open(self, has_model=False, **settings):
        usual = {
            "redis_url": self.redis_url,
            **self.datadog.settings(),
            **(self.claude.settings if has_model else {}),
        }
        timing = Timing(settle_seconds=0.02, clock=lambda: datetime.now(UTC) + self.ahead)
        opening = open_app(Settings(**usual | settings), parse_inventory(self.config), timing)
        self.app = await self.stack.enter_async_context(opening)
        return self.app

    async def start(self, transport="socket", **settings):
        app = await self.open(**settings, **self.slack.settings(transport))
        staffing = Staffing(at_once=8, lease_seconds=2, drain_seconds=2)
        await self.stack.enter_async_context(
            running_bot(self.slack, app.settings, app.assistant, app.redis, staffing=staffing)
        )

    async def steps(self):
        return [(entry.step, entry.user) for entry in reversed(await AuditLog(self.app.redis).recent(100))]

    def history(self, server="order-prd"):
        path = self.folder / "knowledge" / server / "work-history.md"
        return path.read_text() if path.exists() else ""


@pytest.fixture
async def slack():
    async with Slack(second=0.02) as slack:
        slack.channels[PAY_CHANNEL] = {"is_member": True}
        yield slack
    assert [each for each in slack.refusals if not each.endswith("ratelimited")] == []
    assert [part for message in slack.from_dosa for part in live_parts(message)] == []


@pytest.fixture
async def datadog():
    async with Datadog() as datadog:
        datadog.add_monitor(
            "CPU high", "avg(last_5m):avg:system.cpu.user{*} by {host} > 90", groups={"host:order-prd": "OK"}
        )
        yield datadog
    assert datadog.refusals == []


@pytest.fixture
async def claude():
    async with AnthropicStandIn() as claude:
        yield claude
    assert claude.refusals == []


@pytest.fixture
async def world(slack, datadog, claude, redis_server, tmp_path):
    async with connect_redis(Settings(redis_url=redis_server.url)) as redis:
        await redis.flushall()
    async with AsyncExitStack() as stack:
        yield World(stack, slack, datadog, claude, redis_server.url, tmp_path)
