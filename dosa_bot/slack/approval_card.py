"""How a write's card looks. Its buttons carry an id and nothing else."""

from datetime import tzinfo

from dosa_bot.assistant.approvals.desk import undo_id
from dosa_bot.assistant.approvals.wording import standing
from dosa_bot.language import Language, Words
from dosa_bot.slack.rich_text import Node, blocks, button, buttons, paragraph, quote, span
from dosa_bot.store.approvals import State, WriteRequest

APPROVE, REJECT, TAKE_UP, OPEN_LINK = "dosa_approve", "dosa_reject", "dosa_take_up", "dosa_open_link"

_MARKS: dict[State, str] = {
    "pending": "✋",
    "running": "⏳",
    "done": "✅",
    "failed": "❌",
    "unknown": "⚠️",
    "rejected": "🚫",
    "expired": "⌛",
}
_ASKED_BY = Words(ko="요청 ", en="Asked for by ")
_APPROVED_BY = Words(ko=" · 승인 ", en=" · approved by ")
_REJECTED_BY = Words(ko=" · 거절 ", en=" · rejected by ")
_SECOND_PERSON = Words(ko=" · 다른 승인자가 승인해야 합니다", en=" · someone else has to approve")
_APPROVE = Words(ko="승인", en="Approve")
_REJECT = Words(ko="거절", en="Reject")
_OPEN = Words(ko="열어 보기", en="Open")


def draw_request(request: WriteRequest, zone: tzinfo, needs_second_person: bool) -> list[Node]:
    language = request.origin.language
    people = [span(_ASKED_BY.say(language)), {"type": "user", "user_id": request.origin.asker.user}]
    if request.decider:
        decided = _REJECTED_BY if request.state == "rejected" else _APPROVED_BY
        people += [span(decided.say(language)), {"type": "user", "user_id": request.decider.user}]
    elif needs_second_person and request.state == "pending":
        people.append(span(_SECOND_PERSON.say(language)))
    # The plan is quoted, so that no line of a note or a statement can pass for the card's own.
    plan = "\n".join(line.say(language) for line in request.plan.lines)
    body = blocks(
        paragraph(span(f"{_MARKS[request.state]} {request.plan.title.say(language)}", "bold")),
        quote(span(plan)),
        paragraph(span(standing(request, zone).say(language), "bold")),
        paragraph(*people),
    )
    return body + buttons(*_choices(request, language))


def _choices(request: WriteRequest, language: Language) -> list[Node]:
    if request.state == "pending":
        return [
            button(_APPROVE.say(language), APPROVE, value=request.id, style="primary"),
            button(_REJECT.say(language), REJECT, value=request.id),
        ]
    choices = []
    if request.outcome and request.outcome.link:
        choices.append(button(_OPEN.say(language), OPEN_LINK, url=request.outcome.link))
    if request.outcome and request.outcome.undo:
        choices.append(
            button(f"{request.outcome.undo.label.say(language)}…", TAKE_UP, value=undo_id(request))
        )
    return choices
