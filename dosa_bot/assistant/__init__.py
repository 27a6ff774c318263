"""Answers a question: route it, gather evidence over MCP, have the model explain, and emit events."""

from dosa_bot.assistant.answering import Assistant

__all__ = ["Assistant"]
