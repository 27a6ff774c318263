"""`/dosa handoff`: what the next person on call needs to know."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.errors import DosaError
from dosa_bot.events import VERDICT_NAMES, Error, Event, Gap, Route, Table, Text, Window
from dosa_bot.language import Words
from dosa_bot.store.audit import AuditEntry, AuditLog
from dosa_bot.store.episodes import KEPT_FOR, Episode, Logbook
from dosa_bot.store.failover import REDIS_FAILURES
from dosa_bot.units import duration
from dosa_bot.when import find_duration, find_window

_SHIFT = timedelta(hours=24)
_AUDIT_PAGE = 200
_MOST_ROWS = 50

_SUMMARY = Words(
    ko="**진행 중 {open}건**, 끝난 알람 {over}건, 승인된 변경 {changes}건입니다.",
    en="**Still open: {open}.** Episodes over: {over}. Approved changes: {changes}.",
)
_OPEN = Words(ko="진행 중인 알람", en="Still open")
_OVER = Words(ko="끝난 알람 (서버별)", en="Over, by server")
_EPISODE_COLUMNS = Words(ko="서버|시작|상태|알람|판단", en="server|from|state|alert|verdict")
_FIRING = Words(ko="{length}째 발생 중", en="firing for {length}")
_NO_DATA = Words(ko="{length}째 데이터 없음", en="no data for {length}")
_RECOVERED = Words(ko="{length} 만에 복구", en="recovered after {length}")
_LAPSED = Words(ko="복구 알림 없음", en="no recovery was heard of")
_REPEATS = Words(ko="{title} (알람 {count}건)", en="{title} ({count} alerts)")
_CHANGES = Words(ko="승인된 변경", en="Approved changes")
_CHANGE_COLUMNS = Words(ko="시각|변경|승인|결과", en="at|change|approved by|result")
_RESULTS = {
    "approved": Words(ko="실행 중", en="under way"),
    "done": Words(ko="완료", en="done"),
    "failed": Words(ko="실패", en="failed"),
    "unknown": Words(ko="결과 불명", en="outcome unknown"),
}
_LEFT_OUT = Words(ko="{count}건 생략: {servers}", en="{count} more, on {servers}")
_RECORD = Words(ko="알람과 변경 기록", en="episodes and changes")
_REDIS_AWAY = Words(ko="Redis에 연결할 수 없습니다.", en="Redis cannot be reached.")
_NO_REDIS = Words(
    ko="REDIS_URL이 없어, 이 프로세스가 시작된 뒤에 직접 본 것만 나옵니다.",
    en="REDIS_URL is not set, so this is only what this process has seen since it started.",
)
_EXPIRED = Words(ko="알람 기록은 7일만 보관합니다.", en="Episodes are kept for seven days only.")
_MUTES = Words(ko="꺼 둔 알람", en="the mutes")


class SinceWhen(DosaError):
    ko = "언제부터인지 알 수 없습니다. 예: handoff 12h, handoff 어제 18시"
    en = "I cannot tell since when. Write it like: handoff 12h, or handoff yesterday 6pm"


@dataclass(frozen=True, slots=True)
class _Change:
    approved: AuditEntry
    step: str


async def hand_off(inquiry: Inquiry, since: str | None) -> None:
    now, logbook = inquiry.asked_at, inquiry.logbook
    start = _start(since, now.astimezone(inquiry.inventory.timezone))
    inquiry.emit(
        Route(servers=[], window=Window(start=start, end=now), intent="look_up", language=inquiry.language)
    )
    async with asyncio.TaskGroup() as group:
        mutes = group.create_task(_mutes(inquiry))
        try:
            record = await _record(inquiry, logbook, start)
        except REDIS_FAILURES:
            record = [Gap(what=inquiry.say(_RECORD), why=inquiry.say(_REDIS_AWAY))]
        for event in record:
            inquiry.emit(event)
    for event in mutes.result():
        inquiry.emit(event)


def _start(since: str | None, now: datetime) -> datetime:
    if not since:
        return now - _SHIFT
    if window := find_window(since, now):
        return window.start
    if length := find_duration(since):
        return now - length
    raise SinceWhen


async def _mutes(inquiry: Inquiry) -> list[Event]:
    if not inquiry.tools.has("datadog"):
        return []
    outcome = await inquiry.tools.call("list_downtimes", {}, lambda _: None, via="datadog")
    return [
        Gap(what=inquiry.say(_MUTES), why=event.message) if isinstance(event, Error) else event
        for event in outcome.events
    ]


async def _record(inquiry: Inquiry, logbook: Logbook | None, start: datetime) -> list[Event]:
    if logbook is None:
        return [Gap(what=inquiry.say(_RECORD), why=inquiry.say(_REDIS_AWAY))]
    now, episodes = inquiry.asked_at, await logbook.episodes.of(inquiry.inventory.entries)
    changes = await _changes(inquiry, logbook.audit, start)
    last_of = {(each.server, monitor): each.id for each in episodes for monitor in each.monitors}

    def may_be_firing(episode: Episode) -> bool:
        """Silence is no recovery. From a sender that always tells of one, it means that the alert stands."""
        return episode.closed_at is None and any(
            last_of[episode.server, key] == episode.id
            and monitor.state != "recovered"
            and (episode.heard_at >= start or episode.is_open(now) or monitor.tells_of_its_end)
            for key, monitor in episode.monitors.items()
        )

    still_open = sorted(filter(may_be_firing, episodes), key=lambda each: each.verdict != "act_now")
    over = [each for each in episodes if each.heard_at >= start and not may_be_firing(each)]
    inquiry.tools.touched.update(each.server for each in (*still_open, *over))
    inquiry.tools.touched.update(name for each in changes for name in each.approved.servers)
    events: list[Event] = [
        Text(text=inquiry.say(_SUMMARY, open=len(still_open), over=len(over), changes=len(changes)))
    ]
    events += [_episodes(inquiry, title, own) for title, own in ((_OPEN, still_open), (_OVER, over)) if own]
    events += [_changes_table(inquiry, changes)] if changes else []
    limits = [_NO_REDIS] * (not logbook.is_shared) + [_EXPIRED] * (now - start > KEPT_FOR)
    return events + [Gap(what=inquiry.say(_RECORD), why=inquiry.say(why)) for why in limits]


async def _changes(inquiry: Inquiry, audit: AuditLog, start: datetime) -> list[_Change]:
    """Newest first. One that touched a hidden server is left out whole."""
    entries: list[AuditEntry] = []
    while not entries or entries[-1].at >= start:
        if not (page := await audit.recent(_AUDIT_PAGE, entries[-1].id if entries else None)):
            break
        entries += page
    last_steps = {each.approval: each.step for each in reversed(entries) if each.step in _RESULTS}
    return [
        _Change(each, last_steps[each.approval])
        for each in entries
        if each.step == "approved"
        and each.at >= start
        and inquiry.tools.may_know_of(each.servers, each.channel)
    ]


def _episodes(inquiry: Inquiry, title: Words, episodes: list[Episode]) -> Table:
    rows: list[list[str | None]] = [
        [
            each.server,
            _clock(inquiry, each.opened_at),
            inquiry.say(_state(each, inquiry.asked_at)),
            inquiry.say(_REPEATS, title=each.title, count=each.alert_count)
            if each.alert_count > 1
            else each.title,
            f"{inquiry.say(VERDICT_NAMES[each.verdict])}: {each.summary}" if each.verdict else "",
        ]
        for each in episodes[:_MOST_ROWS]
    ]
    return _table(inquiry, title, _EPISODE_COLUMNS, rows, [each.server for each in episodes[_MOST_ROWS:]])


def _state(episode: Episode, now: datetime) -> Words:
    length = duration(int(((episode.closed_at or now) - episode.opened_at).total_seconds()))
    if episode.closed_at:
        return _RECOVERED.fill(length=length)
    if not episode.is_open(now):
        return _LAPSED
    is_firing = any(each.state == "firing" for each in episode.monitors.values())
    return (_FIRING if is_firing else _NO_DATA).fill(length=length)


def _changes_table(inquiry: Inquiry, changes: list[_Change]) -> Table:
    rows: list[list[str | None]] = [
        [
            _clock(inquiry, each.approved.at),
            inquiry.say(each.approved.title),
            each.approved.user_name or each.approved.user,
            inquiry.say(_RESULTS[each.step]),
        ]
        for each in changes[:_MOST_ROWS]
    ]
    left_out = [next(iter(each.approved.servers), "-") for each in changes[_MOST_ROWS:]]
    return _table(inquiry, _CHANGES, _CHANGE_COLUMNS, rows, left_out)


def _table(
    inquiry: Inquiry, title: Words, columns: Words, rows: list[list[str | None]], left_out: list[str]
) -> Table:
    servers = ", ".join(f"{name} ({count})" for name, count in Counter(left_out).most_common(10))
    notice = inquiry.say(_LEFT_OUT, count=len(left_out), servers=servers) if left_out else None
    return Table(title=inquiry.say(title), columns=inquiry.say(columns).split("|"), rows=rows, notice=notice)


def _clock(inquiry: Inquiry, at: datetime) -> str:
    return f"{at.astimezone(inquiry.inventory.timezone):%m-%d %H:%M}"
