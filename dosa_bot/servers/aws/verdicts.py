"""What a rule concludes, before it is said in any language."""

from dataclasses import dataclass

from dosa_bot.events import Finding, Severity
from dosa_bot.language import Language, Words

# Causes come before their symptoms.
_ORDER = (
    "instance_unavailable",
    "failover",
    "instance_failure",
    "recent_restart",
    "storage_filling",
    "replication_broken",
    "io_credits_exhausted",
    "cpu_saturation",
    "low_memory",
    "io_saturation",
    "high_load",
    "slow_storage",
    "replication_lag",
    "wraparound_risk",
    "configuration_changed",
    "alarm_firing",
)
_SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "info")


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: str
    severity: Severity
    culprit: str
    summary: Words
    evidence: list[Words]
    next_step: Words

    @property
    def rank(self) -> tuple[int, int]:
        return _SEVERITIES.index(self.severity), _ORDER.index(self.kind)

    def finding(self, server: str, language: Language) -> Finding:
        return Finding(
            server=server,
            kind=self.kind,
            severity=self.severity,
            culprit=self.culprit,
            summary=self.summary.say(language),
            evidence=[each.say(language) for each in self.evidence],
            next_step=self.next_step.say(language),
        )
