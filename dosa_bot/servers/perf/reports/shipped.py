"""The reports that come with Dosa, for code that builds on their rows."""

from collections.abc import Sequence
from pathlib import Path

from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.quoting import split_table_name
from dosa_bot.servers.perf.reports.files import read_folder
from dosa_bot.servers.perf.reports.probing import Probed, probe

SHIPPED = read_folder(Path(__file__).parent / "sql")


async def probe_reports(
    database: Database, names: Sequence[str], table: str | None = None, max_rows: int = 200
) -> dict[str, Probed]:
    """Those of the named reports that apply to this server, in one batch."""
    release = await database.release()
    variants = {name: variant for name in names if (variant := SHIPPED[name].variant_for(release))}
    schema, table = split_table_name(table) if table else (None, None)
    values = {"schema": schema, "table": table}
    results = await probe(database, list(variants.values()), values, max_rows=max_rows)
    for probed in results:
        if probed.rows and probed.rows.is_cut:
            probed.rows.is_abandoned = True  # The SQL stopped counting at its limit.
    return dict(zip(variants, results, strict=True))
