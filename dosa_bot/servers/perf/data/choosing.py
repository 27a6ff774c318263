"""Chooses the tables that bear on a question, and those needed to join them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from dosa_bot.servers.perf.data.schema import Column, Relation, Schema
from dosa_bot.servers.perf.data.words import subject_of, terms_of, words_of

_WHOLE_NAME, _ABOUT_TABLE, _ABOUT_COLUMN = 6.0, 3.0, 1.0
_MOST_MATCHED = 8
_MOST_RIVALS = 2
_MOST_JOINS = 4
_MOST_NEAR = 20
_RIVAL_SHARE = 0.8  # Of the best score


class Choice(NamedTuple):
    chosen: list[Relation]  # The most relevant first
    near: list[Relation]


def column_terms(column: Column) -> set[str]:
    name = words_of(column.name)
    return terms_of(name + words_of(column.comment)) | ({"".join(name)} if len(name) > 1 else set())


def index_terms(relations: list[Relation]) -> dict[str, dict[Relation, float]]:
    by_term: dict[str, dict[Relation, float]] = defaultdict(dict)
    of_column = cache(column_terms)
    for relation in relations:
        weights = {term: _ABOUT_COLUMN for column in relation.columns for term in of_column(column)}
        subject = subject_of(relation.name)
        for terms in (terms_of(words_of(relation.comment)), terms_of(subject)):
            # A word says more of a table that it alone describes: 주문, against 주문 상태 변경 이력.
            weight = _ABOUT_TABLE * (1 + 1 / max(len(terms), 1)) / 1.5
            weights |= {term: max(weight, weights.get(term, 0)) for term in terms}
        names = {"".join(subject), "".join(words_of(relation.name))}
        if len(relation.family) > 1:  # Tells one tenant's schema from another's
            names.add("".join(words_of(relation.schema)))
        for term, weight in (weights | dict.fromkeys(names, _WHOLE_NAME)).items():
            by_term[term][relation] = weight
    return dict(by_term)


def choose(schema: Schema, terms: set[str], given: Sequence[Relation]) -> Choice:
    """`given` are the glossary's tables. Each further table must explain a word better than those before."""
    found = {term: schema.by_term[term] for term in sorted(terms) if term in schema.by_term}
    rarity = {term: math.log(1 + len(schema.relations) / len(tables)) for term, tables in found.items()}
    explained = dict.fromkeys(found, 0.0)

    def gains() -> dict[Relation, float]:
        gained: dict[Relation, float] = defaultdict(float)
        for term, tables in found.items():
            for relation, weight in tables.items():
                if weight > explained[term]:
                    gained[relation] += (weight - explained[term]) * rarity[term]
        return gained

    scores = gains()
    about_tables = {each for tables in found.values() for each in tables if tables[each] > _ABOUT_COLUMN}
    chosen: dict[Relation, None] = {}
    waiting = list(given[:_MOST_MATCHED])
    for _ in range(_MOST_MATCHED):
        ways = _ways_from(chosen)
        if waiting:
            best = waiting.pop(0)
        else:
            # A stray word is some column's name in any large schema, so that table must also be joinable.
            worth = {
                each: gain * (1 + 1 / len(ways[each]) if each in ways else 1)
                for each, gain in gains().items()
                if not chosen or each in ways or each in about_tables
            }
            if not worth:
                break
            best = max(worth, key=lambda each: (worth[each], each.schema in schema.search_path))
        for relation in reversed(ways.get(best, (best,))):
            chosen[relation] = None
            explained = {term: max(explained[term], found[term].get(relation, 0)) for term in found}

    ranked = _unlike(sorted(scores, key=lambda each: -scores[each]), chosen)
    top = max(scores.values(), default=0)
    chosen |= dict.fromkeys(each for each in ranked[:_MOST_RIVALS] if scores[each] >= _RIVAL_SHARE * top)
    neighbours = [link.other(each) for each in chosen for link in each.links]
    most_joined = [] if chosen else sorted(schema.relations, key=lambda each: -len(each.links))
    return Choice(
        list(chosen), _unlike([*ranked[: _MOST_NEAR // 2], *neighbours, *ranked, *most_joined], chosen)
    )


def _ways_from(starts: Iterable[Relation]) -> dict[Relation, tuple[Relation, ...]]:
    """For each table within reach, the fewest tables to add to join it, itself the last."""
    edge: dict[Relation, tuple[Relation, ...]] = dict.fromkeys(starts, ())
    ways = dict(edge)
    for _ in range(_MOST_JOINS):
        reached = {}
        # What half the schema points to, such as users or tenants, is the least likely way between two.
        for relation in sorted(edge, key=lambda each: len(each.links)):
            for link in relation.links:
                if (other := link.other(relation)) not in ways:
                    ways[other] = reached[other] = (*edge[relation], other)
        edge = reached
    return {relation: way for relation, way in ways.items() if way}


def _unlike(relations: Iterable[Relation], shown: Iterable[Relation]) -> list[Relation]:
    """The first few, one of each family that is not yet shown."""
    seen = {each.family[0] for each in shown}
    kept: list[Relation] = []
    for relation in relations:
        if relation.family[0] not in seen and len(kept) < _MOST_NEAR:
            seen.add(relation.family[0])
            kept.append(relation)
    return kept
