import re

import pytest

from dosa_bot.language import Words
from dosa_bot.servers.perf.history.pages import Trouble
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from tests.servers.perf.history.recording import THREE_AM, between, write_minutes
from tests.web.consoles import running_console, signed_in

MARKUP = 'SELECT * FROM "<img src=x onerror=alert(1)>"'


@pytest.fixture
async def console(folder):
    at = int(THREE_AM + 600)
    facts = [Words(ko="2개 대기", en="2 waiting"), Words.same(MARKUP)]
    blocker = {"kind": "lock_chain", "severity": "critical", "culprit": "4242", "client": "settlement-batch"}
    trouble = Trouble(**blocker, first=at, last=at + 200, worst_at=at, facts=facts)
    async with connect_redis(Settings()) as redis, running_console(folder, redis) as console:
        await write_minutes(
            redis, -60, 45, lambda minute: {MARKUP: (600, 480 if 10 <= minute < 14 else 60)}, [trouble]
        )
        yield console


async def test_a_servers_timeline_shows_its_load_troubles_and_gaps_as_text(console):
    async with signed_in(console, "Kim") as kim:
        assert 'href="/timeline/order-prd"' in (await kim.get("/")).text
        page = (await kim.get("/timeline/order-prd", params={"when": between(0, 60)})).text
    assert "session 4242 (settlement-batch) held a lock" in page and "03:44:50–04:00:00" in page
    assert len(re.findall('<rect class="wait-0"', page)) == 45 and '<rect class="unsampled"' in page
    assert "<img src=x" not in page and "&lt;img src=x" in page


async def test_a_timeline_needs_a_sign_in_a_server_and_a_time(console):
    async with console.client() as stranger, signed_in(console, "Kim") as kim:
        assert (await stranger.get("/timeline/order-prd")).status_code == 303
        assert (await kim.get("/timeline/nowhere")).status_code == 404
        assert (await kim.get("/timeline/order-prd?when=blue")).status_code == 400
        for phrase in re.findall(r'href="(\?when=[^"]+)"', (await kim.get("/timeline/order-prd")).text):
            assert "there is no record" in (await kim.get(f"/timeline/order-prd{phrase}")).text
