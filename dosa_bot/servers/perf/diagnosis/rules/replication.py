"""replication_broken, replication_lag and inactive_slot."""

from collections.abc import Iterator

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.causes import ONLY_READS, Cause, others
from dosa_bot.servers.perf.diagnosis.replication import Applier, Replica, Slot
from dosa_bot.servers.perf.diagnosis.sessions import shorten
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.servers.perf.quoting import literal
from dosa_bot.units import duration, size

DROP_SLOT_RISK = Words(
    ko="지우면 그 소비자는 이어 받지 못하고 처음부터 다시 동기화해야 합니다.",
    en="Once it is dropped, its consumer cannot resume and must be set up afresh.",
)
_BROKEN = Words(
    ko="{name}의 복제가 멈춰서 데이터가 점점 낡아 갑니다.",
    en="Replication into {name} has stopped, so its data is going stale.",
)
_NOT_RECEIVING = Words(
    ko="소스에서 변경을 받지 못하고 있습니다.", en="It is receiving nothing from its source."
)
_NOT_APPLYING = Words(ko="변경을 적용하는 스레드가 멈춰 있습니다.", en="Its applier is not running.")
_ERROR = Words(ko="오류: {error}", en="Error: {error}")
_NO_ERROR = {
    "postgresql": Words(
        ko="원인은 이 서버의 로그에만 남습니다.", en="The reason is only in this server's log."
    ),
    "mysql": Words(
        ko="기록된 오류는 없습니다. 누군가 멈췄을 수 있습니다.",
        en="No error is recorded: somebody may have stopped it.",
    ),
}
_DISABLED = Words(
    ko="구독이 비활성화되어 있습니다. 누군가 껐거나, 오류가 나서 스스로 멈춘 것입니다.",
    en="The subscription is disabled, by hand or after an error.",
)
_START_OR_REMOVE = Words(
    ko="멈춘 이유를 확인한 뒤 다시 시작하세요. 더 쓰지 않는 복제라면 설정을 지우세요.",
    en="Find out why it was stopped, then start it again, or remove it if it is no longer wanted.",
)
_MEND_FIRST = Words(
    ko="소스가 살아 있고 접속되는지 확인하고, 오류의 원인을 고친 뒤 복제를 다시 시작하세요.",
    en="Check that the source is up and reachable, mend what the error names, then start replication again.",
)
_NO_SKIPPING = Words(
    ko="실패한 트랜잭션을 건너뛰면 소스와 데이터가 어긋납니다.",
    en="Skipping the failed transaction leaves the data different from the source's.",
)
_LAGGING = Words(
    ko="{name}의 복제가 소스보다 {behind} 뒤처져 있습니다.", en="{name} is {behind} behind its source."
)
_WAITING_BYTES = Words(ko="적용을 기다리는 WAL: {bytes}", en="WAL waiting to be applied: {bytes}")
_UNSENT_BYTES = Words(ko="아직 받지 못한 WAL: {bytes}", en="WAL not yet received: {bytes}")
_BOTH_RUNNING = Words(ko="수신과 적용 모두 동작 중입니다.", en="It is both receiving and applying.")
_PAUSED = Words(ko="WAL 재생이 일시 정지되어 있습니다.", en="WAL replay is paused.")
_DELAYED = Words(ko="{delay} 지연되도록 설정되어 있습니다.", en="It is set to stay {delay} behind.")
_AS_CONFIGURED = Words(
    ko="설정한 대로 지연되는 것이라 조치할 것은 없습니다.", en="Nothing to do: it trails as it was set to."
)
_RESUME = Words(
    ko="멈춘 이유가 끝났으면 재생을 재개하세요.", en="Resume replay, if the reason for the pause is over."
)
_RESUME_RISK = Words(
    ko="복구를 위해 일부러 멈춘 것이라면 그 시점의 데이터를 잃습니다.",
    en="If it was paused to recover data, that point in time is lost.",
)
_FIND_SLOWNESS = Words(
    ko="소스의 큰 트랜잭션이나, 레플리카에서 적용을 막는 쿼리와 락을 찾으세요.",
    en="Look for a large transaction on the source, or a query or lock on the replica that holds up applying.",
)
_INACTIVE = Words(
    ko="복제 슬롯 {name}에 소비자가 없어 WAL이 {bytes} 쌓였습니다.",
    en="Slot {name} has no reader, and keeps {bytes} of WAL on disk.",
)
_UNBOUNDED = Words(
    ko="{type} 슬롯이며, max_slot_wal_keep_size가 없어 디스크가 찰 때까지 늘어납니다.",
    en="A {type} slot. With no max_slot_wal_keep_size, it grows until the disk is full.",
)
_BOUNDED = Words(
    ko="{type} 슬롯이며, {limit}를 넘으면 무효가 됩니다.",
    en="A {type} slot, which is invalidated past {limit}.",
)
REVIVE_CONSUMER = Words(
    ko="소비자를 되살리거나, 필요 없으면 슬롯을 지우세요.",
    en="Revive its consumer, or drop the slot if it is not needed.",
)
_LOST = Words(
    ko="복제 슬롯 {name}에 필요한 WAL이 지워져 더는 이어 받을 수 없습니다.",
    en="The WAL that slot {name} needs is gone, so it cannot resume.",
)
_LOST_WHY = Words(ko="{type} 슬롯, wal_status = lost", en="A {type} slot with wal_status = lost")
_SET_UP_AFRESH = Words(
    ko="슬롯을 지우고 소비자를 처음부터 다시 동기화하세요.",
    en="Drop the slot and set its consumer up afresh.",
)


def drop_slot(slot: Slot) -> str:
    return f"SELECT pg_drop_replication_slot({literal(slot.name, 'postgresql')});"


def replication_causes(snapshot: Snapshot) -> Iterator[Cause]:
    for applier in snapshot.replication.appliers or ():
        name = f"{snapshot.server.name} ({applier.name})" if applier.name else snapshot.server.name
        if not (applier.is_receiving and applier.is_applying):
            yield _broken(snapshot, applier, name)
        elif is_behind(applier, snapshot.limits):
            yield _lagging(snapshot, applier, name)
    yield from _lagging_replicas(snapshot)
    yield from _slots(snapshot)


def is_behind(follower: Applier | Replica, limits: Thresholds) -> bool:
    # Behind an idle primary the last transaction grows old, and nothing is left to apply.
    if follower.behind_bytes is not None and follower.behind_bytes <= 0:
        return False
    is_late = follower.behind_seconds >= max(limits.lag_seconds, 1)
    return is_late or (follower.behind_bytes or 0) >= max(limits.lag_bytes, 1)


def _broken(snapshot: Snapshot, applier: Applier, name: str) -> Cause:
    stopped = [_NOT_RECEIVING] * (not applier.is_receiving) + [_NOT_APPLYING] * (not applier.is_applying)
    why = _ERROR.fill(error=shorten(applier.error, 400)) if applier.error else _NO_ERROR[snapshot.engine]
    # A writer often keeps the channel that it had before a failover, or a subscription from a migration.
    was_stopped = applier.is_disabled or (
        snapshot.engine == "mysql" and len(stopped) == 2 and not applier.error
    )
    is_writer = not (snapshot.server.writer or snapshot.activity.server.is_read_only)
    return Cause(
        kind="replication_broken",
        severity="warning" if was_stopped and is_writer else "critical",
        culprit=name,
        summary=_BROKEN.fill(name=name),
        evidence=[_DISABLED] if applier.is_disabled else [*stopped, why],
        next_step=_START_OR_REMOVE if was_stopped else _MEND_FIRST,
        risk=_NO_SKIPPING,
    )


def _lagging(snapshot: Snapshot, applier: Applier, name: str) -> Cause:
    evidence = [_WAITING_BYTES.fill(bytes=size(applier.behind_bytes))] if applier.behind_bytes else []
    evidence += [_PAUSED] if applier.is_paused else [_BOTH_RUNNING]
    evidence += [_DELAYED.fill(delay=duration(applier.delay_seconds))] if applier.delay_seconds else []
    is_as_asked = not applier.is_paused and (
        applier.is_waiting_out_delay or _fits(applier.delay_seconds, applier.behind_seconds, snapshot.limits)
    )
    return Cause(
        kind="replication_lag",
        severity="info" if is_as_asked else "warning",
        culprit=name,
        summary=_LAGGING.fill(name=name, behind=duration(applier.behind_seconds)),
        evidence=evidence,
        next_step=_RESUME if applier.is_paused else _AS_CONFIGURED if is_as_asked else _FIND_SLOWNESS,
        command="SELECT pg_wal_replay_resume();" if applier.is_paused else None,
        risk=_RESUME_RISK if applier.is_paused else ONLY_READS,
    )


def _fits(delay_seconds: float, behind_seconds: float, limits: Thresholds) -> bool:
    return delay_seconds > 0 and behind_seconds <= delay_seconds + limits.lag_seconds


def _lagging_replicas(snapshot: Snapshot) -> Iterator[Cause]:
    limits = snapshot.limits
    behind = [each for each in snapshot.replication.replicas if is_behind(each, limits)]
    # The source knows its replicas by other names, so each delayed reader excuses the one most like it.
    for delay in snapshot.replication.reader_delays:
        if fitting := [each for each in behind if _fits(delay, each.behind_seconds, limits)]:
            behind.remove(max(fitting, key=lambda each: each.behind_seconds))
    if behind:
        replica, *rest = sorted(behind, key=lambda each: (-each.behind_bytes, -each.behind_seconds))
        name = (
            f"{replica.name} ({replica.host})"
            if replica.host and replica.host != replica.name
            else replica.name
        )
        unsent = replica.behind_bytes - replica.unapplied_bytes
        parts = [(_WAITING_BYTES, replica.unapplied_bytes), (_UNSENT_BYTES, unsent)]
        is_late = replica.behind_seconds >= 1
        yield Cause(
            kind="replication_lag",
            severity="warning",
            culprit=replica.name,
            summary=_LAGGING.fill(
                name=name, behind=duration(replica.behind_seconds) if is_late else size(replica.behind_bytes)
            ),
            evidence=[words.fill(bytes=size(count)) for words, count in parts if count > 1]
            + others([each.name for each in rest]),
            next_step=_FIND_SLOWNESS,
            risk=ONLY_READS,
        )


def _slots(snapshot: Snapshot) -> Iterator[Cause]:
    slots = sorted(snapshot.replication.slots, key=lambda each: -each.held_bytes)
    if lost := [each for each in slots if each.is_lost]:
        yield Cause(
            kind="replication_broken",
            severity="warning",
            culprit=lost[0].name,
            summary=_LOST.fill(name=lost[0].name),
            evidence=[_LOST_WHY.fill(type=lost[0].type), *others([each.name for each in lost[1:]])],
            next_step=_SET_UP_AFRESH,
            command=drop_slot(lost[0]),
            risk=DROP_SLOT_RISK,
        )
    if idle := [
        each for each in slots if not each.is_active and each.held_bytes >= max(snapshot.limits.slot_bytes, 1)
    ]:
        slot, megabytes = idle[0], int(snapshot.catalogue.settings.get("max_slot_wal_keep_size", -1))
        bound = (_UNBOUNDED if megabytes < 0 else _BOUNDED).fill(type=slot.type, limit=size(megabytes << 20))
        yield Cause(
            kind="inactive_slot",
            severity="warning",
            culprit=slot.name,
            summary=_INACTIVE.fill(name=slot.name, bytes=size(slot.held_bytes)),
            evidence=[bound, *others([each.name for each in idle[1:]])],
            next_step=REVIVE_CONSUMER,
            command=drop_slot(slot),
            risk=DROP_SLOT_RISK,
        )
