"""A server's error about a statement, in plain words."""

from dosa_bot.language import Words
from dosa_bot.servers.perf.failures import Rejected

UNKNOWN_NAME = ("42P01", "42703", 1054, 1146, 1109, 1051)
# By SQLSTATE on PostgreSQL, and by number on MySQL
_MEANINGS: dict[tuple[str | int, ...], Words] = {
    ("42703", 1054): Words(
        ko="없는 컬럼을 썼습니다. 철자와 따옴표, 별칭을 쓴 위치를 확인하세요.",
        en="The SQL names a column that does not exist. Check its spelling, its quotes, and where an alias is used.",
    ),
    ("42P01", "3F000", 1146, 1109, 1051, 1049): Words(
        ko="없는 테이블이나 별칭을 썼습니다.", en="The SQL names a table or alias that does not exist."
    ),
    ("42702", 1052): Words(
        ko="같은 이름의 컬럼이 여러 테이블에 있습니다. 앞에 테이블 이름을 붙이세요.",
        en="More than one table has that column. Put the table's name before it.",
    ),
    ("42803", 1055, 1056, 1111, 1140, 3029): Words(
        ko="집계가 맞지 않습니다. 컬럼은 GROUP BY에 넣거나 집계 함수로 감싸고, 집계 조건은 HAVING에 쓰세요.",
        en="The grouping is wrong. Each column must be in GROUP BY or inside an aggregate, and a condition on an "
        "aggregate belongs in HAVING.",
    ),
    ("42P10", 3065): Words(
        ko="ORDER BY나 GROUP BY가 SELECT 목록에 없는 것을 가리킵니다.",
        en="ORDER BY or GROUP BY points to something that is not selected.",
    ),
    ("42883", "42804", "42846", "42725", 1305, 1582, 1210): Words(
        ko="타입이 맞지 않거나, 그 타입을 받는 함수가 없습니다. 한쪽을 CAST하세요.",
        en="The types do not match, or no such function takes them. Cast one side.",
    ),
    ("22P02", "22007", "22008", 1292, 1366, 1411, 1525): Words(
        ko="값이 타입에 맞지 않습니다. 날짜, 숫자, enum 값의 형식을 확인하세요.",
        en="A value does not fit its type. Check the form of dates, numbers and enum labels.",
    ),
    ("42P22", 1267, 1270, 1271): Words(
        ko="콜레이션이 서로 다른 문자열을 비교했습니다. 한쪽에 COLLATE를 붙이세요.",
        en="Texts of different collations are compared. Put COLLATE on one side.",
    ),
    ("22012", 1365): Words(
        ko="0으로 나눴습니다. 나누는 값을 NULLIF(값, 0)으로 감싸세요.",
        en="It divides by zero. Wrap the divisor in NULLIF(divisor, 0).",
    ),
    ("22003", 1690): Words(
        ko="숫자가 타입의 범위를 넘었습니다. 계산 전에 DECIMAL로 CAST하세요.",
        en="A number is out of its type's range. Cast it to DECIMAL before computing.",
    ),
    ("21000", 1242): Words(
        ko="값 하나가 필요한 서브쿼리가 여러 행을 돌려줬습니다. IN을 쓰거나 집계하세요.",
        en="A subquery gave several rows where one value is needed. Use IN, or aggregate it.",
    ),
    ("42601", 1064): Words(ko="SQL 문법이 잘못되었습니다.", en="The SQL's syntax is wrong."),
    ("40001",): Words(
        ko="리더가 복제를 따라가려고 쿼리를 취소했습니다. 다시 시도하세요.",
        en="The reader cancelled the query to keep up with replication. Try again.",
    ),
}
_CONVERTED = Words(
    ko="타입이 맞지 않는 값을 MySQL이 임의로 변환했으므로 결과가 틀릴 수 있습니다.",
    en="MySQL converted values whose types do not match, so the result may be wrong.",
)


def explain_warnings(warnings: list[str]) -> list[Words]:
    """Where PostgreSQL fails on a mismatch of types, MySQL only warns."""
    codes = ("Warning 1292:", "Warning 1366:", "Warning 1411:")
    return [_CONVERTED] if any(each.startswith(codes) for each in warnings) else []


def in_plain_words(failure: Rejected) -> Words | None:
    return next((words for codes, words in _MEANINGS.items() if failure.values["code"] in codes), None)
