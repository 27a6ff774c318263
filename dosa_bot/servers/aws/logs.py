"""A window's log entries, masked and grouped by fingerprint."""

import asyncio
import re
from collections import Counter
from datetime import timedelta
from functools import cache, partial

from dosa_bot.language import Words
from dosa_bot.servers.aws.inquiry import Inquiry
from dosa_bot.servers.aws.log_formats import Entry, Message, Slow
from dosa_bot.servers.aws.log_sources import MOST_BYTES, LogName, fetch_log, log_of
from dosa_bot.servers.aws.masks import mask_report, mask_statement
from dosa_bot.servers.aws.resources import Instance, Resource
from dosa_bot.servers.aws.tables import Listing, shorten
from dosa_bot.servers.series import number
from dosa_bot.units import duration, size

_MOST_GROUPS = 15
_MOST_ALERTS = 60
_GRAVE = ("PANIC", "FATAL", "ERROR", "SYSTEM")
_LIST = re.compile(r"\((?:\?|\$\d+)(?: ?, ?(?:\?|\$\d+|…))*\)(?:, …)?")
_VARYING = re.compile(r"\b\d[\da-fA-F/.:]*")

WHAT = Words(ko="{id}의 {log} 로그", en="the {log} log of {id}")
_PART = Words(
    ko="로그가 많아 일부(최대 {size})만 읽었습니다. 건수는 실제보다 적을 수 있습니다.",
    en="The log is long, so only part of it was read (at most {size}). Counts may be too low.",
)
_NARROW = Words(
    ko="기간을 좁혀 주세요. CloudWatch Logs로 내보내면 어느 시각이든 바로 읽습니다.",
    en="Narrow the window. Exported to CloudWatch Logs, any minute of it can be read.",
)
_UNREADABLE = Words(ko="로그의 형식을 알아보지 못했습니다.", en="The log's format was not recognised.")
_DEFAULT_FORMAT = Words(
    ko="기본 텍스트 형식(stderr, FILE)으로 기록하게 해 주세요.",
    en="Have it written in the default text format (stderr, FILE).",
)
_EMPTY = Words(
    ko="기록된 느린 쿼리가 없습니다. 느린 쿼리가 없었거나 로그가 꺼져 있습니다.",
    en="No slow statement was logged: either none was slow or the log is off.",
)
_SWITCH_ON = {
    "postgresql": Words(
        ko="파라미터 그룹의 log_min_duration_statement를 확인해 주세요.",
        en="Check log_min_duration_statement in the parameter group.",
    ),
    "mysql": Words(
        ko="파라미터 그룹의 slow_query_log, long_query_time, log_output=FILE을 확인해 주세요.",
        en="Check slow_query_log, long_query_time and log_output=FILE in the parameter group.",
    ),
}
_SLOW_TITLE = Words(
    ko="{name} 느린 쿼리, {span} (총 시간순)", en="Slow statements of {name}, {span}, by total time"
)
_SLOW_COLUMNS = Words(
    ko="횟수|합계|최대|최대 시각|락 대기|평균 검사 행|사용자|인스턴스|쿼리",
    en="count|total|longest|longest at|lock wait|mean rows examined|user|instance|statement",
)
_ERROR_TITLE = Words(ko="{name} 오류 로그, {span}", en="Error log of {name}, {span}")
_ERROR_COLUMNS = Words(
    ko="횟수|수준|처음|마지막|인스턴스|메시지|쿼리", en="count|level|first|last|instance|message|statement"
)
_ALERT_TITLE = Words(ko="{name} alert 로그, {span} (최신순)", en="Alert log of {name}, {span}, newest first")
_ALERT_COLUMNS = Words(ko="시각|인스턴스|내용", en="at|instance|text")

Logged = list[tuple[str, Entry]]  # With its instance's id


async def read_log(
    inquiry: Inquiry, resource: Resource, title: str, name: LogName, contains: str
) -> Listing | None:
    """`contains` is matched after masking. Before it, guessing at values would tell which ones exist."""
    log = log_of(resource, name)

    async def read(instance: Instance) -> Logged | None:
        what = WHAT.fill(id=instance.id, log=name)
        fetched = await inquiry.gaps.attempt(what, fetch_log(inquiry, resource, instance, log))
        if fetched is None:
            return None
        entries = await asyncio.to_thread(log.read, fetched.pieces)
        own = [(instance.id, each) for each in entries if _belongs(each, name, inquiry)]
        if not fetched.is_whole:
            inquiry.gaps.add(what, _PART.fill(size=size(MOST_BYTES)), _NARROW)
        # A slow log with no entries still has its banner, but no time of day.
        elif not entries and re.search(r"\d\d:\d\d:\d\d", "".join(fetched.pieces)):
            inquiry.gaps.add(what, _UNREADABLE, _DEFAULT_FORMAT)
            return None
        elif not own and name == "slow":
            inquiry.gaps.add(what, _EMPTY, _SWITCH_ON[resource.sql_engine or "mysql"])
            return None
        return own

    found = await asyncio.gather(*map(read, resource.instances))
    if all(each is None for each in found):
        return None
    logged = sorted((entry for each in found for entry in each or ()), key=lambda entry: entry[1].at)
    if name == "slow":
        heading, columns, group, most = _SLOW_TITLE, _SLOW_COLUMNS, _slow_rows, _MOST_GROUPS
    elif resource.sql_engine:
        heading, columns, group, most = _ERROR_TITLE, _ERROR_COLUMNS, _error_rows, _MOST_GROUPS
    else:
        heading, columns, group, most = _ALERT_TITLE, _ALERT_COLUMNS, _alert_rows, _MOST_ALERTS
    rows = await asyncio.to_thread(group, inquiry, resource, logged)
    matching = [row for row in rows if any(contains.casefold() in cell.casefold() for cell in row)]
    shown = [[shorten(cell, 1500) for cell in row] for row in matching]
    return Listing(heading.fill(name=title, span=inquiry.span), columns, shown, most)


def _belongs(entry: Entry, name: LogName, inquiry: Inquiry) -> bool:
    start, end = inquiry.window.start, inquiry.window.end
    if isinstance(entry, Slow):
        # Some engines stamp a statement's start and some its end.
        length = timedelta(seconds=entry.seconds)
        return name == "slow" and start - length <= entry.at <= end + length
    return name == "error" and entry.is_notable and start <= entry.at <= end


def _most_common(names: list[str]) -> str:
    return ", ".join(name for name, _ in Counter(filter(None, names)).most_common(3))


def _slow_rows(inquiry: Inquiry, resource: Resource, logged: Logged) -> list[list[str]]:
    groups: dict[str, list[tuple[str, Slow, str]]] = {}
    mask = cache(partial(mask_statement, resource=resource))
    for instance, entry in logged:
        if isinstance(entry, Slow):
            sql = mask(entry.sql)
            groups.setdefault(_LIST.sub("(?)", sql).lower(), []).append((instance, entry, sql))

    def row(group: list[tuple[str, Slow, str]]) -> list[str]:
        entries = [entry for _, entry, _ in group]
        _, longest, sql = max(group, key=lambda each: each[1].seconds)
        is_mysql = longest.rows_examined is not None
        return [
            str(len(group)),
            duration(sum(each.seconds for each in entries)).en,
            f"{number(longest.seconds)}s",
            inquiry.clock(longest.at),
            duration(sum(each.lock_seconds or 0 for each in entries)).en if is_mysql else "",
            number(round(sum(each.rows_examined or 0 for each in entries) / len(group))) if is_mysql else "",
            _most_common([each.user for each in entries]),
            _most_common([instance for instance, _, _ in group]),
            sql,
        ]

    return list(map(row, sorted(groups.values(), key=lambda group: -sum(each[1].seconds for each in group))))


def _error_rows(inquiry: Inquiry, resource: Resource, logged: Logged) -> list[list[str]]:
    groups: dict[tuple[str, str], list[tuple[str, Message, str]]] = {}
    mask = cache(partial(mask_report, resource=resource))
    for instance, entry in logged:
        if isinstance(entry, Message):
            text = mask(entry.text)
            groups.setdefault((entry.level, _VARYING.sub("0", text)), []).append((instance, entry, text))

    def row(group: list[tuple[str, Message, str]]) -> list[str]:
        first, (_, last, text) = group[0][1], group[-1]
        instances = _most_common([instance for instance, _, _ in group])
        when = inquiry.clock(first.at), inquiry.clock(last.at)
        return [str(len(group)), last.level, *when, instances, text, mask_statement(last.sql, resource)]

    def rank(group: list[tuple[str, Message, str]]) -> tuple[bool, bool, int]:
        # One crash matters more than a thousand duplicate keys.
        _, entry, text = group[0]
        is_crash = entry.level == "PANIC" or "by signal" in text or "got signal" in text
        return not is_crash, entry.level not in _GRAVE, -len(group)

    return list(map(row, sorted(groups.values(), key=rank)))


def _alert_rows(inquiry: Inquiry, resource: Resource, logged: Logged) -> list[list[str]]:
    return [
        [inquiry.clock(entry.at), instance, mask_report(entry.text, resource)]
        for instance, entry in reversed(logged)
        if isinstance(entry, Message)
    ]
