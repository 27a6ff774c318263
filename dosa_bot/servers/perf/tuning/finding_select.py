"""Turns what a user hands over into the one SELECT that is planned. The guard then vets that SELECT."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from dosa_bot.errors import DosaError
from dosa_bot.inventory import Engine
from dosa_bot.servers.perf import postgresql_parser as parser
from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.guard.gate import MAX_SQL_CHARACTERS
from dosa_bot.servers.perf.guard.mysql_routines import between_semicolons
from dosa_bot.servers.perf.guard.mysql_tokens import Token, keyword, tokenize, without_comments
from dosa_bot.servers.perf.guard.postgresql_reading import parse_one
from dosa_bot.servers.perf.tuning import parameters

_QUERIES = ("SELECT", "WITH", "TABLE", "VALUES", "(")
# Text pasted from a wiki or a chat has no-break spaces, and MySQL ends no comment at a lone CR.
_ODD_SPACE = re.compile(r"""(?P<kept>'[^']*'|"[^"]*"|`[^`]*`|--[^\r\n]*)|[\xa0\u3000]|\r(?!\n)""")
_MODIFIERS = ("LOW_PRIORITY", "QUICK", "IGNORE")


class NothingToPlan(DosaError):
    ko = (
        "실행 계획은 SELECT, UPDATE, DELETE, INSERT … SELECT만 볼 수 있습니다. "
        "DDL은 `review_ddl`로 검토하세요."
    )
    en = "Only SELECT, UPDATE, DELETE and INSERT … SELECT have a plan to show. For DDL, use `review_ddl`."


@dataclass(frozen=True, slots=True)
class Select:
    sql: str
    stands_for: str = ""  # UPDATE, DELETE, INSERT or FOR UPDATE, whose rows it finds
    analyze: bool = False  # The text asked for it.
    lacks_values: bool = False


def finding_select(sql: str, engine: Engine) -> Select:
    sql = readable(sql)
    return _from_postgresql(sql) if engine == "postgresql" else _from_mysql(sql)


def readable(sql: str) -> str:
    if len(sql) > MAX_SQL_CHARACTERS:
        raise refusals.TooLong(limit=f"{MAX_SQL_CHARACTERS:,} characters")
    # A parser would stop at a NUL, and so judge less than was given.
    if "\0" in sql or sql != sql.encode(errors="replace").decode():
        raise refusals.Unreadable(problem="it holds a character that is not text.")
    return _ODD_SPACE.sub(
        lambda found: found["kept"] or ("\n" if found[0] == "\r" else " "), sql.lstrip("\ufeff")
    )


def _from_postgresql(sql: str) -> Select:
    try:
        statement = parse_one(sql)
    except refusals.Unreadable as refusal:
        sql = parameters.with_typed_parameters(parameters.with_marks_numbered(sql))
        try:
            statement = parse_one(sql)
        except refusals.Unreadable:
            raise refusal from None
    analyze, is_explain = False, parser.kind_of(statement) == "ExplainStmt"
    if is_explain:
        options = {each.defname: each.arg for each in map(parser.unwrap, statement.options)}
        if (given := options.get("analyze")) is not None:
            analyze = given.string.sval not in ("false", "off") and not (
                given.HasField("integer") and not given.integer.ival
            )
        statement = parser.unwrap(statement.query)
    kind = parser.kind_of(statement)
    stands_for = "" if kind == "SelectStmt" else kind.removesuffix("Stmt").upper()
    select = _postgresql_select(statement)
    for locking in _locking_selects(select):
        locking.ClearField("locking_clause")
        stands_for = stands_for or "FOR UPDATE"
    text = parser.deparse(select) if stands_for or is_explain else sql
    text = parameters.renumbered(parameters.with_typed_parameters(text))
    return Select(text, stands_for, analyze, parameters.count_parameters(text) > 0)


def _locking_selects(node: parser.Node) -> list[parser.Node]:
    own = [node] if parser.kind_of(node) == "SelectStmt" and node.locking_clause else []
    return own + [each for child in parser.children(node) for each in _locking_selects(child)]


def _postgresql_select(statement: parser.Node) -> parser.Node:
    match parser.kind_of(statement):
        case "SelectStmt":
            return statement
        case "InsertStmt" if statement.select_stmt.select_stmt.from_clause:
            select = statement.select_stmt.select_stmt
        case "UpdateStmt" | "DeleteStmt" as kind:
            # All its columns, so that the plan visits the table, as the write would, and not an index alone.
            select = parse_one("SELECT target.*")
            target = statement.relation
            select.target_list[0].res_target.val.column_ref.fields[0].string.sval = (
                target.alias.aliasname or target.relname
            )
            select.from_clause.add().range_var.CopyFrom(target)
            select.from_clause.extend(
                statement.from_clause if kind == "UpdateStmt" else statement.using_clause
            )
            if statement.HasField("where_clause"):
                select.where_clause.CopyFrom(statement.where_clause)
        case _:
            raise NothingToPlan
    if statement.HasField("with_clause"):
        select.with_clause.MergeFrom(statement.with_clause)
    return select


def _from_mysql(sql: str) -> Select:
    # The mysql client's \G, and what a digest leaves of a list
    sql = without_comments(sql.rstrip().removesuffix("\\G")).replace(", …", "")
    statements = [tokens for tokens in between_semicolons(tokenize(sql)) if tokens]
    if len(statements) != 1:
        raise refusals.NotOneStatement(count=len(statements))
    [tokens] = statements
    words = top_level_words(tokens)
    start = 0
    if words[0] in ("EXPLAIN", "DESCRIBE", "DESC", "ANALYZE"):
        verbs = (*_QUERIES, "UPDATE", "DELETE", "INSERT", "REPLACE")
        start = next((place for place, word in enumerate(words) if word in verbs), 0)
    analyze = "ANALYZE" in words[:start]
    if words[:2] == ["ANALYZE", "TABLE"]:
        raise NothingToPlan
    text, stands_for = _mysql_select(sql, tokens[start:], words[start:])
    symbols = "".join(keyword(token) if token.kind == "symbol" else " " for token in tokens)
    return Select(text, stands_for, analyze, lacks_values="?" in symbols or "..." in symbols)


def top_level_words(tokens: Sequence[Token]) -> list[str]:
    """Each token's keyword, or nothing for one inside brackets."""
    words, depth = [], 0
    for word in map(keyword, tokens):
        depth -= word == ")"
        words.append("" if depth else word)
        depth += word == "("
    return words


def _mysql_select(sql: str, tokens: Sequence[Token], words: list[str]) -> tuple[str, str]:
    def find(*wanted: str, after: int = 0) -> int:
        return next((place for place in range(after, len(words)) if words[place] in wanted), len(words))

    def text(start: int, end: int) -> str:
        return sql[tokens[start].start : tokens[end - 1].end] if start < end else ""

    verb = find("SELECT", "UPDATE", "DELETE") if words[0] == "WITH" else 0
    word = words[verb] if verb < len(words) else "SELECT"
    first = next(
        (place for place in range(verb + 1, len(words)) if words[place] not in _MODIFIERS), len(words)
    )
    if word == "UPDATE":
        source, rest = text(first, find("SET")), text(find("WHERE", "ORDER", "LIMIT"), len(words))
    elif word == "DELETE":
        using = [p for p in range(len(words) - 1) if words[p] == "USING" and words[p + 1] != "("]
        source, rest = text((using[0] if using else find("FROM")) + 1, find("RETURNING")), ""
    elif word in ("INSERT", "REPLACE") and (start := find("SELECT", "WITH")) < len(words):
        duplicate = find("DUPLICATE", after=start)
        return text(start, duplicate - 1 if duplicate < len(words) else duplicate), "INSERT"
    elif word in _QUERIES:
        pairs = itertools.pairwise(words)
        locks = [
            p for p, pair in enumerate(pairs) if pair in (("FOR", "UPDATE"), ("FOR", "SHARE"), ("LOCK", "IN"))
        ]
        return (text(0, locks[0]), "FOR UPDATE") if locks else (text(0, len(words)), "")
    else:
        raise NothingToPlan
    return f"{text(0, verb)} SELECT * FROM {source} {rest}".strip(), word
