"""Calls to Slack's Web API, inside the shared send budget."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any, Self

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from dosa_bot.store.send_budget import Limit, Priority, SendBudget

# Calls a minute, and the burst. An update's two add up to Slack's 50, so that no minute can hold more.
_LIMITS = {
    "chat.postMessage": (60, 3),
    "chat.update": (40, 10),
    "chat.postEphemeral": (100, 100),
    "users.info": (100, 100),
    "usergroups.users.list": (20, 20),
}
_USUAL_LIMIT = (50, 50)
_PASSING_ERRORS = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")


class SlackRefused(Exception):
    """Slack said no, and would say so again."""

    def __init__(self, method: str, code: str) -> None:
        super().__init__(f"{method}: {code}")
        self.code = code


class SlackAway(Exception):
    """No usable reply came, so the call may or may not have taken effect."""


class OverBudget(Exception):
    """Progress does not wait for its turn."""


@dataclass(frozen=True)
class Identity:
    """The bot, as `auth.test` describes it."""

    user: str
    bot: str
    team: str
    enterprise: str | None

    @classmethod
    def from_auth_test(cls, reply: dict[str, Any]) -> Self:
        return cls(reply["user_id"], reply["bot_id"], reply["team_id"], reply.get("enterprise_id"))


class SlackApi:
    def __init__(
        self, client: AsyncWebClient, session: aiohttp.ClientSession, budget: SendBudget, second: float
    ) -> None:
        self._client = client
        self._session = session
        self._budget = budget
        self.second = second  # Every pause is a multiple of this, which tests shorten.

    def retrying(self, attempts: int) -> AsyncRetrying:
        return AsyncRetrying(
            retry=retry_if_exception_type(SlackAway),
            stop=stop_after_attempt(attempts),
            wait=wait_exponential(multiplier=self.second / 4, max=self.second * 15),
            reraise=True,
        )

    async def read(self, method: str, **arguments: Any) -> dict[str, Any]:
        """A call that is safe to repeat."""
        return await self.retrying(3)(self.call, method, Priority.FINDING, **arguments)

    async def call(self, method: str, priority: Priority, **arguments: Any) -> dict[str, Any]:
        """Wait for the budget and call once; again only after a 429, which Slack did not act on."""
        per_minute, burst = _LIMITS.get(method, _USUAL_LIMIT)
        name = f"{method}:{arguments['channel']}" if method == "chat.postMessage" else method
        limit = Limit(name, 60 / per_minute * self.second, burst)
        given = {key: value for key, value in arguments.items() if value is not None}
        body: dict[str, Any] = {
            "json" if method.startswith("chat.") and "chat.get" not in method else "params": given
        }
        while True:
            if wait := await self._budget.take(limit, priority):
                if priority is Priority.PROGRESS:
                    raise OverBudget
                await asyncio.sleep(wait)
                continue
            try:
                reply = await self._client.api_call(method, **body)
            except SlackApiError as error:
                # A reply that is not JSON, such as a proxy's error page, has no `data`.
                data = getattr(error.response, "data", None)
                code = data.get("error") if isinstance(data, dict) else None
                if getattr(error.response, "status_code", None) == 429:
                    seconds = float(error.response.headers.get("Retry-After", 1))
                    await self._budget.pause(limit, seconds * self.second)
                    continue
                if code is None or code in _PASSING_ERRORS:
                    raise SlackAway(f"{method}: {code or 'unreadable reply'}") from None
                raise SlackRefused(method, code) from None
            except (aiohttp.ClientError, TimeoutError) as error:
                raise SlackAway(f"{method}: {type(error).__name__}") from None
            if not isinstance(reply.data, dict):
                raise SlackAway(f"{method}: unreadable reply")
            return reply.data

    async def respond(self, response_url: str, **message: Any) -> None:
        """Answer a slash command."""
        await self._send_to("response_url", response_url, json=message)

    async def upload(self, name: str, content: bytes, **place: str) -> str:
        """Returns the file's id. With no `channel_id` it is shared nowhere."""
        ticket = await self.read("files.getUploadURLExternal", filename=name, length=len(content))
        await self._send_to("upload_url", ticket["upload_url"], data=content)
        files = json.dumps([{"id": ticket["file_id"]}])
        # Slack takes this once only, so it is not repeated when its reply is lost.
        await self.call("files.completeUploadExternal", Priority.ANSWER, files=files, **place)
        return str(ticket["file_id"])

    async def _send_to(self, kind: str, url: str, **body: Any) -> None:
        """An address that Slack handed out. It gets no token, and is not followed anywhere else."""
        try:
            async with self._session.post(url, allow_redirects=False, **body) as reply:
                if reply.status == 429 or reply.status >= 500:
                    raise SlackAway(f"{kind}: {reply.status}")
                if reply.status != 200:
                    raise SlackRefused(kind, (await reply.text())[:80])
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SlackAway(f"{kind}: {type(error).__name__}") from None

    async def messages(self, channel: str, thread_ts: str | None, **bounds: str) -> list[dict[str, Any]]:
        """A thread's messages, or else the channel's own, between `oldest` and `latest`. Oldest first."""
        method = "conversations.replies" if thread_ts else "conversations.history"
        found: dict[str, dict[str, Any]] = {}
        cursor = None
        while True:
            reply = await self.read(
                method,
                channel=channel,
                ts=thread_ts,
                cursor=cursor,
                limit=200,
                include_all_metadata="true",
                **bounds,
            )
            found |= {message["ts"]: message for message in reply["messages"]}
            if not (cursor := reply.get("response_metadata", {}).get("next_cursor")):
                return [found[ts] for ts in sorted(found)]
