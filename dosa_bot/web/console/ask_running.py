"""Answers run apart from any request, so that a reload does not end them."""

import asyncio
import logging
from contextlib import aclosing, suppress

from dosa_bot.events import Done
from dosa_bot.questions import Answerer, Question
from dosa_bot.store.failover import REDIS_FAILURES
from dosa_bot.web.console.ask_transcripts import Ending, Transcript

log = logging.getLogger(__name__)

_LISTEN_SECONDS = 0.1  # How long a stop may go unnoticed


class Runner:
    def __init__(self, assistant: Answerer) -> None:
        self._assistant = assistant
        self._runs: set[asyncio.Task[None]] = set()
        # Loops end by this flag: redis-py can swallow a task's cancellation.
        self.is_closing = False

    def start(self, question: Question, transcript: Transcript) -> None:
        run = asyncio.create_task(self._run(question, transcript))
        self._runs.add(run)
        run.add_done_callback(self._runs.discard)

    async def aclose(self) -> None:
        self.is_closing = True
        await asyncio.gather(*self._runs)

    async def _run(self, question: Question, transcript: Transcript) -> None:
        unwritten: list[str] = []
        has_news = asyncio.Event()
        ending: Ending = "interrupted"

        async def listen() -> None:
            nonlocal ending
            try:
                async with aclosing(self._assistant.answer(question)) as events:
                    async for event in events:
                        unwritten.append(event.model_dump_json())
                        has_news.set()
                        if isinstance(event, Done):
                            ending = "done"
            except Exception:
                log.exception("An answer in the console failed")
            finally:
                has_news.set()

        listening = asyncio.create_task(listen())
        try:
            while not (listening.done() or self.is_closing):
                has_news.clear()
                batch, unwritten[:] = unwritten[:], []
                if await transcript.add(batch):
                    ending = "done" if ending == "done" else "stopped"
                    break
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LISTEN_SECONDS):
                        await has_news.wait()
        except REDIS_FAILURES as error:
            # Nobody could read the rest, or stop it. What was written must not pass for the whole.
            log.warning("An answer in the console was given up: %s from Redis", type(error).__name__)
            listening.cancel()
            await asyncio.wait([listening])
            unwritten[:], ending = [], "interrupted"
        else:
            listening.cancel()
            await asyncio.wait([listening])  # "Stopped" is said once the query has been cancelled.
        with suppress(*REDIS_FAILURES):  # Its lease then runs out.
            await transcript.add(unwritten, ending)
