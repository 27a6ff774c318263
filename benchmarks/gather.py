"""A question about a cluster of three, through the assistant, when each call to AWS takes 100 ms.

The database and the notes are real and local. AWS's stand-in shares this process, so its work counts too.
No model is configured, so an answer ends when its evidence is in.
"""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from dosa_bot.app import open_app
from dosa_bot.events import Checked, Finding
from dosa_bot.inventory import parse_inventory
from dosa_bot.questions import Question
from dosa_bot.settings import Settings
from tests.assistant.bench import TERMINAL
from tests.standins.aws import REGION, Aws
from tests.testbed.incidents import stage_lock_chain
from tests.testbed.matrix import CHOSEN, start_instance

LATENCY, BUDGET, RUNS = 0.1, 0.5, 15
QUESTIONS = [
    "bare 왜 느려요",
    "order-prd 왜 느려요",
    "order-prd랑 리더들 왜 느려요",
    "order-prd 어제 새벽 1시 CPU 경보",
]


async def time_answer(assistant, text):
    """Seconds to the first finding, if there is one, and to the end."""
    started, first = perf_counter(), None
    async for event in assistant.answer(Question(text=text, asker=TERMINAL)):
        assert event.type != "error" and (not isinstance(event, Checked) or event.answered), event
        if isinstance(event, Finding):
            first = first or perf_counter() - started
    return first, perf_counter() - started


async def time_gathering(database, aws, notes):
    url = database.url
    cluster = {"aws": {"region": REGION, "cluster": "order"}, "readers": {"ro-1": url, "ro-2": url}}
    config = {
        "servers": {"order-prd": {"url": url, "record": False, **cluster}, "bare": {"url": url}},
        "perf": {"thresholds": {"lock_wait_seconds": 0}},
        "knowledge": {"path": notes},
    }
    async with open_app(
        Settings(redis_url=None, anthropic_api_key=None, anthropic_base_url=None), parse_inventory(config)
    ) as app:
        for text in QUESTIONS:
            await time_answer(app.assistant, text)
            firsts, ends = [], []
            for _ in range(RUNS):
                await asyncio.sleep(0.2)
                aws.calls.clear()
                first, end = await time_answer(app.assistant, text)
                firsts += [first] if first else []
                ends.append(end)
            finding = f"first finding {median(firsts) * 1000:.0f} ms, " if firsts else ""
            print(
                f"{text}: {finding}all {median(ends) * 1000:.0f} ms, worst {max(ends) * 1000:.0f} ms "
                f"({median(ends) / BUDGET:.2f} of the {BUDGET * 1000:.0f} ms budget); {len(aws.calls)} AWS calls"
            )


async def main():
    async with (
        start_instance(CHOSEN[0]) as instance,
        instance.new_database() as database,
        Aws().running() as aws,
    ):
        for name in [name for name in os.environ if name.startswith(("AWS_", "DD_", "DOSA_MODEL"))]:
            del os.environ[name]
        os.environ.update(aws.environment, AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)
        aws.latency = LATENCY
        aws.add_cluster("order")
        aws.set_metrics("order-1", CPUUtilization=aws.between(12, 0, 97, 20))
        await stage_lock_chain(database)
        with tempfile.TemporaryDirectory() as notes:
            shutil.copytree(Path(__file__).parents[1] / "knowledge", notes, dirs_exist_ok=True)
            await time_gathering(database, aws, notes)


if __name__ == "__main__":
    asyncio.run(main())
