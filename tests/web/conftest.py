import pytest

from dosa_bot.servers.knowledge.examples import copy_examples
from tests.testbed.browser import open_browser
from tests.web.consoles import running_console, signed_in


@pytest.fixture
def folder(tmp_path):
    copy_examples(tmp_path / "knowledge")
    return tmp_path / "knowledge"


@pytest.fixture
async def console(folder):
    async with running_console(folder) as console:
        yield console


@pytest.fixture
async def kim(console):
    async with signed_in(console, "김철수") as client:
        yield client


@pytest.fixture(scope="session")
async def browser():
    async with open_browser() as browser:
        yield browser
