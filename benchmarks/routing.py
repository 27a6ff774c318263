"""How often routing alone gets a question right, and how long it takes among 1,000 servers."""

import asyncio
import json
import sys
import timeit
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median
from zoneinfo import ZoneInfo

import yaml

from dosa_bot.assistant import naming, reading, routing, timing
from dosa_bot.assistant.access import Access
from dosa_bot.inventory import parse_inventory
from dosa_bot.store.threads import Turn
from dosa_bot.when import UnclearTime

QUESTIONS = Path(__file__).parent / "questions"
NOW = datetime(2027, 1, 6, 16, 20, tzinfo=ZoneInfo("Asia/Seoul"))
SLACK = timedelta(minutes=15)
TEAMS = ["order", "pay", "member", "search", "stock", "ship", "coupon", "review", "ledger", "chat"]
TIMED = [
    "order-prd-42 어제 새벽 3시에 왜 느렸어요",
    "whos blocking on ordr-prd-42",
    "is it the db? checkout latency is awful since the deploy ~20m ago",
    "which prod dbs have txns open >10min",
    "is pay-* ok",
    "db-317.example.com 커넥션 현황",
    "pay-prd-07 월별 주문 금액 그래프로 그리고 특이한 점 알려줘",
    "stock-prd-11 이거 인덱스 타나요? `select * from member where phone=01012345678`",
]


@dataclass
class Routed:
    turn: Turn
    plan: routing.Plan | None  # None where Dosa asked back


def access_to(config) -> Access:
    inventory = parse_inventory(config)
    return Access(inventory, inventory, is_terminal=True, channel=None)


def labelled_access() -> Access:
    return access_to(yaml.safe_load((QUESTIONS / "inventory.yaml").read_text(encoding="utf-8")))


def route(typed: str, access: Access, turns: list[Turn]) -> Routed:
    """The assistant's steps before it gathers. A test holds the two to the same result."""
    inventory, typed = access.visible, reading.tidy(typed)
    text = timing.resume(routing.resume(typed, inventory, turns), inventory, turns, NOW)
    language = routing.choose_language(text, inventory, turns, [])
    turn = Turn(at=NOW, language=language, question=text)
    try:
        plan = routing.route(text, access, turns, [])
        turn.is_fleet, turn.touched = plan.is_fleet, plan.servers
        turn.servers = [] if plan.is_fleet else plan.servers
        turn.window = timing.window_of(text, inventory, turns, NOW) if plan.servers else None
    except routing.AskBack as asked:
        turn.open_question, turn.answer = asked.open_question, asked.clarify(language).question
    except UnclearTime as unclear:
        turn.answer = unclear.say(language)
    else:
        return Routed(turn, plan)
    return Routed(turn, None)


def judge(label, access: Access) -> dict[str, bool]:
    turns: list[Turn] = []
    for text in [*label.get("earlier", []), label["text"]]:
        routed = route(text, access, turns)
        turns.append(routed.turn)
    plan, window, wanted = routed.plan, routed.turn.window, label["window"]
    must_ask = label["servers"] == "ask"
    meant = set(label.get("about", []) if must_ask else label["servers"])
    if window and wanted:
        ends = [datetime.fromisoformat(each).replace(tzinfo=NOW.tzinfo) for each in wanted]
        is_on_time = max(abs(window.start - ends[0]), abs(window.end - ends[1])) <= SLACK
    else:
        is_on_time = not window and not wanted
    marks = {
        "servers": must_ask if plan is None else not must_ask and set(plan.servers) == meant,
        "window": is_on_time,
        "intent": (plan.intent if plan else "unclear") == label["intent"],
    }
    return marks | {
        "all right": all(marks.values()),
        "wrong server, silently": bool(plan and set(plan.servers) - meant),
        "left to the model": bool(plan and not plan.is_sure),
    }


def labels(name: str):
    return [json.loads(line) for line in (QUESTIONS / name).read_text(encoding="utf-8").splitlines() if line]


def forget() -> None:
    """A real question is new each time."""
    naming.fold.cache_clear()
    naming.without_sql.cache_clear()


async def main():
    access = labelled_access()
    for path in sorted(QUESTIONS.glob("*.jsonl"), reverse=True):
        judged = [(label, judge(label, access)) for label in labels(path.name)]
        print(f"{path.stem}: {len(judged)} model-labelled questions")
        for mark in judged[0][1]:
            count = sum(marks[mark] for _, marks in judged)
            print(f"  {mark}: {count} ({count / len(judged):.1%})")
        for label, marks in judged if "--misses" in sys.argv and path.stem == "tuning" else ():
            if not marks["all right"]:
                print(
                    "  missed:",
                    label["text"],
                    [mark for mark in ("servers", "window", "intent") if not marks[mark]],
                )

    names = [f"{team}-prd-{number:02}" for team in TEAMS for number in range(100)]
    servers = {name: {"url": f"postgresql://dosa@db-{at}.example.com/shop"} for at, name in enumerate(names)}
    large = access_to({"servers": servers, "timezone": "Asia/Seoul"})
    print("among 1,000 servers, language, servers, intent and window (median of 199):")
    for text in TIMED:
        seconds = median(timeit.repeat(partial(route, text, large, []), forget, number=1, repeat=199))
        print(f"  {seconds * 1000:.2f} ms  {text}")


if __name__ == "__main__":
    asyncio.run(main())
