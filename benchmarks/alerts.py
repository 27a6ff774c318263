"""Alert sent to first finding received, and a storm: `dosa serve` as a process, real Redis, a real lock chain.

Slack and the model are stand-ins on loopback, so their network time is not in the figures. Slack's rate limits
apply in real time. Each timed alert opens an episode, on a server and in a channel that Dosa has not yet used,
so it includes looking the channel up. The storm comes first, and leaves little of the send budget.
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import aiohttp

from dosa_bot.demo.programs import obtain
from tests.alerts import shapes
from tests.alerts.on_call import SECRET
from tests.slack.running import dosa_serve, shop_config
from tests.standins.anthropic import AnthropicStandIn
from tests.standins.slack import Answer, Slack
from tests.testbed.daemons import RedisServer
from tests.testbed.incidents import stage_lock_chain
from tests.testbed.matrix import CHOSEN, REDIS, start_instance

RUNS = 10
GOAL_MS = 500
STORM_ALERTS, STORM_SERVERS, STORM_SECONDS = 200, 5, 10
STORM_CHANNEL = "CSTORM"


async def time_alert(slack, channel, send):
    def shown():
        return Answer([each for each in slack.from_dosa if each["channel"] == channel]).text

    sent = time.perf_counter()
    await send
    await slack.until(lambda: "settlement-batch" in shown())
    milliseconds = (time.perf_counter() - sent) * 1000
    await asyncio.sleep(0.3)
    return milliseconds


async def post_hook(http, url, server):
    body = shapes.group_hook(shapes.member(server, name="LockWaits"))
    async with http.post(url, json=body, headers={"Authorization": f"Bearer {SECRET}"}) as reply:
        reply.raise_for_status()


async def storm(slack, claude):
    async def blow():
        for number in range(STORM_ALERTS):
            alert = shapes.datadog(
                f"Triggered: Locks monitor-{number % 8}", f"host:storm{number % STORM_SERVERS}"
            )
            await asyncio.gather(
                slack.bot_posts(alert, STORM_CHANNEL), asyncio.sleep(STORM_SECONDS / STORM_ALERTS)
            )

    calls, blowing = len(claude.requests), asyncio.create_task(blow())
    await asyncio.sleep(STORM_SECONDS / 2)
    sent = time.perf_counter()
    await slack.shows(await slack.mention("status storm0", channel=STORM_CHANNEL), "settlement-batch")
    question_ms = (time.perf_counter() - sent) * 1000
    await blowing
    await asyncio.sleep(5)
    posts = [each["text"] for each in slack.from_dosa if each["channel"] == STORM_CHANNEL]
    return (
        f"{sum('Act now ·' in each for each in posts)} analyses, {len(claude.requests) - calls} model calls, "
        f"{sum('Already looked' in each for each in posts)} links; a question in its midst took {question_ms:.0f} ms"
    )


async def measure(name, instance):
    async with (
        instance.new_database() as database,
        RedisServer(await obtain(REDIS)) as redis,
        Slack() as slack,
        AnthropicStandIn(default="The settlement batch has not committed.") as claude,
        aiohttp.ClientSession() as http,
    ):
        await stage_lock_chain(database)
        homes = {f"{way}{run}": f"C{way.upper()}{run}" for way in ("post", "hook") for run in range(RUNS + 1)}
        homes |= {f"storm{number}": STORM_CHANNEL for number in range(STORM_SERVERS)}
        slack.channels |= {channel: {"is_member": True} for channel in homes.values()}
        config = shop_config(database.url) | {
            "servers": {server: {"url": database.url, "channels": home} for server, home in homes.items()},
            "slack": {"alert_channels": list(dict.fromkeys(homes.values()))},
        }
        settings = {"redis_url": redis.url, "dosa_webhook_secret": SECRET, **claude.settings}
        with tempfile.TemporaryDirectory() as folder:
            async with dosa_serve(slack, "http", Path(folder), config, **settings):
                url = slack.request_urls[0].replace("/slack/events", "/alerts/alertmanager")
                ways = {
                    "post": lambda server: slack.bot_posts(
                        shapes.datadog(tags=f"host:{server}"), homes[server]
                    ),
                    "hook": lambda server: post_hook(http, url, server),
                }
                print(
                    f"{name:<14}{STORM_ALERTS} alerts, {STORM_SERVERS} servers: {await storm(slack, claude)}"
                )
                for way, send in ways.items():
                    servers = [f"{way}{run}" for run in range(RUNS + 1)]
                    took = [await time_alert(slack, homes[server], send(server)) for server in servers]
                    print(
                        f"{name:<14}by {way}: median {statistics.median(took):.0f}, slowest {max(took):.0f}"
                    )


async def main():
    print(f"Alert to first finding, ms, over {RUNS + 1} episodes; the goal is at most {GOAL_MS}")
    for name in CHOSEN:
        async with start_instance(name) as instance:
            await measure(name, instance)


if __name__ == "__main__":
    asyncio.run(main())
