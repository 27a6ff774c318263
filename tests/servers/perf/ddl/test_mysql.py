"""Each verdict is checked by running the statement with ever heavier algorithms until the server takes one."""

import re

import pytest

from dosa_bot.servers.perf.ddl.changes import Work
from dosa_bot.servers.perf.ddl.mysql import review_migration
from tests.testbed.databases import DRIVER_ERRORS

pytestmark = pytest.mark.engines("mysql")

TABLE = """CREATE TABLE t (id int NOT NULL PRIMARY KEY, user_id int, name varchar(20), mid varchar(40), code varchar(20) NOT NULL DEFAULT 'x',
    state enum('a', 'B'), price decimal(8, 2), note text, KEY by_code (code){more}) CHARSET=utf8mb4 {options}"""
ACTIONS = """
ADD x int | ADD COLUMN x varchar(9) NOT NULL DEFAULT 'a, b' AFTER id | ADD (x int, y int) | ADD x int UNIQUE
ADD x int AS (id + 1) | ADD x int AS (id + 1) STORED | ADD x int DEFAULT (1 + 1) | ADD x datetime DEFAULT CURRENT_TIMESTAMP
ADD x int AUTO_INCREMENT UNIQUE | ADD x int, ADD INDEX (x) | ADD x int, DROP INDEX by_code | ADD x int CHECK (x > 0) | DROP name | DROP COLUMN code | DROP id
RENAME COLUMN name TO title | CHANGE name title varchar(20) | CHANGE `name` title varchar(10) | MODIFY name varchar(60)
MODIFY name varchar(100) | MODIFY mid varchar(100) | MODIFY name text | MODIFY name varchar(20) NOT NULL | MODIFY code varchar(20)
MODIFY code varchar(30) NOT NULL | MODIFY name varchar(20) COMMENT 'not null' | MODIFY name varchar(20) FIRST | MODIFY name varchar(20) AFTER user_id
MODIFY name varchar(20) COLLATE utf8mb4_bin | MODIFY code varchar(20) COLLATE utf8mb4_bin NOT NULL | MODIFY name varchar(20) CHARACTER SET latin1
MODIFY id bigint | MODIFY id integer | MODIFY user_id int unsigned | MODIFY id int AUTO_INCREMENT | MODIFY price numeric(8,2) | MODIFY price decimal(10, 2)
MODIFY state enum('a', 'B', 'c') | MODIFY state enum('c', 'a', 'B') | ALTER name SET DEFAULT 'a' | ALTER COLUMN code DROP DEFAULT
ADD INDEX (name) | ADD CONSTRAINT u UNIQUE KEY (name, code) | ADD FULLTEXT (note) | DROP INDEX by_code | RENAME INDEX by_code TO other
DROP PRIMARY KEY | DROP PRIMARY KEY, ADD PRIMARY KEY (id, code) | ADD CONSTRAINT fk FOREIGN KEY (user_id) REFERENCES users (id) | ADD CHECK (id > 0)
ENGINE=InnoDB | FORCE | ROW_FORMAT=COMPACT | AUTO_INCREMENT = 50 | COMMENT 'orders' | CONVERT TO CHARACTER SET latin1 | DEFAULT CHARSET=latin1 | STATS_PERSISTENT=1
"""
FULLTEXT, COMPRESSED = {"more": ", FULLTEXT (note)"}, {"options": "ROW_FORMAT=COMPRESSED"}
OWNED = {
    "more": ", CONSTRAINT fk FOREIGN KEY (user_id) REFERENCES users (id), CONSTRAINT c CHECK (price > 0)"
}
CASES = [(action.strip(), {}) for action in re.split(r"\||\n", ACTIONS.strip())] + [
    ("ADD x int", FULLTEXT),
    ("FORCE", FULLTEXT),
    ("ADD FULLTEXT (name)", FULLTEXT),
    ("ADD INDEX (name)", FULLTEXT),
    ("ADD x int", COMPRESSED),
    ("DROP name", COMPRESSED),
    ("DROP FOREIGN KEY fk", OWNED),
    ("DROP CONSTRAINT c", OWNED),
    ("RENAME COLUMN user_id TO owner", OWNED),
]
LADDER = [("INSTANT", "NONE"), ("INPLACE", "NONE"), ("INPLACE", "SHARED"), ("COPY", "SHARED")]


async def create(database, more="", options=""):
    await database.execute(
        "DROP TABLE IF EXISTS t",
        "CREATE TABLE IF NOT EXISTS users (id int PRIMARY KEY)",
        TABLE.format(more=more, options=options),
        "INSERT INTO t (id, name) VALUES (1, 'a')",
    )


async def observe(database, sql):
    """The algorithm and lock that the server accepts, and whether the table is then another."""
    catalogue = "innodb_sys_tables" if database.instance.name == "mariadb" else "innodb_tables"
    identity = f"SELECT space FROM information_schema.{catalogue} WHERE name = '{database.name}/t'"
    before = await database.execute(identity)
    for algorithm, lock in LADDER:
        try:
            await database.execute(
                f"{sql}, ALGORITHM={algorithm}" + f", LOCK={lock}" * (algorithm != "INSTANT")
            )
        except DRIVER_ERRORS:
            if algorithm == "COPY":
                raise
        else:
            break
    return algorithm, lock, await database.execute(identity) != before


@pytest.mark.parametrize(
    ("action", "table"), CASES, ids=[f"{action} {' '.join(table.values())[:20]}" for action, table in CASES]
)
async def test_the_verdict_is_what_the_server_does(scratch, tools, action, table):
    await create(scratch, **table)
    [change] = await review_migration(tools.database, f"ALTER TABLE t {action}")
    assert (change.failure, change.unknowns) == (None, [])
    assert (change.algorithm, change.holds[0].lock, change.work == Work.REWRITE) == await observe(
        scratch, change.sql
    )


async def test_an_unchecked_foreign_key_needs_no_copy(scratch, tools):
    await create(scratch)
    sql = "ALTER TABLE t ADD FOREIGN KEY (user_id) REFERENCES users (id)"
    [change] = await review_migration(
        tools.database, f"/*!40014 SET @old=@@foreign_key_checks, foreign_key_checks = 0 */; {sql}"
    )
    await scratch.execute("SET foreign_key_checks = 0")
    seen = await observe(scratch, sql)
    await scratch.execute("SET foreign_key_checks = 1")
    assert (change.algorithm, change.holds[0].lock, False) == seen
    assert [hold.target.name for hold in change.holds] == ["t", "users"]


@pytest.mark.parametrize(
    "sql",
    ["ALTER TABLE t ADD x int -- why\n", "CREATE UNIQUE INDEX u ON t (name)", "DROP INDEX by_code ON t", "ALTER TABLE t ADD FULLTEXT (note)", "OPTIMIZE TABLE t"],
)  # fmt: skip
async def test_the_safer_form_runs(scratch, tools, sql):
    await create(scratch)
    [finding] = (await tools.review(sql)).of("finding")
    async with scratch.instance.session(scratch.name) as session:
        await session.execute(*finding.command.split(";\n"))
        assert await session.value("SELECT @@lock_wait_timeout") == 2


@pytest.mark.parametrize(
    "action", ["MODIFY id bigint, ALGORITHM=INPLACE", "ADD INDEX (name), ALGORITHM INSTANT", "ADD FULLTEXT (note), LOCK=NONE", "ADD name int", "DROP absent"]
)  # fmt: skip
async def test_a_refusal_is_foreseen(scratch, tools, action):
    await create(scratch)
    assert "The server would refuse it" in (await tools.review(f"ALTER TABLE t {action}")).text
    with pytest.raises(DRIVER_ERRORS):
        await scratch.execute(f"ALTER TABLE t {action}")


async def test_a_column_in_a_foreign_key_cannot_change_type_until_the_key_is_gone(scratch, tools):
    await create(scratch, **OWNED)
    widen = ["ALTER TABLE t MODIFY user_id bigint", "ALTER TABLE users MODIFY id bigint"]
    for sql in [*widen, "ALTER TABLE t DROP user_id"]:
        assert "part of the foreign key fk" in (await tools.review(sql)).text
        with pytest.raises(DRIVER_ERRORS):
            await scratch.execute(sql)
    assert "refuse" not in (await tools.review(";".join(["ALTER TABLE t DROP FOREIGN KEY fk", *widen]))).text


async def test_a_default_that_differs_by_row_is_a_copy(scratch, tools):
    await create(scratch)
    sql = "ALTER TABLE t ADD x varchar(40) DEFAULT (uuid())"
    answer = await tools.review(sql)
    assert "ALGORITHM=COPY" in answer.text
    if "is refused" in answer.text:
        with pytest.raises(DRIVER_ERRORS, match="unsafe"):
            await scratch.execute(sql)
    else:
        assert await observe(scratch, sql) == ("COPY", "SHARED", True)


async def test_instant_changes_run_out(scratch, tools):
    await create(scratch)
    await scratch.execute(*["ALTER TABLE t ADD y int", "ALTER TABLE t DROP y"] * 32)
    [change] = await review_migration(tools.database, "ALTER TABLE t ADD x int")
    assert change.algorithm == (await observe(scratch, change.sql))[0]


async def test_attributes_that_modify_drops_are_named(scratch, tools):
    await create(scratch)
    assert "loses its NOT NULL, DEFAULT" in (await tools.review("ALTER TABLE t MODIFY code varchar(30)")).text


async def test_a_swap_of_names_breaks_no_client(scratch, tools):
    await create(scratch)
    assert "fails at once" in (await tools.review("RENAME TABLE t TO old")).text
    assert "name t fails" not in (await tools.review("RENAME TABLE t TO old, users TO t")).text


async def test_another_engine_is_not_guessed_at(scratch, tools):
    await create(scratch, options="ENGINE=MyISAM")
    answer = await tools.review("ALTER TABLE t ADD x int")
    assert [event.type for event in answer.events] == ["gap"]
