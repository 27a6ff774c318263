"""`dosa eval`: how often the configured model is right, and what it costs."""

import json
import signal
import sys
from collections.abc import Sequence
from contextlib import aclosing, redirect_stdout

from dosa_bot.assistant.model import Model
from dosa_bot.commands.signals import unwind_on
from dosa_bot.demo.evaluation.running import CASES, THRESHOLDS, Result, evaluate
from dosa_bot.demo.evaluation.scoring import prose_of
from dosa_bot.errors import DosaError
from dosa_bot.events import Sql
from dosa_bot.language import Words
from dosa_bot.settings import Settings
from dosa_bot.terminal.keyboard import is_agreed
from dosa_bot.terminal.locale import system_language
from dosa_bot.terminal.pictures import inert

_FIGURES = ("model_calls", "input_tokens", "cached_tokens", "output_tokens", "cost_usd", "seconds")
_COST = Words(
    ko="{model} 모델로 {count}개 케이스를 실행합니다. 비용은 최대 ${most:,.2f}입니다 "
    "({count} × DOSA_MAX_COST_USD). 각 케이스의 마지막 턴은 한도를 넘을 수 있습니다.",
    en="Cases to run on {model}: {count}. That costs at most ${most:,.2f} "
    "({count} × DOSA_MAX_COST_USD), though a case's last turn may pass its limit.",
)
_GO_ON = Words(ko="실행할까요?", en="Run them?")
_STARTING = Words(
    ko="임시 PostgreSQL을 띄우는 중… 일부 장애는 재현에 {seconds:g}초가 걸립니다.",
    en="Starting a throw-away PostgreSQL… Some incidents take {seconds:g} s to stage.",
)
_RIGHT, _WRONG = Words(ko="정답", en="right"), Words(ko="오답", en="WRONG")
_SPENT = Words(
    ko="호출 {model_calls}  입력 토큰 {input_tokens:,} (캐시 {cached_tokens:,})  출력 {output_tokens:,}  "
    "${cost_usd:.4f}  {seconds:.1f}초",
    en="calls {model_calls}  tokens in {input_tokens:,} (cached {cached_tokens:,})  out {output_tokens:,}  "
    "${cost_usd:.4f}  {seconds:.1f} s",
)
_TOTAL = Words(
    ko="\n{model}: {cases}개 중 {right}개 정답 ({accuracy:.0%})",
    en="\n{model}: {right} of {cases} right ({accuracy:.0%})",
)


class NoModel(DosaError):
    ko = "평가할 모델이 없습니다. ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL 또는 DOSA_MODEL_PROVIDER=bedrock을 설정하세요."
    en = "There is no model to score. Set ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL or DOSA_MODEL_PROVIDER=bedrock."


class NoSuchCase(DosaError):
    ko = "이름에 '{part}'이(가) 들어간 케이스가 없습니다. 케이스: {names}"
    en = "No case has '{part}' in its name. The cases: {names}"


class NotAgreed(DosaError):
    ko = "실행하지 않았습니다. 묻지 않고 실행하려면 --yes를 붙여 주세요."
    en = "Nothing was run. --yes runs without asking."


async def run(settings: Settings, only: str, yes: bool, as_json: bool) -> int:
    """The status is 0 once every case is scored, whatever the score."""
    if not Model(settings).is_configured:
        raise NoModel
    cases = [case for case in CASES if only.strip().lower() in case.name]
    if not cases:
        raise NoSuchCase(part=only[:80], names=", ".join(case.name for case in CASES))
    language, model = system_language(), settings.dosa_model
    with redirect_stdout(sys.stderr):  # Stdout is the report's alone.
        print(
            _COST.say(language, model=model, count=len(cases), most=len(cases) * settings.dosa_max_cost_usd)
        )
        if not (yes or (sys.stdin.isatty() and await is_agreed(_GO_ON.say(language)))):
            raise NotAgreed
        print(_STARTING.say(language, seconds=THRESHOLDS.long_transaction_seconds))
    unwind_on(signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
    results = []
    async with aclosing(evaluate(settings, cases, THRESHOLDS)) as scored:
        async for result in scored:
            results.append(result)
            print(_tell_case(result, model, as_json), flush=True)
    print(_tell_total(results, model, as_json))
    return 0


def _spent(results: Sequence[Result]) -> dict[str, float]:
    return {name: round(sum(getattr(each.done, name) for each in results), 6) for name in _FIGURES}


def _tell_case(result: Result, model: str, as_json: bool) -> str:
    language, case, spent = system_language(), result.case, _spent([result])
    reason = result.fault.say(language).strip() if result.fault else None
    if as_json:
        mark = {"type": "case", "model": model, "name": case.name, "right": not reason, "reason": reason}
        sql = [event.sql for event in result.events if isinstance(event, Sql)]
        said = {"question": case.question, "prose": prose_of(result.events), "sql": sql}
        return json.dumps(mark | spent | said, ensure_ascii=False)
    line = f"{(_WRONG if reason else _RIGHT).say(language)}  {case.name:<26} {_SPENT.say(language, **spent)}"
    return f"{line}\n       {inert(reason)}" if reason else line


def _tell_total(results: Sequence[Result], model: str, as_json: bool) -> str:
    language, spent = system_language(), _spent(results)
    right = sum(each.fault is None for each in results)
    score = {
        "model": model,
        "cases": len(results),
        "right": right,
        "accuracy": round(right / len(results), 4),
    }
    if as_json:
        return json.dumps({"type": "total"} | score | spent, ensure_ascii=False)
    return f"{_TOTAL.say(language, **score)}\n{_SPENT.say(language, **spent)}"
