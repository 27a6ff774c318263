"""The Ask page: takes questions, and draws their answers as they come."""

import asyncio
import hashlib
import json
import re
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager, suppress

from redis.asyncio import Redis
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response, StreamingResponse

from dosa_bot.assistant.answering import MOST_CHARACTERS
from dosa_bot.events import Chart
from dosa_bot.figures import render_png
from dosa_bot.questions import Answerer, Asker, Question
from dosa_bot.settings import Settings
from dosa_bot.store.failover import REDIS_FAILURES, Failover, open_failover
from dosa_bot.web.console.access import SESSION_COOKIE, SESSION_SECONDS
from dosa_bot.web.console.ask_draft import FOR_TEMPLATES, Draft, in_true_order
from dosa_bot.web.console.ask_running import Runner
from dosa_bot.web.console.ask_transcripts import Conversation, Excerpt, Transcript
from dosa_bot.web.console.refusals import Garbled, Refusal
from dosa_bot.web.console.visit import Visit

_ID = re.compile("[0-9a-f]{16}")
_WAIT_MS = 1000
_REDRAW_SECONDS = 0.05  # Growing prose is drawn whole each time, so not for every word.


class NoQuestion(Refusal):
    ko = "질문을 입력해 주세요."
    en = "Type a question."


class TooLong(Refusal):
    status = 413
    ko = "질문이 한도인 {most:,}자를 넘습니다. 필요한 부분만 보내 주세요."
    en = "The question is over the limit of {most:,} characters. Send the part that matters."


class Restarting(Refusal):
    status = 503
    ko = "Dosa가 종료하는 중입니다. 잠시 뒤에 다시 보내 주세요."
    en = "Dosa is shutting down. Send it again in a moment."


class AnswerAway(Refusal):
    status = 503
    ko = "Redis에 연결하지 못해 이 답변을 찾지 못했습니다. REDIS_URL과 Redis 상태를 확인해 주세요."
    en = "This answer cannot be reached, because Redis does not answer. Check REDIS_URL and the server."


class NoChart(Refusal):
    status = 404
    ko = "이 차트는 보관 기간이 지났습니다. 다시 물어봐 주세요."
    en = "This chart is no longer kept. Ask again."


class AskPage:
    def __init__(self, runner: Runner, stores: Failover, keep_seconds: int) -> None:
        self._runner, self._stores, self._keep_seconds = runner, stores, keep_seconds

    async def aclose(self) -> None:
        """Ends the answers and their streams, for which the HTTP server would otherwise wait."""
        await self._runner.aclose()

    def routes(self) -> list[tuple[str, str, Callable[[Visit], Awaitable[Response]]]]:
        return [
            ("GET", "/ask", self._page),
            ("POST", "/ask", self._ask),
            ("POST", "/ask/stop", self._stop),
            ("GET", "/ask/events", self._events),
            ("GET", "/ask/chart", self._chart),
        ]

    async def _page(self, visit: Visit) -> Response:
        if not _ID.fullmatch(visit.asked("thread")):
            return RedirectResponse(f"/ask?thread={secrets.token_hex(8)}", 303)
        recalled, is_whole = await self._conversation(visit).recall()
        turns = [(asked, _drafted(visit, excerpt)) for asked, excerpt in recalled]
        page = await visit.page("ask.html", 200, turns=turns, is_whole=is_whole, **FOR_TEMPLATES)
        return HTMLResponse(in_true_order(bytes(page.body).decode()))

    async def _ask(self, visit: Visit) -> Response:
        conversation, body = self._conversation(visit), await visit.read(4 * MOST_CHARACTERS)
        if body is None or len(text := body.decode(errors="replace").strip()) > MOST_CHARACTERS:
            raise TooLong(most=MOST_CHARACTERS)
        if not text:
            raise NoQuestion
        if self._runner.is_closing:
            raise Restarting
        asked, transcript = await conversation.begin(text, self._keep_seconds)
        question = Question(
            text=text,
            asker=Asker(via="web", user="console", name=visit.user),
            thread=f"web:{conversation.name}",
            id=asked.id,
            is_command=text.startswith("/") and not text.startswith("/*"),
        )
        self._runner.start(question, transcript)
        html = await _draw(visit, "ask_turn.html", asked=asked, draft=Draft(visit.language))
        return JSONResponse({"answer": asked.id, "html": html})

    async def _stop(self, visit: Visit) -> Response:
        try:
            await (await self._transcript(visit)).ask_to_stop()
        except REDIS_FAILURES:
            raise AnswerAway from None
        return JSONResponse({})

    async def _events(self, visit: Visit) -> Response:
        changes = self._changes(visit, await self._transcript(visit))
        # Without this header, nginx holds the stream back.
        return StreamingResponse(changes, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})

    async def _changes(self, visit: Visit, transcript: Transcript) -> AsyncIterator[str]:
        """Each message replaces the parts after those `unchanged`. The first draws them all."""
        yield "retry: 1000\n\n"
        draft = Draft(visit.language)
        with suppress(*REDIS_FAILURES):  # The page connects again.
            excerpt = await transcript.read()
            while True:
                if excerpt.events or excerpt.ending:
                    unchanged = draft.take(excerpt)
                    values = {"answer": visit.asked("answer"), "draft": draft, "unchanged": unchanged}
                    html = await _draw(visit, "ask_answer.html", **values)
                    change = {"unchanged": unchanged, "html": html, "ending": draft.ending}
                    yield f"data: {json.dumps(change, ensure_ascii=False)}\n\n"
                else:
                    yield ":\n\n"  # Keeps a proxy from closing it, and finds out that the reader has left.
                if draft.ending or self._runner.is_closing or await visit.request.is_disconnected():
                    return
                await asyncio.sleep(_REDRAW_SECONDS)
                excerpt = await transcript.read(excerpt.last, _WAIT_MS)

    async def _chart(self, visit: Visit) -> Response:
        try:
            draft = _drafted(visit, await (await self._transcript(visit)).read())
        except REDIS_FAILURES:
            raise AnswerAway from None
        chart = dict(draft.parts).get(visit.asked("place"))
        if not isinstance(chart, Chart):
            raise NoChart
        picture = await render_png(chart, visit.library.inventory.timezone, draft.language)
        return Response(picture, media_type="image/png")

    def _conversation(self, visit: Visit) -> Conversation:
        # With the token anyone can give any name, so there it is the session that owns a conversation.
        session = visit.request.cookies.get(SESSION_COOKIE, "") if visit.can_sign_out else ""
        owner = hashlib.sha256(f"{visit.user}\n{session}".encode()).hexdigest()[:32]
        return Conversation(self._stores, owner, _id(visit, "thread"))

    async def _transcript(self, visit: Visit) -> Transcript:
        return await self._conversation(visit).transcript(_id(visit, "answer"))


@asynccontextmanager
async def open_ask_page(settings: Settings, assistant: Answerer, redis: Redis) -> AsyncIterator[AskPage]:
    keep_seconds = max(min(int(settings.dosa_thread_hours * 3600), SESSION_SECONDS), 1)
    async with open_failover(settings, redis) as stores, aclosing(Runner(assistant)) as runner:
        yield AskPage(runner, stores, keep_seconds)


def _id(visit: Visit, parameter: str) -> str:
    if not _ID.fullmatch(given := visit.asked(parameter)):
        raise Garbled
    return given


def _drafted(visit: Visit, excerpt: Excerpt) -> Draft:
    draft = Draft(visit.language)
    draft.take(excerpt)
    return draft


async def _draw(visit: Visit, template: str, **values: object) -> str:
    return in_true_order(await visit.draw(template, **values, **FOR_TEMPLATES))
