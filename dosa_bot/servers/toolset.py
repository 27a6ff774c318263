"""Turns async functions into an MCP server's tools.

The SDK's `MCPServer` drops unknown arguments silently and sends typed results twice, so this builds on
its low-level `Server`.
"""

import inspect
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, Concatenate, Protocol, get_type_hints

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
    meta: Mapping[str, Any] = field(default_factory=dict)  # More of the result's `_meta`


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


class WriteTool(Protocol):
    """See `writes.Write`."""

    @property
    def plan(self) -> Callable[..., object]: ...

    async def run(
        self, call: Call, meta: Mapping[str, Any], arguments: Callable[[], dict[str, Any]]
    ) -> Reply: ...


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
    arguments: type[BaseModel]
    listing: types.Tool
    read: ToolFunction | None = None
    write: WriteTool | None = None

    def checked(self, given: dict[str, Any]) -> dict[str, Any]:
        try:
            arguments = self.arguments.model_validate(given)
        except ValidationError as error:
            problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
            raise BadCall(tool=self.listing.name, problem="; ".join(problems)) from None
        return {name.removesuffix("_"): value for name, value in arguments}


class Toolset:
    def __init__(self, name: str, allow_writes: bool = False) -> None:
        self.name = name
        self._allow_writes = allow_writes
        self._tools: dict[str, _Tool] = {}

    def add(self, function: ToolFunction, *, more: str = "") -> None:
        """Offer a function that only reads. Its docstring, then `more`, tells the model when to call it.

        An argument called `server` or `servers` is what the assistant's access check looks at.
        """
        arguments, listing = self._describe(function, more, read_only=True)
        self._tools[listing.name] = _Tool(arguments, listing, read=function)

    def add_write(self, write: WriteTool, *, more: str = "") -> None:
        """Offer a write. Where writes are not allowed, it is neither listed nor run."""
        if self._allow_writes:
            arguments, listing = self._describe(write.plan, more, read_only=False)
            self._tools[listing.name] = _Tool(arguments, listing, write=write)

    @staticmethod
    def _describe(
        function: Callable[..., object], more: str, read_only: bool
    ) -> tuple[type[BaseModel], types.Tool]:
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
            annotations=types.ToolAnnotations(read_only_hint=read_only),
        )
        return arguments, listing

    def server(self, **handlers: Any) -> Server[Any]:
        """`handlers` are the SDK's other `on_*` arguments, such as those for resources."""
        return Server(
            f"dosa-{self.name}",
            version=version("db-dosa"),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            **handlers,
        )

    def _offered(self, context: ServerRequestContext[Any]) -> dict[str, _Tool]:
        state = getattr(context.request, "scope", {}).get("state", {})
        may_write = state.get(tool_protocol.MAY_WRITE, True)
        return {name: tool for name, tool in self._tools.items() if may_write or not tool.write}

    async def _list_tools(self, context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listing for tool in self._offered(context).values()])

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
            reply = await _run(self._offered(context), call, request, meta)
        except DosaError as error:
            reply = _failure(error, call)
        except Exception:
            log.exception("Tool %s failed", request.name)
            reply = _failure(Unexpected(), call)
        result = types.CallToolResult(content=[types.TextContent(text=reply.text)], is_error=reply.is_error)
        extra = dict(reply.meta)
        if want_events:
            extra[tool_protocol.EVENTS] = [event.model_dump(mode="json") for event in reply.events]
        if extra:
            result.meta = extra
        return result


async def _run(
    offered: dict[str, _Tool], call: Call, request: types.CallToolRequestParams, meta: dict[str, Any]
) -> Reply:
    tool, given = offered.get(request.name), request.arguments or {}
    if tool and tool.write:
        return await tool.write.run(call, meta, lambda: tool.checked(given))
    if tool and tool.read:
        return await tool.read(call, **tool.checked(given))
    raise BadCall(tool=request.name, problem=f"the tools are {', '.join(offered)}.")


def _failure(error: DosaError, call: Call) -> Reply:
    return Reply(error.say("en"), [Error(message=error.say(call.language))], is_error=True)
