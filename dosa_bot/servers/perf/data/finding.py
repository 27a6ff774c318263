"""The `find_tables` tool."""

import asyncio
from typing import NamedTuple

from dosa_bot.errors import DosaError
from dosa_bot.language import Words
from dosa_bot.masking import scrub_credentials
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.data.choosing import choose
from dosa_bot.servers.perf.data.glossary import entries_for
from dosa_bot.servers.perf.data.keeping import Schemas
from dosa_bot.servers.perf.data.loading import estimate_rows
from dosa_bot.servers.perf.data.schema import Relation, Schema
from dosa_bot.servers.perf.data.schema_text import as_many_as_fit, size_of, tables_text, whole_table
from dosa_bot.servers.perf.data.words import asked_terms
from dosa_bot.servers.perf.failures import DatabaseFailure
from dosa_bot.servers.toolset import Call, Reply

MAX_TEXT_BYTES = 8000
MAX_QUESTION_CHARACTERS = 10_000
MAX_GLOSSARY_CHARACTERS = 200_000
_GLOSSARY_BYTES = 1500
_NEAR_BYTES = 600
_TABLES_BYTES = MAX_TEXT_BYTES - _GLOSSARY_BYTES - _NEAR_BYTES - 900  # The rest is for counts and a gap.
_SMALL_SCHEMA_TABLES = 40
_THE_SCHEMA = Words(ko="스키마", en="the schema")
_EVERY_TABLE = Words(ko="전체 테이블 목록", en="every table")


class TooMuchText(DosaError):
    ko = "{what} 인자가 너무 깁니다(최대 {limit:,}자). 필요한 부분만 보내 주세요."
    en = "The {what} is too long (at most {limit:,} characters). Send only the part that matters."


class _Found(NamedTuple):
    chosen: list[Relation]
    near: list[Relation]
    terms: set[str]
    glossary: list[str]
    is_matched: bool


async def find_tables(
    call: Call, database: Database, schemas: Schemas, question: str, glossary: str
) -> Reply:
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise TooMuchText(what="question", limit=MAX_QUESTION_CHARACTERS)
    if len(glossary) > MAX_GLOSSARY_CHARACTERS:
        raise TooMuchText(what="glossary", limit=MAX_GLOSSARY_CHARACTERS)
    server = database.server.name
    try:
        schema = await schemas.get(database)
        found = await asyncio.to_thread(_find, schema, question, glossary)
        rows = await estimate_rows(database, found.chosen)
    except DatabaseFailure as error:
        failure = error
        reply = reply_with(call, lambda language: [failure.gap(server, _THE_SCHEMA, language)])
        return Reply(reply.text, reply.events, is_error=True)

    gaps = reply_with(
        call, lambda language: [each.gap(server, _EVERY_TABLE, language) for each in schema.gaps]
    )
    where = f", database {database.name}" if database.name else ""
    title = f"{await database.release()}{where}, time zone {schema.time_zone}."
    lines = await asyncio.to_thread(_lines, schema, found, rows)
    text = scrub_credentials("\n".join(filter(None, [title, *lines, gaps.text])))
    # That tables may be hidden matters to the asker only when none was found.
    return Reply(text, () if found.is_matched else gaps.events)


def _find(schema: Schema, question: str, glossary: str) -> _Found:
    entries = entries_for(question, glossary, schema)
    terms = asked_terms(question)
    chosen, near = choose(schema, terms, list(dict.fromkeys(t for each in entries for t in each.relations)))
    is_matched = bool(chosen)
    if not is_matched and _is_small(schema):
        chosen, near = schema.relations, []
    terms |= asked_terms(" ".join(column for each in entries[:50] for column in each.columns))
    return _Found(chosen, near, terms, [each.text for each in entries], is_matched)


def _is_small(schema: Schema) -> bool:
    return (
        len(schema.relations) <= _SMALL_SCHEMA_TABLES
        and sum(size_of(whole_table(each)) for each in schema.relations) <= _TABLES_BYTES
    )


def _lines(schema: Schema, found: _Found, rows: dict[Relation, int]) -> list[str]:
    glossary = as_many_as_fit((f"- {each}" for each in found.glossary), _GLOSSARY_BYTES)
    if len(glossary) < len(found.glossary):
        glossary.append(f"… {len(found.glossary) - len(glossary):,} more lines match")
    texts = tables_text(found.chosen, rows, found.terms, _TABLES_BYTES + _GLOSSARY_BYTES - size_of(glossary))
    total, left_out = len(schema.relations), len(schema.relations) - len(texts)
    count = (
        f"{len(texts)} of {total:,} tables; {left_out:,} left out." if left_out else f"All {total} tables."
    )
    if not found.is_matched:
        count = f"No name or comment matches the question. {count}" if total else "No table is visible."
    lines = [count, *(line for each in texts.values() for line in each)]
    near = (each.written for each in [*found.chosen, *found.near] if each not in texts)
    if names := as_many_as_fit(near, _NEAR_BYTES):
        lines.append(f"Other candidates (ask again by name): {', '.join(names)}")
    return lines + (["Glossary:", *glossary] if glossary else [])
