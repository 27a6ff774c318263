"""A database with as many tables as a sharded or multi-tenant application has."""

import asyncio

_BUILDERS = 4
_TABLES_A_BATCH = 100


async def create_many_tables(database, count):
    """`tenant_0`, `tenant_1` …, each with a generated key, six columns and a second index.

    Every hundredth has a thousand rows. 10,000 take about a minute on MySQL, so give them a server of
    their own.
    """

    async def build(starts):
        async with database.instance.session(database.name) as session:
            for start in starts:
                numbers = range(start, min(start + _TABLES_A_BATCH, count))
                statements = [each for number in numbers for each in _statements(database.engine, number)]
                if database.engine == "postgresql":
                    statements = [";".join(statements)]  # One commit a batch
                await session.execute(*statements)

    starts = range(0, count, _TABLES_A_BATCH)
    await asyncio.gather(*(build(starts[builder::_BUILDERS]) for builder in range(_BUILDERS)))


def _statements(engine, number):
    table = f"tenant_{number}"
    columns = (
        "customer_id int NOT NULL, status varchar(20) NOT NULL DEFAULT 'new', "
        "total decimal(12, 2), memo varchar(200), created_at timestamp NULL"
    )
    if engine == "postgresql":
        yield f"CREATE TABLE {table} (id serial PRIMARY KEY, {columns})"
        yield f"CREATE INDEX {table}_customer ON {table} (customer_id)"
    else:
        index = f"KEY {table}_customer (customer_id)"
        yield f"CREATE TABLE {table} (id int AUTO_INCREMENT PRIMARY KEY, {columns}, {index})"
    if number % 100 == 0:
        rows = ", ".join(f"({row % 50}, {row})" for row in range(1000))
        yield f"INSERT INTO {table} (customer_id, total) VALUES {rows}"
        yield f"ANALYZE {table}" if engine == "postgresql" else f"ANALYZE TABLE {table}"


# Settings for a server that is to get many tables: durability only slows the building.
QUICK_TO_BUILD = {"postgresql": {}, "mysql": {"sync_binlog": 0, "innodb_flush_log_at_trx_commit": 0}}
