from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.masking import mask_sql
from dosa_bot.servers.aws import log_formats, log_sources
from tests.servers.aws.conftest import NOW, ask
from tests.testbed.databases import DRIVER_ERRORS, eventually

GROUP = "/aws/rds/cluster/order/postgresql"


def slow_entry(sql, seconds=2.0, minutes_ago=5):
    at = NOW - timedelta(minutes=minutes_ago)
    return (
        f"# Time: {at:%Y-%m-%dT%H:%M:%S}.000000Z\n# User@Host: app[app] @  [10.0.0.7]  Id:    12\n"
        f"# Query_time: {seconds:f}  Lock_time: 0.500000 Rows_sent: 1  Rows_examined: 90000\n"
        f"use shop;\nSET timestamp={at.timestamp():.0f};\n{sql};\n"
    )


SLOW_ENTRY = slow_entry("SELECT 1")


def line(level, text, pid=77):
    return f"2027-01-02 02:55:00 UTC:10.0.0.7(51234):app@shop:[{pid}]:{level}:  {text}"


@pytest.fixture
def exported(aws):
    aws.clusters[0]["EnabledCloudwatchLogsExports"] = ["postgresql"]
    aws.log_groups[GROUP] = []
    return lambda *message, stream="order-1.0": aws.add_log_event(GROUP, stream, 5, line(*message))


async def test_slow_statements_are_grouped_by_fingerprint_across_files_and_portions(aws):
    aws.portion_size = 150
    aws.log_files["pay"] = {
        "slowquery/mysql-slowquery.log.1": (NOW - timedelta(hours=2), slow_entry("SELECT old", 50, 130)),
        "slowquery/mysql-slowquery.log.2": (
            NOW - timedelta(minutes=30),
            slow_entry("SELECT early", 50, 90)
            + slow_entry("SELECT * FROM m WHERE id IN (1, 2)\nAND n = 'kim'", 4, 40),
        ),
        "slowquery/mysql-slowquery.log": (
            NOW,
            slow_entry("select * from m where id in (7) and n = 'lee' /* web */", 3)
            + slow_entry("COMMIT", 5),
        ),
    }

    [table] = (await ask("logs", server="pay", log="slow")).events

    assert table.rows == [
        [
            "2",
            "7s",
            "4s",
            "01-02 11:20",
            "1s",
            "90,000",
            "app",
            "pay",
            "SELECT * FROM m WHERE id IN (?, ?) AND n = ?",
        ],
        ["1", "5s", "5s", "01-02 11:55", "500ms", "90,000", "app", "pay", "COMMIT"],
    ]
    assert not any(each["LogFileName"].endswith(".1") for each in aws.sent("rds:DownloadDBLogFilePortion"))


async def test_errors_from_cloudwatch_are_grouped_with_their_statement_and_no_values(aws, exported):
    aws.page_size, aws.starts_with_empty_page = 2, True
    for pid, email in enumerate(("kim@secret", "lee@secret")):
        exported("ERROR", 'duplicate key value violates unique constraint "member_email"', pid)
        exported("DETAIL", f"Key (email)=({email} ERROR:) already exists.", pid)
        exported("STATEMENT", f"INSERT INTO member\n\tVALUES ('{email}')", pid)
    exported("LOG", "server process (PID 9) was terminated by signal 9: Killed", stream="order-2.0")
    exported("LOG", "duration: 9000.0 ms  plan:\n\tFilter: (note = 'could not secret')")
    exported("FATAL", "from another instance", stream="order-10.0")

    answer = await ask("logs", server="order", log="error")

    assert [[row[0], *row[4:]] for row in answer.events[0].rows] == [
        ["1", "order-2", "server process (PID 9) was terminated by signal 9: Killed", ""],
        [
            "2",
            "order-1",
            'duplicate key value violates unique constraint "member_email"',
            "INSERT INTO member VALUES (?)",
        ],
    ]
    assert "secret" not in answer.everything


async def test_contains_cannot_test_for_a_masked_value(aws, exported):
    exported("LOG", "duration: 1500.0 ms  execute <unnamed>: SELECT * FROM member WHERE name = 'kim'")

    async def rows(contains):
        return (await ask("logs", resource="order-1", log="slow", contains=contains)).events[0].rows

    assert len(await rows("MEMBER")) == 1
    assert await rows("kim") == []


async def test_a_long_log_is_read_from_its_tail_and_said_to_be_cut(aws, monkeypatch):
    monkeypatch.setattr(log_sources, "MOST_BYTES", 600)
    aws.portion_size = 500
    text = slow_entry(f"INSERT INTO t VALUES ('{'secret ' * 200}')") + slow_entry("SELECT 2")
    aws.log_files["pay"]["slowquery/mysql-slowquery.log"] = (NOW, text)

    table, gap = (await ask("logs", server="pay", log="slow")).events

    assert [row[-1] for row in table.rows] == ["SELECT ?"]
    assert "only part of it" in gap.why


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (None, "no log file"),
        ("/rdsdbbin/mysql/bin/mysqld, Version: 8.0.39. started with:\nTcp port: 3306\n", "or the log is off"),
        ('{"time": "2027-01-02 02:55:00"}', "not recognised"),
    ],
)
async def test_a_slow_log_with_nothing_to_read_is_a_gap(aws, text, why):
    if text:
        aws.log_files["pay"]["slowquery/mysql-slowquery.log"] = (NOW, text)

    [gap] = (await ask("logs", server="pay", log="slow")).events

    assert why in gap.why


async def test_both_of_mysqls_error_logs_are_read_without_their_row_dumps(aws):
    aws.log_files["pay"] = {
        "error/mysql-error.log": (
            NOW,
            "2027-01-02T02:58:00.1Z 7 [ERROR] [MY-012469] [InnoDB] Deadlock\n 0: len 6; asc secret;;\n",
        ),
        "error/mysql-error-running.log": (
            NOW,
            "2027-01-02  2:10:00 8 [Warning] Aborted connection 8\n2027-01-02  2:11:00 9 [Warning] Aborted connection 9\n",
        ),
    }

    [table] = (await ask("logs", server="pay", log="error")).events

    assert [row[:4] + row[5:6] for row in table.rows] == [
        ["1", "ERROR", "01-02 11:58", "01-02 11:58", "[MY-012469] [InnoDB] Deadlock"],
        ["2", "WARNING", "01-02 11:10", "01-02 11:11", "Aborted connection 9"],
    ]


async def test_oracles_alert_log_is_text_without_literals(aws):
    aws.add_instance("erp", "oracle-ee")
    aws.log_files["erp"]["trace/alert_ORCL.log"] = (
        NOW,
        "2027-01-02T11:50:00.123456+09:00\nORA-01555 caused by SQL statement below\nselect 1 from t where id = 7654321 and a = q'[it's secret]'\n"
        "2027-01-02T02:55:00.000000+00:00\nThread 1 advanced to log sequence 42\n",
    )

    answer = await ask("logs", resource="erp", log="error")

    assert [(row[0], row[2][:9]) for row in answer.events[0].rows] == [
        ("01-02 11:55", "Thread 1 "),
        ("01-02 11:50", "ORA-01555"),
    ]
    assert "secret" not in answer.everything and "7654321" not in answer.everything
    assert "cannot read this log of oracle-ee" in (await ask("logs", resource="erp", log="slow")).text


@pytest.mark.engines("mysql")
async def test_a_real_mysqls_slow_and_error_logs_are_read(database):
    session = await database.connect()
    path = Path(await session.value("SELECT @@datadir"), await session.value("SELECT @@slow_query_log_file"))
    await session.execute("SET GLOBAL slow_query_log = ON", "SET long_query_time = 0")
    try:
        await session.execute("SELECT SLEEP(0.01),\n'two\nlines'", "FLUSH SLOW LOGS")
    finally:
        await database.execute("SET GLOBAL slow_query_log = OFF")

    [entry] = [each for each in log_formats.read_mysql_slow([path.read_text()]) if "SLEEP(0.01)" in each.sql]
    assert (entry.sql, entry.user) == ("SELECT SLEEP(0.01),\n'two\nlines'", "admin")
    assert entry.seconds >= 0.01
    errors = log_formats.read_mysql_errors([(database.instance.daemon.folder / "log").read_text()])
    assert any("ready for connections" in each.text for each in errors)


@pytest.mark.engines("postgresql")
@pytest.mark.parametrize("prefix", ["%t:%r:%u@%d:[%p]:", "%m:%r:%u@%d:[%p]:%l:%e:%s:%v:%x:%c:%q%a:"])
async def test_a_real_postgresqls_log_is_read_with_either_of_rdss_prefixes(database, prefix):
    session, path = await database.connect(), database.instance.daemon.folder / "log"

    async def has_prefix():
        return await session.value("SHOW log_line_prefix") == prefix

    await session.execute(f"ALTER SYSTEM SET log_line_prefix = '{prefix}'", "SELECT pg_reload_conf()")
    try:
        await eventually(has_prefix)
        start = path.stat().st_size
        await session.execute("SET log_min_duration_statement = 10", "SELECT pg_sleep(0.02),\n'two\nlines'")
        with pytest.raises(DRIVER_ERRORS):
            await session.execute("SELECT 'secret'::int")
    finally:
        await database.execute("ALTER SYSTEM RESET log_line_prefix", "SELECT pg_reload_conf()")

    entries = log_formats.read_postgresql([path.read_bytes()[start:].decode()])
    [slow] = [each for each in entries if "pg_sleep(0.02)" in each.sql]
    [error] = [each for each in entries if "secret" in each.sql]
    assert (mask_sql(slow.sql, "postgresql"), slow.user) == ("SELECT pg_sleep(?), ?", "postgres")
    assert slow.seconds >= 0.02
    assert (error.level, error.sql) == ("ERROR", "SELECT 'secret'::int")


@given(st.integers(0, 700), st.integers(0, 700), st.sampled_from(["\n", " ", "\n# ", ";\n", "''"]))
def test_a_log_cut_anywhere_leaks_no_literal(start, length, filler):
    sql = f"UPDATE t SET a = 'secret{filler}secret' WHERE b = 'secret'"
    in_postgresql = line("LOG", f"duration: 5.0 ms  statement: {sql}").replace("\n", "\n\t") + "\n"
    for engine, read, entry in (
        ("mysql", log_formats.read_mysql_slow, slow_entry(sql)),
        ("postgresql", log_formats.read_postgresql, in_postgresql),
    ):
        assert len(read([entry * 4])) == 4
        for each in read([(entry * 4)[start : start + length]]):
            assert "sec" not in mask_sql(each.sql, engine)


@given(st.text("0123456789-:T Z+[]LOG\n", max_size=12))
def test_a_damaged_time_is_skipped(noise):
    text = f"2027-13-45 99:00:00{noise} 7 [7] ERROR:  x\n2027-13-45T99:00:00Z 7 [ERROR] x\n2027-13-45T99:00:00\nx"

    for read in (log_formats.read_postgresql, log_formats.read_mysql_errors, log_formats.read_oracle_alerts):
        assert read([text]) == []
