"""Mention sent to finding received: `dosa serve` as a process, real Redis, a real lock chain, on loopback.

Slack and the model are stand-ins, so their network time is not in the figure. Slack's rate limits apply in
real time; each mention is in a new channel, which also makes Dosa look that channel up.
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from dosa_bot.demo.programs import obtain
from tests.slack.running import dosa_serve, shop_config
from tests.standins.anthropic import AnthropicStandIn, Turn
from tests.standins.slack import Slack
from tests.testbed.daemons import RedisServer
from tests.testbed.incidents import stage_lock_chain
from tests.testbed.matrix import CHOSEN, REDIS, start_instance

RUNS = 15
GOAL_MS = 300


async def time_mention(slack, claude, channel):
    slack.channels[channel] = {"is_member": True}
    thinking = asyncio.Event()
    claude.script(Turn("정산 배치가 커밋하지 않았습니다.", gate=thinking))
    sent = time.perf_counter()
    post = await slack.mention("order-prd에서 락 잡고있는놈 누구임", channel=channel)
    await slack.shows(post, "settlement-batch")
    milliseconds = (time.perf_counter() - sent) * 1000
    thinking.set()
    await slack.answer(post)
    return milliseconds


async def measure(instance, transport):
    async with (
        instance.new_database() as database,
        RedisServer(await obtain(REDIS)) as redis,
        Slack() as slack,
        AnthropicStandIn() as claude,
    ):
        await stage_lock_chain(database)
        with tempfile.TemporaryDirectory() as folder:
            config = shop_config(database.url)
            async with dosa_serve(
                slack, transport, Path(folder), config, redis_url=redis.url, **claude.settings
            ):
                return [await time_mention(slack, claude, f"C{run}") for run in range(RUNS + 1)]


async def main():
    print(f"Mention to first finding, ms; {RUNS} warm runs; the goal is a median of at most {GOAL_MS}")
    print(f"{'server':<14}{'transport':<11}{'median':>8}{'slowest':>9}{'cold':>7}")
    for name in CHOSEN:
        async with start_instance(name) as instance:
            for transport in ("socket", "http"):
                cold, *warm = await measure(instance, transport)
                print(
                    f"{name:<14}{transport:<11}{statistics.median(warm):>8.0f}{max(warm):>9.0f}{cold:>7.0f}"
                )


if __name__ == "__main__":
    asyncio.run(main())
