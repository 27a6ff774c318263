"""Pure rules that judge one instance's metrics."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo

from dosa_bot.events import Severity
from dosa_bot.language import Words
from dosa_bot.servers.aws import metric_words as say
from dosa_bot.servers.aws.catalogue import A_SECOND
from dosa_bot.servers.aws.insights import By, Load
from dosa_bot.servers.aws.resources import Instance
from dosa_bot.servers.aws.spells import Spell, find_fall, find_spell, is_idle_sawtooth
from dosa_bot.servers.aws.tables import shorten
from dosa_bot.servers.aws.verdicts import Verdict
from dosa_bot.servers.series import Point, Trace, clock, number
from dosa_bot.units import duration, size

_MIB, _HOUR, _DAY = 1024**2, 3600, 86400
_TOP: dict[By, Words] = {"wait": say.TOP_WAIT, "sql": say.TOP_SQL}
_LOAD_MAY_EXPLAIN = ("cpu_saturation", "io_saturation", "io_credits_exhausted", "slow_storage", "high_load")


@dataclass(frozen=True, slots=True)
class Seen:
    """One instance in one window."""

    instance: Instance
    engine: str
    traces: dict[str, Trace]
    period: int
    load: Load | None
    zone: tzinfo
    is_about_now: bool


@dataclass(frozen=True, slots=True)
class _Line:
    """A finding starts at `warning`. Lines are crossed downwards on a metric that runs out."""

    kind: str
    metric: str
    warning: float
    critical: float | None
    summary: Words
    next_step: Words
    minutes: int = 3
    limit: Words | None = None


def judge_metrics(seen: Seen) -> list[Verdict]:
    traces = _worth_judging(seen)
    found: dict[str, Verdict] = {}
    for verdict in (*(_judge(seen, line, traces.get(line.metric)) for line in _lines(seen)), *_space(seen)):
        # Two metrics that tell of one trouble make one finding.
        if verdict and (verdict.kind not in found or verdict.rank < found[verdict.kind].rank):
            found[verdict.kind] = verdict
    causes = [found[kind].rank for kind in ("cpu_saturation", "io_saturation") if kind in found]
    if "high_load" in found and any(cause < found["high_load"].rank for cause in causes):
        del found["high_load"]
    return list(found.values())


def _lines(seen: Seen) -> Iterator[_Line]:
    instance = seen.instance

    def limit(text: str) -> Words:
        return say.LIMIT.fill(size=instance.size, limit=text)

    yield _Line("cpu_saturation", "CPUUtilization", 85, 95, say.CPU, say.CPU_NEXT)
    yield _Line("cpu_saturation", "ACUUtilization", 95, None, say.CAPACITY, say.CAPACITY_NEXT, 10)
    memory = instance.memory_bytes
    low, dire = (0.05 * memory, 0.02 * memory) if memory else (256 * _MIB, 100 * _MIB)
    total = limit(size(memory)) if memory else None
    yield _Line("low_memory", "FreeableMemory", low, dire, say.MEMORY, say.MEMORY_NEXT, 1, total)
    if iops := instance.iops:
        allowed = say.VOLUME_LIMIT.fill(limit=number(iops))
        yield _Line("io_saturation", "IOPS", 0.9 * iops, 0.98 * iops, say.IOPS, say.IOPS_NEXT, 3, allowed)
    yield _Line("io_credits_exhausted", "BurstBalance", 20, 1, say.CREDITS, say.VOLUME_CREDITS_NEXT, 1)
    for name in ("EBSIOBalance%", "EBSByteBalance%"):
        yield _Line("io_credits_exhausted", name, 20, 1, say.CREDITS, say.INSTANCE_CREDITS_NEXT, 1)
    for name in ("ReadLatency", "WriteLatency"):
        yield _Line("slow_storage", name, 0.02, 0.1, say.LATENCY, say.LATENCY_NEXT)
    yield _Line("replication_lag", "ReplicaLag", 30, 300, say.LAG, say.LAG_NEXT, 2)
    yield _Line("replication_lag", "AuroraReplicaLag", 1, 10, say.LAG, say.LAG_NEXT, 2)
    yield _Line("replication_broken", "ReplicaLag = -1", 1, 1, say.BROKEN, say.BROKEN_NEXT)
    yield _Line(
        "wraparound_risk", "MaximumUsedTransactionIDs", 1e9, 1.5e9, say.WRAPAROUND, say.WRAPAROUND_NEXT, 1
    )
    vcpus = instance.vcpus or 16
    cores = limit(f"{vcpus} vCPUs") if instance.vcpus else None
    yield _Line("high_load", "DBLoad", 2 * vcpus, 8 * vcpus, say.LOAD, say.LOAD_NEXT, 2, cores)


def _worth_judging(seen: Seen) -> dict[str, Trace]:
    """The metrics as read, less their known false alarms, plus those worked out from others."""
    traces = dict(seen.traces)
    for way in ("Read", "Write"):
        if (latency := traces.get(f"{way}Latency")) and (operations := traces.get(f"{way}IOPS")):
            # On an idle volume, a single slow request is the whole minute's average.
            idle = {at for at, value in operations.points if value < 10}
            points = [(at, 0 if at in idle else value) for at, value in latency.points]
            traces[f"{way}Latency"] = replace(latency, points=points)
    if (reads := traces.get("ReadIOPS")) and (writes := traces.get("WriteIOPS")):
        traces["IOPS"] = Trace(
            "",
            _added(reads.points, writes.points),
            A_SECOND.show,
            _added(reads.day_before, writes.day_before),
            _added(reads.week_before, writes.week_before),
        )
    if lag := traces.get("ReplicaLag"):
        traces["ReplicaLag = -1"] = Trace("", [(at, float(value < 0)) for at, value in lag.points])
        if seen.engine == "postgres" and is_idle_sawtooth(lag, seen.period):
            del traces["ReplicaLag"]
    if seen.load:
        traces["DBLoad"] = Trace("", seen.load.total)
    return traces


def _added(first: Sequence[Point], second: Sequence[Point]) -> list[Point]:
    others = dict(second)
    return [(at, value + others.get(at, 0)) for at, value in first]


def _judge(seen: Seen, line: _Line, trace: Trace | None) -> Verdict | None:
    if trace is None:
        return None
    period = seen.load.period if seen.load and line.metric == "DBLoad" else seen.period

    def beyond(level: float | None) -> Spell | None:
        return None if level is None else find_spell(trace, period, level, line.minutes * 60)

    spell = beyond(line.warning)
    if spell is None:
        return None
    worse = beyond(line.critical)
    severity: Severity = "critical" if worse else "warning"
    if seen.is_about_now and not (worse and worse.is_ongoing):
        # Asked about now, what is over matters less than what is not.
        severity = "warning" if worse or spell.is_ongoing else "info"
    if worse and not (seen.is_about_now and spell.is_ongoing):
        spell = spell if spell.start <= worse.start < spell.end else worse
    evidence = [_when(seen, line.metric, spell), *([line.limit] if line.limit else [])]
    if trace.day_before or trace.week_before:
        day, week = trace.change_from(trace.day_before), trace.change_from(trace.week_before)
        evidence.append(say.COMPARED.fill(mean=trace.show(trace.mean), day=day, week=week))
    culprit = seen.instance.id
    if seen.load and line.kind in _LOAD_MAY_EXPLAIN:
        for by, words in _TOP.items():
            for share, part in seen.load.top(by, spell.start, spell.end)[:1]:
                evidence.append(words.fill(part=f"{part:.0%}", name=shorten(share.name, 300)))
                if by == "sql" and part >= 0.5:
                    culprit = shorten(share.name, 80)
    summary = line.summary.fill(id=_label(seen), value=trace.show(spell.worst[1]))
    return Verdict(line.kind, severity, culprit, summary, evidence, line.next_step)


def _label(seen: Seen) -> str:
    return f"{seen.instance.id} ({seen.instance.role})"


def _when(seen: Seen, metric: str, spell: Spell) -> Words:
    return (say.SINCE if spell.is_ongoing and seen.is_about_now else say.BETWEEN).fill(
        metric=metric,
        start=clock(spell.start, seen.zone),
        end=clock(spell.end, seen.zone),
        length=duration(spell.seconds),
        at=clock(spell.worst[0], seen.zone),
    )


def _space(seen: Seen) -> Iterator[Verdict]:
    instance = seen.instance
    allocated, limit = instance.storage_bytes, instance.storage_limit_bytes
    for metric, space, next_step, low in (
        # A tenth of a large volume is still months of room.
        ("FreeStorageSpace", say.STORAGE, say.STORAGE_NEXT, min(0.1 * (allocated or 0), 102_400 * _MIB)),
        ("FreeLocalStorage", say.LOCAL_STORAGE, say.LOCAL_STORAGE_NEXT, 2048 * _MIB),
    ):
        if (trace := seen.traces.get(metric)) is None:
            continue
        at, free = trace.points[-1] if seen.is_about_now else trace.worst
        fall, evidence = find_fall(trace), []
        if fall and fall.seconds_left < 7 * _DAY and free > 0:
            last_at, last = trace.points[-1]
            left = duration(fall.seconds_left)
            summary = say.FULL_IN.fill(id=_label(seen), space=space, value=size(last), left=left)
            rate, watched = size(fall.per_second * _HOUR), duration(fall.watched_seconds)
            evidence.append(say.FALLING.fill(rate=rate, watched=watched, at=clock(last_at, seen.zone)))
        elif free <= low:
            summary = say.NEARLY_FULL.fill(id=_label(seen), space=space, value=size(free))
            evidence.append(say.LOWEST.fill(at=clock(at, seen.zone)))
        else:
            continue
        if allocated and limit and limit > allocated:
            evidence.append(say.AUTOSCALES.fill(size=size(allocated), limit=size(limit)))
        elif allocated:
            evidence.append(say.ALLOCATED.fill(size=size(allocated)))
        is_dire = free <= low / 3 or (fall is not None and fall.seconds_left < 12 * _HOUR)
        severity: Severity = "critical" if is_dire else "warning"
        yield Verdict("storage_filling", severity, instance.id, summary, evidence, next_step)
