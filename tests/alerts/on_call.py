"""The whole of Dosa in an alert channel. Unless it `is_real`, a test decides what the perf server finds."""

from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass
from unittest.mock import patch

import httpx2

from dosa_bot import app as wiring
from dosa_bot.inventory import parse_inventory
from dosa_bot.settings import Settings
from dosa_bot.slack.bot import open_bot
from dosa_bot.store.episodes import Episodes
from dosa_bot.store.workers import Staffing
from dosa_bot.web.app import create_web_app
from dosa_bot.web.server import listen, serve_http
from dosa_bot.web.webhooks import webhook_routes
from tests.assistant.bench import URL, SmallPerf
from tests.standins.slack import Answer, Slack
from tests.standins.slack_api import CHANNEL, COLLEAGUE
from tests.testbed.databases import eventually

SECRET = "a-webhook-secret-for-tests"
PAGES, PAYMENTS = "C0PAGES", "C0PAY"
SERVERS = {
    "order-prd": {
        "url": URL,
        "datadog_scope": "host:order-prd",
        "read_rows": True,
        "channels": [CHANNEL, PAGES],
    },
    "member-prd": {"url": URL},
    "pay-prd": {"url": URL, "channels": [PAYMENTS]},
}


@dataclass
class OnCall:
    slack: Slack
    app: wiring.App
    perf: SmallPerf
    http: httpx2.AsyncClient
    stop: object

    def replies(self, post):
        return [Answer([each]) for each in self.slack.from_dosa if each.get("thread_ts") == post["ts"]]

    async def reply(self, post, text):
        return (await self.slack.until(lambda: [each for each in self.replies(post) if text in each.text]))[
            -1
        ]

    async def episodes(self):
        return await Episodes(self.app.redis).of(self.app.inventory.entries)

    async def settle(self):
        """Until every alert so far has had all that it will get."""

        async def is_settled():
            for queue in ("alerts", "episodes"):
                if await self.app.redis.xlen(f"dosa:jobs:{queue}"):
                    return False
            return not any(each.due_at for each in await self.episodes())

        await eventually(is_settled)

    async def hook(self, source, body):
        reply = await self.http.post(
            f"/alerts/{source}", json=body, headers={"Authorization": f"Bearer {SECRET}"}
        )
        assert reply.status_code == 200, reply.text


@asynccontextmanager
async def on_call(slack, notes, servers, rules, is_real, settings):
    slack.channels |= {PAGES: {"is_member": True}, PAYMENTS: {"is_member": True}}
    inventory = parse_inventory(
        {
            "servers": servers or SERVERS,
            "timezone": "Asia/Seoul",
            "slack": {"alert_channels": [CHANNEL, PAGES, PAYMENTS], "approvers": [COLLEAGUE]} | rules,
            "perf": {"thresholds": {"lock_wait_seconds": 0}},
            "knowledge": {"path": notes},
        }
    )
    settings = Settings(**{"dosa_webhook_secret": SECRET} | slack.settings() | settings)
    perf, open_server = SmallPerf(list(inventory.servers)), wiring.open_server

    def open_small(name, *given, **more):
        return (
            nullcontext(perf.server())
            if name == "perf" and not is_real
            else open_server(name, *given, **more)
        )

    async with AsyncExitStack() as stack:
        with patch.object(wiring, "open_server", open_small):
            app = await stack.enter_async_context(wiring.open_app(settings, inventory))
        staffing = Staffing(at_once=16, lease_seconds=4, drain_seconds=2)
        running = await stack.enter_async_context(AsyncExitStack())
        bot = await running.enter_async_context(
            open_bot(
                settings, app.assistant, app.redis, inventory.timezone, staffing=staffing, second=slack.second
            )
        )
        listener = stack.enter_context(listen("127.0.0.1", 0))
        routes = webhook_routes(settings.dosa_webhook_secret, bot.queue_alerts)
        await stack.enter_async_context(serve_http(create_web_app(None, routes), listener))
        http = httpx2.AsyncClient(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", trust_env=False)
        yield OnCall(slack, app, perf, await stack.enter_async_context(http), running.aclose)
