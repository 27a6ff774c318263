import pytest

from tests.servers.perf.tuning.shop import open_tools


@pytest.fixture(scope="module")
async def scratch(instance):
    """One database for a module. Each test makes its own tables anew."""
    async with instance.new_database() as database:
        yield database


@pytest.fixture(scope="module")
async def tools(scratch):
    async with open_tools(scratch.url) as tools:
        yield tools
