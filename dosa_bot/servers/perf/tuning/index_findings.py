"""Words a missing or defeated index as a finding."""

from collections.abc import Sequence

from dosa_bot.events import Finding, Severity
from dosa_bot.inventory import Engine
from dosa_bot.language import Language, Words
from dosa_bot.masking import mask_sql
from dosa_bot.servers.perf.tuning.catalogue import KnownTable
from dosa_bot.servers.perf.tuning.index_ddl import BUILD_RISK, create_index
from dosa_bot.servers.perf.tuning.indexing import Defeated, Key, Missing, Verdict
from dosa_bot.servers.perf.tuning.predicates import Wrap
from dosa_bot.servers.perf.tuning.problems import Reading

_MISSING = Words(
    ko="{table}에 ({keys}) 조건을 받쳐 줄 인덱스가 없습니다.", en="No index on {table} serves ({keys})."
)
_DEFEATED = Words(
    ko="{table}에 {index} 인덱스가 있지만 쓰지 못합니다: {why}.",
    en="{table} has the index {index}, but cannot use it: {why}.",
)
_READS = Words(
    ko="계획상 {table}에서 약 {rows:,.0f}행을 읽습니다", en="The plan reads about {rows:,.0f} rows of {table}"
)
_BY_INDEX = Words(ko="({index} 사용)", en=" through {index}")
_TO_KEEP = Words(ko=". 그중 필요한 것은 약 {rows:,.0f}행입니다", en=", and needs about {rows:,.0f}")
_UNPLANNED = Words(
    ko="실행 계획 없이 카탈로그만으로 판단했습니다. {table}에는 약 {rows:,.0f}행이 있습니다.",
    en="Judged from the catalogue, with no plan. {table} has about {rows:,.0f} rows.",
)
_PARTLY = Words(
    ko="{index} 인덱스는 이 조건의 일부만 받쳐 줍니다.", en="{index} serves only part of the condition."
)
_CREATE = Words(ko="인덱스를 만드세요.", en="Create the index.")
_REWRITE_TOO = Words(
    ko="인덱스를 만들고 문장도 고치세요. 지금은 {why}. {how}",
    en="Create the index, and change the statement too, because {why}. {how}",
)
_OR_INDEX = Words(
    ko="{how} 문장을 고칠 수 없다면 이 인덱스를 만드세요.",
    en="{how} If the statement must stay, create this index.",
)
_MEND = {
    "postgresql": Words(
        ko="같은 인덱스({index})가 이미 있지만 INVALID 상태입니다. "
        "지금 만드는 중이 아니라면 REINDEX INDEX CONCURRENTLY로 고치세요.",
        en="{index} is that index, but is invalid. Unless it is being built now, "
        "run REINDEX INDEX CONCURRENTLY.",
    ),
    "mysql": Words(
        ko="같은 인덱스({index})가 옵티마이저에게 숨겨져 있습니다. ALTER INDEX로 다시 보이게 하세요.",
        en="{index} is that index, but is hidden from the optimizer. Show it again with ALTER INDEX.",
    ),
}
_WHY = {
    "function": Words(
        ko="{column} 컬럼이 {expression} 식으로 감싸여 있습니다", en="{column} is wrapped in {expression}"
    ),
    "cast": Words(
        ko="{column} 컬럼이 다른 타입이나 콜레이션으로 변환됩니다",
        en="{column} is converted to another type or collation",
    ),
    "arithmetic": Words(
        ko="{column} 컬럼에 연산({expression})이 걸려 있습니다",
        en="{column} is inside the arithmetic {expression}",
    ),
    "wildcard": Words(
        ko="{column} 컬럼의 패턴이 와일드카드로 시작하거나 대소문자를 무시합니다",
        en="the pattern for {column} starts with a wildcard or ignores case",
    ),
    "pattern": Words(
        ko="{column} 컬럼의 콜레이션에서는 LIKE에 일반 인덱스를 쓸 수 없습니다",
        en="in the collation of {column}, a plain index cannot serve LIKE",
    ),
    "number": Words(
        ko="{column} 컬럼({type})을 타입이 다른 숫자와 비교해서 모든 행이 변환됩니다",
        en="{column} ({type}) is compared with a number of another type, so every row is converted",
    ),
}
_BARE = Words(
    ko="컬럼은 그대로 두고 계산은 값 쪽으로 옮기세요.",
    en="Leave the column bare, and do the work on the value's side.",
)
_SAME_TYPE = Words(
    ko="{column} 컬럼과 같은 타입({type})의 값과 비교하세요.",
    en="Compare {column} with a value of its own type, {type}.",
)
_QUOTE = Words(
    ko="값을 따옴표로 감싸거나 문자열로 바인딩하세요.", en="Quote the value, or bind it as a string."
)
_AS_RANGE = Words(
    ko="범위로 쓰세요: {column} >= 시작 AND {column} < 끝.",
    en="Write it as a range: {column} >= start AND {column} < end.",
)
_CASELESS = Words(
    ko="함수를 빼세요. _ci 콜레이션은 이미 대소문자를 구분하지 않습니다.",
    en="Drop the function: a _ci collation already ignores case.",
)
_ANCHOR = {
    "postgresql": Words(
        ko="패턴의 앞부분을 고정하거나 pg_trgm의 GIN 인덱스를 쓰세요.",
        en="Anchor the pattern at its start, or use a GIN index with pg_trgm.",
    ),
    "mysql": Words(
        ko="패턴의 앞부분을 고정하거나 FULLTEXT 인덱스와 MATCH를 쓰세요.",
        en="Anchor the pattern at its start, or use a FULLTEXT index with MATCH.",
    ),
}


def keys_to_build(verdict: Verdict) -> tuple[Key, ...]:
    if isinstance(verdict, Defeated):
        return (verdict.instead,) if verdict.instead else ()
    return () if verdict.unusable_twin else verdict.keys


def what_is_read(reading: Reading, language: Language) -> str:
    table = reading.table.shape.name
    if not reading.is_planned:
        return _UNPLANNED.say(language, table=table, rows=reading.table.rows)
    text = _READS.say(language, table=table, rows=reading.rows_read)
    text += _BY_INDEX.say(language, index=reading.index) if reading.index else ""
    if reading.rows_needed is not None and reading.rows_needed < reading.rows_read * 0.9:
        text += _TO_KEEP.say(language, rows=reading.rows_needed)
    return text + "."


def index_finding(
    server: str,
    engine: Engine,
    table: KnownTable,
    verdict: Verdict,
    severity: Severity,
    evidence: Sequence[str],
    language: Language,
) -> Finding:
    shape, keys, evidence = table.shape, keys_to_build(verdict), list(evidence)
    if isinstance(verdict, Missing):
        listed = ", ".join(mask_sql(key.expression, engine) or key.column for key in verdict.keys)
        kind, summary, step = "missing_index", _MISSING.fill(table=shape.name, keys=listed), _CREATE
        if verdict.partly_served_by:
            evidence.append(_PARTLY.say(language, index=verdict.partly_served_by.name))
        if verdict.unusable_twin:
            step = _MEND[engine].fill(index=verdict.unusable_twin.name)
        elif verdict.rewrite and verdict.rewrite.wrap:
            why, how = _why_and_how(table, verdict.rewrite.column, verdict.rewrite.wrap, engine)
            step = _REWRITE_TOO.fill(why=why, how=how)
    else:
        why, how = _why_and_how(table, verdict.column, verdict.wrap, engine)
        kind, listed = "index_defeated", verdict.column
        summary = _DEFEATED.fill(table=shape.name, index=verdict.index.name, why=why)
        step = _CREATE if verdict.wrap.kind == "pattern" else _OR_INDEX.fill(how=how) if keys else how
    return Finding(
        server=server,
        kind=kind,
        severity=severity,
        culprit=f"{shape.name}({listed})",
        summary=summary.say(language),
        evidence=evidence,
        next_step=step.say(language),
        command=create_index(shape, keys, engine, [each for each, _ in table.partitions]) if keys else None,
        risk=BUILD_RISK[engine].say(language) if keys else None,
    )


def _why_and_how(table: KnownTable, column: str, wrap: Wrap, engine: Engine) -> tuple[Words, Words]:
    column_type = table.shape.columns[column]
    if wrap.kind == "wildcard":
        how = _ANCHOR[engine]
    elif wrap.kind == "number":
        how = _QUOTE if engine == "mysql" else _SAME_TYPE
    elif wrap.kind != "arithmetic" and column_type.startswith(("date", "timestamp")):
        how = _AS_RANGE
    elif wrap.name in ("lower", "upper") and engine == "mysql":
        how = _CASELESS
    else:
        how = _SAME_TYPE if wrap.kind == "cast" else _BARE
    values = {"column": column, "type": column_type, "expression": mask_sql(wrap.expression, engine)}
    return _WHY[wrap.kind].fill(**values), how.fill(**values)
