"""Puts mentions and lengths together into one window, looking back or ahead."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from dosa_bot.events import Window
from dosa_bot.when.moments import Mention, Span, mention, value_of
from dosa_bot.when.refusals import AlreadyOver, MorningOrAfternoon, NotYet, UnclearSpan, UnclearTime
from dosa_bot.when.saying import say_moment
from dosa_bot.when.tokens import SILENT, Kind, Length, Part, Token

_MAX_TOKENS = 24
# "From 23:30", typed at 23:35, is the one just gone and not tomorrow's.
_JUST_BEGUN = timedelta(minutes=30)
_HALF_DAY = timedelta(hours=12)

# The letters are those of `Kind`.
_MOMENT = "N|J|(?:Ua|Uh|iU|l?[DPCZT])+"
_SHAPES = [
    re.compile(shape.replace("M", _MOMENT))
    for shape in (
        "r?(?P<back>lU)[do]?(?:tN|Nk)?",
        "r?(?P<ahead>xU)d?",
        "r?(?P<length>U)d?",
        "r?(?P<moment>M)d?",
        "(?P<moment>M)y(?P<margin>U)?",
        "[fs]?(?P<start>M)(?:o?[twg]|o)(?P<end>M)k?",
        "[fs]?(?P<start>M)o?r?x?(?P<length>U)d?",
        "r?(?P<length>U)d?f?(?P<start>M)o?",
        "[fs](?P<start>M)o?",
        "(?P<start>M)[ot]",
        "w(?P<before>M)",
        "t?(?P<end>M)k",
        "[tg](?P<end>M)",
    )
]


def resolve(tokens: Sequence[Token], phrase: str, now: datetime, future: bool) -> Window:
    """Raises `UnclearTime` unless all the tokens together make one window."""
    said = [token for token in tokens if token.kind not in (*SILENT, Kind.EARLIER)]
    shape = "".join(token.kind for token in said)
    unclear = UnclearSpan if future else UnclearTime
    match = (
        next(filter(None, (each.fullmatch(shape) for each in _SHAPES)), None)
        if len(said) <= _MAX_TOKENS
        else None
    )
    if match is None or now.tzinfo is None:
        raise unclear(phrase)
    roles = {role: said[slice(*match.span(role))] for role, text in match.groupdict().items() if text}
    is_marked = bool({Kind.FROM, Kind.SINCE, Kind.ONWARD} & set(shape))
    try:
        span = _Phrase(phrase, roles, is_marked, now.astimezone(UTC), now.tzinfo, future).span()
        return Window(start=_with_offset(span.start, now.tzinfo), end=_with_offset(span.end, now.tzinfo))
    except (ValueError, OverflowError):
        raise unclear(phrase) from None


def _with_offset(moment: datetime, zone: tzinfo) -> datetime:
    return moment.astimezone(timezone(moment.astimezone(zone).utcoffset() or timedelta()))


@dataclass(frozen=True, slots=True)
class _Phrase:
    text: str
    roles: dict[str, list[Token]]
    is_start_marked: bool
    now: datetime
    zone: tzinfo
    future: bool

    def span(self) -> Span:
        """Never reaches past now when looking back, nor before now when looking ahead."""
        chosen = self._choose(self._candidates())
        if self.future:
            return Span(max(chosen.start, self.now), chosen.end)
        return Span(chosen.start, min(chosen.end, self.now))

    def _candidates(self) -> Mention:
        roles, now = self.roles, self.now
        if "moment" in roles:
            return self._alone()
        if "start" in roles:
            return self._from_start()
        if "end" in roles or "before" in roles:
            return self._until()
        [role] = roles
        if role == "ahead" or (role == "length" and self.future):
            return Mention([Span(now, now + self._length(role))])
        return Mention([Span(now - self._length(role), now)])

    def _alone(self) -> Mention:
        found = self._mention("moment")
        if "margin" in self.roles:
            margin = self._length("margin")
            spans = [Span(each.point - margin, each.point + margin) for each in found.spans if each.point]
            return Mention(spans, found.is_nearest)
        if self.future and any(each.point for each in found.spans):
            raise ValueError("an instant has no end")
        return found

    def _from_start(self) -> Mention:
        found = self._mention("start")
        starts = [(each.point or each.start, each.point) for each in found.spans]
        if "length" in self.roles:
            if not self.is_start_marked and not all(point for _, point in starts):
                raise ValueError("some two hours of that day, but which?")
            length = self._length("length")
            return Mention([Span(start, start + length, point) for start, point in starts], found.is_nearest)
        if "end" not in self.roles:
            if self.future:
                raise ValueError("no end")
            return Mention([Span(start, self.now) for start, _ in starts], found.is_nearest)

        by_end: dict[datetime, Span] = {}
        for start, point in starts:
            ends = [each.point or each.end for each in self._mention("end", after=start).spans]
            if end := next((end for end in ends if end > start), None):
                by_end[end] = Span(start, end, point)
        spans = list(by_end.values())
        # Of `2-5pm`, the reading that takes three hours and not fifteen.
        short = [each for each in spans if each.end - each.start <= _HALF_DAY]
        return Mention(short or spans, found.is_nearest)

    def _until(self) -> Mention:
        if not self.future:
            raise ValueError("no start")
        # `until Monday` ends as Monday begins; `월요일까지` takes Monday in.
        is_exclusive = "before" in self.roles
        part = value_of(self.roles.get("before", ()), Kind.PART, Part)
        found = self._mention("before" if is_exclusive else "end")
        if part and part.start == 0 and not any(each.point for each in found.spans):
            raise ValueError("nobody means midnight by `until morning`")
        ends = [each.point or (each.start if is_exclusive else each.end) for each in found.spans]
        return Mention([Span(min(self.now, end), end) for end in ends], found.is_nearest)

    def _choose(self, found: Mention) -> Span:
        if not found.spans:
            raise ValueError("no such day, or an end before its start")
        if self.future:
            fitting = [each for each in found.spans if each.end > self.now]
            fresh = [each for each in fitting if not each.point or each.point >= self.now - _JUST_BEGUN]
            fitting = fresh or fitting
            if not fitting:
                raise AlreadyOver(self.text, moment=say_moment(found.spans[-1].end, self.zone))
        else:
            fitting = [
                each
                for each in found.spans[::-1]
                if each.start < self.now and (each.point or each.start) <= self.now
            ]
            if not fitting:
                first = found.spans[0]
                raise NotYet(self.text, moment=say_moment(first.point or first.start, self.zone))
        if not found.is_nearest and len(fitting) > 1:
            edges = [
                each.point or each.start if "start" in self.roles else each.point or each.end
                for each in fitting
            ]
            early, late = sorted(edges[:2])
            if late - early < 1.5 * _HALF_DAY:
                raise MorningOrAfternoon(
                    self.text, first=say_moment(early, self.zone), second=say_moment(late, self.zone)
                )
        return fitting[0]

    def _mention(self, role: str, after: datetime | None = None) -> Mention:
        # In `14:00-15:00 UTC`, one zone serves both ends.
        everywhere = [token for tokens in (self.roles[role], *self.roles.values()) for token in tokens]
        zone = next((token.value for token in everywhere if isinstance(token.value, tzinfo)), self.zone)
        return mention(
            self.roles[role], self.now, zone, after, is_end=role in ("end", "before") and not after
        )

    def _length(self, role: str) -> timedelta:
        length = value_of(self.roles[role], Kind.LENGTH, Length)
        assert length
        return length.elapsed
