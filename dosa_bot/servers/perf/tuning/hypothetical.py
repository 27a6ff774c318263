"""Asks PostgreSQL's planner, through HypoPG, what an index would be worth without building it."""

from collections.abc import Sequence
from dataclasses import dataclass

from dosa_bot.servers.perf.connections import Database, Rows, Statement
from dosa_bot.servers.perf.quoting import identifier, literal
from dosa_bot.servers.perf.tuning.index_ddl import key_list, qualified
from dosa_bot.servers.perf.tuning.indexing import Key, TableShape
from dosa_bot.servers.perf.tuning.postgresql_plans import plan_statements, read_outcomes

_SCHEMA = (
    "SELECT n.nspname FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace WHERE "
    "extname = 'hypopg'"
)
_WORTHWHILE_SHARE = 0.7


@dataclass(frozen=True, slots=True)
class Trial:
    cost_before: float
    cost_after: float
    is_used: bool
    index_bytes: float

    @property
    def helps(self) -> bool:
        return self.is_used and self.cost_after <= self.cost_before * _WORTHWHILE_SHARE


async def find_hypopg(database: Database) -> str | None:
    """The extension's schema, quoted."""
    if database.engine != "postgresql":
        return None
    rows = (await database.fetch(_SCHEMA)).rows
    return identifier(rows[0][0] or "", "postgresql") if rows else None


async def try_index(
    database: Database, hypopg: str, vetted_sql: str, cost: float, table: TableShape, keys: Sequence[Key]
) -> Trial:
    """A hypothetical index outlives its transaction, so the batch that makes it also removes it.

    The whole batch is sent before anything runs, so the server reaches its end even if Dosa has gone.
    """
    ddl = f"CREATE INDEX ON {qualified(table, 'postgresql')} ({key_list(table, keys, 'postgresql')})"
    create = (
        f"SELECT indexname, {hypopg}.hypopg_relation_size(indexrelid) "
        f"FROM {hypopg}.hypopg_create_index({literal(ddl, 'postgresql')})"
    )
    reset = Statement(f"SELECT {hypopg}.hypopg_reset()")
    planning = plan_statements(vetted_sql)
    # Twice, since a cancel that was meant for the plan may land on the first.
    created, *planned, _, _ = await database.run([Statement(create), *planning, reset, reset])
    if not isinstance(created, Rows):
        raise created
    [[name, size]] = created.rows
    plan = read_outcomes(planned)
    is_used = any(f"using {name}" in step.operation for step in plan.steps)
    return Trial(cost, plan.cost or 0, is_used, float(size or 0))
