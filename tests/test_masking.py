import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.masking import mask_message, mask_sql, scrub_credentials

MARK = "Zq7"  # In every generated value, and in no name


@pytest.mark.parametrize(
    ("engine", "sql", "masked"),
    [
        (
            "postgresql",
            "UPDATE t SET a = 'x''y', b = 1.5e-3 WHERE \"c1\" = $1",
            'UPDATE t SET a = ?, b = ? WHERE "c1" = $1',
        ),
        ("postgresql", "SELECT E'a\\'b', $q$ it's $q$, x'ff' FROM t2", "SELECT ?, ?, ? FROM t2"),
        ("postgresql", "/* user=kim */ SELECT 1 -- kim\nFROM t", "SELECT ? FROM t"),
        ("postgresql", "SELECT /* a /* kim */ lee */ 1", "SELECT ?…"),
        ("postgresql", "SELECT * FROM t WHERE a = 'cut in the mid", "SELECT * FROM t WHERE a = ?…"),
        ("postgresql", "SELECT 1 WHERE id IN (1, 2, 3, 4, 5)", "SELECT ? WHERE id IN (?, ?, …)"),
        ("postgresql", "INSERT INTO 주문 VALUES (1,'김'),(2,'이')", "INSERT INTO 주문 VALUES (?,?), …"),
        ("mysql", "SELECT \"kim\", `a'b`, 0xAB, _utf8mb4'김' # lee", "SELECT ?, `a'b`, ?, _utf8mb4?"),
        ("mysql", "SELECT /*!50000 'a*/kim' */ 1", "SELECT /*!50000 ? */ ?"),
        ("mysql", "UPDATE t SET a = 'ki ... m' WHERE b = 1", "UPDATE t SET a = ?… …"),
        ("mysql", "SELECT 'a\\' , 'kim'", "SELECT ?…"),
    ],
)
def test_a_statement_keeps_its_shape_and_loses_its_values(engine, sql, masked):
    assert mask_sql(sql, engine) == masked


values = st.text("'\"\\`$*/-#;\n ab김1", max_size=8).flatmap(
    lambda text: st.sampled_from([MARK + text, text + MARK])
)


def written(engine, value, style):
    doubled, escaped = value.replace("'", "''"), value.replace("\\", "\\\\").replace("'", "\\'")
    if engine == "postgresql":
        return [f"'{doubled}'", f"E'{escaped}'", f"'{escaped}'", f"$tag${value} $tag$"][style]
    quoted = value.replace("\\", "\\\\").replace('"', '\\"')
    return [f"'{doubled}'", f"'{escaped}'", f'"{quoted}"', f"N'{escaped}'"][style]


@given(
    st.sampled_from(["postgresql", "mysql"]),
    st.lists(values, min_size=1, max_size=4),
    st.integers(0, 3),
    st.integers(0, 120),
)
def test_no_value_survives_however_it_is_quoted_or_cut(engine, chosen, style, cut):
    sql = "SELECT " + " AND a = ".join(written(engine, value, style) for value in chosen)
    assert "Zq" not in mask_sql(sql, engine) + mask_sql(sql[:cut], engine)


@pytest.mark.parametrize(
    ("message", "masked"),
    [
        ('invalid input syntax for type integer: "a "kim" c"', "invalid input syntax for type integer: ?"),
        ("Duplicate entry 'k'im' for key 'orders.PRIMARY'", "Duplicate entry ? for key 'orders.PRIMARY'"),
        ("Table 'shop.order' doesn't exist", "Table 'shop.order' doesn't exist"),
        ("Unknown column 'x' in 'field list'", "Unknown column 'x' in 'field list'"),
        ("Key (email)=(kim) already exists.", "Key (email)=(?"),
        ("duration: 12 ms  statement: SELECT 'kim'", "duration: 12 ms  statement: SELECT ?"),
    ],
)
def test_a_message_keeps_names_and_loses_values(message, masked):
    assert mask_message(message, "mysql") == masked


@pytest.mark.parametrize(
    "text",
    [
        "postgres://app:hunter2@db/x",
        "host=db password=hunter2 port=1",
        "ALTER ROLE a PASSWORD 'hunter2'",
        "IDENTIFIED BY 'hunter2'",
        "IDENTIFIED BY 'it''s hunter2'",
        "IDENTIFIED VIA unix_socket OR mysql_native_password USING 'hunter2'",
        "PGPASSWORD=hunter2 psql",
        "SOURCE_PASSWORD = 'hunter2'",
        "EXECUTE 'ALTER ROLE a PASSWORD ''hunter2'''",
        """COMMENT='user "a", password "hunter2"'""",
    ],
)
def test_a_password_is_scrubbed_wherever_it_stands(text):
    assert "hunter2" not in scrub_credentials(text)
    assert "(hidden)" in scrub_credentials(text)
