import pytest

from dosa_bot.servers.knowledge.library import open_library
from tests.servers.knowledge.folders import bare_remote, inventory_for, open_notes


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "knowledge"


@pytest.fixture
def remote(tmp_path):
    return bare_remote(tmp_path)


@pytest.fixture
async def library(folder):
    async with open_library(inventory_for(folder)) as library:
        yield library


@pytest.fixture
async def notes(library):
    async with open_notes(library.inventory) as notes:
        yield notes
