"""Reports that a team drops into its folder."""

import json
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.errors import ConfigError
from dosa_bot.servers.perf.connections import Release
from dosa_bot.servers.perf.reports.files import read_folder
from dosa_bot.tool_protocol import REPORTS_URI
from tests.servers.perf.client import open_perf
from tests.testbed.incidents import create_orders

REPORT = """\
-- Tables by name.
-- ko: 이름으로 찾는 테이블
-- mask: example
SELECT table_name AS name, 2048 AS size_bytes, 'SELECT 42' AS example
FROM information_schema.tables
WHERE table_name = %(table)s AND table_name LIKE '%s'
LIMIT %(limit)s;
"""


def read_one(folder, content, name="mine.sql"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    [report] = read_folder(folder, is_shipped=False).values()
    return report


async def test_a_file_becomes_a_report(database, tmp_path):
    await database.execute("CREATE TABLE own_things (id int)")
    (tmp_path / "Find Me.txt").write_text("not SQL")
    (tmp_path / "by_name.sql").write_text(REPORT)
    async with open_perf(database.url, perf={"reports": str(tmp_path)}) as perf:
        answer = await perf.report("by_name", table="own_things")
        assert answer.records == [{"name": "own_things", "size": "2 kB", "example": "SELECT ?"}]
        assert (await perf.report("by_name", table="x' OR 'a' = 'a")).records == []
        [tool] = [each for each in (await perf.client.list_tools()).tools if each.name == "report"]
        listing = json.loads((await perf.client.read_resource(REPORTS_URI)).contents[0].text)
    assert "by_name" in tool.description
    description = {"ko": "이름으로 찾는 테이블", "en": "Tables by name."}
    assert {"name": "by_name", "engines": ["postgresql", "mysql"], "description": description} in listing


async def test_it_runs_under_the_guard_and_replaces_a_shipped_one_of_its_name(database, tmp_path):
    await create_orders(database)
    (tmp_path / "tables.sql").write_text("SELECT count(*) AS orders FROM orders")
    (tmp_path / "wipe.sql").write_text("DELETE FROM orders")
    async with open_perf(database.url, perf={"reports": str(tmp_path)}) as perf:
        assert "read_rows" in (await perf.report("tables")).text
    async with open_perf(database.url, perf={"reports": str(tmp_path)}, read_rows=True) as perf:
        assert (await perf.report("wipe")).is_error
        assert (await perf.report("tables")).records == [{"orders": "3"}]


@pytest.mark.parametrize(
    ("release", "chosen"),
    [
        (Release("postgresql", (16, 4)), "postgresql"),
        (Release("postgresql", (17, 0)), "postgresql-17"),
        (Release("postgresql", (17, 0), is_aurora=True), "postgresql-17"),
        (Release("mysql", (8, 0, 40)), "mysql"),
        (Release("mysql", (8, 4, 2)), "mysql-8.4"),
        (Release("mysql", (8, 4, 2), is_aurora=True), "aurora-mysql"),
        (Release("mariadb", (10, 11, 6)), "mysql"),
    ],
)
def test_a_server_gets_the_most_specific_variant(tmp_path, release, chosen):
    for variant in ("postgresql", "postgresql-17", "mysql", "mysql-8.4", "aurora-mysql"):
        (tmp_path / f"mine.{variant}.sql").write_text(variant)
    assert read_one(tmp_path, "any").variant_for(release).sql == chosen


@pytest.mark.parametrize(
    "saved",
    [
        REPORT.replace("\n", "\r\n").encode("utf-8-sig"),
        unicodedata.normalize("NFD", REPORT),
        REPORT.replace(" ", "\xa0").replace("SELECT\xa042", "SELECT 42"),
        "\n\n-----------\n"
        + REPORT.replace("-- mask:", "--MASK :").replace("\nSELECT", "\n-- ======\n\nSELECT"),
        REPORT.replace("-- mask: example\n", "") + "-- mask: example",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    report = read_one(tmp_path, saved, "Mine.SQL")
    assert (report.name, report.description.en, report.description.ko) == (
        "mine",
        "Tables by name.",
        "이름으로 찾는 테이블",
    )
    assert report.variants[0].listed("mask") == ["example"]
    assert report.variants[0].sql.startswith(REPORT[REPORT.index("SELECT") :].strip())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("my report.sql", REPORT, "no spaces"),
        ("mine.postgres.sql", REPORT, "NAME.postgresql.sql"),
        ("mine.sql", REPORT.encode("cp949"), "not UTF-8"),
        ("mine.sql", REPORT.encode("utf-16"), "not UTF-8"),
        ("mine.sql", "-- To do", "no SQL"),
        ("mine.sql", "SELECT '%(table)s'", "without quotes"),
        ("mine.sql", "SELECT 1" + " " * 70_000, "at most 64 kB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(ConfigError, match=f"{name}: .*{cause}"):
        read_one(tmp_path, content, name)


@given(st.lists(st.text(st.characters(exclude_categories=("Cs", "Cc")), max_size=30), max_size=5))
def test_no_comment_above_it_changes_the_sql_or_drops_a_mask(tmp_path, comments):
    header = "".join(f"--{each}\n" for each in comments)
    [variant] = read_one(tmp_path, f"{header}-- mask: query\n{header}SELECT 1").variants
    assert variant.sql == "SELECT 1" and "query" in variant.listed("mask")


@pytest.mark.engines("postgresql")
async def test_the_manuals_example_runs(database, tmp_path):
    manual = (Path(__file__).parents[4] / "docs/reports.md").read_text(encoding="utf-8")
    [(name, sql)] = re.findall(r"`reports/(\S+)`:\n\n```sql\n(.*?)```", manual, re.DOTALL)
    (tmp_path / name).write_text(sql.replace("interval '1 day'", "interval '0'"))
    await database.execute("SELECT 42")
    async with open_perf(database.url, perf={"reports": str(tmp_path)}) as perf:
        sessions = {each["pid"]: each for each in (await perf.report("old_sessions")).records}
    assert sessions[str(database.admin.id)]["query"] == "SELECT ?"
