"""The manual names what exists."""

import re
from pathlib import Path

import pytest
import yaml

from dosa_bot.inventory import parse_inventory
from dosa_bot.inventory.entries import Inventory, PerfEntry, ServerEntry, SlackEntry
from dosa_bot.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
CONFIGURATION = (ROOT / "docs/configuration.md").read_text()


def test_every_setting_and_key_is_documented():
    names = [name.upper() for name in Settings.model_fields]
    names += [
        *ServerEntry.model_fields,
        *(field.alias or name for name, field in Inventory.model_fields.items()),
    ]
    names += [f"slack.{name}" for name in SlackEntry.model_fields] + [
        f"perf.{name}" for name in PerfEntry.model_fields
    ]
    assert [name for name in names if f"`{name}" not in CONFIGURATION] == []


def test_the_example_config_loads():
    example = yaml.safe_load(re.search(r"```yaml\n(.*?)```", CONFIGURATION, re.DOTALL)[1])
    assert list(parse_inventory(example, environment={"ORDER_PASSWORD": "x"}).servers) == [
        "order-prd",
        "order-prd-ro",
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"`[^`\n]*`", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
