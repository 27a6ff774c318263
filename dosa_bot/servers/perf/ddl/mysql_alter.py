"""ALTER TABLE on InnoDB: the ways that its actions allow, and the one that the server would take."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dosa_bot.language import Words
from dosa_bot.servers.perf.connections import Release
from dosa_bot.servers.perf.ddl import changes
from dosa_bot.servers.perf.ddl.changes import Blocks, Change, Hold, Work
from dosa_bot.servers.perf.ddl.mysql_clauses import COPY, IN_CATALOGUE, INSTANT, REBUILD, Clause, Way
from dosa_bot.servers.perf.ddl.mysql_columns import Columns
from dosa_bot.servers.perf.ddl.mysql_facts import Relation
from dosa_bot.servers.perf.tuning.indexing import Index

_KEYS = ("PRIMARY KEY", "UNIQUE", "FULLTEXT", "SPATIAL", "INDEX", "KEY", "FOREIGN KEY", "CHECK")
_ALGORITHMS = ("INSTANT", "NOCOPY", "INPLACE", "COPY")
_LOCKS = ("NONE", "SHARED", "EXCLUSIVE")
_OPTIONS = ("ENGINE", "ROW_FORMAT", "KEY_BLOCK_SIZE", "AUTO_INCREMENT", "COMMENT", "STATS_PERSISTENT",
            "STATS_AUTO_RECALC", "STATS_SAMPLE_PAGES", "CHARACTER SET", "CHARSET", "COLLATE")  # fmt: skip
_TOO_STRICT = Words(
    ko="이 변경에는 {asked} 대신 {needed} 옵션이 필요합니다.",
    en="It cannot be done with {asked}: it needs {needed}.",
)
_ONLINE_TOOL = Words(
    ko="gh-ost나 pt-online-schema-change를 쓰면 쓰기를 막지 않고 복사합니다.",
    en="gh-ost or pt-online-schema-change makes the copy without blocking writes.",
)
_UNCHECKED_KEY = Words(
    ko="고아 행이 없음을 직접 확인했다면, foreign_key_checks = 0에서는 복사 없이 추가됩니다.",
    en="Once you have checked for orphan rows yourself, foreign_key_checks = 0 adds it without a copy.",
)
_IN_TWO = Words(
    ko="컬럼 변경만 따로 실행하면 그 부분은 즉시 끝나고 테이블을 다시 쓰지 않습니다.",
    en="Run the column changes on their own: they are then instant, and the table is not rebuilt.",
)
_AT_WORST = Words(
    ko="최악의 경우입니다. 컬럼의 길이와 인덱스에 따라 복사 없이 끝날 수도 있으니 ALGORITHM=INPLACE로 "
    "먼저 시도하세요.",
    en="That is the worst case. Depending on lengths and indexes it may need no copy: "
    "try ALGORITHM=INPLACE first.",
)
_MAY_BE_ONLINE = Words(
    ko="MariaDB 11.2부터는 복사 중에도 대개 쓰기를 허용합니다. LOCK=NONE을 붙여 확인하세요.",
    en="From 11.2 MariaDB can usually allow writes during a copy: add LOCK=NONE to be sure.",
)


@dataclass(slots=True)
class Alteration:
    table: Relation
    release: Release
    change: Change
    checks_foreign_keys: bool
    lock_other: Callable[[Clause], None]  # Takes a clause that starts with a table's name
    forget_foreign_key: Callable[[str], None]
    ways: list[Way] = field(default_factory=list)
    asked: dict[str, str] = field(default_factory=dict)  # Its own ALGORITHM and LOCK
    is_pinnable: bool = True
    _key_steps: set[str] = field(default_factory=set)

    @property
    def _is_mariadb(self) -> bool:
        return self.release.flavor == "mariadb"

    def read(self, clause: Clause) -> None:
        columns, text = Columns(self.table, self.release, self.change), " ".join(clause.words[:2])
        if clause.has("PARTITION") or clause.has("PARTITIONING"):
            self._partitions(clause)
        elif option := clause.take("ALGORITHM", "LOCK"):
            clause.take("=")
            self.asked[option] = clause.name().upper()
        elif clause.take("ADD"):
            self._add(clause, columns)
        elif clause.take("DROP"):
            self._drop(clause, columns)
        elif verb := clause.take("MODIFY", "CHANGE"):
            clause.take("COLUMN")
            clause.take("IF EXISTS")
            name = clause.name()
            new_name = clause.name() if verb == "CHANGE" else name
            self.ways += [*columns.modify(name, clause), columns.rename(name, new_name)]
        elif clause.take("RENAME COLUMN"):
            self.ways.append(columns.rename(clause.name(), clause.after("TO").name()))
        elif clause.take("RENAME INDEX", "RENAME KEY", "ALTER INDEX"):
            self.ways.append(INSTANT if self._is_mariadb else IN_CATALOGUE)
        elif clause.take("RENAME"):
            self.change.cautions.append(changes.BREAKS_CLIENTS.fill(name=self.table.target.name))
            self.ways.append(INSTANT)
        elif clause.words[0] == "ALTER" and (clause.has("DEFAULT") or clause.has("SET")):
            self.ways.append(INSTANT)
        elif clause.take("FORCE"):
            self.ways.append(REBUILD)
        elif clause.take("CONVERT TO"):
            self._convert(clause)
        elif not self._options(clause):
            self._does_not_know(text)

    def _does_not_know(self, what: str) -> None:
        self.change.unknowns.append(changes.UNKNOWN_FORM.fill(what=f"ALTER TABLE … {what}".strip()))

    def _add(self, clause: Clause, columns: Columns) -> None:
        name = ""
        if clause.take("CONSTRAINT") and not any(
            " ".join(clause.words).startswith(f"{each} ") for each in _KEYS
        ):
            name = clause.name()
        if kind := clause.take(*_KEYS):
            self.add_key(kind, name, clause)
            return
        clause.take("COLUMN")
        self.ways += map(columns.add, clause.bracketed().split() if clause.words[:1] == ["("] else [clause])

    def add_key(self, kind: str, name: str, clause: Clause) -> None:
        if kind == "CHECK":
            self.ways.append(INSTANT if clause.has("NOT ENFORCED") else COPY)
            return
        clause.take("INDEX", "KEY")
        name = name if clause.words[:1] in (["("], ["USING"]) else clause.name()
        keys = tuple(each.name().lower() for each in clause.bracketed().split())
        twins = [
            index.name
            for index in self.table.indexes
            if index.method == "btree" and tuple(map(str.lower, index.keys[: len(keys)])) == keys
        ]
        method = kind.lower() if kind in ("FULLTEXT", "SPATIAL") else "btree"
        if kind == "FOREIGN KEY":
            self.lock_other(clause.after("REFERENCES"))
            self.change.safer += [_UNCHECKED_KEY] * self.checks_foreign_keys
            unchecked = Way(Work.INDEX) if not twins else INSTANT if self._is_mariadb else IN_CATALOGUE
            self.ways.append(COPY if self.checks_foreign_keys else unchecked)
        elif kind == "PRIMARY KEY":
            self._key_steps.add("add")
            self.ways.append(REBUILD)
        elif method != "btree":
            is_first = kind == "FULLTEXT" and not self.table.has_index("fulltext")
            self.ways.append(Way(Work.REWRITE if is_first else Work.INDEX, blocks_writes=True))
        else:
            if kind != "UNIQUE":
                self.change.cautions += [changes.DUPLICATE_INDEX.fill(index=each) for each in twins[:1]]
            self.ways.append(Way(Work.INDEX))
        self.table.indexes.append(Index("PRIMARY" if kind == "PRIMARY KEY" else name, keys, method=method))

    def _drop(self, clause: Clause, columns: Columns) -> None:
        if clause.take("PRIMARY KEY"):
            self.drop_index("PRIMARY")
        elif clause.take("INDEX", "KEY"):
            clause.take("IF EXISTS")
            self.drop_index(clause.name())
        elif clause.take("FOREIGN KEY"):
            clause.take("IF EXISTS")
            self.forget_foreign_key(clause.name())
            self.ways.append(INSTANT if self._is_mariadb else IN_CATALOGUE)
        elif clause.take("CHECK"):
            self.ways.append(INSTANT)
        elif clause.take("CONSTRAINT"):
            name = clause.name()
            is_key = name in [each.name for each in self.table.indexes] + [
                each["constraint_name"] for each in self.table.foreign_keys
            ]
            self.forget_foreign_key(name)
            self.ways.append(IN_CATALOGUE if is_key else INSTANT)
        else:
            clause.take("COLUMN")
            self.ways.append(columns.drop(clause))

    def drop_index(self, name: str) -> None:
        self.table.indexes = [each for each in self.table.indexes if each.name.lower() != name.lower()]
        if name.upper() == "PRIMARY":
            self._key_steps.add("drop")
        else:
            self.change.cautions.append(changes.LOSES_INDEX.fill(index=name))
            self.ways.append(IN_CATALOGUE)

    def _convert(self, clause: Clause) -> None:
        charset = clause.after("CHARACTER SET", "CHARSET").name().lower()
        # Within a family it depends on each column's length and indexes.
        if all(each.charset[:4] in ("", charset[:4]) for each in self.table.columns.values()):
            self.change.cautions.append(_AT_WORST)
        self.ways.append(COPY)

    def _options(self, clause: Clause) -> bool:
        while clause.tokens:
            clause.take("DEFAULT")
            if not (option := clause.take(*_OPTIONS)):
                return False
            clause.take("=")
            value = clause.name().lower()
            if option == "ENGINE" and value != "innodb":
                self.ways.append(COPY)
            elif option in ("ENGINE", "ROW_FORMAT", "KEY_BLOCK_SIZE"):
                self.ways.append(REBUILD)
            else:
                self.ways.append(INSTANT if self._is_mariadb else IN_CATALOGUE)
        return True

    def _partitions(self, clause: Clause) -> None:
        self.is_pinnable = False
        if clause.take("DROP PARTITION", "TRUNCATE PARTITION"):
            self.change.cautions.append(changes.LOSES_DATA.fill(name=f"PARTITION {clause.name()}"))
            self.ways.append(IN_CATALOGUE)
        elif clause.take("ADD PARTITION") and any(each.text == "VALUES" for each in clause.tokens):
            self.ways.append(IN_CATALOGUE)
        elif clause.take("PARTITION BY", "REMOVE PARTITIONING"):
            self.ways.append(COPY)
        else:
            self._does_not_know("PARTITION")

    def settle(self) -> None:
        """The server takes the cheapest algorithm that every action allows."""
        change, table = self.change, self.table
        ways = self.ways + [COPY] * (self._key_steps == {"drop"})
        if table.engine != "InnoDB":
            change.unknowns.append(changes.UNKNOWN_FORM.fill(what=f"ENGINE={table.engine or 'VIEW'}"))
            return
        asked_algorithm, asked_lock = self.asked.get("ALGORITHM"), self.asked.get("LOCK")
        slower = [way for way in ways if not way.is_instant]
        # MariaDB still does its instant actions instantly beside others. MySQL does all in one way.
        counted = (
            slower if self._is_mariadb and all(way.in_place is Work.CATALOGUE for way in slower) else ways
        )
        work = max((way.in_place or Work.CATALOGUE for way in counted), default=Work.CATALOGUE)
        fulltext = sum(index.method == "fulltext" for index in table.indexes)
        is_copy = any(way.in_place is None for way in ways)
        is_copy |= (
            work == Work.REWRITE
            and fulltext > self._is_mariadb
            and not any(way.blocks_writes for way in ways)
        )
        is_shared = any(way.blocks_writes for way in ways)
        is_shared |= work == Work.REWRITE and bool(fulltext or table.has_index("spatial"))

        if not slower and (self._is_mariadb or asked_algorithm != "INPLACE"):
            algorithm, lock, work = "INSTANT", "NONE", Work.CATALOGUE
        else:
            algorithm, lock = (
                ("COPY", "SHARED") if is_copy else ("INPLACE", "SHARED" if is_shared else "NONE")
            )
        if asked_algorithm == "COPY":
            algorithm, lock = "COPY", "SHARED"
        if algorithm == "COPY":
            work = Work.REWRITE
            if self._is_mariadb and self.release.version >= (11, 2):
                change.cautions.append(_MAY_BE_ONLINE)
        least = "NOCOPY" if algorithm == "INPLACE" and work < Work.REWRITE else algorithm
        for option, scale, needed in (("ALGORITHM", _ALGORITHMS, least), ("LOCK", _LOCKS, lock)):
            if (asked := self.asked.get(option)) in scale and scale.index(asked) < scale.index(needed):
                change.failure = _TOO_STRICT.fill(
                    asked=f"{option}={asked}",
                    needed=f"{option}={algorithm if option == 'ALGORITHM' else lock}",
                )
        if asked_lock in _LOCKS and not change.failure:
            lock = asked_lock
        change.algorithm, change.work = algorithm, work
        change.holds.insert(0, Hold(table.target, lock, Blocks(_LOCKS.index(lock))))
        if lock != "NONE" and work == Work.REWRITE:
            change.safer.append(_ONLINE_TOOL)
        elif work == Work.REWRITE and slower and all(way.in_place != Work.REWRITE for way in slower):
            change.safer.append(_IN_TWO)
