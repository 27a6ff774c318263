"""The model's loop: it explains the evidence, and calls tools for more until a budget ends."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import Any

from dosa_bot.assistant.approvals.refusals import CannotAsk
from dosa_bot.assistant.dispatch import show_nothing
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.assistant.links import is_write
from dosa_bot.assistant.model import Conversation, Model, ModelFailed, ModelTurn
from dosa_bot.assistant.prose import Prose, Tally
from dosa_bot.assistant.queries import Queries, is_of_data
from dosa_bot.assistant.request import fenced
from dosa_bot.assistant.sources import Evidence
from dosa_bot.errors import DosaError, Unexpected
from dosa_bot.events import Chart, Error, Event, Gap, Table
from dosa_bot.language import Words
from dosa_bot.settings import Settings
from dosa_bot.store.approvals import RedisAway

log = logging.getLogger(__name__)

_LAST_CALL_AT = 0.75  # Of the time or cost budget: the rest is for writing the answer.
_MOST_CALLS_A_TURN = 16
_SQL_TOOLS = ("query_data", "execute_sql")

_EXPLAINING = Words(ko="분석 중", en="Working out the explanation")
_CALLING = Words(ko="추가 확인 중: {calls}", en="Looking further: {calls}")
_EXPLANATION = Words(ko="AI 설명", en="the explanation")
_THE_REST = Words(ko="AI 설명의 나머지", en="the rest of the explanation")
_FURTHER = Words(ko="추가 조사", en="further leads")
_NO_MODEL = Words(
    ko="모델이 설정되지 않아 설명은 없습니다 (ANTHROPIC_API_KEY).",
    en="No model is configured (ANTHROPIC_API_KEY), so there is no explanation.",
)
_OUT_OF_STEPS = Words(
    ko="단계 한도에 닿았습니다 (DOSA_MAX_STEPS).", en="The step limit was reached (DOSA_MAX_STEPS)."
)
_OUT_OF_TIME = Words(ko="시간 한도에 닿았습니다 (DOSA_MAX_SECONDS).", en="Time ran out (DOSA_MAX_SECONDS).")
_OUT_OF_MONEY = Words(
    ko="비용 한도에 닿았습니다 (DOSA_MAX_COST_USD).", en="The cost limit was reached (DOSA_MAX_COST_USD)."
)
_SAID_NOTHING = Words(ko="모델이 빈 답을 보냈습니다.", en="The model sent an empty answer.")
_REFUSED = Words(ko="모델이 답변을 거절했습니다.", en="The model declined to answer.")
_STOPPED = Words(ko="모델이 도중에 멈췄습니다.", en="The model stopped early.")
_CUT_SHORT = {
    "max_tokens": Words(ko="모델의 답이 길이 한도에서 잘렸습니다.", en="The model hit its length limit."),
    "model_context_window_exceeded": Words(
        ko="내용이 모델의 컨텍스트를 넘었습니다. 질문을 좁혀 주세요.",
        en="There was more than the model can hold. Ask something narrower.",
    ),
}
_CONCLUDE = (
    "The budget for this question is used up. Answer now from what you have, and say what is unchecked."
)
_MALFORMED = "Not run: a call in this turn did not fit its tool's schema. Send the calls again."
_PENDING = (
    "PENDING, NOT DONE. The card below is shown after your answer, and nothing happens unless a person approves it. "
    "Say that it waits for approval. Do not retype it, and do not call this again."
)
_NOT_ASKED = "Not done, and no approval was asked for."
_TOO_MANY = f"Not run: at most {_MOST_CALLS_A_TURN} calls a turn."


def no_model(inquiry: Inquiry) -> Gap:
    return Gap(what=inquiry.say(_EXPLANATION), why=inquiry.say(_NO_MODEL))


class Explanation:
    """Whatever goes wrong, what was shown stands, and one gap says what is missing and why."""

    def __init__(self, inquiry: Inquiry, settings: Settings, spending: Tally, queries: Queries) -> None:
        self._inquiry = inquiry
        self._queries = queries
        self._prose = Prose(inquiry, queries.exhibits)
        self._settings = settings
        self._spending = spending
        self._started = time.monotonic()
        self._writes: set[str] = set()

    async def write(
        self, model: Model, system: list[str], first_message: str, evidence: Sequence[Evidence]
    ) -> bool:
        """Whether the model ended with something to say."""
        inquiry = self._inquiry
        charts = (
            [
                line
                for each in evidence
                for line in self._queries.exhibits.hold(e for e in each.events if isinstance(e, Chart))
            ]
            if inquiry.holds_charts
            else []
        )
        if charts:
            first_message = "\n\n".join([fenced("charts to place", "\n".join(charts)), first_message])
        self._prose.rests_on(
            first_message, (e for each in evidence if not each.is_recorded for e in each.events)
        )
        inquiry.progress(_EXPLAINING)
        try:
            async with asyncio.timeout(self._settings.dosa_max_seconds):
                offered = await inquiry.tools.tools(with_writes=inquiry.writes is not None, show=inquiry.emit)
                self._writes = {tool.name for tool in offered if is_write(tool)}
                tools = [
                    {
                        "name": tool.name,
                        "description": tool.description or "",
                        "input_schema": tool.input_schema,
                    }
                    for tool in offered
                ]
                await self._loop(
                    model, Conversation(system, tools, [{"role": "user", "content": first_message}])
                )
        except TimeoutError:
            self._prose.flush()
            self._fall_short(_OUT_OF_TIME)
        except ModelFailed as error:
            log.warning("No explanation: %s", error)
            self._prose.unwrite()
            self._fall_short(error.words)
        except Exception:
            log.exception("The explanation failed")
            self._prose.unwrite()
            self._fall_short(Unexpected().words)
        self._spending.unsupported_figures = await self._prose.count_unsupported()
        return self._prose.has_words and not self._queries.is_out_of_tries

    async def _loop(self, model: Model, conversation: Conversation) -> None:
        client = await model.client()
        limit = None
        for step in range(1, self._settings.dosa_max_steps + 1):
            is_last = limit is not None or step == self._settings.dosa_max_steps
            turn = await client.respond(
                conversation,
                self._spending,
                may_call_tools=not is_last,
                write=self._prose.write,
                unwrite=self._prose.unwrite,
            )
            self._prose.flush()
            calls = [block for block in turn.blocks if block["type"] == "tool_use"]
            if not self._goes_on(turn, calls):
                return self._conclude(turn, limit)
            if is_last:
                break
            self._prose.next_turn()
            self._queries.next_turn()
            if turn.blocks:
                conversation.messages.append({"role": "assistant", "content": turn.blocks})
            results = await self._run(calls, are_sound=turn.stop_reason != "schema_enforcement_failed")
            if self._queries.is_out_of_tries:
                return None
            if self._spending.cost_usd >= self._settings.dosa_max_cost_usd:
                return self._fall_short(_OUT_OF_MONEY)
            limit = self._limit_near(step)
            if results:
                ending = [{"type": "text", "text": _CONCLUDE}] if limit else []
                conversation.messages.append({"role": "user", "content": results + ending})
        return self._fall_short(limit or _OUT_OF_STEPS)

    @staticmethod
    def _goes_on(turn: ModelTurn, calls: list[dict[str, Any]]) -> bool:
        # Some compatible servers say `end_turn` after a tool call.
        wants_results = turn.stop_reason in ("tool_use", "end_turn", "schema_enforcement_failed")
        return turn.stop_reason == "pause_turn" or (wants_results and bool(calls))

    def _conclude(self, turn: ModelTurn, limit: Words | None) -> None:
        if turn.stop_reason == "refusal":
            self._prose.unwrite()
            self._fall_short(_REFUSED)
        elif turn.stop_reason not in ("end_turn", "stop_sequence", "tool_use"):
            self._fall_short(_CUT_SHORT.get(turn.stop_reason, _STOPPED))
        elif not self._prose.has_begun:
            self._fall_short(_SAID_NOTHING)
        elif limit:
            self._inquiry.emit(Gap(what=self._inquiry.say(_FURTHER), why=self._inquiry.say(limit)))

    def _limit_near(self, step: int) -> Words | None:
        """The budget that leaves room for only one more call."""
        settings = self._settings
        if step + 1 >= settings.dosa_max_steps:
            return _OUT_OF_STEPS
        if self._spending.cost_usd >= settings.dosa_max_cost_usd * _LAST_CALL_AT:
            return _OUT_OF_MONEY
        is_late = time.monotonic() - self._started >= settings.dosa_max_seconds * _LAST_CALL_AT
        return _OUT_OF_TIME if is_late else None

    async def _run(self, calls: list[dict[str, Any]], are_sound: bool) -> list[dict[str, Any]]:
        allowed = calls[:_MOST_CALLS_A_TURN] if are_sound else []
        if allowed:
            self._inquiry.progress(_CALLING, calls=", ".join(dict.fromkeys(c["name"][:64] for c in allowed)))
        async with asyncio.TaskGroup() as group:
            running = [group.create_task(self._call(call)) for call in allowed]
        refusal = _TOO_MANY if are_sound else _MALFORMED
        refused = [_result(call, refusal, is_error=True) for call in calls[len(allowed) :]]
        return [task.result() for task in running] + refused

    async def _call(self, call: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(call["input"], dict):
            return _result(call, _MALFORMED, is_error=True)
        if call["name"] in self._writes:
            return await self._ask_to_write(call)
        inquiry, tool = self._inquiry, call["name"]
        show = show_nothing if tool in _SQL_TOOLS else self._show
        outcome = await inquiry.tools.call(tool, self._queries.completed(tool, call["input"]), show)
        if is_of_data(outcome):
            text = await self._queries.take(outcome)
            self._prose.rests_on(text)
        else:
            unsaid = [event for event in outcome.events if event not in inquiry.said]
            for event in unsaid if tool in _SQL_TOOLS else ():
                self._show(event)
            text = "\n".join([outcome.text, *self._queries.exhibits.hold(unsaid)])
            self._prose.rests_on(text, () if tool == "history" else outcome.events)
        return _result(call, fenced("tool result", text), outcome.is_error)

    async def _ask_to_write(self, call: dict[str, Any]) -> dict[str, Any]:
        try:
            approval = await self._inquiry.ask_to_write(call["name"], call["input"])
        except DosaError as error:
            refusal = Error(message=error.say(self._inquiry.language))
            if isinstance(error, CannotAsk | RedisAway) and refusal not in self._inquiry.said:
                self._inquiry.emit(refusal)
            return _result(call, f"{_NOT_ASKED}\n{fenced('reason', error.say('en'))}", is_error=True)
        card = "\n".join([approval.title, *approval.lines])
        self._prose.rests_on(card)
        return _result(call, f"{_PENDING}\n{fenced('the card', card)}", is_error=False)

    def _show(self, event: Event) -> None:
        # A call that failed is the model's to mend or to mention. The answer as a whole has not failed.
        if not isinstance(event, Error | Table | Chart):
            self._inquiry.emit(event)

    def _fall_short(self, why: Words) -> None:
        what = _THE_REST if self._prose.has_begun else _EXPLANATION
        self._inquiry.emit(Gap(what=self._inquiry.say(what), why=self._inquiry.say(why)))


def _result(call: dict[str, Any], text: str, is_error: bool) -> dict[str, Any]:
    return {"type": "tool_result", "tool_use_id": call["id"], "content": text, "is_error": is_error}
