"""One method for each operation, named `_service_Operation`."""

import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from statistics import fmean

from tests.standins.aws.account import MINUTE, Account

_STATISTICS = {"Average": fmean, "Sum": sum, "Maximum": max, "Minimum": min}


class Refusal(Exception):
    def __init__(self, code, status=400):
        self.code, self.status = code, status


class Operations(Account):
    page_size = 100
    starts_with_empty_page = False
    portion_size = 1024**2

    def _page(self, given, key, items, token="NextToken"):
        if self.starts_with_empty_page and token not in given:
            return {key: [], token: "0"}
        first = int(given.get(token, 0))
        more = {token: str(first + self.page_size)} if first + self.page_size < len(items) else {}
        return {key: items[first : first + self.page_size], **more}

    def _sts_AssumeRole(self, given):
        key = "ROLE" + given["RoleArn"].split(":")[4]
        expiry = datetime.now(UTC) + timedelta(hours=1)
        return {
            "Credentials": {
                "AccessKeyId": key,
                "SecretAccessKey": "s",
                "SessionToken": "t",
                "Expiration": expiry,
            }
        }

    def _describe(self, given, kind, records, missing):
        found = [each for each in records if given["scope"] in each[f"{kind}Arn"]]
        if name := given.get(f"{kind}Identifier"):
            found = [each for each in found if each[f"{kind}Identifier"] == name.lower()]
            if not found:
                raise Refusal(missing, 404)
        if by := given.get("Filters.Filter.1.Name"):
            field = {"db-cluster-id": "DBClusterIdentifier", "db-instance-id": "DBInstanceIdentifier"}[by]
            values = [value for name, value in given.items() if ".Values." in name]
            found = [each for each in found if each.get(field) in values]
        return self._page(given, f"{kind}s", found, "Marker")

    def _rds_DescribeDBClusters(self, given):
        return self._describe(given, "DBCluster", self.clusters, "DBClusterNotFoundFault")

    def _rds_DescribeDBInstances(self, given):
        return self._describe(given, "DBInstance", self.instances, "DBInstanceNotFound")

    def _events(self, given, events):
        start = datetime.fromisoformat(given["StartTime"]) if "StartTime" in given else self.now - 60 * MINUTE
        if start < self.now - timedelta(days=14) or (
            "SourceIdentifier" in given and "SourceType" not in given
        ):
            raise Refusal("InvalidParameterCombination")
        found = [
            each
            for each in events
            if start <= each["Date"] <= datetime.fromisoformat(given["EndTime"])
            and all(each[name] == given.get(name, each[name]) for name in ("SourceIdentifier", "SourceType"))
        ]
        return self._page(given, "Events", found, "Marker")

    def _rds_DescribeEvents(self, given):
        return self._events(given, self.events)

    def _rds_DescribePendingMaintenanceActions(self, given):
        return self._page(given, "PendingMaintenanceActions", self.maintenance, "Marker")

    def _rds_DescribeDBLogFiles(self, given):
        files = [
            {"LogFileName": name, "LastWritten": int(at.timestamp() * 1000), "Size": len(text)}
            for name, (at, text) in self.log_files[given["DBInstanceIdentifier"]].items()
            if given.get("FilenameContains", "") in name
        ]
        return self._page(given, "DescribeDBLogFiles", files, "Marker")

    def _rds_DownloadDBLogFilePortion(self, given):
        _, text = self.log_files[given["DBInstanceIdentifier"]][given["LogFileName"]]
        first = int(given.get("Marker", max(len(text) - self.portion_size, 0)))
        end = first + self.portion_size
        return {"LogFileData": text[first:end], "Marker": str(end), "AdditionalDataPending": end < len(text)}

    def _samples(self, value, start, period):
        """Each minute's sample in one period. At most 60 are taken, which only thins the longest periods."""
        step, now = max(60, period // 60), self.now.timestamp()
        moments = [at for at in range(start, start + period, step) if at < now]
        if not callable(value):
            return [] if value is None else [value] * len(moments)
        return [sample for at in moments if (sample := value(datetime.fromtimestamp(at, UTC))) is not None]

    def _cloudwatch_GetMetricData(self, given):
        queries, age_days = given["MetricDataQueries"], (self.now.timestamp() - given["StartTime"]) / 86400
        if not 0 < len(queries) <= 500 or given["StartTime"] >= given["EndTime"]:
            raise Refusal("ValidationError")
        finest = 60 if age_days < 15 else 300 if age_days < 63 else 3600
        results = []
        for query in queries:
            metric, period = query["MetricStat"]["Metric"], query["MetricStat"]["Period"]
            dimensions = frozenset((each["Name"], each["Value"]) for each in metric["Dimensions"])
            value = self.metrics.get((metric["Namespace"], metric["MetricName"], dimensions))
            starts = range(int(given["StartTime"]) // finest * finest, int(given["EndTime"]), period)
            points = [
                (start, _STATISTICS[query["MetricStat"]["Stat"]](samples))
                for start in reversed(starts if period % finest == 0 and age_days < 455 else ())
                if (samples := self._samples(value, start, period))
            ]
            # A series may be split between pages.
            halves = [points] if self.page_size >= 100 else [points[:5], points[5:]]
            results += [
                {
                    "Id": query["Id"],
                    "Timestamps": [at for at, _ in half],
                    "Values": [each for _, each in half],
                }
                for half in halves
            ]
        return self._page(given, "MetricDataResults", results)

    def _cloudwatch_DescribeAlarms(self, given):
        found = [
            each
            for each in self.alarms
            if each["StateValue"] == given.get("StateValue", each["StateValue"])
            and each["AlarmName"] in given.get("AlarmNames", [each["AlarmName"]])
        ]
        return self._page(given, "MetricAlarms", found)

    def _cloudwatch_DescribeAlarmHistory(self, given):
        found = [
            each
            for each in self.alarm_history
            if given["StartDate"] <= each["Timestamp"].timestamp() <= given["EndDate"]
        ]
        return self._page(given, "AlarmHistoryItems", found[::-1])

    def _load_of(self, given):
        instance = next((each for each in self.instances if each["DbiResourceId"] == given["Identifier"]), {})
        if not instance.get("PerformanceInsightsEnabled"):
            raise Refusal("NotAuthorizedException")
        return self.load[given["Identifier"]]

    def _pi_GetResourceMetrics(self, given):
        load, period = self._load_of(given), given["PeriodInSeconds"]
        if period not in (1, 60, 300, 3600, 86400):
            raise Refusal("InvalidArgumentException")
        stamp = 0 if given.get("PeriodAlignment") == "START_TIME" else period
        kept_from = (self.now - timedelta(days=7)).timestamp()

        def line(parts, **key):
            points = []
            for start in range(int(given["StartTime"]) // period * period, int(given["EndTime"]), period):
                means = [fmean(samples) for each in parts if (samples := self._samples(each, start, period))]
                # A period with no data has a point with no value.
                points.append(
                    {"Timestamp": start + stamp}
                    | ({"Value": sum(means)} if means and start >= kept_from else {})
                )
            return {"Key": {"Metric": "db.load.avg", **key}, "DataPoints": points}

        lines = []
        for query in given["MetricQueries"]:
            group, parts = query["GroupBy"]["Group"], defaultdict(list)
            for sessions, dimensions in load:
                parts[tuple((f"{group}.{name}", each) for name, each in dimensions[group].items())].append(
                    sessions
                )
            lines.append(line([sessions for sessions, _ in load]))
            lines += [line(each, Dimensions=dict(key)) for key, each in parts.items()]
        return self._page(given, "MetricList", lines)

    def _pi_DescribeDimensionKeys(self, given):
        digest = given["Filter"]["db.sql_tokenized.id"]
        found = [
            each["db.sql"] for _, each in self._load_of(given) if each["db.sql_tokenized"]["id"] == digest
        ]
        return {"Keys": [{"Dimensions": {"db.sql.id": each["id"]}, "Total": 1} for each in found]}

    def _pi_GetDimensionKeyDetails(self, given):
        found = [
            each["db.sql"]
            for _, each in self._load_of(given)
            if each["db.sql"]["id"] == given["GroupIdentifier"]
        ]
        return {"Dimensions": [{"Value": each["statement"], "Status": "AVAILABLE"} for each in found]}

    def _logs_FilterLogEvents(self, given):
        if given["logGroupName"] not in self.log_groups:
            raise Refusal("ResourceNotFoundException")
        pattern = given.get("filterPattern", "")
        terms, matches = re.findall(r'"([^"]*)"', pattern), any if pattern.startswith("?") else all
        found = [
            each
            for each in self.log_groups[given["logGroupName"]]
            if given["startTime"] <= each["timestamp"] <= given["endTime"]
            and each["logStreamName"].startswith(given.get("logStreamNamePrefix", ""))
            and matches(term in each["message"] for term in terms)
        ]
        found.sort(key=lambda each: each["timestamp"], reverse=not given.get("startFromHead", True))
        return self._page(given, "events", found, "nextToken")

    def _elasticache_DescribeCacheClusters(self, given):
        return self._page(given, "CacheClusters", self.caches, "Marker")

    def _elasticache_DescribeServerlessCaches(self, given):
        return self._page(given, "ServerlessCaches", self.serverless_caches)

    def _elasticache_DescribeEvents(self, given):
        return self._events(given, self.cache_events)

    def _es_ListDomainNames(self, given):
        return {"DomainNames": [{"DomainName": each["DomainName"]} for each in self.domains]}

    def _es_DescribeDomains(self, given):
        if len(given["DomainNames"]) > 5:
            raise Refusal("ValidationException")
        return {
            "DomainStatusList": [each for each in self.domains if each["DomainName"] in given["DomainNames"]]
        }

    def _kafka_ListClustersV2(self, given):
        return self._page(given, "clusterInfoList", self.kafka_clusters, "nextToken")

    def _mq_ListBrokers(self, given):
        return self._page(given, "brokerSummaries", self.brokers, "nextToken")

    def _mq_DescribeBroker(self, given):
        return next(each for each in self.brokers if given["path"].endswith(each["brokerId"]))

    def _health_DescribeEvents(self, given):
        wanted = given["filter"]
        since = wanted.get("endTimes", [{"from": 0}])[0]["from"]
        found = [
            {name: value for name, value in each.items() if name not in ("description", "entities")}
            for each in self.health_events
            if each["service"] in wanted["services"]
            and each["statusCode"] in wanted["eventStatusCodes"]
            and each.get("endTime", self.now).timestamp() >= since
        ]
        return self._page(given, "events", found, "nextToken")

    def _health_about(self, arns):
        if not 0 < len(arns) <= 10:
            raise Refusal("ValidationException")
        return [each for each in self.health_events if each["arn"] in arns]

    def _health_DescribeEventDetails(self, given):
        return {
            "successfulSet": [
                {
                    "event": {"arn": each["arn"]},
                    "eventDescription": {"latestDescription": each["description"]},
                }
                for each in self._health_about(given["eventArns"])
            ]
        }

    def _health_DescribeAffectedEntities(self, given):
        events = self._health_about(given["filter"]["eventArns"])
        found = [
            {"eventArn": each["arn"], "entityValue": name} for each in events for name in each["entities"]
        ]
        return self._page(given, "entities", found, "nextToken")

    def _support_DescribeCases(self, given):
        since = datetime.fromisoformat(given.get("afterTime", "2000-01-01T00:00Z"))
        found = [
            each
            for each in self.cases
            if (each["status"] != "resolved" or given.get("includeResolvedCases"))
            and each["displayId"] == given.get("displayId", each["displayId"])
            and datetime.fromisoformat(each["timeCreated"]) >= since
        ]
        return self._page(given, "cases", found, "nextToken")
