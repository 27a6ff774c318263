"""The tools for questions about data, as a model sees them."""

from dosa_bot.errors import DosaError
from dosa_bot.servers.perf.connections import Database, Fleet
from dosa_bot.servers.perf.data.finding import find_tables
from dosa_bot.servers.perf.data.keeping import Schemas
from dosa_bot.servers.perf.data.querying import query_data
from dosa_bot.servers.perf.guard import Access, access_of
from dosa_bot.servers.toolset import Call, Reply, Toolset


class RowsAreOff(DosaError):
    ko = "{server}에서는 애플리케이션 데이터를 읽지 않습니다. 허용하려면 dosa.yaml에서 read_rows: true로 두세요."
    en = "Dosa does not read application data on {server}. To allow it, set read_rows: true in dosa.yaml."


class RowsNotHere(DosaError):
    ko = "{server}의 데이터는 여기서 읽을 수 없습니다. dosa.yaml의 `channels`에 있는 채널에서 물어보세요."
    en = "The data on {server} may not be read from here. Ask in one of its `channels` in dosa.yaml."


class _DataTools:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._schemas = Schemas()

    async def find_tables(
        self, call: Call, server: str, question: str, glossary: str | None = None, database: str | None = None
    ) -> Reply:
        """The tables, columns and joins that bear on a question about data. Call it before query_data."""
        target = self._readable(call, server, database)
        return await find_tables(call, target, self._schemas, question, glossary or "")

    async def query_data(self, call: Call, server: str, sql: str, database: str | None = None) -> Reply:
        """Run one SELECT on application data, once its names, dialect and cost are checked. Aggregate in
        SQL: long results are cut."""
        target, caps = self._readable(call, server, database), self._fleet.inventory.perf
        return await query_data(call, target, self._schemas, sql, caps)

    def _readable(self, call: Call, server: str, database: str | None) -> Database:
        target = self._fleet.database(server, database)
        if access_of(call, target) != Access.ROWS:
            raise (RowsNotHere if target.server.read_rows else RowsAreOff)(server=target.server.name)
        return target


def add_data_tools(toolset: Toolset, fleet: Fleet) -> None:
    tools = _DataTools(fleet)
    toolset.add(tools.find_tables)
    toolset.add(tools.query_data)
