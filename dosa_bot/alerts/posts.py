"""Reads the alerts in a bot's Slack post. A shape that is not known here is still read as well as it can be."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import unquote

from dosa_bot.alerts import datadog
from dosa_bot.alerts.alert import Alert, State, Tag, plain
from dosa_bot.assistant.keywords import keywords
from dosa_bot.assistant.reading import subjects_of

CLOUDWATCH_STATES: dict[str, State] = {"ALARM": "firing", "OK": "recovered", "INSUFFICIENT_DATA": "no_data"}

_MOST_LINES = 2_000
_HEADING_LINES = 6  # Mentions and a pretext may stand above the title.
_DECORATION = re.compile(r"\*+|`+|(?<![\w:]):[a-z_][a-z0-9_+-]*:(?!\w)|^[^\w\[#(-]+")
_EVENT_TIME = re.compile(r"[?&]link_event_ts=(\d{10})\b")
_GROUP = re.compile(r"[?&]group=([^&\s)]+)")
_GROUP_TITLE = re.compile(r"\[(FIRING|RESOLVED)(?::\d+)?(?:, RESOLVED:\d+)?\] ?(.*)", re.IGNORECASE)
_LABEL = re.compile(r"- ?([\w.]+) = (.*)")
_ALARM_TITLE = re.compile(r"CloudWatch Alarm \| (.+?)(?: \| ([a-z]+(?:-[a-z]+)+-\d))?(?: \| Account.*)?")
_ALARM_STATES = [
    re.compile(rf"{before}(ALARM|OK|INSUFFICIENT[_ ]DATA)\b")
    for before in (r"Latest Update\W*.{0,200}?\b", r"Alarm State\W+", r" is in ")
]
_DIMENSION = re.compile(r"\b(DB(?:Instance|Cluster)Identifier)\W{1,4}([\w-]+)", re.IGNORECASE)
_INCIDENT = re.compile(r"(.{0,40}?)#(\d+)\]?:? (.+)")
_STATUS = re.compile(r"^(?:status\W+|incident )?(resolved|acknowledged)\b", re.IGNORECASE | re.MULTILINE)
_OVER = r"ok|resolved|recovered|recovery|cleared|복구|해소|해제|정상"
_STATE_WORD = re.compile(
    rf"(?:\[(?P<marked>{_OVER})\]|(?P<over>{_OVER}) ?[:|-]"
    r"|\[?(?:problem|alert(?:ing)?|alarm|critical|warning|발생|장애|경고)(?:\]| ?[:|-])) ?",
    re.IGNORECASE,
)
_NO_DATA = keywords("no data|nodata|insufficient data|데이터 없음")
_ALARMING = keywords(
    "alert|alarm|critical|warning|error|fail|failure|problem|incident|high|low|exceed|threshold|down|"
    "unreachable|slow|latency|timeout|firing|trigger|too many|full|failover|restart|"
    "경보|경고|알람|장애|초과|실패|오류|에러|지연|부족|임계|높|느려|느린|느림"
)


@dataclass(frozen=True, slots=True)
class BotPost:
    text: str  # All of its words, a line for each place where they sat
    at: datetime
    sender: str = ""
    links: str = ""  # Where its titles lead
    is_red: bool = False


def read_post(post: BotPost) -> list[Alert]:
    """Empty for a post that is no alert, such as a deploy's notice."""
    bare = (_DECORATION.sub("", plain(line)).strip() for line in post.text.splitlines()[:_MOST_LINES])
    if not (lines := [line for line in bare if line]):
        return []
    # PagerDuty repeats the title of whatever paged it, with the state that this had then.
    if "pagerduty" in f"{post.sender} {post.links}".lower() or ".pagerduty.com/incidents" in post.text:
        for at, line in enumerate(lines[:_HEADING_LINES]):
            if incident := _INCIDENT.fullmatch(line):
                return [_pagerduty(post, incident, lines[:at] + lines[at + 1 :])]
    for at, line in enumerate(lines[:_HEADING_LINES]):
        body = lines[at + 1 :]
        if title := datadog.read_title(line):
            return [_datadog(post, title, body)]
        if group := _GROUP_TITLE.fullmatch(line):
            return _grafana(post, body) or [_alertmanager(post, group, body)]
        if alarm := _ALARM_TITLE.fullmatch(line):
            return [_cloudwatch(post, alarm, body)]
    return _unknown(post, lines)


def _datadog(post: BotPost, title: datadog.Title, body: list[str]) -> Alert:
    listed = body[body.index("Tags") + 1 :][:1] if "Tags" in body else []
    listed += [unquote(group) for group in _GROUP.findall(post.links)]
    # Datadog may post two events in the wrong order.
    stamp = _EVENT_TIME.search(post.links)
    at = min(datetime.fromtimestamp(int(stamp[1]), UTC), post.at) if stamp else post.at
    tags = title.tags + datadog.tags_in(" ".join(listed))
    return Alert.of("datadog", title.name, title.state, at, tags, "\n".join(body))


def _alertmanager(post: BotPost, title: re.Match[str], body: list[str]) -> Alert:
    state: State = "firing" if title[1].upper() == "FIRING" else "recovered"
    # In brackets are the labels that the group has in common, which change as its alerts come and go.
    grouped_by = title[2].partition("(")[0].strip()
    return Alert.of("alertmanager", title[2], state, post.at, (), "\n".join(body), grouped_by)


def _grafana(post: BotPost, body: list[str]) -> list[Alert]:
    """Each alert of the group has a `Labels:` list, under the heading Firing or Resolved."""
    found: list[tuple[State, dict[str, str], list[str]]] = []
    state: State = "firing"
    is_in_labels = False
    for line in body:
        if line in ("Firing", "Resolved"):
            state = "firing" if line == "Firing" else "recovered"
        elif line == "Labels:":
            found.append((state, {}, []))
        elif found and (label := _LABEL.fullmatch(line)):
            if is_in_labels:
                found[-1][1][label[1]] = label[2]
            else:
                found[-1][2].append(label[2])
            continue
        is_in_labels = line == "Labels:"
    return [
        Alert.of(
            "grafana", *name_and_state(labels, state), post.at, labels.items(), "\n".join(notes), str(labels)
        )
        for state, labels, notes in found
        if labels
    ]


def name_and_state(labels: dict[str, str], state: State) -> tuple[str, State]:
    """A rule that could not be evaluated fires under a name of Grafana's own, or with SigNoz's label."""
    name = labels.get("alertname", "")
    is_blind = name in ("DatasourceNoData", "DatasourceError") or labels.get("nodata") == "true"
    if not is_blind:
        return name, state
    return labels.get("rulename", name), "no_data" if state == "firing" else state


def _cloudwatch(post: BotPost, title: re.Match[str], body: list[str]) -> Alert:
    text = "\n".join(body)
    said = next((found[1] for pattern in _ALARM_STATES if (found := pattern.search(text))), None)
    said = said or ("OK" if ":white_check_mark:" in post.text else "ALARM")
    tags: list[Tag] = _DIMENSION.findall(text) + ([("region", title[2])] if title[2] else [])
    state = CLOUDWATCH_STATES[said.replace(" ", "_")]
    return Alert.of("cloudwatch", title[1], state, post.at, tags, text, identity=title[1])


def _pagerduty(post: BotPost, incident: re.Match[str], others: list[str]) -> Alert:
    before, number, name = incident.groups()
    said = {word.lower() for word in _STATUS.findall("\n".join([before, *others]))}
    state: State = "recovered" if "resolved" in said else "acknowledged" if said else "firing"
    upstream = datadog.read_title(name)
    if upstream and upstream.state == "no_data" and state == "firing":
        state = "no_data"
    name = upstream.name if upstream else name
    return Alert.of("pagerduty", name, state, post.at, datadog.tags_in(name), "\n".join(others), number)


def _unknown(post: BotPost, lines: list[str]) -> list[Alert]:
    name, text = lines[0], "\n".join(lines[1:])
    whole = plain(f"{name}\n{text}")
    state: State = "no_data" if _NO_DATA.search(name) else "firing"
    if said := _STATE_WORD.match(name):
        name, state = name[said.end() :], "recovered" if said["marked"] or said["over"] else state
    elif not (post.is_red or state == "no_data" or _ALARMING.search(whole) or subjects_of(whole)):
        return []
    return [Alert.of("unknown", name, state, post.at, datadog.tags_in(name), text)]
