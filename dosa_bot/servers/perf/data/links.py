"""Relations between tables that no foreign key declares, inferred from names and types."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from dosa_bot.servers.perf.data.schema import Column, Link, Relation
from dosa_bot.servers.perf.data.words import subject_of, words_of

_KEY_WORDS = frozenset(words_of("id no seq idx key code cd uuid sn 번호 코드"))
_NUMBER = re.compile(r"(?:tiny|small|medium|big)?int(?:eger)?\b|numeric|decimal")
_TEXT = re.compile(r"(?:var)?char|text|citext")

_Key = tuple[Relation, Column]


def inferred_links(relations: list[Relation]) -> Iterator[Link]:
    """Only where one table fits: a wrong join gives a wrong figure and no error."""
    words = cache(words_of)
    # `customer` and `customerno` for a table `customers` whose key is `customer_no`; in its schema, and in any
    keys: dict[tuple[str | None, str], list[_Key]] = defaultdict(list)
    for relation in relations:
        if key := _only_key(relation):
            names = {"".join(subject_of(relation.name))}
            names |= {"".join(words(key.name))} - _KEY_WORDS
            for name in names:
                keys[relation.schema, name].append((relation, key))
                keys[None, name].append((relation, key))

    for relation in relations:
        declared = {name for link in relation.links if link.source is relation for name in link.columns}
        for column in relation.columns:
            parts = words(column.name)
            if len(parts) < 2 or parts[-1] not in _KEY_WORDS or column.name in declared:
                continue
            # `billing_address_id` may point to `billing_addresses`, and else to `addresses`.
            names_tried = ["".join(parts[start:end]) for start in range(len(parts) - 1) for end in (-1, None)]
            fitting = (keys.get((where, name)) for name in names_tried for where in (relation.schema, None))
            found = next(filter(None, fitting), [])
            if parts[:-1] == ["parent"] and not found and (key := _only_key(relation)):
                found = [(relation, key)]
            if len(found) == 1 and _can_join(column, found[0][1]) and found[0] != (relation, column):
                yield Link(relation, (column.name,), found[0][0], (found[0][1].name,), is_inferred=True)


def _only_key(relation: Relation) -> Column | None:
    return relation.column(relation.primary_key[0]) if len(relation.primary_key) == 1 else None


def _can_join(column: Column, key: Column) -> bool:
    """`country_code` does not hold an `id`, whatever its type."""
    if (words_of(column.name)[-1] in ("cod", "cd")) and key.name.lower() == "id":
        return False
    return column.type == key.type or any(
        kind.match(column.type) and kind.match(key.type) for kind in (_NUMBER, _TEXT)
    )
