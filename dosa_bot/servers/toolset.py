"""Turns async functions into an MCP server's tools.

The SDK's `MCPServer` drops unknown arguments silently and sends typed results twice, so this builds on
its low-level `Server`.
"""

import inspect
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Concatenate, get_type_hints

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from dosa_bot import tool_protocol
from dosa_bot.errors import DosaError, Unexpected
from dosa_bot.events import Error, Event
from dosa_bot.language import Language

log = logging.getLogger(__name__)


class BadCall(DosaError):
    ko = "{tool} 호출이 잘못되었습니다: {problem}"
    en = "Bad call to {tool}: {problem}"


@dataclass(frozen=True, slots=True)
class Reply:
    text: str  # For a model: English and compact
    events: Sequence[Event] = ()  # For people: in the call's language
    is_error: bool = False


async def _send_nowhere(event: Event) -> None:
    """For a caller that takes no events ahead of the result."""


@dataclass(frozen=True, slots=True)
class Call:
    """What a tool knows of its caller."""

    language: Language = "en"
    withhold_rows: bool = False
    hidden_servers: frozenset[str] = frozenset()
    # Shows an event at once. The reply must still list it.
    send_ahead: Callable[[Event], Awaitable[None]] = _send_nowhere


ToolFunction = Callable[Concatenate[Call, ...], Awaitable[Reply]]


class _CompactSchema(GenerateJsonSchema):
    """Every byte of a schema is paid for in each model request."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if not schema.get("default"):
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)


@dataclass(frozen=True, slots=True)
class _Tool:
    function: ToolFunction
    arguments: type[BaseModel]
    listing: types.Tool


class Toolset:
    def __init__(self, name: str) -> None:
        self.name = name
        self._tools: dict[str, _Tool] = {}

    def add(self, function: ToolFunction, *, more: str = "") -> None:
        """Offer a function that only reads. Its docstring, then `more`, tells the model when to call it.

        An argument called `server` or `servers` is what the assistant's access check looks at.
        """
        hints = get_type_hints(function, include_extras=True)
        # Aliases, because an argument may be called `schema`, as a method of BaseModel is.
        fields: dict[str, Any] = {
            f"{each.name}_": (
                hints[each.name],
                Field(... if each.default is each.empty else each.default, alias=each.name),
            )
            for each in list(inspect.signature(function).parameters.values())[1:]
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        arguments = create_model(function.__name__, __config__=config, **fields)
        schema = arguments.model_json_schema(schema_generator=_CompactSchema)
        del schema["title"]
        listing = types.Tool(
            name=function.__name__,
            description=" ".join(f"{inspect.getdoc(function)} {more}".split()),
            input_schema=schema,
            annotations=types.ToolAnnotations(read_only_hint=True),
        )
        self._tools[listing.name] = _Tool(function, arguments, listing)

    def server(self, **handlers: Any) -> Server[Any]:
        """`handlers` are the SDK's other `on_*` arguments, such as those for resources."""
        return Server(
            f"dosa-{self.name}",
            version=version("db-dosa"),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            **handlers,
        )

    async def _list_tools(self, context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listing for tool in self._tools.values()])

    async def _call_tool(
        self, context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        meta: dict[str, Any] = dict(context.meta or {})
        want_events = bool(meta.get(tool_protocol.WANT_EVENTS))
        sent = 0

        async def send_ahead(event: Event) -> None:
            nonlocal sent
            sent += 1
            await context.session.report_progress(sent, message=event.model_dump_json())

        call = Call(
            language="ko" if meta.get(tool_protocol.LANGUAGE) == "ko" else "en",
            withhold_rows=bool(meta.get(tool_protocol.WITHHOLD_ROWS)),
            hidden_servers=frozenset(meta.get(tool_protocol.HIDDEN_SERVERS, ())),
            send_ahead=send_ahead if want_events else _send_nowhere,
        )
        try:
            reply = await self._run(call, request.name, request.arguments or {})
        except DosaError as error:
            reply = _failure(error, call)
        except Exception:
            log.exception("Tool %s failed", request.name)
            reply = _failure(Unexpected(), call)
        result = types.CallToolResult(content=[types.TextContent(text=reply.text)], is_error=reply.is_error)
        if want_events:
            result.meta = {tool_protocol.EVENTS: [event.model_dump(mode="json") for event in reply.events]}
        return result

    async def _run(self, call: Call, name: str, given: dict[str, Any]) -> Reply:
        tool = self._tools.get(name)
        if tool is None:
            raise BadCall(tool=name, problem=f"the tools are {', '.join(self._tools)}.")
        try:
            arguments = tool.arguments.model_validate(given)
        except ValidationError as error:
            problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
            raise BadCall(tool=name, problem="; ".join(problems)) from None
        return await tool.function(call, **{field.removesuffix("_"): value for field, value in arguments})


def _failure(error: DosaError, call: Call) -> Reply:
    return Reply(error.say("en"), [Error(message=error.say(call.language))], is_error=True)
