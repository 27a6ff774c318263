import pytest

from tests.assistant.bench import open_bench
from tests.standins.anthropic import AnthropicStandIn


@pytest.fixture
async def bench():
    """With no model."""
    async with open_bench() as bench:
        yield bench


@pytest.fixture
async def claude(monkeypatch):
    monkeypatch.setattr("dosa_bot.assistant.claude.RETRY_SECONDS", 0)
    async with AnthropicStandIn() as claude:
        yield claude
    assert claude.refusals == []


@pytest.fixture
async def explained(claude):
    """With the model's stand-in."""
    async with open_bench(**claude.settings) as bench:
        yield bench
