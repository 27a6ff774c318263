"""Calls a write tool in its phases, as the assistant does."""

from dosa_bot import tool_protocol
from dosa_bot.tool_protocol import Outcome, Plan


class Refused(Exception):
    """The tool's own error text."""


async def plan(client, tool, meta=None, /, **arguments):
    result = await client.call_tool(tool, arguments, meta={tool_protocol.PHASE: "plan", **(meta or {})})
    if result.is_error:
        raise Refused(result.content[0].text)
    return Plan.model_validate(result.meta[tool_protocol.PLAN])


async def apply(client, tool, payload, write_id="write-0001", meta=None, phase="apply"):
    stored = {tool_protocol.PHASE: phase, tool_protocol.PAYLOAD: payload, tool_protocol.WRITE_ID: write_id}
    result = await client.call_tool(tool, {}, meta=stored | (meta or {}))
    if tool_protocol.OUTCOME not in (result.meta or {}):
        raise Refused(result.content[0].text)
    return Outcome.model_validate(result.meta[tool_protocol.OUTCOME])


async def verify(client, tool, payload, write_id="write-0001", meta=None):
    return await apply(client, tool, payload, write_id, meta, phase="verify")
