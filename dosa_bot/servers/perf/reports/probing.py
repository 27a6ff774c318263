"""Runs Dosa's own SQL files in one batch, and says what the account could not see.

A missing privilege often gives fewer rows and no error. So a file's header lists what it `needs`, and each
need is itself a file in `needs/`, whose query returns one true value when the need is met. That value can
stand in the SQL as `%(need)s`, quoted as a name: an extension's need returns its schema.

SHOW cannot choose its columns or be part of a UNION. So a file whose header lists `columns`, as `name` or
`name=Servers_Name`, may hold several statements, whose rows are put together under those names.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dosa_bot.events import Gap
from dosa_bot.inventory import Engine
from dosa_bot.language import Language, Words
from dosa_bot.masking import HIDDEN, mask_message, mask_sql, scrub_credentials
from dosa_bot.servers.perf.connections import Database, Outcome, Rows, Statement
from dosa_bot.servers.perf.failures import DatabaseFailure, Denied, Rejected
from dosa_bot.servers.perf.guard.policy import SECRET_SETTING
from dosa_bot.servers.perf.quoting import Value, identifier, literal
from dosa_bot.servers.perf.reports.files import PLACEHOLDER, Variant, read_folder

# With the pool's grace, a server that has stopped answering is a gap within five seconds.
PROBE_SECONDS = 4.5
NEEDS = read_folder(Path(__file__).parent / "needs")
_USUAL_VALUES = {"schema": None, "table": None, "secret_setting": SECRET_SETTING, "hidden": HIDDEN}


class Unmet(DatabaseFailure):
    """A need that this account or server does not meet. Its file's header has the wording."""

    ko = en = "{why}"

    def __init__(self, need: Variant) -> None:
        super().__init__(why=Words(en=need.header["en"], ko=need.header["ko"]))
        self.advice = Words(en=need.header["fix"], ko=need.header["fix-ko"])

    def gap(self, server: str, what: Words, language: Language) -> Gap:
        fix = self.advice.say(language, server=server)
        return super().gap(server, what, language).model_copy(update={"fix": fix})


@dataclass(slots=True)
class Probed:
    """Rows and failures may come together: the rows are then only what could be seen."""

    rows: Rows | None = None
    failures: list[DatabaseFailure] = field(default_factory=list)


async def probe(
    database: Database,
    variants: Sequence[Variant],
    values: Mapping[str, Value] | None = None,
    *,
    seconds: float = PROBE_SECONDS,
    is_urgent: bool = False,
    max_rows: int = 50_000,
) -> list[Probed]:
    """Raises `DatabaseFailure` when nothing could be run."""
    release = await database.release()
    needs = {
        name: need
        for variant in variants
        for name in variant.listed("needs")
        if (need := NEEDS[name].variant_for(release))
    }
    values = {**_USUAL_VALUES, "limit": max_rows + 1, **(values or {})}
    fillings = {name: literal(value, database.engine) for name, value in values.items()}
    unmet: dict[str, DatabaseFailure] = {}

    async def run(names: list[str], queries: Sequence[Variant]) -> list[Outcome]:
        statements = [Statement(fill(needs[name].sql, fillings)) for name in names]
        statements += [
            Statement(fill(sql, fillings), max_rows) for query in queries for sql in _statements(query)
        ]
        outcomes = await database.run(statements, seconds=seconds, is_urgent=is_urgent) if statements else []
        for name, outcome in zip(names, outcomes, strict=False):
            if not isinstance(outcome, Rows):
                unmet[name] = Unmet(needs[name]) if isinstance(outcome, Denied | Rejected) else outcome
            elif outcome.rows and (value := outcome.rows[0][0]) and value not in ("f", "0"):
                fillings[name] = identifier(value, database.engine)
            else:
                unmet[name] = Unmet(needs[name])
        return outcomes[len(names) :]

    # A need that the SQL names must be known first. The rest travel with it.
    named = [name for name in needs if any(f"%({name})s" in variant.sql for variant in variants)]
    await run(named, [])
    runnable = [each for each in variants if not any(f"%({name})s" in each.sql for name in unmet)]
    outcomes = iter(await run([name for name in needs if name not in named], runnable))

    results = []
    for variant in variants:
        probed = Probed(failures=[unmet[name] for name in variant.listed("needs") if name in unmet])
        own = [next(outcomes) for _ in _statements(variant)] if variant in runnable else []
        if parts := [outcome for outcome in own if isinstance(outcome, Rows)]:
            probed.rows = mask_columns(_put_together(parts, variant), variant, database.engine)
        # An unmet need explains an error, but not a time-out.
        explained = (Denied, Rejected) if probed.failures else ()
        for outcome in own:
            if isinstance(outcome, DatabaseFailure) and not isinstance(outcome, explained):
                probed.failures.append(outcome)
        # A batch that ran out of time gives the same failure for each of its statements.
        probed.failures = list({str(failure): failure for failure in probed.failures}.values())
        results.append(probed)
    return results


def _statements(variant: Variant) -> list[str]:
    return variant.sql.split(";\n") if "columns" in variant.header else [variant.sql]


def _put_together(parts: list[Rows], variant: Variant) -> Rows:
    if "columns" not in variant.header:
        return parts[0]
    sources = {each.partition("=")[0]: each.rpartition("=")[2] for each in variant.listed("columns")}
    rows = [[row.get(name) or None for name in sources.values()] for part in parts for row in part.records()]
    return Rows(
        list(sources), rows, sum(part.seen for part in parts), any(part.is_abandoned for part in parts)
    )


def fill(sql: str, fillings: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: fillings.get(found[1], found[0]), sql)


def mask_columns(rows: Rows, variant: Variant, engine: Engine) -> Rows:
    """Statements and messages are masked whatever `read_rows` says, since findings are passed around."""
    for key, mask in (("mask", mask_sql), ("mask-message", mask_message)):
        wanted = [name.lower() for name in variant.listed(key)]
        for place in [place for place, name in enumerate(rows.columns) if name.lower() in wanted]:
            # Thousands of sessions usually share a few statements.
            masked = {
                text: scrub_credentials(mask(text, engine))
                for text in {row[place] for row in rows.rows}
                if text
            }
            for row in rows.rows:
                row[place] = masked.get(row[place] or "")
    return rows
