"""Puts the Datadog tools together."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from mcp.server.lowlevel import Server

from dosa_bot.inventory import Inventory
from dosa_bot.servers.datadog.account import Account
from dosa_bot.servers.datadog.api import open_api
from dosa_bot.servers.datadog.dashboards import Dashboards
from dosa_bot.servers.datadog.downtime_changes import DowntimeChanges
from dosa_bot.servers.datadog.downtimes import Downtimes
from dosa_bot.servers.datadog.fleet import Fleet
from dosa_bot.servers.datadog.graphs import Graphs
from dosa_bot.servers.datadog.metrics import Metrics
from dosa_bot.servers.datadog.monitors import Monitors
from dosa_bot.servers.datadog.muting import Muting
from dosa_bot.servers.datadog.thresholds import Thresholds
from dosa_bot.servers.toolset import Toolset
from dosa_bot.settings import Settings


@asynccontextmanager
async def open_server(
    settings: Settings,
    inventory: Inventory,
    allow_writes: bool = False,
    *,
    clock: Callable[[], datetime] = lambda: datetime.now(UTC),
) -> AsyncIterator[Server[Any]]:
    async with open_api(settings) as api:
        longest = timedelta(hours=inventory.datadog.max_downtime_hours)
        account = Account(api, Fleet(inventory), inventory.timezone, longest, clock)
        changes, graphs = DowntimeChanges(account), Graphs(account)
        toolset = Toolset("datadog", allow_writes)
        toolset.add(Metrics(account).datadog_metrics)
        toolset.add(Monitors(account).datadog_monitors)
        toolset.add(Downtimes(account).list_downtimes)
        toolset.add(Dashboards(account).datadog_dashboards)
        toolset.add_write(Muting(account).write())
        toolset.add_write(changes.extending())
        toolset.add_write(changes.cancelling())
        toolset.add_write(graphs.creating())
        toolset.add_write(graphs.adding())
        toolset.add_write(Thresholds(account).write())
        yield toolset.server()
