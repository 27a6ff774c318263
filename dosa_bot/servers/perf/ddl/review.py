"""The `review_ddl` tool. The DDL itself is never sent to the server."""

from dosa_bot.events import Event
from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Language
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.ddl import mysql, postgresql
from dosa_bot.servers.perf.ddl.changes import NothingToReview
from dosa_bot.servers.perf.ddl.queue import fetch_queue
from dosa_bot.servers.perf.ddl.verdicts import Verdicts
from dosa_bot.servers.perf.tuning.finding_select import readable
from dosa_bot.servers.toolset import Call, Reply

_USUAL = Thresholds()


async def review_ddl(call: Call, database: Database, sql: str, thresholds: Thresholds = _USUAL) -> Reply:
    engine = postgresql if database.engine == "postgresql" else mysql
    changes = await engine.review_migration(database, readable(sql))
    if not changes:
        raise NothingToReview
    queue = await fetch_queue(database, changes)

    def events(language: Language) -> list[Event]:
        return Verdicts(database.server.name, database.engine, queue, thresholds, language).events(changes)

    return reply_with(call, events)
