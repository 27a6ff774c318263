"""The language for what the terminal says before anyone has asked a question."""

import os

from dosa_bot.language import Language


def system_language() -> Language:
    name = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", "")
    return "ko" if name.startswith("ko") else "en"
