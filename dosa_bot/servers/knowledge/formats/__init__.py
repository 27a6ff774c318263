"""Markdown, PDF and PageIndex JSON, each read into the same tree. Nothing here touches the folder."""
