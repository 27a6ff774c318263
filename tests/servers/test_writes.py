import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel

from dosa_bot import tool_protocol
from dosa_bot.errors import UnknownServer
from dosa_bot.language import Words
from dosa_bot.servers.toolset import Call, Reply, Toolset
from dosa_bot.servers.writes import Proposal, Unconfirmed, Write
from dosa_bot.tool_protocol import Outcome
from tests.servers.writing import Refused, apply, plan, verify

DONE = Outcome(state="done", summary=Words(ko="적었습니다.", en="Written."), link="https://example.com/1")


class Line(BaseModel):
    text: str


class Ledger:
    def __init__(self):
        self.lines = {}
        self.fail_before = self.fail_after = self.fail_verify = None

    async def count(self, call: Call) -> Reply:
        """Count the lines."""
        return Reply(str(len(self.lines)))

    async def append(self, call: Call, text: str) -> Proposal[Line]:
        """Add a line."""
        return Proposal(Words(ko="줄 추가", en="Add a line"), [Words.same(text)], ["orders"], Line(text=text))

    async def apply(self, call, line, write_id):
        if self.fail_before:
            raise self.fail_before
        self.lines[write_id] = line.text
        if self.fail_after:
            raise self.fail_after
        return DONE

    async def verify(self, call, line, write_id):
        if self.fail_verify:
            raise self.fail_verify
        return DONE if write_id in self.lines else None

    def server(self, allow_writes=True):
        toolset = Toolset("ledger", allow_writes)
        toolset.add(self.count)
        toolset.add_write(Write(Line, self.append, self.apply, self.verify))
        return toolset.server()


@pytest.fixture
def ledger():
    return Ledger()


@pytest.fixture
async def client(ledger):
    async with Client(ledger.server()) as client:
        yield client


async def listed(client):
    return {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}


async def test_only_apply_changes_anything(ledger, client):
    planned = await plan(client, "append", text="{a} 가")
    assert (planned.title.ko, planned.lines[0].en, planned.servers) == ("줄 추가", "{a} 가", ["orders"])
    assert (await verify(client, "append", planned.payload)).state == "not_done"
    assert ledger.lines == {}

    assert await apply(client, "append", planned.payload) == DONE
    assert await verify(client, "append", planned.payload) == DONE
    assert ledger.lines == {"write-0001": "{a} 가"}


async def test_apply_sends_the_stored_payload_whatever_the_arguments_say(ledger, client):
    meta = {
        tool_protocol.PHASE: "apply",
        tool_protocol.PAYLOAD: {"text": "approved"},
        tool_protocol.WRITE_ID: "12345678",
    }
    await client.call_tool("append", {"text": "other"}, meta=meta)
    assert ledger.lines == {"12345678": "approved"}


async def test_plain_client_plans_and_applies_in_one_call(ledger, client):
    result = await client.call_tool("append", {"text": "hello"})
    assert result.content[0].text == "Add a line\nhello\n[done] Written. https://example.com/1"
    assert list(ledger.lines.values()) == ["hello"]


@pytest.mark.parametrize(
    ("failure", "state"),
    [
        (UnknownServer(name="x", hint=""), "not_done"),
        (Unconfirmed(why="cut"), "unknown"),
        (KeyError("secret"), "unknown"),
    ],
)
async def test_failed_apply_says_whether_it_is_sure(ledger, client, failure, state):
    ledger.fail_before = failure
    outcome = await apply(client, "append", {"text": "a"})
    assert outcome.state == state
    assert "secret" not in outcome.summary.en


async def test_write_whose_answer_is_lost_is_found_or_stays_unknown(ledger, client):
    ledger.fail_after = Unconfirmed(why="cut")
    assert await apply(client, "append", {"text": "a"}) == DONE

    ledger.fail_verify = UnknownServer(name="x", hint="")
    assert (await apply(client, "append", {"text": "b"}, "write-0002")).state == "unknown"
    assert (await verify(client, "append", {"text": "b"}, "write-0002")).state == "unknown"


@pytest.mark.parametrize(
    ("payload", "write_id", "phase"),
    [
        ({}, "write-0001", "apply"),
        (None, "write-0001", "apply"),
        ({"text": "a"}, "a b @all", "apply"),
        ({"text": "a"}, None, "apply"),
        ({"text": "a"}, "write-0001", "Plan"),
    ],
)
async def test_malformed_call_writes_nothing(ledger, client, payload, write_id, phase):
    with pytest.raises(Refused, match="Bad call to append"):
        await apply(client, "append", payload, write_id, phase=phase)
    assert ledger.lines == {}


async def test_read_only_server_neither_lists_nor_runs_a_write(ledger, client):
    assert await listed(client) == {"count": True, "append": False}
    async with Client(ledger.server(allow_writes=False)) as reader:
        assert await listed(reader) == {"count": True}
        assert (await reader.call_tool("append", {"text": "a"})).is_error
    assert ledger.lines == {}


@pytest.mark.parametrize("may_write", [True, False])
async def test_http_request_without_the_write_token_is_read_only(ledger, may_write):
    app = ledger.server().streamable_http_app(stateless_http=True)

    async def guarded(scope, receive, send):
        await app(scope | {"state": {tool_protocol.MAY_WRITE: may_write}}, receive, send)

    async with (
        app.router.lifespan_context(app),
        httpx2.AsyncClient(transport=httpx2.ASGITransport(guarded)) as http,
        Client(streamable_http_client("http://127.0.0.1:1/mcp", http_client=http)) as client,
    ):
        assert ("append" in await listed(client)) is may_write
        assert (await client.call_tool("append", {"text": "a"})).is_error is not may_write
    assert len(ledger.lines) == int(may_write)
