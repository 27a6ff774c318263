"""Finds the entries of a team's glossary that a question uses, in whatever form they were written."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from dosa_bot.servers.perf.data.schema import Relation, Schema
from dosa_bot.servers.perf.data.words import asked_terms, terms_of, words_of

_MAX_LINE = 600
_MARKS = re.compile(r"^\s*(?:#+|[-*+•>]|\d+[.)])\s+")
_SEPARATOR = re.compile(
    r"[→⇒➡←↔|:=\t]|<?-+>|\s[-\u2013—]\s|(?<=\S)(?:은|는|이란|란)\s|\s(?:means|is|are)\s"
    r"|[\s,](?=`?[A-Za-z_]\w*\.[A-Za-z_])"
)
_SYNONYMS = re.compile(r"[,/;()·]|\s(?:or|또는)\s")
_NAME = r"(?:[A-Za-z_][A-Za-z0-9_$]*|[가-힣][\w$]*)"
_REFERENCE = re.compile(rf"{_NAME}(?:\.{_NAME})*")
_QUOTES = str.maketrans("", "", '`"“”\\')


class Entry(NamedTuple):
    text: str
    relations: list[Relation]
    columns: list[str]


def entries_for(question: str, glossary: str, schema: Schema) -> list[Entry]:
    terms = asked_terms(question)
    run_together = "".join(words_of(question))

    def is_used(term: str) -> bool:
        words = words_of(term)
        whole, parts = "".join(words), terms_of(words)
        is_long_korean = len(whole) > 2 and not whole.isascii()
        return bool(parts) and (
            whole in terms or parts <= terms or (is_long_korean and whole in run_together)
        )

    texts = (text for term, text in _entries(glossary) if any(map(is_used, _SYNONYMS.split(term))))
    return [_resolved(text, schema) for text in dict.fromkeys(texts)]


def _entries(glossary: str) -> Iterator[tuple[str, str]]:
    """Each line with the term that it defines: its own, and that of a heading or a less indented line above."""
    above: list[tuple[int, str]] = []
    for raw in unicodedata.normalize("NFKC", glossary).replace("\ufeff", "").splitlines():
        raw = raw[:_MAX_LINE]
        line = _MARKS.sub("", raw).replace("**", "").strip()
        if not re.search(r"\w", line):
            continue
        depth = -1 if raw.startswith("#") else len(raw) - len(raw.lstrip())
        above = [each for each in above if each[0] < depth]
        parts = [part.strip() for part in _SEPARATOR.split(line) if re.search(r"[^\W\d]", part)]
        text = " ".join(line.strip("| ").split())
        for _, term in above:
            yield term, f"{term}: {text}"
        if names := [part for part in parts if not re.search(r"\w\.\w", part.translate(_QUOTES))]:
            above.append((depth, names[0]))
            # A table may give a term several cells, such as one for each language.
            for name in (names if "|" in line else names[:1]) if len(parts) > 1 else ():
                yield name, text


def _resolved(text: str, schema: Schema) -> Entry:
    relations, columns, missing = [], [], []
    for reference in _REFERENCE.findall(text.translate(_QUOTES)):
        parts = reference.split(".")
        qualified = schema.named(parts[1], parts[0]) if len(parts) > 1 else []
        found, rest = (qualified, parts[2:]) if qualified else (schema.named(parts[0]), parts[1:])
        relations += found[:1]
        columns += rest or parts
        # A Korean name may have a particle on it, so only others are called missing.
        if found and rest and rest[0].isascii() and not found[0].column(rest[0]):
            missing.append(reference)
    note = f" [not in the schema: {', '.join(missing)}]" if missing else ""
    return Entry(text + note, relations, columns)
