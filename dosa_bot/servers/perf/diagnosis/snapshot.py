"""Everything that the rules judge."""

from dataclasses import dataclass

from dosa_bot.inventory import Engine, Server
from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.catalogue import Catalogue
from dosa_bot.servers.perf.diagnosis.replication import Replication
from dosa_bot.servers.perf.diagnosis.workload import Workload


@dataclass(frozen=True, slots=True)
class Snapshot:
    server: Server
    limits: Thresholds
    activity: Activity
    workload: Workload
    catalogue: Catalogue
    replication: Replication

    @property
    def engine(self) -> Engine:
        return self.activity.commands.engine

    @property
    def usage_seconds(self) -> float:
        """How long index usage has been counted, at least."""
        return self.workload.counters.age_seconds or self.activity.server.uptime_seconds or 0
