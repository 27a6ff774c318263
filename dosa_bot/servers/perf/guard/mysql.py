"""The guard on MySQL and MariaDB: follows a statement's names through views and stored functions."""

import re
from collections.abc import Sequence
from dataclasses import replace

from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.guard.mysql_reading import Reading, read_query
from dosa_bot.servers.perf.guard.mysql_routines import between_semicolons, read_function
from dosa_bot.servers.perf.guard.mysql_show import read_show
from dosa_bot.servers.perf.guard.mysql_tokens import Token, keyword, tokenize, without_comments
from dosa_bot.servers.perf.guard.policy import (
    Access,
    Policy,
    Relation,
    Vetted,
    check_copies,
    inside,
    require_rows,
    splice,
)
from dosa_bot.servers.perf.quoting import identifier, literal

POLICY = Policy("mysql")
_QUERIES = ("SELECT", "WITH", "TABLE", "VALUES", "(")
_NOT_A_TABLE = ("ANALYZE", "DELETE", "EXTENDED", "FOR", "INSERT", "INTO", "PARTITIONS", "REPLACE")
_LOCAL_ENGINES = {
    "innodb",
    "myisam",
    "aria",
    "memory",
    "archive",
    "csv",
    "mrg_myisam",
    "blackhole",
    "rocksdb",
}
# A built-in function wins over a stored one of its name, so a harmless namesake must not vouch for it.
_HARMFUL_BUILT_IN = re.compile(r"sleep|benchmark|load_file|(get|release)_.*locks?|.*wait.*|(next|set)val")
_OTHER_LEXING = re.compile("ANSI|NO_BACKSLASH_ESCAPES|ORACLE|MSSQL")


async def vet(database: Database, sql: str, access: Access) -> Vetted:
    sql = without_comments(sql)
    statements = [tokens for tokens in between_semicolons(tokenize(sql)) if tokens]
    if len(statements) != 1:
        raise refusals.NotOneStatement(count=len(statements))
    [tokens] = statements
    first, mask_result = keyword(tokens[0]), None
    query: Sequence[Token] = tokens
    if first == "SHOW":
        query, mask_result = read_show(tokens, access)
    elif first in ("EXPLAIN", "DESCRIBE", "DESC", "ANALYZE"):
        query = _explained(sql, tokens, access)
    elif first not in _QUERIES:
        raise refusals.NotARead(what=tokens[0].text[:40])
    inspection = _Inspection(database, access)
    await inspection.follow(read_query(query), database.name, where=None)
    if first == "SHOW" and inspection.seen:  # MySQL's time limit does not apply to SHOW.
        raise refusals.NotARead(what="SHOW … WHERE (table, function)")
    text = splice(sql[: tokens[-1].end], inspection.copies)[tokens[0].start :]
    return replace(inspection.vetted, sql=text, mask_result=mask_result)


def _explained(sql: str, tokens: Sequence[Token], access: Access) -> Sequence[Token]:
    """The query under an EXPLAIN, or nothing for a DESCRIBE of a table."""
    words = [keyword(token) for token in tokens] + [""]
    start = 1
    while words[start] in ("ANALYZE", "EXTENDED", "PARTITIONS") or words[start : start + 2] == [
        "FORMAT",
        "=",
    ]:
        start += 3 if words[start] == "FORMAT" and start + 3 < len(words) else 1
    analyze = "ANALYZE" in words[:start]
    # In MariaDB `ANALYZE SELECT` is EXPLAIN ANALYZE, and everywhere `ANALYZE TABLE` is a write.
    is_query = words[start] in _QUERIES and not (words[0] == "ANALYZE" and words[start] == "TABLE")
    if words[start] in ("UPDATE", "DELETE") or (is_query and access != Access.ROWS):
        raise refusals.PlanWanted(sql[tokens[start].start : tokens[-1].end], analyze)
    if is_query:
        return tokens[start:]
    # A table, and perhaps a column or a pattern for columns
    shape = "".join("n" if each.name or each.kind == "string" else each.text for each in tokens[1:6])
    if analyze or shape not in ("n", "nn", "n.n", "n.nn") or words[1] in _NOT_A_TABLE:
        raise refusals.NotARead(what=" ".join(words[: start + 1]).strip())
    return []


class _Inspection:
    """Nothing is cached: a view may have been replaced since the last statement."""

    def __init__(self, database: Database, access: Access) -> None:
        self._database = database
        self._access = access
        self.seen: set[tuple[str, str, str]] = set()
        self.vetted = Vetted("")
        self.copies: list[tuple[int, int, str]] = []

    async def follow(self, reading: Reading, home: str | None, where: str | None) -> None:
        """`home` is the schema of a name that gives none."""
        with inside(where):
            nested = [
                await self._function(schema, name, is_bare, home)
                for schema, name, is_bare in reading.functions
            ]
            tables: dict[str, list[str]] = {}
            for relation in reading.relations:
                schema = relation.schema or home
                if schema is None:
                    problem = f"no database is chosen; write DATABASE.{relation.name[:64]}."
                    raise refusals.Unreadable(problem=problem)
                # Only information_schema ignores case everywhere: `SYS` could be an application's database.
                if schema.lower() == "information_schema" or schema in POLICY.catalogues:
                    await self._catalogue(schema, relation, is_nested=where is not None)
                elif self._is_new("table", schema, relation.name):
                    tables.setdefault(schema, []).append(relation.name)
            for schema, names in tables.items():
                nested += [await self._table(*found) for found in await self._look_up(schema, names)]
        for more in filter(None, nested):
            await self.follow(*more)

    def _is_new(self, kind: str, schema: str, name: str) -> bool:
        is_new = (kind, schema, name) not in self.seen
        self.seen.add((kind, schema, name))
        return is_new

    async def _catalogue(self, schema: str, relation: Relation, is_nested: bool) -> None:
        listed = relation.name.lower().removeprefix("x$")
        self.vetted.catalogues.add(listed)
        if masks := POLICY.masks_for(schema.lower(), listed, self._access):
            if is_nested:
                raise refusals.CannotMask(name=f"{schema}.{relation.name}")
            check_copies(len(self.copies))
            source = _quoted(schema, relation.name)
            columns = (await self._database.fetch(f"SELECT * FROM {source} LIMIT 0")).columns
            self.vetted.masks |= masks
            copy = POLICY.masked_copy(relation, source, columns, masks)
            self.copies.append((relation.start, relation.end, copy))

    async def _look_up(self, schema: str, names: list[str]) -> list[list[str]]:
        """The schema, name, kind and engine of each."""
        # Given a list, MariaDB would read the whole schema's folder.
        is_mariadb = (await self._database.release()).flavor == "mariadb"
        found = []
        for some in [[name] for name in names] if is_mariadb else [names]:
            tables = await self._database.fetch(
                "SELECT table_schema, table_name, table_type, engine FROM information_schema.tables "
                f"WHERE table_schema = {literal(schema, 'mysql')} AND table_name IN {literal(some, 'mysql')}"
            )
            known = {(name or "").lower() for _, name, *_ in tables.rows}
            if missing := [name for name in some if name.lower() not in known]:
                raise refusals.NoSuchTable(name=f"{schema}.{missing[0]}"[:130])
            found += [[cell or "" for cell in row] for row in tables.rows]
        return found

    async def _table(
        self, schema: str, table: str, kind: str, engine: str
    ) -> tuple[Reading, str, str] | None:
        name = f"{schema}.{table}"
        if schema in POLICY.catalogues:  # Written in capitals, on a server that ignores case
            raise refusals.Unreadable(problem=f"write {schema} in lower case.")
        if kind == "VIEW":
            created = await self._database.fetch(f"SHOW CREATE VIEW {_quoted(schema, table)}")
            with inside(f"view {name}"):
                tokens = tokenize(without_comments(created.rows[0][1] or ""))
                query = tokens[[keyword(token) for token in tokens].index("AS") + 1 :]
                return read_query(query), schema, f"view {name}"
        require_rows(name, self._access)
        self.vetted.reads_rows = True
        if engine.lower() not in _LOCAL_ENGINES:
            raise refusals.RemoteTable(name=name)
        return None

    async def _function(
        self, schema: str | None, name: str, is_bare: bool, home: str | None
    ) -> tuple[Reading, str, str] | None:
        folded = name.lower()
        if is_bare and folded in POLICY.functions["functions"]:
            return None
        if (schema or home) == "sys" and folded in POLICY.functions["sys_functions"]:
            return None
        if schema is None and _HARMFUL_BUILT_IN.fullmatch(folded):
            raise refusals.UnknownFunction(name=name)
        is_built_in = schema is None and is_bare and folded in POLICY.functions["other_functions"]
        schema = schema or home or ""
        found = await self._database.fetch(
            "SELECT 1 FROM information_schema.routines WHERE routine_type = 'FUNCTION' "
            f"AND routine_schema = {literal(schema, 'mysql')} AND routine_name = {literal(name, 'mysql')}"
        )
        if not found.rows and not is_built_in:
            raise refusals.UnknownFunction(name=name)
        if not found.rows or not self._is_new("function", schema, folded):
            return None
        [[_, sql_mode, text, *_]] = (
            await self._database.fetch(f"SHOW CREATE FUNCTION {_quoted(schema, name)}")
        ).rows
        if text is None:
            raise refusals.OpaqueFunction(name=name, why="SHOW_ROUTINE")
        if mode := _OTHER_LEXING.search(sql_mode or ""):
            raise refusals.OpaqueFunction(name=name, why=f"sql_mode {mode[0]}")
        with inside(f"function {schema}.{name}"):
            return read_function(tokenize(without_comments(text)), name), schema, f"function {schema}.{name}"


def _quoted(schema: str, name: str) -> str:
    return f"{identifier(schema, 'mysql')}.{identifier(name, 'mysql')}"
