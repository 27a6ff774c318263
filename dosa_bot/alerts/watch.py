"""Files the alerts that a channel or a webhook delivers under their servers' episodes."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TypeVar

from dosa_bot.alerts import grouping
from dosa_bot.alerts.alert import Alert
from dosa_bot.alerts.matching import Matcher, is_about_a_database
from dosa_bot.assistant.access import Access, Gate
from dosa_bot.errors import DosaError
from dosa_bot.events import Window
from dosa_bot.inventory import Inventory
from dosa_bot.language import Language
from dosa_bot.questions import Asker, Occasion
from dosa_bot.store.episodes import Casebook, Episode, Episodes, Thread
from dosa_bot.store.failover import Failover

log = logging.getLogger(__name__)
T = TypeVar("T")

LEAD_UP = timedelta(minutes=10)  # A monitor fires only once its trouble has lasted a while.
_AFTERMATH = timedelta(minutes=20)  # Of an alert whose end Dosa never heard of
_REST_SECONDS = 60
_MOST_SERVERS = 10  # Of one alert
_UNMATCHED_SAID_FOR = timedelta(hours=6)
_UNMATCHED_AN_HOUR = 5

Audience = Callable[[str], Awaitable[Asker]]  # Who reads this channel


@dataclass(slots=True)
class Filed:
    due: list[Episode] = field(default_factory=list)  # Those that now owe something
    unmatched: Alert | None = None  # To be told of in one line


class Watch:
    def __init__(
        self,
        inventory: Inventory,
        failover: Failover,
        second: float = 1.0,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.inventory = inventory
        self.now = clock
        self._failover = failover
        self._gate = Gate(inventory)
        self._matcher = Matcher(inventory)
        self._rest = timedelta(seconds=_REST_SECONDS * second)

    async def store(self, operation: Callable[[Episodes], Awaitable[T]]) -> T:
        """With Redis away, each replica keeps episodes of its own: twice is better than never."""
        return await self._failover.run(lambda redis: operation(Episodes(redis)))

    async def change(self, server: str, edit: Callable[[Casebook], T]) -> T:
        return await self.store(lambda episodes: episodes.change(server, self.now(), edit))

    async def amend(self, server: str, episode_id: str, edit: Callable[[Episode], object]) -> Episode | None:
        """The episode as the edit left it. None if it has expired."""

        def of_book(book: Casebook) -> Episode | None:
            if episode := book.episode(episode_id):
                edit(episode)
            return episode

        return await self.change(server, of_book)

    def language_of(self, alert: Alert) -> Language:
        return self.inventory.slack.alert_language or (
            "ko" if re.search("[가-힣]", alert.name + alert.text) else "en"
        )

    def admit(self, asker: Asker) -> Access:
        return self._gate.admit(asker)

    async def file(self, alerts: Sequence[Alert], thread: Thread, audience: Audience) -> Filed:
        filed, arrivals = Filed(), dict[str, list[grouping.Arrival]]()
        for alert in (each for each in alerts if each.state != "acknowledged"):
            await asyncio.sleep(0)  # A webhook may bring a thousand.
            families, is_placed = self._families(alert), False
            for writer, names in families.items():
                if place := await self._place(writer, thread, audience):
                    arrival = grouping.Arrival(
                        alert, writer, names, place, self.language_of(alert), self.now(), self._rest
                    )
                    arrivals.setdefault(writer, []).append(arrival)
                    is_placed = True
            # Under a post, a hidden server is as unknown as any. A webhook's words have not been seen there.
            is_unknown = not is_placed and (thread.ts or not families)
            if is_unknown and not filed.unmatched and await self._is_worth_a_line(alert, thread, audience):
                filed.unmatched = alert
        for writer, own in arrivals.items():
            filed.due += await self.change(writer, partial(self._take, own))
        return filed

    async def take_due(self) -> list[Episode]:
        now = self.now()
        servers = await self.store(lambda episodes: episodes.take_due(now, now + self._rest))
        return [
            episode for server in servers for episode in await self.change(server, partial(self._take, []))
        ]

    async def occasion(self, alerts: Sequence[Alert]) -> Occasion | None:
        """What a question under the post of these alerts is about."""
        for alert in alerts:
            if families := self._families(alert):
                known = await self.store(partial(Episodes.of, servers=list(families)))
                own = [
                    each for each in known if alert.monitor in each.monitors and each.opened_at <= alert.at
                ]
                end = self._end(own[-1]) if own and alert.at <= own[-1].heard_at else alert.at + _AFTERMATH
                start = own[-1].opened_at if own and alert.state == "recovered" else alert.at
                return self._occasion(
                    alert.name, [name for names in families.values() for name in names], start, end
                )
        return None

    async def occasion_of(self, server: str, episode_id: str) -> Occasion | None:
        for each in await self.store(lambda episodes: episodes.of([server])):
            if each.id == episode_id:
                return self._occasion(each.title, each.servers, each.opened_at, self._end(each))
        return None

    def _end(self, episode: Episode) -> datetime:
        return (
            self.now() if episode.is_open(self.now()) else episode.closed_at or episode.heard_at + _AFTERMATH
        )

    def _occasion(self, title: str, servers: list[str], at: datetime, end: datetime) -> Occasion:
        start, end = (each.replace(microsecond=0) for each in (at - LEAD_UP, min(max(at, end), self.now())))
        return Occasion(title=title, servers=servers, at=at, window=Window(start=start, end=end))

    def _families(self, alert: Alert) -> dict[str, list[str]]:
        """The servers to measure, under their writers."""
        families: dict[str, list[str]] = {}
        for name in self._matcher.servers(alert)[:_MOST_SERVERS]:
            writer = self.inventory.servers[self.inventory.servers[name].writer or name]
            families.setdefault(writer.name, []).append(name)
            if "lag" in alert.subjects:  # It takes both ends to explain.
                families[writer.name] = [writer.name, *writer.readers]
        return families

    async def _place(self, writer: str, thread: Thread, audience: Audience) -> Thread | None:
        """A webhook's alert on a server with `channels` goes to the first alert channel among them."""
        listed, slack = self.inventory.servers[writer].channels, self.inventory.slack
        if thread.ts is None and listed and thread.channel not in listed:
            thread = Thread(
                channel=next((each for each in slack.alert_channels if each in listed), thread.channel)
            )
        access = await self._access(thread.channel, audience)
        if access and writer in access.visible.servers:
            return thread
        log.warning(
            "An alert about %s gets no analysis: it may not be spoken of in %s.", writer, thread.channel
        )
        return None

    async def _access(self, channel: str, audience: Audience) -> Access | None:
        try:
            return self.admit(await audience(channel))
        except DosaError as refusal:
            log.warning("Alerts in %s are not answered: %s", channel, refusal)
            return None

    async def _is_worth_a_line(self, alert: Alert, thread: Thread, audience: Audience) -> bool:
        if alert.state == "recovered" or not is_about_a_database(alert):
            return False
        if not await self._access(thread.channel, audience):
            return False

        async def is_within_limits(episodes: Episodes) -> bool:
            is_first = await episodes.is_first(f"{thread.channel}:{alert.monitor}", _UNMATCHED_SAID_FOR)
            return is_first and await episodes.spend(thread.channel, self.now(), 1, _UNMATCHED_AN_HOUR)

        return await self.store(is_within_limits)

    def _take(self, arrivals: list[grouping.Arrival], book: Casebook) -> list[Episode]:
        # In a group that holds both, a recovery must not close what the alert after it keeps open.
        for arrival in sorted(arrivals, key=lambda each: each.alert.state == "recovered"):
            grouping.take(book, arrival)
        return [each for each in book.episodes if each.due_at and each.due_at <= self.now()]
