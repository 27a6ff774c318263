"""Reviews a MySQL or MariaDB migration, statement by statement."""

import asyncio
import re
from collections.abc import Iterator

from dosa_bot.language import Words
from dosa_bot.servers.perf.connections import Database, Release
from dosa_bot.servers.perf.ddl import changes
from dosa_bot.servers.perf.ddl.changes import Blocks, Change, Hold, Target
from dosa_bot.servers.perf.ddl.mysql_alter import Alteration
from dosa_bot.servers.perf.ddl.mysql_clauses import REBUILD, Clause
from dosa_bot.servers.perf.ddl.mysql_facts import Name, Relation, fetch_relations
from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.guard.mysql_routines import between_semicolons
from dosa_bot.servers.perf.guard.mysql_tokens import Token, keyword, tokenize, without_comments

_SET_TIMEOUT = "SET SESSION lock_wait_timeout = 2;\n"
# What mysqldump wraps in a version comment is code.
_VERSIONED = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*`)|/\*M?!\d*(.*?)\*/""", re.DOTALL)
_CREATE_INDEX = ("INDEX", "UNIQUE INDEX", "FULLTEXT INDEX", "SPATIAL INDEX")
_PINNED = Words(
    ko="알고리즘을 명시하면, 서버는 더 무거운 방법으로 넘어가는 대신 오류를 냅니다.",
    en="With its algorithm named, the server fails rather than fall back to a heavier one.",
)


async def review_migration(database: Database, sql: str) -> list[Change]:
    text, statements = await asyncio.to_thread(_split, sql)
    release = await database.release()
    # A first pass, with no tables, finds which ones the statements name.
    names = _Migration(release, database.name, {})
    await asyncio.to_thread(names.review, text, statements)
    relations = await fetch_relations(database, [name for name in names.wanted if name[0]])
    return await asyncio.to_thread(_Migration(release, database.name, relations).review, text, statements)


def _split(sql: str) -> tuple[str, list[list[Token]]]:
    if re.search(r"(?im)^\s*DELIMITER\s", sql):
        raise refusals.Unreadable(
            problem="leave out DELIMITER and the routines or triggers that it encloses."
        )
    text = without_comments(_VERSIONED.sub(lambda found: found[1] or found[2], sql))
    statements = [tokens for tokens in between_semicolons(tokenize(text)) if tokens]
    changes.check_count(len(statements))
    return text, statements


class _Migration:
    def __init__(self, release: Release, home: str | None, relations: dict[Name, Relation]) -> None:
        self._release = release
        self._home = home
        self._relations = relations
        self._checks_foreign_keys = True
        self._has_lock_timeout = False
        self.wanted: dict[Name, None] = {}

    def review(self, text: str, statements: list[list[Token]]) -> list[Change]:
        found = []
        for tokens in statements:
            if not self._steers_session(Clause(tokens)):
                change = Change(
                    text[tokens[0].start : tokens[-1].end], has_lock_timeout=self._has_lock_timeout
                )
                self._judge(Clause(tokens), change)
                if change.holds and not (change.command or self._has_lock_timeout):
                    change.command = f"{_SET_TIMEOUT}{change.sql};"
                found.append(change)
        return found

    def _steers_session(self, clause: Clause) -> bool:
        if clause.take("USE"):
            self._home = clause.name()
        elif clause.take("SET"):
            text = "".join(token.text for token in clause.tokens).upper()
            for is_off in re.findall(
                r"(?:^|,|SESSION\.?|LOCAL\.?|@@)FOREIGN_KEY_CHECKS:?=(0|OFF|FALSE|)", text
            ):
                self._checks_foreign_keys = not is_off
            self._has_lock_timeout |= bool(re.search(r"(?<!INNODB_)LOCK_WAIT_TIMEOUT:?=\d{1,2}(?!\d)", text))
        else:
            return bool(clause.take("BEGIN", "START TRANSACTION", "COMMIT", "ROLLBACK"))
        return True

    def _find(self, clause: Clause, change: Change) -> Relation | None:
        name = clause.table(self._home)
        self.wanted[name] = None
        if name not in self._relations:
            change.unknowns.append(changes.NO_TABLE.fill(name=".".join(filter(None, name))))
        return self._relations.get(name)

    def _lock(self, clause: Clause, change: Change, lock: str = "EXCLUSIVE") -> Relation | None:
        if table := self._find(clause, change):
            change.holds.append(
                Hold(table.target, lock, Blocks.EVERYTHING if lock == "EXCLUSIVE" else Blocks.NOTHING)
            )
        return table

    def _judge(self, clause: Clause, change: Change) -> None:
        what = " ".join(clause.words[:2])
        if clause.take("ALTER TABLE", "ALTER ONLINE TABLE"):
            clause.take("IF EXISTS")
            self._alter_table(clause, change)
        elif kind := clause.take(*(f"CREATE {each}" for each in _CREATE_INDEX), "DROP INDEX"):
            self._index(kind, clause, change)
        elif clause.take("OPTIMIZE TABLE"):
            for alteration in filter(None, (self._alteration(each, change) for each in clause.split())):
                alteration.ways.append(REBUILD)
                alteration.settle()
        elif clause.take("DROP TABLE", "TRUNCATE TABLE", "TRUNCATE"):
            clause.take("IF EXISTS")
            for table in filter(None, [self._lock(each, change) for each in clause.split()]):
                change.cautions.append(changes.LOSES_DATA.fill(name=table.target.name))
        elif clause.take("RENAME TABLE"):
            self._rename(clause, change)
        elif clause.take("CREATE TABLE") and "SELECT" not in map(keyword, clause.tokens):
            clause.take("IF NOT EXISTS")
            name = clause.table(self._home)
            self.wanted[name] = None
            self._relations.setdefault(name, Relation(Target("", name[1], 0, 0)))
            for part in _references(clause.bracketed()):
                self._lock(part, change, "NONE")
        elif clause.take("SELECT", "WITH", "INSERT", "REPLACE", "UPDATE", "DELETE"):
            change.unknowns.append(changes.NOT_DDL)
        elif not clause.take("CREATE DATABASE", "CREATE SCHEMA", "CREATE USER", "CREATE VIEW", "GRANT"):
            change.unknowns.append(changes.UNKNOWN_FORM.fill(what=what))

    def _alteration(self, clause: Clause, change: Change) -> Alteration | None:
        def lock_other(named: Clause) -> None:
            self._lock(named, change, "NONE")

        if not (table := self._find(clause, change)):
            return None
        return Alteration(
            table, self._release, change, self._checks_foreign_keys, lock_other, self._forget_foreign_key
        )

    def _forget_foreign_key(self, name: str) -> None:
        for table in self._relations.values():  # Both its ends know of it.
            table.foreign_keys = [each for each in table.foreign_keys if each["constraint_name"] != name]

    def _alter_table(self, clause: Clause, change: Change) -> None:
        name = Clause(clause.tokens).table(self._home)
        alteration = self._alteration(clause, change)
        for part in _references(clause):
            self.wanted[part.table(self._home)] = None
        if not alteration:
            return
        # A list of partitions has commas too.
        is_of_partitions = clause.words[1:2] == ["PARTITION"]
        for part in [clause] if is_of_partitions else clause.split():
            if (renamed := Clause(part.tokens)).take("RENAME") and not renamed.take("COLUMN", "INDEX", "KEY"):
                renamed.take("TO", "AS")
                self._relations[renamed.table(self._home)] = self._relations.pop(name, alteration.table)
            alteration.read(part)
        self._settle(alteration, ", ")

    def _index(self, kind: str, clause: Clause, change: Change) -> None:
        clause.take("IF NOT EXISTS", "IF EXISTS")
        name, rest = clause.name(), clause.after("ON")
        if alteration := self._alteration(rest, change):
            alteration.asked = {
                each: rest.after(each).name().upper() for each in ("ALGORITHM", "LOCK") if rest.has(each)
            }
            if kind == "DROP INDEX":
                alteration.drop_index(name)
            else:
                alteration.add_key(kind.split()[1], name, rest)
            # MariaDB's DROP INDEX takes neither option.
            alteration.is_pinnable = kind != "DROP INDEX" or self._release.flavor != "mariadb"
            self._settle(alteration, " ")

    def _settle(self, alteration: Alteration, separator: str) -> None:
        alteration.settle()
        change = alteration.change
        if alteration.is_pinnable and not alteration.asked and change.algorithm in ("INSTANT", "INPLACE"):
            lock = "" if change.algorithm == "INSTANT" else f"{separator}LOCK={change.holds[0].lock}"
            change.command = f"{_SET_TIMEOUT}{change.sql}{separator}ALGORITHM={change.algorithm}{lock};"
            change.safer.append(_PINNED)

    def _rename(self, clause: Clause, change: Change) -> None:
        gone = []
        for pair in clause.split():
            old = Clause(pair.tokens).table(self._home)
            if self._lock(pair, change):
                self._relations[pair.after("TO").table(self._home)] = self._relations.pop(old)
                gone.append(old)
        change.holds = list(dict.fromkeys(change.holds))
        # A swap leaves the name in use.
        change.cautions += [
            changes.BREAKS_CLIENTS.fill(name=old[1]) for old in gone if old not in self._relations
        ]


def _references(definitions: Clause) -> Iterator[Clause]:
    return (
        part.after("REFERENCES")
        for part in definitions.split()
        if part.has("FOREIGN KEY") and part.has("REFERENCES")
    )
