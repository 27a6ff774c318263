"""`dosa ask`: one question, or one command."""

from dosa_bot.app import open_app
from dosa_bot.inventory import load_inventory
from dosa_bot.settings import Settings
from dosa_bot.terminal import draw_answer, print_events, terminal_question


async def run(settings: Settings, text: str, as_json: bool) -> int:
    async with open_app(settings, load_inventory(settings.dosa_config)) as app:
        events = app.assistant.answer(terminal_question(text, is_command=True))
        is_answered = await (print_events(events) if as_json else draw_answer(events))
    return 0 if is_answered else 1
