"""`dosa ask`: one question, or one command."""

from dosa_bot.app import open_app
from dosa_bot.inventory import load_inventory
from dosa_bot.settings import Settings
from dosa_bot.terminal import answer_and_confirm, print_events, terminal_question


async def run(settings: Settings, text: str, as_json: bool) -> int:
    async with open_app(settings, load_inventory(settings.dosa_config)) as app:
        question = terminal_question(text, is_command=True, may_confirm=not as_json)
        if as_json:
            is_answered = await print_events(app.assistant.answer(question))
        else:
            is_answered = await answer_and_confirm(app.assistant, question)
    return 0 if is_answered else 1
