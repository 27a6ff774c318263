"""What a question is for. The rules run from the most telling words to the least."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from dosa_bot.assistant import intent_words as words
from dosa_bot.assistant import naming, pasted, reading
from dosa_bot.events import Intent
from dosa_bot.inventory import Inventory
from dosa_bot.store.threads import Turn

_FOLLOW_UP_WORDS = 7
_ROW_COUNTED = re.compile(
    r"(?:rows|records) (?:are |is )?(?:there )?(?:in|of|does) (?:the )?`?([a-z_][\w.]*\w)"
    r"|([a-z_][a-z0-9_.]*)`? ?(?:테이블|table)|([a-z][a-z0-9]*_[a-z0-9_]+)"
)


@dataclass(frozen=True, slots=True)
class Purpose:
    intent: Intent
    reports: list[str] = field(default_factory=list)
    wants_chart: bool = False
    wants_analysis: bool = False
    sql: str | None = None
    wants_plan: bool = False
    table: str | None = None
    is_sure: bool = True


def read(text: str, inventory: Inventory, turns: Sequence[Turn]) -> Purpose:
    """A follow-up whose own words say nothing goes on with the thread's purpose."""
    prose = _prose(text, inventory)
    purpose = _of(text, prose)
    is_open = purpose.intent == "unclear"
    if is_open or (purpose.intent == "data" and not words.BUSINESS.search(prose) and not purpose.sql):
        earlier = _earlier(inventory, turns)
        is_follow_up = len(prose.split()) <= _FOLLOW_UP_WORDS
        if earlier == "data" and is_open and (is_follow_up or words.REWORK.search(prose)):
            purpose = replace(purpose, intent="data")
        elif earlier == "diagnose" and is_follow_up and (is_open or purpose.wants_chart):
            purpose = replace(purpose, intent="diagnose")
        elif earlier == "look_up" and is_open and is_follow_up:
            purpose = replace(purpose, intent="look_up")
        elif earlier == "act" and is_open and words.LIKEWISE.search(prose):
            purpose = replace(purpose, intent="act")
    if purpose.intent == "unclear":
        return replace(purpose, intent="diagnose", is_sure=reading.is_short(prose))
    return purpose


def is_about_a_concept(prose: str) -> bool:
    return bool(words.CONCEPT.search(prose))


def is_vague(prose: str) -> bool:
    """It asks for something, and does not say what."""
    return bool(words.VAGUE.fullmatch(" ".join(re.findall(r"[\w']+", prose))))


def lacks_ddl(text: str, prose: str) -> bool:
    """It asks whether a change to the schema is safe, and does not show the change."""
    is_asked = words.SCHEMA_CHANGE.search(prose) and words.IS_IT_SAFE.search(prose)
    return bool(is_asked) and not words.UNDER_WAY.search(prose) and not pasted.sql_in(text)


def _prose(text: str, inventory: Inventory) -> str:
    return naming.besides(text, naming.meant_as_servers(text, naming.mentions(text, inventory)))


def _earlier(inventory: Inventory, turns: Sequence[Turn]) -> Intent | None:
    for turn in reversed(turns):
        intent = _of(turn.question, _prose(turn.question, inventory)).intent
        if intent != "unclear":
            return intent
    return "diagnose" if turns else None


def _of(text: str, prose: str) -> Purpose:
    purpose = Purpose(
        "unclear",
        reading.reports_asked(prose),
        wants_chart=bool(words.CHART.search(prose)),
        wants_analysis=bool(words.ANALYSIS.search(prose)),
    )
    if _asks_to_act(prose):
        return replace(purpose, intent="act")
    if found := pasted.sql_in(text):
        return _with_sql(purpose, prose, *found)
    if words.ROWS.search(prose) and words.ROUGHLY.search(prose) and not words.FILTERED.search(prose):
        counted = _ROW_COUNTED.search(prose)
        table = counted and (counted[1] or counted[2] or counted[3])
        return replace(purpose, intent="look_up", reports=["tables"], table=table)
    intent = "look_up" if lacks_ddl(text, prose) else _by_words(prose, purpose)
    if intent == "look_up" and not purpose.reports and not words.CONCEPT.search(prose):
        asked = [name for name, each in words.CATALOGUE_REPORTS.items() if each.search(prose)]
        return replace(purpose, intent=intent, reports=asked[:1])
    return replace(purpose, intent=intent, reports=[] if intent == "data" else purpose.reports)


def _asks_to_act(prose: str) -> bool:
    if words.REMEMBER.search(prose):
        return True
    return bool(words.ACT.search(words.NO_REQUEST.sub(" ", prose))) and not words.CONCEPT.search(prose)


def _with_sql(purpose: Purpose, prose: str, sql: str, is_only_explained: bool) -> Purpose:
    """It runs only where it stands alone, or where the words beside it ask for its result."""
    purpose = replace(purpose, sql=sql, wants_plan=True)
    if words.INCIDENT_BESIDE_SQL.search(prose) and not words.IS_IT_SAFE.search(prose):
        return replace(purpose, intent="diagnose")
    is_alone = not re.search(r"[^\W_]", words.BESIDE_BARE_SQL.sub("", prose))
    is_wanted = is_alone or words.RUN.search(prose) or purpose.wants_chart
    if is_only_explained or not is_wanted or words.PLAN.search(prose) or words.IS_IT_SAFE.search(prose):
        return replace(purpose, intent="look_up", reports=[])
    return replace(purpose, intent="data", wants_plan=False, reports=[])


def _by_words(prose: str, purpose: Purpose) -> Intent:
    is_failing = bool(words.FAILING.search(words.NO_FAILURE.sub(" ", prose)))
    if is_about_a_concept(prose):
        return "diagnose" if words.WHY.search(prose) or words.FIX.search(prose) else "look_up"
    if words.NOTES.search(prose) or (words.RECORDS.search(prose) and not is_failing):
        return "look_up"
    is_metric = bool(words.METRIC.search(words.NO_METRIC.sub(" ", prose)))
    is_catalogue = bool(words.CATALOGUE.search(prose))
    is_technical = is_failing or is_metric or is_catalogue or bool(purpose.reports)
    is_business = bool(words.BUSINESS.search(prose))
    is_counted = bool(words.COUNTED.search(prose)) or purpose.wants_chart
    if is_business and is_counted and not is_technical:
        return "data"
    if is_failing:
        return "diagnose"
    if words.SETTING.search(prose) and not words.WHY.search(prose):
        return "look_up"
    if is_metric or "locks" in purpose.reports or words.WHY.search(prose):
        return "diagnose"
    if purpose.reports or is_catalogue:
        return "diagnose" if purpose.wants_chart or words.WORRY.search(prose) else "look_up"
    if is_business and words.LISTED.search(prose) and not words.VERDICT.search(prose):
        return "data"
    if words.HEALTH.search(prose) or words.WORRY.search(prose):
        return "diagnose"
    if words.TABLE.search(prose) and not is_counted and not words.ROWS.search(prose):
        return "look_up"
    return "data" if is_counted or words.ROWS.search(prose) else "unclear"
