"""What the account holds."""

import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta

REGION, ACCOUNT, GIB = "ap-northeast-2", "111122223333", 1024**3
MINUTE = timedelta(minutes=1)

_QUIET = {
    "CPUUtilization": 20,
    "FreeableMemory": 6 * GIB,
    "DatabaseConnections": 40,
    "ReadIOPS": 100,
    "WriteIOPS": 200,
    "ReadLatency": 0.001,
    "WriteLatency": 0.002,
}


class Account:
    """Tests fill its lists. Records are in the shapes that the API sends."""

    def __init__(self, now=None):
        self.now = now or datetime.now(UTC)
        self.clusters, self.instances, self.events, self.maintenance = [], [], [], []
        self.alarms, self.alarm_history = [], []
        self.metrics = {}  # (namespace, name, dimensions): a number, or a function of the minute
        self.load = {}  # DbiResourceId: [(sessions as a function of the minute, dimensions)]
        self.log_groups = defaultdict(list)
        self.log_files = defaultdict(dict)  # instance: {name: (last written, text)}
        self.caches, self.serverless_caches, self.cache_events = [], [], []
        self.domains, self.kafka_clusters, self.brokers = [], [], []
        self.health_events, self.cases = [], []

    def add_instance(self, name, engine="mysql", *, region=REGION, account=ACCOUNT, **more):
        """With quiet metrics, and a light load in Performance Insights."""
        record = {
            "DBInstanceIdentifier": name,
            "DBInstanceArn": f"arn:aws:rds:{region}:{account}:db:{name}",
            "DBInstanceClass": "db.r6g.large",
            "DBInstanceStatus": "available",
            "Engine": engine,
            "EngineVersion": "16.4" if "postgres" in engine else "8.0.39",
            "Endpoint": {
                "Address": f"{name}.c{account}.{region}.rds.example",
                "Port": 5432 if "postgres" in engine else 3306,
            },
            "AllocatedStorage": 1 if engine.startswith("aurora") else 100,
            "DbiResourceId": f"db-{len(self.instances):05}X",
            "PerformanceInsightsEnabled": True,
            "DBParameterGroups": [
                {"DBParameterGroupName": f"{name}-params", "ParameterApplyStatus": "in-sync"}
            ],
            **more,
        }
        self.instances.append(record)
        self.set_metrics(name, **_QUIET)
        self.set_load(name, 0.3, wait="CPU", sql="SELECT ?")
        if not engine.startswith("aurora"):
            self.set_metrics(name, FreeStorageSpace=60 * GIB)
        if source := more.get("ReadReplicaSourceDBInstanceIdentifier"):
            self.set_metrics(name, ReplicaLag=0)
            if ":" not in source:
                self.instance(source).setdefault("ReadReplicaDBInstanceIdentifiers", []).append(name)
        return record

    def add_cluster(
        self, name, engine="aurora-postgresql", members=3, *, region=REGION, account=ACCOUNT, **more
    ):
        """Its first member is the writer."""
        ids = [f"{name}-{number}" for number in range(1, members + 1)]
        for each in ids:
            self.add_instance(each, engine, region=region, account=account, DBClusterIdentifier=name)
        for each in ids[1:]:
            self.set_metrics(each, AuroraReplicaLag=18)
        record = {
            "DBClusterIdentifier": name,
            "DBClusterArn": f"arn:aws:rds:{region}:{account}:cluster:{name}",
            "Engine": engine,
            "EngineVersion": "16.4",
            "Status": "available",
            "Endpoint": f"{name}.cluster-c{account}.{region}.rds.example",
            "ReaderEndpoint": f"{name}.cluster-ro-c{account}.{region}.rds.example",
            "DBClusterMembers": [
                {"DBInstanceIdentifier": each, "IsClusterWriter": each == ids[0]} for each in ids
            ],
            **more,
        }
        self.clusters.append(record)
        return record

    def instance(self, name):
        return next(each for each in self.instances if each["DBInstanceIdentifier"] == name)

    def set_metrics(self, instance, **values):
        self.put_metrics("AWS/RDS", {"DBInstanceIdentifier": instance}, **values)

    def put_metrics(self, namespace, dimensions, **values):
        for name, value in values.items():
            self.metrics[namespace, name, frozenset(dimensions.items())] = value

    def between(self, first, last, inside, outside):
        """A metric that is `inside` from `first` minutes ago up to `last` minutes ago."""
        start, end = self.now - first * MINUTE, self.now - last * MINUTE
        return lambda at: inside if start <= at < end else outside

    def set_load(self, instance, sessions, *, wait, sql, user="app", host="10.0.0.7"):
        kind, _, name = wait.rpartition(":")
        dimensions = {
            "db.wait_event": {"type": kind or name, "name": name},
            "db.sql_tokenized": {"id": f"digest-{len(sql)}", "statement": sql[:500]},
            "db.sql": {"id": f"sql-{len(sql)}", "statement": sql},
            "db.user": {"name": user},
            "db.host": {"name": host},
        }
        self.load.setdefault(self.instance(instance)["DbiResourceId"], []).append((sessions, dimensions))

    def add_event(self, minutes_ago, source, category, message, source_type="db-instance"):
        self.events.append(
            {
                "Date": self.now - minutes_ago * MINUTE,
                "SourceIdentifier": source,
                "SourceType": source_type,
                "EventCategories": [category],
                "Message": message,
            }
        )

    def add_alarm(self, name, instance, fired_minutes_ago, recovered_minutes_ago=None):
        changes = [("OK", "ALARM", fired_minutes_ago)]
        changes += [("ALARM", "OK", recovered_minutes_ago)] if recovered_minutes_ago is not None else []
        for old, new, minutes in changes:
            at = self.now - minutes * MINUTE
            data = json.dumps({"oldState": {"stateValue": old}, "newState": {"stateValue": new}})
            self.alarm_history.append({"AlarmName": name, "Timestamp": at, "HistoryData": data})
        self.alarms.append(
            {
                "AlarmName": name,
                "StateValue": new,
                "StateUpdatedTimestamp": at,
                "Namespace": "AWS/RDS",
                "MetricName": "CPUUtilization",
                "Dimensions": [{"Name": "DBInstanceIdentifier", "Value": instance}],
                "ComparisonOperator": "GreaterThanThreshold",
                "Threshold": 80,
            }
        )
        return self.alarms[-1]

    def add_log_event(self, group, stream, minutes_ago, message):
        at = int((self.now - minutes_ago * MINUTE).timestamp() * 1000)
        events = self.log_groups[group]
        events.append(
            {"logStreamName": stream, "timestamp": at, "message": message, "eventId": f"{len(events):09}"}
        )
