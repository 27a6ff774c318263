"""The assistant in a terminal: draws events, and takes questions."""

from dosa_bot.terminal.chatting import chat, terminal_question
from dosa_bot.terminal.drawing import draw_answer, print_events

__all__ = ["chat", "draw_answer", "print_events", "terminal_question"]
