"""Act now, expected, or could not tell: decided from findings, gaps and the ruling on notes, with no model."""

from collections.abc import Sequence
from dataclasses import dataclass

from dosa_bot.assistant.gathering import Gathered
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.events import Finding, Gap, Verdict
from dosa_bot.language import Language, Words

# These build up over weeks. They explain a disk that fills, but not why the CPU rose five minutes ago.
_CHRONIC = {"bloat", "cleanup_blocked", "id_exhaustion", "inactive_slot", "invalid_index", "no_primary_key"}
_CHRONIC |= {"risky_setting", "vacuum_behind", "wraparound_risk"}
_MOST_GAPS = 5

_NO_CAUSE = Words(
    ko="원인을 찾지 못했습니다. 문제가 없다는 뜻은 아닙니다.",
    en="No cause was found, which does not mean that all is well.",
)
_UNSEEN = Words(ko="서버 상태를 확인하지 못했습니다.", en="Dosa could not see the server.")
_NO_DATA = Words(
    ko="모니터가 데이터를 받지 못하고 있어 그 지표는 알 수 없습니다. 에이전트나 수집 경로를 확인해 주세요.",
    en="The monitor gets no data, so what it watches is unknown. Check its agent or exporter.",
)
_OTHER_SYMPTOM = Words(
    ko="측정값은 노트와 맞지만, 이 알람이 그 노트에서 말하는 현상인지는 알 수 없습니다.",
    en="What was measured fits a note, but nothing shows that this alert is about the same thing.",
)
_RULED_OUT = Words(
    ko="지금 {server}의 락 대기 체인, 오래 열린 트랜잭션, 오래 도는 쿼리, 커넥션 포화",
    en="a lock chain, a long transaction, a runaway query or full connections on {server} now",
)


@dataclass(frozen=True, slots=True)
class Symptom:
    """What one monitor says is wrong."""

    subjects: frozenset[str]  # Empty where its words are not understood
    has_no_data: bool


def is_beyond_excuse(finding: Finding) -> bool:
    """No note accounts for such a finding, so its verdict need not wait for the notes."""
    return finding.severity == "critical" and finding.kind != "cpu_saturation"


def act_on(cause: Finding) -> Verdict:
    return Verdict(server=cause.server, verdict="act_now", summary=cause.summary)


def causes_among(events: Sequence[object], symptoms: Sequence[Symptom]) -> list[Finding]:
    """That an alarm is firing is the question, and no answer to it."""
    may_be_chronic = any(not each.subjects or "storage" in each.subjects for each in symptoms)
    return [
        each
        for each in events
        if isinstance(each, Finding)
        and each.severity != "info"
        and each.kind != "alarm_firing"
        and (may_be_chronic or each.severity == "critical" or each.kind not in _CHRONIC)
    ]


def decide(inquiry: Inquiry, server: str, gathered: Gathered, symptoms: Sequence[Symptom]) -> Verdict:
    causes = causes_among(inquiry.said, symptoms)
    ruling = next(iter(gathered.rulings), None)
    # A ruling of either kind means that the note foresees every finding.
    is_foreseen = ruling is not None and ruling.standing in ("agrees", "could_not_tell")
    if causes and not is_foreseen:
        return act_on(min(causes, key=lambda each: (not is_beyond_excuse(each), each.severity != "critical")))
    if any(each.has_no_data for each in symptoms):
        why = _NO_DATA
    elif ruling and ruling.standing == "agrees":
        if all(each.subjects for each in symptoms):
            return Verdict(server=server, verdict="expected", summary=_plain(ruling.line, inquiry.language))
        why = _OTHER_SYMPTOM
    elif ruling and ruling.standing != "outside":
        why = ruling.line
    else:
        why = _NO_CAUSE if any(each.has_answered for each in gathered.evidence) else _UNSEEN
    gaps = dict.fromkeys(each.what for each in inquiry.said if isinstance(each, Gap))
    return Verdict(
        server=server,
        verdict="could_not_tell",
        summary=_plain(why, inquiry.language),
        ruled_out=[inquiry.say(_RULED_OUT, server=name) for name in _found_clear(gathered)],
        not_visible=list(gaps)[:_MOST_GAPS],
    )


def _found_clear(gathered: Gathered) -> list[str]:
    """The databases that showed everything, and none of the usual causes."""
    usual = {"lock_chain", "ddl_lock_queue", "long_transaction", "runaway_query", "connection_saturation"}
    return [
        each.server
        for each in gathered.evidence
        if each.server
        and each.source.startswith("diagnose(")
        and each.has_answered
        and not any(isinstance(event, Gap) for event in each.events)
        and not any(isinstance(event, Finding) and event.kind in usual for event in each.events)
    ]


def _plain(line: Words, language: Language) -> str:
    """A ruling is Markdown, and may open with the verdict's own name."""
    return (
        line.say(language)
        .replace("`", "")
        .removeprefix("Could not tell. ")
        .removeprefix("판단할 수 없습니다. ")
    )
