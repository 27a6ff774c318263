"""`dosa demo`: a real lock chain on a throw-away PostgreSQL, and the real assistant's answer to it."""

import asyncio
import signal
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from rich.console import Console

from dosa_bot.app import App, open_app
from dosa_bot.commands.signals import unwind_on
from dosa_bot.demo import shop
from dosa_bot.demo.postgres import POSTGRESQL, Postgres
from dosa_bot.demo.programs import obtain
from dosa_bot.inventory import Inventory, parse_inventory
from dosa_bot.language import Words
from dosa_bot.servers.knowledge.examples import copy_examples
from dosa_bot.settings import Settings
from dosa_bot.slack.bot import open_bot
from dosa_bot.terminal import answer_and_confirm, chat, terminal_question
from dosa_bot.terminal.locale import system_language
from dosa_bot.terminal.pictures import line
from dosa_bot.web.console import open_console
from dosa_bot.web.server import listen

_SERVER = "order-prd"
_THREAD = "demo"
_LOADING = Words(
    ko="임시 PostgreSQL을 띄우고 작은 쇼핑몰 데이터를 넣는 중…",
    en="Starting a throw-away PostgreSQL and loading a small shop…",
)
_STAGING = Words(
    ko="정산 배치가 커밋을 잊었고, 그 뒤로 세션이 쌓이는 중…",
    en="A settlement batch forgets to commit, and sessions pile up behind it…",
)
_QUESTION = Words(ko="order-prd에서 락 잡고있는놈 누구임", en="who's holding the lock on order-prd?")
_CONSOLE = Words(ko="웹 콘솔: {url}", en="The web console: {url}")
_IN_SLACK = Words(
    ko="Slack에도 접속했습니다. 채널에서 Dosa를 멘션해 보세요.",
    en="Dosa has joined your Slack too: mention it in a channel.",
)
_SOCKET_MODE_ONLY = Words(
    ko="데모는 Socket Mode로만 Slack에 접속합니다. SLACK_APP_TOKEN을 설정하세요.",
    en="The demo joins Slack in Socket Mode only. Set SLACK_APP_TOKEN for that.",
)
_TRY = Words(
    ko="이렇게 물어보세요: 지금은?  ·  /locks order-prd  ·  /table_sizes order-prd  ·  /notes order-prd",
    en="Try: and now?  ·  /locks order-prd  ·  /table_sizes order-prd  ·  /notes order-prd",
)


async def run(settings: Settings) -> int:
    unwind_on(signal.SIGTERM, signal.SIGHUP)  # In the chat, Ctrl-C stops only an answer.
    # The team's real Redis and Datadog have nothing to do with a pretend server.
    settings = settings.model_copy(update=dict.fromkeys(("redis_url", "dd_api_key", "dd_app_key")))
    console, language = Console(), system_language()
    async with AsyncExitStack() as stack:
        installation = await obtain(POSTGRESQL)
        console.print(line(_LOADING.say(language), "dim"))
        server = await stack.enter_async_context(Postgres(installation))
        await shop.load_shop(server)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dosa-demo-")))
        await asyncio.to_thread(copy_examples, folder / "knowledge")
        inventory = _inventory(server, folder)
        app = await stack.enter_async_context(open_app(settings, inventory, records=True))

        console.print(line(_STAGING.say(language), "dim"))
        await stack.enter_async_context(shop.lock_chain(server, inventory.perf.thresholds.lock_wait_seconds))
        if sys.stdin.isatty():
            await _open_doors(stack, app, console)
        question = _QUESTION.say(language)
        console.print(line(f"\ndosa> {question}", "bold"))
        # At a terminal this ends with the offer to end the blocker.
        has_failed = not await answer_and_confirm(
            app.assistant, terminal_question(question, _THREAD), console
        )
        if sys.stdin.isatty():
            console.print(line(f"\n{_TRY.say(language)}", "dim"))
            await chat(app.assistant, console, _THREAD)
    return int(has_failed)


def _inventory(server: Postgres, folder: Path) -> Inventory:
    entry = {
        "url": shop.url_for(server, "dosa"),
        "aliases": ["주문", "주문디비"],
        "read_rows": True,
        "allow_kill": True,
    }
    # That this server has only just started is no news.
    document = {
        "timezone": "Asia/Seoul",
        "servers": {_SERVER: entry},
        "perf": {"thresholds": {"restart_seconds": 0}},
    }
    return parse_inventory(document, folder / "dosa.yaml")


async def _open_doors(stack: AsyncExitStack, app: App, console: Console) -> None:
    """The web console, and Slack if there are tokens for it."""
    settings = app.settings
    listener = stack.enter_context(listen("127.0.0.1", 0))
    web = await stack.enter_async_context(
        open_console(settings, app.inventory, app.redis, listener, assistant=app.assistant)
    )
    notices = [_CONSOLE.fill(url=web.sign_in_url)]
    if settings.slack_bot_token and settings.slack_app_token:
        await stack.enter_async_context(open_bot(settings, app.assistant, app.redis, app.inventory.timezone))
        notices.append(_IN_SLACK)
    elif settings.slack_bot_token:
        notices.append(_SOCKET_MODE_ONLY)
    for notice in notices:
        console.print(line(notice.say(system_language()), "dim"), soft_wrap=True)
