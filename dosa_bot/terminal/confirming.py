"""After an answer, puts its writes before the person at the keyboard."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing, suppress

from rich import box
from rich.console import Console, Group
from rich.panel import Panel

from dosa_bot.assistant.approvals.desk import AnswererWithDesk, Desk
from dosa_bot.assistant.approvals.refusals import Forgotten
from dosa_bot.assistant.approvals.wording import standing
from dosa_bot.errors import DosaError
from dosa_bot.events import Approval, Event, Offer, Route
from dosa_bot.language import Language, Words
from dosa_bot.questions import Asker, Question
from dosa_bot.store.approvals import RedisAway, WriteRequest
from dosa_bot.terminal.drawing import draw_answer
from dosa_bot.terminal.keyboard import is_agreed
from dosa_bot.terminal.pictures import inert, line

Confirm = Callable[[str], Awaitable[bool]]

_SEE_CARD = Words(ko="{label} 내용을 볼까요?", en="{label} See what that would do?")
_APPROVE = Words(ko="승인할까요?", en="Approve?")
_COLOURS = {"done": "green", "failed": "red", "unknown": "yellow"}


async def answer_and_confirm(
    assistant: AnswererWithDesk,
    question: Question,
    console: Console | None = None,
    confirm: Confirm = is_agreed,
) -> bool:
    """Returns False if the answer was an error, or a write that was approved was not done."""
    console = console or Console()
    said: list[Event] = []
    is_answered = await draw_answer(noting(assistant.answer(question), said), console)
    return await confirm_writes(assistant.desk, question.asker, said, console, confirm) and is_answered


async def noting(events: AsyncGenerator[Event, None], said: list[Event]) -> AsyncGenerator[Event, None]:
    async with aclosing(events):
        async for event in events:
            said.append(event)
            yield event


async def confirm_writes(
    desk: Desk | None, asker: Asker, said: Sequence[Event], console: Console, confirm: Confirm = is_agreed
) -> bool:
    """Asks about the writes that the answer asked for or, if there are none, about those that it offered."""
    language: Language = next((event.language for event in said if isinstance(event, Route)), "en")
    asked: list[Approval | Offer] = [event for event in said if isinstance(event, Approval)]
    is_well = True
    for event in asked or [event for event in said if isinstance(event, Offer)]:
        assert desk is not None
        console.print()
        try:
            if isinstance(event, Approval):
                request = await desk.store.get(event.id)
            elif await confirm(inert(_SEE_CARD.say(language, label=event.label))):
                request = await desk.take_up(event.id, asker, place=None)
            else:
                continue
            if request is None:
                raise Forgotten
            is_well &= await _decide(desk, asker, request, console, confirm)
        except DosaError as error:
            console.print(line(f"✗ {error.say(language)}", "red"))
            is_well = False
    return is_well


async def _decide(
    desk: Desk, asker: Asker, request: WriteRequest, console: Console, confirm: Confirm
) -> bool:
    language, zone = request.origin.language, desk.inventory.timezone
    lines = [line(each.say(language)) for each in request.plan.lines]
    console.print(
        Panel(
            Group(*lines, line(standing(request, zone).say(language), "dim")),
            title=line(request.plan.title.say(language), "bold magenta"),
            title_align="left",
            border_style="magenta",
            box=box.HORIZONTALS,
            padding=0,
        )
    )
    request = await desk.decide(request.id, asker, approves=await confirm(_APPROVE.say(language)))
    if request.state == "running":
        with console.status(line(standing(request, zone).say(language), "dim")):
            request = await desk.carry_out(request)
    console.print(line(standing(request, zone).say(language), _COLOURS.get(request.state, "dim")))
    if request.outcome and request.outcome.link:
        console.print(line(request.outcome.link, "dim"), soft_wrap=True)
    with suppress(RedisAway):
        await desk.put_away(request)
    return request.state in ("done", "rejected")
