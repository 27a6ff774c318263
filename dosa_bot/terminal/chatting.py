"""Takes questions from the keyboard, or a line at a time from a pipe, as one thread."""

import asyncio
import getpass
import signal
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console

from dosa_bot.assistant.approvals.desk import AnswererWithDesk
from dosa_bot.events import Event
from dosa_bot.language import Words
from dosa_bot.questions import Asker, Question
from dosa_bot.terminal.confirming import confirm_writes, noting
from dosa_bot.terminal.drawing import draw_answer
from dosa_bot.terminal.keyboard import is_attended, next_line
from dosa_bot.terminal.locale import system_language
from dosa_bot.terminal.pictures import line

_PROMPT = "dosa> "
_GOODBYES = {"exit", "quit", "\\q", "종료"}
_WELCOME = Words(
    ko="질문을 입력하세요. /help는 명령 목록, Ctrl-C는 답변 중단, Ctrl-D는 종료입니다.",
    en="Type a question. /help lists the commands, Ctrl-C stops an answer, and Ctrl-D leaves.",
)
_STOPPED = Words(ko="중단했습니다.", en="Stopped.")


def terminal_question(
    text: str, thread: str | None = None, is_command: bool = False, may_confirm: bool = True
) -> Question:
    """With `may_confirm` False, or nobody at the keyboard, it can lead to no write."""
    # Bytes that are not UTF-8, such as half of a rubbed-out syllable, arrive as lone surrogates.
    text = text.encode(errors="ignore").decode()
    is_there = may_confirm and is_attended()
    asker = Asker(
        via="terminal", user="terminal", name=_login(), is_approver=is_there, has_approver_near=is_there
    )
    return Question(text=text, asker=asker, thread=thread, is_command=is_command)


def _login() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return None


async def chat(
    assistant: AnswererWithDesk, console: Console | None = None, thread: str | None = None
) -> None:
    """Runs until the input ends. Give `thread` to go on from questions already asked in it."""
    console = console or Console()
    thread = thread or f"terminal:{uuid.uuid4()}"
    if sys.stdin.isatty():
        console.print(line(_WELCOME.say(system_language()), "dim"))
    while (text := await next_line(_PROMPT)) is not None and text.removeprefix("/").lower() not in _GOODBYES:
        if not text:
            continue
        if not sys.stdin.isatty():
            console.print(line(_PROMPT + text, "bold"))
        question = terminal_question(text, thread, is_command=text.startswith("/"))
        said: list[Event] = []
        async with asyncio.TaskGroup() as group:
            drawing = group.create_task(draw_answer(noting(assistant.answer(question), said), console))
            with _cancelled_by_ctrl_c(drawing):
                await asyncio.wait([drawing])
        if drawing.cancelled():
            console.print(line(_STOPPED.say(system_language()), "dim"))
        else:
            await confirm_writes(assistant.desk, question.asker, said, console)
        console.print()


@contextmanager
def _cancelled_by_ctrl_c(task: asyncio.Task[bool]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    before = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(task.cancel))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
