"""A case: what is staged, and the diagnosis that is right for it."""

import asyncio
import re
from collections.abc import Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from benchmarks.incidents.scene import open_scene
from tests.servers.perf.client import open_perf

POSTGRESQL, MYSQL = ("postgresql",), ("mysql",)
BOTH = POSTGRESQL + MYSQL
STAGING_SECONDS = 90

# What would take minutes or days. An incident and its look-alikes share one of these.
SHORT_AGES = {"long_transaction_seconds": 6, "runaway_query_seconds": 5}
SHORT_LAG = {"lag_seconds": 3}
SHORT_MEMORY = {"recent_seconds": 10}
SHORT_DISUSE = {"unused_index_seconds": 5}


@dataclass(frozen=True)
class Cause:
    kind: str
    # Words that the culprit must each hold. `a|b` is either, and `{blocker}` is one of the scene's `names`.
    culprit: str = ""

    def words(self, names):
        return self.culprit.format(**names).split()

    def describe(self, names):
        return f"{self.kind}: {' '.join(self.words(names)) or 'any culprit'}"

    def matches(self, finding, names):
        return finding.kind == self.kind and all(
            any(re.search(rf"(?<!\w){re.escape(each)}(?!\w)", finding.culprit) for each in word.split("|"))
            for word in self.words(names)
        )


@dataclass(frozen=True)
class Case:
    name: str
    engine: str
    stage: Callable
    causes: tuple[Cause, ...] = ()  # The first must rank first, and the others must be found
    is_blind: bool = False
    settings: dict = field(default_factory=dict)
    thresholds: dict = field(default_factory=dict)
    replica: bool = False
    statements_extension: bool = True
    alone: bool = False  # It must hold a rate, so nothing else is staged beside it

    @property
    def is_healthy(self):
        return not self.causes and not self.is_blind

    @asynccontextmanager
    async def staged(self, server_name):
        """The scene on a new server of the matrix. Raises `NotStaged` unless it holds from start to end."""
        async with open_scene(server_name, self.settings, self.replica, self.statements_extension) as scene:
            async with asyncio.timeout(STAGING_SECONDS):
                await self.stage(scene)
            yield scene
            await scene.confirm_again()

    async def diagnose(self, scene):
        perf = {"thresholds": self.thresholds}
        async with open_perf(scene.url, perf=perf, readers=scene.readers) as client:
            return await client.call("diagnose", server=scene.asked)

    def fault(self, answer, names):
        """What is wrong with this diagnosis, or None if it is right."""
        findings, checked = answer.of("finding"), answer.of("checked")
        if self.is_blind:
            admits_it = answer.of("gap") and checked and "could not" in checked[-1].summary.lower()
            return None if admits_it else "expected a gap, and a summary that says 'could not'"
        if self.is_healthy:
            if raises_alarm(answer):
                return "expected no warning"
            return None if checked and checked[-1].answered else "expected an answer"
        first, *others = self.causes
        if not findings or not first.matches(findings[0], names):
            return f"expected first {first.describe(names)}"
        for cause in others:
            if not any(cause.matches(finding, names) for finding in findings):
                return f"expected also {cause.describe(names)}"
        return None


def raises_alarm(answer):
    return any(finding.severity != "info" for finding in answer.of("finding"))


def _for_each(engines, thresholds=None, **options):
    # Every server here is newborn.
    thresholds = {"restart_seconds": 0, **(thresholds or {})}

    def attach(stage):
        stage.cases = [
            Case(stage.__name__, engine, stage, thresholds=thresholds, **options) for engine in engines
        ]
        return stage

    return attach


def incident(engines, kind, culprit="", also=None, **options):
    return _for_each(engines, causes=(Cause(kind, culprit), *([also] if also else [])), **options)


def look_alike(engines, **options):
    return _for_each(engines, **options)


def blind(engines, **options):
    return _for_each(engines, is_blind=True, **options)
