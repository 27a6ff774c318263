"""The metrics that matter on a database, under short names, for each way that Datadog collects them."""

import re
from dataclasses import dataclass
from typing import Literal

from dosa_bot import units
from dosa_bot.errors import DosaError
from dosa_bot.inventory import Server
from dosa_bot.language import Words
from dosa_bot.servers.datadog.fleet import CLUSTER_TAG, INSTANCE_TAG, Fleet
from dosa_bot.servers.datadog.scopes import Scope, union
from dosa_bot.servers.series import number

Unit = Literal["%", "bytes", "seconds", ""]
Source = Literal["aurora", "rds", "postgresql", "mysql"]

_METRIC_NAME = re.compile(r"[A-Za-z]\w*(\.\w+)+", re.ASCII)


class UnknownMetric(DosaError):
    ko = "{server}에는 '{name}' 지표가 없습니다. 사용할 수 있는 지표: {names}"
    en = "{server} has no metric called '{name}'. It has: {names}."


@dataclass(frozen=True, slots=True)
class Metric:
    label: Words
    name: str
    unit: Unit | None = None  # None: as Datadog reports it
    scale: float = 1  # From Datadog's values to `unit`
    low_is_bad: bool = False
    is_summed: bool = False  # Reported for each database of the server


def show(value: float, unit: Unit | None) -> str:
    if unit == "bytes":
        return units.size(value)
    if unit == "seconds":
        return f"{number(value)}s" if 1 <= value < 60 or value < 0 else units.duration(value).en
    return number(value) + (unit or "")


_CPU = Words.same("CPU")
_CONNECTIONS = Words(ko="커넥션", en="Connections")
_MEMORY = Words(ko="여유 메모리", en="Free memory")
_STORAGE = Words(ko="여유 스토리지", en="Free storage")
_LAG = Words(ko="복제 지연", en="Replica lag")
_DEADLOCKS = Words(ko="초당 데드락", en="Deadlocks a second")
_RDS = {
    "cpu": Metric(_CPU, "aws.rds.cpuutilization", "%"),
    "connections": Metric(_CONNECTIONS, "aws.rds.database_connections", ""),
    "memory": Metric(_MEMORY, "aws.rds.freeable_memory", "bytes", low_is_bad=True),
    "storage": Metric(_STORAGE, "aws.rds.free_storage_space", "bytes", low_is_bad=True),
    "replica_lag": Metric(_LAG, "aws.rds.replica_lag", "seconds"),
    "read_latency": Metric(Words(ko="읽기 지연", en="Read latency"), "aws.rds.read_latency", "seconds"),
    "write_latency": Metric(Words(ko="쓰기 지연", en="Write latency"), "aws.rds.write_latency", "seconds"),
}
_HOST = {
    "cpu": Metric(Words.same("CPU (user)"), "system.cpu.user", "%"),
    "memory": Metric(_MEMORY, "system.mem.usable", "bytes", low_is_bad=True),
    "storage": Metric(Words(ko="디스크 사용률", en="Fullest disk"), "system.disk.in_use", "%", scale=100),
}
_METRICS: dict[Source, dict[str, Metric]] = {
    "rds": _RDS,
    "aurora": _RDS
    | {
        "storage": Metric(
            Words(ko="여유 로컬 스토리지", en="Free local storage"),
            "aws.rds.free_local_storage",
            "bytes",
            low_is_bad=True,
        ),
        "replica_lag": Metric(_LAG, "aws.rds.aurora_replica_lag", "seconds", scale=0.001),
        "deadlocks": Metric(_DEADLOCKS, "aws.rds.deadlocks", ""),
    },
    "postgresql": _HOST
    | {
        "connections": Metric(_CONNECTIONS, "postgresql.connections", "", is_summed=True),
        "replica_lag": Metric(_LAG, "postgresql.replication_delay", "seconds"),
        "deadlocks": Metric(_DEADLOCKS, "postgresql.deadlocks", "", is_summed=True),
    },
    "mysql": _HOST
    | {
        "connections": Metric(_CONNECTIONS, "mysql.performance.threads_connected", ""),
        "replica_lag": Metric(_LAG, "mysql.replication.seconds_behind_source", "seconds"),
        "deadlocks": Metric(_DEADLOCKS, "mysql.innodb.deadlocks", ""),
    },
}


@dataclass(frozen=True, slots=True)
class Target:
    """A server and its readers as Datadog sees them."""

    server: str
    scope: Scope
    source: Source

    @classmethod
    def of(cls, fleet: Fleet, server: Server) -> "Target":
        scope = union(fleet.cluster_scopes(server)) or fleet.scope(server)
        writer = fleet.writer(server)
        keys = fleet.scope(writer).tags
        if CLUSTER_TAG in keys or (writer.aws and writer.aws.cluster):
            return cls(server.name, scope, "aurora")
        is_rds = INSTANCE_TAG in keys or writer.aws
        return cls(server.name, scope, "rds" if is_rds else writer.engine or "rds")

    @property
    def metrics(self) -> dict[str, Metric]:
        return _METRICS[self.source]

    def metric(self, name: str, only_known: bool = False) -> Metric:
        """By its short name, or by Datadog's."""
        known = self.metrics.get(name.lower()) or next(
            (m for m in self.metrics.values() if m.name == name), None
        )
        if known is None and (only_known or not _METRIC_NAME.fullmatch(name)):
            raise UnknownMetric(server=self.server, name=name[:80], names=", ".join(self.metrics))
        return known or Metric(Words.same(name), name)

    def query(self, metric: Metric, by_scope: bool = False) -> str:
        """A series for each instance. `by_scope` also groups by the tags that a downtime looks for."""
        instance = INSTANCE_TAG if metric.name.startswith("aws.rds.") else "host"
        keys = dict.fromkeys([*(self.scope.tags if by_scope else ()), instance])
        across = "sum" if metric.is_summed else "min" if metric.low_is_bad else "max"
        return f"{across}:{metric.name}{{{self.scope.for_query()}}} by {{{','.join(keys)}}}"
