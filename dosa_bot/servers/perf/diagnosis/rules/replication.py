"""replication_broken, replication_lag and inactive_slot."""

from collections.abc import Iterator

from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.catalogue import Applier, Slot
from dosa_bot.servers.perf.diagnosis.causes import ONLY_READS, Cause, others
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
_MEND_FIRST = Words(
    ko="소스가 살아 있고 접속되는지 확인하고, 오류의 원인을 고친 뒤 복제를 다시 시작하세요.",
    en="Check that the source is up and reachable, mend what the error names, then start replication again.",
)
_NO_SKIPPING = Words(
    ko="실패한 트랜잭션을 건너뛰면 소스와 데이터가 어긋납니다.",
    en="Skipping the failed transaction leaves the data different from the source's.",
)
_LAGGING = Words(
    ko="{name}이(가) 소스보다 {behind} 뒤처져 있습니다.", en="{name} is {behind} behind its source."
)
_WAITING_BYTES = Words(
    ko="받았지만 아직 적용하지 않은 WAL: {bytes}", en="Received and not yet applied: {bytes}"
)
_UNSENT_BYTES = Words(ko="아직 받지 못한 WAL: {bytes}", en="Not yet received: {bytes}")
_BOTH_RUNNING = Words(ko="수신과 적용 모두 동작 중입니다.", en="It is both receiving and applying.")
_PAUSED = Words(ko="WAL 재생이 일시 정지되어 있습니다.", en="WAL replay is paused.")
_DELAYED = Words(ko="{delay} 지연되도록 설정되어 있습니다.", en="It is set to stay {delay} behind.")
_RESUME = Words(
    ko="멈춘 이유가 끝났으면 재생을 재개하세요.", en="Resume replay, if the reason for the pause is over."
)
_RESUME_RISK = Words(
    ko="복구를 위해 일부러 멈춘 것이라면 그 시점의 데이터를 잃습니다.",
    en="If it was paused to recover data, that point in time is lost.",
)
_FIND_SLOWNESS = Words(
    ko="소스의 큰 트랜잭션이나, 레플리카에서 적용을 막는 쿼리와 락을 찾으세요. 그동안 읽기는 낡은 데이터를 봅니다.",
    en="Look for a large transaction on the source, or a query or lock on the replica that holds up applying.",
)
_INACTIVE = Words(
    ko="읽는 쪽이 없는 복제 슬롯 {name}이(가) WAL {bytes}를 붙잡고 있습니다.",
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
_REVIVE = Words(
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
    for applier in snapshot.catalogue.appliers or ():
        name = f"{snapshot.server.name} ({applier.name})" if applier.name else snapshot.server.name
        if not (applier.is_receiving and applier.is_applying):
            yield _broken(snapshot, applier, name)
        elif _is_behind(snapshot, applier.behind_bytes, applier.behind_seconds):
            yield _lagging(snapshot, applier, name)
    yield from _lagging_replicas(snapshot)
    yield from _slots(snapshot)


def _is_behind(snapshot: Snapshot, byte_count: float | None, seconds: float) -> bool:
    # Behind an idle primary the last transaction grows old, and nothing is left to apply.
    if byte_count is not None and byte_count <= 0:
        return False
    return seconds >= max(snapshot.limits.lag_seconds, 1) or (byte_count or 0) >= max(
        snapshot.limits.lag_bytes, 1
    )


def _broken(snapshot: Snapshot, applier: Applier, name: str) -> Cause:
    stopped = [_NOT_RECEIVING] * (not applier.is_receiving) + [_NOT_APPLYING] * (not applier.is_applying)
    why = _ERROR.fill(error=shorten(applier.error, 400)) if applier.error else _NO_ERROR[snapshot.engine]
    return Cause(
        kind="replication_broken",
        severity="critical",
        culprit=name,
        summary=_BROKEN.fill(name=name),
        evidence=[*stopped, why],
        next_step=_MEND_FIRST,
        risk=_NO_SKIPPING,
    )


def _lagging(snapshot: Snapshot, applier: Applier, name: str) -> Cause:
    evidence = [_WAITING_BYTES.fill(bytes=size(applier.behind_bytes))] if applier.behind_bytes else []
    evidence += [_PAUSED] if applier.is_paused else [_BOTH_RUNNING]
    evidence += [_DELAYED.fill(delay=duration(applier.delay_seconds))] if applier.delay_seconds else []
    is_as_asked = (
        0 < applier.delay_seconds >= applier.behind_seconds - snapshot.limits.lag_seconds
        and not applier.is_paused
    )
    return Cause(
        kind="replication_lag",
        severity="info" if is_as_asked else "warning",
        culprit=name,
        summary=_LAGGING.fill(name=name, behind=duration(applier.behind_seconds)),
        evidence=evidence,
        next_step=_RESUME if applier.is_paused else _FIND_SLOWNESS,
        command="SELECT pg_wal_replay_resume();" if applier.is_paused else None,
        risk=_RESUME_RISK if applier.is_paused else ONLY_READS,
    )


def _lagging_replicas(snapshot: Snapshot) -> Iterator[Cause]:
    behind = [
        each
        for each in snapshot.catalogue.replicas
        if _is_behind(snapshot, each.behind_bytes, each.behind_seconds)
    ]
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
    slots = sorted(snapshot.catalogue.slots, key=lambda each: -each.held_bytes)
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
            next_step=_REVIVE,
            command=drop_slot(slot),
            risk=DROP_SLOT_RISK,
        )
