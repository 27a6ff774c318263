"""Words one diagnosis: findings, then gaps, then what was seen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from dosa_bot.events import Checked, Event
from dosa_bot.language import Language, Words
from dosa_bot.servers.perf.diagnosis.causes import Cause, first_few
from dosa_bot.servers.perf.diagnosis.probes import Blindness
from dosa_bot.servers.perf.diagnosis.rules.locks import pileups
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.servers.perf.failures import DatabaseFailure
from dosa_bot.units import duration

_THE_SERVER = Words(ko="데이터베이스 상태", en="the database's state")
_UNREACHED = Words(
    ko="확인하지 못해서 상태를 알 수 없습니다.", en="Dosa could not check it, so its state is unknown."
)
_NOTHING_FOUND = Words(ko="문제를 찾지 못했습니다.", en="No problem found.")
_NOTHING_URGENT = Words(ko="급한 문제는 찾지 못했습니다.", en="Nothing urgent found.")
_PARTLY_SEEN = Words(
    ko="일부는 확인하지 못해서, 보이지 않는 문제가 있을 수 있습니다.",
    en="Dosa could not check everything, so there may be trouble that it does not see.",
)
_SEEN = Words(
    ko="{release}, 세션 {count:,}개(실행 중 {active:,}, 락 대기 {waiting:,}).",
    en="{release}; sessions: {count:,}, active: {active:,}, waiting for a lock: {waiting:,}.",
)
_BRIEF_WAITS = Words(
    ko="{root} 뒤의 대기는 아직 {wait}입니다.", en="The wait behind {root} is only {wait} so far."
)
_ONE_DATABASE = Words(
    ko="테이블 점검은 {database} 데이터베이스만 했습니다.",
    en="Tables were checked in database {database} only.",
)
_SOME_TABLES = Words(
    ko="테이블은 {total:,}개 중 가장 바쁘고 큰 {count:,}개를 봤습니다.",
    en="Of {total:,} tables, the {count:,} busiest and largest were checked.",
)
_NO_TABLES = Words(ko="테이블 점검은 라이터에서 합니다.", en="Its tables are checked on its writer.")
_UNESTIMATED = Words(
    ko="컬럼 통계를 읽을 수 없는 테이블({tables})은 빈 공간을 추정하지 않았습니다.",
    en="Wasted space was not estimated where column statistics cannot be read: {tables}.",
)
_SOME_KEYS = Words(
    ko="정수 키는 {total:,}개 중 {count:,}개를 봤습니다.",
    en="Of {total:,} integer keys, the {count:,} busiest were checked.",
)
_OLD_DEADLOCKS = Words(
    ko="누적 데드락 {count:,}건은 언제 났는지 알 수 없습니다.",
    en="Deadlocks counted at unknown times: {count:,}.",
)
_ALSO_NOTED = Words(ko="참고:", en="Also noted:")
_MOST_NOTED = 3


def unreached(
    server: str, causes: Sequence[Cause], failure: DatabaseFailure, language: Language
) -> list[Event]:
    return [
        *(cause.finding(server, language) for cause in causes),
        failure.gap(server, _THE_SERVER, language),
        Checked(server=server, answered=False, summary=_UNREACHED.say(language)),
    ]


def verdict(
    snapshot: Snapshot, causes: Sequence[Cause], blind: Sequence[Blindness], language: Language
) -> list[Event]:
    server = snapshot.server.name
    # In an emergency, housekeeping gets a mention and no more.
    is_emergency = any(cause.severity == "critical" for cause in causes)
    noted = [cause for cause in causes if is_emergency and cause.severity == "info"]
    sentences = [*_opening(causes, blind), *_seen(snapshot, causes)]
    sentences += [_ALSO_NOTED] * bool(noted) + [cause.summary for cause in noted[:_MOST_NOTED]]
    return [
        *(cause.finding(server, language) for cause in causes if cause not in noted),
        *gaps(server, blind, language),
        Checked(server=server, answered=True, summary=" ".join(each.say(language) for each in sentences)),
    ]


def gaps(server: str, blind: Iterable[Blindness], language: Language) -> list[Event]:
    """One cause is one gap, however many checks it stopped."""
    by_cause: dict[str, list[Blindness]] = defaultdict(list)
    for each in blind:
        by_cause[str(each.failure)].append(each)
    return [
        group[0].failure.gap(
            server, Words.same(", ".join(dict.fromkeys(each.what.say(language) for each in group))), language
        )
        for group in by_cause.values()
    ]


def _opening(causes: Sequence[Cause], blind: Sequence[Blindness]) -> list[Words]:
    if blind:
        return [_PARTLY_SEEN]
    if any(cause.severity != "info" for cause in causes):
        return []
    return [_NOTHING_URGENT if causes else _NOTHING_FOUND]


def _seen(snapshot: Snapshot, causes: Sequence[Cause]) -> list[Words]:
    activity, workload, keys = snapshot.activity, snapshot.workload, snapshot.catalogue.keys
    sentences = []
    if "sessions" not in activity.blind:
        active = sum(each.state == "active" for each in activity.clients)
        sentences.append(
            _SEEN.fill(
                release=activity.release,
                count=len(activity.clients),
                active=active,
                waiting=len(activity.waits),
            )
        )
    if any(cause.severity == "critical" for cause in causes):
        return sentences
    for pileup in pileups(activity)[:1]:
        is_told = any(cause.kind == "hot_row" for cause in causes)
        if pileup.longest_seconds < snapshot.limits.lock_wait_seconds and not is_told:
            sentences.append(_BRIEF_WAITS.fill(root=pileup.root.label, wait=duration(pileup.longest_seconds)))
    if activity.server.is_standby or snapshot.server.writer:
        sentences.append(_NO_TABLES)
    elif activity.server.other_databases:
        sentences.append(_ONE_DATABASE.fill(database=activity.server.database))
    if examined := snapshot.catalogue.examined_tables:
        sentences.append(_SOME_TABLES.fill(count=examined[0], total=examined[1]))
    # The monitoring tier reads no column statistics by design, so this is a bound and not a gap.
    if unestimated := [each.label for each in snapshot.catalogue.spaces if each.needed_bytes is None]:
        sentences.append(_UNESTIMATED.fill(tables=first_few(unestimated, 2)))
    if keys and keys[0].total > len(keys):
        sentences.append(_SOME_KEYS.fill(count=len(keys), total=keys[0].total))
    if workload.counters.deadlocks and not any(cause.kind == "deadlock" for cause in causes):
        sentences.append(_OLD_DEADLOCKS.fill(count=workload.counters.deadlocks))
    return sentences
