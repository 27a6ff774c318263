import pytest

from dosa_bot.servers.aws.rds import capacity
from tests.servers.aws.conftest import NOW, ORDER, ask, connected
from tests.standins.aws import ACCOUNT, REGION


def add_neighbours(aws):
    where = f"{REGION}:{ACCOUNT}"
    aws.caches += [
        {
            "CacheClusterId": name,
            "ReplicationGroupId": "cart",
            "Engine": "valkey",
            "CacheClusterStatus": "available",
            "ARN": f"arn:aws:elasticache:{where}:cluster:{name}",
        }
        for name in ("cart-001", "cart-002")
    ]
    aws.serverless_caches.append(
        {
            "ServerlessCacheName": "tokens",
            "Engine": "valkey",
            "Status": "available",
            "ARN": f"arn:aws:elasticache:{where}:serverlesscache:tokens",
        }
    )
    aws.domains += [
        {
            "DomainName": f"search{n}",
            "ARN": f"arn:aws:es:{where}:domain/search{n}",
            "EngineVersion": "OpenSearch_2.17",
        }
        for n in range(6)
    ]
    aws.kafka_clusters.append(
        {
            "clusterName": "bus",
            "clusterArn": f"arn:aws:kafka:{where}:cluster/bus/1",
            "state": "ACTIVE",
            "provisioned": {"numberOfBrokerNodes": 2},
        }
    )
    aws.brokers += [
        {
            "brokerId": f"b-{name}",
            "brokerName": name,
            "brokerArn": f"arn:aws:mq:{where}:broker:{name}",
            "brokerState": "RUNNING",
            "engineType": engine,
            "deploymentMode": mode,
        }
        for name, engine, mode in (
            ("jobs", "ActiveMQ", "SINGLE_INSTANCE"),
            ("mail", "RabbitMQ", "CLUSTER_MULTI_AZ"),
        )
    ]


@pytest.mark.parametrize(
    ("resource", "namespace", "dimensions", "metric", "shown"),
    [
        ("cart", "AWS/ElastiCache", {"CacheClusterId": "cart-002"}, "Evictions", "2,048/min"),
        ("tokens", "AWS/ElastiCache", {"clusterId": "tokens"}, "BytesUsedForCache", "2 kB"),
        ("search5", "AWS/ES", {"DomainName": "search5", "ClientId": ACCOUNT}, "FreeStorageSpace", "2 GB"),
        ("bus", "AWS/Kafka", {"Cluster Name": "bus", "Broker ID": "2"}, "BytesInPerSec", "2 kB/s"),
        ("jobs", "AWS/AmazonMQ", {"Broker": "jobs-1"}, "TotalMessageCount", "2,048"),
        ("mail", "AWS/AmazonMQ", {"Broker": "mail"}, "RabbitMQMemUsed", "2 kB"),
    ],
)
async def test_each_services_key_metrics_have_its_dimensions_and_units(
    aws, resource, namespace, dimensions, metric, shown
):
    add_neighbours(aws)
    aws.put_metrics(namespace, dimensions, **{metric: 2048})

    answer = await ask("metrics", resource=resource, when="last 12h")

    assert [(row[0].split()[0], row[1]) for row in answer.events[0].rows] == [(metric, shown)]
    assert answer.of("gap")


async def test_a_cache_has_events_but_no_sql(aws):
    add_neighbours(aws)
    aws.cache_events.append(
        {
            "Date": NOW,
            "SourceIdentifier": "cart",
            "SourceType": "replication-group",
            "Message": "Failover to cart-002 completed",
        }
    )

    assert "Failover to cart-002" in (await ask("events", resource="cart")).text
    assert "no database instances" in (await ask("load", resource="cart")).text


async def test_a_service_that_refuses_is_a_gap_beside_the_others(aws):
    aws.add_instance("graph", "neptune")
    aws.refuse("kafka", "ForbiddenException", 403)

    table, gap = (await ask("resources")).events

    assert [row[1] for row in table.rows] == ["order", "pay"]
    assert (gap.what, gap.why) == (f"msk ({REGION})", "AWS denied kafka:ListClustersV2.")
    assert (await ask("resources", resource="bus")).events[0].why == gap.why


async def test_a_description_has_pending_changes_but_no_pending_password(aws):
    aws.instance("pay")["PendingModifiedValues"] = {
        "MasterUserPassword": "secret",
        "DBInstanceClass": "db.r6g.xlarge",
    }

    answer = await ask("resources", server="pay")

    assert "AllocatedStorage\t100 GiB" in answer.text
    assert "PendingModifiedValues\tDBInstanceClass=db.r6g.xlarge\n" in answer.text


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("db.r6g.large", (2, 16)),
        ("db.m7i.12xlarge", (48, 192)),
        ("db.t4g.medium", (2, 4)),
        ("db.t3.xlarge", (4, 16)),
        ("db.x2g.xlarge", (4, 64)),
        ("db.x2iedn.xlarge", (4, None)),
        ("db.r5.2xlarge.tpc1.mem2x", (None, None)),
        ("db.serverless", (None, None)),
    ],
)
def test_capacity_is_read_from_the_class_or_left_unknown(name, expected):
    assert capacity(name) == expected


async def test_every_service_is_listed_and_described_on_moto(monkeypatch):
    import boto3
    from moto.server import ThreadedMotoServer

    moto = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    moto.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{moto.get_host_and_port()[1]}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
    monkeypatch.setenv("MOTO_EC2_LOAD_DEFAULT_AMIS", "false")
    try:
        client = boto3.Session(region_name=REGION).client
        rds, login = client("rds"), {"MasterUsername": "root", "MasterUserPassword": "not-a-secret"}
        rds.create_db_cluster(DBClusterIdentifier="order", Engine="aurora-mysql", **login)
        for name in ("order-1", "order-2"):
            rds.create_db_instance(
                DBInstanceIdentifier=name,
                DBClusterIdentifier="order",
                Engine="aurora-mysql",
                DBInstanceClass="db.r6g.large",
            )
        rds.create_db_instance(
            DBInstanceIdentifier="erp",
            Engine="oracle-ee",
            DBInstanceClass="db.m5.large",
            AllocatedStorage=50,
            **login,
        )
        client("elasticache").create_cache_cluster(
            CacheClusterId="cart", Engine="redis", CacheNodeType="cache.t4g.small", NumCacheNodes=1
        )
        client("opensearch").create_domain(DomainName="search")
        brokers = {"InstanceType": "kafka.m5.large", "ClientSubnets": ["a", "b"]}
        client("kafka").create_cluster_v2(
            ClusterName="bus",
            Provisioned={"BrokerNodeGroupInfo": brokers, "KafkaVersion": "3.6.0", "NumberOfBrokerNodes": 2},
        )
        client("mq").create_broker(
            BrokerName="jobs",
            DeploymentMode="SINGLE_INSTANCE",
            EngineType="ACTIVEMQ",
            HostInstanceType="mq.t3.micro",
            PubliclyAccessible=False,
            Users=[],
        )

        async with connected(ORDER) as call:
            listed = await call("resources")
            described = [
                await call("resources", resource=name) for name in ("erp", "cart", "search", "bus", "jobs")
            ]
            cluster = await call("resources", server="order")
    finally:
        moto.stop()

    assert [(row[0], row[1], row[-1]) for row in listed.events[0].rows] == [
        ("elasticache", "cart", ""),
        ("mq", "jobs", ""),
        ("msk", "bus", ""),
        ("opensearch", "search", ""),
        ("rds", "erp", ""),
        ("rds", "order", "order"),
    ]
    assert all("ARN\tarn:aws:" in each.text for each in described)
    assert [row[:2] for row in cluster.events[1].rows] == [["order-1", "writer"], ["order-2", "reader"]]
