"""The messages that hold one answer. Each carries metadata, by which any replica can find it again."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dosa_bot.slack.api import Identity, SlackApi, SlackAway, SlackRefused
from dosa_bot.slack.draft import Page
from dosa_bot.slack.rich_text import notification, without_layout
from dosa_bot.store.send_budget import Priority

log = logging.getLogger(__name__)

EVENT_TYPE = "dosa_answer"
_LAYOUT_ERRORS = ("invalid_blocks", "msg_blocks_too_long", "only_one_table_allowed")
NO_UNFURLS = {"unfurl_links": False, "unfurl_media": False, "mrkdwn": False}


class PictureRefused(SlackRefused):
    """Slack scans a new file for a moment, and until then calls any message that shows it invalid."""


@dataclass(frozen=True)
class Place:
    channel: str
    thread_ts: str | None
    since_ts: str  # When the question was asked


@dataclass
class _Posted:
    ts: str
    page: Page
    is_last: bool


def label_of(message: dict[str, Any], identity: Identity) -> dict[str, Any]:
    """What Dosa wrote in a message's metadata. Another app's metadata counts for nothing."""
    metadata = message.get("metadata") or {}
    is_ours = message.get("bot_id") == identity.bot and metadata.get("event_type") == EVENT_TYPE
    return dict(metadata["event_payload"]) if is_ours else {}


async def send_page(send: Callable[..., Awaitable[Any]], page: Page) -> Any:
    """An answer is worth more than its layout."""
    try:
        return await send(text=notification(page), blocks=page)
    except SlackRefused as refusal:
        if not refusal.code.startswith(_LAYOUT_ERRORS):
            raise
        if any(block["type"] == "image" for block in page):
            raise PictureRefused("image", refusal.code) from None
        log.warning("Slack refused a message's layout (%s); sending it as plain text.", refusal)
        return await send(text=notification(page), blocks=without_layout(page))


class Messages:
    def __init__(self, api: SlackApi, identity: Identity, place: Place, answer_id: str, context: str) -> None:
        self._api = api
        self._identity = identity
        self._place = place
        self._label = {"version": 1, "answer": answer_id, "context": context}
        self._posted: dict[int, _Posted] = {}
        self._is_in_doubt = False

    @property
    def pages(self) -> list[Page]:
        return [posted.page for _, posted in sorted(self._posted.items())]

    @property
    def first_ts(self) -> str | None:
        return self._posted[0].ts if 0 in self._posted else None

    @property
    def thread(self) -> tuple[str, str] | None:
        """The channel and thread that this answer is in, or begins. None until some of it is posted."""
        first_ts = self.first_ts
        return (self._place.channel, self._place.thread_ts or first_ts) if first_ts else None

    @property
    def is_finished(self) -> bool:
        return any(posted.is_last for posted in self._posted.values())

    def adopt(self, messages: list[dict[str, Any]]) -> None:
        """Take over those of these messages that belong to this answer."""
        for message in messages:
            label = label_of(message, self._identity)
            if label.get("answer") == self._label["answer"]:
                self._posted[label["page"]] = _Posted(message["ts"], message["blocks"], label["is_last"])

    async def read_place(self) -> list[dict[str, Any]]:
        # A command's time is by our clock, which may be ahead of Slack's.
        oldest = f"{float(self._place.since_ts) - 60:.6f}"
        return await self._api.messages(self._place.channel, self._place.thread_ts, oldest=oldest)

    async def find(self) -> None:
        """Take over what has been posted already. Where Dosa cannot look, twice is better than never."""
        with suppress(SlackRefused):
            self.adopt(await self.read_place())

    async def show(self, pages: list[Page], priority: Priority, *, is_final: bool = False) -> None:
        """Make the messages match these pages. After any failure it can be called again."""
        if self._is_in_doubt:
            await self.find()
            self._is_in_doubt = False
        for number in [number for number in self._posted if number >= len(pages)]:
            await self._change("chat.delete", number, priority)
            self._posted.pop(number, None)
        # In order, so that the mark on the last page vouches for all of them.
        for number, page in enumerate(pages):
            await self._show_page(number, page, priority, is_last=is_final and number == len(pages) - 1)

    async def _show_page(self, number: int, page: Page, priority: Priority, is_last: bool) -> None:
        posted = self._posted.get(number)
        if posted and (posted.page, posted.is_last) == (page, is_last):
            return
        label = self._label | {"page": number, "is_last": is_last}
        common = {"metadata": {"event_type": EVENT_TYPE, "event_payload": label}, "parse": "none"}

        async def send(**content: Any) -> str:
            if posted and await self._change("chat.update", number, priority, **common, **content):
                return posted.ts
            return await self._post(priority, **common, **content)

        self._posted[number] = _Posted(await send_page(send, page), page, is_last)

    async def _post(self, priority: Priority, **content: Any) -> str:
        place = {"channel": self._place.channel, "thread_ts": self._place.thread_ts}
        try:
            reply = await self._api.call("chat.postMessage", priority, **place, **NO_UNFURLS, **content)
        except SlackAway:
            self._is_in_doubt = True  # It may have arrived: look before posting it again.
            raise
        return str(reply["ts"])

    async def _change(self, method: str, number: int, priority: Priority, **content: Any) -> bool:
        """False if someone has deleted the message."""
        try:
            await self._api.call(
                method, priority, channel=self._place.channel, ts=self._posted[number].ts, **content
            )
        except SlackRefused as refusal:
            if refusal.code != "message_not_found":
                raise
            return False
        return True
