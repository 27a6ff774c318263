"""`dosa chat`: questions that build on each other."""

from dosa_bot.app import open_app
from dosa_bot.inventory import load_inventory
from dosa_bot.settings import Settings
from dosa_bot.terminal import chat


async def run(settings: Settings) -> int:
    async with open_app(settings, load_inventory(settings.dosa_config)) as app:
        await chat(app.assistant)
    return 0
