"""The real assistant over a real MCP session, on a small perf server whose answers a test decides."""

import asyncio
import json
from contextlib import aclosing, asynccontextmanager
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from mcp import Client, types

from dosa_bot.assistant import Assistant
from dosa_bot.assistant.links import Link
from dosa_bot.assistant.prompts import Prompts
from dosa_bot.events import Checked, Done, Finding, Sql, Table, Text
from dosa_bot.inventory import parse_inventory
from dosa_bot.questions import Asker, Question
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.toolset import Call, Reply, Toolset
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.threads import Threads

URL = "postgresql://dosa@127.0.0.1:9/shop"
NOW = datetime(2027, 1, 2, 12, 0, tzinfo=ZoneInfo("Asia/Seoul"))
ROW_VALUE = "park@customer.example"
TERMINAL = Asker(via="terminal", user="dba")
FLEET = {
    "order-prd": {"url": URL, "aliases": ["주문", "orders"], "readers": {"order-prd-ro": URL}},
    "pay-prd": {"url": URL, "aliases": ["정산", "billing"], "channels": ["CPAY"], "read_rows": True},
    "member-prd": {"url": "mysql://dosa@127.0.0.1:9/m", "aliases": ["회원"], "read_rows": True},
    "member-stg": {"url": "mysql://dosa@127.0.0.1:9/m", "aliases": ["회원"]},
}
PROMPTS = Prompts.load()


def in_slack(channel="CGENERAL", **more):
    return Asker(via="slack", user="U1", channel=channel, **more)


def finding(server, severity="critical", kind="lock_chain", summary="Session 4242 blocks 2 others"):
    facts = {"culprit": "4242", "evidence": ["client settlement-batch"], "next_step": "End it"}
    return Finding(server=server, kind=kind, severity=severity, summary=summary, **facts)


class Answer(list):
    def of(self, kind):
        return [event for event in self if isinstance(event, kind)]

    @property
    def types(self):
        return [event.type for event in self if event.type != "progress"]

    @property
    def prose(self):
        prose = ""
        for event in self.of(Text):
            prose = prose[: len(prose) - event.retract] + event.text
        return prose

    @property
    def json(self):
        return "\n".join(event.model_dump_json() for event in self)


async def ask(assistant, text, asker=TERMINAL, thread=None, **more):
    question = Question(text=text, asker=asker, thread=thread, **more)
    answer = Answer([event async for event in assistant.answer(question)])
    assert answer.of(Done) == [answer[-1]]
    return answer


class SmallPerf:
    def __init__(self, names):
        self.names = names
        self.events = {}  # By server: what `diagnose` finds
        self.gates = {}  # By server: `diagnose` waits for this event, after sending its findings ahead
        self.meeting = None  # A barrier that each `report` waits at
        self.calls = []
        self.running = 0
        self.most_running = 0

    def server(self):
        tools = Toolset("perf")
        for tool in (
            self.list_servers,
            self.diagnose,
            self.report,
            self.execute_sql,
            self.find_tables,
            self.explain,
            self.compare,
            self.end_session,
        ):
            tools.add(tool)
        tools._tools["end_session"].listing.annotations = None
        return tools.server(on_read_resource=self._reports, on_list_resources=self._resources)

    async def _resources(self, context, request):
        return types.ListResourcesResult(resources=[])

    async def _reports(self, context, request):
        listing = [
            {
                "name": name,
                "engines": ["postgresql", "mysql"],
                "description": {"ko": f"{name} 보기", "en": f"Shows {name}"},
            }
            for name in ("locks", "sessions", "connections", "top_statements")
        ]
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=request.uri, text=json.dumps(listing))]
        )

    async def list_servers(self, call: Call) -> Reply:
        """Lists servers."""
        return Reply(" ".join(name for name in self.names if name not in call.hidden_servers))

    async def diagnose(self, call: Call, server: str, database: str | None = None) -> Reply:
        """Diagnoses."""
        self.calls.append(("diagnose", server))
        events = self.events.get(server, [])
        self.running += 1
        self.most_running = max(self.most_running, self.running)
        try:
            if isinstance(events, Exception):
                raise events
            for event in events[:1]:
                await call.send_ahead(event)
            await (self.gates[server].wait() if server in self.gates else asyncio.sleep(0))
        finally:
            self.running -= 1
        if not any(isinstance(event, Checked) for event in events):
            events = [
                *events,
                Checked(server=server, answered=True, summary=f"12 sessions ({call.language})"),
            ]
        return reply_with(call, lambda _: events)

    async def report(self, call: Call, server: str, name: str, table: str | None = None) -> Reply:
        """Reports."""
        self.calls.append(("report", server, name, *filter(None, [table])))
        if self.meeting:
            await self.meeting.wait()
        return reply_with(call, lambda _: [Table(title=f"{name} on {server}", columns=["n"], rows=[["7"]])])

    async def execute_sql(self, call: Call, server: str, sql: str) -> Reply:
        """Runs SQL."""
        self.calls.append(("execute_sql", server, sql))
        table = Table(
            title=server, columns=["email"], rows=[["withheld" if call.withhold_rows else ROW_VALUE]]
        )
        return reply_with(call, lambda _: [Sql(server=server, sql=sql), table])

    async def find_tables(self, call: Call, server: str, question: str, glossary: str = "") -> Reply:
        """Finds tables."""
        return Reply("orders")

    async def explain(self, call: Call, server: str, sql: str) -> Reply:
        """Explains."""
        self.calls.append(("explain", server, sql))
        return reply_with(call, lambda _: [Sql(server=server, sql=sql)])

    async def compare(self, call: Call, servers: list[str]) -> Reply:
        """Takes several servers."""
        self.calls.append(("compare", *servers))
        return Reply(f"withheld={call.withhold_rows}")

    async def end_session(self, call: Call, server: str) -> Reply:
        """Is not marked as only reading."""
        self.calls.append(("end_session", server))
        return Reply("ended")


class Bench:
    def __init__(self, assistant, perf, redis):
        self.assistant, self.perf, self.redis = assistant, perf, redis

    async def ask(self, text, asker=TERMINAL, thread=None, **more):
        return await ask(self.assistant, text, asker, thread, **more)


@asynccontextmanager
async def open_bench(servers=FLEET, slack=None, redis=None, clock=lambda: NOW, **settings):
    inventory = parse_inventory({"servers": servers, "slack": slack, "timezone": "Asia/Seoul"})
    perf = SmallPerf(list(inventory.servers))
    async with (
        aclosing(connect_redis(Settings())) as own_redis,
        aclosing(Link("perf", lambda: Client(perf.server()))) as link,
    ):
        threads = Threads(redis or own_redis, timedelta(hours=1))
        async with aclosing(
            Assistant(Settings(**settings), inventory, [link], threads, PROMPTS, clock)
        ) as assistant:
            yield Bench(assistant, perf, redis or own_redis)
