"""Aurora and RDS: a cluster with its members, or an instance with its read replicas."""

import asyncio
import re
from dataclasses import replace

from dosa_bot.inventory import AwsEntry
from dosa_bot.servers.aws.api import Account, Api, Record
from dosa_bot.servers.aws.failures import Unseen
from dosa_bot.servers.aws.resources import Instance, Resource, Role

GIB = 1024**3
_NOT_SQL = ("docdb", "neptune")  # They share RDS's API.
_GIB_PER_VCPU = {"c": 2, "m": 4, "r": 8, "x2g": 16}
_BURSTABLE_GIB = {"micro": 1, "small": 2, "medium": 4}
_FACTS = (
    "MultiAZ",
    "StorageType",
    "AllocatedStorage",
    "MaxAllocatedStorage",
    "Iops",
    "StorageThroughput",
    "ServerlessV2ScalingConfiguration",
    "BackupRetentionPeriod",
    "PreferredBackupWindow",
    "PreferredMaintenanceWindow",
    "DeletionProtection",
    "StorageEncrypted",
    "PubliclyAccessible",
    "EnabledCloudwatchLogsExports",
)
_FACT_UNITS = {
    "AllocatedStorage": "GiB",
    "MaxAllocatedStorage": "GiB",
    "StorageThroughput": "MiB/s",
    "BackupRetentionPeriod": "days",
    "PreferredBackupWindow": "UTC",
    "PreferredMaintenanceWindow": "UTC",
}


async def list_databases(api: Api, account: Account) -> list[Resource]:
    clusters, instances = await asyncio.gather(_clusters(api, account), _instances(api, account))
    alone = {each["DBInstanceIdentifier"]: each for each in instances if not each.get("DBClusterIdentifier")}

    def root(instance: Record) -> Record:
        source = alone.get(instance.get("ReadReplicaSourceDBInstanceIdentifier"))
        return root(source) if source else instance

    families: dict[str, list[Record]] = {}
    for instance in alone.values():
        families.setdefault(root(instance)["DBInstanceIdentifier"], []).append(instance)
    found = [
        *(_cluster(account, cluster, instances) for cluster in clusters),
        *(_standalone(account, alone[name], family) for name, family in families.items()),
    ]
    return [each for each in found if each.engine not in _NOT_SQL]


async def describe_database(api: Api, entry: AwsEntry) -> Resource:
    """Read afresh every time, since a failover swaps the roles."""
    account = Account(entry.region, entry.role_arn)
    if entry.cluster:
        return await _describe_cluster(api, account, entry.cluster)
    [instance] = await _instances(api, account, DBInstanceIdentifier=entry.instance)
    if cluster_id := instance.get("DBClusterIdentifier"):
        cluster = await _describe_cluster(api, account, cluster_id)
        own = tuple(node for node in cluster.nodes if node.id == instance["DBInstanceIdentifier"])
        return replace(cluster, nodes=own)
    # Replicas in other regions are given by ARN, and their metrics are there too.
    replica_ids = [each for each in instance.get("ReadReplicaDBInstanceIdentifiers", ()) if ":" not in each]
    filters = [{"Name": "db-instance-id", "Values": replica_ids}]
    replicas = await _instances(api, account, Filters=filters) if replica_ids else []
    return _standalone(account, instance, [instance, *replicas])


async def _describe_cluster(api: Api, account: Account, identifier: str) -> Resource:
    clusters, instances = await asyncio.gather(
        _clusters(api, account, DBClusterIdentifier=identifier),
        _instances(api, account, Filters=[{"Name": "db-cluster-id", "Values": [identifier.lower()]}]),
    )
    if not clusters:
        raise Unseen.not_found(identifier)
    return _cluster(account, clusters[0], instances)


async def _clusters(api: Api, account: Account, **which: object) -> list[Record]:
    return await api.items(account, "rds", "DescribeDBClusters", "DBClusters", **which)


async def _instances(api: Api, account: Account, **which: object) -> list[Record]:
    return await api.items(account, "rds", "DescribeDBInstances", "DBInstances", **which)


def _cluster(account: Account, cluster: Record, instances: list[Record]) -> Resource:
    identifier, source = cluster["DBClusterIdentifier"], cluster.get("ReplicationSourceIdentifier")
    writers = {
        each["DBInstanceIdentifier"]
        for each in cluster.get("DBClusterMembers", ())
        if each["IsClusterWriter"]
    }
    nodes = [
        _instance(each, "writer" if each["DBInstanceIdentifier"] in writers else "reader", cluster)
        for each in instances
        if each.get("DBClusterIdentifier") == identifier
    ]
    hosts = (cluster.get("Endpoint"), cluster.get("ReaderEndpoint"), *cluster.get("CustomEndpoints", ()))
    is_aurora = cluster["Engine"].startswith("aurora")
    return Resource(
        service="rds",
        id=identifier,
        arn=cluster["DBClusterArn"],
        account=account,
        engine=cluster["Engine"],
        version=cluster.get("EngineVersion", ""),
        status=cluster["Status"],
        family="aurora" if is_aurora else "rds",
        nodes=_writer_first(nodes),
        dimensions={"DBClusterIdentifier": identifier},
        facts=_facts(cluster, nodes),
        is_cluster=True,
        hosts=tuple(filter(None, hosts)),
        database=cluster.get("DatabaseName"),
        parameter_group=cluster.get("DBClusterParameterGroup"),
        source=source and source.rpartition(":")[2],
    )


def _standalone(account: Account, first: Record, family: list[Record]) -> Resource:
    def source(instance: Record) -> str | None:
        name = instance.get("ReadReplicaSourceDBInstanceIdentifier")
        name = name or instance.get("ReadReplicaSourceDBClusterIdentifier")
        return name.rpartition(":")[2] if name else None

    nodes = [_instance(each, "reader" if source(each) else "writer", {}) for each in family]
    return Resource(
        service="rds",
        id=first["DBInstanceIdentifier"],
        arn=first["DBInstanceArn"],
        account=account,
        engine=first["Engine"],
        version=first.get("EngineVersion", ""),
        status=first["DBInstanceStatus"],
        family="rds",
        nodes=_writer_first(nodes),
        facts=_facts(first, nodes),
        database=first.get("DBName"),
        source=source(first),
    )


def _writer_first(nodes: list[Instance]) -> tuple[Instance, ...]:
    return tuple(sorted(nodes, key=lambda node: (node.role != "writer", node.id)))


def _instance(record: Record, role: Role, cluster: Record) -> Instance:
    identifier, size = record["DBInstanceIdentifier"], record["DBInstanceClass"]
    vcpus, memory_gib = capacity(size)
    if size == "db.serverless":
        # Free memory counts what it could still scale up to, at 2 GiB a capacity unit.
        memory_gib = 2 * cluster.get("ServerlessV2ScalingConfiguration", {}).get("MaxCapacity", 0)
    volume = {} if record["Engine"].startswith("aurora") else record
    errors = [each.get("Message", "") for each in record.get("StatusInfos", ()) if each["Status"] == "error"]
    return Instance(
        identifier,
        {"DBInstanceIdentifier": identifier},
        role,
        record["DBInstanceStatus"],
        size,
        host=record.get("Endpoint", {}).get("Address", ""),
        port=record.get("Endpoint", {}).get("Port"),
        zone=record.get("AvailabilityZone", ""),
        insights_id=record.get("DbiResourceId") if record.get("PerformanceInsightsEnabled") else None,
        resource_id=record.get("DbiResourceId", ""),
        storage_bytes=volume.get("AllocatedStorage", 0) * GIB or None,
        storage_limit_bytes=volume.get("MaxAllocatedStorage", 0) * GIB or None,
        iops=volume.get("Iops") or None,
        vcpus=vcpus,
        memory_bytes=int((memory_gib or 0) * GIB) or None,
        parameter_groups=tuple(each["DBParameterGroupName"] for each in record.get("DBParameterGroups", ())),
        exported_logs=tuple((cluster or record).get("EnabledCloudwatchLogsExports", ())),
        replication_error=errors[0] if errors else None,
    )


def capacity(instance_class: str) -> tuple[int | None, int | None]:
    """vCPUs and GiB of memory, where the class's name gives them. RDS's API does not."""
    name = re.fullmatch(r"db\.((\w)\w*)\.(\d*)(xlarge|large|medium|small|micro)", instance_class)
    if name is None:
        return None, None
    family, letter, times, size = name.groups()
    if size in _BURSTABLE_GIB:
        return (2, _BURSTABLE_GIB[size]) if letter == "t" else (None, None)
    vcpus = 4 * int(times or 1) if size == "xlarge" else 2
    per_vcpu = _GIB_PER_VCPU.get(family) or _GIB_PER_VCPU.get("m" if letter == "t" else letter)
    return vcpus, per_vcpu and vcpus * per_vcpu


def _facts(record: Record, nodes: list[Instance]) -> dict[str, object]:
    facts: dict[str, object] = {
        name: f"{record[name]} {_FACT_UNITS[name]}" if name in _FACT_UNITS else record[name]
        for name in _FACTS
        if name in record
    }
    if record["Engine"].startswith("aurora"):
        facts.pop("AllocatedStorage", None)  # Always 1
    groups = {
        record.get("DBClusterParameterGroup"),
        *(name for each in nodes for name in each.parameter_groups),
    }
    statuses = [
        *(each.get("ParameterApplyStatus") for each in record.get("DBParameterGroups", ())),
        *(each.get("DBClusterParameterGroupStatus") for each in record.get("DBClusterMembers", ())),
    ]
    pending = record.get("PendingModifiedValues", {})
    return facts | {
        "ParameterGroups": sorted(filter(None, groups)),
        "ParametersAwaitReboot": "pending-reboot" in statuses,
        "PendingModifiedValues": {name: each for name, each in pending.items() if "Password" not in name},
    }
