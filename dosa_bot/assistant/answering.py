"""The way of a question, from its text to its last event."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncGenerator, Callable, Coroutine, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from dosa_bot.assistant import commands, naming, reading, routing, timing, write_commands
from dosa_bot.assistant.access import Access, Gate
from dosa_bot.assistant.approvals.asking import Writes
from dosa_bot.assistant.approvals.desk import Desk
from dosa_bot.assistant.classifying import settle
from dosa_bot.assistant.data_questions import DataQuestion, is_about_data
from dosa_bot.assistant.dispatch import Dispatcher, Emit, list_reports
from dosa_bot.assistant.exhibits import Exhibits
from dosa_bot.assistant.explaining import Explanation, no_model
from dosa_bot.assistant.gathering import Gathered, gather, gather_live
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.assistant.investigating import Case, Telling, for_the_model, over_the_cap
from dosa_bot.assistant.links import Link
from dosa_bot.assistant.model import Model, ModelFailed
from dosa_bot.assistant.prompts import Prompts
from dosa_bot.assistant.prose import Tally
from dosa_bot.assistant.queries import Queries
from dosa_bot.assistant.request import first_message
from dosa_bot.assistant.sweep import sweep
from dosa_bot.assistant.weighing import tell
from dosa_bot.errors import DosaError, Unexpected
from dosa_bot.events import Clarify, Done, Error, Event, Finding, Gap, Note, Route
from dosa_bot.inventory import Inventory
from dosa_bot.language import Language, Words
from dosa_bot.questions import Occasion, Question
from dosa_bot.settings import Settings
from dosa_bot.store.episodes import Logbook
from dosa_bot.store.threads import Threads, Turn
from dosa_bot.when import UnclearTime

log = logging.getLogger(__name__)

MOST_CHARACTERS = 10_000

_SLASH = re.compile(r"^/(?:dosa(?:\s+|$)|(?=\w+(?:\s|$)))")
_READERS = Words(ko="리더", en="its readers")
_NO_READERS = Words(ko="dosa.yaml에 이 서버의 readers가 없습니다.", en="dosa.yaml lists no readers for it.")


class QuestionTooLong(DosaError):
    ko = "질문이 {length:,}자로, 한도 {limit:,}자를 넘습니다. 필요한 부분만 보내 주세요."
    en = "The question has {length:,} characters, and the limit is {limit:,}. Send the part that matters."


class Assistant:
    def __init__(
        self,
        settings: Settings,
        inventory: Inventory,
        links: Sequence[Link],
        threads: Threads,
        prompts: Prompts,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
        desk: Desk | None = None,
        logbook: Logbook | None = None,
    ) -> None:
        self._logbook = logbook
        self.desk = desk
        self._clock = clock
        self._settings = settings
        self._gate = Gate(inventory)
        self._links = links
        self._threads = threads
        self._prompts = prompts
        self._model = Model(settings)

    async def warm_up(self) -> None:
        """Load the model's SDK now. A service does so before it takes questions; otherwise the first
        explanation waits for it, after its findings are shown."""
        if self._model.is_configured:
            with suppress(ModelFailed):  # Each answer will say why.
                await self._model.client()

    async def aclose(self) -> None:
        await self._model.aclose()

    def answer(self, question: Question) -> AsyncGenerator[Event, None]:
        return self._stream(partial(self._work, question))

    def investigate(self, case: Case) -> AsyncGenerator[Event, None]:
        return self._stream(partial(self._investigate, case))

    async def _stream(
        self, do: Callable[[Emit, Tally], Coroutine[None, None, None]]
    ) -> AsyncGenerator[Event, None]:
        """Closing the generator stops the work, the queries and the model's stream included."""
        started, spending = time.monotonic(), Tally()
        events: asyncio.Queue[Event | None] = asyncio.Queue()
        work = asyncio.create_task(do(events.put_nowait, spending))
        work.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
        finally:
            work.cancel()
            await asyncio.wait([work])
        yield Done(
            model_calls=spending.calls,
            input_tokens=spending.input_tokens,
            cached_tokens=spending.cached_tokens,
            output_tokens=spending.output_tokens,
            cost_usd=round(spending.cost_usd, 6),
            seconds=round(time.monotonic() - started, 3),
            unsupported_figures=spending.unsupported_figures,
        )

    async def _work(self, question: Question, send: Emit, spending: Tally) -> None:
        language: Language = "en"
        try:
            language = reading.language_of(naming.fold(reading.tidy(question.text[:500])), None) or "en"
            access = self._gate.admit(question.asker)
            if len(question.text) > MOST_CHARACTERS:
                raise QuestionTooLong(length=len(question.text), limit=MOST_CHARACTERS)
            inquiry = await self._open(question, access, send)
            language = inquiry.language
            try:
                await self._respond(inquiry, access, question.is_command, spending)
            except routing.AskBack as unclear:
                inquiry.open_question = unclear.open_question
                inquiry.emit(Route(servers=[], intent="unclear", language=language))
                inquiry.emit(unclear.clarify(language))
            if inquiry.writes:
                await inquiry.writes.finish()
            if question.thread:
                await self._threads.remember(question.thread, inquiry.as_turn())
        except DosaError as error:
            send(Error(message=error.say(language)))
        except Exception:
            log.exception("An answer failed")
            send(Error(message=Unexpected().say(language)))

    async def _investigate(self, case: Case, send: Emit, spending: Tally) -> None:
        """Whatever the alert says, it has Dosa's own read tools, on its own server, with no earlier turns."""
        language, asker = case.language, case.audience
        try:
            access = self._gate.admit(asker).only(case.servers[0])
            tools = Dispatcher([link for link in self._links if not link.is_foreign], access, language)
            origin = Question(text="", asker=asker, thread=case.thread, id=case.id)
            buttons = Writes(self.desk, origin, language) if self.desk else None
            telling, now = Telling(case, send, buttons), self._clock().replace(microsecond=0)
            inquiry = Inquiry(
                case.question, language, now, access.visible, [], [case.alert], tools, telling.take
            )
            inquiry.window = case.window
            plan = routing.Plan("diagnose", [name for name in case.servers if name in access.visible.servers])
            inquiry.emit(
                Route(servers=plan.servers, window=case.window, intent=plan.intent, language=language)
            )
            gathered = await self._gather(inquiry, plan)
            if (verdict := telling.conclude(inquiry, gathered)) is None:
                return
            # The note and the evidence say all there is to say of an expected alert.
            if self._model.is_configured and verdict.verdict != "expected":
                if await case.may_explain():
                    queries = Queries(inquiry, Exhibits(language))
                    await self._explain(queries, plan, gathered, spending, for_the_model(verdict))
                else:
                    inquiry.emit(over_the_cap(inquiry))
            if buttons:
                await buttons.finish()
            told = {"question": f"(alert) {case.title}", "is_unasked": True}
            await self._threads.remember(case.thread, inquiry.as_turn().model_copy(update=told))
        except DosaError as error:
            send(Error(message=error.say(language)))
        except Exception:
            log.exception("An investigation failed")
            send(Error(message=Unexpected().say(language)))

    async def _open(self, question: Question, access: Access, send: Emit) -> Inquiry:
        inventory = access.visible
        recalled = await self._threads.recall(question.thread) if question.thread else []
        turns = [turn for turn in recalled if _may_be_seen(turn, inventory)]
        typed = _SLASH.sub("", reading.tidy(question.text))
        now = self._clock().replace(microsecond=0)
        text = timing.resume(routing.resume(typed, inventory, turns), inventory, turns, now)
        is_resumed = text != typed
        language = (
            turns[-1].language
            if is_resumed
            else routing.choose_language(text, inventory, turns, question.above)
        )
        if question.occasion and all(turn.is_unasked for turn in turns):
            alert = _as_turn(question.occasion, now, language)
            turns += [alert] if _may_be_seen(alert, inventory) else []
        tools = Dispatcher(self._links, access, language)
        writes = Writes(self.desk, question, language) if self.desk and question.asker.via != "web" else None
        inquiry = Inquiry(
            text, language, now, inventory, turns, question.above, tools, send, writes, self._logbook
        )
        inquiry.alert_at = question.occasion.at if question.occasion else None
        return inquiry

    async def _respond(self, inquiry: Inquiry, access: Access, is_command: bool, spending: Tally) -> None:
        reports = partial(list_reports, self._links, access)
        if command := await commands.recognise(inquiry.text, is_command, inquiry.inventory, reports):
            await command.run(inquiry, command)
            return
        if write_commands.asks_to_extend(inquiry):
            await write_commands.extend_this_threads(inquiry)
            return
        plan = routing.route(inquiry.text, access, inquiry.turns, inquiry.above)
        try:
            if plan.servers:
                inquiry.window = timing.window_of(
                    inquiry.text, inquiry.inventory, inquiry.turns, inquiry.asked_at
                )
        except UnclearTime as unclear:
            inquiry.is_fleet = plan.is_fleet
            inquiry.emit(Route(servers=plan.servers, intent="unclear", language=inquiry.language))
            inquiry.emit(Clarify(question=unclear.say(inquiry.language)))
            return
        plan = await settle(plan, inquiry.text, self._model, spending)
        inquiry.emit(
            Route(servers=plan.servers, window=inquiry.window, intent=plan.intent, language=inquiry.language)
        )
        # "And by week?" after a chart wants a chart.
        was_charted = reading.is_short(inquiry.text) and any(turn.has_chart for turn in inquiry.turns[-1:])
        inquiry.wants_chart = plan.wants_chart or was_charted
        queries = Queries(inquiry, Exhibits(inquiry.language, inquiry.wants_chart))
        if is_about_data(plan):
            await self._answer_from_data(queries, plan, spending)
            return
        inquiry.holds_charts = self._model.is_configured and not plan.is_fleet
        gathered = await self._gather(inquiry, plan)
        if plan.sql and plan.intent == "diagnose":  # An incident, told with its statement
            planned = await DataQuestion(inquiry, plan, queries).gather()
            gathered = Gathered([*gathered.evidence, *planned.evidence], gathered.rulings)
        if not self._model.is_configured:
            tell(inquiry, gathered.rulings)
            inquiry.emit(no_model(inquiry))
            return
        await self._explain(queries, plan, gathered, spending)
        if not inquiry.prose():
            tell(inquiry, gathered.rulings)

    async def _answer_from_data(self, queries: Queries, plan: routing.Plan, spending: Tally) -> None:
        data = DataQuestion(queries.inquiry, plan, queries)
        gathered = await data.gather()
        if not gathered.evidence:
            return
        if self._model.is_configured:
            has_explained = await self._explain(queries, plan, gathered, spending)
        else:
            has_explained = False
            queries.finish(with_insight=True)
            queries.inquiry.emit(no_model(queries.inquiry))
        if not has_explained:
            data.show_tables()

    async def _explain(
        self, queries: Queries, plan: routing.Plan, gathered: Gathered, spending: Tally, *more: str
    ) -> bool:
        inquiry = queries.inquiry
        system = self._prompts.system_prompt(_subject(inquiry, plan, gathered))
        message = "\n\n".join([first_message(inquiry, plan.servers, gathered), *more])
        explanation = Explanation(inquiry, self._settings, spending, queries)
        has_explained = await explanation.write(self._model, system, message, gathered.evidence)
        queries.finish(with_insight=not has_explained)
        return has_explained

    async def _gather(self, inquiry: Inquiry, plan: routing.Plan) -> Gathered:
        if plan.is_fleet:
            return Gathered(await sweep(inquiry))
        if not plan.servers:
            return Gathered()
        if plan.lacks_reader:
            inquiry.emit(
                Gap(server=plan.servers[0], what=inquiry.say(_READERS), why=inquiry.say(_NO_READERS))
            )
        if plan.intent == "act":
            return await gather_live(inquiry, plan.servers, plan.reports)
        return await gather(inquiry, plan.servers, plan.reports, plan.table)


def _as_turn(occasion: Occasion, now: datetime, language: Language) -> Turn:
    """The first question under an alert follows up on it, whether or not Dosa answered the alert itself."""
    question = f"(alert) {occasion.title}"
    return Turn(
        at=now, language=language, question=question, servers=occasion.servers, window=occasion.window
    )


def _may_be_seen(turn: Turn, inventory: Inventory) -> bool:
    """A server may have been hidden from this channel, or removed, since the turn was kept."""
    return all(name in inventory.servers for name in (*turn.touched, *turn.servers))


def _subject(inquiry: Inquiry, plan: routing.Plan, gathered: Gathered) -> str:
    """The words that choose the prompt. What was found counts too: "why so slow?" never says "lock"."""
    engines = {inquiry.inventory.servers[name].engine or "" for name in plan.servers}
    kinds = {event.kind for event in inquiry.said if isinstance(event, Finding)}
    cited = {event.type for event in inquiry.said if isinstance(event, Note)}
    tools = {each.source.partition("(")[0] for each in gathered.evidence}
    earlier = [turn.question for turn in inquiry.turns[-1:] if reading.is_short(inquiry.text)]
    return "\n".join([inquiry.text, *earlier, plan.intent, *engines, *kinds, *cited, *tools - {"diagnose"}])
