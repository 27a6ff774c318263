"""What AWS runs, in one shape for every service."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from dosa_bot.inventory import Engine
from dosa_bot.servers.aws.api import Account

Service = Literal["rds", "elasticache", "opensearch", "msk", "mq"]
Role = Literal["writer", "reader", "node"]


@dataclass(frozen=True, slots=True)
class Node:
    """A cache node or a broker."""

    id: str
    dimensions: dict[str, str]  # CloudWatch finds a metric only by exactly these.
    role: Role = "node"
    status: str = ""
    size: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Instance(Node):
    """An RDS or Aurora instance."""

    host: str = ""
    port: int | None = None
    zone: str = ""
    insights_id: str | None = None  # None when Performance Insights is off
    resource_id: str = ""
    storage_bytes: int | None = None  # None on Aurora, whose volume grows by itself
    storage_limit_bytes: int | None = None  # Where autoscaling stops
    iops: int | None = None
    vcpus: int | None = None
    memory_bytes: int | None = None
    parameter_groups: tuple[str, ...] = ()
    exported_logs: tuple[str, ...] = ()
    replication_error: str | None = None  # As the server wrote it, row values and all


@dataclass(frozen=True, kw_only=True)
class Resource:
    service: Service
    id: str
    arn: str
    account: Account
    engine: str
    version: str
    status: str
    family: str  # Which metrics it publishes
    nodes: tuple[Node, ...] = ()
    dimensions: dict[str, str] = field(default_factory=dict)  # Of metrics about the whole
    facts: dict[str, object] = field(default_factory=dict)
    is_cluster: bool = False
    hosts: tuple[str, ...] = ()  # A cluster's endpoints: the writer's, the readers', then custom ones
    database: str | None = None
    parameter_group: str | None = None
    source: str | None = None  # The id of what it replicates

    @property
    def instances(self) -> list[Instance]:
        return [node for node in self.nodes if isinstance(node, Instance)]

    @cached_property
    def ids(self) -> set[str]:
        """Everything that AWS or a client may call it or a part of it, in lower case."""
        names = {self.id, *self.hosts, *(node.id for node in self.nodes if self.service != "msk")}
        names |= {name for each in self.instances for name in (each.host, each.resource_id)}
        return {name.lower() for name in names if name}

    @property
    def sql_engine(self) -> Engine | None:
        if "postgres" in self.engine:
            return "postgresql"
        return "mysql" if "mysql" in self.engine or self.engine in ("mariadb", "aurora") else None
