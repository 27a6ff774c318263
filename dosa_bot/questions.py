"""What a front end hands to the assistant."""

from collections.abc import AsyncGenerator
from typing import Literal, Protocol

from pydantic import AwareDatetime, BaseModel, ConfigDict

from dosa_bot.events import Event, Window


class Asker(BaseModel):
    """Who asks, and where the answer will be read."""

    model_config = ConfigDict(frozen=True)

    via: Literal["slack", "terminal", "web"]
    user: str
    channel: str | None = None  # A Slack channel's id; a direct message has one too
    is_guest: bool = False  # Also a member of another organisation
    is_shared_channel: bool = False
    name: str | None = None
    is_approver: bool = False
    has_approver_near: bool = False  # Someone who may decide would see a card here

    @property
    def signature(self) -> str:
        """People choose their own names, so the id goes with it."""
        return f"{self.name} ({self.user})" if self.name else self.user


class Post(BaseModel):
    """Someone's message further up the thread."""

    model_config = ConfigDict(frozen=True)

    author: str
    at: AwareDatetime
    text: str


class Occasion(BaseModel):
    """The alert that a thread is under."""

    model_config = ConfigDict(frozen=True)

    title: str
    servers: list[str]
    at: AwareDatetime
    window: Window


class Question(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: str  # As the person meant it: no Slack markup, no mention of Dosa
    asker: Asker
    thread: str | None = None  # The key of the context to continue; None keeps none
    id: str | None = None  # The same if it is asked again after a crash
    place: str | None = None  # The Slack thread in which its cards go; None is the channel itself
    is_command: bool = False  # Typed after `/dosa`
    above: list[Post] = []  # Oldest first, without Dosa's own posts
    occasion: Occasion | None = None


class Answerer(Protocol):
    def answer(self, question: Question) -> AsyncGenerator[Event, None]:
        """Yield the answer's events. It never raises, and its last event is `Done`."""
        ...
