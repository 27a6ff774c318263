import asyncio
import gc
import json
import re
import threading
from pathlib import Path

import pytest

from dosa_bot.servers import aws as package
from dosa_bot.servers.aws import api
from tests.servers.aws.conftest import ORDER, PAY, ask, connected
from tests.servers.aws.test_logs import SLOW_ENTRY
from tests.servers.aws.test_notices import add_health_event
from tests.servers.aws.test_resources import add_neighbours
from tests.standins.aws import ALLOWED, REGION

ROLE = "arn:aws:iam::444455556666:role/dosa"


async def test_the_listing_is_small_and_every_tool_only_reads(aws):
    async with connected(ORDER) as call:
        tools = (await call.client.list_tools()).tools

    listing = [
        {"name": each.name, "description": each.description, "input_schema": each.input_schema}
        for each in tools
    ]
    assert len(json.dumps(listing, separators=(",", ":"), ensure_ascii=False).encode()) <= 5500
    assert all(each.name.startswith("aws_") and each.annotations.read_only_hint for each in tools)


async def test_the_iam_policy_allows_exactly_the_calls_made(aws):
    add_neighbours(aws)
    add_health_event(aws, "one", ["pay"])
    aws.set_load("pay", 4, wait="CPU", sql="SELECT " + "a, " * 200)
    aws.instance("pay")["EnabledCloudwatchLogsExports"] = ["error"]
    aws.log_files["pay"]["slowquery/mysql-slowquery.log"] = (aws.now, SLOW_ENTRY)

    async with connected(ORDER | PAY) as call:
        for tool in ("diagnose", "metrics", "load"):
            await call(tool, server="pay")
        for log in ("slow", "error"):
            await call("logs", server="pay", log=log)
        for tool in ("events", "resources", "health", "support_cases"):
            await call(tool)

    assert {action for action, *_ in aws.calls} == ALLOWED
    # And the source names no operation that this tour missed.
    source = "".join(each.read_text() for each in Path(package.__file__).parent.glob("*.py"))
    named = set(re.findall(r'"((?:Describe|List|Get|Filter|Download)[A-Z]\w+)"', source))
    assert named == {action.partition(":")[2] for action in ALLOWED}


async def test_small_and_empty_pages_change_nothing(aws):
    aws.set_metrics("order-3", CPUUtilization=aws.between(10, 0, 99, 20))
    aws.add_alarm("cpu", "order-3", 9)
    for minutes in (1, 2, 3):
        aws.add_event(minutes, "order-1", "availability", "DB instance restarted")
    aws.add_alarm("earlier", "order-1", 30, 20)
    whole = await ask("diagnose", server="order")

    aws.page_size, aws.starts_with_empty_page = 2, True
    paged = await ask("diagnose", server="order")

    assert whole.kinds == ["cpu_saturation", "recent_restart", "alarm_firing"]
    assert paged.events == whole.events


async def test_a_listing_that_never_ends_is_a_gap(aws, monkeypatch):
    monkeypatch.setattr(api, "MOST_PAGES", 2)
    aws.page_size = 1

    assert "too many results" in (await ask("resources", service="rds")).of("gap")[0].why


async def test_brief_throttling_is_retried(aws):
    aws.refuse("rds:DescribeDBClusters", "Throttling", times=2)

    assert not (await ask("diagnose", server="order")).of("gap")


@pytest.mark.parametrize(
    ("action", "code", "status", "why"),
    [
        (
            "cloudwatch:GetMetricData",
            "ThrottlingException",
            429,
            "AWS is throttling cloudwatch:GetMetricData.",
        ),
        ("rds:DescribeEvents", "AccessDenied", 403, "AWS denied rds:DescribeEvents."),
        (
            "cloudwatch:DescribeAlarms",
            "InternalFailure",
            500,
            "cloudwatch:DescribeAlarms failed (InternalFailure).",
        ),
        ("pi:GetResourceMetrics", "NotAuthorizedException", 400, "AWS denied pi:GetResourceMetrics."),
    ],
)
async def test_one_refusal_is_one_gap_and_the_rest_is_still_judged(aws, action, code, status, why):
    aws.instance("order-2")["DBInstanceStatus"] = "rebooting"
    aws.refuse(action, code, status)

    answer = await ask("diagnose", server="order")

    assert [each.type for each in answer.events] == ["finding", "gap", "checked"]
    assert answer.events[1].why == why


async def test_renewed_credentials_are_used_without_a_restart(aws, monkeypatch):
    aws.refuse("rds", "ExpiredToken", 403)
    async with connected(PAY) as call:
        gap, checked = (await call("diagnose", server="pay")).events
        aws.refusals.clear()
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "RENEWED")
        again = await call("diagnose", server="pay")

    assert "expired" in gap.why and not checked.answered
    assert not again.of("gap") and aws.calls[-1][2] == "RENEWED"


async def test_no_credentials_is_a_gap_in_the_askers_language(aws, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")

    gap, checked = (await ask("diagnose", server="pay", language="ko")).events

    assert "자격 증명" in gap.why and "AWS_PROFILE" in gap.fix and not checked.answered


async def test_a_set_up_that_fails_after_its_caller_has_left_logs_nothing(monkeypatch):
    loop, complaints, may_fail = asyncio.get_running_loop(), [], threading.Event()
    monkeypatch.setattr(loop, "call_exception_handler", complaints.append)

    def no_session():
        may_fail.wait()
        raise LookupError("no credentials")

    monkeypatch.setattr(api, "_own_session", no_session)
    with api.Api() as calls:
        caller = asyncio.create_task(calls.warm_up(api.Account(REGION), "rds"))
        await asyncio.sleep(0)
        attempts = list(calls._built.values())
        caller.cancel()
        await asyncio.wait([caller])
        may_fail.set()
        await asyncio.wait(attempts)
    del calls, caller, attempts
    await asyncio.sleep(0)
    gc.collect()

    assert not complaints


async def test_a_call_that_hangs_is_a_gap(aws, monkeypatch):
    monkeypatch.setattr(api, "CALL_SECONDS", 0.05)
    aws.latency = 30

    gap, _ = (await ask("diagnose", server="pay")).events

    assert gap.why == "AWS did not answer rds:DescribeDBInstances."


async def test_a_wrong_identifier_points_at_the_config(aws):
    gap, _ = (await ask("diagnose", {"x": {"aws": {"region": REGION, "cluster": "pay"}}}, server="x")).events

    assert "no such resource" in gap.why and "dosa.yaml" in gap.fix


async def test_a_role_is_assumed_once_and_signs_every_call_in_its_region(aws):
    aws.add_cluster("far", region="eu-west-1", account="444455556666")

    answer = await ask(
        "diagnose",
        {"far": {"aws": {"region": "eu-west-1", "cluster": "far", "role_arn": ROLE}}},
        server="far",
    )

    assert not answer.of("gap")
    assert [each["RoleArn"] for each in aws.sent("sts:AssumeRole")] == [ROLE]
    assert {(key, region) for _, _, key, region in aws.calls[1:]} == {("ROLE444455556666", "eu-west-1")}


async def test_a_role_that_does_not_trust_dosa_is_named_as_the_cause(aws):
    aws.refuse("sts", "AccessDenied", 403)

    gap, _ = (
        await ask("diagnose", {"far": {"aws": PAY["pay"]["aws"] | {"role_arn": ROLE}}}, server="far")
    ).events

    assert gap.why == "AWS denied sts:AssumeRole." and "trust" in gap.fix
