"""The data services beside the databases: ElastiCache, OpenSearch, MSK and Amazon MQ."""

import asyncio
from itertools import groupby

from dosa_bot.servers.aws.api import Account, Api, Record
from dosa_bot.servers.aws.resources import Node, Resource

_DOMAINS_A_CALL = 5


def _picked(record: Record, *names: str) -> dict[str, object]:
    return {name: record[name] for name in names if name in record}


async def list_caches(api: Api, account: Account) -> list[Resource]:
    def group_of(cluster: Record) -> str:
        return str(cluster.get("ReplicationGroupId") or cluster["CacheClusterId"])

    def cache(name: str, members: list[Record]) -> Resource:
        first = members[0]
        nodes = tuple(
            Node(
                each["CacheClusterId"],
                {"CacheClusterId": each["CacheClusterId"]},
                status=each["CacheClusterStatus"],
                size=each.get("CacheNodeType", ""),
            )
            for each in members
        )
        arn = first.get("ARN", "")
        return Resource(
            service="elasticache",
            id=name,
            arn=f"{arn.partition(':cluster:')[0]}:replicationgroup:{name}" if name != nodes[0].id else arn,
            account=account,
            engine=first["Engine"],
            version=first.get("EngineVersion", ""),
            status=next((node.status for node in nodes if node.status != "available"), "available"),
            family="memcached" if first["Engine"] == "memcached" else "redis",
            nodes=nodes,
            facts=_picked(
                first, "SnapshotRetentionLimit", "TransitEncryptionEnabled", "AtRestEncryptionEnabled"
            ),
        )

    clusters = await api.items(account, "elasticache", "DescribeCacheClusters", "CacheClusters")
    return [cache(name, list(members)) for name, members in groupby(sorted(clusters, key=group_of), group_of)]


async def list_serverless_caches(api: Api, account: Account) -> list[Resource]:
    return [
        Resource(
            service="elasticache",
            id=cache["ServerlessCacheName"],
            arn=cache["ARN"],
            account=account,
            engine=cache["Engine"],
            version=cache.get("FullEngineVersion", ""),
            status=cache["Status"],
            family="serverless-cache",
            dimensions={"clusterId": cache["ServerlessCacheName"]},
            facts=_picked(cache, "CacheUsageLimits", "SnapshotRetentionLimit"),
        )
        for cache in await api.items(account, "elasticache", "DescribeServerlessCaches", "ServerlessCaches")
    ]


async def list_domains(api: Api, account: Account) -> list[Resource]:
    listed = await api.items(account, "opensearch", "ListDomainNames", "DomainNames")
    names = [each["DomainName"] for each in listed]
    batches = await asyncio.gather(
        *(
            api.items(
                account,
                "opensearch",
                "DescribeDomains",
                "DomainStatusList",
                DomainNames=names[first : first + _DOMAINS_A_CALL],
            )
            for first in range(0, len(names), _DOMAINS_A_CALL)
        )
    )
    return [
        Resource(
            service="opensearch",
            id=domain["DomainName"],
            arn=domain["ARN"],
            account=account,
            engine=domain.get("EngineVersion", "opensearch").partition("_")[0].lower(),
            version=domain.get("EngineVersion", "").partition("_")[2],
            status=domain.get("DomainProcessingStatus")
            or ("Modifying" if domain.get("Processing") else "Active"),
            family="opensearch",
            dimensions={"DomainName": domain["DomainName"], "ClientId": domain["ARN"].split(":")[4]},
            facts=_picked(
                domain.get("ClusterConfig", {}), "InstanceType", "InstanceCount", "DedicatedMasterCount"
            )
            | _picked(domain, "EBSOptions"),
        )
        for batch in batches
        for domain in batch
    ]


async def list_kafka_clusters(api: Api, account: Account) -> list[Resource]:
    def kafka(cluster: Record) -> Resource:
        whole, provisioned = {"Cluster Name": cluster["ClusterName"]}, cluster.get("Provisioned", {})
        brokers = provisioned.get("BrokerNodeGroupInfo", {})
        return Resource(
            service="msk",
            id=cluster["ClusterName"],
            arn=cluster["ClusterArn"],
            account=account,
            engine="kafka",
            version=provisioned.get("CurrentBrokerSoftwareInfo", {}).get("KafkaVersion", ""),
            status=cluster["State"],
            family="kafka",
            nodes=tuple(
                Node(f"broker-{n}", whole | {"Broker ID": str(n)}, size=brokers.get("InstanceType", ""))
                for n in range(1, provisioned.get("NumberOfBrokerNodes", 0) + 1)
            ),
            dimensions=whole,
            facts=_picked(cluster, "ClusterType") | _picked(brokers, "StorageInfo"),
        )

    return list(map(kafka, await api.items(account, "kafka", "ListClustersV2", "ClusterInfoList")))


async def list_brokers(api: Api, account: Account) -> list[Resource]:
    async def broker(summary: Record) -> Resource:
        detail = await api.call(account, "mq", "DescribeBroker", BrokerId=summary["BrokerId"])
        name, engine = summary["BrokerName"], summary["EngineType"].lower()
        # ActiveMQ reports each instance of a pair under a numbered name; RabbitMQ, the broker as a whole.
        count = 0 if engine == "rabbitmq" else 1 if summary["DeploymentMode"] == "SINGLE_INSTANCE" else 2
        return Resource(
            service="mq",
            id=name,
            arn=summary["BrokerArn"],
            account=account,
            engine=engine,
            version=detail.get("EngineVersion", ""),
            status=summary["BrokerState"],
            family=engine,
            nodes=tuple(Node(f"{name}-{n}", {"Broker": f"{name}-{n}"}) for n in range(1, count + 1)),
            dimensions={} if count else {"Broker": name},
            facts=_picked(detail, "DeploymentMode", "HostInstanceType", "StorageType", "ActionsRequired"),
        )

    return await asyncio.gather(
        *map(broker, await api.items(account, "mq", "ListBrokers", "BrokerSummaries"))
    )
