"""PostgreSQL's own parser. Only this module knows which library provides it."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import postgast
from google.protobuf.message import DecodeError, Message
from postgast import pg_query_pb2

# A node of the parse tree, with the fields that PostgreSQL's parsenodes.h gives it.
Node = Any
# The tree is built by recursion that nothing bounds, in time that grows with the square of its depth.
_MAX_CHAINED = 1000


class SqlSyntaxError(ValueError):
    pass


class TooDeep(ValueError):
    pass


class Token(NamedTuple):
    text: bytes  # In lower case
    start: int  # The parser counts bytes.
    end: int


def tokens(sql: str) -> list[Token]:
    """Without the comments."""
    text = sql.encode().lower()
    found = (Token(text[each.start : each.end], each.start, each.end) for each in postgast.scan(sql).tokens)
    return [token for token in found if not token.text.startswith((b"--", b"/*"))]


def parse(sql: str) -> list[Node]:
    """The statements, each a node of its own kind."""
    try:
        if len(sql) > _MAX_CHAINED and _longest_chain(sql) > _MAX_CHAINED:
            raise TooDeep
        return [unwrap(statement.stmt) for statement in postgast.parse(sql).stmts]
    except postgast.PgQueryError as error:
        raise SqlSyntaxError(error.message) from None
    except DecodeError:
        raise TooDeep from None


def _longest_chain(sql: str) -> int:
    """An upper bound on the tree's depth: the most tokens in one expression, with those around it."""
    run, deepest = 0, 0
    opened: list[int] = []
    for word, _, _ in tokens(sql):
        run += 1
        if word in (b"(", b"["):
            opened.append(run)
        elif word in (b")", b"]") and opened:
            run = opened.pop()
        elif word in (b",", b"and", b"or", b"when"):
            run = opened[-1] if opened else 0
        deepest = max(deepest, run)
    return deepest


def parse_plpgsql(function: Node) -> Any:
    """The tree of a CREATE FUNCTION in PL/pgSQL, as dictionaries and lists."""
    plain = deepcopy(function)
    # With no catalogue, the library stumbles on an application's types. They do not change the statements.
    types = [plain.return_type] if len(plain.return_type.names) > 1 else []
    for parameter in map(unwrap, plain.parameters):
        types.append(parameter.arg_type)
        parameter.ClearField("defexpr")
        if parameter.mode == pg_query_pb2.FUNC_PARAM_VARIADIC:
            parameter.mode = pg_query_pb2.FUNC_PARAM_IN
    for each in types:
        each.CopyFrom(pg_query_pb2.TypeName(names=[{"string": {"sval": "text"}}], setof=each.setof))
    try:
        return postgast.parse_plpgsql(deparse(plain))
    except postgast.PgQueryError as error:
        raise SqlSyntaxError(error.message) from None


def deparse(statement: Node) -> str:
    tree = postgast.ParseResult(version=postgast.parse("").version)
    wrapper = tree.stmts.add().stmt
    [slot] = [each.name for each in wrapper.DESCRIPTOR.fields if each.message_type == statement.DESCRIPTOR]
    getattr(wrapper, slot).CopyFrom(statement)
    return str(postgast.deparse(tree))


def kind_of(node: Node) -> str:
    """Such as `SelectStmt`."""
    return str(node.DESCRIPTOR.name)


def unwrap(node: Node) -> Node:
    """A field that may hold any kind of node holds a wrapper around it."""
    if node.DESCRIPTOR.name == "Node" and (slot := node.WhichOneof("node")):
        return getattr(node, slot)
    return node


def children(node: Node) -> Iterator[Node]:
    for field, value in node.ListFields():
        if field.message_type is not None:
            if isinstance(value, Message):
                yield unwrap(value)
            else:
                yield from map(unwrap, value)


def names(nodes: Node) -> list[str]:
    """A dotted name's parts. A `*` or a subscript is an empty text."""
    return [node.string.sval for node in nodes]
