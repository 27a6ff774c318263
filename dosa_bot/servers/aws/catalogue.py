"""CloudWatch's metrics: which ones matter for each kind of resource, and what their numbers mean."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from dosa_bot.servers.aws.resources import Instance, Node, Resource, Service
from dosa_bot.servers.series import number
from dosa_bot.units import duration, size

NAMESPACES: dict[Service, str] = {
    "rds": "AWS/RDS",
    "elasticache": "AWS/ElastiCache",
    "opensearch": "AWS/ES",
    "msk": "AWS/Kafka",
    "mq": "AWS/AmazonMQ",
}


@dataclass(frozen=True, slots=True)
class Unit:
    show: Callable[[float], str]
    chart: str
    chart_scale: float = 1


PLAIN = Unit(number, "")
PERCENT = Unit(lambda value: f"{number(value)}%", "%")
BYTES = Unit(size, "GB", 1024**-3)
BYTES_A_SECOND = Unit(lambda value: f"{size(value)}/s", "MB/s", 1024**-2)
A_SECOND = Unit(lambda value: f"{number(value)}/s", "/s")
A_MINUTE = Unit(lambda value: f"{number(value)}/min", "/min")
# `duration` drops the fraction of a second and the sign, and -1 is how a stopped replica reports its lag.
SECONDS = Unit(lambda value: duration(value).en if 0 < value < 1 or value >= 60 else f"{number(value)}s", "s")
LATENCY = Unit(SECONDS.show, "ms", 1000)


@dataclass(frozen=True, slots=True)
class Metric:
    name: str
    unit: Unit = PLAIN
    scale: float = 1  # From CloudWatch's number to seconds or bytes
    on: Literal["node", "writer", "reader", "whole"] = "node"
    statistic: Literal["Average", "Sum", "Maximum", "Minimum"] = "Average"
    every: int = 60  # Seconds between its samples
    low_is_bad: bool = False
    engine: str = ""  # Part of the name of the only engine that has it
    # A key metric is fetched unasked. An optional one is too, but only some storage types and sizes have it.
    rank: Literal["key", "optional", "extra"] = "key"

    def is_on(self, node: Node) -> bool:
        return self.on in ("node", node.role)


_CPU = Metric("CPUUtilization", PERCENT)
_DATABASE = (
    _CPU,
    Metric("FreeableMemory", BYTES, low_is_bad=True),
    Metric("DatabaseConnections"),
    Metric("ReadIOPS", A_SECOND),
    Metric("WriteIOPS", A_SECOND),
    Metric("ReadLatency", LATENCY),
    Metric("WriteLatency", LATENCY, on="writer"),
    Metric("DiskQueueDepth", rank="extra"),
    Metric("SwapUsage", BYTES, rank="extra"),
    Metric("DBLoad", rank="extra"),
    Metric("CPUCreditBalance", low_is_bad=True, rank="extra"),
    Metric("MaximumUsedTransactionIDs", on="writer", engine="postgres", rank="optional"),
    *(
        Metric(name, BYTES, on="writer", engine="postgres", rank="extra")
        for name in ("OldestReplicationSlotLag", "TransactionLogsDiskUsage")
    ),
    *(
        Metric(f"{name}Throughput", BYTES_A_SECOND, rank="extra")
        for name in ("Read", "Write", "NetworkReceive", "NetworkTransmit")
    ),
)
_CACHE = (
    Metric("CurrConnections"),
    Metric("Evictions", A_MINUTE, statistic="Sum"),
    Metric("FreeableMemory", BYTES, low_is_bad=True),
    Metric("SwapUsage", BYTES, rank="extra"),
    _CPU,
)
_FAMILIES: dict[str, tuple[Metric, ...]] = {
    "rds": (
        *_DATABASE,
        Metric("FreeStorageSpace", BYTES, low_is_bad=True),
        Metric("ReplicaLag", SECONDS, on="reader"),
        *(
            Metric(name, PERCENT, low_is_bad=True, rank="optional")
            for name in ("BurstBalance", "EBSIOBalance%", "EBSByteBalance%")
        ),
        Metric("BinLogDiskUsage", BYTES, on="writer", rank="extra"),
    ),
    "aurora": (
        *_DATABASE,
        Metric("AuroraReplicaLag", LATENCY, 0.001, on="reader"),
        Metric("FreeLocalStorage", BYTES, low_is_bad=True, rank="optional"),
        Metric("ACUUtilization", PERCENT, rank="optional"),
        Metric("ServerlessDatabaseCapacity", rank="extra"),
        Metric("BufferCacheHitRatio", PERCENT, low_is_bad=True, rank="extra"),
        Metric("Deadlocks", A_SECOND, rank="extra"),
        Metric("CommitThroughput", A_SECOND, rank="extra"),
        Metric("RollbackSegmentHistoryListLength", on="writer", engine="mysql", rank="extra"),
        Metric("AuroraBinlogReplicaLag", SECONDS, on="writer", engine="mysql", rank="extra"),
        Metric("AuroraReplicaLagMaximum", LATENCY, 0.001, on="writer", rank="extra"),
        Metric("VolumeBytesUsed", BYTES, on="whole", rank="extra"),
        *(
            Metric(f"Volume{way}IOPs", A_MINUTE, on="whole", statistic="Sum", every=300, rank="extra")
            for way in ("Read", "Write")
        ),
        *(
            Metric(f"{name}Latency", LATENCY, 0.001, rank="extra")
            for name in ("Commit", "Select", "DML", "DDL", "Insert", "Update", "Delete")
        ),
    ),
    "redis": (
        Metric("EngineCPUUtilization", PERCENT),
        Metric("DatabaseMemoryUsagePercentage", PERCENT),
        Metric("CacheHitRate", PERCENT, low_is_bad=True, rank="optional"),
        Metric("ReplicationLag", SECONDS, rank="optional"),
        *_CACHE,
    ),
    "memcached": _CACHE,
    "serverless-cache": (
        Metric("BytesUsedForCache", BYTES, on="whole"),
        Metric("ElastiCacheProcessingUnits", A_MINUTE, on="whole", statistic="Sum"),
        Metric("CurrConnections", on="whole"),
        Metric("ThrottledCmds", A_MINUTE, on="whole", statistic="Sum", rank="optional"),
    ),
    # These sum up a domain's nodes, so the worst node is the one to show.
    "opensearch": (
        Metric("ClusterStatus.red", on="whole", statistic="Maximum"),
        Metric("ClusterStatus.yellow", on="whole", statistic="Maximum"),
        Metric("CPUUtilization", PERCENT, on="whole", statistic="Maximum"),
        Metric("JVMMemoryPressure", PERCENT, on="whole", statistic="Maximum"),
        Metric("FreeStorageSpace", BYTES, 1024**2, on="whole", statistic="Minimum", low_is_bad=True),
        Metric("ClusterIndexWritesBlocked", on="whole", statistic="Maximum"),
        Metric("SearchLatency", LATENCY, 0.001, on="whole"),
        Metric("IndexingLatency", LATENCY, 0.001, on="whole"),
    ),
    "kafka": (
        Metric("CpuUser", PERCENT),
        Metric("KafkaDataLogsDiskUsed", PERCENT),
        Metric("UnderReplicatedPartitions"),
        Metric("BytesInPerSec", BYTES_A_SECOND, rank="optional"),
        Metric("OfflinePartitionsCount", on="whole", statistic="Maximum"),
        Metric("ActiveControllerCount", on="whole", statistic="Maximum", low_is_bad=True),
    ),
    "activemq": (
        Metric("CpuUtilization", PERCENT),
        Metric("HeapUsage", PERCENT),
        Metric("StorePercentUsage", PERCENT),
        Metric("TotalMessageCount"),
        Metric("TotalConsumerCount"),
    ),
    "rabbitmq": (
        Metric("SystemCpuUtilization", PERCENT, on="whole"),
        Metric("RabbitMQMemUsed", BYTES, on="whole"),
        Metric("RabbitMQDiskFree", BYTES, on="whole", low_is_bad=True),
        Metric("MessageCount", on="whole"),
        Metric("ConsumerCount", on="whole"),
    ),
}
# What people and models call a metric that this family names differently.
_OTHER_NAMES = {"replicalag": "aurorareplicalag", "aurorareplicalag": "replicalag"}


@dataclass(frozen=True, slots=True)
class Probe:
    """One metric of one node, or of the whole resource."""

    metric: Metric
    subject: str
    dimensions: tuple[tuple[str, str], ...]
    label: str


def probes(resource: Resource, names: list[str] | None = None) -> list[Probe]:
    """The key metrics, or the named ones. A name that is not listed here is passed on as it is."""
    family = _FAMILIES.get(resource.family, ())
    if names:
        known = {metric.name.lower(): metric for metric in family}
        metrics = [
            known.get(name.lower())
            or known.get(_OTHER_NAMES.get(name.lower(), ""))
            or Metric(name, on="node" if resource.nodes else "whole")
            for name in names
        ]
    else:
        metrics = [each for each in family if each.rank != "extra" and each.engine in resource.engine]
    found = []
    for metric in dict.fromkeys(metrics):
        if metric.on == "whole":
            found.append(Probe(metric, resource.id, tuple(resource.dimensions.items()), resource.id))
        # A metric asked for by name is looked for on every node: a failover may have swapped their roles.
        for node in resource.nodes:
            if metric.is_on(node) or (names and metric.on != "whole"):
                label = f"{node.id} ({node.role})" if isinstance(node, Instance) else node.id
                found.append(Probe(metric, node.id, tuple(node.dimensions.items()), label))
    return found
