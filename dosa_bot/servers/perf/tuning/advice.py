"""The `advise_indexes` tool, for one statement or for the workload."""

import asyncio
from dataclasses import dataclass, field, replace

from dosa_bot import units
from dosa_bot.errors import DosaError
from dosa_bot.events import Event, Finding, Gap, Text
from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Language, Words
from dosa_bot.masking import mask_message, mask_sql
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.failures import DatabaseFailure, Rejected, TimedOut
from dosa_bot.servers.perf.guard import Access, masked_failure, refusals
from dosa_bot.servers.perf.reports.probing import probe
from dosa_bot.servers.perf.tuning.catalogue import QUERIES, Record, records_of
from dosa_bot.servers.perf.tuning.explain import planning_access
from dosa_bot.servers.perf.tuning.hypothetical import Trial, find_hypopg, try_index
from dosa_bot.servers.perf.tuning.index_findings import index_finding, keys_to_build, what_is_read
from dosa_bot.servers.perf.tuning.indexing import Defeated, Missing, Verdict
from dosa_bot.servers.perf.tuning.plans import shortened
from dosa_bot.servers.perf.tuning.problems import Reading, readings
from dosa_bot.servers.perf.tuning.study import THE_PLAN, Study, study_statement, study_text
from dosa_bot.servers.toolset import Call, Reply

MAX_STATEMENTS = 10
WORKLOAD_SECONDS = 15.0
_MAX_TRIALS = 3  # For each table of a statement
_MAX_QUOTED = 2

_THE_WORKLOAD = Words(ko="워크로드", en="the workload")
_THE_TRIAL = Words(ko="HypoPG 검증", en="an index with HypoPG")
_OF_STATEMENT = Words(ko="{statement}의 {what}", en="{what} of {statement}")
_USAGE = Words(
    ko="통계 초기화 이후 {calls:,}회, 합계 {time}: {statement}",
    en="Since statistics were reset, {calls:,}× and {time} in all: {statement}",
)
_VERIFIED = Words(
    ko="HypoPG로 검증: 비용 {before:,.0f} → {after:,.0f}, 인덱스 크기 약 {size}.",
    en="Checked with HypoPG: cost {before:,.0f} before, {after:,.0f} after; about {size}.",
)
_UNVERIFIED = Words(ko="미검증: {why}", en="Unverified: {why}")
_NO_HYPOPG = {
    "postgresql": Words(
        ko="이 데이터베이스에 HypoPG 확장이 없습니다.", en="HypoPG is not installed in this database."
    ),
    "mysql": Words(
        ko="MySQL은 인덱스를 만들지 않고는 시험할 수 없습니다.",
        en="MySQL cannot try an index without building it.",
    ),
}
_NOT_TRIED = Words(
    ko="지금의 문장으로는 시험할 수 없었습니다.", en="it could not be tried on the statement as it stands."
)
_NO_ADVICE = Words(
    ko="권할 인덱스가 없습니다. {rows:,.0f}행 이상을 읽는 곳이 없거나, 새 인덱스로 줄어들지 않습니다.",
    en="No index to advise: nothing reads {rows:,.0f} rows or more that a new index would spare.",
)
_TURNED_DOWN = Words(
    ko="후보 {count}개는 HypoPG로 시험해 보니 효과가 적어 뺐습니다.",
    en="Candidates left out because HypoPG showed little gain: {count}.",
)
_COVERAGE = Words(
    ko="호출당 읽는 양이 많은 문장 {total}개 중 총 시간이 긴 {count}개를 살펴봤습니다.",
    en="Of {total} recorded statements that read much in a call, "
    "the {count} that took most time were examined.",
)


class _NotPlanned(DatabaseFailure):
    ko = en = "{why}"


@dataclass(slots=True)
class _Advice:
    reading: Reading
    verdict: Verdict
    trial: Trial | None
    usages: list[Words] = field(default_factory=list)

    def covers(self, other: "_Advice") -> bool:
        """Whether following this would make the other a duplicate."""
        mine, theirs = self.reading.table.shape, other.reading.table.shape
        if (mine.schema, mine.name) != (theirs.schema, theirs.name):
            return False
        if isinstance(self.verdict, Missing) and isinstance(other.verdict, Missing):
            keys, wanted = self.verdict.keys, other.verdict.keys
            return keys[: len(wanted)] == wanted or set(keys) == set(wanted)
        return self.verdict == other.verdict


async def advise_indexes(call: Call, database: Database, sql: str | None, thresholds: Thresholds) -> Reply:
    access = planning_access(call, database)
    adviser = _Adviser(database, access, thresholds, await find_hypopg(database))
    if sql and sql.strip():
        study = await study_statement(database, sql, access, may_run=False)
        adviser.gaps += study.gaps
        await adviser.consider(study, may_quote=not study.is_sampled)
    else:
        await adviser.consider_workload()
    return reply_with(call, adviser.events)


class _Adviser:
    def __init__(
        self, database: Database, access: Access, thresholds: Thresholds, hypopg: str | None
    ) -> None:
        self._database = database
        self._access = access
        self._thresholds = thresholds
        self._floor = min(thresholds.table_rows, thresholds.scan_rows)
        self._hypopg = hypopg
        self._advice: list[_Advice] = []
        self._turned_down = 0
        self._coverage: Words | None = None
        self.gaps: list[tuple[Words, DatabaseFailure]] = []

    async def consider_workload(self) -> None:
        variant = QUERIES["workload"].variant_for(await self._database.release())
        assert variant
        [probed] = await probe(self._database, [variant], {"rows": int(self._floor), "limit": MAX_STATEMENTS})
        self.gaps += [(_THE_WORKLOAD, failure) for failure in probed.failures]
        records, done = records_of(probed.rows) if probed.rows else [], 0
        try:
            async with asyncio.timeout(WORKLOAD_SECONDS):
                for record in records:
                    await self._consider_recorded(record)
                    done += 1
        except TimeoutError:
            self.gaps.append((_THE_WORKLOAD, TimedOut(seconds=WORKLOAD_SECONDS)))
        if records:
            self._coverage = _COVERAGE.fill(count=done, total=records[0]["total"])

    async def _consider_recorded(self, record: Record) -> None:
        """The text is another session's, so nothing of it is shown unmasked, whatever `read_rows` says."""
        database, sql = (
            replace(self._database, name=record["home"] or self._database.name),
            record["statement"],
        )
        shown = shortened(mask_sql(sql, database.engine), 200)
        try:
            study = await study_statement(database, sql, self._access, may_run=False)
        except DosaError as error:
            study = await study_text(database, sql)
            may_quote_it = isinstance(error, refusals.Unreadable | refusals.NotARead | Rejected)
            why = Words.same(mask_message(str(error), database.engine)) if may_quote_it else error.words
            study.gaps.append((THE_PLAN, _NotPlanned(why=why)))
        self.gaps += [(_OF_STATEMENT.fill(what=what, statement=shown), why) for what, why in study.gaps]
        time = units.duration(float(record["seconds"]))
        await self.consider(study, False, _USAGE.fill(calls=int(record["calls"]), time=time, statement=shown))

    async def consider(self, study: Study, may_quote: bool, usage: Words | None = None) -> None:
        for reading in await asyncio.to_thread(readings, study, self._database.engine, may_quote=may_quote):
            if reading.table.rows >= self._floor:
                for verdict, trial in await self._choose(study, reading):
                    self._add(_Advice(reading, verdict, trial, [usage] if usage else []))

    async def _choose(self, study: Study, reading: Reading) -> list[tuple[Verdict, Trial | None]]:
        """With HypoPG the planner chooses. Without, only a plan that reads many rows earns an index."""
        cause = reading.cause if reading.rows_read >= self._floor else None
        trials = {}
        for verdict in reading.verdicts[:_MAX_TRIALS]:
            if trial := await self._try(study, reading, verdict):
                trials[verdict] = trial
        if helpful := [each for each in trials if trials[each].helps]:
            best = min(helpful, key=lambda each: trials[each].cost_after)
            return [(best, trials[best])]
        if isinstance(cause, Defeated):
            return [(replace(cause, instead=None) if cause in trials else cause, None)]
        # The arms of an OR need an index each, so none helps alone.
        if cause and (
            arms := [each for each in reading.verdicts if isinstance(each, Missing) and each.is_arm]
        ):
            return [(each, None) for each in arms] if len(arms) > 1 or cause not in trials else []
        self._turned_down += len(trials)
        return [(cause, None)] if cause and cause not in trials else []

    async def _try(self, study: Study, reading: Reading, verdict: Verdict) -> Trial | None:
        keys = keys_to_build(verdict)
        if not (self._hypopg and keys and study.plan) or (isinstance(verdict, Missing) and verdict.rewrite):
            return None
        try:
            return await try_index(
                self._database,
                self._hypopg,
                study.vetted_sql,
                study.plan.cost or 0,
                reading.table.shape,
                keys,
            )
        except DatabaseFailure as failure:
            self.gaps.append((_THE_TRIAL, masked_failure(failure, self._database, Access.PLANS)))
            return None

    def _add(self, new: _Advice) -> None:
        for place, old in enumerate(self._advice):
            if old.covers(new) or new.covers(old):
                self._advice[place] = replace(old if old.covers(new) else new, usages=old.usages + new.usages)
                return
        self._advice.append(new)

    def events(self, language: Language) -> list[Event]:
        findings = [self._finding(each, language) for each in self._advice]
        # One missing privilege is one gap, however many statements met it.
        gaps: dict[tuple[str, str | None], Gap] = {}
        for what, failure in self.gaps:
            gap = failure.gap(self._database.server.name, what, language)
            gaps.setdefault((gap.why, gap.fix), gap)
        notes = [
            None if findings or gaps else _NO_ADVICE.fill(rows=self._floor),
            _TURNED_DOWN.fill(count=self._turned_down) if self._turned_down else None,
            self._coverage,
        ]
        text = " ".join(each.say(language) for each in notes if each)
        return [*findings, *gaps.values(), *([Text(text=text)] if text else [])]

    def _finding(self, advice: _Advice, language: Language) -> Finding:
        reading, trial, engine = advice.reading, advice.trial, self._database.engine
        evidence = [each.say(language) for each in advice.usages[:_MAX_QUOTED]]
        evidence.append(what_is_read(reading, language))
        if trial:
            size = units.size(trial.index_bytes)
            evidence.append(
                _VERIFIED.say(language, before=trial.cost_before, after=trial.cost_after, size=size)
            )
        elif keys_to_build(advice.verdict):
            evidence.append(_UNVERIFIED.say(language, why=_NOT_TRIED if self._hypopg else _NO_HYPOPG[engine]))
        is_big = reading.rows_read >= self._thresholds.scan_rows
        return index_finding(
            self._database.server.name,
            engine,
            reading.table,
            advice.verdict,
            "warning" if is_big else "info",
            evidence,
            language,
        )
