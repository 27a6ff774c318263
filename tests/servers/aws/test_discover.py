import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.commands import discover
from dosa_bot.errors import ConfigError
from dosa_bot.inventory import load_inventory
from dosa_bot.servers.aws.config_file import ConfigFile
from dosa_bot.settings import Settings
from tests.standins.aws import REGION

OWN = """\
# 우리 팀의 서버
timezone: Asia/Seoul
servers:   # by hand
    own:
        url: mysql://dosa:${NOT_SET_YET}@db.example/shop  # the old one
        aliases: [주문, no]
        # read_rows: true

# Who may approve
slack:
    approvers: [U012AB3CD]
"""


@pytest.fixture
def config(tmp_path):
    return tmp_path / "dosa.yaml"


async def run(config, regions=(REGION,), role_arn=None, write=True):
    return await discover.run(Settings(dosa_config=config), list(regions), role_arn, write)


async def test_printed_entries_load_and_no_file_is_written(aws, config, capsys, monkeypatch):
    aws.add_instance("erp", "oracle-ee")
    monkeypatch.setenv("AWS_REGION", REGION)

    assert await run(config, regions=[], write=False) == 0

    assert not config.exists()
    config.write_text(capsys.readouterr().out)
    servers = load_inventory(config).servers
    assert [(name, each.aws.cluster, each.aws.instance, each.url) for name, each in servers.items()] == [
        ("erp", None, "erp", None),
        ("order", "order", None, None),
        ("pay", None, "pay", None),
    ]
    assert servers["order"].datadog_scope == "dbclusteridentifier:order"


@pytest.mark.parametrize(("name", "indent"), [("on", "  "), ("erp", "\xa0\xa0")])
async def test_an_entry_that_the_inventory_reads_is_never_added_again(aws, config, name, indent):
    aws.add_instance(name)
    config.write_text(f"servers:\n{indent}{name}: {{url: 'mysql://db.example/x'}}\n", encoding="utf-8")

    await run(config)
    await run(config)

    assert list(load_inventory(config).entries) == [name, "order", "pay"]


async def test_with_a_password_set_entries_get_urls_and_readers_but_not_the_password(
    aws, config, monkeypatch
):
    monkeypatch.setenv("DOSA_DB_PASSWORD", "shared/secret")
    monkeypatch.setenv("PAY_PASSWORD", "own-secret")
    aws.add_instance("a-replica", ReadReplicaSourceDBInstanceIdentifier="pay")

    await run(config)

    servers = load_inventory(config).servers
    assert list(servers) == ["order", "order-2", "order-3", "pay", "a-replica"]
    assert servers["order"].url.host == aws.clusters[0]["Endpoint"]
    assert servers["pay"].url.host == aws.instance("pay")["Endpoint"]["Address"]
    assert (servers["order"].url.password, servers["pay"].url.password) == ("shared/secret", "own-secret")
    assert "secret" not in config.read_text()


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
async def test_writing_keeps_every_byte_and_a_second_run_adds_nothing(
    aws, config, monkeypatch, mark, newline
):
    head, _, tail = (mark + OWN).replace("\n", newline).encode().partition(f"{newline}# Who".encode())
    real = config.with_name("real.yaml")
    real.write_bytes(b"".join((head, _, tail)))
    real.chmod(0o600)
    config.symlink_to(real)

    await run(config)
    once = real.read_bytes()
    await run(config)

    assert real.read_bytes() == once
    assert once.startswith(head + b"    order:" + newline.encode()) and once.endswith(_ + tail)
    assert config.is_symlink() and real.stat().st_mode & 0o777 == 0o600
    monkeypatch.setenv("NOT_SET_YET", "x")
    assert list(load_inventory(config).servers) == ["own", "order", "pay"]


@pytest.mark.parametrize(
    "entry",
    [
        f"mine: {{aws: {{region: {REGION}, instance: Order-2}}}}",
        "mine:\n    url: postgresql://u:${X}@order.cluster-c111122223333.ap-northeast-2.rds.example/x",
        "order: {url: 'postgresql://proxy.example/x'}",
    ],
)
async def test_a_known_server_never_gets_a_second_entry_that_would_lack_its_channels(
    aws, config, capsys, entry
):
    config.write_text(f"servers:\n  {entry}\n")

    await run(config)

    assert list(ConfigFile.read(config).servers) == [entry.partition(":")[0], "pay"]
    assert ("give it `aws: {region" in capsys.readouterr().err) == ("url" in entry)


async def test_names_that_are_taken_get_their_region_and_a_role_is_recorded(aws, config):
    role = "arn:aws:iam::444455556666:role/dosa"
    config.write_text("servers:\n  own: {url: 'mysql://db/x', aliases: wiki}\n")
    for name, region in (("pay", REGION), ("pay", "eu-west-1"), ("wiki", REGION)):
        aws.add_instance(name, region=region, account="444455556666")

    await run(config, [f"{REGION},eu-west-1"], role)

    servers = load_inventory(config).servers
    assert list(servers) == ["own", "pay", "pay-eu-west-1", f"wiki-{REGION}"]
    assert servers["pay-eu-west-1"].aws.role_arn == role


async def test_a_refusal_is_reported_and_writes_nothing(aws, config, capsys):
    aws.refuse("rds", "AccessDenied", 403)

    assert await run(config) == 1

    assert "AWS denied rds:DescribeDB" in capsys.readouterr().err and not config.exists()


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("servers: {own: {url: 'mysql://db/x'}}\n", {}, "without --write"),
        ("servers:\n  own: [url: mysql://u:secret@db\n", {}, "line 3"),
        ("- a\n", {}, "expected keys"),
        ("", {"regions": ["Seoul"]}, "--region"),
        ("", {"regions": []}, "--region"),
        ("", {"role_arn": "dosa"}, "--role-arn"),
    ],
)
async def test_bad_input_is_refused_and_loses_nothing(aws, config, text, options, said):
    config.write_text(text)

    with pytest.raises(ConfigError, match=said) as refusal:
        await run(config, **options)

    assert config.read_text() == text and "secret" not in str(refusal.value)


@given(
    before=st.sampled_from(["", "# top\n", "---\n", "timezone: UTC\n\n"]),
    servers=st.sampled_from(
        [
            "",
            "servers:\n",
            "servers: {}  # none\n",
            "servers: ~\n",
            "servers:\n  # own: x\n",
            "'servers':\n a: &a\n  url: u\n b: *a\n",
            "servers:\n  a:\n    url: >-\n      u\n",
        ]
    ),
    after=st.sampled_from(["", "\n\n", "# end", "slack: {}", "# next\nslack:\n  approvers: []\n", "...\n"]),
)
def test_an_entry_is_added_to_any_block_layout(tmp_path_factory, before, servers, after):
    path = tmp_path_factory.mktemp("layout") / "dosa.yaml"
    text = before + servers + (after if servers or ":" in before else after.replace("...\n", ""))
    path.write_text(text)
    old = ConfigFile.read(path)

    old.add({"new": ["new:", "  url: n"]})

    assert ConfigFile.read(path).servers == old.servers | {"new": {"url": "n"}}
    assert path.read_text().count("#") == text.count("#")
