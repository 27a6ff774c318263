"""Finds Korean and English words in a sentence, where Python's `\\b` is of no use."""

import re
from collections.abc import Iterable

HANGUL = "가-힣ㄱ-ㅣ"


def keywords(words: Iterable[str] | str) -> re.Pattern[str]:
    """Matches any of the words, which a string gives with `|` between them."""
    each = words.split("|") if isinstance(words, str) else words
    return re.compile("|".join(map(_pattern, each)), re.IGNORECASE)


def _pattern(word: str) -> str:
    if word.isascii():
        body = r"[\s_-]+".join(map(re.escape, word.split()))
        return rf"(?<![a-z0-9]){body}(?:s|es|d|ed|ing|er|ers)?(?![a-z0-9])"
    body = r"\s*".join(map(re.escape, word.split()))
    # Korean is often typed without spaces, but one syllable alone is inside too many words: 락 in 연락처.
    return rf"(?<![{HANGUL}]){body}" if len(word) == 1 else body
