"""Words each reviewed statement as a finding, and what is not known of it as a gap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dosa_bot import units
from dosa_bot.events import Event, Finding, Gap, Severity, Text
from dosa_bot.inventory import Engine
from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Language, Words
from dosa_bot.masking import mask_sql, scrub_credentials
from dosa_bot.servers.perf.ddl.changes import Blocks, Change, Target, Work
from dosa_bot.servers.perf.ddl.queue import Queue
from dosa_bot.servers.perf.tuning.catalogue import Record
from dosa_bot.servers.perf.tuning.plans import shortened

_MAX_FINDINGS = 12
_MAX_SESSIONS = 3
_SMALL_BYTES = 8 << 20
_SEVERITIES: list[Severity] = ["critical", "warning", "info"]

_WORK = {
    Work.CATALOGUE: Words(ko="카탈로그만 바꾸고 바로 끝납니다", en="changes only the catalogue, at once"),
    Work.SCAN: Words(ko="테이블 전체를 읽습니다", en="reads the whole table"),
    Work.INDEX: Words(ko="인덱스를 만듭니다", en="builds an index"),
    Work.REWRITE: Words(ko="테이블 전체를 다시 씁니다", en="rewrites the whole table"),
}
_OPEN_ENDED = Words(
    ko="앞 문장의 락을 쥔 채로 행을 처리합니다", en="works on rows under the lock of an earlier statement"
)
_ON_NEW_TABLE = Words(
    ko="방금 만든 빈 테이블을 바꾸므로 바로 끝납니다", en="changes a table that is new and empty, at once"
)
_BLOCKS = {
    Blocks.NOTHING: Words(ko="읽기와 쓰기는 계속됩니다", en="reads and writes go on"),
    Blocks.WRITES: Words(ko="쓰기가 막힙니다", en="writes are blocked"),
    Blocks.EVERYTHING: Words(ko="읽기와 쓰기가 모두 막힙니다", en="reads and writes are blocked"),
}
_SUMMARY = Words(ko="{how}: {work}. 그동안 {blocks}.", en="{how}: it {work}. Meanwhile {blocks}.")
_AT_LEAST = Words(
    ko="일부만 검토했습니다. 아는 부분만 보면 {summary}", en="Reviewed only in part. Of that part, {summary}"
)
_FAILS = Words(ko="서버가 거부합니다. {why}", en="The server would refuse it. {why}")
_MEND = Words(ko="문장을 고친 뒤 다시 검토하세요.", en="Mend the statement, and review it again.")
_STATEMENT = Words(ko="문장 {number}: {sql}", en="Statement {number}: {sql}")
_SIZE = Words(ko="{table}: {rows}, {size}.", en="{table}: {rows}, {size}.")
_ROWS = Words(ko="약 {rows:,.0f}행", en="about {rows:,.0f} rows")
_NO_ROWS = Words(ko="행 수 모름", en="rows unknown")
_NO_SIZE = Words(ko="크기 모름", en="size unknown")
_ALSO = Words(ko="{table}에도 락을 겁니다({lock}).", en="It also locks {table} ({lock}).")
_ALSO_READS = Words(ko="이 테이블도 읽습니다. {size}", en="It also reads {size}")
_METADATA = Words(ko="메타데이터 락", en="metadata lock")
_BEHIND = Words(
    ko="지금 실행하면 세션 {session} 뒤에서 기다립니다: {about}",
    en="Now it would wait for session {session}: {about}",
)
_MORE = Words(ko="그 밖에 {count:,}개 세션도 기다려야 합니다.", en="And for {count:,} more sessions.")
_CLEAR = Words(ko="지금은 앞을 막는 세션이 없습니다.", en="No session is in its way right now.")
_WAIT = Words(ko="{session}번 세션이 끝난 뒤에 실행하세요.", en="Wait until session {session} has finished.")
_TIMEOUT = Words(
    ko="락 대기 시간을 짧게 두고, 시간이 초과되면 다시 시도하세요.",
    en="Run it with a short lock time-out, and retry if that fires.",
)
_AS_WRITTEN = Words(ko="그대로 실행해도 됩니다.", en="It can run as written.")
_MIND = Words(ko="위의 주의 사항을 확인한 뒤 실행하세요.", en="Run it once the cautions above are settled.")
_PILE_UP = Words(
    ko="락을 기다리는 동안 이 테이블에 새로 오는 문장이 그 뒤에 줄을 섭니다.",
    en="While it waits for its lock, new statements on the table queue behind it.",
)
_DISK = Words(
    ko="디스크가 {size}쯤 더 필요하고 레플리카가 지연됩니다.",
    en="It needs about {size} more disk, and replicas will lag.",
)
_THE_QUEUE = Words(ko="지금 앞을 막는 세션", en="what it would queue behind")
_REHEARSE = Words(ko="복제본에서 먼저 실행해 보세요.", en="Try it on a copy first.")
_CUT = Words(
    ko="지면상 생략한 {severity} 문장: {numbers}. 따로 보내면 자세히 보여 줍니다.",
    en="Left out for length, and rated {severity}: statements {numbers}. Send them apart to see more.",
)
_HARMLESS = Words(
    ko="기존 테이블의 읽기와 쓰기를 막지 않는 문장: {numbers}.",
    en="Statements that block no existing table: {numbers}.",
)


@dataclass(frozen=True, slots=True)
class Verdicts:
    server: str
    engine: Engine
    queue: Queue
    thresholds: Thresholds
    language: Language

    def events(self, changes: Sequence[Change]) -> list[Event]:
        findings, harmless = [], []
        gaps = [failure.gap(self.server, _THE_QUEUE, self.language) for failure in self.queue.failures]
        may_have_filled = False  # A table that the migration made
        for number, change in enumerate(changes, 1):
            shown = _STATEMENT.say(
                self.language, number=number, sql=shortened(mask_sql(change.sql, self.engine), 120)
            )
            if change.failure or any(hold.target.key for hold in change.holds):
                findings.append((number, self._finding(change, shown, may_have_filled)))
            elif not change.unknowns:
                harmless.append(str(number))
            if change.unknowns:
                may_have_filled = True
                why = self._joined([*dict.fromkeys(change.unknowns), *filter(None, [change.if_wrapped])])
                gaps.append(Gap(server=self.server, what=shown, why=why))
        findings.sort(key=lambda each: _SEVERITIES.index(each[1].severity))
        notes = [_HARMLESS.fill(numbers=", ".join(harmless))] if harmless else []
        for severity in _SEVERITIES:
            if cut := [str(number) for number, each in findings[_MAX_FINDINGS:] if each.severity == severity]:
                notes.append(_CUT.fill(severity=severity, numbers=", ".join(cut)))
        text = [Text(text=self._joined(notes))] if notes else []
        return [*(each for _, each in findings[:_MAX_FINDINGS]), *gaps, *text]

    def _finding(self, change: Change, shown: str, may_have_filled: bool) -> Finding:
        if change.failure:
            return Finding(
                server=self.server,
                kind="ddl_review",
                severity="warning",
                culprit=change.holds[0].target.name if change.holds else "",
                summary=_FAILS.say(self.language, why=change.failure),
                evidence=[shown],
                next_step=_MEND.say(self.language),
            )
        first, *others = [hold for hold in change.holds if hold.target.key]
        work = _OPEN_ENDED if change.is_open_ended else _WORK[change.work]
        if not (change.holds[0].target.key or change.also_reads or may_have_filled):
            work = _ON_NEW_TABLE
            change = replace(
                change, work=Work.CATALOGUE, algorithm="", safer=[], command=None, is_made_concurrent=False
            )
        ahead = self.queue.ahead_of(change)
        # On MySQL even an online change holds up the table while it waits for its moment alone.
        holds_up = self.engine == "mysql" or change.blocks > Blocks.NOTHING
        lasting = [each for each in ahead if self._is_lasting(each)]
        worked_on = [first.target] * (change.work > Work.CATALOGUE) + change.also_reads
        is_long = not all(map(self._is_small, worked_on))
        if is_long and change.if_wrapped:
            change = replace(change, cautions=[*change.cautions, change.if_wrapped])

        how = f"ALGORITHM={change.algorithm}" if change.algorithm else first.lock
        how = _METADATA.say(self.language) if how == "NONE" else how
        how += f", LOCK={first.lock}" if change.algorithm not in ("", "INSTANT") else ""
        summary = _SUMMARY.fill(how=how, work=work, blocks=_BLOCKS[change.blocks])
        evidence = [
            _size(first.target),
            *(
                _ALSO.fill(table=each.target.name, lock=_METADATA if self.engine == "mysql" else each.lock)
                for each in others
            ),
            *(_ALSO_READS.fill(size=_size(each)) for each in change.also_reads if each != first.target),
            *change.cautions,
            *map(_behind, ahead[:_MAX_SESSIONS]),
        ]
        if len(ahead) > _MAX_SESSIONS:
            evidence.append(_MORE.fill(count=len(ahead) - _MAX_SESSIONS))
        elif not ahead and not self.queue.failures:
            evidence.append(_CLEAR)
        steps = [_WAIT.fill(session=each["session"]) for each in lasting[:1]]
        steps += [_REHEARSE] if change.unknowns and not change.is_open_ended else dict.fromkeys(change.safer)
        steps += [_TIMEOUT] if holds_up and not (change.has_lock_timeout or change.is_made_concurrent) else []
        risks = [_PILE_UP] if holds_up else []
        if change.work == Work.REWRITE and is_long and first.target.size_bytes:
            risks.append(_DISK.fill(size=units.size(first.target.size_bytes)))

        severity: Severity = "info"
        if (is_long and change.blocks) or (lasting and holds_up):
            severity = "critical"
        elif change.cautions or change.unknowns or lasting or (is_long and change.work == Work.REWRITE):
            severity = "warning"
        return Finding(
            server=self.server,
            kind="ddl_review",
            severity=severity,
            culprit=first.target.name,
            summary=(_AT_LEAST.fill(summary=summary) if change.unknowns else summary).say(self.language),
            evidence=[shown, *(each.say(self.language) for each in evidence)],
            next_step=self._joined(steps or [_MIND if change.cautions else _AS_WRITTEN]),
            command=scrub_credentials(change.command) if change.command and not change.unknowns else None,
            risk=self._joined(risks) or None,
        )

    def _joined(self, sentences: Sequence[Words]) -> str:
        return " ".join(each.say(self.language) for each in sentences)

    def _is_small(self, table: Target) -> bool:
        """One of unknown size is not."""
        is_light = table.size_bytes is not None and table.size_bytes < _SMALL_BYTES
        return is_light and (table.rows or 0) < self.thresholds.table_rows

    def _is_lasting(self, holder: Record) -> bool:
        """One that this account cannot see into may be."""
        return not holder["seconds"] or float(holder["seconds"]) >= self.thresholds.lock_wait_seconds


def _size(table: Target) -> Words:
    rows = _NO_ROWS if table.rows is None else _ROWS.fill(rows=table.rows)
    size = _NO_SIZE if table.size_bytes is None else units.size(table.size_bytes)
    return _SIZE.fill(table=table.name, rows=rows, size=size)


def _behind(holder: Record) -> Words:
    age = units.duration(float(holder["seconds"])) if holder["seconds"] else Words.same("")

    def about(language: Language) -> str:
        facts = [
            holder["client"],
            holder["state"],
            age.say(language),
            holder["mode"],
            shortened(holder["statement"], 120),
        ]
        return ", ".join(filter(None, facts))

    return _BEHIND.fill(session=holder["session"], about=Words(ko=about("ko"), en=about("en")))
