import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dosa_bot.figures import ChartSpec, Marker, Splitter

NOTICE = "(command withheld: it would end a session that the evidence does not name)"
KNOWN = {"4821", "it's", "X'61',X'',1"}


def split(chunks):
    splitter, pieces = Splitter(KNOWN, "en"), []
    for piece in [each for chunk in chunks for each in splitter.feed(chunk)] + splitter.finish():
        if isinstance(piece, str) and pieces and isinstance(pieces[-1], str):
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return pieces


def both_ways(text):
    assert split(text) == split([text])
    return split(text)


def test_markers():
    spec = ChartSpec(kind="bar", x="월", y=("주문 금액", "n"), title="월별 [매출], 원", unit="원")
    text = 'a[[CHART]]\n[[table:t2]][[[TABLE]] [[CHART t1 kind=bar x=월 y="주문 금액", n title="월별 [매출], 원" unit=원]]'
    assert both_ways(text) == [
        *(
            "a",
            Marker("chart"),
            "\n",
            Marker("table", "t2"),
            "[",
            Marker("table"),
            " ",
            Marker("chart", "t1", spec),
        )
    ]
    assert split(["[[CHART kind=pie]]"]) == [Marker("chart", None, ChartSpec(kind="pie"))]


@pytest.mark.parametrize(
    "text",
    [
        "`[[CHART]]` and ``a ` [[TABLE]]``",
        "```sql\nSELECT '[[CHART]]';\n```\n",
        "1. ~~~\n   [[CHART]]\n   ~~~",
        "[[CHARTS]] [[1,2]] [[CHART",
        "Run `SELECT pg_terminate_backend(4821, 5000);` or KILL QUERY 4821.",
        "```\nCALL mysql.rds_kill(4821);\nROLLBACK PREPARED 'it''s';\nXA ROLLBACK X'61',X'',1;\n```",
        "`SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pid = 4821 AND state = 'active';`",
        "`pg_terminate_backend` ends it, as do `KILL <id>`, `mysql.rds_kill(id)` and `ROLLBACK PREPARED`.",
        "pg_terminate_backend (which rolls back) would kill 3 idle sessions. That skill 5 is rare.",
    ],
)
def test_left_alone(text):
    assert both_ways(text) == [text]


COMMANDS = [
    "SELECT pg_terminate_backend(99);",
    "select pg_catalog.pg_cancel_backend( 48210 )",
    "SELECT pg_terminate_backend(4821 + 1);",
    "SELECT pg_terminate_backend/**/(99);",
    "SELECT pid, pg_terminate_backend(pid) FROM pg_stat_activity WHERE state = 'idle';",
    "SELECT count(pg_terminate_backend(pid)) AS n FROM pg_stat_activity;",
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = 4821 OR true;",
    "SELECT pg_terminate_backend(unnest(pg_blocking_pids(4821)));",
    "SELECT pg_terminate_backend((SELECT pid FROM pg_locks LIMIT 1));",
    "WITH old AS (SELECT pid FROM pg_stat_activity) SELECT pg_terminate_backend(pid) FROM old;",
    "KILL 99;",
    "kill query 99",
    "KILL CONNECTION 482;",
    "KILL @id;",
    "CALL mysql.rds_kill(99);",
    "CALL mysql.rds_kill_query(99);",
    "SELECT CONCAT('KILL ', id, ';') FROM information_schema.processlist;",
    "ROLLBACK PREPARED '주문-7';",
    "XA ROLLBACK 'a','b',1;",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_not_a_character_is_shown(command):
    assert both_ways(f"먼저 {command}를 실행하세요.") == [f"먼저 {NOTICE}를 실행하세요."]
    assert both_ways(f"Run `{command}` now.") == [f"Run {NOTICE} now."]
    assert both_ways(f"```sql\nSELECT 1;\n{command}\n```\nok") == [f"```sql\nSELECT 1;\n-- {NOTICE}\n```\nok"]
    assert both_ways(command) == [NOTICE]


def test_commands_over_several_lines_or_in_odd_places():
    many = "SELECT pg_terminate_backend(pid)\n  FROM pg_stat_activity\n WHERE state = 'idle';"
    assert both_ways(f"{many}\nThen look.") == [f"{NOTICE}\nThen look."]
    assert both_ways(f"```\n{many}") == [f"```\n-- {NOTICE}\n"]
    loop = "DO $$ DECLARE r record;\nBEGIN FOR r IN SELECT 1 LOOP\nPERFORM pg_terminate_backend(r.pid);\nEND LOOP; END $$;"
    assert both_ways(f"```\n{loop}\n```") == [f"```\n-- {NOTICE}\n```"]
    assert both_ways("The SELECT waits, so kill `99` to free it.") == [
        f"The SELECT waits, so {NOTICE} to free it."
    ]
    for odd in (
        "KILL\n99;",
        "XA\nROLLBACK\n'x'",
        r"SELECT pg\_terminate\_backend(99);",
        r"mysql.rds\_kill(99)",
    ):
        assert both_ways(odd) == [NOTICE]
    assert both_ways("Kill 99 from a console.") == [f"{NOTICE} from a console."]
    assert both_ways("KILL 4821; KILL 99; done") == [f"KILL 4821; {NOTICE} done"]
    assert both_ways('[[CHART t1 title="KILL 99"]]') == [Marker("chart", "t1")]


def test_little_is_held_back():
    splitter = Splitter(KNOWN, "en")
    assert splitter.feed("주문이 늘었고 MySQL is fine [") == ["주문이 늘었고 MySQL is fine "]
    assert splitter.feed("1] and ki") == ["[1] and "]
    assert splitter.feed("nd") == ["kind"]
    assert splitter.feed("\n```\nSELECT 1;\nSELECT") == ["\n```\nSELECT 1;\n"]


def test_a_retry_starts_afresh_and_evidence_may_grow():
    sessions = set()
    splitter = Splitter(sessions, "ko")
    splitter.feed("```\nKILL 7;\n[[CH")
    assert splitter.withheld == 1
    splitter.reset()
    sessions.add("7")
    assert splitter.feed("[[TABLE]]KILL 7;") + splitter.finish() == [Marker("table"), "KILL 7;"]
    assert splitter.withheld == 0


PARTS = [
    *"[]`~\n .;('가a9",
    "[[",
    "]]",
    "[[CHART",
    "[[TABLE]]",
    "```",
    "~~~",
    "kill ",
    "select ",
    "FROM ",
    "4821",
    "WITH ",
    "- ",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PARTS + COMMANDS[::4]), max_size=16), st.randoms(use_true_random=True))
def test_any_chunking_gives_the_same(parts, random):
    text = "".join(parts)
    cuts = sorted(random.choices(range(len(text) + 1), k=4))
    assert split(text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)) == both_ways(text)


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PARTS), max_size=8), st.sampled_from(["KILL 777", "pg_cancel_backend(777)"]))
def test_nothing_before_a_command_lets_it_through(parts, command):
    assert "777" not in repr(both_ways(f"{''.join(parts)} {command} ` ]]"))
