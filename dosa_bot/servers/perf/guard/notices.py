"""Says where the guard, or Dosa's own session, makes a result differ from what a DBA's client would show."""

import re

from dosa_bot.language import Words
from dosa_bot.servers.perf.connections import Rows
from dosa_bot.servers.perf.guard.policy import Policy, Vetted

_MASKED = Words(
    ko="{columns}: 값을 가렸고, 조건절도 가린 값과 비교합니다. SQL 문은 첫 문자열이나 주석에서 끊깁니다.",
    en="{columns}: masked, also for filters. A statement ends at its first string or comment.",
)
_HIDDEN = Words(
    ko="{columns}: 값을 숨겼고, 조건절에서도 보이지 않습니다.",
    en="{columns}: values are hidden, also from filters.",
)
_OWN_SETTINGS = Words(
    ko="{names}: Dosa가 자기 세션에서 바꾼 설정입니다. 서버의 값은 {where}에서 보세요.",
    en="{names}: Dosa sets this for its own session. The server's value is in {where}.",
)
_SERVERS_VALUE = {"postgresql": "pg_settings.reset_val", "mysql": "SHOW GLOBAL VARIABLES"}


def notices_for(vetted: Vetted, rows: Rows, policy: Policy) -> list[Words]:
    named = {*re.findall(r"\w+", vetted.asked.lower()), *map(str.lower, rows.columns)}
    notices = [
        words.fill(columns=", ".join(columns))
        for words, kinds in ((_MASKED, ("statement",)), (_HIDDEN, ("value", "message")))
        if (columns := [name for name, how in vetted.masks.items() if how in kinds and name in named])
    ]
    if vetted.reads_rows or named & {"global", "global_variables", "reset_val"}:
        return notices
    named.update(cell.lower() for row in rows.rows for cell in row if cell and len(cell) < 64)
    if own := sorted(named & policy.own_settings):
        notices.append(_OWN_SETTINGS.fill(names=", ".join(own), where=_SERVERS_VALUE[policy.engine]))
    return notices
