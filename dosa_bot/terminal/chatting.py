"""Takes questions from the keyboard, or a line at a time from a pipe, as one thread."""

import asyncio
import signal
import sys
import termios
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress

from rich.console import Console

from dosa_bot.language import Words
from dosa_bot.questions import Answerer, Asker, Question
from dosa_bot.terminal.drawing import draw_answer
from dosa_bot.terminal.locale import system_language
from dosa_bot.terminal.pictures import line

_PROMPT = "dosa> "
_GOODBYES = {"exit", "quit", "\\q", "종료"}
_WELCOME = Words(
    ko="질문을 입력하세요. /help는 명령 목록, Ctrl-C는 답변 중단, Ctrl-D는 종료입니다.",
    en="Type a question. /help lists the commands, Ctrl-C stops an answer, and Ctrl-D leaves.",
)
_STOPPED = Words(ko="중단했습니다.", en="Stopped.")


def terminal_question(text: str, thread: str | None = None, is_command: bool = False) -> Question:
    # Bytes that are not UTF-8, such as half of a rubbed-out syllable, arrive as lone surrogates.
    text = text.encode(errors="ignore").decode()
    return Question(
        text=text, asker=Asker(via="terminal", user="terminal"), thread=thread, is_command=is_command
    )


async def chat(assistant: Answerer, console: Console | None = None, thread: str | None = None) -> None:
    """Runs until the input ends. Give `thread` to go on from questions already asked in it."""
    console = console or Console()
    thread = thread or f"terminal:{uuid.uuid4()}"
    if sys.stdin.isatty():
        console.print(line(_WELCOME.say(system_language()), "dim"))
    while (text := await _next_line()) is not None and text.removeprefix("/").lower() not in _GOODBYES:
        if not text:
            continue
        if not sys.stdin.isatty():
            console.print(line(_PROMPT + text, "bold"))
        question = terminal_question(text, thread, is_command=text.startswith("/"))
        async with asyncio.TaskGroup() as group:
            drawing = group.create_task(draw_answer(assistant.answer(question), console))
            with _cancelled_by_ctrl_c(drawing):
                await asyncio.wait([drawing])
        if drawing.cancelled():
            console.print(line(_STOPPED.say(system_language()), "dim"))
        console.print()


@contextmanager
def _cancelled_by_ctrl_c(task: asyncio.Task[bool]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    before = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(task.cancel))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


async def _next_line() -> str | None:
    typed: Future[str | None] = Future()
    typed.set_running_or_notify_cancel()
    modes = termios.tcgetattr(sys.stdin) if sys.stdin.isatty() else None
    # Not the loop's executor, which at exit would wait for one more line.
    threading.Thread(target=lambda: typed.set_result(_read_line()), daemon=True).start()
    try:
        return await asyncio.wrap_future(typed)
    except asyncio.CancelledError:
        if modes:  # Readline is left in mid-line, with echo off.
            termios.tcsetattr(sys.stdin, termios.TCSANOW, modes)
            print()
        raise


def _read_line() -> str | None:
    try:
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  # Gives `input` editing and history.
            return input(_PROMPT).strip()
        # Unbuffered: Python aborts at exit if a thread holds a buffered stdin's lock.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as pipe:
            raw = pipe.readline()
        return raw.decode(errors="ignore").strip() if raw else None
    except UnicodeDecodeError:
        return ""
    except (EOFError, OSError):
        print()
        return None
