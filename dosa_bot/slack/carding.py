"""Keeps each write's card in step with its record.

A card is only ever drawn by a job in its request's own lane, from the record as it then stands. So replicas
cannot draw over each other, and a card whose replica died is drawn by another.
"""

import logging
import secrets
from contextlib import AbstractAsyncContextManager, suppress

from dosa_bot.assistant.approvals.desk import Desk
from dosa_bot.slack.api import Identity, SlackApi, SlackAway, SlackRefused
from dosa_bot.slack.approval_card import draw_request
from dosa_bot.slack.draft import paginate
from dosa_bot.slack.messages import Messages, Place
from dosa_bot.store.approvals import RedisAway, WriteRequest
from dosa_bot.store.jobs import Job
from dosa_bot.store.send_budget import Priority
from dosa_bot.store.workers import Submit, making_rounds

log = logging.getLogger(__name__)

CARD_JOB = "slack_card"
_ROUND_SECONDS = 2
_ATTEMPTS = 5


def card_job(request_id: str) -> Job:
    return Job(id=secrets.token_hex(12), lane=request_id, kind=CARD_JOB, payload={"approval": request_id})


class Carding:
    def __init__(self, api: SlackApi, identity: Identity, desk: Desk) -> None:
        self._api = api
        self._identity = identity
        self._desk = desk

    async def run(self, job: Job, is_resumed: bool) -> None:
        try:
            if request := await self._desk.catch_up(str(job.payload["approval"])):
                await self._show(request)
                await self._desk.put_away(request)
        except (RedisAway, SlackAway) as error:
            log.warning("A card is out of date (%s); it will come up again.", type(error).__name__)

    async def give_up(self, job: Job) -> None:
        """Its request stays on the list of those that are due."""

    def making_rounds(self, submit: Submit) -> AbstractAsyncContextManager[None]:
        """Meanwhile, queues the cards that have expired, or that someone has left unfinished."""

        async def queue_due() -> None:
            with suppress(RedisAway):
                for request_id in await self._desk.take_due():
                    await submit(card_job(request_id))

        return making_rounds(queue_due, _ROUND_SECONDS * self._api.second)

    async def _show(self, request: WriteRequest) -> None:
        origin, inventory = request.origin, self._desk.inventory
        if origin.asker.channel is None:  # The terminal's
            return
        place = Place(origin.asker.channel, origin.place, f"{request.asked_at.timestamp():.6f}")
        messages = Messages(self._api, self._identity, place, f"approval:{request.id}", origin.thread or "")
        pages = paginate(draw_request(request, inventory.timezone, inventory.slack.second_person), None)
        try:
            await messages.find()
            await self._api.retrying(_ATTEMPTS)(
                messages.show, pages, Priority.FINDING, is_final=not request.is_open
            )
        except SlackRefused as refusal:
            log.warning("Slack refused a card in %s (%s).", place.channel, refusal)
