"""Moments and windows with their dates and zone spelled out, so that a misreading shows."""

from datetime import datetime, tzinfo

from dosa_bot.events import Window
from dosa_bot.language import Words

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def say_moment(moment: datetime, zone: tzinfo) -> Words:
    """`Sat 2027-01-02 23:30 KST`, `2027-01-02(토) 23:30 KST`."""
    local = moment.astimezone(zone)
    return _dated(local, f"{local:%H:%M} {_zone_name(local)}")


def say_window(window: Window, zone: tzinfo) -> Words:
    """The date and the zone are repeated only where the end's differ."""
    start, end = window.start.astimezone(zone), window.end.astimezone(zone)
    same_offset = start.utcoffset() == end.utcoffset()
    first = _dated(start, f"{start:%H:%M}") if same_offset else say_moment(start, zone)
    last = (
        Words.same(f"{end:%H:%M} {_zone_name(end)}") if start.date() == end.date() else say_moment(end, zone)
    )
    return Words(ko="{first} ~ {last}", en="{first} to {last}").fill(first=first, last=last)


def _dated(local: datetime, clock: str) -> Words:
    day, weekday = local.date().isoformat(), local.weekday()
    return Words(ko=f"{day}({'월화수목금토일'[weekday]}) {clock}", en=f"{_WEEKDAYS[weekday]} {day} {clock}")


def _zone_name(local: datetime) -> str:
    name = local.tzname() or ""
    return name if name[:1].isalpha() else f"UTC{name}"
