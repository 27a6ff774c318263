"""Reads a line from the keyboard or a pipe without holding up the event loop."""

import asyncio
import sys
import termios
import threading
from concurrent.futures import Future
from contextlib import suppress


def is_attended() -> bool:
    """Whether a person would both see a card and type the answer to it."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


async def is_agreed(prompt: str) -> bool:
    # What was typed or pasted before the question is no answer to it.
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    return (await next_line(f"{prompt} [y/N] ") or "").lower() in ("y", "yes", "예", "네")


async def next_line(prompt: str) -> str | None:
    typed: Future[str | None] = Future()
    typed.set_running_or_notify_cancel()
    modes = termios.tcgetattr(sys.stdin) if sys.stdin.isatty() else None
    # Not the loop's executor, which at exit would wait for one more line.
    threading.Thread(target=lambda: typed.set_result(_read_line(prompt)), daemon=True).start()
    try:
        return await asyncio.wrap_future(typed)
    except asyncio.CancelledError:
        if modes:  # Readline is left in mid-line, with echo off.
            termios.tcsetattr(sys.stdin, termios.TCSANOW, modes)
            print()
        raise


def _read_line(prompt: str) -> str | None:
    try:
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  # Gives `input` editing and history.
            return input(prompt).strip()
        # Unbuffered: Python aborts at exit if a thread holds a buffered stdin's lock.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as pipe:
            raw = pipe.readline()
        return raw.decode(errors="ignore").strip() if raw else None
    except UnicodeDecodeError:
        return ""
    except (EOFError, OSError):
        print()
        return None
