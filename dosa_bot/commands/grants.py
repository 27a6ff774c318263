"""`dosa grants SERVER`: the SQL that gives Dosa's account the least it needs."""

import asyncio

from dosa_bot.inventory import load_inventory
from dosa_bot.servers.perf.connections import Fleet
from dosa_bot.servers.perf.grants import grants_script
from dosa_bot.settings import Settings
from dosa_bot.terminal.locale import system_language


async def run(settings: Settings, server: str) -> int:
    fleet = Fleet(await asyncio.to_thread(load_inventory, settings.dosa_config))
    try:
        print(await grants_script(fleet.database(server), system_language()))
    finally:
        await fleet.close()
    return 0
