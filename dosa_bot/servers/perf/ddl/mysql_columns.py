"""ALTER TABLE's column changes on InnoDB: instant, in place, or by a copy."""

import re
from dataclasses import dataclass, replace

from dosa_bot.language import Words
from dosa_bot.servers.perf.connections import Release
from dosa_bot.servers.perf.ddl import changes
from dosa_bot.servers.perf.ddl.changes import Change, Work
from dosa_bot.servers.perf.ddl.mysql_clauses import COPY, IN_CATALOGUE, INSTANT, REBUILD, Clause, Way
from dosa_bot.servers.perf.ddl.mysql_facts import Column, Relation

_SYNONYMS = {
    "integer": "int",
    "bool": "tinyint",
    "boolean": "tinyint",
    "numeric": "decimal",
    "dec": "decimal",
}
_DEFAULT_LENGTHS = {"decimal": "10,0", "char": "1", "binary": "1", "bit": "1"}
_HAS_CHARSET = re.compile("(var)?char|enum|set|.*text")
_VOLATILE = ("UUID", "UUID_SHORT", "RAND", "SYSDATE", "SYS_GUID")
_UNSAFE_DEFAULT = Words(
    ko="바이너리 로그가 켜져 있으면 행마다 달라지는 기본값은 거부됩니다. "
    "컬럼을 먼저 추가하고 SET DEFAULT를 하세요.",
    en="With the binary log on, a default that differs by row is refused. Add the column, then SET DEFAULT.",
)
_IN_FOREIGN_KEY = Words(
    ko="{column} 컬럼이 외래 키 {key}에 쓰입니다. 그 외래 키를 먼저 지우고, 나중에 다시 만드세요.",
    en="{column} is part of the foreign key {key}. Drop that key first, and add it again afterwards.",
)
_DROPS = Words(
    ko="{column} 컬럼의 정의 전체가 바뀌므로, 다시 적지 않은 {attributes} 속성은 사라집니다.",
    en="This replaces the whole definition of {column}, so it loses its {attributes}.",
)
_NULLS = Words(ko="{column} 컬럼에 NULL이 있으면 실패합니다.", en="It fails if {column} holds a NULL.")


@dataclass(slots=True)
class Columns:
    table: Relation
    release: Release
    change: Change

    @property
    def _is_mariadb(self) -> bool:
        return self.release.flavor == "mariadb"

    def _from(self, mysql: tuple[int, ...], mariadb: tuple[int, ...] = (10, 4)) -> bool:
        return self.release.version >= (mariadb if self._is_mariadb else mysql)

    def _reshapes_rows(self, is_allowed: bool) -> Way:
        table = self.table
        is_barred = table.is_compressed or table.has_index("fulltext") or table.is_out_of_versions
        return Way(Work.REWRITE, is_instant=is_allowed and not is_barred)

    def add(self, clause: Clause) -> Way:
        may_exist, name = clause.take("IF NOT EXISTS"), clause.name().lower()
        if name in self.table.columns:
            self.change.failure = self.change.failure if may_exist else changes.HAS_COLUMN.fill(column=name)
            return INSTANT
        is_last = not clause.has("FIRST") and clause.after("AFTER").name().lower() in (
            "",
            *list(self.table.columns)[-1:],
        )
        column = self.table.columns[name] = self._read(clause)
        is_volatile = any(each.kind == "word" and each.text in _VOLATILE for each in clause.tokens)
        if is_volatile and not self._is_mariadb:
            self.change.cautions.append(_UNSAFE_DEFAULT)
        is_computed = not self._is_mariadb and (clause.has("DEFAULT (") or clause.has("CHECK"))
        if column.generated == "STORED" or is_computed or is_volatile:
            return COPY
        if column.generated:
            return INSTANT
        if column.is_auto_increment:
            return Way(Work.REWRITE, blocks_writes=True)
        if clause.has("UNIQUE") or clause.has("KEY"):
            return REBUILD
        return self._reshapes_rows(self._from((8, 0, 12), (10, 3)) if is_last else self._from((8, 0, 29)))

    def drop(self, clause: Clause) -> Way:
        may_lack, name = clause.take("IF EXISTS"), clause.name().lower()
        if (column := self._existing(name, bool(may_lack))) is None:
            return INSTANT
        del self.table.columns[name]
        self._refuse_in_foreign_key(name)
        indexes = self.table.indexes_on(name)
        if column.generated == "VIRTUAL":
            return IN_CATALOGUE if indexes else INSTANT
        self.change.cautions.append(changes.LOSES_DATA.fill(name=f"{self.table.target.name}.{name}"))
        if any(index.name == "PRIMARY" for index in indexes):
            return COPY
        if self._is_mariadb and indexes and self._reshapes_rows(self._from(())).is_instant:
            return IN_CATALOGUE if all(len(index.keys) == 1 for index in indexes) else Way(Work.INDEX)
        return self._reshapes_rows(self._from((8, 0, 29)) and not indexes)

    def rename(self, old: str, new: str) -> Way:
        if old.lower() == new.lower() or self._existing(old.lower()) is None:
            return INSTANT
        self.table.columns = {
            new.lower() if name == old.lower() else name: each for name, each in self.table.columns.items()
        }
        self.change.cautions.append(changes.BREAKS_CLIENTS.fill(name=old))
        is_referenced = not self._is_mariadb and any(
            key["is_incoming"] == "1" and key["column_name"].lower() == old.lower()
            for key in self.table.foreign_keys
        )
        return INSTANT if self._from((8, 0, 28)) and not is_referenced else IN_CATALOGUE

    def modify(self, name: str, clause: Clause) -> list[Way]:
        name = name.lower()
        if (old := self._existing(name)) is None:
            return []
        order = list(self.table.columns)
        before = "" if clause.has("FIRST") else clause.after("AFTER").name().lower() or None
        new = self.table.columns[name] = self._read(clause)
        is_key = any(index.name == "PRIMARY" for index in self.table.indexes_on(name))
        new.is_nullable &= not is_key
        self._warn_of_losses(name, old, new)
        ways = [self._retype(name, old, new)]
        if before is not None and before != ["", *order][order.index(name)]:
            ways.append(self._reshapes_rows(self._is_mariadb and self._from(())))
        if new.is_nullable != old.is_nullable or clause.has("PRIMARY"):
            ways.append(REBUILD)
        elif clause.has("UNIQUE"):
            ways.append(Way(Work.INDEX))
        if new.is_auto_increment != old.is_auto_increment:
            ways.append(INSTANT if self._is_mariadb and old.is_auto_increment else COPY)
        if old.generated or new.generated or clause.has("CHECK"):
            self.change.unknowns.append(changes.UNKNOWN_FORM.fill(what=f"MODIFY {name} … AS / CHECK"))
        return ways

    def _existing(self, name: str, may_lack: bool = False) -> Column | None:
        if name not in self.table.columns and self.table.target.key and not may_lack:
            self.change.failure = changes.NO_COLUMN.fill(column=name)
        return self.table.columns.get(name)

    def _refuse_in_foreign_key(self, name: str) -> None:
        if key := self.table.foreign_key_on(name):
            self.change.failure = _IN_FOREIGN_KEY.fill(column=name, key=key)

    def _warn_of_losses(self, name: str, old: Column, new: Column) -> None:
        attributes = {
            "NOT NULL": new.is_nullable and not old.is_nullable,
            "DEFAULT": old.has_default and not new.has_default,
            "AUTO_INCREMENT": old.is_auto_increment and not new.is_auto_increment,
            "COLLATE": bool(old.collation and new.collation == self.table.collation != old.collation),
        }
        if lost := [attribute for attribute, is_lost in attributes.items() if is_lost]:
            self.change.cautions.append(_DROPS.fill(column=name, attributes=", ".join(lost)))
        if old.is_nullable and not new.is_nullable:
            self.change.cautions.append(_NULLS.fill(column=name))

    def _retype(self, name: str, old: Column, new: Column) -> Way:
        (old_base, old_size), (base, size) = _split_type(old.type), _split_type(new.type)
        if base != old_base:
            self._refuse_in_foreign_key(name)
            return COPY
        if old.collation and (new.charset != old.charset or new.collation not in ("", old.collation)):
            return self._recollate(name, old, new) if size == old_size else COPY
        if size == old_size:
            return INSTANT
        if base in ("enum", "set"):
            counts = [each.count("','") + 1 for each in (old_size, size)]
            widths = {count > 255 if base == "enum" else min((count + 7) // 8, 5) for count in counts}
            return INSTANT if size.startswith(f"{old_size},") and len(widths) == 1 else COPY
        if base in ("varchar", "varbinary") and size.isdecimal() and int(size) > int(old_size):
            # A length over 255 bytes takes a second byte in every row.
            was, becomes = int(old_size) * old.character_bytes, int(size) * old.character_bytes
            if self._is_mariadb:
                return INSTANT if was < 128 or (was > 255) == (becomes > 255) else COPY
            return IN_CATALOGUE if (was > 255) == (becomes > 255) else COPY
        return COPY

    def _recollate(self, name: str, old: Column, new: Column) -> Way:
        if new.charset != old.charset:
            if (old.charset, new.charset) == ("utf8mb3", "utf8mb4"):  # Sometimes in place
                self.change.unknowns.append(changes.UNKNOWN_FORM.fill(what="utf8mb3 → utf8mb4"))
            return COPY
        if self.table.indexes_on(name):
            is_key = any(index.name == "PRIMARY" for index in self.table.indexes_on(name))
            return Way(Work.INDEX) if self._is_mariadb and not is_key else COPY
        return INSTANT if self._is_mariadb else IN_CATALOGUE

    def _read(self, clause: Clause) -> Column:
        base = clause.name().lower()
        clause.take("PRECISION")
        size = "".join(each.text for each in clause.bracketed().tokens) if clause.words[:1] == ["("] else ""
        column = Column(
            _SYNONYMS.get(base, base) + f"({size})" * bool(size) + " unsigned" * clause.has("UNSIGNED"),
            is_nullable=not (clause.has("NOT NULL") or clause.has("PRIMARY")),
            has_default=clause.has("DEFAULT"),
            is_auto_increment=clause.has("AUTO_INCREMENT") or base == "serial",
        )
        if clause.has("AS"):
            column.generated = "STORED" if clause.has("STORED") or clause.has("PERSISTENT") else "VIRTUAL"
        if not _HAS_CHARSET.match(base):
            return column
        charset = clause.after("CHARACTER SET", "CHARSET").name().lower()
        collation = clause.after("COLLATE").name().lower() or ("" if charset else self.table.collation)
        collation, charset = (re.sub(r"^utf8(?!mb)", "utf8mb3", each) for each in (collation, charset))
        return replace(column, collation=collation, charset=charset or collation.partition("_")[0])


def _split_type(text: str) -> tuple[str, str]:
    """The type without its size, and its size as it affects storage."""
    found = re.fullmatch(r"(?s)(\w*)(?:\((.*)\))?(.*)", text)
    assert found
    base, size = found[1], found[2] or _DEFAULT_LENGTHS.get(found[1], "")
    if base.endswith("int") or (base.startswith(("time", "date")) and size == "0"):
        size = ""
    return base + found[3], f"{size},0" if base == "decimal" and "," not in size else size
