from datetime import timedelta

import pytest

from tests.servers.aws.conftest import NOW, ask
from tests.standins.aws import ACCOUNT, REGION


def add_health_event(aws, name, entities, **more):
    event = {
        "arn": f"arn:aws:health:{REGION}::event/{name}",
        "service": "RDS",
        "eventTypeCode": name,
        "eventTypeCategory": "scheduledChange",
        "region": REGION,
        "startTime": NOW + timedelta(days=3),
        "statusCode": "upcoming",
        "description": "A patch is due.",
        "entities": entities,
    }
    aws.health_events.append(event | more)


def add_case(aws, number, subject, body, status="opened", days_ago=1):
    created = f"{NOW - timedelta(days=days_ago):%Y-%m-%dT%H:%M:%S}.000Z"
    messages = {"communications": [{"body": body, "timeCreated": created}]}
    aws.cases.append(
        {
            "caseId": f"case-{number}",
            "displayId": number,
            "subject": subject,
            "status": status,
            "timeCreated": created,
            "recentCommunications": messages,
        }
    )


async def test_events_alarms_and_maintenance_of_one_server(aws):
    aws.add_event(600, "pay", "configuration change", "Finished applying modification to DB instance class")
    aws.add_event(100, "pay", "backup", "Backing up DB instance")
    aws.add_event(300, "pay", "read replica", "Replication stopped: Duplicate entry 'secret' for key 'a'")
    aws.add_event(50, "order-1", "availability", "DB instance restarted")
    alarm = aws.add_alarm("pay-io", "pay", 90, 80)
    watched = {name: alarm.pop(name) for name in ("Namespace", "MetricName", "Dimensions")}
    alarm["Metrics"] = [{"Id": "e", "Expression": "m*2"}, {"Id": "m", "MetricStat": {"Metric": watched}}]
    action = {"Action": "system-update", "ForcedApplyDate": NOW + timedelta(days=30), "Description": "New OS"}
    for name in ("pay", "order-1"):
        aws.maintenance.append(
            {
                "ResourceIdentifier": aws.instance(name)["DBInstanceArn"],
                "PendingMaintenanceActionDetails": [action],
            }
        )

    answer = await ask("events", server="pay")

    events, alarms, maintenance = answer.events
    assert [row[2] for row in events.rows] == ["read replica", "configuration change", "backup"]
    assert alarms.rows == [["pay-io", "pay", "CPUUtilization", "01-02 10:30", "01-02 10:40"]]
    assert maintenance.rows == [["pay", "system-update", "", "2027-02-01 12:00 KST", "New OS"]]
    assert "secret" not in answer.everything


async def test_events_that_could_not_be_read_are_not_shown_as_none(aws):
    aws.refuse("rds:DescribeEvents", "AccessDenied", 403)

    answer = await ask("events", server="pay")

    assert not any(each.title.startswith("Events") for each in answer.of("table"))
    assert answer.of("gap")[0].what == "AWS events"


async def test_health_lists_outages_first_and_leaves_out_what_is_elsewhere_or_long_over(aws):
    for number in range(11):
        add_health_event(aws, f"PATCH_{number}", [f"arn:aws:rds:{REGION}:{ACCOUNT}:db:pay"])
    add_health_event(
        aws,
        "OUTAGE",
        ["UNKNOWN"],
        service="EBS",
        eventScopeCode="PUBLIC",
        eventTypeCategory="issue",
        statusCode="open",
    )
    add_health_event(aws, "AN_APP_SERVER", ["i-0123"], service="EC2", eventScopeCode="ACCOUNT_SPECIFIC")
    add_health_event(aws, "ELSEWHERE", [], region="sa-east-1")
    add_health_event(aws, "LONG_OVER", [], statusCode="closed", endTime=NOW - timedelta(days=20))

    [table] = (await ask("health")).events

    assert [row[1] for row in table.rows] == ["OUTAGE", *(f"PATCH_{number}" for number in range(11))]
    assert table.rows[-1][-2:] == ["pay", "A patch is due."]


async def test_cases_include_old_open_and_recent_resolved_ones_without_pasted_values(aws):
    add_case(aws, "1", "Old and open", "We've seen mysql://app:secret@pay fail", days_ago=90)
    add_case(aws, "2", "Resolved", "It ran WHERE name = 'secret'", "resolved")
    add_case(aws, "3", "Long resolved", "Thanks", "resolved", days_ago=90)

    answer = await ask("support_cases")

    assert [row[0] for row in answer.events[0].rows] == ["2", "1"]
    assert answer.events[0].rows[1][-1] == "We’ve seen mysql://app:(hidden)@pay fail"
    assert "secret" not in answer.everything
    assert "Thanks" in (await ask("support_cases", case="3")).text


@pytest.mark.parametrize(("tool", "service"), [("health", "health"), ("support_cases", "support")])
async def test_no_support_plan_is_a_gap_and_not_an_empty_list(aws, tool, service):
    aws.refuse(service, "SubscriptionRequiredException")

    [gap] = (await ask(tool)).events

    assert "Support plan" in gap.why
