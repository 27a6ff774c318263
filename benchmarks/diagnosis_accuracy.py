"""How often `diagnose` ranks the right cause and culprit first, and whether it cries wolf.

Each case gets a new server, proves in that server's own views that its incident is there (or absent), and
is diagnosed once, through MCP, on a monitoring account. A case that could not be staged is not scored.
"""

import argparse
import asyncio
import logging
import sys
from dataclasses import dataclass
from time import perf_counter

from benchmarks.incidents import GROUPS, cases
from benchmarks.incidents.case import Case, raises_alarm
from benchmarks.incidents.scene import NotStaged
from dosa_bot.errors import DosaError
from tests.servers.perf.client import Answer
from tests.testbed.databases import DRIVER_ERRORS
from tests.testbed.matrix import CHOSEN, engine_of

AT_ONCE = 4  # Most of a case's time goes in waiting for something to grow old
DIAGNOSIS_SECONDS = 30
# The stagings use MySQL 8's own statements and views.
SERVERS = [name for name in CHOSEN if name != "mariadb"]


@dataclass
class Trial:
    case: Case
    server: str
    answer: Answer | None = None
    fault: str | None = None
    not_staged: str | None = None

    async def run(self, stage_only):
        start = perf_counter()
        try:
            async with self.case.staged(self.server) as scene:
                if not stage_only:
                    self.answer = await self.diagnose(scene)
                    self.fault = self.case.fault(self.answer, scene.names)
        except (NotStaged, TimeoutError, DosaError, *DRIVER_ERRORS) as error:
            self.not_staged = f"{type(error).__name__}: {error}"
        verdict = (
            "NOT STAGED" if self.not_staged else "MISS" if self.fault else "staged" if stage_only else "right"
        )
        print(f"{verdict:>10}  {self.case.name} on {self.server} ({perf_counter() - start:.1f} s)")
        for line in self.details():
            print(f"{'':14}{line}")
        sys.stdout.flush()

    async def diagnose(self, scene):
        """A diagnosis that crashes or hangs is a miss, and must not pass for a fault of the staging."""
        try:
            async with asyncio.timeout(DIAGNOSIS_SECONDS):
                return await self.case.diagnose(scene)
        except Exception as error:
            return Answer(repr(error), events=[], is_error=True)

    def details(self):
        if self.not_staged:
            yield self.not_staged
        elif self.fault:
            yield self.fault
            for finding in self.answer.of("finding"):
                yield f"got {finding.severity} {finding.kind}: {finding.culprit} | {finding.summary}"
            yield from (f"gap {gap.what}: {gap.why}" for gap in self.answer.of("gap"))
            yield from (f"checked: {checked.summary}" for checked in self.answer.of("checked"))
            if self.answer.is_error:
                yield f"error: {self.answer.text}"


async def run_trials(trials, stage_only):
    shared = (trial for trial in trials if not trial.case.alone)

    async def work():
        for trial in shared:
            await trial.run(stage_only)

    async with asyncio.TaskGroup() as workers:
        for _ in range(AT_ONCE):
            workers.create_task(work())
    for trial in trials:
        if trial.case.alone:
            await trial.run(stage_only)


def totals(trials, stage_only):
    staged = [trial for trial in trials if not trial.not_staged]
    incidents = [trial for trial in staged if not trial.case.is_healthy]
    healthy = [trial for trial in staged if trial.case.is_healthy]
    failed = f"{len(trials) - len(staged)} not staged"
    if stage_only:
        return f"{len(incidents)} incidents and {len(healthy)} look-alikes staged; {failed}"
    right = sum(not trial.fault for trial in incidents)
    alarms = sum(raises_alarm(trial.answer) for trial in healthy)
    unanswered = sum(bool(trial.fault) for trial in healthy) - alarms
    with_gaps = sum(bool(trial.answer.of("gap")) for trial in healthy)
    share = f" ({right / len(incidents):.1%})" if incidents else ""
    return (
        f"first-ranked kind and culprit right in {right} of {len(incidents)} incidents{share}; false alarms on "
        f"{alarms} of {len(healthy)} look-alikes ({unanswered} unanswered, {with_gaps} with a gap); {failed}"
    )


async def main(group="all", name_parts=(), stage_only=False):
    logging.getLogger("asyncmy").setLevel(logging.ERROR)  # It logs each of the server's warnings
    start, results = perf_counter(), {}
    for name in GROUPS if group == "all" else [group]:
        print(f"== {name}")
        results[name] = [
            Trial(case, server)
            for case in cases(name)
            for server in SERVERS
            if engine_of(server) == case.engine
            and (not name_parts or any(part in f"{case.name} on {server}" for part in name_parts))
        ]
        await run_trials(results[name], stage_only)
    if group == "all":
        results["all"] = [trial for trials in results.values() for trial in trials]
    print(f"== totals, after {perf_counter() - start:.0f} s")
    for name, trials in results.items():
        print(f"{name:>10}: {totals(trials, stage_only)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--group", choices=[*GROUPS, "all"], default="all")
    parser.add_argument(
        "--stage-only", action="store_true", help="stage and prove each case, with no diagnosis"
    )
    parser.add_argument(
        "name_parts", nargs="*", metavar="NAME_PART", help="only cases with this in 'NAME on SERVER'"
    )
    asyncio.run(main(**vars(parser.parse_args())))
