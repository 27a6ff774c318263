"""Alerts as each sender lays them out. Written for these tests from the senders' documentation and templates."""

import json
from datetime import UTC, datetime, timedelta


def attached(sender, **attachment):
    return {
        "bot_id": f"B0{sender.upper()}",
        "bot_profile": {"name": sender},
        "text": "",
        "attachments": [attachment],
    }


def datadog(title="Triggered: CPU is high", tags="host:order-prd", text="", happened=None):
    link = "https://app.datadoghq.com/monitors/71?link_source=monitor_notif"
    return attached(
        "Datadog",
        title=title,
        title_link=link + (f"&amp;link_event_ts={happened:.0f}" if happened else ""),
        text=text or "Notified @slack-alerts",
        fields=[{"title": "Tags", "value": tags}, {"title": "Notified", "value": "@slack-alerts"}],
    )


def amazon_q(name="pay-cpu", state="ALARM", dimension=None, latest=None):
    heading = f"*<https://console.aws.amazon.com/cloudwatch/home|:rotating_light: CloudWatch Alarm | {name} | ap-northeast-2 | Account: 123456789012>*"
    fields = [f"*Alarm State*\n{state}", "*Namespace*\nAWS/RDS", "*Metric*\nCPUUtilization"]
    fields += ["*{}*\n{}".format(*dimension)] if dimension else []
    texts = [
        heading,
        "Threshold Crossed: 1 out of the last 1 datapoints [88.0] was greater than the threshold (80.0).",
    ]
    texts += [f"*Latest Update:* {latest}"] if latest else []
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": text}} for text in texts]
    blocks.append({"type": "section", "fields": [{"type": "mrkdwn", "text": field} for field in fields]})
    return attached("AmazonQ", blocks=blocks, fallback=name)


def alertmanager(title="[FIRING:1] PostgresqlTooManyConnections (order-prd postgres critical)"):
    colour = "danger" if "FIRING" in title else "good"
    return attached(
        "Alertmanager", title=title, title_link="http://am.internal:9093/#/alerts", color=colour
    ) | {"subtype": "bot_message"}


def grafana(firing=(), resolved=(), rule="HighCPU", **labels):
    def member(instance):
        lines = {"alertname": rule, "instance": instance, **labels}
        listed = "".join(f" - {key} = {value}\n" for key, value in lines.items())
        return f"Value: A=93\nLabels:\n{listed}Annotations:\n - summary = Look at it\nSource: <https://grafana.internal/a>\n"

    sections = {"Firing": firing, "Resolved": resolved}
    text = "\n".join(f"**{name}**\n\n" + "\n".join(map(member, own)) for name, own in sections.items() if own)
    state = f"FIRING:{len(firing)}" + f", RESOLVED:{len(resolved)}" * bool(resolved) if firing else "RESOLVED"
    return attached(
        "Grafana", pretext="<!here>", title=f"[{state}] {rule} (db)", text=text, footer="Grafana v12"
    )


def pagerduty(status="Triggered", title="[Triggered on {host:order-prd}] CPU is high"):
    heading = f":red_circle: *<https://shop.pagerduty.com/incidents/Q1|#4021 {title}>*"
    return {
        "bot_id": "B0PAGER",
        "text": "",
        "blocks": [
            {"type": "section", "text": {"type": "mrkdwn", "text": heading}},
            {
                "type": "context",
                "elements": [{"type": "mrkdwn", "text": f"*Status:* {status} | Urgency: High"}],
            },
            {
                "type": "actions",
                "elements": [{"type": "button", "text": {"type": "plain_text", "text": "Resolved"}}],
            },
        ],
    }


def unknown(text):
    return {"bot_id": "B0CRON", "username": "cron", "text": text}


def _ago(minutes):
    return datetime.now(UTC) - timedelta(minutes=minutes)


def datadog_hook(transition="Triggered", scope="host:order-prd", name="CPU is high"):
    """The payload template of docs/alerts.md, filled in."""
    return {
        "id": "71",
        "transition": transition,
        "title": f"[{transition} on {{{scope}}}] {name}",
        "scope": scope,
        "tags": f"env:prod,{scope},monitor",
        "date": f"{_ago(0).timestamp() * 1000:.0f}",
        "body": "It is high.",
    }


def member(instance="order-prd", status="firing", name="HighCPU", **labels):
    return {
        "status": status,
        "labels": {"alertname": name, "instance": instance, **labels},
        "annotations": {"summary": "Look at it"},
        "startsAt": _ago(3).isoformat(),
        "endsAt": _ago(0).isoformat() if status == "resolved" else "0001-01-01T00:00:00Z",
        "generatorURL": "http://prometheus.internal/graph",
        "fingerprint": f"{name}-{instance}",
    }


def group_hook(*members):
    return {
        "version": "4",
        "status": "firing",
        "groupKey": "{}",
        "truncatedAlerts": 0,
        "alerts": list(members),
    }


ALARM_ARN = "arn:aws:cloudwatch:ap-northeast-2:123456789012:alarm:too-busy"


def sns_alarm(state="ALARM", is_math=False):
    dimensions = [{"name": "DBClusterIdentifier", "value": "pay"}]
    metric = {"MetricName": "CPUUtilization", "Namespace": "AWS/RDS", "Dimensions": dimensions}
    queries = [{"Id": "e", "Expression": "m * 2"}, {"Id": "m", "MetricStat": {"Metric": metric}}]
    return {
        "AlarmName": "too-busy",
        "AlarmDescription": None,
        "AlarmArn": ALARM_ARN,
        "NewStateValue": state,
        "NewStateReason": "Threshold Crossed",
        "StateChangeTime": "2027-01-01T16:00:00.123+0000",
        "Trigger": {"Metrics": queries} if is_math else metric,
    }


def sns_hook(alarm):
    return {
        "Type": "Notification",
        "TopicArn": "arn:aws:sns:ap-northeast-2:123456789012:db",
        "Message": json.dumps(alarm),
    }


def eventbridge_hook(state="ALARM"):
    metric = {"name": "CPUUtilization", "namespace": "AWS/RDS", "dimensions": {"DBClusterIdentifier": "pay"}}
    return {
        "detail-type": "CloudWatch Alarm State Change",
        "resources": [ALARM_ARN],
        "detail": {
            "alarmName": "too-busy",
            "state": {
                "value": state,
                "reason": "Threshold Crossed",
                "timestamp": "2027-01-01T16:00:00.123+0000",
            },
            "configuration": {"metrics": [{"id": "m", "metricStat": {"metric": metric}}]},
        },
    }
