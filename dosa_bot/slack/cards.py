"""How each event looks in Slack."""

from typing import assert_never

from dosa_bot.events import (
    Approval,
    Chart,
    Checked,
    Clarify,
    Error,
    Finding,
    Gap,
    Note,
    Offer,
    Sql,
    Table,
    Verdict,
)
from dosa_bot.language import Language, Words
from dosa_bot.slack.approval_card import TAKE_UP
from dosa_bot.slack.charts import chart_figures
from dosa_bot.slack.requests import CHOOSE
from dosa_bot.slack.rich_text import (
    LABEL_CHARACTERS,
    Node,
    blocks,
    button,
    buttons,
    code,
    listing,
    paragraph,
    quote,
    span,
)
from dosa_bot.slack.tables import draw_table

CHECK_AGAIN = "dosa_check_again"

Card = Verdict | Finding | Gap | Checked | Note | Sql | Table | Chart | Clarify | Approval | Offer | Error

_MOST_CHOICES = 6
_SEVERITY_MARKS = {"critical": "🔴", "warning": "🟠", "info": "🔵"}
_VERDICT_MARKS = {"act_now": "🚨", "expected": "🗓️", "could_not_tell": "❔"}
_RULED_OUT = Words(ko="배제한 원인: ", en="Ruled out: ")
_NOT_VISIBLE = Words(ko="보지 못한 것: ", en="Not visible: ")
_CULPRIT = Words(ko="원인: ", en="Culprit: ")
_NEXT_STEP = Words(ko="다음 조치: ", en="Next step: ")
_RISK = Words(ko="위험: ", en="Risk: ")
_NOT_CHECKED = Words(ko="확인하지 못함: ", en="Not checked: ")
_OVERDUE = Words(ko=" (검토 기한 지남)", en=" (overdue for review)")
_ASKED = Words(ko="승인 요청: ", en="Approval asked for: ")


def draw_card(card: Card, language: Language) -> list[Node]:
    match card:
        case Verdict():
            return _verdict(card, language)
        case Finding():
            return _finding(card, language)
        case Gap():
            where = f"{card.server} · " if card.server else ""
            heading = span(f"⚠️ {where}{_NOT_CHECKED.say(language)}{card.what}", "bold")
            return blocks(paragraph(heading, span(f" · {_sentences(card.why, card.fix)}")))
        case Checked():
            # No green tick: that a server answered does not make it healthy.
            mark = "🔎" if card.answered else "⚠️"
            return blocks(paragraph(span(f"{mark} {card.server}", "bold"), span(f" · {card.summary}")))
        case Note():
            source = f"📝 {card.document} › {card.section} · {card.date}"
            overdue = _OVERDUE.say(language) if card.is_overdue else ""
            return blocks(paragraph(span(source + overdue, "italic")), quote(span(card.text)))
        case Sql():
            return blocks(paragraph(span(card.server, "italic")), code(card.sql))
        case Table():
            return draw_table(card, language)
        case Chart():
            return draw_table(chart_figures(card, language), language)
        case Clarify():
            return blocks(paragraph(span(f"❓ {card.question}")), *_bullets(card.options, "code"))
        case Approval():
            # Its card is a message of its own, which goes on changing after the answer has ended.
            return blocks(paragraph(span(_ASKED.say(language), "bold"), span(card.title)))
        case Offer():
            return draw_offers([card])
        case Error():
            return blocks(paragraph(span(f"⚠️ {_sentences(card.message, card.next_step)}")))
        case _:
            assert_never(card)


def draw_offers(offers: list[Offer]) -> list[Node]:
    """One row. Slack wants each of its buttons to have an action of its own."""
    actions = {"write": TAKE_UP, "check_again": CHECK_AGAIN}
    return buttons(
        *(button(each.label, f"{actions[each.action]}:{at}", value=each.id) for at, each in enumerate(offers))
    )


def draw_choices(clarify: Clarify, language: Language) -> list[Node]:
    """Buttons, if there are few options and each label can show the whole of what a press will say."""
    fit = all(
        each.strip() and each.isprintable() and len(each) <= LABEL_CHARACTERS for each in clarify.options
    )
    if not fit or len(clarify.options) > _MOST_CHOICES:
        return draw_card(clarify, language)
    choices = (button(each, f"{CHOOSE}:{at}", value=each) for at, each in enumerate(clarify.options))
    return draw_card(Clarify(question=clarify.question), language) + buttons(*choices)


def _verdict(verdict: Verdict, language: Language) -> list[Node]:
    heading = f"{_VERDICT_MARKS[verdict.verdict]} {verdict.name.say(language)} · {verdict.server}"
    lists = ((_RULED_OUT, verdict.ruled_out), (_NOT_VISIBLE, verdict.not_visible))
    return blocks(
        paragraph(span(heading, "bold"), span(f" · {verdict.summary}")),
        *([quote(span(f"🔔 {verdict.alert}"))] if verdict.alert else []),
        *_bullets([label.say(language) + "; ".join(items) for label, items in lists if items]),
    )


def _finding(finding: Finding, language: Language) -> list[Node]:
    """One column, in the order that someone woken by it needs: a phone shows the first line alone."""
    facts = finding.evidence
    if not any(finding.culprit in line for line in [finding.summary, *facts]):
        facts = [_CULPRIT.say(language) + finding.culprit, *facts]
    verdict = f"{_SEVERITY_MARKS[finding.severity]} {finding.server} · {finding.summary}"
    elements = [paragraph(span(verdict, "bold")), *_bullets(facts)]
    elements.append(paragraph(span(_NEXT_STEP.say(language), "bold"), span(finding.next_step)))
    if finding.command:
        elements.append(code(finding.command))
    if finding.risk:
        elements.append(paragraph(span(_RISK.say(language), "bold"), span(finding.risk)))
    return blocks(*elements)


def _bullets(lines: list[str], *styles: str) -> list[Node]:
    return [listing([paragraph(span(line, *styles)) for line in lines])] if lines else []


def _sentences(first: str, second: str | None) -> str:
    return f"{first} {second}" if second else first
