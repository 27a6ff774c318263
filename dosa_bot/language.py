"""Wording in Korean and English."""

from dataclasses import dataclass
from typing import Literal

Language = Literal["ko", "en"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Words:
    """One message in both languages, with `str.format` fields."""

    ko: str
    en: str

    def say(self, language: Language, /, **values: object) -> str:
        """Fill in the message. A value that is itself `Words` is said in the same language."""
        template = self.ko if language == "ko" else self.en
        if not values:
            return template
        return template.format_map(
            {name: each.say(language) if isinstance(each, Words) else each for name, each in values.items()}
        )

    def fill(self, /, **values: object) -> "Words":
        """Fill in the message now and choose its language later."""
        return Words(ko=self.say("ko", **values), en=self.say("en", **values))

    @classmethod
    def same(cls, text: str) -> "Words":
        """Text that is not translated, such as a server's own message."""
        return cls(ko=text, en=text)
