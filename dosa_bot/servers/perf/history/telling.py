"""Words a recollection: findings, the timeline, what changed, the chart, gaps, and what was seen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from dosa_bot.events import Chart, Checked, Event, Finding, Gap, Series, Severity, Table, Window
from dosa_bot.language import Language, Words
from dosa_bot.servers import series
from dosa_bot.servers.perf.diagnosis.causes import capitalised
from dosa_bot.servers.perf.diagnosis.sessions import shorten, table_in
from dosa_bot.servers.perf.history import wording
from dosa_bot.servers.perf.history.comparison import Change, Comparison
from dosa_bot.servers.perf.history.pages import Blind, Trouble
from dosa_bot.servers.perf.history.recollection import Recollection, Span, Stretch
from dosa_bot.servers.series import number
from dosa_bot.units import duration

_MOST_FINDINGS = 3
_MOST_MOMENTS = 10
_MOST_ROWS = 5
_MOST_SPANS = 4
_MOST_WAITS = 5
_BLAMED_SESSIONS = 0.5  # A change that adds less is only listed.


@dataclass(frozen=True, slots=True)
class Telling:
    server: str
    recalled: Recollection
    compared: Comparison | None
    zone: tzinfo
    days: float
    language: Language

    def of_the_past(self) -> list[Event]:
        tables = [self.timeline(), self.changes(), self.busiest()]
        return [*self.findings(), *filter(None, [*tables, self.chart()]), *self.gaps(), self.checked()]

    def of_now(self) -> list[Event]:
        """No findings: what is wrong now is for `diagnose` to say, and what is over must not pass for it."""
        return [*filter(None, [self.timeline(), self.changes()]), *self.gaps(), self.checked()]

    def findings(self, most: int = _MOST_FINDINGS) -> list[Finding]:
        troubles = self.recalled.troubles
        found = [self._trouble(each) for each in troubles[:most]]
        changes = self.compared.changes if self.compared else []
        during = self.compared.during if self.compared else self.recalled
        # Waiting in a queue makes any statement slow, and is counted when the statement ends.
        if any(
            each.waiting and each.first <= during.end and each.last + 60 >= during.start for each in troubles
        ):
            changes = [each for each in changes if each.kind != "slower_calls"]
        return found + [self._change(each) for each in changes[:1] if each.added_sessions >= _BLAMED_SESSIONS]

    def timeline(self, most: int = _MOST_MOMENTS) -> Table | None:
        recalled, compared = self.recalled, self.compared
        moments: list[tuple[Span, Words]] = [
            ((each.first, each.last), self._happened(each)) for each in recalled.troubles[:most]
        ]
        if compared and compared.is_surge:
            during = compared.during
            wait = during.load_by(lambda doing: doing[0])[0][0]
            moments.append(
                ((during.start, during.end), wording.SURGE.fill(load=_few(during.load), wait=wait))
            )
        if not moments:
            return None
        moments += [(span, wording.NO_SAMPLE) for span in recalled.unsampled[:_MOST_SPANS]]
        rows = [
            (self._span(span), self._say(what)) for span, what in sorted(moments, key=lambda each: each[0])
        ]
        title = wording.TIMELINE.fill(server=self.server, zone=f"{self._local(recalled.end):%Z}")
        left_out = len(recalled.troubles) - most
        notice = self._say(wording.LEFT_OUT.fill(count=left_out)) if left_out > 0 else None
        return self._table(title, wording.TIMELINE_COLUMNS, rows).model_copy(update={"notice": notice})

    def changes(self) -> Table | None:
        compared = self.compared
        if not (compared and compared.before and compared.changes):
            return None
        rows = [
            (self._say(wording.CHANGES[each.kind]), *self._rates(each), each.statement)
            for each in compared.changes[:_MOST_ROWS]
        ]
        title = wording.CHANGED.fill(during=self._whole(compared.during), before=self._whole(compared.before))
        return self._table(title, wording.CHANGE_COLUMNS, rows)

    def busiest(self) -> Table | None:
        if not self.compared:
            return None
        during = self.compared.during
        rows = [
            (_few(count / during.samples), wait, client, shorten(statement))
            for (wait, client, statement), count in during.sessions.most_common()
            if client or statement
        ]
        title = wording.BUSIEST.fill(during=self._whole(during))
        return self._table(title, wording.BUSIEST_COLUMNS, rows[:_MOST_ROWS]) if rows else None

    def load_by_wait(self, most_steps: int) -> tuple[list[str], list[tuple[Stretch, dict[str, float]]]]:
        """The heaviest waits, with the rest as one, and each step's load in them."""
        steps = self.recalled.in_steps(most_steps)
        waits = Stretch.summing(steps).load_by(lambda doing: doing[0]) if steps else []
        names = {
            wait: wait if place < _MOST_WAITS else self._say(wording.OTHER)
            for place, (wait, _) in enumerate(waits)
        }
        loads = [(each, dict(each.load_by(lambda doing: names[doing[0]]))) for each in steps]
        return list(dict.fromkeys(names.values())), loads

    def chart(self) -> Chart | None:
        waits, steps = self.load_by_wait(series.CHART_POINTS)
        if not waits or len(steps) < 2:
            return None
        lines = [
            Series(
                name=wait,
                points=[(self._local(step.start), round(load.get(wait, 0), 2)) for step, load in steps],
            )
            for wait in waits
        ]
        return Chart(
            title=self._say(wording.CHART.fill(server=self.server)),
            unit=self._say(wording.SESSIONS),
            series=lines,
        )

    def gaps(self) -> list[Gap]:
        recalled = self.recalled
        refusals = [each for each in recalled.blind if each.what is None]
        holes: dict[tuple[Words, Words | None], list[Span]] = defaultdict(list)
        for start, end in recalled.unsampled:
            reason = next((each for each in refusals if each.last + 60 >= start and each.first <= end), None)
            unexplained = (wording.UNSAMPLED, wording.UNSAMPLED_FIX.fill(days=self.days))
            holes[(reason.why, reason.fix) if reason else unexplained].append((start, end))
        gaps = [
            self._gap(wording.THE_TIME.fill(spans=self._spans(spans)), *why) for why, spans in holes.items()
        ]

        parts: dict[tuple[Words, Words | None], list[Blind]] = defaultdict(list)
        for each in recalled.blind:
            if each.what:
                parts[each.why, each.fix].append(each)
        for why, group in parts.items():
            what = ", ".join(dict.fromkeys(self._say(each.what) for each in group if each.what))
            first = max(min(each.first for each in group), recalled.start)
            last = max(min(max(each.last for each in group), recalled.end), first)
            gaps.append(self._gap(wording.PART.fill(what=what, spans=self._spans([(first, last)])), *why))
        return gaps

    def checked(self) -> Checked:
        recalled, compared, span = self.recalled, self.compared, self._whole(self.recalled)
        if compared is None:
            return Checked(
                server=self.server, answered=False, summary=self._say(wording.UNRECORDED.fill(span=span))
            )
        whole, peak = Stretch.summing(recalled.minutes), max(recalled.minutes, key=lambda each: each.load)
        sentences = [
            wording.SEEN.fill(
                span=span,
                samples=whole.samples,
                load=_few(whole.load),
                before=wording.BEFORE.fill(load=_few(Stretch.summing(recalled.earlier).load))
                if recalled.earlier
                else "",
                peak=_few(peak.load),
                at=series.clock(self._local(peak.start), self.zone),
                connections=whole.connections,
            )
        ]
        if self.gaps():
            sentences.append(wording.PARTLY)
        elif not recalled.troubles:
            sentences.append(wording.NO_TROUBLE)
        if not compared.changes:
            sentences.append(wording.NO_CHANGE if compared.has_counters else wording.NOT_COMPARED)
        return Checked(server=self.server, answered=True, summary=" ".join(map(self._say, sentences)))

    def _happened(self, trouble: Trouble) -> Words:
        who = wording.SESSION.fill(id=trouble.culprit, client=trouble.client) if trouble.client else None
        plain = wording.UNKNOWN if trouble.culprit == "unknown" else Words.same(trouble.culprit)
        return wording.happened(trouble.kind, who or plain)

    def _trouble(self, trouble: Trouble) -> Finding:
        facts = [capitalised(self._say(each)) for each in trouble.facts]
        at = self._span((trouble.worst_at, trouble.worst_at))
        facts[:1] = [self._say(wording.AS_RECORDED.fill(at=at, fact=fact)) for fact in facts[:1]]
        span = (trouble.first, trouble.last)
        return self._finding(
            trouble.kind, trouble.severity, trouble.culprit, span, self._happened(trouble), facts
        )

    def _change(self, change: Change) -> Finding:
        calls, time = self._rates(change)
        rates = wording.RATES.fill(calls=calls, time=time, added=_few(change.added_sessions))
        culprit = table_in(change.statement) or shorten(change.statement, 60)
        what = wording.happened(change.kind, Words.same(culprit))
        facts = [change.statement, self._say(rates)]
        return self._finding(change.kind, "warning", culprit, (change.first, change.last), what, facts)

    def _finding(
        self, kind: str, severity: Severity, culprit: str, span: Span, what: Words, facts: list[str]
    ) -> Finding:
        """With no command, so that nothing offers to end whoever has that session's id today."""
        first, last = (self._span((each, each)) for each in span)
        return Finding(
            server=self.server,
            kind=kind,
            severity=severity,
            culprit=culprit,
            summary=f"{self._span(span)} {self._local(span[1]):%Z}: {self._say(what)}",
            evidence=[*facts, self._say(wording.SEEN_DURING.fill(first=first, last=last))],
            next_step=self._say(wording.afterwards(kind)),
        )

    def _rates(self, change: Change) -> tuple[str, str]:
        rates = [each for each in (change.before, change.during) if each.calls]
        return (
            " → ".join(number(each.calls) for each in (change.before, change.during)),
            " → ".join(self._call_time(each.call_seconds) for each in rates),
        )

    def _call_time(self, seconds: float) -> str:
        return f"{number(seconds)}s" if 1 <= seconds < 60 else self._say(duration(seconds))

    def _gap(self, what: Words, why: Words, fix: Words | None) -> Gap:
        return Gap(server=self.server, what=self._say(what), why=self._say(why), fix=fix and self._say(fix))

    def _table(self, title: Words, columns: Words, rows: Iterable[Sequence[str]]) -> Table:
        cells = [list[str | None](row) for row in rows]
        return Table(title=self._say(title), columns=self._say(columns).split(","), rows=cells)

    def _say(self, words: Words) -> str:
        return words.say(self.language)

    def _local(self, at: float) -> datetime:
        return datetime.fromtimestamp(at, self.zone)

    def _whole(self, stretch: Stretch | Recollection) -> str:
        return series.span(Window(start=self._local(stretch.start), end=self._local(stretch.end)), self.zone)

    def _span(self, span: Span) -> str:
        """`01-02 03:02:10–03:04:40`"""
        first, last = (f"{self._local(each):%m-%d %H:%M:%S}" for each in span)
        return first if first == last else f"{first}–{last.removeprefix(first[:6])}"

    def _spans(self, spans: Sequence[Span]) -> str:
        listed = ", ".join(map(self._span, spans[:_MOST_SPANS])) + (", …" if len(spans) > _MOST_SPANS else "")
        return f"{listed} {self._local(spans[-1][1]):%Z}"


def _few(sessions: float) -> str:
    return number(round(sessions, 2 if sessions < 1 else 1))
