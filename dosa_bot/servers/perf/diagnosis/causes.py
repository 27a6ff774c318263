"""What a rule finds, and the order in which findings are shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from dosa_bot.events import Finding, Severity
from dosa_bot.language import Language, Words

# Within one severity, what tends to cause comes before what tends to follow.
KINDS = (
    "ddl_lock_queue",
    "lock_chain",
    "hot_row",
    "role_changed",
    "replication_broken",
    "wraparound_risk",
    "id_exhaustion",
    "connection_saturation",
    "cleanup_blocked",
    "inactive_slot",
    "deadlock",
    "runaway_query",
    "invalid_index",
    "index_defeated",
    "missing_index",
    "write_burst",
    "replication_lag",
    "temp_spill",
    "call_storm",
    "long_transaction",
    "vacuum_behind",
    "stale_statistics",
    "bloat",
    "risky_setting",
    "recent_restart",
    "no_primary_key",
    "redundant_index",
    "unused_index",
)
ONLY_READS = Words(ko="없음: 읽기만 합니다.", en="None: it only reads.")
NEEDS_DEPLOY = Words(ko="애플리케이션 변경이 필요합니다.", en="It takes a change to the application.")
ADDS_IO = Words(
    ko="읽기와 쓰기를 막지는 않지만 I/O가 늘어납니다.", en="It blocks neither reads nor writes, but adds I/O."
)
STATEMENT = Words(ko="SQL: {sql}", en="Statement: {sql}")
_ALSO = Words(ko="그 영향: {summary}", en="As a result: {summary}")
_OTHERS = Words(ko="그 밖에 {count:,}개: {names}", en="{count:,} more: {names}")


@dataclass(frozen=True, slots=True, kw_only=True)
class Cause:
    kind: str
    severity: Severity
    culprit: str
    summary: Words
    evidence: Sequence[Words]
    next_step: Words
    risk: Words
    command: str | None = None
    # The (kind, culprit) of other findings that this one accounts for
    explains: frozenset[tuple[str, str]] = frozenset()

    def finding(self, server: str, language: Language) -> Finding:
        return Finding(
            server=server,
            kind=self.kind,
            severity=self.severity,
            culprit=self.culprit,
            summary=capitalised(self.summary.say(language)),
            evidence=[capitalised(fact.say(language)) for fact in self.evidence],
            next_step=self.next_step.say(language),
            command=self.command,
            risk=self.risk.say(language),
        )


def rank(causes: Iterable[Cause]) -> list[Cause]:
    """Most important first, each symptom folded into its cause."""
    ordered = sorted(causes, key=_importance)
    explained = {symptom for cause in ordered for symptom in cause.explains}
    symptoms = {(each.kind, each.culprit): each for each in ordered if (each.kind, each.culprit) in explained}
    ranked = []
    for cause in ordered:
        if (cause.kind, cause.culprit) not in explained:
            own = sorted(
                (symptoms.pop(key) for key in sorted(symptoms.keys() & cause.explains)), key=_importance
            )
            # One about the same culprit says nothing that the cause has not.
            more = [_ALSO.fill(summary=each.summary) for each in own if each.culprit != cause.culprit]
            # A cause is as grave as the worst that it does.
            severity = min([cause, *own], key=_importance).severity
            ranked.append(replace(cause, severity=severity, evidence=[*cause.evidence, *more]))
    return sorted(ranked, key=_importance)


def _importance(cause: Cause) -> tuple[int, int]:
    return get_args(Severity).index(cause.severity), KINDS.index(cause.kind)


def others(names: Sequence[str]) -> list[Words]:
    """One line for the rest of a kind, so that a thousand of them make one finding."""
    return [_OTHERS.fill(count=len(names), names=first_few(names))] if names else []


def first_few(names: Sequence[str], shown: int = 4) -> str:
    return ", ".join(names[:shown]) + (", …" if len(names) > shown else "")


def capitalised(text: str) -> str:
    """Only Dosa's own opening words: a table's name keeps its case."""
    is_own = text.startswith(("session ", "prepared transaction ", "slot ", "replica "))
    return text[0].upper() + text[1:] if is_own else text
