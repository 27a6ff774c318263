"""What one alert does to its server's episodes. Nothing here talks to anything."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

from dosa_bot.alerts.alert import Alert
from dosa_bot.language import Language
from dosa_bot.store.episodes import Casebook, Episode, Monitor, Thread

ONE_TROUBLE = timedelta(
    minutes=30
)  # Another monitor's alert joins an episode that was heard from this lately.
FLAPPING = timedelta(minutes=10)  # A monitor that fires this soon after its recovery reopens its episode.
_MOST_LINKS = 3  # For each episode in each channel. It also ends an exchange with a bot that echoes Dosa.
_MOST_MONITORS = 50
_MOST_RECOVERIES = 200
_KEPT_CHARACTERS = 1_000
_MOST_RETELLINGS = 5


@dataclass(frozen=True, slots=True)
class Arrival:
    alert: Alert
    server: str  # The writer
    servers: list[str]
    thread: Thread
    language: Language
    now: datetime
    rest: timedelta  # Between two measurements that only repeats ask for


def take(book: Casebook, arrival: Arrival) -> None:
    alert = arrival.alert
    recovered_at = book.recovered.get(alert.monitor)
    if alert.state == "recovered":
        _recover(book, arrival)
    elif recovered_at and alert.at < recovered_at:
        _take_overtaken(book, arrival, recovered_at)
    elif episode := _episode_for(book, arrival):
        _join(episode, arrival)
    else:
        _open(book, arrival).next_look_at = arrival.now


def is_news(episode: Episode, verdict: str, causes: set[tuple[str, str]]) -> bool:
    """A new kind of finding always is. Blockers that take turns, or a verdict that wavers, are for a while."""
    if episode.verdict is None or {kind for kind, _ in causes} - {kind for kind, _ in episode.causes}:
        return True
    if verdict == "act_now" and episode.posted_verdict in ("expected", "could_not_tell"):
        return True  # The thread's last word must not be calmer than the truth.
    has_changed = verdict != episode.verdict or bool(causes - set(episode.causes))
    return has_changed and episode.analyses < _MOST_RETELLINGS


def _episode_for(book: Casebook, arrival: Arrival) -> Episode | None:
    now, latest_first = arrival.now, book.episodes[::-1]
    for each in latest_first:
        is_flapping = each.closed_at is not None and arrival.alert.at - each.closed_at < FLAPPING
        if arrival.alert.monitor in each.monitors and (each.is_open(now) or is_flapping):
            return each
    return next(
        (each for each in latest_first if each.is_open(now) and now - each.heard_at < ONE_TROUBLE), None
    )


def _open(book: Casebook, arrival: Arrival) -> Episode:
    episode_id, thread = secrets.token_hex(8), arrival.thread
    episode = Episode(
        id=episode_id,
        server=arrival.server,
        servers=[],
        thread=thread.model_copy(),
        context=_context(thread, episode_id),
        language=arrival.language,
        opened_at=arrival.alert.at,
        heard_at=arrival.now,
    )
    _note(episode, arrival)
    book.episodes.append(episode)
    return episode


def _context(thread: Thread, episode_id: str) -> str:
    return f"slack:{thread.channel}:{thread.ts or episode_id}"


def _note(episode: Episode, arrival: Arrival) -> None:
    alert = arrival.alert
    episode.heard_at = arrival.now
    episode.alert_count += 1
    episode.servers = list(dict.fromkeys(episode.servers + arrival.servers))
    known = episode.monitors.get(alert.monitor)
    if known is None:
        episode.text = alert.text[:_KEPT_CHARACTERS]
    if known or len(episode.monitors) < _MOST_MONITORS:
        episode.monitors[alert.monitor] = Monitor(
            name=alert.name,
            source=alert.source,
            state="no_data" if alert.state == "no_data" else "firing",
            at=max(alert.at, known.at) if known else alert.at,
            subjects=sorted(alert.subjects),
            will_recover=alert.source != "unknown" and "[TEST]" not in alert.name,
        )


def _join(episode: Episode, arrival: Arrival) -> None:
    subjects = {subject for monitor in episode.monitors.values() for subject in monitor.subjects}
    # A lock alert must not wait behind the "expected" that a CPU alert got a moment ago.
    is_new = not (arrival.alert.subjects <= subjects and set(arrival.servers) <= set(episode.servers))
    thread = arrival.thread
    if episode.looks and not (episode.look or episode.analyses) and thread != episode.thread:
        # Its analysis could not be posted where it began, and a link would lead to nothing.
        episode.thread, episode.context, is_new = thread.model_copy(), _context(thread, episode.id), True
    due = arrival.now if is_new or not episode.looked_at else episode.looked_at + arrival.rest
    episode.next_look_at = min(due, episode.next_look_at or due)
    _note(episode, arrival)
    if episode.closed_at:
        episode.closed_at, episode.is_line_owed = None, True
        episode.reopenings += 1
    in_its_channel = [each for each in episode.linked if each.channel == thread.channel]
    if thread.ts and thread not in (episode.thread, *in_its_channel) and len(in_its_channel) < _MOST_LINKS:
        episode.linked.append(thread)
        episode.links_owed.append(thread)


def _recover(book: Casebook, arrival: Arrival) -> None:
    alert = arrival.alert
    book.recovered[alert.monitor] = max(alert.at, book.recovered.pop(alert.monitor, alert.at))
    book.recovered = dict(list(book.recovered.items())[-_MOST_RECOVERIES:])
    episode = next((each for each in reversed(book.episodes) if alert.monitor in each.monitors), None)
    if episode is None or episode.closed_at or alert.at < episode.monitors[alert.monitor].at:
        return
    monitor = episode.monitors[alert.monitor]
    monitor.state, monitor.at = "recovered", alert.at
    episode.heard_at = arrival.now
    if all(each.state == "recovered" or not each.will_recover for each in episode.monitors.values()):
        episode.closed_at, episode.is_line_owed = max(each.at for each in episode.monitors.values()), True
        if episode.looks and not episode.is_look_asked:
            episode.next_look_at = None


def _take_overtaken(book: Casebook, arrival: Arrival, recovered_at: datetime) -> None:
    """It was over before Dosa heard of it. That is worth a line, unless it is a late copy of a known alert."""
    alert = arrival.alert
    if any(alert.monitor in each.monitors and alert.at <= each.heard_at for each in book.episodes):
        return
    episode = _open(book, arrival)
    episode.monitors[alert.monitor].state = "recovered"
    episode.closed_at, episode.is_line_owed = recovered_at, True
