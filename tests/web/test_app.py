import io
import json

import aiohttp
import pytest

from dosa_bot.errors import ConfigError
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.web.app import create_web_app
from dosa_bot.web.server import listen, serve_http
from tests.slack.running import Scripted, running_bot
from tests.standins.slack import Slack
from tests.standins.slack_api import BOT_USER


async def post(url, body, headers):
    headers = {"Content-Type": "application/json"} | headers
    async with aiohttp.request("POST", url, data=body, headers=headers) as reply:
        return reply.status, await reply.text()


async def test_only_what_slack_signed_just_now_is_taken():
    dosa = Scripted()
    async with Slack() as slack:
        settings = Settings(**slack.settings("http"))
        async with connect_redis(settings) as redis, running_bot(slack, settings, dosa, redis):
            [url] = slack.request_urls
            challenge = json.dumps({"type": "url_verification", "challenge": "abc"})
            status, reply = await post(url, challenge, slack.sign(challenge))
            assert (status, json.loads(reply)) == (200, {"challenge": "abc"})

            event = json.dumps({"type": "event_callback", "event": slack.post(f"<@{BOT_USER}> hi")})
            for headers in ({}, slack.sign(challenge), slack.sign(event, age_seconds=600)):
                assert (await post(url, event, headers))[0] == 401
            for nonsense in (b"{", b"\xff", b"[]", b'{"event": 1}', b"[" * 100_000):
                assert (await post(url, nonsense, {}))[0] in (400, 401)
            assert (await post(url, io.BytesIO(b" " * (1024 * 1024 + 1)), {}))[0] == 413
    assert dosa.questions == []


async def test_in_socket_mode_there_is_only_the_health_check():
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        async with (
            serve_http(create_web_app(None), listener),
            aiohttp.request("GET", f"{url}/healthz") as reply,
        ):
            assert (reply.status, await reply.text()) == (200, "ok")
            assert (await post(f"{url}/slack/events", "{}", {}))[0] == 404


def test_a_port_in_use_is_named_with_the_fix():
    with listen("127.0.0.1", 0) as taken, pytest.raises(ConfigError, match=r"127\.0\.0\.1:\d+: .*--port"):
        listen("127.0.0.1", taken.getsockname()[1])
