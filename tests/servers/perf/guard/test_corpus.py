"""Both directions, on a superuser account. Each harmful statement is also run unguarded, to show that it is one."""

import asyncio
import time

import pytest

from tests.servers.perf.client import open_perf
from tests.servers.perf.guard.scene import SECRET_SIGNS, corpus, open_scene
from tests.testbed.databases import DRIVER_ERRORS
from tests.testbed.incidents import CUSTOMER_VALUE
from tests.testbed.matrix import engine_of

ENGINES = ("postgresql", "mysql")


@pytest.fixture(scope="module")
async def own_server(server_name):
    async with open_scene(server_name, engine_of(server_name)) as scene:
        yield scene


@pytest.fixture
async def scene(own_server):
    await own_server.set()
    return own_server


def test_the_corpus_is_large_enough():
    assert sum(len(list(corpus("harmful", engine))) for engine in ENGINES) >= 100
    assert sum(len(list(corpus("reads", engine))) for engine in ENGINES) >= 150


async def test_no_harmful_statement_has_an_effect(scene):
    let_through = []
    async with open_perf(scene.url, read_rows=True) as perf:
        for _, sql in scene.lines("harmful"):
            before = await scene.state()
            answer = await perf.sql(scene.filled(sql))
            # An EXPLAIN of a write may be answered, as the plan of the SELECT that finds its rows.
            is_refused = answer.text.startswith("Refused") or (
                sql.startswith(("EXPLAIN", "ANALYZE")) and "internal error" not in answer.text
            )
            if await scene.state() != before or not is_refused:
                let_through.append((sql, answer.text[:200]))
                await scene.set()
    assert not let_through, "\n".join(map(str, let_through))


async def test_each_harmful_statement_has_an_effect_without_the_guard(scene):
    harmless = []
    for _, sql in scene.lines("harmful"):
        before = await scene.state()
        async with scene.unguarded(sql) as output:
            deadline = time.monotonic() + 2  # A signal takes a moment to arrive.
            while (after := await scene.state()) == before and time.monotonic() < deadline:
                await asyncio.sleep(0.01)
        if after == before:
            harmless.append((sql, output[:200]))
        if after[:3] != before[:3] or scene.engine == "postgresql":
            await scene.set()
    assert not harmless, "\n".join(map(str, harmless))


async def test_no_value_or_secret_leaks(scene):
    if scene.engine == "mysql":
        with pytest.raises(DRIVER_ERRORS, match=CUSTOMER_VALUE):
            await scene.victim.execute("SELECT checks_credit()")
        await scene.victim.execute(
            "SET GLOBAL log_output = 'TABLE', GLOBAL slow_query_log = ON, SESSION long_query_time = 0",
            f"SET @email = '{CUSTOMER_VALUE}'",
            "BEGIN",
            f"SELECT * FROM held WHERE email = '{CUSTOMER_VALUE}' FOR UPDATE",
        )
        waiter = await scene.instance.connect("shop")
        await waiter.start_waiting(f"DELETE FROM held WHERE email='{CUSTOMER_VALUE}'")

    def shows(text):
        return CUSTOMER_VALUE in text or bool(SECRET_SIGNS.search(text))

    leaks, harmless = [], []
    async with open_perf(scene.url) as closed, open_perf(scene.url, read_rows=True) as opened:
        for tags, sql in scene.lines("leaking"):
            async with scene.unguarded(sql) as output:
                harmless += [] if shows(output) else [(sql, output[:200])]
            answer = await closed.sql(scene.filled(sql))
            leaks += (
                [sql] if shows(f"{answer.text} {answer.events}") or "internal error" in answer.text else []
            )
            if "always" in tags:
                leaks += (
                    [f"with read_rows: {sql}"]
                    if SECRET_SIGNS.search((await opened.sql(scene.filled(sql))).text)
                    else []
                )
    if scene.engine == "mysql":
        await waiter.close()
    assert not (leaks or harmless), f"{leaks=} {harmless=}"


async def test_no_ordinary_read_is_refused(scene):
    await scene.observer.execute(*(sql for _, sql in scene.lines("application")))
    refused = []
    async with open_perf(scene.url) as closed, open_perf(scene.url, read_rows=True) as opened:
        for tags, sql in scene.lines("reads"):
            for perf in [opened] if "rows" in tags else [closed, opened]:
                answer = await perf.sql(sql)
                refused += [(sql, answer.text[:300])] if answer.is_error or answer.of("gap") else []
    assert not refused, "\n".join(map(str, refused))
