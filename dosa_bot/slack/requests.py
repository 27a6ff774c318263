"""Which of Slack's deliveries are questions for Dosa, and what is kept of each in the queue."""

import time
from typing import Any

from pydantic import BaseModel, ConfigDict

from dosa_bot.slack.markup import as_typed
from dosa_bot.store.jobs import REMEMBERED_SECONDS, Job

JOB_KIND = "slack_question"
CHOOSE = "dosa_choose"
_SPOKEN_SUBTYPES = (None, "thread_broadcast", "file_share")


class Request(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    text: str
    user: str
    channel: str
    sent_ts: str
    thread_ts: str | None = None  # Where the answer goes; None is the channel itself
    is_marked_shared: bool = False
    response_url: str | None = None  # Only a slash command has one
    is_choice: bool = False  # Its text is that of a button

    @property
    def is_direct(self) -> bool:
        return self.channel.startswith("D")

    @property
    def is_reply(self) -> bool:
        return self.thread_ts not in (None, self.sent_ts)

    @property
    def conversation(self) -> str:
        """Questions with the same value run in order and share their context."""
        if self.thread_ts:
            return f"slack:{self.channel}:{self.thread_ts}"
        return f"slack:{self.channel}:{self.user}" if self.is_direct else f"slack:{self.id}"

    def as_job(self) -> Job:
        return Job(id=self.id, lane=self.conversation, kind=JOB_KIND, payload=self.model_dump())


def from_event(envelope: dict[str, Any], bot_user: str) -> Request | None:
    """The question in a `message` or `app_mention` event. Both give one post the same id."""
    event = envelope["event"]
    is_a_person = "bot_id" not in event and event.get("user") not in (None, bot_user, "USLACKBOT")
    if not is_a_person or event.get("subtype") not in _SPOKEN_SUBTYPES:
        return None
    text, channel, ts = event.get("text") or "", event["channel"], event["ts"]
    is_direct = channel.startswith("D")
    if not is_direct and event["type"] != "app_mention" and f"<@{bot_user}>" not in text:
        return None
    # Slack repeats a mention when its post is edited, and by now the record of the first has expired.
    if "edited" in event and time.time() - float(ts) > REMEMBERED_SECONDS:
        return None
    return Request(
        id=f"{channel}:{ts}",
        text=as_typed(text, bot_user),
        user=event["user"],
        channel=channel,
        sent_ts=ts,
        thread_ts=event.get("thread_ts") or (None if is_direct else ts),
        is_marked_shared=bool(envelope.get("is_ext_shared_channel")),
    )


def from_command(command: dict[str, Any], bot_user: str) -> Request:
    return Request(
        id=f"{command['channel_id']}:{command['trigger_id']}",
        text=as_typed(command.get("text") or "", bot_user),
        user=command["user_id"],
        channel=command["channel_id"],
        sent_ts=f"{time.time():.6f}",
        response_url=command["response_url"],
    )


def from_choice(body: dict[str, Any]) -> Request | None:
    """A press of an option, as if that person had typed it in reply. Pressing it again gives the same id."""
    [action, *_] = body["actions"]
    if action["action_id"].partition(":")[0] != CHOOSE:
        return None
    channel, user, message = body["channel"]["id"], body["user"]["id"], body["message"]
    return Request(
        id=f"{channel}:{message['ts']}:{user}:{action['value']}",
        text=action["value"],
        user=user,
        channel=channel,
        sent_ts=action["action_ts"],
        thread_ts=message.get("thread_ts") or (None if channel.startswith("D") else message["ts"]),
        is_choice=True,
    )
