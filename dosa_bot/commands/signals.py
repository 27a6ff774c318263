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
