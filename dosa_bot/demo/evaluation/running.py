"""Puts each case to the real assistant, which knows of no server but the throw-away one."""

import tempfile
from collections.abc import AsyncGenerator, Sequence
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from pathlib import Path

from dosa_bot.app import open_app
from dosa_bot.demo import shop
from dosa_bot.demo.evaluation import scoring
from dosa_bot.demo.evaluation.data_questions import DATA_QUESTIONS, DataQuestion
from dosa_bot.demo.evaluation.incidents import INCIDENTS, Incident
from dosa_bot.demo.postgres import POSTGRESQL, Postgres
from dosa_bot.demo.programs import obtain
from dosa_bot.errors import DosaError
from dosa_bot.events import Done, Event, Gap
from dosa_bot.inventory import Inventory, parse_inventory
from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.questions import Asker, Question
from dosa_bot.settings import Settings

Case = DataQuestion | Incident
# Data first: it needs no staging, so a model that cannot be used is known at once.
CASES: tuple[Case, ...] = (*DATA_QUESTIONS, *INCIDENTS)
# Shorter than the defaults, but long enough for a model to take them seriously.
THRESHOLDS = Thresholds(long_transaction_seconds=30, runaway_query_seconds=30, restart_seconds=0)

_ZONE = "Asia/Seoul"
_MODEL_SETTINGS = ("dosa_model", "dosa_max_", "dosa_prompts", "anthropic_")
_FORGET = (
    "SELECT pg_stat_reset()",
    "ANALYZE customers, products, orders, order_items",  # Brings back their row counts
    "SELECT pg_stat_statements_reset()",
)


class ModelUnusable(DosaError):
    ko = "모델이 첫 질문에 응답하지 않아 평가를 중단했습니다. {why}"
    en = "The model did not take the first question, so nothing was scored. {why}"


@dataclass(frozen=True, slots=True)
class Result:
    case: Case
    fault: Words | None
    events: list[Event]
    done: Done


async def evaluate(
    settings: Settings, cases: Sequence[Case], limits: Thresholds
) -> AsyncGenerator[Result, None]:
    """Closing the generator stops the PostgreSQL and removes its files."""
    # Only the model's settings are kept, so a service that Dosa learns later is left out too.
    settings = Settings.model_construct(None, **{k: v for k, v in settings if k.startswith(_MODEL_SETTINGS)})
    async with AsyncExitStack() as stack:
        server = await stack.enter_async_context(Postgres(await obtain(POSTGRESQL), timezone=_ZONE))
        await shop.load_shop(server)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dosa-eval-")))
        inventory = _inventory(server, folder, limits)
        for case in cases:
            result = await _attempt(case, server, settings, inventory)
            is_refused = any(isinstance(each, Gap) and each.server is None for each in result.events)
            if case is cases[0] and is_refused and not result.done.model_calls:
                raise ModelUnusable(why=scoring.why_unanswered(result.events))
            yield result


def _inventory(server: Postgres, folder: Path, limits: Thresholds) -> Inventory:
    entry = {"url": shop.url_for(server, "dosa"), "aliases": ["주문디비"], "read_rows": True}
    document = {
        "timezone": _ZONE,
        "servers": {"order-prd": entry},
        "perf": {"thresholds": limits.model_dump()},
    }
    return parse_inventory(document, folder / "dosa.yaml")


async def _attempt(case: Case, server: Postgres, settings: Settings, inventory: Inventory) -> Result:
    if isinstance(case, DataQuestion):
        reference = await shop.as_admin(server, case.reference)
        events = await _ask(case.question, settings, inventory)
        fault = scoring.fault_in_data(events, reference, case.wants_chart)
    else:
        # Nothing of the last case may show in this one.
        await shop.until(
            server, "NOT EXISTS (SELECT FROM pg_stat_activity WHERE usename IN ('shop', 'dosa'))"
        )
        await shop.as_admin(server, *_FORGET)
        async with AsyncExitStack() as scene:
            culprit = await case.stage(shop.Clients(server, scene), inventory.perf.thresholds)
            events = await _ask(case.question, settings, inventory)
        fault = scoring.fault_in_diagnosis(events, culprit, case.language)
    return Result(case, fault, events, next(each for each in events if isinstance(each, Done)))


async def _ask(text: str, settings: Settings, inventory: Inventory) -> list[Event]:
    """A new assistant each time, since one remembers counters from its last diagnosis."""
    async with open_app(settings, inventory) as app:
        await app.assistant.warm_up()
        question = Question(text=text, asker=Asker(via="terminal", user="eval"))
        async with aclosing(app.assistant.answer(question)) as answer:
            return [event async for event in answer]
