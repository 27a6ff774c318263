"""Finds the nicknames that a word resembles, without comparing it with each of a thousand."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, pairwise

_COMPARED = 12


def resembling(word: str, nicknames: Iterable[str], cutoff: float = 0.6) -> list[str]:
    """Likeliest first. Only those that share the most pairs of letters with the word are compared."""
    word, known = word[:80], tuple(nicknames)
    if len(known) > _COMPARED:
        by_pair = _by_pair(known)
        shared = Counter(chain.from_iterable(by_pair.get(pair, ()) for pair in _pairs(word)))
        known = tuple(nickname for nickname, _ in shared.most_common(_COMPARED))
    return difflib.get_close_matches(word, known, n=5, cutoff=cutoff)


def _pairs(word: str) -> Iterable[tuple[str, str]]:
    return dict.fromkeys(pairwise(f" {word} "))


@lru_cache(maxsize=64)  # One for each set of servers that a channel sees
def _by_pair(nicknames: tuple[str, ...]) -> dict[tuple[str, str], list[str]]:
    by_pair = defaultdict(list)
    for nickname in sorted(nicknames, key=len):
        for pair in _pairs(nickname):
            by_pair[pair].append(nickname)
    return by_pair
