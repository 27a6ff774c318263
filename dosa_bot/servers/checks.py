"""What `dosa doctor` learns about one thing that Dosa depends on."""

from dataclasses import dataclass, field
from typing import Literal

from dosa_bot.language import Words


@dataclass(frozen=True, slots=True)
class Problem:
    # With a warning Dosa works, and shows a gap where it matters.
    severity: Literal["broken", "warning"]
    what: Words
    why: Words
    fix: Words | None = None


@dataclass(slots=True)
class Checkup:
    name: str
    summary: Words | None = None  # What answered
    problems: list[Problem] = field(default_factory=list)

    @property
    def verdict(self) -> Literal["ok", "warning", "broken"]:
        severities = {problem.severity for problem in self.problems}
        return "broken" if "broken" in severities else "warning" if severities else "ok"
