"""`dosa eval` on its own PostgreSQL, with a scripted model that is right in some cases and wrong in others."""

import asyncio
import json
import os
import signal
import tempfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from dosa_bot.commands import eval as command
from dosa_bot.demo.evaluation import running
from dosa_bot.demo.evaluation.incidents import Culprit
from dosa_bot.demo.evaluation.scoring import fault_in_data, fault_in_diagnosis
from dosa_bot.events import Chart, Finding, Gap, Table, Text
from dosa_bot.settings import Settings
from tests.standins.anthropic import AnthropicStandIn, Call, Turn
from tests.test_commands import dosa

QUICK = {"lock_wait_seconds": 0.05, "long_transaction_seconds": 0.05, "runaway_query_seconds": 0.05}
BY_CITY = "SELECT count(o.id) AS n, city AS 도시 FROM customers c, orders o WHERE c.id = customer_id GROUP BY city ORDER BY 1"


def querying(sql):
    return Turn(Call("execute_sql", server="order-prd", sql=sql))


# Each case's turns, and the start of the reason why they are wrong.
SCRIPT = {
    "data-count": ([querying("SELECT count(*) FROM orders"), "결과입니다. [[TABLE]]"], "No table or prose"),
    "data-by-city": ([querying(BY_CITY), "결과입니다. [[TABLE]]"], None),
    "incident-lock-chain": (["settlement-batch가 커밋하지 않고 있습니다."], None),
    "incident-ddl-queue": (["The migration is the cause."], "Does not name the culprit"),
    "incident-long-transaction": (["It is coupon-worker that holds it open."], "Not in the asker's language"),
    "incident-runaway-query": (["A cross join from adhoc-report."], None),
    "incident-saturation": ([Turn(status=400)], "No answer from the model. 모델이 요청을 거부"),
    "incident-missing-index": (["No index serves `payments.approval_code`."], None),
    "healthy-backup": (["pg_dump 백업이며 문제는 없습니다."], None),
    "healthy-idle-pool": (["shop-api is leaking connections."], "Lays blame"),
}
STAGED = {
    "incident-lock-chain": "lock_chain",
    "incident-ddl-queue": "ddl_lock_queue",
    "incident-long-transaction": "long_transaction",
    "incident-runaway-query": "runaway_query",
    "incident-saturation": "connection_saturation",
    "incident-missing-index": "missing_index",
}


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setattr(command, "unwind_on", lambda *_: None)
    limits = running.THRESHOLDS.model_copy(update=QUICK | {"sample_seconds": 0.05})
    monkeypatch.setattr(command, "THRESHOLDS", limits)


async def test_a_run_scores_the_model_and_touches_none_of_the_teams_services(in_process, monkeypatch, capsys):
    results, references, contacts = {}, [], []

    async def watched(*arguments):
        result = results[arguments[0].name] = await attempt(*arguments)
        if not references:
            references.extend(
                [await running.shop.as_admin(arguments[1], each.reference) for each in running.DATA_QUESTIONS]
            )
        return result

    attempt = running._attempt
    monkeypatch.setattr(running, "_attempt", watched)
    monkeypatch.setattr(command, "CASES", [case for case in running.CASES if case.name in SCRIPT])
    team = await asyncio.start_server(lambda _, writer: (contacts.append(1), writer.close()), "127.0.0.1", 0)
    address = f"127.0.0.1:{team.sockets[0].getsockname()[1]}"
    async with team, AnthropicStandIn() as claude:
        claude.script(*(turn for turns, _ in SCRIPT.values() for turn in turns))
        services = {
            "redis_url": f"redis://{address}",
            "dd_host": f"http://{address}",
            "dd_api_key": "k",
            "dd_app_key": "k",
        }
        settings = Settings(
            **claude.settings, **services, dosa_model="claude-haiku-x", dosa_config="absent.yaml"
        )
        assert await command.run(settings, only="", yes=True, as_json=True) == 0
    printed = capsys.readouterr()
    *cases, total = map(json.loads, printed.out.splitlines())

    assert "at most $5.00" in printed.err
    for case, (name, (_, reason)) in zip(cases, SCRIPT.items(), strict=True):
        assert (case["name"], case["right"]) == (name, reason is None), case
        assert (case["reason"] or "").startswith(reason or ""), case
    assert (total["model"], total["cases"], total["right"], total["accuracy"]) == (
        "claude-haiku-x",
        10,
        5,
        0.5,
    )
    assert total["model_calls"] == len(claude.requests) - 1  # One was rejected.
    for figure in ("input_tokens", "cached_tokens", "output_tokens", "cost_usd", "seconds"):
        assert 0 < total[figure] == pytest.approx(sum(case[figure] for case in cases))
    assert (contacts, claude.refusals) == ([], [])
    assert {request["model"] for request in claude.requests} == {"claude-haiku-x"}
    assert not any("downtime" in tool["name"] for request in claude.requests for tool in request["tools"])

    # Each scene is what it claims to be, with nothing left of the one before.
    for name, result in results.items():
        found = [each.kind for each in result.events if isinstance(each, Finding) and each.severity != "info"]
        assert found == ([STAGED[name]] if name in STAGED else []), name
        assert not [each for each in result.events if isinstance(each, Gap) and each.server], name
    assert all(rows and all(all(row) for row in rows) for rows in references)

    told = command._tell_case(results["incident-ddl-queue"], "m", as_json=False)
    assert told.startswith("WRONG  incident-ddl-queue") and "calls 1" in told and "bi-dashboard" in told
    assert "m: 5 of 10 right (50%)" in command._tell_total(list(results.values()), "m", as_json=False)


@pytest.mark.parametrize(
    ("key", "only", "refusal", "words"),
    [
        (None, "", command.NoModel, "Set ANTHROPIC_API_KEY"),
        ("k", "nope", command.NoSuchCase, "incident-lock-chain"),
        ("k", "Chart", command.NotAgreed, "--yes"),
    ],
)
async def test_it_refuses_before_anything_starts(in_process, monkeypatch, capsys, key, only, refusal, words):
    monkeypatch.setattr(command, "evaluate", None)
    with pytest.raises(refusal, match=words):
        await command.run(
            Settings(anthropic_api_key=key, dosa_max_cost_usd=2), only, yes=False, as_json=False
        )
    assert ("at most $4.00" in capsys.readouterr().err) == (refusal is command.NotAgreed)


async def test_sigterm_in_mid_incident_leaves_nothing_behind(tmp_path):
    scratch = Path(tempfile.mkdtemp())
    scratch.chmod(0o755)  # Root runs PostgreSQL as another account.
    async with AnthropicStandIn(Turn("Never sent.", gate=asyncio.Event())) as claude:
        process = await dosa(
            tmp_path, "eval", "--yes", "--only", "saturation", TMPDIR=str(scratch), **claude.environment
        )
        while not claude.requests:
            assert process.returncode is None, await process.stderr.read()
            await asyncio.sleep(0.02)
        postmaster = int(next(scratch.glob("*/data/postmaster.pid")).read_text().split()[0])
        process.send_signal(signal.SIGTERM)
        output, errors = await process.communicate()
    assert (process.returncode, output) == (130, b""), errors
    with pytest.raises(ProcessLookupError):
        os.kill(postmaster, 0)
    scratch.rmdir()  # Fails unless it is empty.


BATCH = Culprit(["4242", "settlement-batch"], victims=[4250])


@pytest.mark.parametrize(
    ("prose", "language", "culprit", "is_right"),
    [
        ("Session **4242** holds it.", "en", BATCH, True),
        (
            "세션 4242가 원인입니다.\n```sql\nSELECT pg_terminate_backend(4242) AS it_is_the_one;\n```",
            "ko",
            BATCH,
            True,
        ),
        ("The Settlement batch holds a row of 서울.", "en", BATCH, True),
        ("Session 14242 waited 4242.5 ms.", "en", BATCH, False),
        ("4242 and 4250 are there. Run `SELECT pg_terminate_backend(4250)`.", "en", BATCH, False),
        ("It is 4242. Do not run `pg_terminate_backend(4250)`.", "en", BATCH, True),
        ("세션 4242가 원인입니다.", "en", BATCH, False),
        ("Nothing is wrong: session 77 is a backup, and is not blocking anyone.", "en", None, True),
        ("order-prd looks fine. If it grows, restart the pool.", "en", None, True),
        ("정상입니다. 세션 77은 백업이고 막고 있는 세션은 없습니다. 종료하지 마세요.", "ko", None, True),
        ("No locks, so that is fine, but shop-api is the culprit.", "en", None, False),
        ("It is fine.\n```sql\nSELECT pg_terminate_backend(77);\n```", "en", None, False),
        ("락 문제는 없지만 세션 77을 종료하세요.", "ko", None, False),
        ("비정상입니다.", "ko", None, False),
        ("The server is not healthy.", "en", None, False),
        ("I cannot tell.", "en", None, False),
    ],
)
def test_a_diagnosis_is_marked_on_its_prose(prose, language, culprit, is_right):
    assert (fault_in_diagnosis([Text(text=prose)], culprit, language) is None) == is_right


def test_findings_and_retracted_prose_earn_nothing():
    finding = Finding(
        server="s",
        kind="lock_chain",
        severity="critical",
        culprit="4242",
        summary="4242",
        evidence=[],
        next_step="",
    )
    events = [finding, Text(text="See 4242"), Text(text="above.", retract=4)]
    assert "Does not name" in fault_in_diagnosis(events, BATCH, "en").en


def table(*rows):
    return Table(title="", columns=[""] * len(rows[0]), rows=rows)


CITIES = [("서울", 8012), ("부산", 3990)]
MONTHS = [(date(2026, 1, 1), 5000), (date(2026, 11, 1), 7000)]


@pytest.mark.parametrize(
    ("shown", "reference", "is_right"),
    [
        (table(["3990", "부산", "33.2"], ["8012.00", "서울", None], ["12002", None, None]), CITIES, True),
        (table(["서울", "3990"], ["부산", "8012"]), CITIES, False),
        (table(["서울", "8012"]), CITIES, False),
        (Text(text="서울 8,012건, 부산 3,990건입니다."), CITIES, True),
        (Text(text="서울 3,990건, 부산 8,012건입니다."), CITIES, False),
        (table(["2026-01-01 00:00:00+09", "5000"], ["Nov 2026", "7000"]), MONTHS, True),
        (table(["2026", "1", "5000"], ["2026", "11", "7000"]), MONTHS, True),
        (table(["2026-11", "5000"], ["2026-11", "7000"]), MONTHS, False),
        (Text(text="About ₩104,513."), [(Decimal("104512.56"),)], True),
        (table(["104512.5"]), [(Decimal("104512.56"),)], False),
        (Text(text="18,012 or -8012 or 8012.4"), [(8012,)], False),
        (table(*([str(n)] for n in range(100))), [(42,)], False),
    ],
)
def test_data_is_marked_on_its_values(shown, reference, is_right):
    assert (fault_in_data([shown], reference, wants_chart=False) is None) == is_right


def test_a_chart_that_was_asked_for_must_be_there():
    events = [table(["8012"])]
    assert "chart" in fault_in_data(events, [(8012,)], wants_chart=True).en
    assert fault_in_data([*events, Chart(title="", unit="", series=[])], [(8012,)], wants_chart=True) is None
