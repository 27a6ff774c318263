import asyncio
from contextlib import aclosing

import pytest

from dosa_bot.demo.daemon import free_port
from dosa_bot.events import Finding, Gap, Table, Text
from dosa_bot.questions import Question
from tests.assistant.bench import TERMINAL, finding, open_bench
from tests.standins.anthropic import AnthropicStandIn, Call, Thinking, Turn
from tests.testbed.databases import eventually

WHY = "why is order-prd slow?"
LOCKS = Call("report", server="order-prd", name="locks")
SESSIONS = Call("report", server="order-prd", name="sessions")


def results(request):
    return [block for block in request["messages"][-1]["content"] if block["type"] == "tool_result"]


async def test_a_usual_question_takes_one_call_with_the_evidence_in_it(explained, claude):
    explained.perf.events["order-prd"] = [finding("order-prd")]
    claude.script("정산 배치가 커밋하지 않은 채 락을 잡고 있습니다. 담당자에게 먼저 알려 주세요.")

    answer = await explained.ask("order-prd에서 락 잡고있는놈 누구임")

    assert answer.types == ["route", "finding", "checked", "text", "text", "done"]
    assert answer.prose.endswith("알려 주세요.")
    [request] = claude.requests
    assert "Session 4242 blocks 2 others" in request["messages"][0]["content"]
    assert request["messages"][0]["content"].endswith("Answer in Korean.")
    assert answer[-1].model_calls == 1


async def test_what_was_found_chooses_the_prompt_and_every_tool_stays_in_reach(explained, claude):
    claude.default = "Done."
    await explained.ask(WHY)
    explained.perf.events["order-prd"] = [finding("order-prd")]
    await explained.ask(WHY)
    await explained.ask("monthly revenue on member-prd")

    quiet, locked, data = [request["system"][1]["text"] for request in claude.requests]
    assert "# Locks" in locked and "# Locks" not in quiet
    assert "# On PostgreSQL" in locked and "# On MySQL" in data
    assert claude.requests[0]["tools"] == claude.requests[2]["tools"]


async def test_a_second_question_reads_the_prompt_from_the_cache(explained, claude):
    claude.default = "Fine."
    first, second = (await explained.ask(WHY))[-1], (await explained.ask("is order-prd-ro slow?"))[-1]
    assert first.cached_tokens == 0
    assert second.cached_tokens > 0.8 * second.input_tokens
    assert 0 < second.cost_usd < first.cost_usd / 3


async def test_tool_calls_run_side_by_side_and_thinking_is_replayed(explained, claude):
    explained.perf.meeting = asyncio.Barrier(2)
    claude.script(Turn(Thinking("Both."), "Looking.", LOCKS, " ", SESSIONS), "Nothing waits.")

    answer = await explained.ask(WHY)

    assert len(answer.of(Table)) == 2
    assert answer.prose == "Looking. \n\nNothing waits."
    assert ["locks on" in each["content"] for each in results(claude.requests[1])] == [True, False]


async def test_an_identical_call_is_not_run_again_even_under_a_nickname(explained, claude):
    explained.perf.events["order-prd"] = [finding("order-prd")]
    claude.script(Turn(Call("diagnose", server="주문", database=None), LOCKS, LOCKS), Turn(LOCKS), "Same.")

    answer = await explained.ask(WHY)

    assert explained.perf.calls == [("diagnose", "order-prd"), ("report", "order-prd", "locks")]
    assert len(answer.of(Finding)) == len(answer.of(Table)) == 1
    assert "Not run again" in results(claude.requests[2])[0]["content"]


async def test_a_bad_call_goes_back_to_the_model_and_not_to_the_asker(explained, claude):
    claude.script(Turn(Call("report", server="order-prd", wrong=1), Call("invented")), "Mended.")
    answer = await explained.ask(WHY)
    assert [each["is_error"] for each in results(claude.requests[1])] == [True, True]
    assert answer.types == ["route", "checked", "text", "done"]


@pytest.mark.parametrize("breaks", ["overloaded", "cut", "closed"])
async def test_a_stream_that_breaks_is_taken_back_and_written_again(explained, claude, breaks):
    claude.script(Turn("End session 99 right", LOCKS, breaks=breaks), "The whole answer.")
    answer = await explained.ask(WHY)
    assert answer.prose == "The whole answer."
    assert not answer.of(Gap) and not answer.of(Table)
    assert answer[-1].model_calls == 2


@pytest.mark.parametrize(
    ("turn", "requests", "why"),
    [
        (Turn("Half", breaks="cut"), 3, "kept breaking off"),
        (Turn(status=529), 3, "overloaded or down (HTTP 529)"),
        (Turn(status=429), 3, "rate limit"),
        (Turn(status=401), 1, "ANTHROPIC_API_KEY"),
        (Turn(status=404), 1, "claude-sonnet-5-6 was not found"),
        (Turn(status=400), 1, "rejected the request"),
        (Turn("I will not", stop="refusal"), 1, "declined"),
        (Turn(), 1, "empty answer"),
        (Turn(stop="model_context_window_exceeded"), 1, "more than the model can hold"),
        (Turn(stop="schema_enforcement_failed"), 1, "stopped early"),
        (Turn(stop="a_reason_from_the_future"), 1, "stopped early"),
    ],
)
async def test_when_the_model_fails_the_finding_stands_with_one_line(explained, claude, turn, requests, why):
    explained.perf.events["order-prd"] = [finding("order-prd")]
    claude.default = turn

    answer = await explained.ask(WHY)

    [gap] = answer.of(Gap)
    assert (gap.server, gap.what) == (None, "the explanation")
    assert why in gap.why
    assert answer.of(Finding) and answer.prose == ""
    assert len(claude.requests) == requests


async def test_a_model_that_cannot_be_reached_is_one_line():
    async with open_bench(anthropic_base_url=f"http://127.0.0.1:{free_port()}") as bench:
        [gap] = (await bench.ask("order-prd 왜 느려요")).of(Gap)
    assert gap.why == "모델에 연결하지 못했습니다."


async def test_an_answer_cut_by_length_is_kept_and_its_calls_are_not_run(explained, claude):
    claude.script(Turn("So far", LOCKS, stop="max_tokens"))
    answer = await explained.ask(WHY)
    assert answer.prose == "So far" and not answer.of(Table)
    assert [gap.what for gap in answer.of(Gap)] == ["the rest of the explanation"]


async def test_a_paused_turn_is_sent_back_and_a_malformed_one_runs_nothing(explained, claude):
    claude.script(
        Turn("Wait.", stop="pause_turn"),
        Turn(LOCKS, stop="schema_enforcement_failed"),
        Turn("End.", stop="stop_sequence"),
    )
    answer = await explained.ask(WHY)
    assert claude.requests[1]["messages"][-1]["role"] == "assistant"
    assert results(claude.requests[2])[0]["is_error"]
    assert answer.prose == "Wait.\n\nEnd." and not answer.of(Table) and not answer.of(Gap)


@pytest.mark.parametrize(
    ("limit", "first", "named"),
    [
        ({"dosa_max_steps": 2}, Turn(LOCKS), "DOSA_MAX_STEPS"),
        ({"dosa_max_cost_usd": 1}, Turn(LOCKS, output_tokens=80_000), "DOSA_MAX_COST_USD"),
    ],
)
async def test_near_a_budget_the_model_must_conclude(claude, limit, first, named):
    claude.script(first, "What I have.")
    async with open_bench(**claude.settings, **limit) as bench:
        answer = await bench.ask(WHY)
    assert claude.requests[1]["tool_choice"] == {"type": "none"}
    assert answer.prose == "What I have."
    assert [named in gap.why for gap in answer.of(Gap)] == [True]


@pytest.mark.parametrize(("limit", "calls"), [({"dosa_max_steps": 3}, 3), ({"dosa_max_cost_usd": 0.0001}, 1)])
async def test_a_model_that_never_stops_is_stopped(claude, limit, calls):
    claude.default = Turn(LOCKS)
    async with open_bench(**claude.settings, **limit) as bench:
        answer = await bench.ask(WHY)
    assert len(claude.requests) == calls
    assert len(answer.of(Table)) == len(answer.of(Gap)) == 1


async def test_a_model_that_hangs_is_left_when_time_runs_out(claude):
    claude.default = Turn("Never", gate=asyncio.Event())
    async with open_bench(**claude.settings, dosa_max_seconds=0.1) as bench:
        [gap] = (await bench.ask(WHY)).of(Gap)
    assert "DOSA_MAX_SECONDS" in gap.why


async def test_text_streams_and_leaving_closes_the_stream(explained, claude):
    claude.script(Turn("First words", hold=asyncio.Event()))
    async with aclosing(explained.assistant.answer(Question(text=WHY, asker=TERMINAL))) as events:
        async for event in events:
            if isinstance(event, Text):
                assert claude.open_streams == 1
                break

    async def is_closed():
        return claude.open_streams == 0

    await eventually(is_closed)


async def test_the_real_bedrock_client_streams_calls_tools_and_recovers(claude, monkeypatch):
    for name, value in claude.bedrock_environment.items():
        monkeypatch.setenv(name, value)
    claude.script(Turn("Bro", breaks="overloaded"), Turn(LOCKS), "락은 없습니다.")
    async with open_bench(dosa_model_provider="bedrock") as bench:
        answer = await bench.ask(WHY)
    assert answer.prose == "락은 없습니다." and answer.of(Table)
    assert claude.requests[0]["model"] == "global.anthropic.claude-sonnet-5-6"


async def test_the_stand_in_refuses_what_the_service_refuses():
    import anthropic

    async with (
        AnthropicStandIn(default=Turn(LOCKS)) as claude,
        anthropic.AsyncAnthropic(api_key=claude.settings["anthropic_api_key"], base_url=claude.url) as client,
    ):

        async def send(*messages, system="Be brief."):
            request = {"model": "claude-sonnet-5-6", "max_tokens": 9, "system": system, "messages": messages}
            async with client.messages.stream(**request) as stream:
                return [block.to_dict() for block in (await stream.get_final_message()).content]

        hello = {"role": "user", "content": "Hello"}
        thinking, call = await send(hello)
        said = {"role": "assistant", "content": [thinking, call]}
        result = {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": call["id"], "content": "7"}],
        }
        await send(hello, said, result)
        for messages, options, reason in [
            ((hello, said, hello), {}, "needs one tool_result"),
            ((hello, said, result), {"system": "Changed."}, "prefix has changed"),
            ((hello, said | {"content": [call]}, result), {}, "must be kept"),
            ((hello, {"role": "assistant", "content": "Sure"}), {}, "prefill"),
        ]:
            with pytest.raises(anthropic.BadRequestError, match=reason):
                await send(*messages, **options)
