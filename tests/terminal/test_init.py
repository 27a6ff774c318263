import stat
from pathlib import Path

import pytest
import yaml
from dotenv import dotenv_values

from dosa_bot.commands import init
from dosa_bot.errors import ConfigError
from dosa_bot.inventory import parse_inventory
from dosa_bot.settings import Settings


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C")


async def test_init_writes_files_that_load_with_every_hint_uncommented(capsys):
    assert await init.run(Settings()) == 0

    config = Path("dosa.yaml").read_text().replace("\n    # ", "\n    ")
    inventory = parse_inventory(yaml.safe_load(config), environment=dotenv_values(".env"))
    assert list(inventory.servers) == ["my-db", "my-db-ro"]
    assert stat.S_IMODE(Path(".env").stat().st_mode) == 0o600
    assert "oauth_config" in yaml.safe_load(Path("slack-manifest.yaml").read_text())
    assert "dosa ask status" in capsys.readouterr().out


async def test_init_overwrites_nothing_not_even_through_a_link(capsys):
    Path(".env").write_text("KEY=mine")
    Path("dosa.yaml").symlink_to("elsewhere.yaml")

    await init.run(Settings())

    assert Path(".env").read_text() == "KEY=mine" and not Path("elsewhere.yaml").exists()
    assert capsys.readouterr().out.startswith("Kept dosa.yaml, which already exists\nKept .env")


async def test_a_place_that_cannot_be_written_is_named():
    with pytest.raises(ConfigError, match=r"absent/dosa\.yaml: cannot be written"):
        await init.run(Settings(dosa_config="absent/dosa.yaml"))
