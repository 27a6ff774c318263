import pytest

from dosa_bot.servers.perf.tuning.index_ddl import create_index, index_name
from dosa_bot.servers.perf.tuning.indexing import Defeated, Index, Key, TableShape, judge, verdicts
from dosa_bot.servers.perf.tuning.predicates import read_predicates

COLUMNS = {"id": "bigint", "email": "varchar(100)", "state": "text", "paid": "boolean", "at": "timestamp", "user_id": "integer", "doc": "jsonb"}  # fmt: skip


def table(*indexes):
    made = [
        each if isinstance(each, Index) else Index(f"by {each}", tuple(each.split(", "))) for each in indexes
    ]
    return TableShape("shop", "t", COLUMNS, [Index("pk", ("id",), is_unique=True), *made])


def verdict(where, *indexes, engine="postgresql"):
    found = judge(read_predicates(f"SELECT * FROM t {where}", engine), table(*indexes), engine)
    if isinstance(found, Defeated):
        return f"{found.index.name} defeated by {found.wrap.kind}"
    return found and ", ".join(key.expression or key.column for key in found.keys)


@pytest.mark.parametrize(
    ("where", "indexes", "expected"),
    [
        ("WHERE at > $1 AND paid = $2 AND email = $3", [], "email, paid, at"),
        ("WHERE email = $1", ["email, at"], None),
        ("WHERE email = $1", ["at, email"], "email"),
        ("WHERE email = $1 AND state = $2", ["state, email"], None),
        ("WHERE email = $1 AND at > $2", ["at, email"], "email, at"),
        ("WHERE id = $1 AND lower(email) = $2", ["email"], None),
        ("WHERE state = $1 ORDER BY at DESC LIMIT 10", [], "state, at"),
        ("ORDER BY at", [], None),
        ("WHERE lower(email) = $1", ["email"], "by email defeated by function"),
        ("WHERE lower(email) = $1", ["email", "lower((email)::text)"], None),
        ("WHERE lower(email) = $1", [], "LOWER(email)"),
        ("WHERE doc->>'kind' = $1", ["(doc ->> 'kind'::text)"], None),
        ("WHERE doc->>$1 = $2", [], None),
        ("WHERE at::date = $1", ["at"], "by at defeated by cast"),
        ("WHERE at::date = $1", ["at", "((at)::date)"], None),
        ("WHERE at::date = $1 AND state = $2", [], "state, at"),
        ("WHERE email::text = $1", ["email"], None),
        ("WHERE id::text = $1", [], "pk defeated by cast"),
        ("WHERE id = 1.0", [], "pk defeated by number"),
        ("WHERE email LIKE '%x'", ["email"], "by email defeated by wildcard"),
        ("WHERE email LIKE '%x'", [], None),
        ("WHERE email LIKE '%x'", ["email", Index("trigram", ("email",), method="gin")], None),
        ("WHERE email = $1 OR state = $2", ["email"], "state"),
        ("WHERE state = $1 AND at < $2", [Index("open", ("at",), is_partial=True)], None),
        ("JOIN users u ON u.id = t.user_id WHERE u.name = $1", [], "user_id"),
        ("JOIN users u ON u.id = t.user_id", [], None),
        ("WHERE unknown = $1", [], None),
    ],
)
def test_verdicts_on_postgresql(where, indexes, expected):
    assert verdict(where, *indexes) == expected


@pytest.mark.parametrize(
    ("where", "indexes", "expected"),
    [
        ("WHERE EMAIL = 5", ["email"], "by email defeated by number"),
        ("WHERE user_id = 5", ["user_id"], None),
        ("WHERE email LIKE 'x%'", ["email"], None),
        ("WHERE `lower` ( `email` ) = ?", ["email", "lower(`email`)"], None),
        ("WHERE email = 'x'", [Index("words", ("email",), method="fulltext")], "email"),
    ],
)
def test_verdicts_on_mysql(where, indexes, expected):
    assert verdict(where, *indexes, engine="mysql") == expected


def test_a_key_holds_a_constant_only_when_allowed():
    predicates = read_predicates("SELECT 1 FROM t WHERE doc->>'kim' = 'x'", "postgresql")
    assert verdicts(predicates, table(), "postgresql") == []
    [missing] = verdicts(predicates, table(), "postgresql", may_quote=True)
    assert missing.keys[0].expression == "doc ->> 'kim'"


def test_an_invalid_twin_is_named():
    broken = Index("broken", ("email",), is_usable=False)
    predicates = read_predicates("SELECT 1 FROM t WHERE email = $1", "postgresql")
    assert judge(predicates, table(broken), "postgresql").unusable_twin == broken


def test_the_ddl_is_online_and_its_name_is_free():
    taken = table(Index("t_state_idx", ("at",)))
    assert create_index(taken, [Key("state")], "postgresql") == 'CREATE INDEX CONCURRENTLY "t_state_idx1" ON "shop"."t" ("state");'  # fmt: skip
    assert create_index(table(), [Key("state")], "mysql") == "CREATE INDEX `t_state_idx` ON `shop`.`t` (`state`(191)) ALGORITHM=INPLACE LOCK=NONE;"  # fmt: skip
    long_names = {index_name(TableShape(None, "주문" * 10 + month, {}), [Key("at")]) for month in "12"}
    assert [len(name.encode()) <= 63 for name in long_names] == [True, True]


@pytest.mark.parametrize(("engine", "advised"), [("mysql", None), ("postgresql", ("state", "id"))])
def test_an_innodb_index_already_ends_with_the_primary_key(engine, advised):
    indexes = [Index("PRIMARY", ("id",), is_unique=True), Index("by_state", ("state",))]
    table = TableShape(None, "t", {"id": "int", "state": "varchar(9)"}, indexes)
    verdict = judge(read_predicates("SELECT * FROM t WHERE state = 'a' AND id > 5", engine), table, engine)
    assert (verdict and verdict.columns) == advised
