"""Names and values written into SQL so that they stay names and values."""

import re

from dosa_bot.inventory import Engine

Value = str | int | list[str] | None


def literal(value: Value, engine: Engine) -> str:
    """A list is written as IN takes it."""
    if isinstance(value, list):
        return f"({', '.join(literal(each, engine) for each in value) or 'NULL'})"
    if value is None:
        return "NULL"
    if isinstance(value, int):
        return str(value)
    # Dosa's connections fix how backslashes are read: as escapes on MySQL, and not on PostgreSQL.
    escaped = value.replace("\\", "\\\\") if engine == "mysql" else value
    return "'" + escaped.replace("\0", "").replace("'", "''") + "'"


def identifier(name: str, engine: Engine) -> str:
    quote = "`" if engine == "mysql" else '"'
    return quote + name.replace(quote, quote * 2) + quote


def split_table_name(name: str) -> tuple[str | None, str]:
    """`orders`, `shop.orders` or `"주문"."a.b"` as a schema and a table, in the case given."""
    parts = [
        re.sub(r'(["`])\1', r"\1", part[1:-1]) if part[0] in '"`' and len(part) > 1 else part
        for part in re.findall(r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^.]+', name.strip())
    ] or [name]
    return (parts[-2] if len(parts) > 1 else None), parts[-1]
