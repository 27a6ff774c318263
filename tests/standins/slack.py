"""A strict Slack on loopback: act as its users, and read what they would see.

    async with Slack() as slack:              # give Dosa `slack.settings(transport)`
        post = await slack.mention("who is blocking?")
        answer = await slack.answer(post)     # .text, .messages, .code, .bold, .tables
        slack.pictures(answer)                # the files that it shows: .name, .content
        slack.files_under(post)               # the files shared in its thread: .name, .content, .rows
        await slack.answer(await slack.click(answer, "order-prd"))    # an option of a question back
        await slack.mention("and now?", thread=post)
        await slack.click(await slack.card("Waiting for approval"), "Approve")

Events go to one of the open WebSockets, or else, signed, to one of `slack.request_urls`.
"""

import asyncio
import hashlib
import hmac
import itertools
import json
import re
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from tests.standins.slack_api import BOT, BOT_USER, CHANNEL, MEMBER, TEAM, WebApi
from tests.standins.slack_blocks import Refusal, check_message, nodes, seen

_ACK_SECONDS = 3
_RETRY_AFTER_SECONDS = (0, 60, 300)


@dataclass
class Command:
    channel: str
    user: str
    trigger_id: str
    responses: list = field(default_factory=list)  # Sent to its response_url


@dataclass
class Press:
    channel: str
    name: str


@dataclass
class Answer:
    messages: list

    @property
    def blocks(self):
        return [block for message in self.messages for block in message["blocks"]]

    @property
    def text(self):
        return seen(self.blocks)

    @property
    def code(self):
        return [seen(node) for node in nodes(self.blocks, "rich_text_preformatted")]

    @property
    def bold(self):
        return [node["text"] for node in nodes(self.blocks, "text") if node.get("style", {}).get("bold")]

    @property
    def tables(self):
        return [
            [[cell["text"] for cell in row] for row in table["rows"]] for table in nodes(self.blocks, "table")
        ]


def _escape(text):
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _label(message):
    return message.get("metadata", {}).get("event_payload", {}) if message.get("bot_id") == BOT else {}


class Slack(WebApi):
    signing_secret = "stand-in-signing-secret"

    def __init__(self, second=1.0):
        super().__init__(second)
        self.sockets = []
        self.request_urls = []
        self.commands = {}
        self.response_status = 200
        self._tickets = set()
        self._acks = {}
        self._turns = itertools.count()

    async def __aenter__(self):
        app = web.Application(client_max_size=2**30)
        app.router.add_route("*", "/api/{method}", self.handle_call)
        app.router.add_get("/link/{ticket}", self._handle_socket)
        app.router.add_post("/upload/{file_id}", self.handle_upload)
        app.router.add_post("/commands/{trigger_id}", self._handle_response)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._http = aiohttp.ClientSession()
        return self

    async def __aexit__(self, *_):
        await self._http.close()
        await self._runner.cleanup()

    def settings(self, transport="socket"):
        """Fields of `Settings`; in capitals, they are the environment."""
        common = {"slack_bot_token": self.bot_token, "slack_api_url": f"{self.url}/api/"}
        if transport == "socket":
            return common | {"slack_app_token": self.app_token}
        return common | {"slack_signing_secret": self.signing_secret}

    # What people do

    def post(self, text, user=MEMBER, channel=CHANNEL, thread=None, **fields):
        """A message that is only written down. `text` is in Slack's markup."""
        thread_ts = thread and thread.get("thread_ts", thread["ts"])
        channel = thread["channel"] if thread else channel
        return self.add_message(channel=channel, user=user, text=text, thread_ts=thread_ts, **fields)

    async def mention(self, text, **where):
        """Slack tells of a mention twice."""
        post = self.post(f"<@{BOT_USER}> {_escape(text)}", **where)
        await asyncio.gather(self.send_event(post, type="app_mention"), self.send_event(post))
        return post

    async def bot_posts(self, fields, channel=CHANNEL, thread=None):
        post = self.add_message(channel=channel, thread_ts=thread and thread["ts"], **fields)
        await self.send_event(post)
        return post

    async def bot_edits(self, post, fields):
        before, at = dict(post), f"{time.time():.6f}"
        post |= fields | {"edited": {"ts": at}}
        event = {
            "type": "message",
            "subtype": "message_changed",
            "hidden": True,
            "channel": post["channel"],
            "ts": at,
        }
        await self.send_event(event | {"message": dict(post), "previous_message": before})

    async def dm(self, text, user=MEMBER, thread=None):
        post = self.post(_escape(text), user, self.direct_channel(user), thread)
        await self.send_event(post, channel_type="im")
        return post

    async def command(self, text, user=MEMBER, channel=CHANNEL):
        command = Command(channel, user, secrets.token_hex(8))
        self.commands[command.trigger_id] = command
        payload = {"command": "/dosa", "text": text, "team_id": TEAM, "channel_id": channel, "user_id": user}
        payload |= {
            "trigger_id": command.trigger_id,
            "response_url": f"{self.url}/commands/{command.trigger_id}",
        }
        assert await self.deliver("slash_commands", payload), "/dosa failed: the app did not respond"
        return command

    async def click(self, shown, label, user=MEMBER, channel=None):
        """Press the button whose label starts so. Anyone who sees a message can."""
        [(message, button), *_] = [
            (message, button)
            for message in shown.messages
            for button in nodes(message["blocks"], "button")
            if button["text"]["text"].startswith(label)
        ]
        channel = channel or message["channel"]
        action = {key: value for key, value in button.items() if key != "url"}
        payload = {
            "type": "block_actions",
            "team": {"id": TEAM},
            "user": {"id": user, "team_id": self.users[user]["team_id"]},
            "channel": {"id": channel},
            "container": {"type": "message", "channel_id": channel, "message_ts": message["ts"]},
            "message": {key: value for key, value in message.items() if key != "channel"},
            "trigger_id": secrets.token_hex(8),
            "actions": [action | {"block_id": "x1", "action_ts": f"{time.time():.6f}"}],
        }
        assert await self.deliver("interactive", payload), "the app did not respond to a click"
        return Press(channel, f"{message['ts']}:{user}:{button.get('value')}")

    # What they see

    @property
    def cards(self):
        """Copies of the approval cards as they stand now, so that an old one can still be pressed."""
        cards = {}
        for message in self.from_dosa:
            if (name := _label(message).get("answer", "")).startswith("approval:"):
                cards.setdefault(name, []).append(dict(message))
        return [Answer(messages) for messages in cards.values()]

    async def card(self, text):
        """Wait for a card that holds this text. The newest is returned."""
        return (await self.until(lambda: [card for card in self.cards if text in card.text]))[-1]

    async def told(self, user, text):
        """Wait until this user alone is shown this text."""
        await self.until(
            lambda: any(each["user"] == user and text in seen(each["blocks"]) for each in self.ephemerals)
        )

    def shown(self, asked):
        """The answer to a post, a command or the press of an option, as it stands now."""
        if is_command := isinstance(asked, Command):
            name = f"{asked.channel}:{asked.trigger_id}"
        elif isinstance(asked, Press):
            name = f"{asked.channel}:{asked.name}"
        else:
            name = f"{asked['channel']}:{asked['ts']}"
        posted = [message for message in self.messages if _label(message).get("answer") == name]
        return Answer((asked.responses if is_command else []) + posted)

    def pictures(self, answer):
        return [self.uploads[each["slack_file"]["id"]] for each in nodes(answer.blocks, "image")]

    def files_under(self, post):
        thread = (post["channel"], post.get("thread_ts", post["ts"]))
        return [file for file in self.files if (file.channel, file.thread_ts) == thread]

    async def shows(self, asked, text):
        """Wait until the answer, finished or not, holds this text."""
        await self.until(lambda: text in self.shown(asked).text)
        return self.shown(asked)

    async def answer(self, asked):
        """Wait for the whole answer."""

        def is_finished():
            if not (messages := self.shown(asked).messages):
                return False
            if "metadata" in messages[-1]:
                return _label(messages[-1])["is_last"]
            # A private reply has no metadata. It ends with the line that gives its date.
            last = messages[-1]["blocks"][-1]
            return last["type"] == "context" and re.search(r"^[^⏳]*\d{4}-\d\d-\d\d", seen(last))

        await self.until(is_finished)
        return self.shown(asked)

    @property
    def from_dosa(self):
        return [message for message in self.messages if message.get("bot_id") == BOT]

    def everything_received(self):
        """Every draft too, for finding leaks."""
        responses = [command.responses for command in self.commands.values()]
        texts = [file.content.decode() for file in self.files if file.name.endswith(".csv")]
        return json.dumps([[call.arguments for call in self.calls], responses, texts], ensure_ascii=False)

    # Deliveries

    async def send_event(self, message, retry=0, **fields):
        """Deliver an event, and again until it is acknowledged. Returns how many times it was sent."""
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "event_id": f"Ev{secrets.token_hex(6)}",
            "event": message | fields,
            "is_ext_shared_channel": self.channels.get(message.get("channel"), {}).get(
                "is_ext_shared", False
            ),
        }
        for attempt, pause in enumerate((0, *_RETRY_AFTER_SECONDS)):
            await asyncio.sleep(pause * self.second)
            if await self.deliver("events_api", payload, retry + attempt):
                return attempt + 1
        raise AssertionError("Slack gave up: the event was never acknowledged")

    async def deliver(self, kind, payload, retry=0):
        """Send once, to each replica in turn. True if it was acknowledged in time."""
        await self.until(lambda: self.sockets or self.request_urls)
        with suppress(TimeoutError, aiohttp.ClientError, ConnectionError):
            async with asyncio.timeout(_ACK_SECONDS):
                if self.sockets:
                    return await self._deliver_over_socket(kind, payload, retry)
                return await self._deliver_over_http(kind, payload, retry)
        return False

    async def _deliver_over_socket(self, kind, payload, retry):
        envelope_id = secrets.token_hex(8)
        self._acks[envelope_id] = asyncio.Event()
        envelope = {"type": kind, "envelope_id": envelope_id, "payload": payload, "retry_attempt": retry}
        await self.sockets[next(self._turns) % len(self.sockets)].send_json(envelope)
        return await self._acks[envelope_id].wait()

    async def _deliver_over_http(self, kind, payload, retry):
        is_event = kind == "events_api"
        payload = {"payload": json.dumps(payload)} if kind == "interactive" else payload
        body = json.dumps(payload) if is_event else urlencode(payload)
        headers = self.sign(body) | ({"X-Slack-Retry-Num": str(retry)} if retry else {})
        headers["Content-Type"] = "application/json" if is_event else "application/x-www-form-urlencoded"
        url = self.request_urls[next(self._turns) % len(self.request_urls)]
        async with self._http.post(url, data=body, headers=headers) as reply:
            return reply.status == 200

    def sign(self, body, age_seconds=0):
        at = str(int(time.time() - age_seconds))
        digest = hmac.new(
            self.signing_secret.encode(), f"v0:{at}:{body}".encode(), hashlib.sha256
        ).hexdigest()
        return {"X-Slack-Request-Timestamp": at, "X-Slack-Signature": f"v0={digest}"}

    def _apps_connections_open(self, _):
        self._tickets.add(ticket := secrets.token_hex(8))
        return {"url": f"{self.url.replace('http', 'ws')}/link/{ticket}"}

    async def _handle_socket(self, request):
        if request.match_info["ticket"] not in self._tickets or len(self.sockets) >= 10:
            raise web.HTTPForbidden
        self._tickets.remove(request.match_info["ticket"])
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.sockets.append(socket)
        self.notify()
        try:
            async for frame in socket:
                if frame.type == aiohttp.WSMsgType.TEXT:
                    self._acks[frame.json()["envelope_id"]].set()
        finally:
            self.sockets.remove(socket)
            self.notify()
        return socket

    async def _handle_response(self, request):
        command, message = self.commands[request.match_info["trigger_id"]], await request.json()
        if self.response_status != 200:
            return web.Response(status=self.response_status)
        try:
            if "Authorization" in request.headers:
                raise Refusal("a token was sent to a response_url")
            if len(command.responses) >= 5:
                raise Refusal("used_url")
            check_message(message)
            if any(nodes(message.get("blocks"), "image")):
                raise Refusal("invalid_blocks", "a response_url cannot show a slack_file")
        except Refusal as refusal:
            self.refusals.append(f"response_url: {refusal}")
            return web.Response(status=404, text=refusal.code)
        command.responses.append(message)
        self.notify()
        return web.Response(text="ok")
