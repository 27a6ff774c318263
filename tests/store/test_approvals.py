import asyncio
from datetime import UTC, datetime, timedelta

from dosa_bot.language import Words
from dosa_bot.questions import Asker
from dosa_bot.store.approvals import Approvals, Origin, WriteRequest
from dosa_bot.store.audit import AuditEntry, AuditLog
from dosa_bot.tool_protocol import Plan

NOW = datetime(2027, 1, 2, tzinfo=UTC)
LATER = NOW + timedelta(minutes=1)
TITLE = Words(ko="알람 끄기", en="Mute")
REQUEST = WriteRequest(
    id="request-1",
    origin=Origin(asker=Asker(via="slack", user="U1"), language="ko"),
    mcp_server="datadog",
    tool="schedule_downtime",
    plan=Plan(title=TITLE, lines=[], servers=[], payload={"tags": [], "id": 2**60}),
    asked_at=NOW,
    expires_at=LATER,
)


def entry(user):
    return AuditEntry(at=NOW, approval=REQUEST.id, step="approved", user=user, tool=REQUEST.tool, title=TITLE)


async def test_of_many_changes_from_one_revision_one_is_saved_and_logged(redis):
    store = Approvals(redis)
    pending = await store.save(REQUEST, entry("first"), NOW)
    assert await store.save(REQUEST, entry("again"), NOW) is None
    running = pending.model_copy(update={"state": "running"})
    saved = await asyncio.gather(*(store.save(running, entry(str(number)), NOW) for number in range(50)))
    [(winner, kept)] = [(number, each) for number, each in enumerate(saved) if each]
    assert await store.get(REQUEST.id) == kept
    assert [each.user for each in await AuditLog(redis).recent(9)] == [str(winner), "first"]


async def test_what_is_due_comes_up_again_until_its_latest_revision_is_put_away(redis):
    store = Approvals(redis)
    stale = await store.save(REQUEST, entry("a"), NOW)
    latest = await store.save(stale, entry("b"), NOW)
    assert [await store.take_due(NOW, LATER) for _ in range(2)] == [[REQUEST.id], []]
    await store.look_again(stale, None)
    assert await store.take_due(LATER, LATER) == [REQUEST.id]
    await store.look_again(latest, None)
    assert await store.take_due(LATER, LATER) == []


async def test_the_log_is_read_in_pages_newest_first(redis):
    for user in "abc":
        await Approvals(redis).log(entry(user))
    first = await AuditLog(redis).recent(2)
    assert [each.user for each in first + await AuditLog(redis).recent(2, before=first[-1].id)] == [
        "c",
        "b",
        "a",
    ]
