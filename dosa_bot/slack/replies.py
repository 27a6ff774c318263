"""When an answer is sent: findings at once, the rest now and then, and everything at the end.

The events are read at their own pace, so a slow Slack never holds up the assistant.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from dosa_bot.events import Event
from dosa_bot.language import Words
from dosa_bot.slack.api import OverBudget, SlackApi, SlackAway, SlackRefused
from dosa_bot.slack.attachments import Attachments
from dosa_bot.slack.draft import Draft, Page, paginate
from dosa_bot.slack.messages import NO_UNFURLS, Messages, PictureRefused, send_page
from dosa_bot.slack.rich_text import Node, small_print
from dosa_bot.store.send_budget import Priority

_QUIET_SECONDS = 1.5  # Between updates, and before the first sign of progress
_GATHER_SECONDS = 0.005  # Events that come together go in one message
_FINAL_ATTEMPTS = 9  # About 45 s
_SCAN_PAUSES_SECONDS = (0.5, 1, 1.5, 2, 3, 0)  # After each refusal of a new picture
_RESPONSE_URL_USES = 5
_CONTINUED = Words(ko="나머지는 DM으로 보냈습니다.", en="The rest is in your direct messages.")
_KEPT_BACK = Words(
    ko="답을 다 보내지 못했습니다. 그 채널의 내용은 DM으로 보낼 수 없으니, 채널에 Dosa를 초대하고 다시 물어봐 주세요.",
    en="Not all of the answer could be sent, and what belongs to its channel cannot go to direct messages. "
    "Invite Dosa to the channel and ask again.",
)


class LiveDraft:
    """A draft that can be waited on."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._changed = asyncio.Event()

    def add(self, event: Event) -> None:
        self.draft.add(event)
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Wait for the condition or the answer's end. False if the time ran out first."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (condition() or self.draft.done):
                    await self._changed.wait()
                return True
        return False


async def reply_in_channel(
    api: SlackApi, live: LiveDraft, messages: Messages, heading: list[Node], is_unasked: bool = False
) -> None:
    """What nobody asked for goes one rank lower, and shows no progress."""
    news, ending = (Priority.ANSWER, Priority.UNASKED) if is_unasked else (Priority.FINDING, Priority.ANSWER)
    draft, attachments = live.draft, Attachments(api, live.draft)
    quiet_seconds = _QUIET_SECONDS * api.second
    findings_shown = 0

    def has_new_finding() -> bool:
        return draft.finding_count > findings_shown

    def pages(holds_pictures: bool = False) -> list[Page]:
        attached = attachments.drawn(holds_pictures=holds_pictures)
        return paginate(heading + draft.draw(attached=attached), draft.status())

    async def show_so_far(priority: Priority) -> None:
        nonlocal findings_shown
        findings, priority = draft.finding_count, news if has_new_finding() else priority
        try:
            await messages.show(pages(), priority)
        except PictureRefused:
            await messages.show(pages(holds_pictures=True), priority)
        findings_shown = findings

    async def show_whole() -> None:
        priority = news if has_new_finding() else ending
        await api.retrying(_FINAL_ATTEMPTS)(messages.show, pages(), priority, is_final=True)

    watching = asyncio.create_task(_start_pictures(live, attachments))
    try:
        await live.until(lambda: draft.parts)
        await asyncio.sleep(_GATHER_SECONDS)
        while not draft.done:
            findings = draft.finding_count
            with suppress(OverBudget, SlackAway):
                await show_so_far(Priority.PROGRESS)
            pause = None if is_unasked and not has_new_finding() else quiet_seconds
            await live.until(lambda: draft.finding_count > findings, pause)  # noqa: B023

        # The words do not wait for files, and a file is shared only where they have been accepted.
        tables = attachments.cut_tables()
        if tables or not await attachments.pictures_are_ready(0 if has_new_finding() else quiet_seconds):
            await api.retrying(_FINAL_ATTEMPTS)(show_so_far, ending)
        if thread := messages.thread:
            await attachments.share_csv(tables, *thread)
        await attachments.pictures_are_ready()
        for pause in _SCAN_PAUSES_SECONDS:
            with suppress(PictureRefused):
                return await show_whole()
            if has_new_finding():
                await api.retrying(_FINAL_ATTEMPTS)(show_so_far, ending)
            await asyncio.sleep(pause * api.second)
        attachments.drop_pictures()
        await show_whole()
    finally:
        watching.cancel()
        await attachments.aclose()


async def _start_pictures(live: LiveDraft, attachments: Attachments) -> None:
    while not live.draft.done:
        seen = len(live.draft.parts)
        attachments.start_pictures()
        await live.until(lambda: len(live.draft.parts) > seen)  # noqa: B023


async def show_waiting(api: SlackApi, live: LiveDraft, messages: Messages) -> None:
    """Progress while there is nothing else to show.

    It is a message of its own, later deleted. So the first finding never waits behind it, and comes as a new
    post, whose notification carries the verdict.
    """
    with suppress(SlackRefused, SlackAway):
        while not await live.until(lambda: live.draft.parts, _QUIET_SECONDS * api.second):
            with suppress(OverBudget, SlackAway):
                await messages.show([[live.draft.status()]], Priority.PROGRESS)
        await api.retrying(3)(messages.show, [], Priority.ANSWER)


async def reply_privately(
    api: SlackApi,
    live: LiveDraft,
    response_url: str,
    direct: Messages,
    heading: list[Node],
    is_confined: bool,
) -> None:
    """Answer a command for its asker alone. What is sent cannot be changed, so prose waits for its end.

    What Slack will not take goes to their direct messages, unless the answer `is_confined` to its channel.
    """
    draft = live.draft
    uses_left = _RESPONSE_URL_USES
    respond = partial(api.respond, response_url, response_type="ephemeral", **NO_UNFURLS)

    async def send(page: Page) -> bool:
        nonlocal uses_left
        uses_left -= 1
        try:
            await api.retrying(3)(send_page, respond, page)
        except (SlackRefused, SlackAway):
            return False
        return True

    if not await live.until(lambda: draft.finding_count, _QUIET_SECONDS * api.second):
        await send([draft.status()])
        await live.until(lambda: draft.finding_count)
    await asyncio.sleep(_GATHER_SECONDS)
    pages: list[Page] = []
    cards = 0
    if not draft.done:
        cards = next((at for at, part in enumerate(draft.parts) if isinstance(part, str)), len(draft.parts))
    if cards:
        pages, heading = paginate(heading + draft.draw(slice(cards)), None), []
        if await send(pages[0]):
            del pages[0]
    await live.until(lambda: False)
    pages += paginate(heading + draft.draw(slice(cards, None)), draft.status())
    rest = small_print((_KEPT_BACK if is_confined else _CONTINUED).say(draft.language))
    while pages and uses_left:
        is_cut = uses_left == 1 and len(pages) > 1
        if not await send(pages[0] + ([rest] if is_cut else [])):
            break
        del pages[0]
        if is_cut and is_confined:
            return
    if pages and is_confined:
        pages = [[rest]]
    await api.retrying(_FINAL_ATTEMPTS)(direct.show, pages, Priority.ANSWER, is_final=True)
