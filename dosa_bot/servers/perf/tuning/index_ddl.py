"""The CREATE INDEX that lets reads and writes go on, and what can still go wrong with it."""

import itertools
import re
import zlib
from collections.abc import Sequence

from dosa_bot.inventory import Engine
from dosa_bot.language import Words
from dosa_bot.servers.perf.quoting import identifier, literal
from dosa_bot.servers.perf.tuning.indexing import Key, TableShape

_MAX_NAME_BYTES = 63
_MAX_LISTED_PARTITIONS = 12
# InnoDB's keys hold 3,072 bytes, and a character may take four.
_LONGEST_KEY_PART = 255
_PREFIX = 191

BUILD_RISK: dict[Engine, Words] = {
    "postgresql": Words(
        ko="읽기와 쓰기를 막지 않지만 테이블을 두 번 읽고, 열린 트랜잭션이 끝나기를 기다립니다. "
        "트랜잭션 밖에서 실행하고, 실패하면 남은 INVALID 인덱스를 지우세요. 쓰기는 조금 느려집니다.",
        en="It blocks neither reads nor writes, but reads the table twice and waits for open transactions. "
        "Run it outside a transaction, and drop the invalid index if it fails. Writes get a little slower.",
    ),
    "mysql": Words(
        ko="만드는 동안 읽기와 쓰기는 계속되지만 시작과 끝에 메타데이터 락이 필요합니다. "
        "lock_wait_timeout을 짧게 두세요. 레플리카는 그만큼 지연되고, 쓰기는 조금 느려집니다.",
        en="Reads and writes go on, but it needs a metadata lock at its start and end, so set a short "
        "lock_wait_timeout. Replicas lag while they build it. Each index slows writes a little.",
    ),
}


def create_index(
    table: TableShape, keys: Sequence[Key], engine: Engine, partitions: Sequence[TableShape] = ()
) -> str:
    """PostgreSQL cannot build a partitioned table's index concurrently, so pass its `partitions`."""
    name, target = identifier(index_name(table, keys), engine), qualified(table, engine)
    listed = key_list(table, keys, engine)
    if engine == "mysql":
        return f"CREATE INDEX {name} ON {target} ({listed}) ALGORITHM=INPLACE LOCK=NONE;"
    if not partitions:
        return f"CREATE INDEX CONCURRENTLY {name} ON {target} ({listed});"
    # The parent's index then adopts those of its partitions, and builds nothing.
    wanted = tuple(key.expression or key.column for key in keys)
    lacking = [
        each
        for each in partitions
        if not any(i.keys == wanted and i.is_usable and not i.is_partial for i in each.indexes)
    ]
    if len(lacking) == len(partitions) > _MAX_LISTED_PARTITIONS:
        build = f"'CREATE INDEX CONCURRENTLY ON ' || relid || {literal(f' ({listed})', engine)}"
        steps = [f"SELECT {build} FROM pg_partition_tree({literal(target, engine)}) WHERE isleaf \\gexec"]
    else:
        steps = [create_index(partition, keys, engine) for partition in lacking]
    return "\n".join([*steps, f"CREATE INDEX {name} ON {target} ({listed});"])


def qualified(table: TableShape, engine: Engine) -> str:
    return ".".join(identifier(part, engine) for part in (table.schema, table.name) if part)


def key_list(table: TableShape, keys: Sequence[Key], engine: Engine) -> str:
    def written(key: Key) -> str:
        text = f"({key.expression})" if key.expression else identifier(key.column, engine)
        column_type = table.columns.get(key.column, "").lower()
        if engine == "mysql" and _needs_prefix(column_type):
            text += f"({_PREFIX})"
        if key.is_for_like:
            text += " bpchar_pattern_ops" if column_type.startswith("character(") else " text_pattern_ops"
        return text + " DESC" * key.is_descending

    return ", ".join(map(written, keys))


def _needs_prefix(column_type: str) -> bool:
    length = re.match(r"var(?:char|binary)\((\d+)", column_type)
    return int(length[1]) > _LONGEST_KEY_PART if length else bool(re.match(r"\w*(text|blob)", column_type))


def index_name(table: TableShape, keys: Sequence[Key]) -> str:
    stem = re.sub(r"\W+", "_", "_".join([table.name, *(key.column for key in keys)]))
    if len(stem.encode()) > _MAX_NAME_BYTES - 6:  # Cut alone, two partitions' names could come out alike.
        start = stem.encode()[: _MAX_NAME_BYTES - 15].decode(errors="ignore")
        stem = f"{start}_{zlib.crc32(stem.encode()):08x}"
    taken = {index.name.lower() for index in table.indexes}
    names = (f"{stem}_idx{number or ''}" for number in itertools.count())
    return next(name for name in names if name.lower() not in taken)
