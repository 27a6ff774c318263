import asyncio
from contextlib import aclosing
from dataclasses import replace

import pytest

from dosa_bot.assistant.classifying import settle
from dosa_bot.assistant.model import Model, Spending
from dosa_bot.assistant.routing import Plan
from dosa_bot.settings import Settings
from tests.standins.anthropic import Turn

UNSURE = Plan("diagnose", ["order-prd"], is_sure=False)


async def settled(plan, **settings):
    spending = Spending()
    async with aclosing(Model(Settings(**settings))) as model:
        return await settle(plan, "did the gift wrap thing take off", model, spending), spending


async def test_one_small_call_changes_the_intent_alone(claude):
    claude.script("Data.")
    plan, spending = await settled(UNSURE, **claude.settings)
    assert plan == Plan("data", ["order-prd"])
    assert spending.calls == 1 and "tools" not in claude.requests[0]


async def test_a_sure_plan_or_no_model_costs_nothing(claude):
    sure = replace(UNSURE, is_sure=True)
    assert (await settled(sure, **claude.settings))[0] is sure
    assert (await settled(UNSURE))[0] is UNSURE
    assert claude.requests == []


@pytest.mark.parametrize("reply", ["data or act", "unclear", Turn(status=401)])
async def test_any_other_reply_keeps_the_plan(claude, reply):
    claude.script(reply)
    assert (await settled(UNSURE, **claude.settings))[0] is UNSURE


async def test_a_model_that_hangs_is_not_waited_for(claude, monkeypatch):
    monkeypatch.setattr("dosa_bot.assistant.classifying.PATIENCE_SECONDS", 0.05)
    claude.script(Turn("data", gate=asyncio.Event()))
    assert (await settled(UNSURE, **claude.settings))[0] is UNSURE
