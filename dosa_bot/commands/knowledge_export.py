"""`dosa knowledge export`: a document as PageIndex JSON."""

import asyncio
import sys
from pathlib import Path

from dosa_bot.errors import ConfigError
from dosa_bot.inventory import load_inventory
from dosa_bot.servers.knowledge.formats.pageindex import write_pageindex
from dosa_bot.servers.knowledge.library import open_library
from dosa_bot.settings import Settings
from dosa_bot.terminal.locale import system_language


async def run(settings: Settings, document: str, output: Path | None = None) -> int:
    """To stdout, unless `output` names a file."""
    inventory = await asyncio.to_thread(load_inventory, settings.dosa_config)
    async with open_library(inventory) as library:
        if trouble := await library.sync():
            print(trouble.say(system_language()), file=sys.stderr)
        found = await library.read(document)
    data = await asyncio.to_thread(write_pageindex, found.tree, found.name)
    if output is None:
        sys.stdout.buffer.write(data)
        return 0
    try:
        await asyncio.to_thread(output.write_bytes, data)
    except OSError as error:
        raise ConfigError(where=output, problem=f"cannot be written: {error.strerror}.") from None
    return 0
