"""The assistant on the real AWS, Datadog and knowledge servers. It is noon on 2027-01-02 in Seoul."""

import asyncio
import json
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from datetime import timedelta
from functools import partial

import pytest
from mcp import Client

from dosa_bot.app import open_app
from dosa_bot.assistant import Assistant, gathering, sources
from dosa_bot.assistant.expectations import read_expectation
from dosa_bot.assistant.links import Link
from dosa_bot.events import Chart, Finding, Gap, Note, Table
from dosa_bot.inventory import parse_inventory
from dosa_bot.questions import Post, Question
from dosa_bot.servers.aws import server as aws_server
from dosa_bot.servers.datadog import server as datadog_server
from dosa_bot.servers.knowledge import server as knowledge_server
from dosa_bot.servers.registry import configured_servers, open_server
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.threads import Threads
from tests.assistant.bench import (
    NOW,
    PROMPTS,
    TERMINAL,
    URL,
    Answer,
    Bench,
    SmallPerf,
    ask,
    finding,
    in_slack,
)
from tests.standins.aws import REGION, Aws
from tests.standins.datadog import Datadog
from tests.testbed.incidents import stage_lock_chain

ALARM = "정산DB 오늘 새벽 1시 CPU 경보 왜 울렸어?"
ON_AWS = {"aws": {"region": REGION, "cluster": "pay"}}
SERVERS = {
    "pay-prd": {
        "url": URL,
        "aliases": ["정산"],
        "readers": {"pay-prd-ro": URL},
        "channels": ["CPAY"],
        **ON_AWS,
    },
    "erp": {"aws": {"region": REGION, "instance": "erp"}},
    "shop": {"url": URL, "datadog_scope": "host:shop"},
}
BATCH = """# 정산 배치 시간의 CPU 경보

- 시간대: {window}
- 예상: CPU 70~90%, 쓰기 증가. 락 대기와 커넥션 증가는 없다.
- 날짜: 2026-09-14

`settlement-batch`가 전날 주문을 집계한다.
"""


def write_note(folder, server, window="매일 00:30-02:00"):
    (folder / server).mkdir(parents=True, exist_ok=True)
    (folder / server / "cpu.md").write_text(BATCH.format(window=window))


def night(aws, cpu, first=680, last=640):
    """From 00:40 to 01:20, unless other minutes before noon are given."""
    aws.set_metrics("pay-1", CPUUtilization=aws.between(first, last, cpu, 20))
    aws.set_load("pay-1", aws.between(first, last, 1.5, 0), wait="CPU", sql="INSERT INTO settlement SELECT ?")
    aws.add_alarm("pay-cpu", "pay-1", first - 5, last - 3)


@asynccontextmanager
async def never_connects():
    await asyncio.Event().wait()
    yield


@pytest.fixture
async def aws(monkeypatch):
    async with Aws(NOW).running() as aws:
        for name, value in aws.environment.items():
            monkeypatch.setenv(name, value)
        aws.add_cluster("pay", members=2)
        aws.add_instance("erp")
        yield aws


@pytest.fixture
async def datadog():
    async with Datadog(lambda: NOW) as datadog:
        yield datadog
    assert datadog.refusals == []


@pytest.fixture
async def start(aws, datadog, tmp_path, monkeypatch):
    for name in sources.SECONDS:
        monkeypatch.setitem(sources.SECONDS, name, 60)
    monkeypatch.setattr(gathering, "LEAD_SECONDS", 60)
    monkeypatch.setattr(gathering, "GRACE_SECONDS", 60)
    write_note(tmp_path, "pay-prd")

    async def start(servers=SERVERS, hanging=None, **more):
        config = {"servers": servers, "timezone": "Asia/Seoul", "knowledge": {"path": tmp_path}}
        inventory, settings = parse_inventory(config), Settings(**datadog.settings(), **more)
        perf = SmallPerf(list(inventory.servers))
        connects = {"perf": partial(Client, perf.server())}
        for name, module in {
            "aws": aws_server,
            "datadog": datadog_server,
            "knowledge": knowledge_server,
        }.items():
            server = await stack.enter_async_context(
                module.open_server(settings, inventory, clock=lambda: NOW)
            )
            connects[name] = never_connects if name == hanging else partial(Client, server)
        links = [await stack.enter_async_context(aclosing(Link(*each))) for each in connects.items()]
        redis = await stack.enter_async_context(aclosing(connect_redis(settings)))
        assistant = Assistant(
            settings, inventory, links, Threads(redis, timedelta(hours=1)), PROMPTS, lambda: NOW
        )
        return Bench(await stack.enter_async_context(aclosing(assistant)), perf, redis)

    async with AsyncExitStack() as stack:
        yield start


async def test_last_nights_alarm_is_closed_by_the_batch_note_in_one_model_call(start, aws, datadog, claude):
    night(aws, cpu=88)
    claude.script("정산 배치입니다.")
    bench = await start(**claude.settings)

    answer = await bench.ask(ALARM)

    assert answer.types == ["route", "finding", "finding", "checked", "note", "text", "done"]
    assert [each.kind for each in answer.of(Finding)] == ["cpu_saturation", "alarm_firing"]
    assert (str(answer.of(Note)[0].date), answer.of(Note)[0].covers) == ("2026-09-14", True)
    assert (answer[-1].model_calls, bench.perf.calls, datadog.requests) == (1, [], [])
    [request] = claude.requests
    message = request["messages"][0]["content"]
    assert message.index("INSERT INTO settlement") < message.index("[note] pay-prd/cpu")
    assert "fits the window and the expectation in the note of 2026-09-14 (CPU peak 88%)" in message
    assert "# The team's notes" in request["system"][1]["text"]


@pytest.mark.parametrize(
    ("stage", "text", "line"),
    [
        pytest.param(
            lambda aws: night(aws, 82), ALARM, "예상과 맞습니다 (CPU 최고 82%)", id="only the alarm"
        ),
        pytest.param(lambda aws: night(aws, 99), ALARM, "CPU가 99%까지 올라", id="higher than expected"),
        pytest.param(lambda aws: None, ALARM, "측정값으로는 확인되지 않습니다", id="no batch to be seen"),
        pytest.param(
            lambda aws: (night(aws, 88), aws.add_event(660, "pay", "failover", "Failed over", "db-cluster")),
            ALARM,
            "`failover` 문제가 설명되지 않습니다",
            id="a failover too",
        ),
        pytest.param(
            lambda aws: (night(aws, 88), aws.refuse("pi", "AccessDenied", 403)),
            ALARM,
            "판단할 수 없습니다. 2026-09-14자 노트의 시간대와 겹치지만, 확인하지 못한 것",
            id="partly blind",
        ),
        pytest.param(
            lambda aws: aws.refuse("rds", "AccessDenied", 403), ALARM, "판단할 수 없습니다", id="blind"
        ),
        pytest.param(
            lambda aws: night(aws, 88),
            "정산DB 오늘 새벽 1시 락 있었어?",
            "판단할 수 없습니다",
            id="another subject",
        ),
        pytest.param(
            lambda aws: night(aws, 88, 680, 540),
            "정산DB 오늘 새벽 CPU 왜 튀었어?",
            "설명되지 않습니다",
            id="ran on",
        ),
        pytest.param(
            lambda aws: night(aws, 88), "정산DB 오늘 새벽 CPU 왜 튀었어?", "맞습니다", id="a wide window"
        ),
        pytest.param(
            lambda aws: night(aws, 88, 200, 160),
            "why was pay-prd's cpu high at 9am?",
            "outside",
            id="another hour",
        ),
    ],
)
async def test_with_no_model_one_line_says_how_the_note_stands(start, aws, stage, text, line):
    stage(aws)
    answer = await (await start()).ask(text)
    assert line in answer.prose and "\n" not in answer.prose
    assert answer.types[-4:] == ["note", "text", "gap", "done"]


async def test_a_live_lock_chain_leads_and_the_batch_note_does_not_excuse_it(database, claude, tmp_path):
    chain = await stage_lock_chain(database)
    write_note(tmp_path, "pay-prd", window="매일 00:00-12:00, 12:00-24:00")
    config = {
        "servers": {"pay-prd": {"url": database.url}},
        "perf": {"thresholds": {"lock_wait_seconds": 0}},
        "knowledge": {"path": tmp_path},
    }
    claude.script("It is a lock chain.")
    async with open_app(Settings(**claude.settings), parse_inventory(config)) as app:
        answer = await ask(app.assistant, "pay-prd is slow, just the batch?")
        unexplained = await ask(app.assistant, "status pay-prd")

    assert (answer.of(Finding)[0].kind, answer.of(Finding)[0].culprit) == (
        "lock_chain",
        str(chain.blocker.id),
    )
    assert answer.types[1] == "finding" and "finding" not in answer.types[answer.types.index("note") :]
    assert answer.of(Note)[0].covers
    for said in (claude.requests[0]["messages"][0]["content"], unexplained.prose):
        assert "The note of 2026-09-14 does not account for `lock_chain`" in said


async def test_the_notes_of_500_servers_do_not_swell_the_request(start, claude, tmp_path):
    claude.default = "Fine."
    servers = {f"db-{number:03}": {"url": URL} for number in range(500)}
    write_note(tmp_path, "db-007")
    await (await start(servers, **claude.settings)).ask("db-007 cpu?")
    for name in servers:
        write_note(tmp_path, name)
    await (await start(servers, **claude.settings)).ask("db-007 cpu?")
    alone, among_500 = (request["messages"][0]["content"] for request in claude.requests)
    assert among_500 == alone and "[note] db-007/cpu" in alone and len(alone.encode()) < 2500


async def test_the_database_leads_and_a_cluster_is_read_from_aws_once(start, aws):
    aws.set_metrics("pay-1", CPUUtilization=aws.between(10, 0, 99, 20))
    bench = await start()
    bench.perf.events["pay-prd"] = [finding("pay-prd")]
    answer = await bench.ask("pay-prd랑 리더들 지금 왜 느려요")
    assert [each.kind for each in answer.of(Finding)] == ["lock_chain", "cpu_saturation"]
    assert len(aws.sent("rds:DescribeDBClusters")) == 1


async def test_a_server_with_only_aws_is_diagnosed_and_swept_without_a_word_about_its_url(start, aws):
    aws.set_metrics("erp", CPUUtilization=aws.between(10, 0, 99, 20))
    bench = await start()
    assert (await bench.ask("status erp")).types == ["route", "finding", "checked", "done"]
    swept = await bench.ask("status")
    assert swept.prose.startswith("**4 of 4 answered.**\n\n- With findings (1): `erp`") and not swept.of(Gap)
    assert not aws.sent("rds:DescribeDBClusters")


async def test_a_sweep_of_the_past_asks_only_aws(start, aws):
    night(aws, cpu=99)
    bench = await start()
    answer = await bench.ask("which dbs had trouble at 1am?")
    assert "With findings (1): `pay-prd`" in answer.prose and "No answer (1): `shop`" in answer.prose
    assert bench.perf.calls == []


async def test_datadog_is_the_history_where_aws_is_not(start, datadog, tmp_path):
    write_note(tmp_path, "shop")
    batch = NOW - timedelta(hours=11)
    datadog.add_series(
        "system.cpu.user", ["host:shop"], lambda at: 80 if abs(at - batch).seconds < 900 else 10
    )
    for metric in ("postgresql.connections", "system.mem.usable"):
        datadog.add_series(metric, ["host:shop"], lambda at: 40)
    datadog.add_monitor("Shop CPU", "avg(last_5m):avg:system.cpu.user{host:shop} > 75", {"*": "Alert"})
    bench = await start()

    await bench.ask("who holds the locks on shop?")
    assert datadog.requests == []
    past = await bench.ask("why did shop's cpu alarm fire at 1am?")
    assert [each.title for each in past.of(Chart)] == ["shop CPU (user)"] and len(past.of(Table)) == 1
    assert "fits the window" in past.prose and "(CPU peak 80%)" in past.prose
    alert = Post(author="Datadog", at=NOW, text="[Triggered] CPU on host:shop")
    live = await bench.ask("can I ignore this one?", above=[alert])
    assert "Monitors of shop: 1 of 1 not OK" in [each.title for each in live.of(Table)]
    assert "outside the window" in live.prose


@pytest.mark.parametrize(
    ("link", "what"), [("aws", "AWS's metrics and events"), ("knowledge", "the team's notes")]
)
async def test_a_source_that_hangs_is_a_gap_and_the_rest_is_explained(start, claude, monkeypatch, link, what):
    monkeypatch.setitem(sources.SECONDS, link, 0.01)
    monkeypatch.setattr("dosa_bot.assistant.links._CONNECT_SECONDS", 600)
    claude.script("Partly seen.")
    answer = await (await start(hanging=link, **claude.settings)).ask("is pay-prd ok?")
    assert [each.what for each in answer.of(Gap)] == [what] and answer.prose == "Partly seen."
    assert f"[gap] could not check {what}" in claude.everything_sent


async def test_a_critical_finding_does_not_wait_for_a_slow_source(start, monkeypatch):
    monkeypatch.setattr(gathering, "GRACE_SECONDS", 0.01)
    bench = await start(hanging="aws")
    bench.perf.events["pay-prd"] = [finding("pay-prd")]
    answer = await bench.ask("why is pay-prd slow?")
    assert answer.types[1] == "finding" and "could not wait" in answer.of(Gap)[0].why


async def test_a_database_that_hangs_does_not_hold_back_what_aws_saw(start, aws, monkeypatch):
    monkeypatch.setattr(gathering, "LEAD_SECONDS", 0.01)
    aws.add_event(2, "pay", "failover", "Failed over", "db-cluster")
    bench, answer = await start(), Answer()
    gate = bench.perf.gates["pay-prd"] = asyncio.Event()
    async for event in bench.assistant.answer(Question(text="status pay-prd", asker=TERMINAL)):
        answer.append(event)
        if isinstance(event, Finding):
            gate.set()
    assert answer.types == ["route", "finding", "checked", "checked", "done"]


async def test_the_notes_command_shows_the_outline_only_where_the_server_may_be_seen(start):
    bench = await start()
    [table] = (await bench.ask("/dosa notes 정산", in_slack("CPAY"))).of(Table)
    assert table.rows[0][:3] == ["cpu", "정산 배치 시간의 CPU 경보", "매일 00:30-02:00"]
    assert (await bench.ask("/dosa notes pay-prd", in_slack())).types == ["route", "clarify", "done"]
    assert "`notes SERVER`" in (await bench.ask("help")).prose


@pytest.mark.parametrize(
    ("expected", "subjects", "limited", "cpu"),
    [
        ("CPU 70~90%, 쓰기 증가. 락 대기와 커넥션 증가는 없다.", {"cpu", "io"}, set(), (70, 90)),
        ("CPU 70%-90%, no lock waits, lag or new connections", {"cpu"}, set(), (70, 90)),
        ("CPU 60~80%, 임시 파일 증가, 리더의 복제 지연 1분 이내", {"cpu", "temp", "lag"}, {"lag"}, (60, 80)),
        ("정산은 매월 1일 2~5시 cpu 높은게 정상", {"cpu"}, set(), None),
        ("CPU above 80%, and lock waits", {"cpu"}, set(), (80, 100)),
        ("CPU가 높으면 정상이 아니다", set(), set(), None),
    ],
)
def test_what_a_note_expects_is_read_narrowly(expected, subjects, limited, cpu):
    read = read_expectation(expected)
    assert (read.subjects, read.limited, read.cpu) == (subjects, limited, cpu)


async def test_every_tool_listing_fits_the_budget_that_each_model_request_pays(aws, datadog, tmp_path):
    servers = {"pay-prd": SERVERS["pay-prd"] | {"allow_kill": True}}
    inventory = parse_inventory({"servers": servers, "knowledge": {"path": tmp_path}})
    settings, sizes, names = Settings(**datadog.settings()), {}, set()
    for name in configured_servers(settings, inventory):
        async with (
            open_server(name, settings, inventory, allow_writes=True) as server,
            Client(server) as client,
        ):
            tools = (await client.list_tools()).tools
        listing = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]
        sizes[name] = len(json.dumps(listing, ensure_ascii=False, separators=(",", ":")).encode())
        names |= {tool.name for tool in tools}
    assert {"diagnose", "aws_diagnose", "schedule_downtime", "add_note"} <= names
    assert sizes["perf"] <= 8_000 and sum(sizes.values()) <= 18_000, sizes
