"""Text as people save it, made uniform."""

import re
import unicodedata

from dosa_bot.masking import scrub_credentials
from dosa_bot.servers.knowledge.refusals import HasNul, NotUtf8

_CONTROL = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff\ufffe\ud800-\udfff]")


def decode(data: bytes, file: str) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise NotUtf8(file=file, line=data.count(b"\n", 0, error.start) + 1) from None
    if "\0" in text:
        raise HasNul(file=file, line=text.count("\n", 0, text.index("\0")) + 1)
    return clean(text)


def clean(text: str) -> str:
    """Composed Hangul, LF line ends and no control characters or pasted terminal colours."""
    return unicodedata.normalize("NFC", _CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def one_line(text: str, most: int) -> str:
    """For titles and summaries. As in `cut`, a password goes first: half of a URL would not be recognised."""
    line = " ".join(scrub_credentials(text[: most * 20]).split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def weight(text: str) -> int:
    """Budgets are in UTF-8 bytes, which follow tokens in Korean and English alike: about three to one."""
    return len(text.encode())


def cut(text: str, most_bytes: int) -> str:
    return scrub_credentials(text[: 2 * most_bytes]).encode()[:most_bytes].decode(errors="ignore")
