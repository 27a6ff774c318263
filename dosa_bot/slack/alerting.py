"""The bot's side of alerts: two queues of their own, so that no question waits behind a storm."""

import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from dosa_bot.alerts.alert import Alert
from dosa_bot.alerts.looking import ask_for_look
from dosa_bot.alerts.watch import Watch
from dosa_bot.assistant import Assistant
from dosa_bot.assistant.approvals.refusals import Forgotten
from dosa_bot.errors import ConfigError
from dosa_bot.inventory import Inventory
from dosa_bot.language import Words
from dosa_bot.questions import Asker
from dosa_bot.settings import Settings
from dosa_bot.slack.alert_posts import HEARD_JOB, Heard, heard_job
from dosa_bot.slack.api import Identity, SlackApi
from dosa_bot.slack.directory import Directory
from dosa_bot.slack.rich_text import span
from dosa_bot.slack.tending import TEND_JOB, Tending, tend_job
from dosa_bot.store.episodes import Thread
from dosa_bot.store.failover import Failover
from dosa_bot.store.jobs import Job
from dosa_bot.store.workers import Staffing, Submit, making_rounds, open_workers

log = logging.getLogger(__name__)

_UNMATCHED_JOB = "alert_unmatched"
# In a storm most of them only wait for the send budget, which must not keep a new alert from being measured.
_EPISODES_AT_ONCE = 500
_ROUND_SECONDS = 2
_SHORTEST_SECRET = 16
_UNMATCHED = Words(
    ko="❓ DB 알람 같지만, 여기서 볼 수 있는 서버 중에 맞는 것이 없습니다: {name}",
    en="❓ This looks like a database alert, but it matches no server that I know here: {name}",
)


def check_webhook_settings(settings: Settings, inventory: Inventory) -> None:
    if settings.dosa_webhook_secret is None:
        return
    if len(settings.dosa_webhook_secret.get_secret_value().strip()) < _SHORTEST_SECRET:
        problem = f"it needs at least {_SHORTEST_SECRET} characters. `openssl rand -hex 24` makes one."
    elif settings.slack_bot_token is None:
        problem = "webhooks are answered in Slack, and SLACK_BOT_TOKEN is not set."
    elif _webhook_channel(inventory) is None:
        problem = "its alerts have nowhere to go. Set slack.webhook_channel in dosa.yaml."
    else:
        return
    raise ConfigError(where="DOSA_WEBHOOK_SECRET", problem=problem)


def _webhook_channel(inventory: Inventory) -> str | None:
    return inventory.slack.webhook_channel or next(iter(inventory.slack.alert_channels), None)


class _Filing:
    """Does nothing slow: a channel's alerts pass through here one at a time."""

    def __init__(self, watch: Watch, tending: Tending, tend: Submit) -> None:
        self._watch = watch
        self._tending = tending
        self._tend = tend

    async def run(self, job: Job, is_resumed: bool) -> None:
        heard = Heard.model_validate(job.payload)
        audience = partial(self._tending.audience, is_from_another_team=heard.is_from_another_team)
        filed = await self._watch.file(heard.alerts, heard.thread, audience)
        for episode in filed.due:
            await self._tend(tend_job(episode))
        if alert := filed.unmatched:
            line = _UNMATCHED.say(self._watch.language_of(alert), name=alert.name)
            payload: dict[str, Any] = {"thread": heard.thread.model_dump(), "line": line}
            await self._tend(Job(id=job.id, lane=job.id, kind=_UNMATCHED_JOB, payload=payload))

    async def give_up(self, job: Job) -> None:
        log.error("Gave up on an alert in %s.", job.lane)


class _Unmatched:
    def __init__(self, tending: Tending) -> None:
        self._tending = tending

    async def run(self, job: Job, is_resumed: bool) -> None:
        if not is_resumed:  # It may have been said.
            thread, line = Thread.model_validate(job.payload["thread"]), str(job.payload["line"])
            await self._tending.mention(thread, f"unmatched:{job.id}", span(line))

    async def give_up(self, job: Job) -> None:
        """It was only a line."""


class Alerting:
    """Each method returns once its work is queued."""

    def __init__(self, watch: Watch, identity: Identity, file: Submit, tend: Submit) -> None:
        self._watch = watch
        self._identity = identity
        self._file = file
        self._tend = tend

    async def take_message(self, event: dict[str, Any]) -> None:
        is_watched = event.get("channel") in self._watch.inventory.slack.alert_channels
        if is_watched and (job := heard_job(event, self._identity)):
            await self._file(job)

    async def take_webhook(self, alerts: list[Alert]) -> None:
        if alerts and (channel := _webhook_channel(self._watch.inventory)):
            # A sender's retry is a repeat like any other.
            await self._file(
                Heard(alerts=alerts, thread=Thread(channel=channel)).as_job(secrets.token_hex(12))
            )

    async def check_again(self, episode_name: str, clicker: Asker) -> None:
        server, _, episode_id = episode_name.partition(":")
        server = self._watch.admit(clicker).visible.server(server).name
        episode = await self._watch.amend(server, episode_id, partial(ask_for_look, self._watch.now()))
        if episode is None:
            raise Forgotten
        await self._tend(tend_job(episode))


@asynccontextmanager
async def open_alerting(
    settings: Settings,
    watch: Watch,
    assistant: Assistant,
    api: SlackApi,
    identity: Identity,
    directory: Directory,
    failover: Failover,
    staffing: Staffing,
) -> AsyncIterator[Alerting]:
    tending = Tending(
        settings, watch, assistant, api, identity, directory, at_once=max(staffing.at_once // 2, 1)
    )
    # What is cut short is owed still, so shutting down leaves its time to people's questions.
    staffing = replace(staffing, at_once=_EPISODES_AT_ONCE, drain_seconds=api.second)
    async with (
        open_workers(
            failover, "episodes", {TEND_JOB: tending, _UNMATCHED_JOB: _Unmatched(tending)}, staffing
        ) as tend,
        open_workers(failover, "alerts", {HEARD_JOB: _Filing(watch, tending, tend)}, staffing) as file,
        making_rounds(partial(_queue_due, watch, tend), _ROUND_SECONDS * api.second),
    ):
        yield Alerting(watch, identity, file, tend)


async def _queue_due(watch: Watch, tend: Submit) -> None:
    """The looks that were put off, and whatever a replica that died left owing."""
    for episode in await watch.take_due():
        await tend(tend_job(episode))
