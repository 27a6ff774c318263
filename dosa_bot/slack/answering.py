"""One queued request, from finding out who asked to the last message of its answer."""

import asyncio
import logging
import re
from contextlib import aclosing
from datetime import UTC, datetime, tzinfo
from typing import Any

from dosa_bot.alerts.watch import Watch
from dosa_bot.assistant.approvals.desk import AnswererWithDesk
from dosa_bot.errors import Unexpected
from dosa_bot.events import Approval, Done, Error, Gap
from dosa_bot.inventory.entries import SlackEntry
from dosa_bot.language import Language, Words
from dosa_bot.questions import Asker, Occasion, Post, Question
from dosa_bot.slack.alert_posts import alerts_in
from dosa_bot.slack.api import Identity, SlackApi, SlackAway, SlackRefused
from dosa_bot.slack.carding import card_job
from dosa_bot.slack.cards import draw_card
from dosa_bot.slack.directory import Channel, Directory
from dosa_bot.slack.draft import Draft, paginate
from dosa_bot.slack.markup import as_typed, author_of, whole_text
from dosa_bot.slack.messages import Messages, Place, label_of
from dosa_bot.slack.replies import LiveDraft, reply_in_channel, reply_privately, show_waiting
from dosa_bot.slack.requests import Request
from dosa_bot.slack.rich_text import Node, blocks, clip, quote, span
from dosa_bot.store.jobs import Job
from dosa_bot.store.send_budget import Priority
from dosa_bot.store.workers import Submit

log = logging.getLogger(__name__)

_POSTS_ABOVE = 30
_POST_CHARACTERS = 4_000
_THREAD_SECONDS = 2  # The finding does not wait longer than this for the thread above
_HELP = ("", "help", "도움말")

_ASKER_UNKNOWN = (
    Words(ko="질문한 사람과 채널", en="who asked, and where"),
    Words(
        ko="Slack이 알려 주지 않아 게스트 또는 외부 공유 채널로 간주했습니다. "
        "다시 물어보고, 계속되면 앱의 권한(scope)을 manifest와 비교해 주세요.",
        en="Slack did not say, so this counts as a guest or an externally shared channel. "
        "Ask again, and if it repeats, compare the app's scopes with its manifest.",
    ),
)
_THREAD_UNREAD = (
    Words(ko="이 스레드의 이전 글", en="the thread above"),
    Words(
        ko="Slack에서 읽어 오지 못했습니다. 필요한 내용은 질문에 적어 주세요.",
        en="Slack did not hand it over. Put what matters in the question.",
    ),
)
_GIVEN_UP = Words(
    ko="이 질문에 답하다가 여러 번 중단되어 그만둡니다. "
    "질문을 바꿔 다시 물어보고, Dosa의 로그를 확인해 주세요.",
    en="Dosa was cut off each time it tried to answer this, and has given up. "
    "Ask in another way, and see Dosa's log.",
)


class Answering:
    def __init__(
        self,
        api: SlackApi,
        identity: Identity,
        directory: Directory,
        answerer: AnswererWithDesk,
        timezone: tzinfo,
        submit_card: Submit,
        watch: Watch | None,
    ) -> None:
        self._watch = watch
        self._api = api
        self._identity = identity
        self._answerer = answerer
        self._timezone = timezone
        self._directory = directory
        self._submit_card = submit_card
        self._rules = answerer.desk.inventory.slack if answerer.desk else SlackEntry()
        entries = answerer.desk.inventory.entries.values() if answerer.desk else ()
        # An answer in one of these may hold what `channels` keeps from everywhere else.
        self._listed_channels = {channel for entry in entries for channel in entry.channels}

    async def run(self, job: Job, is_resumed: bool) -> None:
        request = Request.model_validate(job.payload)
        # Elsewhere it matters only at the click, and a finding should not wait for a user group.
        approvers = self._rules.approvers if request.response_url or request.is_direct else []
        is_guest, name, is_approver, channel, thread = await asyncio.gather(
            self._directory.is_guest(request.user),
            self._directory.name(request.user),
            self._directory.is_among(request.user, approvers),
            self._directory.channel(request.channel),
            self._read_thread(request),
        )
        is_private = _is_private(request, channel)
        # Slack says nothing of a private channel without Dosa in it, but there only the asker sees the reply.
        is_shared = request.is_marked_shared or (
            False if is_private and channel.is_hidden else channel.is_shared
        )
        # An answer quotes its command, which must not be published where Dosa itself may not speak.
        is_unwelcome = (is_guest is not False and not self._rules.allow_guests) or (
            is_shared is not False and not self._rules.allow_shared_channels
        )
        is_private = is_private or (is_unwelcome and request.response_url is not None)
        # A thread under one of Dosa's own messages carries on from that answer.
        context = label_of(thread[0], self._identity).get("context") if thread else None
        context = context or request.conversation
        may_approve_own = bool(is_approver) and not self._rules.second_person
        question = Question(
            id=request.id,
            text=request.text,
            asker=Asker(
                via="slack",
                user=request.user,
                channel=request.channel,
                is_guest=is_guest is not False,
                is_shared_channel=is_shared is not False,
                name=name,
                is_approver=bool(is_approver),
                has_approver_near=not is_private and (may_approve_own or not request.is_direct),
            ),
            place=request.thread_ts,
            thread=context,
            is_command=request.response_url is not None,
            above=self._posts(thread or []),
            occasion=await self._occasion(thread[0]) if thread else None,
        )
        gaps = [_ASKER_UNKNOWN] if None in (is_guest, is_shared) else []
        gaps += [_THREAD_UNREAD] if thread is None else []

        answer, waiting = self._messages(request, context)
        if is_resumed and not is_private and await self._resume(answer, waiting):
            return
        live = LiveDraft(Draft(self._timezone, _likely_language(request)))
        async with asyncio.TaskGroup() as tasks:
            asking = tasks.create_task(self._ask(question, live, gaps))
            if not is_private and not answer.pages:
                tasks.create_task(show_waiting(self._api, live, waiting))
            await self._reply(request, live, None if is_private else answer, context)
            if not live.draft.done:  # There is nowhere to show the rest.
                asking.cancel()
                live.add(Done())
        for part in live.draft.parts:
            if isinstance(part, Approval):
                await self._submit_card(card_job(part.id))

    async def give_up(self, job: Job) -> None:
        request = Request.model_validate(job.payload)
        language = _likely_language(request)
        apology = Error(message=_GIVEN_UP.say(language))
        answer, waiting = self._messages(request, request.conversation)
        if _is_private(request, await self._directory.channel(request.channel)):
            live = LiveDraft(Draft(self._timezone, language))
            live.add(apology)
            live.add(Done())
            await self._reply(request, live, None, request.conversation)
        elif not await self._resume(answer, waiting):
            # What was found stays; only the line that says "working" goes.
            found = [block for page in answer.pages for block in page if block["type"] != "context"]
            pages = paginate(found + draw_card(apology, language), None)
            await answer.show(pages, Priority.ANSWER, is_final=True)

    def _messages(self, request: Request, context: str) -> tuple[Messages, Messages]:
        place = Place(request.channel, request.thread_ts, request.sent_ts)
        return (
            Messages(self._api, self._identity, place, request.id, context),
            Messages(self._api, self._identity, place, f"{request.id}:waiting", context),
        )

    async def _resume(self, answer: Messages, waiting: Messages) -> bool:
        """Take over what an earlier attempt posted. True if it had finished."""
        try:
            posted = await answer.read_place()
            answer.adopt(posted)
            waiting.adopt(posted)
            await waiting.show([], Priority.ANSWER)
        except SlackRefused as refusal:
            log.warning("Could not look for an unfinished answer (%s); it may be repeated.", refusal)
        return answer.is_finished

    async def _ask(self, question: Question, live: LiveDraft, gaps: list[tuple[Words, Words]]) -> None:
        done = Done()
        try:
            async with aclosing(self._answerer.answer(question)) as events:
                async for event in events:
                    if isinstance(event, Done):
                        done = event
                    else:
                        live.add(event)
        except Exception:
            log.exception("The assistant raised.")
            live.add(Error(message=Unexpected().say(live.draft.language)))
        for what, why in gaps:
            live.add(Gap(what=what.say(live.draft.language), why=why.say(live.draft.language)))
        live.add(done)

    async def _reply(self, request: Request, live: LiveDraft, answer: Messages | None, context: str) -> None:
        heading = _heading(request)
        try:
            if answer is not None:
                await reply_in_channel(self._api, live, answer, heading)
                return
        except SlackRefused as refusal:
            log.warning("Slack refused an answer in %s (%s).", request.channel, refusal)
        if request.response_url:
            # Posting to a user's id opens their direct messages with Dosa.
            place = Place(request.user, None, request.sent_ts)
            direct = Messages(self._api, self._identity, place, request.id, context)
            is_confined = request.channel in self._listed_channels
            try:
                await reply_privately(self._api, live, request.response_url, direct, heading, is_confined)
            except SlackRefused as refusal:
                log.warning("Slack refused an answer to %s (%s).", request.user, refusal)

    async def _read_thread(self, request: Request) -> list[dict[str, Any]] | None:
        if not request.is_reply:
            return []
        try:
            async with asyncio.timeout(_THREAD_SECONDS):
                return await self._api.messages(request.channel, request.thread_ts, latest=request.sent_ts)
        except (SlackRefused, SlackAway, TimeoutError) as error:
            log.warning("Could not read a thread in %s: %r", request.channel, error)
            return None

    async def _occasion(self, first: dict[str, Any]) -> Occasion | None:
        if self._watch is None:
            return None
        match str(label_of(first, self._identity).get("answer")).split(":"):
            case ["alert", server, episode_id, _]:  # What a webhook sent
                return await self._watch.occasion_of(server, episode_id)
            case _:
                return await self._watch.occasion(alerts_in(first, self._identity))

    def _posts(self, thread: list[dict[str, Any]]) -> list[Post]:
        others = [message for message in thread if message.get("bot_id") != self._identity.bot]
        # The first post is usually the alert or the complaint that the thread is about.
        posts = [
            Post(
                author=author_of(message),
                at=datetime.fromtimestamp(float(message["ts"]), UTC),
                text=clip(as_typed(whole_text(message), self._identity.user), _POST_CHARACTERS),
            )
            for message in others[:1] + others[1:][1 - _POSTS_ABOVE :]
        ]
        return [post for post in posts if post.text]


def _is_private(request: Request, channel: Channel) -> bool:
    return request.response_url is not None and (not channel.has_dosa or request.text.lower() in _HELP)


def _likely_language(request: Request) -> Language:
    """Only for what is said before the assistant has chosen one, or without it."""
    return "ko" if re.search("[가-힣]", request.text) else "en"


def _heading(request: Request) -> list[Node]:
    """Slack shows nobody a command or the press of a button, so the answer repeats it."""
    if not (request.response_url or request.is_choice):
        return []
    said = request.text if request.is_choice else f"/dosa {request.text}"
    asker = {"type": "user", "user_id": request.user}
    return blocks(quote(asker, span(clip(f" {said}".rstrip(), 300))))
