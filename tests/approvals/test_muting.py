"""From the request through the card and the click to Datadog, by the real Bolt app."""

import asyncio
import json
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest

from dosa_bot.demo.programs import obtain
from dosa_bot.slack.carding import Carding
from tests.approvals.conftest import DOWNTIMES, PAY_CHANNEL
from tests.assistant.bench import ask, in_slack
from tests.slack.running import dosa_serve
from tests.standins.anthropic import Call, Turn
from tests.standins.slack_api import CHANNEL, COLLEAGUE, GUEST, MEMBER, PUBLIC_WITHOUT_DOSA
from tests.standins.slack_blocks import nodes
from tests.testbed.daemons import RedisServer
from tests.testbed.databases import eventually
from tests.testbed.matrix import REDIS


async def ask_to_mute(slack, text="mute order-prd 2h deploy", **where):
    await slack.command(text, **where)
    return await slack.card("Waiting for approval")


async def in_history(world, text, server="order-prd"):
    async def holds():
        return text in world.history(server)

    await eventually(holds)


@pytest.mark.parametrize(("transport", "has_redis"), [("socket", True), ("http", False)])
async def test_the_command_goes_from_card_to_click_to_one_downtime(
    world, slack, datadog, transport, has_redis
):
    await world.start(transport, **({} if has_redis else {"redis_url": None}))
    await slack.command("mute order-prd 2h 배포")
    card = await slack.card("승인 대기 중")
    assert all(
        each in card.text for each in ("order-prd 알람 끄기", "KST", "사유: 배포", "CPU high", "만료됩니다")
    )
    approve, reject = nodes(card.blocks, "button")
    assert (approve["style"], approve["value"]) == ("primary", reject["value"])
    assert approve["value"].isalnum()
    assert datadog.writes == []

    await slack.click(card, "승인", user=COLLEAGUE)
    await slack.click(card, "승인", user=COLLEAGUE)
    done = await slack.card("완료")
    [downtime] = datadog.live_downtimes
    assert (len(datadog.writes), downtime["scope"], len(slack.cards)) == (1, "host:order-prd", 1)
    assert downtime["id"] in next(nodes(done.blocks, "button"))["url"]
    assert await world.steps() == [("requested", MEMBER), ("approved", COLLEAGUE), ("done", None)]
    await in_history(world, "요청: Minji (U0MINJI), 승인: Jun (U0JUN)")
    assert world.history().count("<!-- dosa:") == 1
    assert slack.ephemerals == []


async def test_the_models_call_makes_the_same_card_and_it_is_told_that_nothing_is_done(
    world, slack, datadog, claude
):
    mute = Call("schedule_downtime", servers=["order-prd"], when="2h")
    claude.script(Turn(mute, mute), "It waits for approval.", "Yes.")
    await world.start(has_model=True)
    post = await slack.mention("please silence the order-prd monitors for two hours")
    card = await slack.card("Waiting for approval")
    assert "PENDING, NOT DONE" in json.dumps(claude.requests[-1]["messages"][-1])
    assert (card.messages[0]["thread_ts"], len(slack.cards), datadog.writes) == (post["ts"], 1, [])

    await slack.click(card, "Approve", user=COLLEAGUE)
    await slack.card("Done")
    [downtime] = datadog.live_downtimes
    await in_history(world, "Muted order-prd")
    await slack.answer(await slack.mention("did that go through?", thread=post))
    assert f"downtime_id: {downtime['id']}" in json.dumps(claude.requests[-1]["messages"])
    assert len(datadog.writes) == 1


async def test_a_mute_is_extended_from_its_thread_listed_and_undone_with_no_model(world, slack, datadog):
    def end():
        return datetime.fromisoformat(datadog.live_downtimes[0]["schedule"]["end"])

    await world.start()
    await slack.click(await ask_to_mute(slack), "Approve", user=COLLEAGUE)
    done = await slack.card("Done")
    first_end = end()

    await slack.mention("아 30분만 더 연장", thread=done.messages[0])
    await slack.click(await slack.card("새 종료 시각"), "승인", user=COLLEAGUE)
    await slack.card("완료")
    assert end() - first_end == timedelta(minutes=30)
    for named in ("order-prd", f"order-prd {datadog.live_downtimes[0]['id']}"):
        assert "Extend the mute" in (await slack.answer(await slack.command(f"extend {named} 1h"))).text
    await slack.until(lambda: len(slack.cards) == 4)
    assert "deploy" in (await slack.answer(await slack.command("mutes"))).text

    await slack.click(done, "Unmute")
    undo = await slack.card("Unmute order-prd")
    await slack.click(done, "Unmute")
    await slack.told(MEMBER, "already a card")
    await slack.click(undo, "Reject", user=COLLEAGUE)
    await slack.card("Rejected")
    assert len(datadog.live_downtimes) == 1

    await slack.command("unmute order-prd")
    await slack.until(lambda: len(slack.cards) == 6)
    await slack.click(slack.cards[-1], "Approve", user=COLLEAGUE)
    await slack.card("Cancelled the downtime")
    assert datadog.live_downtimes == []


async def test_only_an_approver_who_may_see_the_server_decides(world, slack, datadog):
    slack.groups["S0DBA"] = [MEMBER, COLLEAGUE, GUEST]
    slack.users["U0DEV"] = {"team_id": "T0SHOP"}
    world.config["slack"] = {"approvers": ["S0DBA"], "second_person": True}
    await world.start()
    card = await ask_to_mute(slack, "mute pay-prd, order-prd 1h", channel=PAY_CHANNEL)
    for who, label, why in [
        ({"user": "U0DEV"}, "Reject", "Only an approver"),
        ({"user": GUEST}, "Approve", "guests"),
        ({"user": MEMBER}, "Approve", "another approver"),
        ({"user": COLLEAGUE, "channel": CHANNEL}, "Approve", "from this channel"),
    ]:
        await slack.click(card, label, **who)
        await slack.told(who["user"], why)
    assert datadog.writes == []
    assert [step for step, _ in await world.steps()] == ["requested", *["refused"] * 4]

    await slack.click(card, "Approve", user=COLLEAGUE)
    await slack.card("Done")
    await in_history(world, "order-prd", "pay-prd")
    await in_history(world, "Muted")
    assert "pay-prd" not in world.history("order-prd")


async def test_a_group_that_slack_will_not_list_approves_nothing(world, slack, datadog):
    world.config["slack"] = {"approvers": ["S0DBA"]}
    slack.fail("usergroups.users.list", "missing_scope", times=9)
    await world.start()
    await slack.click(await ask_to_mute(slack), "Approve", user=COLLEAGUE)
    await slack.told(COLLEAGUE, "usergroups:read")
    assert datadog.writes == []


async def test_a_card_expires_by_itself_and_a_late_click_writes_nothing(world, slack, datadog):
    await world.start()
    card = await ask_to_mute(slack)
    world.ahead = timedelta(minutes=15)
    assert "[Approve]" not in (await slack.card("Expired at")).text
    await slack.click(card, "Approve", user=COLLEAGUE)
    await slack.told(COLLEAGUE, "has expired")
    assert (datadog.writes, await world.steps()) == ([], [("requested", MEMBER), ("expired", None)])


async def test_what_cannot_become_a_card_says_why(world, slack):
    await world.start()
    for text, where, why in [
        ("mute order-prd", {}, "for how long"),
        ("mute order-prd 3 days", {}, "max_downtime_hours"),
        ("mute everything till monday", {}, "❓"),
        ("mute pay-prd 1h", {}, "❓"),
        ("unmute", {}, "no downtime"),
        ("mute order-prd 1h", {"channel": PUBLIC_WITHOUT_DOSA}, "no approver would see"),
        ("mute order-prd 1h", {"channel": slack.direct_channel(MEMBER)}, "no approver would see"),
    ]:
        assert why in (await slack.answer(await slack.command(text, **where))).text
    assert await world.steps() == []


async def test_with_no_approvers_nothing_can_be_asked_for(world, slack, claude):
    world.config["slack"] = {}
    claude.script(Turn(Call("schedule_downtime", servers=["order-prd"], when="2h")), "Muted!")
    await world.start(has_model=True)
    assert "slack.approvers" in (await slack.answer(await slack.mention("silence order-prd for 2h"))).text
    assert slack.cards == []


@pytest.mark.parametrize(
    ("how", "ending", "made"), [("lose", "Done", 1), ("drop", "did not happen", 0), (403, "Failed", 0)]
)
async def test_a_write_that_goes_wrong_is_looked_for_and_never_sent_again(
    world, slack, datadog, how, ending, made
):
    await world.start()
    datadog.fail("POST", DOWNTIMES, how)
    await slack.click(await ask_to_mute(slack), "Approve", user=COLLEAGUE)
    await slack.card(ending)
    assert (len(datadog.writes), len(datadog.live_downtimes)) == (1, made)


async def test_when_datadog_cannot_be_asked_either_the_card_says_unknown(world, slack, datadog):
    await world.start()
    held = datadog.fail("POST", DOWNTIMES, "hold")
    await slack.click(await ask_to_mute(slack), "Approve", user=COLLEAGUE)
    await held.reached.wait()
    await slack.card("under way")
    datadog.fail("GET", DOWNTIMES, 403, times=99)
    world.ahead = timedelta(minutes=2)
    await slack.card("Outcome unknown")
    held.release.set()  # Its sender was only slow, and knows better.
    await slack.card("Done")
    assert len(datadog.writes) == 1


async def test_with_redis_down_nothing_is_written(world, slack, datadog):
    async with RedisServer(await obtain(REDIS)) as server:
        await world.start(redis_url=server.url)
        card = await ask_to_mute(slack)
    await slack.click(card, "Approve", user=COLLEAGUE)
    await slack.told(COLLEAGUE, "Redis cannot be reached")
    assert "Nothing was written" in (await slack.answer(await slack.command("mute order-prd 1h"))).text
    assert (datadog.writes, len(slack.cards)) == ([], 1)


async def test_fifty_clicks_across_two_processes_make_one_downtime_and_a_crash_makes_no_second(
    world, slack, datadog
):
    approvers = [f"U0DBA{number}" for number in range(50)]
    slack.users |= {user: {"team_id": "T0SHOP"} for user in approvers}
    world.config["slack"] = {"approvers": approvers}
    folders = [world.folder / name for name in "ab"]
    servers = []
    for folder in folders:
        folder.mkdir()
        config = world.config | {"knowledge": {"path": str(folder / "knowledge")}}
        serving = dosa_serve(slack, "socket", folder, config, redis_url=world.redis_url, **datadog.settings())
        servers.append(world.stack.enter_async_context(serving))
    processes = await asyncio.gather(*servers)
    await slack.until(lambda: len(slack.sockets) == 2)

    card = await ask_to_mute(slack)
    await asyncio.gather(*(slack.click(card, "Approve", user=user) for user in approvers))
    await slack.until(lambda: len(slack.ephemerals) == 49)
    await slack.card("Done")
    assert (len(datadog.writes), len(datadog.live_downtimes), len(slack.cards)) == (1, 1, 1)

    held = datadog.fail("POST", DOWNTIMES, "hold")
    await slack.click(await ask_to_mute(slack, "mute order-prd 3h again"), "Approve", user=approvers[0])
    await held.reached.wait()
    for process in processes:
        process.kill()
        await process.wait()
    world.ahead = timedelta(minutes=2)
    await world.start()
    await slack.until(lambda: ["Done" in card.text for card in slack.cards] == [True, True])
    assert (len(datadog.writes), len(datadog.live_downtimes)) == (2, 2)
    assert [step for step, _ in await world.steps()] == ["requested", "approved", "done"] * 2


async def test_when_redis_goes_in_mid_write_the_approver_still_learns_the_outcome(world, slack, datadog):
    held = datadog.fail("POST", DOWNTIMES, "hold")
    async with RedisServer(await obtain(REDIS)) as server:
        await world.start(redis_url=server.url)
        await slack.click(await ask_to_mute(slack), "Approve", user=COLLEAGUE)
        await held.reached.wait()
    held.release.set()
    await slack.told(COLLEAGUE, "Done. Muted order-prd")
    assert len(datadog.writes) == 1


async def test_a_card_that_was_never_posted_is_posted_later_and_once(world, slack):
    await world.start()
    await ask(
        world.app.assistant, "mute order-prd 1h", in_slack(CHANNEL, has_approver_near=True)
    )  # As if its replica died before posting it
    slack.fail("chat.postMessage", 500, after_acting=True)
    world.ahead = timedelta(minutes=2)
    await slack.click(await slack.card("Waiting for approval"), "Reject", user=COLLEAGUE)
    assert len((await slack.card("Rejected")).messages) == 1


async def test_the_rounds_stop_at_any_moment_of_a_redis_call(world):
    carding = Carding(SimpleNamespace(second=0), None, (await world.open()).assistant.desk)

    async def stop_after(turns):
        async with carding.making_rounds(submit=None):
            for _ in range(turns):
                await asyncio.sleep(0)

    for turns in range(30):
        stopped, _ = await asyncio.wait([asyncio.create_task(stop_after(turns))], timeout=20)
        assert stopped
