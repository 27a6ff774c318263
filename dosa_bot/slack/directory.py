"""Who a user is and who can read a channel. Where Slack does not say, the answer is None."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dosa_bot.slack.api import Identity, SlackApi, SlackAway, SlackRefused

log = logging.getLogger(__name__)

# Someone who is made a guest keeps their access for this long.
_CACHE_SECONDS = 60
_PATIENCE_SECONDS = 60  # Enough to sit out a rate limit
_GUEST_FLAGS = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")


@dataclass(frozen=True)
class Channel:
    is_shared: bool | None
    has_dosa: bool
    is_hidden: bool = False  # Private, and Dosa is not in it


class Directory:
    def __init__(self, api: SlackApi, identity: Identity) -> None:
        self._api = api
        self._identity = identity
        self._lookups: dict[str, asyncio.Task[dict[str, Any]]] = {}
        self._fresh_until = 0.0

    async def is_guest(self, user_id: str) -> bool | None:
        """A member of another organisation is a guest too."""
        user = (await self._look_up("user", "users.info", user_id)).get("user")
        if user is None:
            return None
        enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
        is_ours = user.get("team_id") == self._identity.team or (
            enterprise is not None and enterprise == self._identity.enterprise
        )
        return not is_ours or any(user.get(flag) for flag in _GUEST_FLAGS)

    async def name(self, user_id: str) -> str | None:
        user = (await self._look_up("user", "users.info", user_id)).get("user", {})
        return user.get("real_name") or user.get("name") or None

    async def is_among(self, user_id: str, people: Sequence[str]) -> bool | None:
        """`people` are users and user groups."""
        if user_id in people:
            return True
        groups = await asyncio.gather(
            *(self._look_up("usergroup", "usergroups.users.list", each) for each in people if each[0] == "S")
        )
        if any(user_id in group.get("users", ()) for group in groups):
            return True
        return False if all(group.get("ok") for group in groups) else None

    async def channel(self, channel_id: str) -> Channel:
        reply = await self._look_up("channel", "conversations.info", channel_id)
        if (channel := reply.get("channel")) is None:
            return Channel(None, has_dosa=False, is_hidden=reply.get("error") == "channel_not_found")
        return Channel(
            is_shared=bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared")),
            has_dosa=bool(channel.get("is_member") or channel.get("is_im")),
        )

    async def _look_up(self, kind: str, method: str, key: str) -> dict[str, Any]:
        if time.monotonic() >= self._fresh_until:
            self._lookups = {}
            self._fresh_until = time.monotonic() + _CACHE_SECONDS
        # The task is what is kept, so that questions which come together share one call.
        if key not in self._lookups:
            self._lookups[key] = asyncio.create_task(self._fetch(method, {kind: key}))
        reply = await asyncio.shield(self._lookups[key])
        if not reply.get("ok"):
            self._lookups.pop(key, None)
        return reply

    async def _fetch(self, method: str, arguments: dict[str, str]) -> dict[str, Any]:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS * self._api.second):
                return await self._api.read(method, **arguments)
        except (SlackRefused, SlackAway, TimeoutError) as error:
            log.info("Slack did not answer %s for %s: %r", method, arguments, error)
            return {"error": error.code} if isinstance(error, SlackRefused) else {}
