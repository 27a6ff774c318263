"""The whole way of a question, on the real perf server and real databases."""

import asyncio
import json
import os
import sys

import pytest

from dosa_bot.app import open_app
from dosa_bot.demo.daemon import free_port
from dosa_bot.events import Checked, Finding, Gap, Table
from dosa_bot.inventory import parse_inventory
from dosa_bot.settings import Settings
from tests.assistant.bench import ask, in_slack
from tests.standins.anthropic import Call, Turn
from tests.testbed.incidents import CUSTOMER_VALUE, create_orders, stage_lock_chain


def config(**servers):
    return {"servers": servers, "perf": {"thresholds": {"lock_wait_seconds": 0}}}


async def test_the_root_blocker_is_named_explained_and_measured_again(database, claude):
    chain = await stage_lock_chain(database)
    claude.script("정산 배치가 원인입니다.", "이제 풀렸습니다.")
    inventory = parse_inventory(config(**{"order-prd": {"url": database.url}}))
    async with open_app(Settings(**claude.settings), inventory) as app:
        first = await ask(app.assistant, "order-prd에서 락 잡고있는놈 누구임", in_slack(), thread="t")
        await chain.blocker.execute("ROLLBACK")
        await asyncio.gather(*(waiter.running for waiter in chain.waiters))
        # InnoDB refreshes its list of transactions only after 0.1 s with no reader.
        await asyncio.sleep(0.11 if database.engine == "mysql" else 0)
        second = await ask(app.assistant, "and now?", in_slack(), thread="t")
        kept = await app.redis.lrange("dosa:thread:t", 0, -1)

    [blamed] = [each for each in first.of(Finding) if each.kind == "lock_chain"]
    assert blamed.culprit == str(chain.blocker.id)
    assert first.types[:2] == ["route", "finding"] and first.prose == "정산 배치가 원인입니다."
    assert "lock_chain" not in [each.kind for each in second.of(Finding)]
    assert (second[0].servers, second[0].language, second[-1].model_calls) == (["order-prd"], "ko", 1)
    assert CUSTOMER_VALUE not in first.json + claude.everything_sent + str(kept)


async def test_rows_reach_only_the_listed_channel(database, claude):
    await create_orders(database)
    servers = {
        "listed": {"url": database.url, "read_rows": True, "channels": ["CDBA"]},
        "open": {"url": database.url, "read_rows": True},
    }
    async with open_app(Settings(**claude.settings), parse_inventory(config(**servers))) as app:
        for server, sees_rows in [("open", False), ("listed", True)]:
            claude.script(Turn(Call("execute_sql", server=server, sql="SELECT email FROM orders")), "There.")
            answer = await ask(app.assistant, f"why is {server} slow?", in_slack("CDBA"))
            assert (CUSTOMER_VALUE in answer.json + claude.everything_sent) == sees_rows


async def test_commands_run_the_real_reports_and_a_sweep_names_who_is_down(database):
    down = {"url": f"{database.engine}://dosa:secret-word@127.0.0.1:{free_port()}/shop"}
    async with open_app(Settings(), parse_inventory(config(shop={"url": database.url}, down=down))) as app:
        listed = [row[0] for row in (await ask(app.assistant, "help")).of(Table)[0].rows]
        assert {"sessions", "locks", "transactions", "connections"} <= set(listed)
        assert (await ask(app.assistant, "connections shop")).of(Table)[0].rows
        swept = await ask(app.assistant, "status")
        alone = await ask(app.assistant, "why is down slow?")
    assert "1 of 2 answered" in swept.prose and "No answer (1): `down`" in swept.prose
    assert alone.of(Gap)[0].server == "down" and not alone.of(Checked)[0].answered
    assert "secret-word" not in swept.json + alone.json


@pytest.mark.engines("postgresql")
async def test_dosa_ask_finds_the_blocker_without_importing_the_sdk_and_fails_only_on_an_error(
    database, tmp_path
):
    chain = await stage_lock_chain(database)
    (tmp_path / "dosa.yaml").write_text(json.dumps(config(shop={"url": database.url})))

    async def dosa_ask(*words):
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", "from dosa_bot.cli import main; main()", "ask", *words),
            cwd=tmp_path,
            env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        output, imports = await process.communicate()
        return process.returncode, output.decode(), imports.decode()

    (status, output, imports), refused = await asyncio.gather(
        dosa_ask("--json", "락 누구"), dosa_ask("why " * 3000)
    )

    events = [json.loads(line) for line in output.splitlines()]
    assert next(each["culprit"] for each in events if each["type"] == "finding") == str(chain.blocker.id)
    assert (status, events[-1]["type"]) == (0, "done")
    assert " psycopg" in imports and " anthropic" not in imports
    assert refused[0] == 1 and "10,000" in refused[1]
