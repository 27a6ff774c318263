"""Fetches the servers and the browser once, before the test workers would all try at the same time."""

import asyncio
import sys

from dosa_bot.demo.programs import obtain
from dosa_bot.errors import DosaError
from tests.testbed.browser import obtain_chromium
from tests.testbed.matrix import CHOSEN, PACKAGES, PGBOUNCER, REDIS


async def main():
    for package in [
        REDIS,
        *(PACKAGES[name] for name in CHOSEN),
        *([PGBOUNCER] if "pgbouncer" in CHOSEN else []),
    ]:
        await obtain(package)
    await obtain_chromium()


try:
    asyncio.run(main())
except DosaError as error:
    sys.exit(str(error))
