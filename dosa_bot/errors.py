"""Failures that a user may read. Anything else is a bug, and only the log sees its traceback."""

from typing import ClassVar

from dosa_bot.language import Language, Words


class DosaError(Exception):
    """Says what happened, where, and what to do next. A subclass gives the two templates."""

    ko: ClassVar[str]
    en: ClassVar[str]

    def __init__(self, **values: object) -> None:
        self.values = values
        self.words = Words(ko=self.ko, en=self.en).fill(**values)
        super().__init__(self.words.en)

    def say(self, language: Language) -> str:
        return self.words.say(language)


class ConfigError(DosaError):
    ko = en = "{where}: {problem}"


class UnknownServer(DosaError):
    ko = "'{name}' 서버는 인벤토리에 없습니다.{hint}"
    en = "There is no server called '{name}'.{hint}"


class Unexpected(DosaError):
    """Stands in for a bug, whose own text may hold anything."""

    ko = "Dosa 내부 오류입니다. 다시 시도해 보고, 계속되면 Dosa의 로그를 확인해 주세요."
    en = "Dosa hit an internal error. Try again, and if it repeats, see Dosa's log."
