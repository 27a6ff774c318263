"""What happens to any answer's prose, and how a chart of its figures is drawn."""

from datetime import UTC, timedelta

import pytest
from rich.console import Console

from dosa_bot.assistant.sessions import sessions_in
from dosa_bot.events import Chart, Series, Table
from dosa_bot.servers import series
from dosa_bot.terminal.pictures import picture
from tests.assistant.bench import NOW, finding
from tests.assistant.test_gathering import aws, datadog, night, start  # noqa: F401
from tests.standins.anthropic import Call, Turn


async def test_only_a_session_that_the_evidence_names_may_be_ended(explained, claude):
    explained.perf.events["order-prd"] = [finding("order-prd")]
    commands = "`KILL 4242` or `KILL 2`, `SELECT pg_terminate_backend(9191)`. KILL[[TABLE t7]] 8181"
    claude.script(Turn(commands, piece=2))
    answer = await explained.ask("why is order-prd slow? is it 9191?")
    assert "`KILL 4242`" in answer.prose and answer.prose.count("command withheld") == 2
    assert "KILL 8181" not in answer.prose and "9191" not in answer.prose


def test_counts_and_durations_are_no_sessions():
    facts = [
        "3 waiting (51, 52, 53) from api: UPDATE t",
        "Also holding it: 60",
        "Open for: 45 s",
        "대기: 7개",
    ]
    table = Table(title="", columns=["pid", "blocked_by", "calls"], rows=[["70", "{71,72}", "900"]])
    blamed = finding("a").model_copy(update={"evidence": facts, "command": "ROLLBACK PREPARED 'tx 9';"})
    assert set(sessions_in([blamed, table])) == {"4242", "51", "52", "53", "60", "70", "71", "72", "'tx 9'"}


async def test_a_tools_table_stands_at_its_marker_once_also_after_a_broken_stream(explained, claude):
    calls = [Call("report", server="order-prd", name=name) for name in ("sessions", "connections")]
    claude.script(Turn(*calls), Turn("One [[TABLE t2]] 31337", breaks="cut"), "Two [[TABLE t2]] end.")
    answer = await explained.ask("why is order-prd slow?")
    assert sorted(table.id for table in answer.of(Table)) == ["t1", "t2"]
    assert answer.of(Table)[0].id == "t2" and answer.types[-2] == "table"
    assert answer.prose.split() == ["Two", "end."] and answer[-1].unsupported_figures == 0


def test_a_thinned_series_keeps_its_gap_and_gains_none():
    points = [(NOW + timedelta(minutes=n), n % 7) for n in range(2000) if not 1000 < n < 1004]
    [line] = series.chart("CPU", "%", [series.Trace("a", points)], UTC).series
    assert line.gaps == [NOW + timedelta(minutes=1000)] and len(line.points) < 125
    assert {NOW + timedelta(minutes=n) for n in (1000, 1004)} <= {at for at, _ in line.points}


def test_the_terminal_draws_categories_as_bars():
    values = Series(name="total", values=[2e8, 1e8, None])
    chart = Chart(
        title="매출", unit="원", kind="bar", categories=["[red]서울", "부산", "대구"], series=[values]
    )
    console = Console(width=60, color_system=None)
    with console.capture() as screen:
        console.print(picture(chart, "ko", 60))
    lines = [each.split() for each in screen.get().splitlines()]
    assert lines == [
        ["매출", "(원)"],
        ["[red]서울", "2억", "█" * 20],
        ["부산", "1억", "█" * 10],
        ["대구", "-"],
    ]


@pytest.mark.parametrize("prose", ["CPU가 높았습니다.\n[[CHART c1]]\n배치 때문입니다.", "배치 때문입니다."])
async def test_a_metrics_chart_stands_at_its_marker_or_else_last(start, aws, claude, prose):  # noqa: F811
    night(aws, 85)
    claude.script(prose)
    answer = await (await start(**claude.settings)).ask("정산DB 오늘 새벽 1시 CPU 그래프 보여줘")
    [chart] = answer.of(Chart)
    assert chart.title.startswith("CPUUtilization")
    assert chart.id == "c1" and f"[[CHART c1]] {chart.title}" in claude.requests[0]["messages"][0]["content"]
    assert answer.types[answer.types.index("chart") + 1] == ("text" if "[[" in prose else "done")
