"""MySQL cannot plan a `?`, but keeps one real statement for each digest."""

import re

from dosa_bot.language import Words
from dosa_bot.servers.perf.connections import Database, Rows, Statement
from dosa_bot.servers.perf.failures import DatabaseFailure
from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.quoting import literal
from dosa_bot.servers.perf.tuning.finding_select import NothingToPlan, Select, finding_select

_SAMPLE = (
    "SELECT query_sample_text FROM performance_schema.events_statements_summary_by_digest "
    "WHERE {match} AND schema_name <=> database() LIMIT 1"
)
_MARKS = re.compile(r"(`[^`]*`|'[^']*')|\?, (?:\?, )?(?:\.\.\.|…)|(?<=\()\.\.\.(?=\))|(\?)")
_NONE_KEPT = Words(ko="이 서버는 샘플을 보관하지 않습니다", en="this server keeps no samples")
_UNREADABLE = Words(
    ko="이 계정은 다이제스트 테이블을 읽을 수 없습니다", en="this account cannot read the digest table"
)
_NOT_SEEN = Words(ko="이 데이터베이스에서 실행된 기록이 없습니다", en="none has run in this database")
_NOT_WHOLE = Words(ko="보관된 샘플이 잘렸거나 값이 없습니다", en="the one kept is cut short or has no values")


class NoSample(DatabaseFailure):
    ko = "MySQL은 ?가 든 문장을 계획하지 못하고, 대신 쓸 샘플도 없습니다({why})."
    en = "MySQL cannot plan a statement with ?, and there is no sample of it to use: {why}."
    fix = Words(ko="? 자리에 실제와 비슷한 값을 넣어 주세요.", en="Put a typical value in place of each ?.")


async def fetch_sample(database: Database, sql: str) -> Select:
    """The result holds another session's values, and is never to be shown."""
    if (await database.release()).flavor == "mariadb":
        raise NoSample(why=_NONE_KEPT)
    sql = re.sub(r"(?i)^\s*EXPLAIN\s+(ANALYZE\s+)?", "", sql).strip().rstrip(";")
    # Any value gives the same digest. The function only parses.
    filled = _MARKS.sub(lambda found: found[1] or ("1" if found[2] else "1, 1"), sql)
    matches = (
        f"digest_text = {literal(sql, 'mysql')}",
        f"digest = statement_digest({literal(filled, 'mysql')})",
    )
    outcomes = await database.run([Statement(_SAMPLE.format(match=match)) for match in matches])
    samples = [row[0] for outcome in outcomes if isinstance(outcome, Rows) for row in outcome.rows if row[0]]
    if not samples:
        raise NoSample(why=_NOT_SEEN if isinstance(outcomes[0], Rows) else _UNREADABLE)
    try:
        select = finding_select(samples[0], "mysql")
    except (refusals.Refusal, NothingToPlan):  # A refusal may quote the text.
        raise NoSample(why=_NOT_WHOLE) from None
    if select.lacks_values or samples[0].endswith("..."):
        raise NoSample(why=_NOT_WHOLE)
    return select
