"""Applies the rules. Nothing here or in `rules/` reads a server or a clock."""

from collections.abc import Sequence

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.causes import Cause, rank
from dosa_bot.servers.perf.diagnosis.rules.cleanup import cleanup_causes
from dosa_bot.servers.perf.diagnosis.rules.commits import stalled_commits
from dosa_bot.servers.perf.diagnosis.rules.deadlocks import deadlock_causes
from dosa_bot.servers.perf.diagnosis.rules.queues import lock_causes
from dosa_bot.servers.perf.diagnosis.rules.replication import replication_causes
from dosa_bot.servers.perf.diagnosis.rules.scans import scan_causes
from dosa_bot.servers.perf.diagnosis.rules.schema import schema_causes
from dosa_bot.servers.perf.diagnosis.rules.server import server_causes
from dosa_bot.servers.perf.diagnosis.rules.sessions import connection_causes
from dosa_bot.servers.perf.diagnosis.rules.transactions import session_causes
from dosa_bot.servers.perf.diagnosis.rules.upkeep import upkeep_causes
from dosa_bot.servers.perf.diagnosis.rules.workload import workload_causes
from dosa_bot.servers.perf.diagnosis.rules.wraparound import wraparound_causes
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot

_RULES = (
    workload_causes,
    deadlock_causes,
    scan_causes,
    cleanup_causes,
    upkeep_causes,
    wraparound_causes,
    schema_causes,
    replication_causes,
    server_causes,
)


def _queue_causes(activity: Activity, later: Activity | None, limits: Thresholds) -> list[Cause]:
    return [*lock_causes(activity, later, limits), *stalled_commits(activity, limits)]


def activity_causes(
    activity: Activity, later: Activity | None, limits: Thresholds, known: Sequence[Cause] = ()
) -> list[Cause]:
    """`known` and the causes that sessions, locks and connections show, unranked."""
    found = [*_queue_causes(activity, later, limits), *known]
    blamed = frozenset(symptom for cause in found for symptom in cause.explains)
    return [*found, *session_causes(activity, blamed, limits), *connection_causes(activity, limits)]


def urgent_causes(activity: Activity, later: Activity | None, limits: Thresholds) -> list[Cause]:
    """Queues that are critical in themselves, exactly as `all_causes` will give them."""
    queues = [each for each in _queue_causes(activity, later, limits) if each.severity == "critical"]
    urgent = {(each.kind, each.culprit) for each in queues}
    ranked = rank([*queues, *connection_causes(activity, limits)])
    return [each for each in ranked if (each.kind, each.culprit) in urgent]


def all_causes(snapshot: Snapshot, later: Activity | None = None) -> list[Cause]:
    known = [cause for rule in _RULES for cause in rule(snapshot)]
    return rank(activity_causes(snapshot.activity, later, snapshot.limits, known))
