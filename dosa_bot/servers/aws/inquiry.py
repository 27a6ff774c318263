"""What all the reads of one tool call share."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo

from dosa_bot.errors import DosaError
from dosa_bot.events import Window
from dosa_bot.servers import series
from dosa_bot.servers.aws.api import Api
from dosa_bot.servers.aws.failures import Gaps
from dosa_bot.servers.aws.fleet import Fleet
from dosa_bot.when import read_window

_JUST_NOW = timedelta(minutes=5)


class NotYet(DosaError):
    ko = "{span}은(는) 아직 오지 않은 시간입니다. 지난 기간을 지정해 주세요."
    en = "{span} has not come yet. Give a time in the past."


@dataclass(frozen=True, slots=True)
class Inquiry:
    fleet: Fleet
    window: Window  # In the configured zone, and never past `now`
    now: datetime  # In UTC
    is_about_now: bool  # No time was asked for
    gaps: Gaps = field(default_factory=Gaps)

    @classmethod
    def about(cls, fleet: Fleet, when: str | None, now: datetime, usual: timedelta) -> "Inquiry":
        zone, now = fleet.inventory.timezone, now.astimezone(UTC)
        when = (when or "").strip()
        asked = read_window(when, now.astimezone(zone)) if when else Window(start=now - usual, end=now)
        if asked.start >= now:
            raise NotYet(span=series.span(asked, zone))
        window = Window(start=asked.start.astimezone(zone), end=min(asked.end, now).astimezone(zone))
        return cls(fleet, window, now, is_about_now=not when)

    @property
    def api(self) -> Api:
        return self.fleet.api

    @property
    def zone(self) -> tzinfo:
        return self.fleet.inventory.timezone

    @property
    def span(self) -> str:
        return series.span(self.window, self.zone)

    @property
    def seconds(self) -> float:
        return self.window.end.timestamp() - self.window.start.timestamp()

    @property
    def reaches_now(self) -> bool:
        """Only then is today's state evidence for what was asked."""
        return self.now - self.window.end < _JUST_NOW

    def clock(self, moment: datetime) -> str:
        return series.clock(moment, self.zone)

    def date(self, moment: datetime | None) -> str:
        """For a time that may be far from the window, or not set."""
        return f"{moment.astimezone(self.zone):%Y-%m-%d %H:%M %Z}" if moment else ""
