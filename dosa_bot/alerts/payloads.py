"""Reads the alerts in a webhook's body."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AliasChoices,
    AliasPath,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
)

from dosa_bot.alerts import datadog
from dosa_bot.alerts.alert import Alert, Source, State, Tag
from dosa_bot.alerts.posts import CLOUDWATCH_STATES, name_and_state

MOST_ALERTS = 1_000

AlarmState = Literal["ALARM", "OK", "INSUFFICIENT_DATA"]


class BadPayload(Exception):
    """Says what is wrong without repeating the body."""


@dataclass(frozen=True, slots=True)
class Subscription:
    """SNS asks whether it may send a topic's messages here."""

    topic: str
    url: str


class _Body(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


Body = TypeVar("Body", bound=_Body)


def _parse(shape: type[Body], body: bytes | str) -> Body:
    try:
        return shape.model_validate_json(body)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise BadPayload(f"{'.'.join(map(str, first['loc']))[:100] or 'the body'}: {first['msg']}") from None


def _at(*path: str, **more: Any) -> Any:
    return Field(validation_alias=AliasPath(*path), **more)


class _Datadog(_Body):
    title: str
    transition: str = ""
    id: str = ""
    scope: str = ""
    tags: str | list[str] = ""
    date: Annotated[AwareDatetime | None, BeforeValidator(lambda date: date or None)] = None
    body: str = ""


def _datadog(body: bytes, now: datetime) -> list[Alert]:
    event = _parse(_Datadog, body)
    title = datadog.read_title(event.title.strip())
    if datadog.is_transition(event.transition):
        state = datadog.state_of(event.transition)
    elif title:
        state = title.state
    else:
        raise BadPayload("transition: set it to $ALERT_TRANSITION in the webhook's payload")
    listed = event.tags if isinstance(event.tags, str) else ",".join(event.tags)
    tags = datadog.tags_in(f"{event.scope},{listed}") + (title.tags if title else [])
    name = title.name if title else event.title
    # A test's recovery must not pass for the monitor's own.
    identity = f"{event.id}:{event.scope}:{'[TEST]' in name}" if event.id else None
    return [Alert.of("datadog", name, state, min(event.date or now, now), tags, event.body, identity)]


class _Member(_Body):
    status: Literal["firing", "resolved"]
    labels: dict[str, str]
    annotations: dict[str, str] | None = None
    starts_at: AwareDatetime | None = _at("startsAt", default=None)
    ends_at: AwareDatetime | None = _at("endsAt", default=None)
    fingerprint: str = ""


class _Group(_Body):
    alerts: Annotated[list[_Member], Field(max_length=MOST_ALERTS)]


def _group(source: Source, body: bytes, now: datetime) -> list[Alert]:
    """Alertmanager's shape, which Grafana and SigNoz share. The group's own status hides its recoveries."""
    alerts = []
    for each in _parse(_Group, body).alerts:
        state: State = "firing" if each.status == "firing" else "recovered"
        at = each.starts_at if state == "firing" else each.ends_at
        at = min(at, now) if at and at.year > 1970 else now  # Go writes the year 1 for no time.
        text = "\n".join((each.annotations or {}).values())
        identity = each.fingerprint or str(sorted(each.labels.items()))
        name, state = name_and_state(each.labels, state)
        alerts.append(Alert.of(source, name or text, state, at, each.labels.items(), text, identity))
    return alerts


class _Envelope(_Body):
    type: str | None = _at("Type", default=None)
    message: str = _at("Message", default="")
    topic: str = _at("TopicArn", default="")
    subscribe_url: str = _at("SubscribeURL", default="")
    detail_type: str | None = _at("detail-type", default=None)


class _Dimension(_Body):
    name: str = Field(validation_alias=AliasChoices("name", "Name"))
    value: str = Field(validation_alias=AliasChoices("value", "Value"))


class _Metric(_Body):
    namespace: str | None = Field(default=None, validation_alias=AliasChoices("Namespace", "namespace"))
    name: str | None = Field(default=None, validation_alias=AliasChoices("MetricName", "name"))
    dimensions: list[_Dimension] | dict[str, str] = Field(
        default=[], validation_alias=AliasChoices("Dimensions", "dimensions")
    )

    @property
    def tags(self) -> list[Tag]:
        if isinstance(self.dimensions, dict):
            return list(self.dimensions.items())
        return [(each.name, each.value) for each in self.dimensions]


def _either(in_sns: str, in_eventbridge: str, **more: Any) -> Any:
    paths = (AliasPath(*path.split(".")) for path in (in_sns, in_eventbridge))
    return Field(validation_alias=AliasChoices(*paths), **more)


class _Query(_Body):
    metric: _Metric | None = _either("MetricStat.Metric", "metricStat.metric", default=None)


class _Alarm(_Body):
    name: str = _either("AlarmName", "detail.alarmName")
    state: AlarmState = _either("NewStateValue", "detail.state.value")
    reason: str | None = _either("NewStateReason", "detail.state.reason", default=None)
    at: AwareDatetime = _either("StateChangeTime", "detail.state.timestamp")
    arn: str = Field(default="", validation_alias=AliasChoices("AlarmArn", AliasPath("resources", 0)))
    metric: _Metric | None = _at("Trigger", default=None)
    queries: list[_Query] = _either("Trigger.Metrics", "detail.configuration.metrics", default=[])


def _cloudwatch(body: bytes | str, now: datetime) -> list[Alert] | Subscription:
    """From SNS, with or without its envelope, or from EventBridge."""
    envelope = _parse(_Envelope, body)
    if envelope.type == "SubscriptionConfirmation":
        return Subscription(envelope.topic, envelope.subscribe_url)
    if envelope.type == "Notification":
        body = envelope.message
    elif envelope.type or envelope.detail_type not in (None, "CloudWatch Alarm State Change"):
        return []
    alarm = _parse(_Alarm, body)
    metrics = [
        each for each in (alarm.metric, *(query.metric for query in alarm.queries)) if each and each.name
    ]
    tags = [tag for metric in metrics for tag in metric.tags]
    tags += [("region", region) for region in alarm.arn.split(":")[3:4]]
    text = "\n".join([*(f"{metric.namespace} {metric.name}" for metric in metrics), alarm.reason or ""])
    state = CLOUDWATCH_STATES[alarm.state]
    return [
        Alert.of("cloudwatch", alarm.name, state, min(alarm.at, now), tags, text, alarm.arn or alarm.name)
    ]


# Each raises `BadPayload`.
READERS: dict[str, Callable[[bytes, datetime], list[Alert] | Subscription]] = {
    "datadog": _datadog,
    "alertmanager": partial(_group, "alertmanager"),
    "grafana": partial(_group, "grafana"),
    "signoz": partial(_group, "signoz"),
    "cloudwatch": _cloudwatch,
}
