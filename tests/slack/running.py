"""The real bot, joined to the stand-in by either transport."""

import asyncio
import json
import os
import re
import sys
from contextlib import asynccontextmanager, suppress
from zoneinfo import ZoneInfo

from dosa_bot.events import Done, Finding, Route, Text
from dosa_bot.slack.bot import open_bot
from dosa_bot.web.app import create_web_app
from dosa_bot.web.server import listen, serve_http
from tests.testbed.databases import eventually

SEOUL = ZoneInfo("Asia/Seoul")
ROUTE = Route(servers=["order-prd"], intent="diagnose", language="en")
FINDING = Finding(
    server="order-prd",
    kind="lock_chain",
    severity="critical",
    culprit="4812",
    summary="Session 4812 blocks 2 sessions.",
    evidence=["Client: settlement-batch", "Last statement: UPDATE `orders` SET total = ? WHERE a < b && c"],
    next_step="Ask its owner to commit, or end it.",
    command="SELECT pg_terminate_backend(4812);",
    risk="Its transaction is rolled back.",
)


@asynccontextmanager
async def running_bot(slack, settings, answerer, redis, timezone=SEOUL, **options):
    async with open_bot(settings, answerer, redis, timezone, second=slack.second, **options) as bot:
        if bot.events_endpoint is None:
            yield
            return
        with listen("127.0.0.1", 0) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/slack/events"
            async with serve_http(create_web_app(bot.events_endpoint), listener):
                slack.request_urls.append(url)
                try:
                    yield
                finally:
                    slack.request_urls.remove(url)


def shop_config(database_url):
    """dosa.yaml for a staged lock chain, which counts however young it is."""
    servers = {"order-prd": {"url": database_url}}
    return {"timezone": "Asia/Seoul", "servers": servers, "perf": {"thresholds": {"lock_wait_seconds": 0}}}


@asynccontextmanager
async def dosa_serve(slack, transport, folder, config, **settings):
    """The real command as a process, once it listens. Its log is `folder / "log"`."""
    (folder / "dosa.yaml").write_text(json.dumps(config))
    log = folder / "log"
    # None of the developer's own keys.
    environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    environment |= {name.upper(): value for name, value in (slack.settings(transport) | settings).items()}
    command = (sys.executable, "-c", "from dosa_bot.cli import main; main()", "serve", "--port", "0")
    with log.open("w") as output:
        process = await asyncio.create_subprocess_exec(*command, cwd=folder, env=environment, stderr=output)

    async def address():
        assert process.returncode is None, log.read_text()
        return re.search(r"Listening on ([\d.:]+)", log.read_text())

    try:
        url = f"http://{(await eventually(address))[1]}/slack/events"
        slack.request_urls[:] = [url] if transport == "http" else []
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


class Scripted:
    """Answers with its steps: an event is sent, and an asyncio.Event is waited for. With none, it echoes."""

    desk = None

    def __init__(self, *steps, only_for=None):
        self.steps = steps
        self.only_for = only_for
        self.questions = []

    async def answer(self, question):
        self.questions.append(question)
        yield ROUTE
        is_scripted = self.steps and self.only_for in (None, question.text)
        for step in self.steps if is_scripted else [Text(text=f"About {question.text}")]:
            if isinstance(step, asyncio.Event):
                await step.wait()
            elif isinstance(step, Exception):
                raise step
            else:
                yield step
        yield Done(seconds=1.2)
