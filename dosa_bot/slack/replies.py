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
from dosa_bot.slack.draft import Draft, Page, paginate
from dosa_bot.slack.messages import NO_UNFURLS, Messages, send_page
from dosa_bot.slack.rich_text import Node, small_print
from dosa_bot.store.send_budget import Priority

_QUIET_SECONDS = 1.5  # Between updates, and before the first sign of progress
_GATHER_SECONDS = 0.005  # Events that come together go in one message
_FINAL_ATTEMPTS = 9  # About 45 s
_RESPONSE_URL_USES = 5
_CONTINUED = Words(ko="나머지는 DM으로 보냈습니다.", en="The rest is in your direct messages.")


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
    draft = live.draft
    findings_shown = 0

    def has_new_finding() -> bool:
        return draft.finding_count > findings_shown

    def pages() -> list[Page]:
        return paginate(heading + draft.draw(), draft.status())

    await live.until(lambda: draft.parts)
    await asyncio.sleep(_GATHER_SECONDS)
    while not draft.done:
        priority = news if has_new_finding() else Priority.PROGRESS
        findings = draft.finding_count
        with suppress(OverBudget, SlackAway):
            await messages.show(pages(), priority)
            findings_shown = findings
        pause = None if is_unasked and not has_new_finding() else _QUIET_SECONDS * api.second
        await live.until(lambda: draft.finding_count > findings, pause)  # noqa: B023
    priority = news if has_new_finding() else ending
    await api.retrying(_FINAL_ATTEMPTS)(messages.show, pages(), priority, is_final=True)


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
    api: SlackApi, live: LiveDraft, response_url: str, direct: Messages, heading: list[Node]
) -> None:
    """Answer a command for its asker alone. What is sent cannot be changed, so prose waits for its end."""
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
    while pages and uses_left:
        is_cut = uses_left == 1 and len(pages) > 1
        if not await send(pages[0] + ([small_print(_CONTINUED.say(draft.language))] if is_cut else [])):
            break
        del pages[0]
    await api.retrying(_FINAL_ATTEMPTS)(direct.show, pages, Priority.ANSWER, is_final=True)
