"""Presses of Dosa's buttons. Anyone who sees a button can press it, so each press is checked anew.

A press is never queued: one that lay in a hung Redis would be acted on after its owner was told that nothing
was written.
"""

import asyncio
import logging
import re
import time
from dataclasses import dataclass
from typing import Any, Self

from dosa_bot.assistant.approvals.desk import Desk
from dosa_bot.assistant.approvals.refusals import AlreadyDecided, Forgotten, TooLate
from dosa_bot.assistant.approvals.wording import standing
from dosa_bot.errors import DosaError, Unexpected
from dosa_bot.language import Language, Words
from dosa_bot.questions import Asker
from dosa_bot.slack.alerting import Alerting
from dosa_bot.slack.api import SlackApi, SlackAway, SlackRefused
from dosa_bot.slack.approval_card import APPROVE, REJECT, TAKE_UP
from dosa_bot.slack.carding import card_job
from dosa_bot.slack.cards import CHECK_AGAIN
from dosa_bot.slack.directory import Directory
from dosa_bot.slack.rich_text import blocks, notification, paragraph, span
from dosa_bot.store.send_budget import Priority
from dosa_bot.store.workers import Submit

log = logging.getLogger(__name__)

_PROMPT_SECONDS = 0.5  # A write that ends sooner never shows as under way.
_GROUPS_UNREAD = Words(
    ko="Slack이 승인자 그룹의 구성원을 알려 주지 않아 처리하지 않았습니다. "
    "다시 눌러 보고, 계속되면 usergroups:read 권한을 확인해 주세요.",
    en="Slack did not say who is in the approvers' group, so this did not count. Try again, then check usergroups:read.",
)


@dataclass(frozen=True, slots=True)
class Click:
    action: str
    value: str
    user: str
    channel: str
    thread_ts: str | None
    language: Language

    @classmethod
    def from_payload(cls, body: dict[str, Any]) -> Self | None:
        [action, *_] = body["actions"]
        name = action["action_id"].partition(":")[0]
        if name not in (APPROVE, REJECT, TAKE_UP, CHECK_AGAIN):
            return None
        message = body.get("message", {})
        # A message with replies is its own thread's parent, and still stands in the channel.
        thread_ts = None if message.get("thread_ts") == message.get("ts") else message.get("thread_ts")
        language: Language = "ko" if re.search("[가-힣]", action["text"]["text"]) else "en"
        return cls(
            name,
            action["value"],
            body["user"]["id"],
            body["channel"]["id"],
            thread_ts,
            language,
        )


class Clicks:
    def __init__(
        self, api: SlackApi, directory: Directory, desk: Desk, submit: Submit, alerting: Alerting | None
    ) -> None:
        self._alerting = alerting
        self._api = api
        self._directory = directory
        self._desk = desk
        self._submit = submit
        self._running: set[asyncio.Task[None]] = set()
        self._ends_at = 0.0

    def take(self, click: Click) -> None:
        task = asyncio.create_task(self._handle(click))
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    def give_notice(self, seconds: float) -> None:
        """Start the time that `drain` allows, so that it runs while the last answers are finished."""
        self._ends_at = time.monotonic() + seconds

    async def drain(self) -> None:
        """A write that is cut short here is verified by whichever replica comes next."""
        if self._running:
            _, unfinished = await asyncio.wait(
                self._running, timeout=max(self._ends_at - time.monotonic(), 0)
            )
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)

    async def _handle(self, click: Click) -> None:
        try:
            await self._act(click)
        except AlreadyDecided as refusal:
            if refusal.values["user"] != click.user:  # Otherwise it is a double click.
                await self._tell(click, refusal.words)
        except DosaError as refusal:
            await self._tell(click, refusal.words)
            if isinstance(refusal, TooLate):
                await self._submit(card_job(click.value))
        except Exception:
            log.exception("A click failed")
            await self._tell(click, Unexpected().words)

    async def _act(self, click: Click) -> None:
        desk, slack = self._desk, self._desk.inventory.slack
        is_guest, channel, is_approver, name = await asyncio.gather(
            self._directory.is_guest(click.user),
            self._directory.channel(click.channel),
            self._directory.is_among(click.user, slack.approvers),
            self._directory.name(click.user),
        )
        may_approve_own = bool(is_approver) and not slack.second_person
        clicker = Asker(
            via="slack",
            user=click.user,
            name=name,
            channel=click.channel,
            is_guest=is_guest is not False,
            is_shared_channel=channel.is_shared is not False,
            is_approver=bool(is_approver),
            has_approver_near=may_approve_own or not click.channel.startswith("D"),
        )
        if click.action == CHECK_AGAIN:
            if self._alerting is None:
                raise Forgotten
            await self._alerting.check_again(click.value, clicker)
            return
        if click.action == TAKE_UP:
            await self._submit(card_job((await desk.take_up(click.value, clicker, click.thread_ts)).id))
            return
        if is_approver is None:
            await self._tell(click, _GROUPS_UNREAD)
            return
        request = await desk.decide(click.value, clicker, approves=click.action == APPROVE)
        if request.state == "running":
            async with asyncio.TaskGroup() as group:
                writing = group.create_task(desk.carry_out(request))
                if not (await asyncio.wait([writing], timeout=_PROMPT_SECONDS * self._api.second))[0]:
                    await self._submit(card_job(request.id))
            if writing.result().revision == request.revision:  # Redis has gone, so the card will be late.
                await self._tell(click, standing(writing.result(), desk.inventory.timezone))
        await self._submit(card_job(request.id))

    async def _tell(self, click: Click, words: Words) -> None:
        page = blocks(paragraph(span(words.say(click.language))))
        where = {"channel": click.channel, "user": click.user, "thread_ts": click.thread_ts}
        try:
            await self._api.call(
                "chat.postEphemeral", Priority.ANSWER, **where, text=notification(page), blocks=page
            )
        except (SlackRefused, SlackAway) as error:
            log.warning("Could not answer a click by %s: %s", click.user, error)
