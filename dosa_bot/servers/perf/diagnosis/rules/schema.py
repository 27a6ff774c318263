"""id_exhaustion, no_primary_key, invalid_index, redundant_index and unused_index."""

import re
from collections import defaultdict
from collections.abc import Iterator

from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.catalogue import Index
from dosa_bot.servers.perf.diagnosis.causes import Cause, first_few, others
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.servers.perf.quoting import identifier
from dosa_bot.units import duration, size

_CRITICAL_PERCENT = 95
_EXHAUSTED = Words(
    ko="{column} 컬럼이 값 범위의 {percent:.1f}%를 썼습니다. 다 쓰면 INSERT가 실패합니다.",
    en="{column} has used {percent:.1f}% of its range. At the end, inserts fail.",
)
_USED = Words(
    ko="{type} 컬럼, {ceiling:,.0f} 중 {used:,.0f}까지 사용",
    en="A column of type {type}, at {used:,.0f} of {ceiling:,.0f}",
)
_WIDEN = Words(
    ko="이 컬럼과 그 시퀀스, 그리고 이를 참조하는 컬럼을 bigint로 넓힐 계획을 세우세요.",
    en="Plan to widen it to bigint, with its sequence and the columns that refer to it.",
)
_REWRITES = Words(
    ko="타입 변경은 테이블을 다시 쓰며 그동안 쓰기를 막습니다. 큰 테이블은 새 컬럼을 채워 교체하세요.",
    en="Changing the type rewrites the table and blocks writes. For a large one, backfill a new column and swap.",
)
_KEYLESS = Words(
    ko="{table}에는 행을 식별하는 키가 없습니다.", en="{table} has no key that identifies a row."
)
_KEYLESS_WHY = Words(
    ko="기본 키도, NOT NULL 컬럼의 유니크 인덱스도 없어 행 기반 복제가 느려지거나 실패합니다.",
    en="With no primary key and no unique index on NOT NULL columns, row-based replication is slow or fails.",
)
_ADD_KEY = Words(ko="기본 키를 추가하세요.", en="Add a primary key.")
_REVIEW_FIRST = Words(
    ko="테이블을 다시 쓰거나 잠글 수 있으니 실행하기 전에 Dosa에게 DDL 검토를 요청하세요.",
    en="That can rewrite or lock the table, so have Dosa review the DDL first.",
)
_INVALID = Words(
    ko="{table}의 {index} 인덱스가 INVALID 상태라 조회에 쓰이지 않습니다.",
    en="Index {index} on {table} is invalid, so no query uses it.",
)
_LEFT_BY = Words(
    ko="실패하거나 취소된 CONCURRENTLY 생성이 남긴 것입니다.",
    en="A concurrent build that failed or was cancelled left it.",
)
_REBUILD = Words(ko="다시 만들거나, 필요 없으면 지우세요.", en="Rebuild it, or drop it if it is not needed.")
_REBUILD_RISK = Words(
    ko="쓰기를 막지 않지만 I/O가 늘어납니다. 유니크 인덱스는 중복 값이 남아 있으면 또 실패합니다.",
    en="It blocks no writes, but adds I/O. A unique index fails again while duplicates remain.",
)
_REDUNDANT = Words(
    ko="{table}의 {index} 인덱스는 {other} 인덱스와 겹쳐서 쓰기만 느리게 합니다.",
    en="Index {index} on {table} is covered by {other}, and only slows writes.",
)
_SAME_KEYS = Words(
    ko="{other} 인덱스가 같은 컬럼으로 시작합니다.", en="{other} starts with the same columns."
)
_UNUSED = Words(
    ko="{table}의 {index} 인덱스는 읽힌 적이 없습니다.", en="Index {index} on {table} has not been read."
)
_COUNTED = Words(
    ko="이 서버의 통계가 쌓인 {age} 동안 스캔 0회",
    en="No scans in the {age} that this server's statistics cover",
)
_NOR_ON_READERS = Words(
    ko="리더({readers})에서도 각자의 통계가 쌓인 동안 0회",
    en="Nor on {readers}, for as long as each has counted",
)
_DROP_LEFTOVER = Words(
    ko="REINDEX가 남긴 사본입니다. 원래 인덱스는 따로 있으니 지우세요.",
    en="It is a copy left by REINDEX, and the index itself is still there. Drop it.",
)
_AWAITS_TRANSACTIONS = Words(
    ko="읽기와 쓰기를 막지 않습니다. 그 테이블을 쓰는 트랜잭션이 끝나기를 기다립니다.",
    en="It blocks neither reads nor writes, and waits for the table's open transactions.",
)
_TAKES = Words(ko="크기 {bytes}", en="It takes {bytes}")
_DROP = Words(ko="필요 없는 것이 맞으면 지우세요.", en="Drop it once you are sure that nothing needs it.")
_HIDE = Words(
    ko="먼저 숨겨 보고, 문제가 없으면 지우세요.", en="Hide it first, and drop it if nothing suffers."
)
_MAY_BE_NEEDED = Words(
    ko="드물게 도는 작업, 인덱스 힌트, Dosa가 모르는 레플리카가 쓰고 있을 수 있습니다.",
    en="A rare job, an index hint or a replica that Dosa does not know may rely on it.",
)


def schema_causes(snapshot: Snapshot) -> Iterator[Cause]:
    yield from _id_exhaustion(snapshot)
    yield from _no_primary_key(snapshot)
    yield from _index_causes(snapshot)


def _id_exhaustion(snapshot: Snapshot) -> Iterator[Cause]:
    shares = [(key.used * 100 / key.ceiling, key) for key in snapshot.catalogue.keys if key.ceiling > 0]
    full = sorted(
        (each for each in shares if each[0] >= snapshot.limits.id_percent), key=lambda each: -each[0]
    )
    if full:
        (percent, key), *rest = full
        yield Cause(
            kind="id_exhaustion",
            severity="critical" if percent >= _CRITICAL_PERCENT else "warning",
            culprit=f"{key.label}.{key.column}",
            summary=_EXHAUSTED.fill(column=f"{key.label}.{key.column}", percent=min(percent, 100)),
            evidence=[
                _USED.fill(type=key.type, used=key.used, ceiling=key.ceiling),
                *others([f"{each.label}.{each.column}" for _, each in rest]),
            ],
            next_step=_WIDEN,
            risk=_REWRITES,
        )


def _no_primary_key(snapshot: Snapshot) -> Iterator[Cause]:
    if snapshot.catalogue.keyless:
        table, *rest = sorted(snapshot.catalogue.keyless, key=lambda each: -each.live_rows)
        yield Cause(
            kind="no_primary_key",
            severity="info",
            culprit=table.label,
            summary=_KEYLESS.fill(table=table.label),
            evidence=[_KEYLESS_WHY, *others([each.label for each in rest])],
            next_step=_ADD_KEY,
            risk=_REVIEW_FIRST,
        )


def is_covered_by(index: Index, other: Index) -> bool:
    """Whether `other` can do all that `index` does. Of two equals, only one is redundant."""
    if index is other or index.is_required or not (other.is_valid and other.is_visible):
        return False
    if (index.method, index.condition) != (other.method, other.condition) or index.included not in (
        "",
        other.included,
    ):
        return False
    if index.keys != other.keys:
        return (
            not index.is_unique
            and index.method in ("403", "BTREE")
            and other.keys.startswith(f"{index.keys},")
        )

    def claim(each: Index) -> tuple[bool, bool, bool, int]:
        return each.is_required, each.is_unique, bool(each.included), each.scans

    return (other.is_unique or not index.is_unique) and (*claim(other), index.name) > (
        *claim(index),
        other.name,
    )


def _index_causes(snapshot: Snapshot) -> Iterator[Cause]:
    indexes = sorted(snapshot.catalogue.indexes, key=lambda each: -each.bytes)
    if invalid := [each for each in indexes if not each.is_valid and not each.is_being_built]:
        index = invalid[0]
        is_leftover = re.search(r"_cc(new|old)\d*$", index.name)
        yield Cause(
            kind="invalid_index",
            severity="warning",
            culprit=index.name,
            summary=_INVALID.fill(index=index.name, table=f"{index.schema}.{index.table}"),
            evidence=[_LEFT_BY, *others([each.name for each in invalid[1:]])],
            next_step=_DROP_LEFTOVER if is_leftover else _REBUILD,
            command=f"{'DROP' if is_leftover else 'REINDEX'} INDEX CONCURRENTLY {index.quoted};",
            risk=_AWAITS_TRANSACTIONS if is_leftover else _REBUILD_RISK,
        )

    by_table = defaultdict(list)
    for index in indexes:
        by_table[index.schema, index.table].append(index)
    redundant, unused = [], []
    unread = set(map(id, snapshot.catalogue.unread_indexes))
    for index in (each for each in indexes if each.is_valid and each.is_visible):
        if cover := next(
            (each for each in by_table[index.schema, index.table] if is_covered_by(index, each)), None
        ):
            redundant.append((index, cover))
        elif id(index) in unread:
            unused.append(index)
    # One that is to take over another's work must stay.
    covers = {id(cover) for _, cover in redundant}
    unused = [each for each in unused if id(each) not in covers]
    if redundant:
        index, cover = redundant[0]
        summary = _REDUNDANT.fill(index=index.name, table=f"{index.schema}.{index.table}", other=cover.name)
        yield _needless(
            snapshot,
            "redundant_index",
            [each for each, _ in redundant],
            summary,
            [_SAME_KEYS.fill(other=cover.name)],
        )
    if unused:
        summary = _UNUSED.fill(index=unused[0].name, table=f"{unused[0].schema}.{unused[0].table}")
        counted = [_COUNTED.fill(age=duration(snapshot.usage_seconds))]
        if readers := [*snapshot.server.readers]:
            counted.append(_NOR_ON_READERS.fill(readers=first_few(readers)))
        yield _needless(snapshot, "unused_index", unused, summary, counted)


def _needless(snapshot: Snapshot, kind: str, indexes: list[Index], summary: Words, why: list[Words]) -> Cause:
    index = indexes[0]
    if snapshot.engine == "postgresql":
        command = f"DROP INDEX CONCURRENTLY {index.quoted};"
    else:
        schema, table, name = (identifier(each, "mysql") for each in (index.schema, index.table, index.name))
        hidden = "IGNORED" if snapshot.activity.release.flavor == "mariadb" else "INVISIBLE"
        command = f"ALTER TABLE {schema}.{table} ALTER INDEX {name} {hidden};"
    return Cause(
        kind=kind,
        severity="info",
        culprit=index.name,
        summary=summary,
        evidence=[
            *why,
            *[_TAKES.fill(bytes=size(index.bytes))] * bool(index.bytes),
            *others([each.name for each in indexes[1:]]),
        ],
        next_step=_DROP if snapshot.engine == "postgresql" else _HIDE,
        command=command,
        risk=_MAY_BE_NEEDED,
    )
