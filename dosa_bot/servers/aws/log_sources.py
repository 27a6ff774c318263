"""Fetches an instance's log: from CloudWatch Logs where it is exported, or else from its own files."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from dosa_bot.language import Words
from dosa_bot.servers.aws import log_formats
from dosa_bot.servers.aws.api import Record
from dosa_bot.servers.aws.failures import Unseen
from dosa_bot.servers.aws.inquiry import Inquiry
from dosa_bot.servers.aws.log_formats import Entry
from dosa_bot.servers.aws.resources import Instance, Resource

LogName = Literal["slow", "error"]

# A download loads the instance, which may be in trouble already.
MOST_BYTES = 4 * 1024**2
_MOST_CALLS = 12
_TRUNCATED = "[Your log message was truncated]"
_POSTGRESQL_ERRORS = " ".join(
    f'?"{each}"' for each in ("ERROR:", "FATAL:", "PANIC:", "WARNING:", "STATEMENT:", *log_formats.NOTABLE)
)

_UNSUPPORTED = Words(
    ko="{engine} 엔진의 이 로그는 읽을 수 없습니다.", en="Dosa cannot read this log of {engine}."
)
_SUPPORTED = Words(
    ko="MySQL·MariaDB·PostgreSQL의 slow와 error 로그, Oracle의 error(alert) 로그를 읽습니다.",
    en="It reads the slow and error logs of MySQL, MariaDB and PostgreSQL, and Oracle's error (alert) log.",
)
_NO_FILES = Words(
    ko="이 기간의 로그 파일이 인스턴스에 없습니다.", en="The instance has no log file for this window."
)
_EXPORT = Words(
    ko="로그가 켜져 있는지 확인하고, 오래 보관하려면 CloudWatch Logs로 내보내세요.",
    en="Check that the log is on, and export it to CloudWatch Logs to keep it longer.",
)


@dataclass(frozen=True, slots=True)
class Log:
    export: str
    file_name: str
    read: Callable[[Iterable[str]], list[Entry]]
    pattern: str | None = None


_LOGS: dict[tuple[str, LogName], Log] = {
    ("postgresql", "slow"): Log("postgresql", "postgres", log_formats.read_postgresql, '"duration:"'),
    ("postgresql", "error"): Log("postgresql", "postgres", log_formats.read_postgresql, _POSTGRESQL_ERRORS),
    ("mysql", "slow"): Log("slowquery", "slowquery", log_formats.read_mysql_slow),
    ("mysql", "error"): Log("error", "mysql-error", log_formats.read_mysql_errors),
    ("oracle", "error"): Log("alert", "alert_", log_formats.read_oracle_alerts),
}


@dataclass(frozen=True, slots=True)
class Fetched:
    pieces: list[str]  # Oldest first. Each is unbroken text.
    is_whole: bool


def log_of(resource: Resource, name: LogName) -> Log:
    log = _LOGS.get((resource.sql_engine or resource.engine.partition("-")[0], name))
    if log is None:
        raise Unseen(_UNSUPPORTED.fill(engine=resource.engine), _SUPPORTED)
    return log


async def fetch_log(inquiry: Inquiry, resource: Resource, instance: Instance, log: Log) -> Fetched:
    fetch = _from_cloudwatch if log.export in instance.exported_logs else _from_files
    return await fetch(inquiry, resource, instance, log)


async def _from_cloudwatch(inquiry: Inquiry, resource: Resource, instance: Instance, log: Log) -> Fetched:
    owner = f"cluster/{resource.id}" if resource.is_cluster else f"instance/{instance.id}"
    pages = inquiry.api.pages(
        resource.account,
        "logs",
        "FilterLogEvents",
        logGroupName=f"/aws/rds/{owner}/{log.export}",
        logStreamNamePrefix=instance.id,
        startTime=int(inquiry.window.start.timestamp() * 1000),
        endTime=int(inquiry.window.end.timestamp() * 1000),
        startFromHead=False,
        **({"filterPattern": log.pattern} if log.pattern else {}),
    )
    events: list[Record] = []
    calls, room, has_more = 0, MOST_BYTES, False
    async for page in pages:
        # The prefix `order-1` also matches `order-10`.
        events += [each for each in page["events"] if each["logStreamName"].partition(".")[0] == instance.id]
        calls, room = calls + 1, room - sum(len(each["message"]) for each in page["events"])
        has_more = bool(page.get("nextToken"))
        if calls == _MOST_CALLS or room <= 0:
            break
    events.sort(key=lambda each: (each["timestamp"], each.get("eventId", "")))
    return Fetched([each["message"] + "\n" for each in events], is_whole=not has_more)


async def _from_files(inquiry: Inquiry, resource: Resource, instance: Instance, log: Log) -> Fetched:
    start, end = (int(moment.timestamp() * 1000) for moment in (inquiry.window.start, inquiry.window.end))
    listed = await inquiry.api.items(
        resource.account,
        "rds",
        "DescribeDBLogFiles",
        "DescribeDBLogFiles",
        DBInstanceIdentifier=instance.id,
        FilenameContains=log.file_name,
    )
    texts = [each for each in listed if not each["LogFileName"].endswith((".csv", ".json", ".xml", ".gz"))]
    # With nothing left from before its end, the window's files may have been rotated away.
    oldest = min((each["LastWritten"] for each in texts), default=None)
    if oldest is None or oldest - end > 86_400_000:
        raise Unseen(_NO_FILES, _EXPORT)
    pieces: list[str] = []
    calls, room, is_whole = 0, MOST_BYTES, True
    for file in _files_between(texts, start, end):
        if calls >= _MOST_CALLS or room <= 0:
            return Fetched(pieces, is_whole=False)
        # A file cannot be entered in the middle. With no marker, AWS sends its tail.
        wants_tail = file["Size"] > room and file["LastWritten"] <= end + 300_000
        marker, text = None if wants_tail else "0", ""
        while True:
            portion = await inquiry.api.call(
                resource.account,
                "rds",
                "DownloadDBLogFilePortion",
                DBInstanceIdentifier=instance.id,
                LogFileName=file["LogFileName"],
                **({"Marker": marker} if marker else {}),
            )
            data, marker = portion.get("LogFileData") or "", portion.get("Marker")
            calls, room, text = calls + 1, room - len(data), text + data
            has_more = wants_tail or bool(portion.get("AdditionalDataPending"))
            if wants_tail or not has_more or calls >= _MOST_CALLS or room <= 0:
                break
        is_whole = is_whole and not has_more
        pieces[:0] = text.split(_TRUNCATED)
    return Fetched(pieces, is_whole)


def _files_between(files: list[Record], start: int, end: int) -> list[Record]:
    """Newest first. A file covers the time from its predecessor's last write to its own."""

    def series_of(file: Record) -> str:
        return re.sub(r"\.log.*", "", file["LogFileName"])

    chosen = []
    ordered = sorted(
        (each for each in files if each["Size"]), key=lambda each: (series_of(each), each["LastWritten"])
    )
    for _, rotated in groupby(ordered, series_of):
        for file in rotated:
            if file["LastWritten"] >= start:
                chosen.append(file)
            if file["LastWritten"] > end:
                break
    return sorted(chosen, key=lambda each: -each["LastWritten"])
