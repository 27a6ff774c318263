"""Syncs in the background: at the start, after each save, and on a schedule."""

import asyncio
import logging
from contextlib import suppress

from dosa_bot.errors import DosaError
from dosa_bot.servers.knowledge.storage.remote import LocalTrouble, NotFetchedYet, OutOfStep, Remote

log = logging.getLogger(__name__)

_PARTING_SECONDS = 5


class Syncing:
    def __init__(self, remote: Remote, every_seconds: float) -> None:
        self._remote, self._every_seconds = remote, every_seconds
        self.trouble: OutOfStep | None = None if remote.has_ever_synced else NotFetchedYet()
        self._wake = asyncio.Event()
        self._next_round = asyncio.Event()  # Set once a round that has not begun yet is over
        self._after_save: asyncio.Event | None = None
        self._is_closing = False
        self._task = asyncio.create_task(self._keep_in_step())

    def saved(self) -> None:
        self._after_save = self._next_round
        self._wake.set()

    async def now(self) -> OutOfStep | None:
        """Wait for a whole round that starts after this call."""
        self._wake.set()
        await self._next_round.wait()
        return self.trouble

    async def aclose(self) -> None:
        """Only a save of this process is worth a wait. What is left is pushed at the next start."""
        try:
            if self._after_save:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._after_save.wait(), _PARTING_SECONDS)
        finally:
            self._is_closing = True
            self._remote.stop()
            self._wake.set()
        await self._task

    async def _keep_in_step(self) -> None:
        while not self._is_closing:
            this_round, self._next_round = self._next_round, asyncio.Event()
            self._wake.clear()
            self.trouble = await asyncio.to_thread(self._round)
            this_round.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), self._every_seconds)
        self._next_round.set()

    def _round(self) -> OutOfStep | None:
        try:
            self._remote.sync()
        except Exception as error:
            # Git's own words may name any server's files, so only the log gets them.
            trouble = error if isinstance(error, OutOfStep) else LocalTrouble()
            if type(trouble) is not type(self.trouble) and not self._is_closing:
                log.warning("The notes are out of step: %s", error, exc_info=not isinstance(error, DosaError))
            return trouble
        return None
