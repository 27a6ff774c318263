"""The model's Markdown as HTML that holds no link, image, style or markup of its own."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markupsafe import Markup

_BOLD_BEFORE_PARTICLE = re.compile(r"\*\*([^*\s][^*\n]{0,200}[^*\s\w])\*\*(?=[가-힣])")


def _bold_before_particle(state: StateInline, silent: bool) -> bool:
    """CommonMark does not close `**80%**가`, since punctuation comes before the stars and a letter after."""
    found = _BOLD_BEFORE_PARTICLE.match(state.src, state.pos, state.posMax)
    if not found or state.src[state.pos - 1 : state.pos].strip(" \n("):
        return False
    if not silent:
        end = state.posMax
        state.pos, state.posMax = found.span(1)
        state.push("strong_open", "strong", 1)
        state.md.inline.tokenize(state)
        state.push("strong_close", "strong", -1)
        state.posMax = end
    state.pos = found.end()
    return True


def _fit_the_page(state: StateCore) -> None:
    for token in state.tokens:
        if token.type.startswith("heading_"):
            token.tag = "h3"
        # The content security policy allows no style attribute.
        if token.attrs.pop("style", None) == "text-align:right":
            token.attrs["class"] = "number"


_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
_MARKDOWN.disable(["link", "image", "autolink", "reference"])
_MARKDOWN.inline.ruler.before("emphasis", "bold_before_particle", _bold_before_particle)
_MARKDOWN.core.ruler.push("fit_the_page", _fit_the_page)


def prose_html(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))  # The parser escapes all text.
