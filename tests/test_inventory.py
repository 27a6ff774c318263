import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.errors import ConfigError, UnknownServer
from dosa_bot.inventory import load_inventory, parse_inventory
from dosa_bot.settings import load_settings

URL = "postgresql://dosa:hunter2@db.example.com/orders"
CLEAN = f"timezone: Asia/Seoul\nservers:\n  order-prd:\n    url: {URL}\n    aliases: [주문, no, 010]\n    channels: C0DBA\n    readers: {{order-ro: '{URL}'}}\n"


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "dosa.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_inventory(tmp_path / "dosa.yaml")

    return load


def test_a_reader_has_its_writers_permissions(load):
    inventory = load(CLEAN)
    reader = inventory.server("ORDER-RO")
    assert (reader.writer, reader.channels, reader.url.port) == ("order-prd", ["C0DBA"], 5432)
    assert inventory.server("주문").aliases == ["주문", "no", "010"]
    assert "hunter2" not in repr(inventory)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("\n", "\r\n"),
        unicodedata.normalize("NFD", CLEAN),
        f"---\n# ours\n{CLEAN}slack:\nknowledge:\n",
    ],
)
def test_a_file_as_editors_save_it_reads_as_a_clean_one(load, saved):
    assert load(saved) == load(CLEAN)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "servers: this key is needed"),
        (f"server:\n  a:\n    url: {URL}", "server: unknown key; write `servers`"),
        (
            f"servers:\n  a:\n    url: {URL}\n    read_row: true",
            "servers.a.read_row: unknown key; write `read_rows`",
        ),
        (f"servers:\n  a:\n    url: {URL}\nread_rows: true", "read_rows: this key belongs elsewhere"),
        (f"servers:\n  a:\n    url: {URL}\n    read_rows: maybe", "servers.a.read_rows: write true or false"),
        (f"servers:\n  a:\n    url: {URL}\n    channels: ['#dba']", "give the channel's id"),
        (f"servers:\n  a:\n    url: {URL}\n  a:\n    url: {URL}", "line 4: this key stands twice"),
        (f"servers:\n\ta:\n    url: {URL}", "line 2"),
        (f"servers:\n  a:\n    url:{URL}", "servers.a: expected keys with values"),
        (f"servers:\n  a: {{url:{URL}}}", "servers.a.url…: unknown key"),
        ("servers:\n  a:\n    url: oracle://dosa:hunter2@db/x", "servers.a.url: write it as postgresql://"),
        ("servers:\n  a:\n    url: mysql://dosa:hunter2/x@db/x", "percent-encode it"),
        ("servers:\n  a:\n    url: mysql://dosa:${NOT_SET}@db/x", "servers.a.url: NOT_SET is not set"),
        ("servers:\n  a:\n    aliases: [x]", "a server needs `url` or `aws`"),
        (f"timezone: KST\nservers:\n  a:\n    url: {URL}", "timezone: unknown time zone"),
        (CLEAN.encode("cp949"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_wrong_config_names_the_file_the_key_and_the_fix_and_no_secret(load, content, said):
    with pytest.raises(ConfigError) as raised:
        load(content)
    assert said in str(raised.value)
    assert "dosa.yaml" in str(raised.value)
    assert "hunter2" not in str(raised.value)


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_any_password_from_the_environment_arrives_as_it_is(password):
    inventory = parse_inventory(
        {"servers": {"a": {"url": "mysql://dosa:${PASSWORD}@db/x"}}}, environment={"PASSWORD": password}
    )
    assert (inventory.server("a").url.password, inventory.server("a").url.host) == (password, "db")


def test_a_name_that_is_not_certain_is_never_guessed():
    inventory = parse_inventory(
        {"servers": {name: {"url": URL, "aliases": ["주문"]} for name in ("order-prd", "order-stg")}}
    )
    with pytest.raises(UnknownServer, match="order-prd, order-stg"):
        inventory.server("주문")
    with pytest.raises(UnknownServer, match="Did you mean: order-prd"):
        inventory.server("ordr-prd")


def test_dot_env_is_read_as_windows_saves_it_and_a_wrong_setting_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", {})
    (tmp_path / ".env").write_bytes("DD_API_KEY=a${b}c\r\nDOSA_MODEL=\r\n".encode("utf-8-sig"))
    settings = load_settings()
    assert (settings.dd_api_key.get_secret_value(), settings.dosa_model) == ("a${b}c", "claude-sonnet-5-6")

    (tmp_path / ".env").write_text("DOSA_MAX_STEPS=many")
    with pytest.raises(ConfigError, match=r"DOSA_MAX_STEPS .* integer"):
        load_settings()
