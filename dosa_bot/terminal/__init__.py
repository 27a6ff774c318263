"""The assistant in a terminal: draws events, and takes questions."""

from dosa_bot.terminal.chatting import chat, terminal_question
from dosa_bot.terminal.confirming import answer_and_confirm, confirm_writes
from dosa_bot.terminal.drawing import draw_answer, print_events

__all__ = ["answer_and_confirm", "chat", "confirm_writes", "draw_answer", "print_events", "terminal_question"]
