"""Reads a PostgreSQL statement: refuses any construct not known to be safe, and lists the names it uses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dosa_bot.servers.perf import postgresql_parser as parser
from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.guard.policy import Relation, is_secret_setting
from dosa_bot.servers.perf.postgresql_parser import Node, kind_of, names, unwrap

# A WITH clause is read by its SELECT, in order.
_LEAVES = frozenset(
    {"A_Const", "A_Star", "Alias", "Integer", "Node", "ParamRef", "SQLValueFunction", "String", "WithClause"}
)
_PLAIN = frozenset(
    """A_ArrayExpr A_Indices BoolExpr BooleanTest CaseWhen CoalesceExpr CollateClause ColumnDef CommonTableExpr
    CTECycleClause CTESearchClause GroupingFunc GroupingSet List MinMaxExpr NamedArgExpr NullTest RangeFunction
    RangeSubselect RangeTableFunc RangeTableFuncCol ResTarget ReturnStmt RowExpr TypeCast WindowDef XmlExpr
    XmlSerialize FunctionParameter""".split()  # noqa: SIM905
)
_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
_PLPGSQL = re.compile(  # What only computes and selects
    "PLpgSQL_(stmt_(assert|assign|block|case|close|execsql|exit|fetch|forc|foreach_a|fori|fors|getdiag|if|loop|"
    "open|perform|raise|return|return_next|return_query|while)|case_when|condition|diag_item|exception|"
    "exception_block|expr|function|if_elsif|raise_option|rec|recfield|row|type|var)"
)
# A handler for one of these would swallow the time-out. One for OTHERS does not.
_CANCELS = ("query_canceled", "operator_intervention", "57014", "57000")
_HARMLESS_SETTING = re.compile(
    r"search_path|timezone|datestyle|work_mem|jit|row_security|enable_\w+|\w+_cost"
)

Name = tuple[str | None, str]


@dataclass(slots=True)
class Reading:
    relations: list[Relation] = field(default_factory=list)
    functions: set[Name] = field(default_factory=set)
    fields: set[str] = field(default_factory=set)  # `t.f` calls f(t) when t has no such column
    operators: set[str] = field(default_factory=set)
    types: set[Name] = field(default_factory=set)
    settings_by_column: list[int] = field(default_factory=list)  # Where current_setting is given a column
    search_path: list[str] | None = None  # A function's own


def parse_one(sql: str) -> Node:
    statements = _parse(sql)
    if len(statements) != 1:
        raise refusals.NotOneStatement(count=len(statements))
    return statements[0]


def _parse(sql: str) -> list[Node]:
    try:
        return parser.parse(sql)
    except parser.SqlSyntaxError as error:
        raise refusals.Unreadable(problem=str(error)[:200]) from None
    except parser.TooDeep:
        raise refusals.TooLong(limit="about 40 levels") from None


def read_statement(statement: Node) -> Reading:
    reader = _Reader()
    reader.visit(statement, frozenset())
    return reader.reading


def read_definition(sql: str) -> Reading:
    """A view's SELECT, or a CREATE FUNCTION in SQL or PL/pgSQL."""
    definition = parse_one(sql)
    if kind_of(definition) != "CreateFunctionStmt":
        return read_statement(definition)
    options = {each.def_elem.defname: unwrap(each.def_elem.arg) for each in definition.options}
    name, language = names(definition.funcname)[-1], options["language"].sval
    reader = _Reader()
    for setting in [
        unwrap(each.def_elem.arg) for each in definition.options if each.def_elem.defname == "set"
    ]:
        if not _HARMLESS_SETTING.fullmatch(setting.name.lower()):
            raise refusals.OpaqueFunction(name=name, why=f"SET {setting.name}")
        if setting.name == "search_path":
            reader.reading.search_path = [each.a_const.sval.sval for each in setting.args]
    if language == "sql":
        bodies = [options["as"].items[0].string.sval] if "as" in options else []
    elif language == "plpgsql":
        try:
            bodies = list(_plpgsql_queries(parser.parse_plpgsql(definition), name))
        except parser.SqlSyntaxError:
            raise refusals.OpaqueFunction(name=name, why="PL/pgSQL") from None
    else:
        raise refusals.OpaqueFunction(name=name, why=f"LANGUAGE {language}")
    signature = [*map(unwrap, definition.parameters), definition.return_type, unwrap(definition.sql_body)]
    for node in [*signature, *(statement for body in bodies for statement in _parse(body))]:
        reader.visit(node, frozenset())
    return reader.reading


def _plpgsql_queries(tree: Any, function: str) -> Iterator[str]:
    for key, part in tree.items() if isinstance(tree, dict) else [("", each) for each in tree]:
        if key == "dynquery" or (key.startswith("PLpgSQL_") and not _PLPGSQL.fullmatch(key)):
            what = "EXECUTE" if "dyn" in key else key.removeprefix("PLpgSQL_").removeprefix("stmt_").upper()
            raise refusals.OpaqueFunction(name=function, why=what)
        if key == "condname" and part in _CANCELS:
            raise refusals.OpaqueFunction(name=function, why=f"EXCEPTION WHEN {part}")
        if key == "PLpgSQL_expr":
            # A whole statement, an expression, or an assignment, which reads the same as a comparison.
            mode = part.get("parseMode", 0)
            query = part["query"].replace(":=", " =", 1) if mode > 2 else part["query"]
            yield f"SELECT {query}" if mode else query
        elif isinstance(part, dict | list):
            yield from _plpgsql_queries(part, function)


class _Reader:
    def __init__(self) -> None:
        self.reading = Reading()

    def visit(self, node: Node, ctes: frozenset[str]) -> None:
        kind = kind_of(node)
        if kind == "ColumnRef":
            self._note_fields(names(node.fields)[1:][-1:])
        elif kind == "RangeVar":
            self._relation(node, ctes)
        elif kind not in _LEAVES:
            if kind == "SelectStmt":
                ctes = self._with_clause(node.with_clause, ctes)
            elif kind not in _PLAIN and not kind.startswith("Json"):
                self._note_names(kind, node)
            for child in parser.children(node):
                self.visit(child, ctes)

    def _with_clause(self, clause: Node, ctes: frozenset[str]) -> frozenset[str]:
        """Unless it is recursive, a CTE's own name still means the table inside it."""
        tables = [each.common_table_expr for each in clause.ctes]
        if clause.recursive:
            ctes |= {each.ctename for each in tables}
        for table in tables:
            self.visit(table, ctes)
            ctes |= {table.ctename}
        return ctes

    def _relation(self, node: Node, ctes: frozenset[str]) -> None:
        if not node.schemaname and node.relname in ctes:
            return
        self.reading.relations.append(
            Relation(node.schemaname or None, node.relname, node.location, has_alias=node.HasField("alias"))
        )

    def _note_fields(self, fields: list[str]) -> None:
        if "current_setting" in fields:
            raise refusals.SecretSetting(name="current_setting(…)")
        self.reading.fields.update(filter(None, fields))

    def _note_setting(self, name: Node) -> None:
        if name.HasField("column_ref"):
            self.reading.settings_by_column.append(name.column_ref.location)
            return
        # The server writes a view's or a policy's literal with this cast. Another cast could change the name.
        cast = name.type_cast
        setting = (cast.arg if names(cast.type_name.names) == ["text"] else name).a_const.sval.sval
        if not setting or is_secret_setting(setting):
            raise refusals.SecretSetting(name=setting or "current_setting(…)")

    def _note_names(self, kind: str, node: Node) -> None:
        reading = self.reading
        match kind:
            case "FuncCall":
                reading.functions.add(name := _qualified(node.funcname))
                if name[1] == "current_setting":
                    for setting in node.args[:1]:
                        self._note_setting(setting)
            case "TypeName":
                if node.names:
                    reading.types.add(_qualified(node.names))
            case "A_Indirection":
                self._note_fields(names(node.indirection))
            case "A_Expr":
                operator = names(node.name)[-1]
                reading.operators.update(_COMPARISONS if "BETWEEN" in operator else [operator])
            case "SubLink":
                reading.operators.add(names(node.oper_name)[-1] if node.oper_name else "=")
            case "SortBy":
                reading.operators.update(names(node.use_op)[-1:])
            case "CaseExpr" | "JoinExpr":
                reading.operators.add("=")
            case "RangeTableSample" if names(node.method) in (["system"], ["bernoulli"]):
                pass
            case _:
                raise refusals.NotARead(what=_in_words(kind))


def _qualified(parts: Node) -> Name:
    *schema, name = names(parts)
    return (schema[-1] if schema else None), name


def _in_words(kind: str) -> str:
    special = {
        "IntoClause": "SELECT INTO",
        "LockingClause": "FOR UPDATE / FOR SHARE",
        "VariableSetStmt": "SET",
    }
    return special.get(kind) or re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind.removesuffix("Stmt")).upper()
