"""Says what an episode owes: an analysis, a line on its recovery, links from its later alerts.

Only a job in the episode's own lane does so, from the record as it then stands. So however many jobs there
are, on however many replicas, each thing is said once.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from functools import partial

from dosa_bot.alerts.looking import Looking, begin_look, look_id
from dosa_bot.alerts.watch import Watch
from dosa_bot.assistant import Assistant
from dosa_bot.errors import DosaError
from dosa_bot.events import VERDICT_NAMES, Done, Event
from dosa_bot.language import Words
from dosa_bot.questions import Asker
from dosa_bot.settings import Settings
from dosa_bot.slack.api import Identity, OverBudget, SlackApi, SlackAway, SlackRefused
from dosa_bot.slack.directory import Directory
from dosa_bot.slack.draft import Draft
from dosa_bot.slack.messages import Messages, Place
from dosa_bot.slack.replies import LiveDraft, reply_in_channel
from dosa_bot.slack.rich_text import Node, blocks, paragraph, quote, span
from dosa_bot.store.episodes import Episode, Thread
from dosa_bot.store.jobs import Job
from dosa_bot.store.send_budget import Priority
from dosa_bot.units import duration

log = logging.getLogger(__name__)

TEND_JOB = "alert_episode"
_ATTEMPTS = 5
_TRIES_FOR_A_MENTION = 4

_RECOVERED = Words(
    ko="✅ {server} · {at} 복구 ({length} 만에){again}",
    en="✅ {server} · Recovered at {at}, after {length}{again}.",
)
_CAME_BACK = Words(ko=", 그사이 {count}번 재발", en=" (it came back {count}× in between)")
_FIRING_AGAIN = Words(
    ko="🔁 {server} · 복구됐다가 다시 발생 중 ({count}번째)",
    en="🔁 {server} · It recovered, and is firing again ({count}×).",
)
_SAME_TROUBLE = Words(
    ko="↪️ {server} · 이미 확인한 건입니다{verdict}: ", en="↪️ {server} · Already looked into{verdict}: "
)
_THREAD = Words(ko="스레드 보기", en="see the thread")


def tend_job(episode: Episode) -> Job:
    payload = {"server": episode.server, "episode": episode.id}
    return Job(id=secrets.token_hex(12), lane=episode.id, kind=TEND_JOB, payload=dict(payload))


class Tending:
    def __init__(
        self,
        settings: Settings,
        watch: Watch,
        assistant: Assistant,
        api: SlackApi,
        identity: Identity,
        directory: Directory,
        at_once: int,
    ) -> None:
        self._measuring = asyncio.Semaphore(at_once)
        self._settings = settings
        self._watch = watch
        self._assistant = assistant
        self._api = api
        self._identity = identity
        self._directory = directory

    async def audience(self, channel: str, is_from_another_team: bool = False) -> Asker:
        is_shared = (await self._directory.channel(channel)).is_shared is not False
        return Asker(
            via="slack",
            user=self._identity.user,
            channel=channel,
            is_guest=is_shared and is_from_another_team,
            is_shared_channel=is_shared,
            has_approver_near=True,
        )

    async def run(self, job: Job, is_resumed: bool) -> None:
        amend = partial(self._watch.amend, str(job.payload["server"]), str(job.payload["episode"]))
        was_under_way = False

        def begin(episode: Episode) -> None:
            nonlocal was_under_way
            was_under_way = episode.look is not None
            begin_look(self._watch.now(), episode)

        try:
            episode = await amend(begin)
            if episode and episode.look:
                episode = await self._look(episode, was_under_way)
            if episode and episode.is_line_owed:
                episode = await self._tell_state(episode)
            if episode and (owed := episode.links_owed):
                # At most a link: one that is lost is better than two.
                await amend(lambda kept: setattr(kept, "links_owed", kept.links_owed[len(owed) :]))
                await self._link(episode, owed)
        except (SlackRefused, DosaError) as refusal:
            log.warning("An alert about %s could not be answered: %s", job.payload["server"], refusal)
            await self.give_up(job)

    async def give_up(self, job: Job) -> None:
        def drop_debts(episode: Episode) -> None:
            episode.look, episode.links_owed, episode.is_line_owed = None, [], False

        await self._watch.amend(str(job.payload["server"]), str(job.payload["episode"]), drop_debts)

    async def mention(self, thread: Thread, name: str, *spans: Node) -> None:
        """One line, if the channel has room for it soon."""
        place = Place(thread.channel, thread.ts, f"{time.time():.6f}")
        messages = Messages(self._api, self._identity, place, name, context="")
        try:
            for _ in range(_TRIES_FOR_A_MENTION):
                with suppress(OverBudget):
                    return await messages.show([blocks(paragraph(*spans))], Priority.PROGRESS, is_final=True)
                await asyncio.sleep(self._api.second)
        except (SlackRefused, SlackAway) as error:
            log.warning("Could not post in %s: %s", thread.channel, error)

    async def _look(self, episode: Episode, was_under_way: bool) -> Episode | None:
        audience = await self._admitted(episode)
        messages = self._messages(episode, look_id(episode))
        if was_under_way:
            await messages.find()
        looking = Looking(self._watch, self._assistant, self._settings, episode)
        live = LiveDraft(Draft(self._watch.inventory.timezone, episode.language))
        events = looking.events(audience, must_tell=bool(messages.pages))
        await self._measuring.acquire()
        reading = asyncio.create_task(_read(events, live))
        try:
            try:
                await live.until(lambda: live.draft.parts)
            finally:
                self._measuring.release()
            if live.draft.parts:
                await reply_in_channel(self._api, live, messages, [], is_unasked=True)
            await reading
        finally:
            reading.cancel()
            await asyncio.wait([reading])

        def finish(kept: Episode) -> None:
            looking.finish(kept)
            kept.thread.ts = kept.thread.ts or messages.first_ts

        return await self._watch.amend(episode.server, episode.id, finish)

    async def _tell_state(self, episode: Episode) -> Episode | None:
        """One message however often it flaps, which is then edited."""
        await self._admitted(episode)
        messages = self._messages(episode, f"alert:{episode.server}:{episode.id}:state")
        await messages.find()
        title = [] if episode.thread.ts else [quote(span(f"🔔 {episode.title}"))]
        page = blocks(paragraph(span(self._state(episode).say(episode.language))), *title)
        await self._api.retrying(_ATTEMPTS)(messages.show, [page], Priority.UNASKED, is_final=True)

        def settle(kept: Episode) -> None:
            kept.is_line_owed = (kept.closed_at, kept.reopenings) != (episode.closed_at, episode.reopenings)
            kept.thread.ts = kept.thread.ts or messages.first_ts

        return await self._watch.amend(episode.server, episode.id, settle)

    def _state(self, episode: Episode) -> Words:
        if episode.closed_at is None:
            return _FIRING_AGAIN.fill(server=episode.server, count=episode.reopenings)
        return _RECOVERED.fill(
            server=episode.server,
            at=f"{episode.closed_at.astimezone(self._watch.inventory.timezone):%H:%M %Z}",
            length=duration(int((episode.closed_at - episode.opened_at).total_seconds())),
            again=_CAME_BACK.fill(count=episode.reopenings) if episode.reopenings else "",
        )

    async def _link(self, episode: Episode, threads: list[Thread]) -> None:
        if episode.thread.ts is None:
            return
        found = await self._api.read(
            "chat.getPermalink", channel=episode.thread.channel, message_ts=episode.thread.ts
        )
        # An "expected" from before this alert does not vouch for it.
        stands = episode.verdict == "act_now" or episode.next_look_at is None
        verdict = (
            f" ({VERDICT_NAMES[episode.verdict].say(episode.language)})" if episode.verdict and stands else ""
        )
        line = span(_SAME_TROUBLE.say(episode.language, server=episode.server, verdict=verdict))
        link = {"type": "link", "url": found["permalink"], "text": _THREAD.say(episode.language)}
        await asyncio.gather(*(self.mention(each, f"link:{episode.id}", line, link) for each in threads))

    async def _admitted(self, episode: Episode) -> Asker:
        """The channel may have been shared, or the server hidden from it, since the episode opened."""
        audience = await self.audience(episode.thread.channel)
        self._watch.admit(audience).visible.server(episode.server)
        return audience

    def _messages(self, episode: Episode, name: str) -> Messages:
        since = episode.thread.ts or f"{(episode.looked_at or episode.heard_at).timestamp():.6f}"
        place = Place(episode.thread.channel, episode.thread.ts, since)
        return Messages(self._api, self._identity, place, name, episode.context)


async def _read(events: AsyncGenerator[Event, None], live: LiveDraft) -> None:
    try:
        async with aclosing(events):
            async for event in events:
                live.add(event)
    finally:
        live.add(live.draft.done or Done())  # Or whoever waits for its end would wait for ever.
