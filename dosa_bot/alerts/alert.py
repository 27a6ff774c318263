"""An alert, whoever sent it and however it came."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict

from dosa_bot.assistant.reading import subjects_of
from dosa_bot.masking import scrub_credentials

Source = Literal["datadog", "cloudwatch", "alertmanager", "grafana", "signoz", "pagerduty", "unknown"]
State = Literal["firing", "no_data", "acknowledged", "recovered"]
Tag = tuple[str, str]

MOST_CHARACTERS = 4_000
_NAME_CHARACTERS = 300
_MOST_TAGS = 100

# A monitor's templates put the measured value in its name, and another value in its recovery's.
_FIGURE = re.compile(r"(?<![\w.-])\d[\d.,]*")
# A runbook's or a dashboard's address names servers that the alert is not about.
_ADDRESS = re.compile(r" ?\(https?://\S+\)|https?://\S+")
_UNENCODABLE = re.compile("[\ud800-\udfff]")


class Alert(BaseModel):
    """Its words are anyone's: whoever can name a table or a monitor can write here."""

    model_config = ConfigDict(frozen=True)

    source: Source
    monitor: str  # The same in its repeats and in its recovery
    name: str
    state: State
    at: AwareDatetime  # When it took this state
    tags: list[Tag] = []  # In lower case
    text: str = ""

    @classmethod
    def of(
        cls,
        source: Source,
        name: str,
        state: State,
        at: datetime,
        tags: Iterable[Tag] = (),
        text: str = "",
        identity: str | None = None,
    ) -> Self:
        name = " ".join(plain(name).split())[:_NAME_CHARACTERS]
        identity = identity or _FIGURE.sub("", name.lower())
        return cls(
            source=source,
            monitor=hashlib.sha256(f"{source}:{identity}".encode(errors="replace")).hexdigest()[:16],
            name=name,
            state=state,
            at=at,
            tags=list(dict.fromkeys((_tidy(key), _tidy(value)) for key, value in tags))[:_MOST_TAGS],
            text=plain(text),
        )

    @property
    def subjects(self) -> set[str]:
        """Its symptom. A description goes on to what else to look at, so the name speaks first."""
        return subjects_of(self.name) or subjects_of(self.text)


def plain(text: str) -> str:
    text = _ADDRESS.sub("", _UNENCODABLE.sub("\ufffd", text[: 4 * MOST_CHARACTERS]))
    return scrub_credentials(unicodedata.normalize("NFC", text)).strip()[:MOST_CHARACTERS]


def _tidy(word: str) -> str:
    return plain(word[:_NAME_CHARACTERS]).lower()
