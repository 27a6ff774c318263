"""Runs queued jobs side by side, keeps their leases, and takes over from workers that died."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Protocol

from pydantic import ValidationError

from dosa_bot.store.failover import REDIS_FAILURES, Failover
from dosa_bot.store.jobs import Delivery, Job, JobQueue

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3


class Handler(Protocol):
    async def run(self, job: Job, is_resumed: bool) -> None:
        """Do the job. If this raises or the process dies, it is run again, with `is_resumed`."""

    async def give_up(self, job: Job) -> None:
        """Tell whoever waits for the job that every attempt failed."""


@dataclass(frozen=True)
class Staffing:
    at_once: int
    lease_seconds: float = 20
    # Under the 30 s that Kubernetes allows between SIGTERM and SIGKILL.
    drain_seconds: float = 25


class Workers:
    def __init__(self, queue: JobQueue, handlers: Mapping[str, Handler], staffing: Staffing) -> None:
        self._queue = queue
        self._handlers = handlers
        self._staffing = staffing
        self._beat_seconds = staffing.lease_seconds / 4
        self._running: dict[str, asyncio.Task[None]] = {}
        self._is_stopping = False
        self._taking = asyncio.create_task(self._take_jobs())

    async def stop(self, *, empty_queue: bool) -> None:
        """Finish the running jobs, and with `empty_queue` the waiting ones, within the time to drain."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._staffing.drain_seconds):
                while empty_queue and await self._queue.depth():  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
                self._is_stopping = True
                self._taking.cancel()
                while self._running:
                    await asyncio.wait(self._running.values())
        self._is_stopping = True
        tasks = [self._taking, *self._running.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        with suppress(*REDIS_FAILURES):
            await self._queue.leave(self._staffing.lease_seconds)

    async def _take_jobs(self) -> None:
        is_failing = False
        while not self._is_stopping:
            try:
                await self._queue.join()
                is_failing = False
                await self._take_while_connected()
            except Exception as error:
                if not is_failing:
                    is_bug = not isinstance(error, REDIS_FAILURES)
                    log.warning("Cannot read the job queue (%s).", type(error).__name__, exc_info=is_bug)
                is_failing = True
                await asyncio.sleep(min(self._beat_seconds, 0.5))

    async def _take_while_connected(self) -> None:
        next_sweep = 0.0
        while not self._is_stopping:
            room = self._staffing.at_once - len(self._running)
            if room <= 0:
                await asyncio.wait(self._running.values(), return_when=asyncio.FIRST_COMPLETED)
                continue
            if time.monotonic() >= next_sweep:
                deliveries = await self._queue.take_abandoned(room, self._staffing.lease_seconds)
                next_sweep = time.monotonic() + self._beat_seconds
            else:
                deliveries = await self._queue.take_new(room, min(self._beat_seconds, 1))
            for delivery in deliveries:
                # A lease that ran out while Redis was away comes back to the worker that still has the job.
                if delivery.entry_id not in self._running:
                    self._running[delivery.entry_id] = asyncio.create_task(self._work(delivery))

    async def _work(self, delivery: Delivery) -> None:
        try:
            if delivery.attempt > MAX_ATTEMPTS + 1:
                log.error("Dropped a job of lane %s that no worker could do or give up.", delivery.lane)
            elif not await self._attempt(delivery):
                return
            await self._queue.finish(delivery)
        except ValidationError:
            # Its own text would quote the job.
            log.warning("Left a job of lane %s for a newer Dosa: this one cannot read it.", delivery.lane)
        except Exception:
            log.exception("Attempt %d at a job of lane %s failed.", delivery.attempt, delivery.lane)
        finally:
            del self._running[delivery.entry_id]

    async def _attempt(self, delivery: Delivery) -> bool:
        """False if another worker took the job over."""
        job = Job.model_validate_json(delivery.job_json)
        handler = self._handlers[job.kind]
        work = asyncio.create_task(
            handler.give_up(job)
            if delivery.attempt > MAX_ATTEMPTS
            else handler.run(job, is_resumed=delivery.attempt > 1)
        )
        try:
            while not (await asyncio.wait([work], timeout=self._beat_seconds))[0]:
                with suppress(*REDIS_FAILURES):
                    if not await self._queue.renew(delivery, job):
                        return False
            work.result()
            return True
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)


Submit = Callable[[Job], Awaitable[bool]]


@asynccontextmanager
async def open_workers(
    failover: Failover, name: str, handlers: Mapping[str, Handler], staffing: Staffing
) -> AsyncIterator[Submit]:
    """Work on the queue called `name`, with a handler for each kind of job. Yields the way to add one."""
    workers = {
        Workers(JobQueue(redis, name), handlers, staffing): redis is failover.local
        for redis in (failover.shared, failover.local)
        if redis is not None
    }

    async def submit(job: Job) -> bool:
        return await failover.run(lambda redis: JobQueue(redis, name).add(job))

    try:
        yield submit
    finally:
        # What waits in this process's own queue would die with it.
        await asyncio.gather(*(each.stop(empty_queue=is_local) for each, is_local in workers.items()))


@asynccontextmanager
async def making_rounds(do: Callable[[], Awaitable[None]], seconds: float) -> AsyncIterator[None]:
    """Meanwhile, does this again and again, with a pause in between."""
    is_over = False

    async def make_rounds() -> None:
        while not is_over:  # The Redis client can swallow a cancellation.
            try:
                await do()
            except Exception:
                log.exception("A round failed.")
            await asyncio.sleep(0 if is_over else seconds)

    rounds = asyncio.create_task(make_rounds())
    try:
        yield
    finally:
        is_over = True
        rounds.cancel()
        await asyncio.wait([rounds])
