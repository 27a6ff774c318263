import pytest

from tests.servers.aws.conftest import ORDER, PAY, ask, connected
from tests.servers.aws.test_notices import add_case, add_health_event
from tests.standins.aws import ACCOUNT, REGION


@pytest.fixture
def secrets(aws):
    """The cluster `vault` has members whose names give nothing away, and a replica of a replica."""
    aws.add_cluster("vault", members=0)
    aws.add_instance("i-blue", "aurora-postgresql", DBClusterIdentifier="vault")
    aws.add_instance(
        "copy", ReadReplicaSourceDBClusterIdentifier=f"arn:aws:rds:{REGION}:{ACCOUNT}:cluster:vault"
    )
    aws.add_instance("copy-b", ReadReplicaSourceDBInstanceIdentifier="copy")
    aws.add_instance("ledger")
    for name in ("i-blue", "copy", "ledger", "pay"):
        aws.add_event(5, name, "availability", "DB instance restarted")
        aws.add_alarm(f"{name}-cpu", name, 5)
        aws.maintenance.append(
            {
                "ResourceIdentifier": aws.instance(name)["DBInstanceArn"],
                "PendingMaintenanceActionDetails": [{"Action": "os"}],
            }
        )
        add_health_event(aws, f"EVENT_{len(aws.events)}", [aws.instance(name)["DBInstanceArn"]])
        add_case(aws, str(len(aws.events)), "Slow", f"{name}에서 문제가 있습니다")
    add_health_event(aws, "BOTH", ["pay", "i-blue"], description="pay and I-Blue restart soon.")
    aws.add_alarm("pay-or-vault", "pay", 5)
    by_url_only = f"mysql://{aws.instance('ledger')['Endpoint']['Address']}/x"
    return PAY | {"safe": {"aws": {"region": REGION, "cluster": "vault"}}, "books": {"url": by_url_only}}


@pytest.mark.parametrize("tool", ["resources", "events", "health", "support_cases"])
async def test_lists_leave_out_hidden_servers(secrets, tool):
    async with connected(secrets) as call:
        whole, screened = await call(tool), await call(tool, hidden=["safe", "books"])

    assert "copy" in whole.text and "ledger" in whole.text
    assert "pay" in screened.text
    assert not [
        name
        for name in ("vault", "blue", "copy", "ledger", "safe", "books")
        if name in screened.everything.lower()
    ]


async def test_a_hidden_servers_ids_are_refused_as_if_unknown(aws, secrets):
    member = aws.instance("i-blue")
    ids = [
        "VAULT",
        "i-blue",
        "copy-b",
        "ledger",
        member["DbiResourceId"],
        member["Endpoint"]["Address"],
        aws.clusters[-1]["DBClusterArn"],
    ]

    async with connected(secrets) as call:
        unknown = await call("load", resource="nothing", hidden=["safe", "books"])
        for name in ids:
            assert not (await call("resources", resource=name)).is_error
            assert (await call("load", resource=name, hidden=["safe", "books"])).text == unknown.text.replace(
                "nothing", name
            )
        for name in ("safe", "safee"):
            assert (
                await call("diagnose", server=name, hidden=["safe"])
            ).text == f"There is no server called '{name}'."


@pytest.mark.parametrize("tool", ["health", "support_cases"])
async def test_free_text_is_withheld_when_hidden_names_cannot_be_learned(aws, secrets, tool):
    aws.refuse("rds", "AccessDenied", 403)

    assert [each.type for each in (await ask(tool, secrets, hidden=["safe"])).events] == ["gap"]


async def test_a_hidden_replica_is_left_out_of_its_visible_writer(aws):
    aws.add_instance("audit", ReadReplicaSourceDBInstanceIdentifier="pay")
    servers = PAY | {"audit": {"aws": {"region": REGION, "instance": "audit"}}}

    async with connected(servers) as call:
        for tool in ("diagnose", "metrics", "load", "resources"):
            assert "audit" in (await call(tool, server="pay")).text
            assert "audit" not in (await call(tool, server="pay", hidden=["audit"])).everything


async def test_one_visible_member_opens_nothing_else_of_a_hidden_cluster(aws):
    servers = ORDER | {"report": {"aws": {"region": REGION, "instance": "order-3"}}}

    async with connected(servers) as call:
        assert not (await call("load", resource="order-3", hidden=["order"])).is_error
        for name in ("order", "order-1", aws.clusters[0]["Endpoint"]):
            assert (await call("load", resource=name, hidden=["order"])).is_error


async def test_a_visible_id_does_not_open_its_namesake_in_another_account(aws):
    role = {"role_arn": "arn:aws:iam::444455556666:role/dosa", "region": REGION}
    for name in ("pay", "wiki"):
        aws.add_instance(name, account="444455556666")
    servers = PAY | {
        "pay-prd": {"aws": role | {"instance": "pay"}},
        "wiki": {"aws": role | {"instance": "wiki"}},
    }

    async with connected(servers) as call:
        assert "Give one's ARN" in (await call("resources", resource="pay")).text
        assert f":{ACCOUNT}:db:pay" in (await call("resources", resource="pay", hidden=["pay-prd"])).text
        assert (
            await call("resources", resource=f"arn:aws:rds:{REGION}:444455556666:db:pay", hidden=["pay-prd"])
        ).is_error
