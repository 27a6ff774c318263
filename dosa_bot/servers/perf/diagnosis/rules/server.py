"""role_changed, recent_restart and risky_setting."""

from collections.abc import Iterator

from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.causes import ONLY_READS, Cause, others
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.units import duration

_CORRUPTS = Words(
    ko="정전이나 OS 장애 때 데이터가 손상될 수 있습니다",
    en="a power cut or a crash of the host can corrupt the data",
)
_LOSES_COMMITS = Words(ko="장애 때 최근 커밋을 잃을 수 있습니다", en="a crash can lose the latest commits")
_NO_VACUUM = Words(
    ko="데드 튜플이 정리되지 않고 통계도 낡아 갑니다", en="dead rows pile up and statistics go stale"
)
_HIDES_DAMAGE = Words(ko="손상된 페이지를 그냥 넘어갑니다", en="damaged pages are passed over")
_SPLITS_BINLOG = Words(
    ko="장애 때 바이너리 로그와 데이터가 어긋날 수 있습니다",
    en="a crash can leave the binary log behind the data",
)
# Worst first: each setting's safe values, and what any other one risks.
_SAFE = {
    "fsync": (("on",), _CORRUPTS),
    "innodb_force_recovery": (("0",), _HIDES_DAMAGE),
    "zero_damaged_pages": (("off",), _HIDES_DAMAGE),
    "ignore_checksum_failure": (("off",), _HIDES_DAMAGE),
    "full_page_writes": (("on",), _CORRUPTS),
    "innodb_doublewrite": (("ON", "DETECT_AND_RECOVER", "fast"), _CORRUPTS),
    "autovacuum": (("on",), _NO_VACUUM),
    "track_counts": (("on",), _NO_VACUUM),
    "innodb_flush_log_at_trx_commit": (("1", "3"), _LOSES_COMMITS),
    "synchronous_commit": (("on", "local", "remote_write", "remote_apply"), _LOSES_COMMITS),
    "sync_binlog": (("1",), _SPLITS_BINLOG),
}
_NOT_AURORAS_CONCERN = ("full_page_writes", "innodb_doublewrite", "sync_binlog")

_RISKY = Words(ko="{name} 설정이 {value} 상태라서 {harm}.", en="{name} is {value}, so {harm}.")
_SAFE_VALUE = Words(ko="안전한 값은 {value}입니다.", en="The safe value is {value}.")
_RESTORE = Words(
    ko="일부러 바꾼 것이 아니라면 안전한 값({value})으로 되돌리세요.",
    en="Unless it was chosen on purpose, set it back to {value}.",
)
_COSTS_IO = Words(ko="I/O가 늘어 쓰기가 느려질 수 있습니다.", en="That adds I/O, and writes may slow down.")
_READ_ONLY = Words(
    ko="{name} 서버는 라이터로 등록되어 있는데 지금 읽기 전용입니다.",
    en="{name} is listed as a writer, but is read-only now.",
)
_WRITABLE = Words(
    ko="{name} 서버는 리더로 등록되어 있는데, 복제 없이 쓰기를 받고 있습니다.",
    en="{name} is listed as a reader, but replicates nothing and accepts writes.",
)
_IN_RECOVERY = Words(
    ko="스탠바이로 동작 중입니다(pg_is_in_recovery).", en="It is running as a standby (pg_is_in_recovery)."
)
_SWITCHED = Words(ko="{setting} 설정이 켜져 있습니다.", en="{setting} is on.")
_NO_SOURCE = Words(ko="설정된 복제 소스가 없습니다.", en="It has no replication source.")
_FAILOVER = Words(
    ko="페일오버가 있었는지, 애플리케이션이 새 라이터를 보는지 확인하세요. 원래 그런 서버라면 dosa.yaml을 고치세요.",
    en="Check for a failover, and that applications use the new writer. If this is its role, correct dosa.yaml.",
)
_SPLIT_BRAIN = Words(
    ko="다른 라이터가 있는데 쓰기를 열면 두 서버의 데이터가 갈라집니다.",
    en="With two servers taking writes, their data diverges.",
)
_RESTARTED = Words(ko="{name} 서버가 {ago} 전에 시작되었습니다.", en="{name} started {ago} ago.")
_COLD = Words(
    ko="캐시가 비어 있어 한동안 느릴 수 있습니다.", en="Its caches are cold, so it may be slow for a while."
)
_WHY_RESTART = Words(
    ko="계획된 재시작이 아니라면 에러 로그에서 크래시, 메모리 부족, 페일오버를 찾으세요.",
    en="If that was not planned, look in its error log for a crash, an out-of-memory kill or a failover.",
)


def server_causes(snapshot: Snapshot) -> Iterator[Cause]:
    yield from _role_changed(snapshot)
    yield from _risky_setting(snapshot)
    name, uptime = snapshot.server.name, snapshot.activity.server.uptime_seconds
    if uptime is not None and uptime < snapshot.limits.restart_seconds:
        yield Cause(
            kind="recent_restart",
            severity="info",
            culprit=name,
            summary=_RESTARTED.fill(name=name, ago=duration(uptime)),
            evidence=[_COLD],
            next_step=_WHY_RESTART,
            risk=ONLY_READS,
        )


def _role_changed(snapshot: Snapshot) -> Iterator[Cause]:
    state, name = snapshot.activity.server, snapshot.server.name
    takes_writes = not (state.is_standby or state.is_read_only)
    if snapshot.server.writer is None and not takes_writes:
        setting = "default_transaction_read_only" if snapshot.engine == "postgresql" else "read_only"
        summary, evidence = _READ_ONLY, _IN_RECOVERY if state.is_standby else _SWITCHED.fill(setting=setting)
    elif (
        snapshot.server.writer
        and takes_writes
        and state.uptime_seconds is not None
        and snapshot.replication.appliers == []
    ):
        summary, evidence = _WRITABLE, _NO_SOURCE
    else:
        return
    yield Cause(
        kind="role_changed",
        severity="critical",
        culprit=name,
        summary=summary.fill(name=name),
        evidence=[evidence],
        next_step=_FAILOVER,
        risk=_SPLIT_BRAIN,
    )


def _risky_setting(snapshot: Snapshot) -> Iterator[Cause]:
    settings, release = snapshot.catalogue.settings, snapshot.activity.release
    ignored = {*_NOT_AURORAS_CONCERN} if release.is_aurora else set()
    # MariaDB ships with sync_binlog off: that is nobody's change to be told about at night.
    if settings.get("log_bin") != "ON" or release.flavor == "mariadb":
        ignored.add("sync_binlog")
    risky = [
        name
        for name, (safe, _) in _SAFE.items()
        if name not in ignored and settings.get(name, safe[0]) not in safe
    ]
    if risky:
        name, *rest = risky
        safe, harm = _SAFE[name]
        yield Cause(
            kind="risky_setting",
            # A reader can be rebuilt, and often trades durability for speed.
            severity="info" if snapshot.server.writer else "warning",
            culprit=name,
            summary=_RISKY.fill(name=name, value=settings[name], harm=harm),
            evidence=[
                _SAFE_VALUE.fill(value=safe[0]),
                *others([f"{each} = {settings[each]}" for each in rest]),
            ],
            next_step=_RESTORE.fill(value=safe[0]),
            risk=_COSTS_IO,
        )
