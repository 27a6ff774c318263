"""PostgreSQL's own parser. Only this module knows which library provides it."""

from collections.abc import Iterator
from typing import Any

import postgast
from google.protobuf.message import DecodeError, Message

# A node of the parse tree, with the fields that PostgreSQL's parsenodes.h gives it.
Node = Any
# The tree is built by recursion that nothing bounds, in time that grows with the square of its depth.
_MAX_CHAINED = 1000


class SqlSyntaxError(ValueError):
    pass


class TooDeep(ValueError):
    pass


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
    text = sql.encode()
    run, deepest = 0, 0
    opened: list[int] = []
    for token in postgast.scan(sql).tokens:
        word = text[token.start : token.end].lower()
        run += 1
        if word in (b"(", b"["):
            opened.append(run)
        elif word in (b")", b"]") and opened:
            run = opened.pop()
        elif word in (b",", b"and", b"or", b"when"):
            run = opened[-1] if opened else 0
        deepest = max(deepest, run)
    return deepest


def parse_plpgsql(definition: str) -> Any:
    """The tree of a CREATE FUNCTION in PL/pgSQL, as dictionaries and lists."""
    try:
        return postgast.parse_plpgsql(definition)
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
