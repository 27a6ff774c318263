"""`dosa doctor`: checks all that Dosa depends on, side by side, and prints the fixes."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator

from dosa_bot.inventory import Inventory, load_inventory
from dosa_bot.language import Language, Words
from dosa_bot.servers.checks import Checkup
from dosa_bot.servers.perf.checkup import check_databases
from dosa_bot.settings import Settings
from dosa_bot.terminal.locale import system_language

# Each returns a checkup for every one of its things that is configured, and contacts no other.
_SERVICES: list[Callable[[Settings, Inventory], Awaitable[list[Checkup]]]] = [
    lambda _, inventory: check_databases(inventory),
]
_VERDICTS = {
    "ok": Words(ko="정상", en="ok"),
    "warning": Words(ko="주의", en="warning"),
    "broken": Words(ko="오류", en="broken"),
}
_FIX = Words(ko="해결", en="Fix")
_TOTALS = Words(
    ko="정상 {ok}, 주의 {warning}, 오류 {broken}", en="{ok} ok, {warning} with warnings, {broken} broken"
)


async def run(settings: Settings) -> int:
    """The status is 1 if anything is broken."""
    inventory = await asyncio.to_thread(load_inventory, settings.dosa_config)
    services = await asyncio.gather(*(check(settings, inventory) for check in _SERVICES))
    checkups = [checkup for service in services for checkup in service]
    language = system_language()
    for checkup in checkups:
        for line in _lines(checkup, language):
            # A server's own message must not steer the terminal.
            print("".join(each if each.isprintable() else " " for each in line))
    counts = Counter[str](checkup.verdict for checkup in checkups)
    print(f"\n{_TOTALS.say(language, **{verdict: counts[verdict] for verdict in _VERDICTS})}")
    return 1 if counts["broken"] else 0


def _lines(checkup: Checkup, language: Language) -> Iterator[str]:
    summary = f": {checkup.summary.say(language)}" if checkup.summary else ""
    yield f"[{_VERDICTS[checkup.verdict].say(language)}] {checkup.name}{summary}"
    for problem in sorted(checkup.problems, key=lambda each: each.severity != "broken"):
        severity = _VERDICTS[problem.severity].say(language)
        yield f"  [{severity}] {problem.what.say(language)}: {problem.why.say(language)}"
        if problem.fix:
            yield f"    {_FIX.say(language)}: {problem.fix.say(language)}"
