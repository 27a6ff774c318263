"""What was asked in one place is not carried to a wider one."""

from datetime import timedelta

import pytest

from dosa_bot.assistant.approvals.desk import Desk, Timing
from dosa_bot.events import Table
from dosa_bot.inventory import parse_inventory
from dosa_bot.store.approvals import Approvals
from dosa_bot.store.threads import Threads
from tests.assistant.bench import URL
from tests.slack.running import Scripted
from tests.standins.slack_api import CHANNEL, GUEST, MEMBER, PRIVATE_WITHOUT_DOSA, SHARED_CHANNEL
from tests.standins.slack_blocks import seen


@pytest.fixture
def dosa(redis):
    dosa = Scripted(*(Table(title=f"t{n}", columns=["n"], rows=[[f"row {n}"]]) for n in range(7)))
    inventory = parse_inventory({"servers": {"pay-prd": {"url": URL, "channels": [PRIVATE_WITHOUT_DOSA]}}})
    dosa.desk = Desk(inventory, [], Approvals(redis), Threads(redis, timedelta(hours=1)), Timing())
    return dosa


async def test_a_long_private_answer_from_a_listed_channel_stays_out_of_direct_messages(slack, start, dosa):
    stop = await start(dosa)
    command = await slack.command("everything", channel=PRIVATE_WITHOUT_DOSA)
    await slack.until(lambda: len(command.responses) == 5)
    await stop()
    assert "Invite Dosa to the channel" in seen(command.responses[-1]["blocks"])
    assert slack.from_dosa == []


async def test_when_none_of_it_can_be_sent_the_direct_message_says_only_that(slack, start, dosa):
    await start(dosa)
    slack.response_status = 503
    answer = await slack.answer(await slack.command("everything", channel=PRIVATE_WITHOUT_DOSA))
    assert answer.text.startswith("Not all of the answer could be sent")
    assert "row" not in answer.text and "everything" not in answer.text


@pytest.mark.parametrize(("user", "channel"), [(MEMBER, SHARED_CHANNEL), (GUEST, CHANNEL)])
async def test_a_command_that_will_be_refused_is_not_quoted_to_the_channel(slack, start, user, channel):
    await start(Scripted())
    command = await slack.command("note pay-prd the key is in the vault", user, channel)
    await slack.answer(command)
    assert command.responses and slack.from_dosa == []
