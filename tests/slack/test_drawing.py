from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dosa_bot.events import Chart, Checked, Clarify, Done, Error, Gap, Note, Series, Sql, Table, Text, Window
from dosa_bot.slack.draft import Draft, paginate
from dosa_bot.slack.rich_text import notification, without_layout
from tests.slack.running import FINDING, ROUTE, SEOUL
from tests.standins.slack import Answer
from tests.standins.slack_blocks import check_message, live_parts, nodes, seen


def draw(*events, language="en"):
    """What a reader sees, once Slack has accepted every message and none of them can ping or link."""
    draft = Draft(SEOUL, language)
    for event in events:
        draft.add(Text(text=event) if isinstance(event, str) else event)
    pages = paginate(draft.draw(attached={}), draft.status() if draft.done else None)
    messages = [{"text": notification(page), "blocks": page} for page in pages]
    for message in messages:
        check_message(message)
        check_message({"blocks": without_layout(message["blocks"]), "text": "x"})
        assert live_parts(message) == []
    return Answer(messages)


def everywhere(text):
    lines = dict.fromkeys(("server", "culprit", "summary", "next_step", "command", "risk"), text)
    return [
        FINDING.model_copy(update={**lines, "evidence": [text]}),
        Gap(server=text, what=text, why=text, fix=text),
        Checked(server=text, answered=True, summary=text),
        Note(server=text, document=text, section=text, text=text, date=date(2026, 1, 1)),
        Text(text=text),
        Sql(server=text, sql=text),
        Table(title=text, columns=[text], rows=[[text]], notice=text),
        Clarify(question=text, options=[text]),
        Chart(title=text, unit=text, categories=[text], series=[Series(name=text, values=[1])], notice=text),
        Error(message=text, next_step=text),
        ROUTE.model_copy(update={"servers": [text]}),
        Done(),
    ]


def test_a_finding_reads_from_verdict_to_risk():
    answer = draw(FINDING)
    assert answer.text.splitlines() == [
        "🔴 order-prd · Session 4812 blocks 2 sessions.",
        "Client: settlement-batch",
        "Last statement: UPDATE `orders` SET total = ? WHERE a < b && c",
        "Next step: Ask its owner to commit, or end it.",
        "SELECT pg_terminate_backend(4812);",
        "Risk: Its transaction is rolled back.",
    ]
    assert answer.code == [FINDING.command]
    assert answer.messages[0]["text"] == "🔴 order-prd · Session 4812 blocks 2 sessions."


def test_a_culprit_that_the_words_leave_out_is_named():
    assert "원인: slot_7" in draw(FINDING.model_copy(update={"culprit": "slot_7"}), language="ko").text


def test_a_note_is_quoted_with_its_source_and_age():
    note = Note(
        server=None, document="ops", section="Batch", text="Normal.", date=date(2025, 3, 1), is_overdue=True
    )
    assert draw(note).text == "📝 ops › Batch · 2025-03-01 (overdue for review)\nNormal."


def test_the_last_line_names_the_servers_and_the_window_in_local_time():
    window = Window(start=datetime(2026, 3, 1, 14, tzinfo=UTC), end=datetime(2026, 3, 1, 18, tzinfo=UTC))
    route = ROUTE.model_copy(update={"window": window, "servers": list("abcdefg")})
    assert (
        draw(route, Done(seconds=2)).text
        == "a, b, c, d, e and 2 more · 2026-03-01 23:00 – 2026-03-02 03:00 KST · 2s"
    )


@pytest.mark.parametrize(
    "text",
    [
        "<!channel> <!here|here> <!subteam^S0123> <@U0MINJI> @channel @everyone",
        "https://evil.example/?q=secret <https://evil.example|click> www.evil.example evil.example/x",
        "[click](https://evil.example) ![](https://evil.example/p.png) <https://evil.example>",
        "[a][1]\n\n[1]: https://evil.example",
        "https&#58;//evil.example &lt;!channel&gt; https\\://evil.example <\\!channel>",
        "ht**tps:**//evil.example https:`//`evil.example <*!channel*>",
        "``` <!channel>\n```\n<!channel> HTTPS://EVIL.EXAMPLE",
        "",
        "\x00\u202e\r\n",
    ],
)
def test_nothing_in_any_event_pings_or_links(text):
    assert draw(*everywhere(text)).messages


def test_a_link_keeps_its_words_and_shows_where_it_led():
    assert draw("[문서](https://wiki.example/락)").text == "문서 (https[:]//wiki.example/락)"


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM t WHERE a < b && c > d AND e <> '&lt;' AND f <@ g",
        "SELECT `a``b`, '```' FROM `t` -- *not bold* _nor_ :smile:",
        "SET @channel = 1; SELECT count(*), t.*, 2*3 /*+ hint */ FROM t",
        "SELECT '**(a)**가', dblink('postgresql://db/x')",
    ],
)
def test_sql_can_be_copied_exactly(sql):
    assert draw(Sql(server="order-prd", sql=sql), f"````sql\n{sql}\n````").code == [sql, sql]


@pytest.mark.parametrize(
    "prose",
    [
        "count(*)와 count(*)를 비교, o.*, i.*, 2*3*4, /* a */ 와 /* b */",
        "a < b && c > d, <table> &amp; pg_stat_activity_x, 1~2초에서 3~4초",
        "SELECT * FROM a; SELECT * FROM b",
    ],
)
def test_sql_in_prose_loses_no_characters(prose):
    assert draw(prose).text == prose


@pytest.mark.parametrize(
    ("markdown", "bold", "text"),
    [
        ("원인은 **세션 4812**입니다", ["세션 4812"], "원인은 세션 4812입니다"),
        ("**4812(batch)**가 **85%**를", ["4812(batch)", "85%"], "4812(batch)가 85%를"),
        ("세션**`4812`**를", ["4812"], "세션4812를"),
        ("**원인**: 락. **조치**(권장)", ["원인", "조치"], "원인: 락. 조치(권장)"),
        ("(**주의**) '**락**'", ["주의", "락"], "(주의) '락'"),
        ("**원인:**락", ["원인:"], "원인:락"),
        ("**락**A와 **pid**4812, *a*", ["락", "pid"], "락A와 pid4812, a"),
        ("## 원인", ["원인"], "원인"),
    ],
)
def test_bold_renders_beside_hangul(markdown, bold, text):
    answer = draw(markdown)
    assert (answer.bold, answer.text) == (bold, text)


def test_markdown_nested_past_all_reason_is_shown_as_written():
    nested = "*a **b " * 400 + "c" + " b** a*" * 400
    assert draw(nested).text == nested


def test_a_numbered_list_counts_on_after_a_code_block():
    answer = draw("1. Look\n   ```\n   SELECT 1\n   ```\n2. End it\n   - gently\n")
    lists = [
        (seen(each), each.get("offset"), each["indent"]) for each in nodes(answer.blocks, "rich_text_list")
    ]
    assert lists == [("Look", 0, 0), ("End it", 1, 0), ("gently", None, 1)]
    assert answer.code == ["SELECT 1"]


def test_retracted_text_is_taken_back_even_from_before_a_table():
    table = Table(title="t", columns=["a"], rows=[["1"]])
    assert draw("Kept. Bro", table, "ken", Text(text="Whole.", retract=6)).text == "Kept.\nt\na\n1\nWhole."
    assert draw("abc", Text(text="d", retract=99)).text == "d"


def test_a_code_block_moves_whole_to_the_next_message():
    sql = "\n".join(f"SELECT {n} FROM orders;" for n in range(200))
    answer = draw("가" * 3000 + f"\n\n```sql\n{sql}\n```")
    assert (len(answer.messages), answer.code) == (2, [sql])


def test_a_code_block_longer_than_a_message_is_cut_between_lines():
    sql = "\n".join(f"SELECT '주문 \"{n}\"' FROM orders;" for n in range(1000))
    pieces = draw(Sql(server="s", sql=sql)).code
    assert "".join(pieces) == sql
    assert len(pieces) > 1
    assert all(piece.startswith("SELECT") for piece in pieces)


def test_a_table_shows_null_and_empty_values_and_markdown_tables_are_tables_too():
    table = Table(title="Sessions", columns=["pid", "state"], rows=[["1", None], ["22", ""]])
    answer = draw(table, "| a | b |\n|-|-|\n| **x** | `y` |")
    assert answer.tables == [[["pid", "state"], ["1", "NULL"], ["22", " "]], [["a", "b"], ["x", "y"]]]
    assert answer.text.startswith("Sessions\npid | state")


@pytest.mark.parametrize(
    ("rows", "columns", "cell", "notice"),
    [
        (200, 2, "x", "Showing 99 of 200 rows."),
        (1, 25, "x", "Showing 20 of 25 columns."),
        (90, 2, "락" * 100, "Showing 44 of 90 rows."),
        (1, 1, "x" * 50_000, "Long values are cut"),
        (300, 30, "락" * 500, "Showing 2 of 300 rows. Showing 20 of 30 columns. Long values are cut"),
        (0, 2, "", "No rows."),
    ],
    ids=range(6),
)
def test_a_table_says_how_it_was_cut(rows, columns, cell, notice):
    table = Table(title="T", columns=["c"] * columns, rows=[[cell] * columns] * rows, notice="More exist.")
    [message] = draw(table, Done()).messages
    assert f"More exist. {notice}" in seen(message["blocks"])


def test_a_chart_gives_its_figures_and_no_data_is_not_zero():
    at = datetime(2026, 1, 1, tzinfo=UTC)
    series = [
        Series(name="writer", points=[(at, 5), (at, 1200.5), (at, 7)]),
        Series(name="reader", points=[]),
    ]
    [[_, writer, reader]] = draw(Chart(title="Load", unit="ms", series=series)).tables
    assert (writer, reader) == (["writer", "5", "1,200.5", "7"], ["reader", " ", " ", " "])


def test_a_chart_of_categories_gives_each_value_and_keeps_its_warnings():
    chart = Chart(
        title="월별 금액",
        unit="",
        categories=["1월", "2월", "3월", "4월"],
        series=[Series(name="total", values=[123_456_789_012, None, 0.25])],
        notice="Partial.",
        is_unfinished=True,
    )
    answer = draw(chart)
    assert [row[1] for row in answer.tables[0]] == ["total", "123,456,789,012", " ", "0.25", " "]
    assert answer.text.startswith("월별 금액\nPartial. The last period is not over yet.\n")

    many = {"categories": list(map(str, range(40))), "series": [Series(name="n", values=list(range(40)))]}
    assert draw(chart.model_copy(update=many)).tables[0][1:] == [["n", "0", "39", "39"]]


@pytest.mark.parametrize(
    ("options", "count"), [(["a", "b"], 2), (list("abcdefg"), 0), (["a", "b" * 76], 0), ([], 0)]
)
def test_only_a_few_short_options_are_buttons(options, count):
    answer = draw(Clarify(question="Which?", options=options))
    assert len(list(nodes(answer.blocks, "button"))) == count
    assert all(option in answer.text for option in options)


def test_a_sweep_of_a_whole_fleet_names_every_server():
    answer = draw(*(Checked(server=f"db-{n}", answered=True, summary="calm") for n in range(300)), Done())
    assert answer.text.count("calm") == 300


_PIECES = [
    "**",
    "*",
    "`",
    "```",
    "\n",
    "\n\n",
    "- ",
    "1. ",
    "> ",
    "  ",
    "# ",
    "|a|b|\n|-|-|\n",
    "[",
    "](",
    ")",
    "!",
    "<",
    ">",
]
_PIECES += ["락", "a", "https:", "//", "www", ".", "<!here>", "@channel", "\\", '"', "---", "긴 글 " * 900]


@settings(max_examples=120)
@given(st.lists(st.sampled_from(_PIECES), max_size=25).map("".join))
def test_slack_accepts_any_text_and_no_word_of_prose_is_lost(text):
    draw(*everywhere(text))
    if "|" not in text and "```" not in text and "](" not in text:
        assert draw(text, Done()).text.count("글") == text.count("글")
