"""How a long-running command is told to stop."""

import asyncio
import signal

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


async def until_signalled() -> None:
    """Afterwards the signals have their usual effect again, so a second one stops at once."""
    loop = asyncio.get_running_loop()
    signalled = asyncio.Event()
    for each in STOP_SIGNALS:
        loop.add_signal_handler(each, signalled.set)
    try:
        await signalled.wait()
    finally:
        for each in STOP_SIGNALS:
            loop.remove_signal_handler(each)


def unwind_on(*signals: signal.Signals) -> None:
    """Cancel the running task, and only once: a second signal must not cut its clean-up short."""
    task = asyncio.current_task()
    assert task is not None
    for each in signals:
        asyncio.get_running_loop().add_signal_handler(each, lambda: task.cancelling() or task.cancel())
