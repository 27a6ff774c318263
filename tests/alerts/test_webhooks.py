import asyncio
import logging
import re

import pytest

from dosa_bot.errors import ConfigError
from dosa_bot.inventory import parse_inventory
from dosa_bot.settings import Settings
from dosa_bot.slack.alerting import check_webhook_settings
from dosa_bot.web import webhooks
from dosa_bot.web.webhooks import MOST_BYTES
from tests.alerts import shapes
from tests.alerts.on_call import PAGES, PAYMENTS, SECRET, SERVERS
from tests.assistant.bench import finding
from tests.standins.slack import Answer

BEARER = {"Authorization": f"Bearer {SECRET}"}


async def test_a_webhook_opens_a_thread_that_repeats_recoveries_and_questions_join(start, slack):
    dosa = await start(rules={"webhook_channel": PAGES, "alert_language": "ko"})
    dosa.perf.events["order-prd"] = [finding("order-prd")]
    await dosa.hook("datadog", shapes.datadog_hook(name="<!channel> CPU"))
    await dosa.hook("datadog", shapes.datadog_hook("Renotify"))
    await dosa.hook("signoz", shapes.group_hook(shapes.member()))
    await dosa.settle()
    [post] = slack.from_dosa
    assert (post["channel"], post.get("thread_ts")) == (PAGES, None)
    assert "CPU on host:order-prd" in Answer([post]).text and "즉시 조치" in post["text"]
    assert "<!channel>" not in slack.everything_received()

    await dosa.hook("datadog", shapes.datadog_hook("Recovered"))
    await dosa.hook("signoz", shapes.group_hook(shapes.member(status="resolved")))
    await dosa.reply(post, "복구")
    answer = await slack.answer(await slack.mention("이거 무시해도됨?", thread=post))
    assert "order-prd · 20" in answer.text and " – " in answer.text


async def test_a_server_with_channels_is_spoken_of_only_there(start, slack):
    dosa = await start(SERVERS | {"hr-prd": SERVERS["pay-prd"] | {"channels": ["C0HR"]}})
    members = [shapes.member(name, name=f"PostgresCPU {name}") for name in ("pay-prd", "hr-prd")]
    await dosa.hook("alertmanager", shapes.group_hook(*members))
    await dosa.settle()
    assert [each["channel"] for each in slack.from_dosa] == [PAYMENTS]
    assert "hr-prd" not in slack.everything_received()


async def test_it_needs_the_secret_which_is_never_logged(start, slack, caplog):
    caplog.set_level(logging.DEBUG, "dosa_bot")
    dosa, body = await start(), shapes.datadog_hook()
    wrong = ["", "Bearer", f"Bearer {SECRET}x", f"Bearer {SECRET[:-1]}", "Basic !é".encode("latin-1"), SECRET]
    for header in wrong:
        reply = await dosa.http.post("/alerts/datadog", json=body, headers={"Authorization": header})
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, 'Basic realm="dosa"')
    await dosa.settle()
    assert await dosa.episodes() == []
    assert (await dosa.http.post("/alerts/datadog", json=body, auth=("sns", SECRET))).status_code == 200
    await dosa.settle()
    assert len(slack.from_dosa) == 1 and SECRET not in caplog.text


async def test_without_a_secret_there_is_no_route(start):
    dosa = await start(dosa_webhook_secret=None)
    assert (await dosa.http.post("/alerts/datadog", json=shapes.datadog_hook())).status_code == 404


async def test_a_bad_body_is_refused_with_the_reason(start):
    dosa = await start()
    for source, content, status, reason in [
        ("nagios", b"{}", 404, "alertmanager"),
        ("grafana", b"\xff", 400, "Invalid JSON"),
        ("grafana", b"[" * 100_000, 400, "Invalid JSON"),
        ("grafana", b'{"alerts": [{"labels": {}}]}', 400, "alerts.0.status"),
        ("datadog", b'{"title": "CPU"}', 400, "$ALERT_TRANSITION"),
        ("cloudwatch", b'{"Type": "Notification", "Message": "hello"}', 400, "Invalid JSON"),
    ]:
        reply = await dosa.http.post(f"/alerts/{source}", content=content, headers=BEARER)
        assert reply.status_code == status and reason in reply.text


async def test_a_body_past_the_limit_is_refused_before_it_ends(start):
    dosa = await start()
    reader, writer = await asyncio.open_connection("127.0.0.1", dosa.http.base_url.port)
    head = f"POST /alerts/grafana HTTP/1.1\r\nHost: dosa\r\nAuthorization: Bearer {SECRET}\r\nTransfer-Encoding: chunked"
    writer.write(f"{head}\r\n\r\n{MOST_BYTES + 1:x}\r\n{' ' * (MOST_BYTES + 1)}\r\n".encode())
    assert b" 413 " in await reader.readline()
    writer.close()


async def test_an_alert_is_acknowledged_only_once_it_is_queued(start):
    dosa = await start()
    await dosa.stop()  # So that nothing takes it off the queue
    await dosa.hook("datadog", shapes.datadog_hook())
    assert await dosa.app.redis.xlen("dosa:jobs:alerts") == 1


async def test_an_sns_confirmation_is_shown_to_the_operator_and_not_followed(start, caplog, monkeypatch):
    dosa, visits = await start(), []
    topic = "arn:aws:sns:ap-northeast-2:123456789012:db"
    query = f"?Action=ConfirmSubscription&TopicArn={topic}&Token=2336"
    assert webhooks._SNS_ADDRESS.fullmatch(f"https://sns.ap-northeast-2.amazonaws.com/{query}")

    async with await asyncio.start_server(lambda *streams: visits.append(streams), "127.0.0.1", 0) as mock:
        url = f"http://127.0.0.1:{mock.sockets[0].getsockname()[1]}/{query}"
        body = {"Type": "SubscriptionConfirmation", "TopicArn": topic, "SubscribeURL": url}
        refused = await dosa.http.post("/alerts/cloudwatch", json=body, headers=BEARER)
        assert refused.status_code == 400 and url not in caplog.text

        monkeypatch.setattr(webhooks, "_SNS_ADDRESS", re.compile(re.escape(url)))
        await dosa.hook("cloudwatch", body)
        await dosa.settle()
    assert url in caplog.text and visits == []


@pytest.mark.parametrize(
    ("settings", "channels", "problem"),
    [
        ({"dosa_webhook_secret": "short", "slack_bot_token": "xoxb-1"}, ["C1"], "16 characters"),
        ({"dosa_webhook_secret": SECRET}, ["C1"], "SLACK_BOT_TOKEN"),
        ({"dosa_webhook_secret": SECRET, "slack_bot_token": "xoxb-1"}, [], "slack.webhook_channel"),
    ],
)
def test_a_secret_that_could_not_work_stops_the_start(settings, channels, problem):
    inventory = parse_inventory({"servers": SERVERS, "slack": {"alert_channels": channels}})
    with pytest.raises(ConfigError, match=problem):
        check_webhook_settings(Settings(**settings), inventory)
