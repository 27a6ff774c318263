import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.slack.markup import as_typed, whole_text


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<@U0DOSA> order-prd에서 락", "order-prd에서 락"),
        ("<@U0DOSA|dosa>:\u00a0locks", "locks"),
        ("locks on <@U0DOSA> orders", "locks on orders"),
        ("<http://db.example.com|db.example.com> is slow", "db.example.com is slow"),
        ("SELECT <http://o.id|o.id> FROM orders o", "SELECT o.id FROM orders o"),
        (
            "see <https://wiki.example/a?b=1&amp;c=2|the runbook>",
            "see the runbook (https://wiki.example/a?b=1&c=2)",
        ),
        ("<https://wiki.example/a>", "https://wiki.example/a"),
        ("<mailto:dba@example.com|dba@example.com> <tel:0101234|010-1234>", "dba@example.com 010-1234"),
        (
            "<@U0JUN> in <#C0DBA|dba> <#C0DBA|> <!here> <!subteam^S01|@oncall>",
            "@U0JUN in #dba #C0DBA @here @oncall",
        ),
        ("a &lt; b &amp;&amp; c &gt; d AND e = '&amp;lt;'", "a < b && c > d AND e = '&lt;'"),
        ("&lt;@U0DOSA&gt; &lt;!channel&gt;", "<@U0DOSA> <!channel>"),
        ("a <b AND c> d AND tags <@ ARRAY[1] AND x <> y", "a <b AND c> d AND tags <@ ARRAY[1] AND x <> y"),
        ("WHERE “name” = ‘kim’", "WHERE \"name\" = 'kim'"),
        ("explain ```SELECT `id`\nFROM `orders````", "explain \nSELECT `id`\nFROM `orders`"),
        ("\u110c\u116e\u1106\u116e\u11ab\u200b", "주문"),
    ],
)
def test_slacks_markup_is_undone(sent, typed):
    assert as_typed(sent, "U0DOSA") == typed


@given(st.text(alphabet="ab락 <>&;|@#!:/'ltgmpU0\n"))
def test_whatever_slack_escaped_comes_back_as_typed(typed):
    escaped = typed.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert as_typed(escaped, "U0DOSA") == typed.strip()


def test_an_alert_is_read_from_its_attachments_and_blocks():
    alert = {
        "bot_id": "B0DATADOG",
        "text": "",
        "attachments": [
            {
                "title": "Triggered: CPU",
                "fallback": "CPU again",
                "fields": [{"title": "db", "value": "order-prd"}],
            },
            {"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": "above 90%"}}]},
            {"fallback": "only this"},
        ],
    }
    assert whole_text(alert).splitlines() == ["Triggered: CPU", "db", "order-prd", "above 90%", "only this"]
