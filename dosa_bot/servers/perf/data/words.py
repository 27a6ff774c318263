"""Turns names, comments and questions into terms that can be compared.

An English term is a singular word, or neighbouring words run together. A Korean term is a pair of
neighbouring syllables, which finds a word whatever its spacing and particles, with no dictionary.
"""

import re
import tomllib
import unicodedata
from pathlib import Path

_LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
_EMPTY_WORDS = frozenset(_LISTS["empty"].split())
_WORD = re.compile(r"[가-힣]+|\d+|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z가-힣]+")
_SHORT_WITH_PARTICLE = re.compile(r"(.)들?(?:별로?|[은는이가을를의에도만과와로]|에서|으로|마다)?")
# Both a singular and its plural lose their ending, so `movie` meets `movies` and `city` meets `cities`.
_ENDING = re.compile(r"(?<=..)(?:ies?|ys?|es?|(?<![su])s)$")
_IRREGULAR = {"people": "person", "children": "child", "menus": "menu", "skus": "sku", "ids": "id"}
_TABLE_PREFIXES = frozenset({"t", "tb", "tbl", "v", "vw", "mv", "dim", "fact"})
_LONGEST_PHRASE = 5


def words_of(text: str) -> list[str]:
    """`orderItems`, `ORDER_ITEM` and `order items` give the same words."""
    return [_stem(word.lower()) for word in _WORD.findall(unicodedata.normalize("NFKC", text))]


def _stem(word: str) -> str:
    word = _IRREGULAR.get(word, word)
    stem = _ENDING.sub("", word)
    return stem[:-1] if stem.endswith("us") and len(stem) > 3 else stem  # status, statuses; house, houses


_EMPTY = _EMPTY_WORDS | {_stem(word) for word in _EMPTY_WORDS}


def subject_of(table: str) -> list[str]:
    """A table's words, without a prefix such as `tb_`."""
    words = words_of(table)
    return words[1:] if len(words) > 1 and words[0] in _TABLE_PREFIXES else words


def terms_of(words: list[str]) -> set[str]:
    terms = set()
    for word in words:
        if word.isascii():
            terms.add("" if word.isdigit() or len(word) == 1 else word)
        else:
            terms.update(word[start : start + 2] for start in range(max(len(word) - 1, 1)))
    return terms - _EMPTY - {""}


def phrases_of(words: list[str]) -> set[str]:
    """Every run of words as one, so that `order items` finds `order_items`, and `활성 고객` `활성고객`."""
    return {
        "".join(words[start : start + length])
        for start in range(len(words))
        for length in range(1, _LONGEST_PHRASE + 1)
    }


def asked_terms(question: str) -> set[str]:
    """The question's terms, and the English that schemas commonly use for its Korean words."""
    words = words_of(question)
    terms = terms_of(words) | phrases_of(words)
    terms |= {short[1] for word in words if (short := _SHORT_WITH_PARTICLE.fullmatch(word))} - _EMPTY
    english = [
        each
        for word in words
        for korean, translations in _LISTS["english"].items()
        if korean in word
        for each in words_of(translations)
    ]
    pairs = {first + second for first in set(english) for second in set(english)}
    return terms | set(english) | pairs
