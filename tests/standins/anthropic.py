"""The Messages API on loopback, as Anthropic and Bedrock serve it. It refuses what they refuse.

    async with AnthropicStandIn() as claude:
        claude.script(Turn(Call("report", server="a", name="locks")), "Session 7 holds the lock.")
        settings = Settings(**claude.settings)

Each request takes the next turn of the script, or `default` when there is none left. A refused request takes
none, and its reason is kept in `refusals`.
"""

import asyncio
import base64
import hashlib
import itertools
import json
import re
import struct
import zlib
from collections import deque

from aiohttp import web

API_KEY = "sk-ant-stand-in"
_FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "stream", "thinking"}
_FIELDS |= {"output_config", "cache_control", "metadata", "stop_sequences"}
_BLOCK_FIELDS = {
    "text": {"text", "citations", "cache_control"},
    "thinking": {"thinking", "signature"},
    "tool_use": {"id", "name", "input", "cache_control"},
    "tool_result": {"tool_use_id", "content", "is_error", "cache_control"},
}
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_LEAST_CACHED_TOKENS = 512


class Call:
    def __init__(self, tool, /, **arguments):
        self.tool, self.arguments = tool, arguments


class Thinking:
    def __init__(self, text=""):
        self.text = text


class Turn:
    """Text, `Call` and `Thinking` blocks. Thinking is always on, so a turn with none starts with an empty one.

    `status` fails the request with that HTTP status. `breaks` fails the stream after the blocks: "overloaded"
    (an error event), "cut" (the connection drops) or "closed" (a clean end with no stop reason). `gate` is an
    `asyncio.Event` that the turn waits for before it begins, and `hold` one that it waits for before it ends.
    `delay` is seconds before each piece of text.
    """

    def __init__(
        self,
        *blocks,
        stop=None,
        status=None,
        breaks=None,
        gate=None,
        hold=None,
        delay=0,
        piece=24,
        output_tokens=None,
    ):
        self.blocks = blocks if any(isinstance(each, Thinking) for each in blocks) else (Thinking(), *blocks)
        self.calls_tools = any(isinstance(each, Call) for each in blocks)
        self.stop = stop or ("tool_use" if self.calls_tools else "end_turn")
        self.status, self.breaks, self.gate, self.hold = status, breaks, gate, hold
        self.delay, self.piece, self.output_tokens = delay, piece, output_tokens


class Refused(Exception):
    def __init__(self, reason, status=400):
        self.reason, self.status = reason, status


class AnthropicStandIn:
    def __init__(self, default=None):
        self.default = default  # A turn or a text; with none, a request past the script's end is refused
        self.requests = []  # Bodies, the refused ones too
        self.refusals = []
        self.open_streams = 0
        self._turns = deque()
        self._cache = set()
        self._thought_before = set()  # Ids of the tool calls that came after a thinking block
        self._ids = itertools.count(1)

    async def __aenter__(self):
        app = web.Application(client_max_size=32 * 2**20)
        app.router.add_post("/v1/messages", self._serve)
        app.router.add_post("/model/{model}/invoke-with-response-stream", self._serve)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    @property
    def settings(self):
        return {"anthropic_api_key": API_KEY, "anthropic_base_url": self.url}

    @property
    def environment(self):
        return {name.upper(): value for name, value in self.settings.items()}

    @property
    def bedrock_environment(self):
        return {
            "ANTHROPIC_BEDROCK_BASE_URL": self.url,
            "AWS_REGION": "ap-northeast-2",
            "AWS_ACCESS_KEY_ID": "AKIASTANDIN",
            "AWS_SECRET_ACCESS_KEY": "stand-in",
        }

    @property
    def everything_sent(self):
        return json.dumps(self.requests, ensure_ascii=False)

    def script(self, *turns):
        self._turns.extend(turns)

    async def _serve(self, request):
        body = await request.json()
        is_bedrock = "model" in request.match_info
        self.requests.append(body)
        try:
            (_check_bedrock if is_bedrock else _check_anthropic)(request, body)
            _check_options(body)
            self._check_messages(body)
            turn = self._turns.popleft() if self._turns else self.default
            _require(turn is not None, "the stand-in's script has no turn left")
            turn = Turn(turn) if isinstance(turn, str) else turn
        except Refused as refused:
            self.refusals.append(refused.reason)
            return _error(refused.status, refused.reason)
        if turn.gate:
            await turn.gate.wait()
        if turn.status:
            return _error(turn.status, "scripted failure")
        kind = "application/vnd.amazon.eventstream" if is_bedrock else "text/event-stream"
        response = web.StreamResponse(headers={"content-type": kind, "request-id": f"req_{next(self._ids)}"})
        await response.prepare(request)
        self.open_streams += 1
        try:
            async for event in self._events(body, turn):
                await response.write(_bedrock_frame(event) if is_bedrock else _server_sent(event))
        finally:
            self.open_streams -= 1
        if turn.breaks == "cut":
            request.transport.close()
        return response

    async def _events(self, body, turn):
        message = {"id": f"msg_{next(self._ids)}", "type": "message", "role": "assistant", "content": []}
        message |= {"model": body["model"], "stop_reason": None, "stop_sequence": None}
        yield {"type": "message_start", "message": message | {"usage": self._usage(body)}}
        characters = 0
        for index, block in enumerate(turn.blocks):
            start, deltas = self._block(body, block, turn.piece)
            yield {"type": "content_block_start", "index": index, "content_block": start}
            for delta in deltas:
                await asyncio.sleep(turn.delay if delta["type"] == "text_delta" else 0)
                characters += len(delta.get("text") or delta.get("partial_json") or "")
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        if turn.hold:
            await turn.hold.wait()
        if turn.breaks == "overloaded":
            yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
        if not turn.breaks:
            usage = {"output_tokens": turn.output_tokens or characters // 4 + 1}
            yield {
                "type": "message_delta",
                "delta": {"stop_reason": turn.stop, "stop_sequence": None},
                "usage": usage,
            }
            yield {"type": "message_stop"}

    def _block(self, body, block, piece):
        def pieces(kind, key, text):
            return [{"type": kind, key: text[at : at + piece]} for at in range(0, len(text), piece)]

        if isinstance(block, Thinking):
            signature = {
                "type": "signature_delta",
                "signature": _signature(body, body["messages"], block.text),
            }
            start = {"type": "thinking", "thinking": "", "signature": ""}
            return start, [*pieces("thinking_delta", "thinking", block.text), signature]
        if isinstance(block, Call):
            start = {"type": "tool_use", "id": f"toolu_{next(self._ids)}", "name": block.tool, "input": {}}
            self._thought_before.add(start["id"])
            return start, pieces("input_json_delta", "partial_json", json.dumps(block.arguments))
        return {"type": "text", "text": ""}, pieces("text_delta", "text", block)

    def _usage(self, body):
        """A token is four bytes. The longest prefix that an earlier request marked is read from the cache."""
        parts = _parts(body, body["messages"])
        sizes = list(
            itertools.accumulate(len(json.dumps(_bare(p), ensure_ascii=False).encode()) // 4 for p in parts)
        )
        keys = [_digest([body["model"], *map(_bare, parts[: at + 1])]) for at in range(len(parts))]
        marks = [at for at, part in enumerate(parts) if "cache_control" in part]
        marks += [len(parts) - 1] if "cache_control" in body else []
        marks = [at for at in marks if sizes[at] >= _LEAST_CACHED_TOKENS]
        last = max(marks, default=-1)
        read = max((sizes[at] for at in range(last + 1) if keys[at] in self._cache), default=0)
        written = sizes[last] - read if marks else 0
        self._cache.update(keys[at] for at in marks)
        return {
            "input_tokens": sizes[-1] - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "output_tokens": 1,
        }

    def _check_messages(self, body):
        messages = body.get("messages")
        _require(messages and messages[0]["role"] == "user", "messages: the first must be the user's")
        unanswered = []
        for at, message in enumerate(messages):
            blocks = _blocks(message["content"])
            _require(blocks, f"messages.{at}: content must not be empty")
            for block in blocks:
                extra = block.keys() - {"type"} - _BLOCK_FIELDS.get(block["type"], set())
                _require(not extra, f"messages.{at}: extra inputs are not permitted: {extra}")
                _require(block["type"] != "text" or block["text"].strip(), f"messages.{at}: blank text block")
                if block["type"] == "thinking":
                    is_bound = block["signature"] == _signature(body, messages[:at], block["thinking"])
                    _require(is_bound, f"messages.{at}: the thinking block's prefix has changed")
            results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            _require(
                sorted(results) == sorted(unanswered), f"messages.{at}: each tool_use needs one tool_result"
            )
            are_first = all(block["type"] == "tool_result" for block in blocks[: len(results)])
            _require(are_first, f"messages.{at}: tool_result blocks must come first")
            unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
            if self._thought_before.intersection(unanswered):
                has_thought = any(block["type"] == "thinking" for block in blocks)
                _require(has_thought, f"messages.{at}: the thinking block before a tool_use must be kept")
        _require(not unanswered, "the last tool_use has no tool_result")
        # Only a paused turn, which its signed thinking shows to be the model's own, may come last.
        is_paused = any(block["type"] == "thinking" for block in _blocks(messages[-1]["content"]))
        _require(messages[-1]["role"] == "user" or is_paused, "this model does not support prefill")


def _require(condition, reason, status=400):
    if not condition:
        raise Refused(reason, status)


def _check_anthropic(request, body):
    _require(request.headers.get("authorization") == f"Bearer {API_KEY}", "invalid API key", 401)
    _require(request.headers.get("anthropic-version"), "anthropic-version: header is required")
    _require(str(body.get("model")).startswith("claude-"), f"model: {body.get('model')}", 404)
    _require(body.get("stream") is True, "the stand-in only streams")


def _check_bedrock(request, body):
    signed = re.match(
        r"AWS4-HMAC-SHA256 Credential=\w+/\d+/[\w-]+/bedrock/", request.headers.get("authorization", "")
    )
    _require(signed, "the request is not signed for Bedrock", 403)
    _require(body.pop("anthropic_version", None), "anthropic_version: field required")
    _require(not body.keys() & {"model", "stream", "cache_control"}, "extraneous key is not permitted")
    body["model"] = request.match_info["model"]
    _require("anthropic.claude-" in body["model"], "the provided model identifier is invalid")


def _check_options(body):
    _require(body.keys() <= _FIELDS, f"extra inputs are not permitted: {body.keys() - _FIELDS}")
    _require(isinstance(body.get("max_tokens"), int) and body["max_tokens"] > 0, "max_tokens: field required")
    effort = body.get("output_config", {}).get("effort", "high")
    _require(effort in ("low", "medium", "high", "xhigh", "max"), "output_config.effort: unknown value")
    names = [tool["name"] for tool in body.get("tools", [])]
    _require(len(set(names)) == len(names), "tools: names must be unique")
    for tool in body.get("tools", []):
        _require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]), "tools: bad name")
        _require(
            tool.get("input_schema", {}).get("type") == "object", "tools: input_schema must be an object"
        )
    if "tool_choice" in body:
        _require(names, "tool_choice needs tools")
        _require(body["tool_choice"]["type"] in ("auto", "none"), "tool_choice: this model cannot be forced")
    _require(
        all(block["text"].strip() for block in _blocks(body.get("system", []))), "system: blank text block"
    )
    marks = sum("cache_control" in part for part in [body, *_parts(body, body.get("messages", []))])
    _require(marks <= 4, "at most 4 blocks may have cache_control")


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _parts(body, messages):
    """The prompt in the order of the cache: tools, system, messages."""
    blocks = [
        block | {"role": message["role"]} for message in messages for block in _blocks(message["content"])
    ]
    return [*body.get("tools", []), *_blocks(body.get("system", [])), *blocks]


def _bare(part):
    return {key: value for key, value in part.items() if key != "cache_control"}


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _signature(body, messages, thinking):
    return _digest([thinking, *map(_bare, _parts(body, messages))])


def _error(status, message):
    error = {"type": "error", "error": {"type": _ERROR_TYPES.get(status, "api_error"), "message": message}}
    # The SDK obeys this header, so its own retries take no time.
    return web.json_response(error, status=status, headers={"retry-after-ms": "1"})


def _server_sent(event):
    return f"event: {event['type']}\ndata: {json.dumps(event, ensure_ascii=False)}\n\n".encode()


def _bedrock_frame(event):
    """One message of AWS's binary event stream."""
    if event["type"] == "error":
        headers = {":message-type": "exception", ":exception-type": "serviceUnavailableException"}
        payload = {"message": event["error"]["message"]}
    else:
        headers = {":message-type": "event", ":event-type": "chunk"}
        payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
    head = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in (headers | {":content-type": "application/json"}).items()
    )
    data = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(head) + len(data), len(head))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + data
    return frame + struct.pack(">I", zlib.crc32(frame))
