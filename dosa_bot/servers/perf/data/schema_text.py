"""Tables as compact text for a model, within a budget of bytes."""

from collections.abc import Iterable, Mapping, Sequence

from dosa_bot.servers.perf.data.choosing import column_terms
from dosa_bot.servers.perf.data.schema import Column, Link, Relation

_ROOM_FOR_NOTICE = 60


def size_of(lines: Iterable[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def as_many_as_fit(lines: Iterable[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        if (room := room - size_of([line]) - 1) < 0:
            break
        kept.append(line)
    return kept


def whole_table(relation: Relation, rows: int | None = None) -> list[str]:
    return [*_heading(relation, rows), *(_column_line(relation, each) for each in _readable(relation))]


def tables_text(
    relations: Sequence[Relation], rows: Mapping[Relation, int], terms: set[str], room: int
) -> dict[Relation, list[str]]:
    """Narrow tables stay whole, and wide ones share the rest. One with no room at all is left out."""
    texts = {each: whole_table(each, rows.get(each)) for each in relations}
    for done, relation in enumerate(sorted(texts, key=lambda each: size_of(texts[each]))):
        share = room // (len(texts) - done)
        if size_of(texts[relation]) > share:
            texts[relation] = _narrowed(relation, rows.get(relation), terms, share)
        room -= size_of(texts[relation])
    return {relation: lines for relation, lines in texts.items() if lines}


def _narrowed(relation: Relation, rows: int | None, terms: set[str], room: int) -> list[str]:
    heading = as_many_as_fit(_heading(relation, rows), room - _ROOM_FOR_NOTICE)
    if not heading:
        return []
    keys = {*relation.primary_key, *(name for link in _outgoing(relation) for name in link.columns)}
    columns = _readable(relation)
    # Most questions need a date, and few name its column.
    wanted = sorted(
        columns,
        key=lambda each: (
            each.name not in keys,
            -len(column_terms(each) & terms),
            not each.type.startswith(("date", "timestamp")),
        ),
    )
    room -= size_of(heading) + _ROOM_FOR_NOTICE
    lines = dict(
        zip(wanted, as_many_as_fit((_column_line(relation, each) for each in wanted), room), strict=False)
    )
    notice = f" … {len(columns) - len(lines):,} more columns; `describe` lists them"
    return [*heading, *(lines[each] for each in columns if each in lines), notice]


def _readable(relation: Relation) -> list[Column]:
    return [column for column in relation.columns if column.is_readable]


def _outgoing(relation: Relation) -> list[Link]:
    return [link for link in relation.links if link.source is relation]


def _heading(relation: Relation, rows: int | None) -> list[str]:
    hidden = len(relation.columns) - len(_readable(relation))
    facts = [
        relation.kind != "table" and relation.kind,
        rows and f"~{rows:,} rows",  # Zero may only mean that it was never analysed.
        hidden and f"no SELECT privilege on {hidden} of {len(relation.columns)} columns",
    ]
    about = ", ".join(fact for fact in facts if fact)
    lines = [relation.written + (about and f" ({about})") + (relation.comment and f" -- {relation.comment}")]
    if len(relation.family) > 1:
        others = [each.written for each in relation.family if each is not relation]
        examples = ", ".join(others if len(others) <= 3 else [*others[:2], "…", others[-1]])
        lines.append(f" same columns in {len(others):,} more: {examples}")
    lines += [
        f" {'PK' if index.is_primary else 'unique'} ({relation.spelled(index.columns)})"
        for index in relation.indexes
        if index.is_unique and len(index.columns) > 1 and all(index.columns)
    ]
    composite = [link for link in _outgoing(relation) if len(link.columns) > 1]
    return lines + [f" ({relation.spelled(link.columns)}) {_arrow(link)}" for link in composite]


def _column_line(relation: Relation, column: Column) -> str:
    led = [index for index in relation.indexes if index.columns[0] == column.name]
    is_unique = any(index.is_unique and len(index.columns) == 1 for index in led)
    parts = [
        column.written,
        column.type,
        column.is_nullable and relation.kind == "table" and "null",
        "PK"
        if relation.primary_key == (column.name,)
        else "unique"
        if is_unique
        else bool(led) and "indexed",
        *(_arrow(link) for link in _outgoing(relation) if link.columns == (column.name,)),
        column.comment and f"-- {column.comment}",
    ]
    return " " + " ".join(part for part in parts if part)


def _arrow(link: Link) -> str:
    inferred = " (inferred)" if link.is_inferred else ""
    return f"-> {link.target.written}({link.target.spelled(link.target_columns)}){inferred}"
