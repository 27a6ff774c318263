"""One policy for both engines: what may be read, and which columns are masked."""

import fnmatch
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import AnyStr

from dosa_bot.inventory import Engine
from dosa_bot.masking import HIDDEN
from dosa_bot.servers.perf.connections import Rows
from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.quoting import identifier, literal

# Names of settings and options that may hold a password, also inside a command or a connection string.
SECRET_SETTING = (
    "conninfo|connstr|_command$|^program$|passphrase|secret|credential|"
    "((?<!expired_)password|passwd|pwd|token|(?<!secure)_auth|(?<!primary_)(?<!standard_)(?<!for_)(?<!ssl_)key)$"
)
_ALWAYS_MASKED = ("secret", "setting", "options")
_MOST_COPIES = 100
# On the server a statement is cut where its first string or comment opens, which needs no tokenizer.
_LEADING_COMMENTS = r"^\s*(?:(?:/\*[^*]*[^*/]\*/|-- [^\r\n]*\r?\n)\s*)+"
_FIRST_STRING = {"postgresql": r"('|\$(?!\d)|--|/\*).*", "mysql": r"""(?s)('|"|#|--|/\*| \.\.\. ).*"""}
_NUMBER = r"(?<![\w$])\d[\w.]*"


class Access(Enum):
    CATALOGUES = auto()
    PLANS = auto()  # Application tables may be named, because the statement is only planned.
    ROWS = auto()


@dataclass(frozen=True, slots=True)
class Relation:
    """A table or view as a statement names it, and where in the text. PostgreSQL gives only a start, in bytes."""

    schema: str | None
    name: str
    start: int = 0
    end: int = 0
    has_alias: bool = False


@dataclass(slots=True)
class Vetted:
    sql: str  # What may be sent. It differs from what was asked where columns are masked.
    catalogues: set[str] = field(default_factory=set)
    masks: dict[str, str] = field(default_factory=dict)  # How each masked column is masked
    reads_rows: bool = False
    asked: str = ""
    mask_result: Callable[[Rows], None] | None = None  # For SHOW, which cannot be masked on the server


class Names:
    """A list of names and `*` patterns."""

    def __init__(self, listing: str) -> None:
        self.exact = frozenset(name for name in listing.split() if "*" not in name)
        self._pattern = re.compile(
            "|".join(fnmatch.translate(name) for name in listing.split() if "*" in name) or "$^"
        )

    def __contains__(self, name: str) -> bool:
        return name in self.exact or bool(name and self._pattern.match(name))


class Policy:
    def __init__(self, engine: Engine) -> None:
        listed = tomllib.loads(Path(__file__).with_name(f"{engine}.toml").read_text(encoding="utf-8"))
        self.engine = engine
        self.catalogues = {schema: Names(names) for schema, names in listed.pop("catalogues").items()}
        self.masked: dict[str, dict[str, str]] = {
            relation: {column: how for how, columns in masks.items() for column in columns.split()}
            for relation, masks in listed.pop("masked").items()
        }
        self.own_settings = frozenset(listed.pop("own_settings").split())
        self.functions = {kind: Names(names) for kind, names in listed.items()}

    def masks_for(self, schema: str, name: str, access: Access) -> dict[str, str]:
        """How each sensitive column of a catalogue is masked. Refuses a catalogue that is not listed."""
        if name not in self.catalogues[schema]:
            raise refusals.UnlistedCatalogue(name=f"{schema}.{name}")
        masks = self.masked.get(f"{schema}.{name}", {})
        return {
            column: how for column, how in masks.items() if how in _ALWAYS_MASKED or access != Access.ROWS
        }

    def masked_copy(
        self, relation: Relation, source: str, columns: Sequence[str], masks: dict[str, str]
    ) -> str:
        """A subquery that stands in for a catalogue, so that no filter or expression meets a real value."""
        selected = []
        for column in columns:
            quoted = identifier(column, self.engine)
            how = masks.get(column.lower())
            selected.append(f"{self._mask(quoted, how)} AS {quoted}" if how else quoted)
        alias = "" if relation.has_alias else f" AS {identifier(relation.name, self.engine)}"
        return f"(SELECT {', '.join(selected)} FROM {source}){alias} "

    def _mask(self, column: str, how: str) -> str:
        is_postgres = self.engine == "postgresql"
        secret, hidden = literal(SECRET_SETTING, self.engine), literal(HIDDEN, self.engine)
        match how:
            case "statement":
                return self._replaced(
                    column, (_LEADING_COMMENTS, ""), (_FIRST_STRING[self.engine], "?…"), (_NUMBER, "?")
                )
            case "message":  # A value follows a quote or a colon.
                return self._replaced(column, (r"""(?s)['":].*""", " ?…"), (_NUMBER, "?"))
            case "setting":
                is_secret = f"name ~* {secret}" if is_postgres else f"lower(variable_name) REGEXP {secret}"
                return f"CASE WHEN {is_secret} AND {column} <> '' THEN {hidden} ELSE {column} END"
            case "options":
                name = "pg_catalog.split_part(item, '=', 1)"
                item = f"CASE WHEN {name} ~* {secret} THEN {name} || '=' || {hidden} ELSE item END"
                return f"(SELECT pg_catalog.array_agg({item}) FROM pg_catalog.unnest({column}) AS item)"
            # An audit asks which accounts have no password, or an old kind of hash.
            case "secret" if is_postgres:
                return rf"pg_catalog.substring({column}, '^(md5|SCRAM-SHA-256\$|)') || {hidden}"
            case "secret":
                return f"CASE WHEN length({column}) > 0 THEN {hidden} WHEN length({column}) = 0 THEN '' END"
        is_set = f"{column} IS NOT NULL" if is_postgres else f"length({column}) > 0"
        return f"CASE WHEN {is_set} THEN {hidden} END"

    def _replaced(self, column: str, *patterns_and_marks: tuple[str, str]) -> str:
        if self.engine == "postgresql":
            text, call = f"pg_catalog.left({column}, 4096)", "pg_catalog.regexp_replace({}, {}, '{}', 'g')"
        else:
            text, call = f"left(convert({column} USING utf8mb4), 4096)", "regexp_replace({}, {}, '{}')"
        for pattern, mark in patterns_and_marks:
            text = call.format(text, literal(pattern, self.engine), mark)
        return text


def is_secret_setting(name: str) -> bool:
    return bool(re.search(SECRET_SETTING, name.lower()))


def require_rows(name: str, access: Access) -> None:
    if access == Access.CATALOGUES:
        raise refusals.RowsWithheld(name=name)


@contextmanager
def inside(where: str | None) -> Iterator[None]:
    """Says, in a refusal, which view or function hid the cause."""
    try:
        yield
    except refusals.Refusal as refusal:
        if where is None:
            raise
        raise refusals.HiddenInside(refusal=refusal.words, where=where) from None


def check_copies(count: int) -> None:
    if count > _MOST_COPIES:
        raise refusals.TooLong(limit=f"{_MOST_COPIES} masked catalogues")


def splice(sql: AnyStr, edits: list[tuple[int, int, AnyStr]]) -> AnyStr:
    for start, end, text in sorted(edits, reverse=True):
        sql = sql[:start] + text + sql[end:]
    return sql
