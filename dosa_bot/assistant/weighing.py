"""Holds a note's recurring window against what was measured. A note never outranks evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from typing import Literal, get_args

from dosa_bot.assistant import reading
from dosa_bot.assistant.expectations import Expectation, read_expectation
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.assistant.sources import Evidence
from dosa_bot.events import Chart, Finding, Gap, Note, Text, Window
from dosa_bot.language import Words

# Of several notes on one server, the first standing here is the one that is told.
Standing = Literal["agrees", "outranked", "could_not_tell", "outside"]

# The findings that scheduled work can account for. Any other kind stands, whatever a note says.
_SUBJECTS = {
    "cpu_saturation": {"cpu"},
    "high_load": {"cpu", "io"},
    "new_statement": {"cpu", "io"},
    "more_calls": {"cpu", "io"},
    "slower_calls": {"cpu", "io"},
    "io_saturation": {"io"},
    "slow_storage": {"io"},
    "write_burst": {"io"},
    "temp_spill": {"temp"},
    "low_memory": {"memory"},
    "replication_lag": {"lag"},
    "connection_saturation": {"connections"},
}
_SLACK = timedelta(minutes=10)  # An alarm recovers some minutes after its cause has ended.
_STAMP = re.compile(r"(?<![\d-])\d\d-\d\d \d\d:\d\d")
_AWS_CPU_PEAK = re.compile(r"CPU mean \S+, peak ([\d.]+)%")

_AGREES = Words(
    ko="측정값이 {date}자 노트의 시간대·예상과 맞습니다{cpu}.",
    en="What was measured fits the window and the expectation in the note of {date}{cpu}.",
)
_PEAK = Words(ko=" (CPU 최고 {peak:g}%)", en=" (CPU peak {peak:g}%)")
_OVERDUE = Words(ko="{line} 다만 검토일이 지난 노트입니다.", en="{line} That note is overdue for review.")
_UNEXPLAINED = Words(
    ko="{date}자 노트로는 {kinds} 문제가 설명되지 않습니다. 그것부터 봐야 합니다.",
    en="The note of {date} does not account for {kinds}, which comes first.",
)
_TOO_HIGH = Words(
    ko="CPU가 {peak:g}%까지 올라 {date}자 노트의 예상({high:g}%까지)을 넘었습니다. 원인을 찾아야 합니다.",
    en="CPU reached {peak:g}%, past the {high:g}% that the note of {date} expects, so look for a cause.",
)
_BLIND = Words(
    ko="판단할 수 없습니다. {date}자 노트의 시간대와 겹치지만, 확인하지 못한 것이 있습니다.",
    en="Could not tell. The note of {date} is about this time, but the evidence has a gap.",
)
_UNCONFIRMED = Words(
    ko="판단할 수 없습니다. {date}자 노트의 시간대와 겹치지만, 측정값으로는 확인되지 않습니다.",
    en="Could not tell. The note of {date} is about this time, but what was measured does not confirm it.",
)
_OUTSIDE = Words(
    ko="{date}자 노트의 시간대 밖이라, 그 노트로는 설명되지 않습니다.",
    en="This time is outside the window in the note of {date}, so that note does not explain it.",
)


@dataclass(frozen=True, slots=True)
class Ruling:
    """Holds none of the note's own words, so it may be shown as Markdown and given as an instruction."""

    server: str
    standing: Standing
    line: Words


@dataclass(frozen=True, slots=True)
class _Seen:
    findings: list[Finding]
    cpu_peak: float | None
    has_gap: bool


def weigh(inquiry: Inquiry, measured: Sequence[Evidence], noted: Sequence[Evidence]) -> list[Ruling]:
    """One ruling for each server with a cited note that has a window."""
    rulings = []
    for listing in noted:
        server = listing.server or ""
        seen = _seen(
            [each for each in measured if each.server and inquiry.writer(each.server).name == server]
        )
        notes = [event for event in listing.events if isinstance(event, Note) and event.window]
        judged = [Ruling(server, *_judge(inquiry, note, seen)) for note in notes]
        rulings += sorted(judged, key=lambda each: get_args(Standing).index(each.standing))[:1]
    return rulings


def tell(inquiry: Inquiry, rulings: Sequence[Ruling]) -> None:
    """For an answer that no model explains."""
    if lines := [f"`{each.server}`: {inquiry.say(each.line)}" for each in rulings]:
        inquiry.emit(Text(text="\n\n".join(lines)))


def _seen(evidence: Sequence[Evidence]) -> _Seen:
    events = [event for each in evidence for event in each.events]
    peaks = [
        float(peak)
        for each in evidence
        if each.source.startswith("aws_diagnose")
        for peak in _AWS_CPU_PEAK.findall(each.text)
    ]
    for chart in events:
        if isinstance(chart, Chart) and chart.unit == "%" and " CPU" in chart.title:
            peaks += [value for series in chart.series for _, value in series.points]
    # Performance Insights sees the waits that the recorder missed, or else AWS has a gap of its own.
    has_aws = any(each.source.startswith("aws_diagnose") and each.has_answered for each in evidence)
    needed = [event for each in evidence if not (has_aws and each.is_recorded) for event in each.events]
    return _Seen(
        findings=[event for event in events if isinstance(event, Finding) and event.severity != "info"],
        cpu_peak=round(max(peaks)) if peaks else None,
        has_gap=not evidence or any(isinstance(event, Gap) for event in needed),
    )


def _judge(inquiry: Inquiry, note: Note, seen: _Seen) -> tuple[Standing, Words]:
    if note.run is None:
        return "outside", _OUTSIDE.fill(date=note.date)
    expected, peak, zone = read_expectation(note.expected or ""), seen.cpu_peak, inquiry.inventory.timezone
    unexplained = [
        each
        for each in seen.findings
        if not _is_foreseen(each, expected) or not _falls_in(each, note.run, zone, note.covers)
    ]
    if unexplained:
        kinds = ", ".join(dict.fromkeys(f"`{each.kind}`" for each in unexplained[:3]))
        return "outranked", _UNEXPLAINED.fill(date=note.date, kinds=kinds)
    if expected.cpu and peak is not None and peak > expected.cpu[1]:
        return "outranked", _TOO_HIGH.fill(date=note.date, peak=peak, high=expected.cpu[1])
    if seen.has_gap:
        return "could_not_tell", _BLIND.fill(date=note.date)
    if not _is_confirmed(inquiry, note.run, expected, seen):
        return "could_not_tell", _UNCONFIRMED.fill(date=note.date)
    line = _AGREES.fill(date=note.date, cpu="" if peak is None else _PEAK.fill(peak=peak))
    return "agrees", _OVERDUE.fill(line=line) if note.is_overdue else line


def _subjects(finding: Finding) -> list[set[str]]:
    """For each thing that it reports, the subjects of which a note must expect one."""
    if finding.kind == "alarm_firing":
        return [reading.subjects_of(alarm) for alarm in finding.evidence]
    return [_SUBJECTS.get(finding.kind, set())]


def _is_foreseen(finding: Finding, expected: Expectation) -> bool:
    # A full CPU is slow. Full connections or no memory are an outage, also on schedule.
    if finding.severity == "critical" and finding.kind != "cpu_saturation":
        return False
    return all(each & expected.subjects for each in _subjects(finding))


def _falls_in(finding: Finding, run: Window, zone: tzinfo, otherwise: bool) -> bool:
    """By the times in its evidence. A finding about now has none."""
    first, last = (f"{at.astimezone(zone):%m-%d %H:%M}" for at in (run.start - _SLACK, run.end + _SLACK))
    stamps = _STAMP.findall(" ".join(finding.evidence))
    if first > last:  # Over the new year
        return all(at >= first or at <= last for at in stamps) if stamps else otherwise
    return all(first <= at <= last for at in stamps) if stamps else otherwise


def _is_confirmed(inquiry: Inquiry, run: Window, expected: Expectation, seen: _Seen) -> bool:
    """That nothing contradicts a note is not enough: what it expects must show, and be what was asked."""
    reported = {subject for finding in seen.findings for each in _subjects(finding) for subject in each}
    if reported & expected.limited or not reading.subjects_of(inquiry.topic) <= expected.subjects:
        return False
    if "cpu" in expected.subjects and seen.cpu_peak is None:
        return False
    low = expected.cpu[0] if expected.cpu else 0
    if seen.findings:
        return (seen.cpu_peak or 0) >= low
    # With no finding there is only the peak, and nothing says when it was.
    asked = inquiry.window or Window(start=inquiry.asked_at - timedelta(hours=1), end=inquiry.asked_at)
    is_inside = run.start - _SLACK <= asked.start and asked.end <= run.end + _SLACK
    return is_inside and 0 < low <= (seen.cpu_peak or 0)
