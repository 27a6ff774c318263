"""What is done for a question about data, or for pasted SQL, before the model is asked and in its absence."""

import asyncio
import re

from dosa_bot.assistant.dispatch import Outcome, show_nothing
from dosa_bot.assistant.exhibits import as_prose
from dosa_bot.assistant.gathering import Gathered
from dosa_bot.assistant.glossary import read_glossary
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.assistant.keywords import keywords
from dosa_bot.assistant.queries import Queries, is_of_data
from dosa_bot.assistant.routing import Plan
from dosa_bot.assistant.sources import Evidence, Source
from dosa_bot.events import Error, Gap, Sql
from dosa_bot.inventory import Server
from dosa_bot.language import Words

_FIRST_WORD = re.compile(r"(?:[\s(;]|--.*|/\*(?s:.*?)\*/)*+(\w*)")
_CHANGES_SCHEMA = ("alter", "create", "drop", "truncate", "rename", "reindex")
# These tell of the instance that is asked, so a reader's would be another answer.
_CATALOGUE = re.compile(r"\b(?:pg_\w+|information_schema|performance_schema|sys\.|mysql\.)|@@", re.IGNORECASE)
_ON_THE_WRITER = keywords("writer|the primary|라이터|마스터")
_EARLIER_CHARACTERS = 2000

_FINDING = Words(ko="{server}에서 관련 테이블 찾는 중", en="Finding the tables on {server}")
_RUNNING = Words(ko="{server}에서 SQL 확인 중", en="Checking the SQL on {server}")
_DATA = Words(ko="애플리케이션 데이터", en="the application's data")
_SCHEMA = Words(ko="스키마", en="the schema")
_RESULT = Words(ko="SQL의 결과", en="the SQL's result")
_ROWS_OFF = Words(
    ko="이 서버의 데이터는 읽지 않도록 설정되어 있습니다.", en="Dosa may not read rows on this server."
)
_ALLOW_ROWS = Words(
    ko="허용하려면 dosa.yaml의 이 서버에 url과 read_rows: true를 적어 주세요. Slack에서는 channels도 필요합니다.",
    en="To allow it, give the server a url and read_rows: true in dosa.yaml. For Slack, list its channels too.",
)
_NOT_HERE = Words(ko="이 서버의 데이터는 여기서 읽을 수 없습니다.", en="Its rows may not be read from here.")
_ASK_ELSEWHERE = Words(
    ko="dosa.yaml에서 이 서버의 channels에 적힌 Slack 채널이나 터미널에서 물어봐 주세요.",
    en="Ask in a Slack channel that dosa.yaml lists under its channels, or in the terminal.",
)
_ON_A_READER = Words(
    ko="{writer}의 리더 {reader}에서 조회합니다. 복제 지연만큼 늦은 값일 수 있습니다.",
    en="Reading from {reader}, a reader of {writer}, so the data may be behind by its lag.",
)
_ON_NO_READER = Words(
    ko="리더가 응답하지 않아 {writer}에서 조회합니다.",
    en="No reader answered, so this is read from {writer}.",
)
_THE_TABLES = Words(
    ko="모델 없이는 SQL을 작성할 수 없습니다. 관련 테이블은 아래와 같고, SQL을 붙여 넣으면 실행합니다.",
    en="Without a model, Dosa cannot write the SQL. These are the tables; paste a query and it will run.",
)


def is_about_data(plan: Plan) -> bool:
    is_asked = plan.intent == "data" or (plan.sql is not None and plan.intent == "look_up")
    return is_asked and bool(plan.servers) and not plan.is_fleet


class DataQuestion:
    def __init__(self, inquiry: Inquiry, plan: Plan, queries: Queries) -> None:
        self._inquiry = inquiry
        self._plan = plan
        self._queries = queries
        self._tables: list[str] = []

    async def gather(self) -> Gathered:
        """With no evidence, the asker has been told why, and there is nothing for a model to do."""
        inquiry = self._inquiry
        servers = [inquiry.inventory.servers[name] for name in self._plan.servers]
        # "On the reader" names both ends, and means one.
        writers = {each.writer for each in servers}
        servers = [each for each in servers if each.name not in writers]
        found = await asyncio.gather(*map(self._pasted if self._plan.sql else self._find_tables, servers))
        return Gathered([each for each in found if each])

    def show_tables(self) -> None:
        """For when no SQL was written."""
        if self._tables and not any(isinstance(event, Sql) for event in self._inquiry.said):
            tables = "\n\n".join(self._tables).replace("```", "'''")
            self._say(f"{self._inquiry.say(_THE_TABLES)}\n\n```\n{tables}\n```")

    async def _find_tables(self, server: Server) -> Evidence | None:
        inquiry = self._inquiry
        if not (server.url and inquiry.tools.may_read_rows(server)):
            why, fix = (
                (_NOT_HERE, _ASK_ELSEWHERE) if server.url and server.read_rows else (_ROWS_OFF, _ALLOW_ROWS)
            )
            say = inquiry.say
            inquiry.emit(Gap(server=server.name, what=say(_DATA), why=say(why), fix=say(fix)))
            return None
        inquiry.progress(_FINDING, server=server.name)
        # "And by week?" names no table: the question and the SQL before it do.
        earlier = [
            f"{turn.question}\n{turn.sql}"[:_EARLIER_CHARACTERS] for turn in inquiry.turns[-1:] if turn.sql
        ]
        glossary = await read_glossary(inquiry, server.name)
        arguments = {"question": "\n".join([inquiry.text[:7000], *earlier]), "glossary": glossary}
        for name in self._places(server):
            evidence = await Source("perf", "find_tables", name, _SCHEMA, arguments).read(inquiry)
            if not evidence.has_failed:
                break
        for event in evidence.events[: 1 if evidence.has_failed else None]:
            inquiry.emit(event)
        if evidence.has_failed:
            return None
        self._settle_on(server, name)
        self._queries.glossaries[name] = glossary
        self._tables.append(evidence.text)
        return evidence

    async def _pasted(self, server: Server) -> Evidence | None:
        inquiry, sql = self._inquiry, self._plan.sql or ""
        inquiry.progress(_RUNNING, server=server.name)
        verb = found[1].lower() if (found := _FIRST_WORD.match(sql)) else ""
        if verb in _CHANGES_SCHEMA:
            return await self._look_at("review_ddl", server)
        if self._plan.wants_plan:
            return await self._look_at("explain", server)
        may_read = inquiry.tools.may_read_rows(server)
        is_query = verb in ("select", "with", "table")
        tool = "query_data" if may_read and is_query and not _CATALOGUE.search(sql) else "execute_sql"
        for name in self._places(server) if tool == "query_data" else [server.name]:
            outcome = await self._call(tool, name)
            if not outcome.is_error or not await self._is_down(name, outcome):
                break
        if is_of_data(outcome):
            self._settle_on(server, name)
            return Evidence(f"{tool} of the pasted SQL, just now", await self._queries.take(outcome), name)
        refusal = next((event for event in outcome.events if isinstance(event, Error)), None)
        if refusal and is_query and not may_read:
            planned = await self._call("explain", server.name)
            if not planned.is_error:
                inquiry.emit(Gap(server=name, what=inquiry.say(_RESULT), why=refusal.message))
                return self._shown("explain", name, planned, f"Not run: {outcome.text}\n")
        return self._shown(tool, name, outcome)

    async def _is_down(self, name: str, outcome: Outcome) -> bool:
        """A statement that merely ran out of time on a reader must not then be tried on the writer."""
        inquiry = self._inquiry
        is_a_gap = any(isinstance(each, Gap) for each in outcome.events)
        if not (is_a_gap and inquiry.inventory.servers[name].writer):
            return False
        probe = await inquiry.tools.call(
            "execute_sql", {"server": name, "sql": "SELECT 1"}, show_nothing, via="perf"
        )
        return probe.is_error

    async def _look_at(self, tool: str, server: Server) -> Evidence:
        return self._shown(tool, server.name, await self._call(tool, server.name))

    async def _call(self, tool: str, server: str) -> Outcome:
        arguments = {"server": server, "sql": self._plan.sql}
        return await self._inquiry.tools.call(tool, arguments, show_nothing, via="perf")

    def _shown(self, tool: str, server: str, outcome: Outcome, lead: str = "") -> Evidence:
        has_gap = any(isinstance(event, Gap) for event in outcome.events)
        for event in outcome.events:
            if not (has_gap and isinstance(event, Error)):  # The error would only repeat the gap.
                self._inquiry.emit(event)
        return Evidence(f"{tool} of the pasted SQL, just now", lead + outcome.text, server, outcome.events)

    def _places(self, server: Server) -> list[str]:
        """Where to read, best first."""
        readers = [] if _ON_THE_WRITER.search(self._inquiry.text) else list(server.readers)
        return [*readers[:2], server.name]

    def _settle_on(self, server: Server, name: str) -> None:
        self._queries.readers[server.name] = name
        if self._places(server) != [server.name]:
            words = _ON_NO_READER if name == server.name else _ON_A_READER
            self._say(as_prose(self._inquiry.say(words, writer=server.name, reader=name)))

    def _say(self, markdown: str) -> None:
        self._inquiry.emit(self._inquiry.paragraph(markdown))
