"""The model as the assistant sees it. The SDK, slow to import, is loaded only when it is needed."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from dosa_bot.errors import DosaError
from dosa_bot.settings import Settings

# USD for a million tokens in and out. A model that is not listed is counted as the first.
_PRICES = {"sonnet": (2.0, 10.0), "opus": (4.0, 20.0), "fable": (8.0, 40.0), "haiku": (0.1, 0.5)}
_CACHE_WRITE, _CACHE_READ = 1.25, 0.1


class ModelFailed(DosaError):
    ko = en = "{why}"


@dataclass(slots=True)
class Spending:
    """One question's use of the model, broken streams included."""

    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0

    def add(self, model: str, *, fresh: int, written: int, cached: int, output: int) -> None:
        price_in, price_out = next(
            (each for name, each in _PRICES.items() if name in model), _PRICES["sonnet"]
        )
        self.calls += 1
        self.input_tokens += fresh + written + cached
        self.cached_tokens += cached
        self.output_tokens += output
        weighted = fresh + written * _CACHE_WRITE + cached * _CACHE_READ
        self.cost_usd += (weighted * price_in + output * price_out) / 1e6


@dataclass(frozen=True, slots=True)
class Conversation:
    """Only `messages` changes, and only by growing: a thinking block is bound to all that came before it."""

    system: list[str]
    tools: list[dict[str, Any]]
    messages: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class ModelTurn:
    blocks: list[dict[str, Any]]
    stop_reason: str


class Client(Protocol):
    async def respond(
        self,
        conversation: Conversation,
        spending: Spending,
        *,
        may_call_tools: bool,
        write: Callable[[str], None],
        unwrite: Callable[[], None],
    ) -> ModelTurn:
        """Stream one turn's text to `write`. `unwrite` takes it back. Raises `ModelFailed`."""
        ...

    async def aclose(self) -> None: ...


class Model:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: Client | None = None
        self._loading = asyncio.Lock()
        self.is_configured = settings.dosa_model_provider == "bedrock" or bool(
            settings.anthropic_api_key or settings.anthropic_base_url
        )

    async def client(self) -> Client:
        async with self._loading:
            self._client = self._client or await asyncio.to_thread(self._load)
            return self._client

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    def _load(self) -> Client:
        from dosa_bot.assistant.claude import Claude

        return Claude(self._settings)
