"""Measures for an episode, within the hour's budget for the model, and keeps what was found."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from datetime import datetime, timedelta

from dosa_bot.alerts import grouping
from dosa_bot.alerts.watch import LEAD_UP, Watch
from dosa_bot.assistant import Assistant
from dosa_bot.assistant.investigating import Case
from dosa_bot.assistant.verdicts import Symptom
from dosa_bot.events import Done, Event, Verdict, Window
from dosa_bot.questions import Asker, Post
from dosa_bot.settings import Settings
from dosa_bot.store.episodes import Episode, Look

_LONGEST_WINDOW = timedelta(hours=1)
_MOST_CAUSES = 100


def begin_look(now: datetime, episode: Episode) -> None:
    """An alert that comes while this look is under way asks for another."""
    if episode.look is None and episode.next_look_at and episode.next_look_at <= now:
        episode.looks += 1
        episode.look = Look(number=episode.looks, is_asked=episode.is_look_asked)
        episode.next_look_at, episode.is_look_asked, episode.looked_at = None, False, now


def ask_for_look(now: datetime, episode: Episode) -> None:
    """A second press, before the first has been answered, adds nothing."""
    if not (episode.look and episode.look.is_asked):
        episode.next_look_at, episode.is_look_asked = now, True


def look_id(episode: Episode) -> str:
    return f"alert:{episode.server}:{episode.id}:{episode.looks}"


class Looking:
    """One look at one episode."""

    def __init__(self, watch: Watch, assistant: Assistant, settings: Settings, episode: Episode) -> None:
        self._watch = watch
        self._assistant = assistant
        self._settings = settings
        self._episode = episode
        self._is_asked = bool(episode.look and episode.look.is_asked)
        self._began = watch.now()
        self._reserved = 0.0
        self._verdict: Verdict | None = None
        self._causes: set[tuple[str, str]] = set()
        self._is_told = False

    async def events(self, audience: Asker, must_tell: bool) -> AsyncGenerator[Event, None]:
        """Nothing but `Done`, unless there is news."""
        self._is_told = must_tell or self._is_asked or not self._episode.analyses
        async with aclosing(self._assistant.investigate(self._case(audience))) as events:
            async for event in events:
                if isinstance(event, Done) and self._reserved:
                    await self._spend(event.cost_usd - self._reserved)
                if isinstance(event, Verdict) and self._episode.thread.ts is None:  # A webhook sent it.
                    yield event.model_copy(update={"alert": self._episode.title})
                elif self._is_told or isinstance(event, Done):
                    yield event

    def finish(self, episode: Episode) -> None:
        episode.look = None
        if self._verdict:
            episode.verdict, episode.summary = self._verdict.verdict, self._verdict.summary
        if self._is_told:
            episode.analyses += 1
            episode.posted_verdict = self._verdict.verdict if self._verdict else None
            episode.causes = list(dict.fromkeys([*episode.causes, *sorted(self._causes)]))[-_MOST_CAUSES:]

    def _case(self, audience: Asker) -> Case:
        episode, now = self._episode, self._began.replace(microsecond=0)
        firing = [each for each in episode.monitors.values() if each.state != "recovered"]
        monitors = firing or list(episode.monitors.values())
        # A later look is about the last minutes only: how it began has been told.
        since = episode.opened_at if episode.verdict is None else now
        start = max(since - LEAD_UP, now - _LONGEST_WINDOW).replace(microsecond=0)
        names = "\n".join(dict.fromkeys(f"[{each.state}] {each.name}" for each in monitors))
        return Case(
            id=look_id(episode),
            episode=f"{episode.server}:{episode.id}",
            title=episode.title,
            servers=episode.servers,
            window=None if self._is_asked else Window(start=start, end=now),
            symptoms=[Symptom(frozenset(each.subjects), each.state == "no_data") for each in monitors],
            alert=Post(author="alert", at=episode.opened_at, text=f"{names}\n{episode.text}".strip()),
            # A mute is a Datadog downtime, which would not quiet the others.
            may_be_muted=any(each.source in ("datadog", "pagerduty", "unknown") for each in monitors),
            audience=audience,
            language=episode.language,
            thread=episode.context,
            is_news=self._is_news,
            may_explain=self._reserve,
        )

    def _is_news(self, verdict: Verdict, causes: set[tuple[str, str]]) -> bool:
        self._verdict, self._causes = verdict, causes
        self._is_told = self._is_told or grouping.is_news(self._episode, verdict.verdict, causes)
        return self._is_told

    async def _reserve(self) -> bool:
        """An explanation's whole allowance is held until it ends, or a storm would pass the cap many times over."""
        most, cap = self._settings.dosa_max_cost_usd, self._settings.dosa_alert_usd_per_hour
        if await self._watch.store(lambda episodes: episodes.spend("model", self._began, most, cap)):
            self._reserved = most
        return bool(self._reserved)

    async def _spend(self, usd: float) -> None:
        await self._watch.store(lambda episodes: episodes.spend("model", self._began, usd))
