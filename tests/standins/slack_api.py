"""Slack's Web API over one small workspace. `Slack` in slack.py adds the people and the deliveries."""

import asyncio
import math
import time
from collections import defaultdict
from dataclasses import dataclass
from importlib.resources import files

import yaml
from aiohttp import web

from tests.standins.slack_blocks import Refusal, check_message
from tests.standins.slack_files import Files, Unprocessed

TEAM, BOT_USER, BOT = "T0SHOP", "U0DOSA", "B0DOSA"
MEMBER, COLLEAGUE, GUEST, OUTSIDER = "U0MINJI", "U0JUN", "U0GUEST", "U0OUTSIDER"
CHANNEL, SHARED_CHANNEL = "C0DBA", "C0SHARED"
PUBLIC_WITHOUT_DOSA, PRIVATE_WITHOUT_DOSA = "C0RANDOM", "C0SECRET"

MANIFEST = yaml.safe_load(files("dosa_bot.slack").joinpath("manifest.yaml").read_text())
_PER_MINUTE = {"chat.update": 50, "chat.delete": 50, "users.info": 100, "conversations.info": 50}
_PER_MINUTE |= {"conversations.replies": 50, "conversations.history": 50}
_PER_MINUTE |= {"chat.postEphemeral": 100, "usergroups.users.list": 20}
_PER_MINUTE |= {"files.getUploadURLExternal": 100, "files.completeUploadExternal": 100}
_POST_BURST = 4  # One post a second in a channel, with "short bursts"


@dataclass
class Call:
    method: str
    arguments: dict
    at: float  # By time.perf_counter


@dataclass
class _Fault:
    error: str | int
    times: float
    after_acting: bool
    retry_after: int


class WebApi(Files):
    bot_token = "xoxb-stand-in"
    app_token = "xapp-stand-in"

    def __init__(self, second):
        super().__init__()
        self.second = second  # How long a second of Slack's rate limits and retries lasts
        self.scopes = set(MANIFEST["oauth_config"]["scopes"]["bot"])
        self.users = {
            MEMBER: {"team_id": TEAM, "real_name": "Minji"},
            COLLEAGUE: {"team_id": TEAM, "real_name": "Jun"},
            GUEST: {"team_id": TEAM, "is_restricted": True},
            OUTSIDER: {"team_id": "T0PARTNER"},
        }
        self.channels = {
            CHANNEL: {"is_member": True},
            SHARED_CHANNEL: {"is_member": True, "is_ext_shared": True},
            PUBLIC_WITHOUT_DOSA: {"is_member": False},
            PRIVATE_WITHOUT_DOSA: {"is_member": False, "is_private": True},
        }
        self.groups = {}  # A user group's id, and its members
        self.messages = []
        self.ephemerals = []
        self.calls = []
        self.refusals = []  # What Dosa got wrong, without the faults that a test asked for
        self.gates = {}  # A method's calls wait for its asyncio.Event
        self._faults = {}
        self._recent = defaultdict(list)
        self._changed = asyncio.Event()
        self._last_ts = 0.0

    def fail(self, method, error, times=1, after_acting=False, retry_after=1):
        """Answer the next calls with this error code or HTTP status."""
        self._faults[method] = _Fault(error, times, after_acting, retry_after)

    def calls_to(self, method):
        return [call for call in self.calls if call.method == method]

    async def until(self, check, seconds=30):
        """Wait until the check returns something true, and return that."""
        try:
            async with asyncio.timeout(seconds):
                while not (result := check()):
                    await self._changed.wait()
        except TimeoutError:
            raise AssertionError(
                f"never happened; refusals {self.refusals}; last {self.messages[-3:]}"
            ) from None
        return result

    def notify(self):
        self._changed.set()
        self._changed = asyncio.Event()

    def add_message(self, **fields):
        self._last_ts = max(time.time(), self._last_ts + 0.00001)
        message = {"type": "message", "ts": f"{self._last_ts:.6f}"}
        self.messages.append(message | {key: value for key, value in fields.items() if value is not None})
        return self.messages[-1]

    def add_own_message(self, **fields):
        return self.add_message(user=BOT_USER, bot_id=BOT, **fields)

    def direct_channel(self, user):
        self.channels.setdefault(f"D{user[1:]}", {"is_im": True, "user": user})
        return f"D{user[1:]}"

    async def handle_call(self, request):
        method = request.match_info["method"]
        is_json = request.content_type == "application/json" and request.can_read_body
        # Slack's read methods ignore a JSON body.
        body = (
            (await request.json() if method.startswith("chat.") and method != "chat.getPermalink" else {})
            if is_json
            else await request.post()
        )
        arguments = {**request.query, **body}
        self.calls.append(Call(method, arguments, time.perf_counter()))
        self.notify()
        if method in self.gates:
            await self.gates[method].wait()
        try:
            return self._reply(method, arguments, request.headers.get("Authorization"))
        except Refusal as refusal:
            # Not finding something is an answer to a fair question.
            is_not_found = method.endswith(".info") and refusal.code.endswith("_not_found")
            if not (is_not_found or isinstance(refusal, Unprocessed)):
                self.refusals.append(f"{method}: {refusal}")
            return web.json_response({"ok": False, "error": refusal.code})
        finally:
            self.notify()

    def _reply(self, method, arguments, authorization):
        if (
            authorization
            != f"Bearer {self.app_token if method == 'apps.connections.open' else self.bot_token}"
        ):
            raise Refusal("invalid_auth")
        act = getattr(self, "_" + method.replace(".", "_").lower(), None)
        if act is None:
            raise Refusal("unknown_method")
        fault = self._faults.get(method)
        if fault and fault.times > 0:
            fault.times -= 1
            if fault.after_acting:
                act(arguments)
            if fault.error == 429:
                return _too_many(fault.retry_after)
            if isinstance(fault.error, int):
                return web.Response(status=fault.error, text="<h1>Oops</h1>", content_type="text/html")
            return web.json_response({"ok": False, "error": fault.error})
        if wait := self._wait_for_rate_limit(method, arguments):
            self.refusals.append(f"{method}: ratelimited")
            return _too_many(math.ceil(wait))
        return web.json_response({"ok": True, **act(arguments)})

    def _wait_for_rate_limit(self, method, arguments):
        now = time.monotonic() / self.second
        if method == "chat.postMessage":
            recent = self._recent[method, arguments.get("channel")]
            wait = max(
                (at + count - _POST_BURST + 1 - now for count, at in enumerate(reversed(recent), 1)),
                default=0,
            )
        else:
            recent = self._recent[method]
            wait = recent[0] + 60 - now if len(recent) >= _PER_MINUTE.get(method, math.inf) else 0
        if wait <= 0:
            recent[:] = [at for at in recent if at > now - 60] + [now]
        return max(wait, 0)

    def _need_scope(self, scope):
        if scope not in self.scopes:
            raise Refusal("missing_scope", scope)

    def _channel(self, channel_id, scope, needs_membership=True):
        channel = self.channels.get(channel_id)
        if channel is None or (channel.get("is_private") and not channel["is_member"]):
            raise Refusal("channel_not_found")
        kind = "im" if channel.get("is_im") else "groups" if channel.get("is_private") else "channels"
        self._need_scope(scope.format(kind=kind))
        if needs_membership and not channel.get("is_member", True):
            raise Refusal("not_in_channel")
        return channel

    def _own_message(self, arguments):
        self._channel(arguments["channel"], "chat:write")
        for message in self.messages:
            if (message["channel"], message["ts"]) == (arguments["channel"], arguments["ts"]):
                if message.get("bot_id") != BOT:
                    raise Refusal("cant_update_message")
                return message
        raise Refusal("message_not_found")

    def _auth_test(self, _):
        return {"user_id": BOT_USER, "bot_id": BOT, "team_id": TEAM, "user": "dosa", "team": "Shop"}

    def _users_info(self, arguments):
        self._need_scope("users:read")
        if arguments.get("user") not in self.users:
            raise Refusal("user_not_found")
        return {"user": {"id": arguments["user"], **self.users[arguments["user"]]}}

    def _usergroups_users_list(self, arguments):
        self._need_scope("usergroups:read")
        if arguments.get("usergroup") not in self.groups:
            raise Refusal("no_such_subteam")
        return {"users": self.groups[arguments["usergroup"]]}

    def _chat_postephemeral(self, arguments):
        self._channel(arguments["channel"], "chat:write")
        if arguments.get("user") not in self.users:
            raise Refusal("user_not_in_channel")
        check_message(arguments)
        self.check_pictures(arguments)
        self.ephemerals.append(arguments)
        return {"message_ts": f"{time.time():.6f}"}

    def _conversations_info(self, arguments):
        channel = self._channel(arguments.get("channel"), "{kind}:read", needs_membership=False)
        return {"channel": {"id": arguments["channel"], **channel}}

    def _chat_postmessage(self, arguments):
        channel = arguments["channel"]
        channel = self.direct_channel(channel) if channel in self.users else channel
        self._channel(channel, "chat:write")
        check_message(arguments)
        self.check_pictures(arguments)
        kept = {key: arguments.get(key) for key in ("text", "blocks", "thread_ts", "metadata")}
        message = self.add_own_message(channel=channel, **kept)
        return {"channel": channel, "ts": message["ts"]}

    def _chat_update(self, arguments):
        message = self._own_message(arguments)
        check_message(arguments)
        self.check_pictures(arguments)
        message |= {key: arguments[key] for key in ("text", "blocks", "metadata") if key in arguments}
        return {"channel": message["channel"], "ts": message["ts"]}

    def _chat_getpermalink(self, arguments):
        channel, ts = arguments["channel"], arguments["message_ts"]
        if not any((each["channel"], each["ts"]) == (channel, ts) for each in self.messages):
            raise Refusal("message_not_found")
        return {
            "channel": channel,
            "permalink": f"https://shop.slack.com/archives/{channel}/p{ts.replace('.', '')}",
        }

    def _chat_delete(self, arguments):
        self.messages.remove(self._own_message(arguments))
        return {}

    def _conversations_replies(self, arguments):
        thread = [
            each
            for each in self._readable(arguments)
            if arguments["ts"] in (each["ts"], each.get("thread_ts"))
        ]
        if not thread:
            raise Refusal("thread_not_found")
        # The parent leads every page, whatever the bounds.
        page = _page(thread[1:], arguments)
        return page | {"messages": thread[:1] + page["messages"]}

    def _conversations_history(self, arguments):
        return _page(
            [each for each in reversed(self._readable(arguments)) if "thread_ts" not in each], arguments
        )

    def _readable(self, arguments):
        self._channel(arguments.get("channel"), "{kind}:history")
        hidden = (
            {"channel"} if arguments.get("include_all_metadata") in ("1", "true") else {"channel", "metadata"}
        )
        return [
            {key: value for key, value in message.items() if key not in hidden}
            for message in self.messages
            if message["channel"] == arguments["channel"]
        ]


def _too_many(seconds):
    return web.json_response(
        {"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": str(seconds)}
    )


def _page(messages, arguments):
    oldest, latest = float(arguments.get("oldest", 0)), float(arguments.get("latest", math.inf))
    messages = [each for each in messages if oldest < float(each["ts"]) < latest]
    start = int(arguments.get("cursor", 0))
    end = start + min(int(arguments.get("limit", 100)), 200)
    cursor = str(end) if end < len(messages) else ""
    return {"messages": messages[start:end], "response_metadata": {"next_cursor": cursor}}
