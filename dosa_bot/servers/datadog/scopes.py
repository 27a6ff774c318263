"""Datadog scopes: the tags that pick out a server's metrics and a monitor's groups."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product

_VALUE = r"[\w*][\w.:/*-]*"
_TERM = re.compile(rf"([^\W\d_][\w./-]*):(?:({_VALUE})|\(({_VALUE}(?: or {_VALUE})*)\))")
_AND = re.compile(r" ?, ?| and | (?![^()]*\))")


@dataclass(frozen=True, slots=True)
class Scope:
    """Every key must match, with any one of its values. A value may hold `*`."""

    tags: Mapping[str, frozenset[str]]

    @classmethod
    def parse(cls, text: str) -> "Scope | None":
        """None for anything but `key:value` and `key:(a OR b)` joined by AND: `*`, negation, a bare word."""
        tags: dict[str, frozenset[str]] = {}
        for term in _AND.split(" ".join(text.lower().split())):
            match = _TERM.fullmatch(term)
            if match is None or match[1] in tags:
                return None
            tags[match[1]] = frozenset((match[2] or match[3]).split(" or "))
        return cls(tags)

    @classmethod
    def of_group(cls, tags: Iterable[str]) -> "Scope":
        """A monitor's group or a series, which may carry one key several times."""
        values: dict[str, frozenset[str]] = {}
        for tag in tags:
            key, _, value = tag.strip().lower().partition(":")
            values[key] = values.get(key, frozenset()) | {value}
        return cls(values)

    @property
    def is_open(self) -> bool:
        """Whether a value such as that of `host:*` names nothing."""
        return any(not re.search(r"[^\W_]", value) for values in self.tags.values() for value in values)

    def reaches(self, other: "Scope") -> bool:
        """Whether this takes in `other`, or one of its alternatives."""
        return all(
            any(fnmatchcase(theirs, ours) for theirs in other.tags.get(key, ()) for ours in values)
            for key, values in self.tags.items()
        )

    def holds(self, other: "Scope") -> bool:
        """Whether this takes in all of `other`."""
        return all(
            key in other.tags
            and all(any(fnmatchcase(theirs, ours) for ours in values) for theirs in other.tags[key])
            for key, values in self.tags.items()
        )

    def alternatives(self) -> Iterator["Scope"]:
        for values in product(*self.tags.values()):
            yield Scope({key: frozenset({value}) for key, value in zip(self.tags, values, strict=True)})

    def for_downtime(self) -> str:
        return " AND ".join(
            f"{key}:{min(values)}" if len(values) == 1 else f"{key}:({' OR '.join(sorted(values))})"
            for key, values in self.tags.items()
        )

    def for_query(self) -> str:
        """A metric query has its own spelling of OR, and may not mix it with commas."""
        terms = [
            " OR ".join(f"{key}:{value}" for value in sorted(values)) for key, values in self.tags.items()
        ]
        if all(len(values) == 1 for values in self.tags.values()):
            return ",".join(terms)
        return " AND ".join(f"({term})" if " " in term and len(terms) > 1 else term for term in terms)


def union(scopes: Iterable[Scope]) -> Scope | None:
    """One scope for exactly these. None where that would need an OR between keys, which a downtime lacks."""
    widest: list[Scope] = []
    for scope in scopes:
        if not any(each.holds(scope) for each in widest):
            widest = [*(each for each in widest if not scope.holds(each)), scope]
    if not widest or any(each.tags.keys() != widest[0].tags.keys() for each in widest):
        return None
    merged = {key: frozenset().union(*(each.tags[key] for each in widest)) for key in widest[0].tags}
    varying = [key for key in merged if any(each.tags[key] != merged[key] for each in widest)]
    return Scope(merged) if len(varying) <= 1 else None


def filters_of(query: str) -> list[Scope | None]:
    """What each `{...}` of a metric query selects; None for one that `Scope.parse` does not take."""
    return [Scope.parse(each) for by, each in re.findall(r"(\bby\s*)?\{([^}]*)\}", query) if not by]
