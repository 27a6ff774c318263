"""Which of Slack's deliveries are alerts, and what is kept of each in the queue."""

from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

from dosa_bot.alerts.alert import Alert
from dosa_bot.alerts.posts import BotPost, read_post
from dosa_bot.slack.api import Identity
from dosa_bot.slack.markup import as_typed, author_of, whole_text
from dosa_bot.slack.messages import EVENT_TYPE
from dosa_bot.store.episodes import Thread
from dosa_bot.store.jobs import Job

HEARD_JOB = "alerts_heard"
_POSTED_SUBTYPES = (None, "bot_message", "file_share", "thread_broadcast")
_REDS = ("danger", "a30200", "d00000", "ff0000", "d63232", "e01e5a")


class Heard(BaseModel):
    model_config = ConfigDict(frozen=True)

    alerts: list[Alert]
    thread: Thread
    is_from_another_team: bool = False

    def as_job(self, job_id: str) -> Job:
        # One lane for a channel, so that a recovery does not overtake its alert here.
        return Job(id=job_id, lane=self.thread.channel, kind=HEARD_JOB, payload=self.model_dump(mode="json"))


def alerts_in(message: dict[str, Any], identity: Identity, at: str | None = None) -> list[Alert]:
    """None in what a person or a Dosa wrote, this one or another in the same workspace."""
    is_dosas = (message.get("metadata") or {}).get("event_type") == EVENT_TYPE
    if message.get("bot_id") in (None, identity.bot) or is_dosas:
        return []
    attachments = message.get("attachments") or []
    post = BotPost(
        text=as_typed(whole_text(message), identity.user),
        at=datetime.fromtimestamp(float(at or message["ts"]), UTC),
        sender=author_of(message),
        links=" ".join(each.get("title_link") or "" for each in attachments).replace("&amp;", "&"),
        is_red=any(str(each.get("color")).lstrip("#").lower() in _REDS for each in attachments),
    )
    return read_post(post)


def heard_job(event: dict[str, Any], identity: Identity) -> Job | None:
    """For a `message` event in an alert channel."""
    if event.get("subtype") == "message_changed":
        message = event["message"]
        # Slack also sends this for an unfurled link, and for a reply such as Dosa's own.
        before = {
            (each.monitor, each.state) for each in alerts_in(event.get("previous_message") or {}, identity)
        }
        alerts = [
            each
            for each in alerts_in(message, identity, event["ts"])
            if (each.monitor, each.state) not in before
        ]
    else:
        message = event
        alerts = alerts_in(message, identity) if event.get("subtype") in _POSTED_SUBTYPES else []
    if message.get("thread_ts", message.get("ts")) != message.get("ts"):
        # Some senders reply to their own alert when it ends. Any other reply is talk, perhaps about Dosa's.
        alerts = [each for each in alerts if each.state == "recovered"]
    if not alerts:
        return None
    heard = Heard(
        alerts=alerts,
        thread=Thread(channel=event["channel"], ts=message.get("thread_ts", message["ts"])),
        is_from_another_team=message.get("team", identity.team) != identity.team,
    )
    return heard.as_job(f"{event['channel']}:{event['ts']}")
