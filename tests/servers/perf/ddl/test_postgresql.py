"""Each verdict is checked by running the statement, and seeing what the server locked, read and rewrote."""

import re

import psycopg
import pytest

from dosa_bot.servers.perf.ddl.changes import Blocks, Work
from dosa_bot.servers.perf.ddl.postgresql import review_migration
from dosa_bot.servers.perf.ddl.postgresql_locks import MODES

pytestmark = pytest.mark.engines("postgresql")

SCHEMA = """
DROP SCHEMA public CASCADE; CREATE SCHEMA public;
CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE DOMAIN label AS text;
CREATE FUNCTION noop() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES (1);
CREATE TABLE t (id int NOT NULL, user_id int, owner int CONSTRAINT owned REFERENCES users, name varchar(20), code varchar(20),
    folded varchar(20), checked varchar(20) CHECK (checked <> ''), note text, price numeric(8, 2), at timestamp(3), fixed char(3),
    tags varchar(5)[], proven int CHECK (proven IS NOT NULL), shown int);
INSERT INTO t VALUES (1, 1, 1, 'a', 'a', 'a', 'a', 'a', 1, now(), 'a', '{}', 1, 1);
CREATE INDEX by_code ON t (code); CREATE INDEX by_folded ON t (lower(folded)); CREATE UNIQUE INDEX by_id ON t (id); CREATE UNIQUE INDEX by_user ON t (user_id);
ALTER TABLE t ADD CONSTRAINT later CHECK (id > 0) NOT VALID, ADD CONSTRAINT later_key FOREIGN KEY (user_id) REFERENCES users NOT VALID;
CREATE TRIGGER old BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION noop();
CREATE VIEW v AS SELECT shown FROM t; CREATE MATERIALIZED VIEW m AS SELECT 1 AS n;
CREATE TABLE p (k int, code varchar(5)) PARTITION BY LIST (k); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE INDEX ON p (code);
CREATE TABLE loose (k int, code varchar(5)); CREATE INDEX ON loose (code); INSERT INTO p VALUES (1); INSERT INTO loose VALUES (2);
ANALYZE t, users;
"""
ACTIONS = """
ADD x int | ADD x int NOT NULL DEFAULT 5 | ADD x timestamptz DEFAULT now() | ADD x uuid DEFAULT gen_random_uuid()
ADD x timestamptz DEFAULT clock_timestamp() | ADD x bigserial | ADD x int GENERATED ALWAYS AS IDENTITY
ADD x int GENERATED ALWAYS AS (id + 1) STORED | ADD x positive | ADD x label | ADD x int UNIQUE | ADD x int CHECK (x > 0)
ADD x int REFERENCES users | ADD x int DEFAULT 1 REFERENCES users | ADD IF NOT EXISTS name serial
DROP note | DROP owner | DROP IF EXISTS absent | ALTER name SET DEFAULT random() | ALTER id DROP NOT NULL
ALTER name SET NOT NULL | ALTER id SET NOT NULL | ALTER proven SET NOT NULL | ALTER name SET STATISTICS 500
ALTER id TYPE bigint | ALTER id TYPE integer | ALTER name TYPE varchar(30) | ALTER name TYPE varchar(10) | ALTER name TYPE text
ALTER name TYPE text USING name::text | ALTER name TYPE text USING upper(name) | ALTER note TYPE varchar | ALTER note TYPE varchar(99)
ALTER name TYPE varchar(30) USING name::varchar(30) | ALTER name TYPE varchar(30) USING name::varchar(5)
ALTER proven SET NOT NULL, DROP CONSTRAINT t_proven_check
ALTER note TYPE label | ALTER code TYPE text | ALTER code TYPE varchar(30) COLLATE "C" | ALTER folded TYPE varchar(30)
ALTER checked TYPE varchar(30) | ALTER price TYPE numeric(10, 2) | ALTER price TYPE numeric(10, 3) | ALTER price TYPE numeric
ALTER at TYPE timestamp | ALTER at TYPE timestamp(0) | ALTER fixed TYPE char(5) | ALTER fixed TYPE text | ALTER tags TYPE varchar(9)[]
ALTER owner TYPE bigint | ADD CHECK (id > 0) | ADD CHECK (id > 0) NOT VALID | ADD FOREIGN KEY (id) REFERENCES users
ADD FOREIGN KEY (id) REFERENCES users NOT VALID | ADD PRIMARY KEY (name) | ADD CONSTRAINT u UNIQUE (name, code)
ADD PRIMARY KEY USING INDEX by_id | ADD PRIMARY KEY USING INDEX by_user | ADD EXCLUDE (id WITH =)
VALIDATE CONSTRAINT later | VALIDATE CONSTRAINT later_key | VALIDATE CONSTRAINT owned | DROP CONSTRAINT owned | DROP CONSTRAINT later
SET (fillfactor = 70) | SET UNLOGGED | SET LOGGED | DISABLE TRIGGER old | ENABLE ALWAYS TRIGGER old | REPLICA IDENTITY FULL
ENABLE ROW LEVEL SECURITY | RENAME name TO title | RENAME TO u | SET (fillfactor = 70), ADD x int, ALTER name SET NOT NULL
"""
STATEMENTS = [f"ALTER TABLE t {action.strip()}" for action in re.split(r"\||\n", ACTIONS.strip())] + [
    "CREATE INDEX ON t (name)",
    "CREATE INDEX ON p (k)",
    "CREATE INDEX ON ONLY p (k)",
    "DROP INDEX public.by_code",
    "REINDEX INDEX by_code",
    "CLUSTER t USING by_id",
    "REFRESH MATERIALIZED VIEW m",
    "CREATE TRIGGER new BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION noop()",
    "DROP TRIGGER old ON t",
    "CREATE POLICY mine ON t USING (true)",
    "LOCK t IN EXCLUSIVE MODE",
    "CREATE TABLE n (id int REFERENCES users)",
    "CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2)",
    "ALTER TABLE p ATTACH PARTITION loose FOR VALUES IN (2)",
    "ALTER TABLE p DETACH PARTITION p1",
    "ALTER TABLE p ALTER code TYPE varchar(9)",
    "DROP TABLE p1",
    "ALTER TABLE users ALTER id TYPE bigint",
]
STATE = """
SELECT c.oid, c.relkind, c.relfilenode, pg_stat_get_xact_numscans(c.oid) FROM pg_class c
WHERE c.relnamespace = 'public'::regnamespace
"""


@pytest.fixture(scope="module")
async def schema(scratch):
    await scratch.execute(SCHEMA)


async def observe(session, sql):
    """The strongest lock on each table, and the work done."""
    await session.execute("BEGIN")
    try:
        before = {oid: rest for oid, *rest in await session.execute(STATE)}
        await session.execute(sql)
        after = await session.execute(STATE)
        held = await session.execute(
            "SELECT relation, mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation IS NOT NULL"
        )
    finally:
        await session.execute("ROLLBACK")
    locks = {}
    for oid, mode in held:
        mode = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", mode.removesuffix("Lock")).upper()
        locks[str(oid)] = max(mode, locks.get(str(oid), mode), key=MODES.index)
    files = {file for _, file, _ in before.values()}
    is_scanned = any(
        oid in before and kind in "rm" and scans > before[oid][2] for oid, kind, _, scans in after
    )
    if any(oid in before and kind in "rm" and file not in files for oid, kind, file, _ in after):
        return locks, Work.REWRITE
    if is_scanned and any(kind == "i" and file not in files for _, kind, file, _ in after):
        return locks, Work.INDEX
    return locks, Work.SCAN if is_scanned else Work.CATALOGUE


@pytest.mark.parametrize("sql", STATEMENTS)
async def test_the_verdict_is_what_the_server_does(scratch, schema, tools, sql):
    [change] = await review_migration(tools.database, sql)
    assert (change.failure, change.unknowns) == (None, [])
    locks, work = await observe(scratch.admin, sql)
    assert change.work == work
    said = {hold.target.key: hold.lock for hold in change.holds}
    assert said == {key: locks[key] for key in said}
    tables = await scratch.execute(
        "SELECT oid::text FROM pg_class WHERE relname IN ('t', 'users', 'p', 'm', 'loose')"
    )
    assert {key for (key,) in tables if MODES.index(locks.get(key, MODES[0])) > 2} <= set(said)


@pytest.mark.parametrize(
    "sql",
    [
        "ALTER TABLE t ADD x int NOT NULL",
        "ALTER TABLE t ADD name int",
        "ALTER TABLE t DROP absent",
        "ALTER TABLE t RENAME absent TO x",
        "ALTER TABLE t DROP shown",
        "ALTER TABLE t ALTER shown TYPE bigint",
        "CREATE INDEX CONCURRENTLY ON p (k)",
        "BEGIN; CREATE INDEX CONCURRENTLY ON t (name)",
    ],
)
async def test_a_refusal_is_foreseen(scratch, schema, tools, sql):
    assert "The server would refuse it" in (await tools.review(sql)).text
    with pytest.raises(psycopg.Error):
        await scratch.execute(*sql.split(";"))
    await scratch.execute("ROLLBACK")


@pytest.mark.parametrize(
    "sql",
    [
        "ALTER TABLE t ALTER name SET NOT NULL",
        "ALTER TABLE public.t ADD CHECK (id > 0), ADD CHECK (id < 9), ADD FOREIGN KEY (id) REFERENCES users",
        "ALTER TABLE t ADD PRIMARY KEY (name, id)",
        "ALTER TABLE t ADD CONSTRAINT u UNIQUE (name) DEFERRABLE",
        "CREATE UNIQUE INDEX ON t (name) WHERE id > 0",
        "REINDEX TABLE t",
        "DROP INDEX by_code",
        "ALTER TABLE p DETACH PARTITION p1",
    ],
)
async def test_the_safer_form_runs_and_never_blocks_for_long(scratch, schema, tools, sql):
    [finding] = (await tools.review(sql)).of("finding")
    for step in await review_migration(tools.database, finding.command):
        assert (step.failure, step.unknowns) == (None, [])
        assert step.blocks == Blocks.NOTHING or (step.work == Work.CATALOGUE and step.has_lock_timeout), (
            step.sql
        )
    try:
        await scratch.execute(*finding.command.split(";\n"))
    finally:
        await scratch.execute("RESET lock_timeout", SCHEMA)


async def test_a_concurrent_build_lets_writes_through_and_waits_for_the_writer_named(scratch, schema, tools):
    sql = "CREATE INDEX CONCURRENTLY by_name ON t (name)"
    reader, writer, builder = [await scratch.connect() for _ in range(3)]
    await reader.execute("BEGIN", "SELECT 1 FROM t WHERE false")
    await writer.execute("BEGIN", "UPDATE t SET note = 'b'")
    answer = await tools.review(sql)
    assert "SHARE UPDATE EXCLUSIVE: it builds an index. Meanwhile reads and writes go on." in answer.text
    await builder.start_waiting(sql)
    assert await scratch.execute(f"SELECT pg_blocking_pids({builder.id})") == [([writer.id],)]
    assert re.findall(r"wait for session (\d+)", answer.text) == [str(writer.id)]
    await scratch.execute("DELETE FROM t WHERE false")
    await writer.execute("ROLLBACK")
    await reader.execute("ROLLBACK")
    await builder.running
    await scratch.execute("DROP INDEX by_name")


async def test_a_transaction_keeps_its_locks_through_a_validation(schema, tools):
    sql = "ALTER TABLE t ADD CONSTRAINT c CHECK (id > 0) NOT VALID; ALTER TABLE t VALIDATE CONSTRAINT c"
    assert (await review_migration(tools.database, sql))[1].blocks == Blocks.NOTHING
    assert (await review_migration(tools.database, f"BEGIN; {sql}; COMMIT"))[1].blocks == Blocks.EVERYTHING


async def test_a_prepared_transaction_is_named(scratch, schema, tools):
    await scratch.execute("BEGIN", "UPDATE t SET note = 'b'", "PREPARE TRANSACTION 'settle-7'")
    answer = await tools.review("ALTER TABLE t ADD x int")
    await scratch.execute("ROLLBACK PREPARED 'settle-7'")
    assert "wait for session prepared settle-7" in answer.text


@pytest.mark.parametrize("sql", ["DO $$ BEGIN END $$", "ALTER TABLE t ADD x int DEFAULT absent()", "ALTER TABLE t INHERIT users", "DROP TABLE users CASCADE"])  # fmt: skip
async def test_what_is_not_known_is_a_gap(schema, tools, sql):
    answer = await tools.review(sql)
    assert answer.of("gap")
    assert all(each.severity != "info" and not each.command for each in answer.of("finding"))
