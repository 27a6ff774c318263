"""The pieces of a time phrase. Each kind is one letter, so that a phrase's shape is a short string."""

from dataclasses import dataclass
from datetime import timedelta, tzinfo
from enum import StrEnum

from dosa_bot.when.days import Days


class Kind(StrEnum):
    DAY = "D"
    PART = "P"  # of a day: 새벽, evening
    CLOCK = "C"
    THIS_TIME = "T"  # of day: 이맘때
    ZONE = "Z"
    LENGTH = "U"
    NOW = "N"
    JUST_NOW = "J"
    VAGUE = "V"  # Surely a time, but not one that can be worked out
    EARLIER = "e"  # Vague alone, and harmless beside a clock

    AGO = "a"
    LATER = "h"
    IN = "i"
    LAST = "l"
    NEXT = "x"
    FOR = "r"
    DURING = "d"  # 동안, which follows its length
    FROM = "f"
    SINCE = "s"
    ONWARD = "o"  # 부터, which follows its moment
    TO = "t"
    UNTIL = "w"
    THROUGH = "g"
    UP_TO = "k"  # 까지, which follows its moment
    BEFORE = "b"
    EITHER_SIDE = "y"

    AT = "@"  # Marks its neighbour as a time, and means nothing more
    FILLER = "_"
    EVERY = "*"
    COMPARED = "<"  # What follows is a yardstick: than, over
    YARDSTICK = ">"  # What came before is one: 보다, 넘는
    OTHER = "?"


CONTENT = {Kind.DAY, Kind.PART, Kind.CLOCK, Kind.LENGTH, Kind.NOW, Kind.JUST_NOW, Kind.VAGUE, Kind.EARLIER}
LEADS = {
    Kind.THIS_TIME,
    Kind.IN,
    Kind.LAST,
    Kind.NEXT,
    Kind.FOR,
    Kind.FROM,
    Kind.SINCE,
    Kind.UNTIL,
    Kind.THROUGH,
    Kind.BEFORE,
}
TRAILS = {
    Kind.THIS_TIME,
    Kind.AGO,
    Kind.LATER,
    Kind.DURING,
    Kind.ONWARD,
    Kind.UP_TO,
    Kind.EITHER_SIDE,
    Kind.ZONE,
}
SILENT = (Kind.AT, Kind.FILLER)


@dataclass(frozen=True, slots=True)
class Part:
    """Hours from the day's midnight; those past 24 fall on the next date."""

    start: int
    end: int
    # The hours that a clock beside it may mean: 새벽 6시 is said, though 새벽 ends at six.
    clock_hours: range


@dataclass(frozen=True, slots=True)
class Clock:
    hours: tuple[int, ...]  # Two where am or pm was not said
    minute: int | None = None
    second: int = 0


@dataclass(frozen=True, slots=True)
class Length:
    elapsed: timedelta
    grain: timedelta  # Its smallest unit, which says how exact the speaker was


Value = Days | Part | Clock | Length | tzinfo | None


@dataclass(frozen=True, slots=True)
class Token:
    kind: Kind
    start: int
    end: int
    value: Value = None
    is_weak: bool = False  # Often no time at all: `3/4`, `sat`, a bare number
