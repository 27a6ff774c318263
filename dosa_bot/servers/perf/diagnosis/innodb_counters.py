"""Counters and the last deadlock, from SHOW ENGINE INNODB STATUS."""

import re
from datetime import datetime

from dosa_bot.servers.perf.diagnosis.workload import Counters, Deadlock
from dosa_bot.servers.perf.innodb_status import sections

_TIME = re.compile(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", re.MULTILINE)


def read_counters(status: str, settings: dict[str, str], at_seconds: float) -> Counters:
    parts = sections(status)

    def figure(section: str, label: str) -> int:
        found = re.search(rf"^{label} +(\d+)", parts.get(section, ""), re.MULTILINE)
        return int(found[1]) if found else 0

    position = figure("LOG", "Log sequence number")
    files = int(settings.get("innodb_log_file_size", 0)) * int(settings.get("innodb_log_files_in_group", 1))
    return Counters(
        at_seconds=at_seconds,
        written_bytes=position or None,
        log_bytes=figure("LOG", "Log capacity") or int(settings.get("innodb_redo_log_capacity", files)),
        unflushed_bytes=position - figure("LOG", "Last checkpoint at"),
        history_length=figure("TRANSACTIONS", "History list length"),
        last_deadlock=_deadlock(status, parts.get("LATEST DETECTED DEADLOCK", "")),
    )


def _deadlock(status: str, section: str) -> Deadlock | None:
    now, then = _TIME.search(status), _TIME.search(section)
    if not (now and then):
        return None
    table = re.search(r" table `((?:[^`]|``)+)`\.`((?:[^`]|``)+)`", section)
    victim = re.search(r"WE ROLL BACK TRANSACTION \((\d+)\)", section)
    return Deadlock(
        # Both are in the server's own zone.
        seconds_ago=(datetime.fromisoformat(now[0]) - datetime.fromisoformat(then[0])).total_seconds(),
        table=table and f"{table[1]}.{table[2]}",
        statements=re.findall(r"thread id .*\n(?!\*\*\*)(.+)", section),
        victim=victim and int(victim[1]),
    )
