"""An investigation that an alert set off. Nobody asked for it, so it speaks only when it has news."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from dosa_bot.assistant import verdicts
from dosa_bot.assistant.approvals.asking import Writes
from dosa_bot.assistant.dispatch import Emit
from dosa_bot.assistant.gathering import Gathered
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.assistant.verdicts import Symptom
from dosa_bot.events import Chart, Event, Finding, Gap, Offer, Progress, Sql, Table, Verdict, Window
from dosa_bot.language import Language, Words
from dosa_bot.questions import Asker, Post
from dosa_bot.when import say_moment

_OFFERED_FOR = timedelta(hours=24)  # Last night's alert is read in the morning.
_NOTED_FINDINGS = 3
_NOTE_CHARACTERS = 2_000

_MUTE = Words(ko="1시간 끄기…", en="Mute for an hour…")
_MUTE_REASON = Words(ko="알람 스레드에서 요청", en="asked for in the alert's thread")
_CHECK_AGAIN = Words(ko="다시 확인", en="Check again")
_SAVE = Words(ko="노트로 저장…", en="Save as a note…")
_NOTE = Words(
    ko="{at} 알람: {title}\n{verdict}: {summary}", en="Alert of {at}: {title}\n{verdict}: {summary}"
)
_EXPLANATION = Words(ko="AI 설명", en="the explanation")
_OVER_THE_CAP = Words(
    ko="알람에 쓰는 모델 비용이 시간당 한도에 닿았습니다 (DOSA_ALERT_USD_PER_HOUR). 멘션으로 물어보면 설명합니다.",
    en="This hour's model budget for alerts is used up (DOSA_ALERT_USD_PER_HOUR). Mention Dosa here for one.",
)


@dataclass(frozen=True, slots=True)
class Case:
    id: str  # The same if it is taken up again after a crash
    episode: str
    title: str
    servers: list[str]  # A writer, its readers, or some of these
    window: Window | None
    symptoms: Sequence[Symptom]
    alert: Post
    may_be_muted: bool
    audience: Asker
    language: Language
    thread: str  # Where follow-ups will look for what was found. Nothing is read from it.
    is_news: Callable[[Verdict, set[tuple[str, str]]], bool]  # Given each cause's kind and culprit
    may_explain: Callable[[], Awaitable[bool]]

    @property
    def question(self) -> str:
        """In Dosa's own words. The alert's reach the model only as data."""
        subjects = sorted({subject for each in self.symptoms for subject in each.subjects})
        about = f" about {', '.join(subjects)}" if subjects else ""
        return f"An alert fired{about}. What is behind it, and what should whoever is on call do?"


class Telling:
    """Holds the evidence back until the verdict can lead it: a red finding that turns out to be the nightly
    batch has already woken someone."""

    def __init__(self, case: Case, send: Emit, writes: Writes | None) -> None:
        self._case = case
        self._send = send
        self._writes = writes
        self._held: list[Event] = []
        self._verdict: Verdict | None = None

    def take(self, event: Event) -> None:
        if isinstance(event, Table | Chart | Sql):  # Each would take a message of its own.
            return
        if self._verdict:
            self._pass_on(event)
        elif not isinstance(event, Progress):
            self._held.append(event)
            if isinstance(event, Finding) and verdicts.is_beyond_excuse(event):
                self._tell(verdicts.act_on(event), self._held)

    def conclude(self, inquiry: Inquiry, gathered: Gathered) -> Verdict | None:
        """None if there is no news."""
        case = self._case
        self._tell(
            self._verdict or verdicts.decide(inquiry, case.servers[0], gathered, case.symptoms), inquiry.said
        )
        if self._verdict:
            for offer in self._offers(inquiry, self._verdict):
                self._send(offer)
        return self._verdict

    def _tell(self, verdict: Verdict, found: Sequence[Event]) -> None:
        causes = {(each.kind, each.culprit) for each in verdicts.causes_among(found, self._case.symptoms)}
        if self._case.is_news(verdict, causes) and not self._verdict:
            self._verdict = verdict
            route, *evidence = self._held
            for event in (route, verdict, *evidence):
                self._pass_on(event)

    def _pass_on(self, event: Event) -> None:
        self._send(event)
        if self._writes and (offer := self._writes.offer_for(event)):
            self._send(offer)

    def _offers(self, inquiry: Inquiry, verdict: Verdict) -> list[Offer]:
        case, writes, writer = self._case, self._writes, inquiry.writer(self._case.servers[0])
        offers = [Offer(id=case.episode, label=inquiry.say(_CHECK_AGAIN), action="check_again")]
        if writes is None or not writes.can_be_approved:
            return offers
        if case.may_be_muted and inquiry.tools.has("datadog") and (writer.datadog_scope or writer.aws):
            mute = {"servers": [writer.name], "when": "1h", "reason": inquiry.say(_MUTE_REASON)}
            offers.insert(0, writes.offer("schedule_downtime", mute, inquiry.say(_MUTE), _OFFERED_FOR))
        if inquiry.tools.has("knowledge"):
            note = {"server": writer.name, "text": self._as_note(inquiry, verdict)}
            offers.append(writes.offer("add_note", note, inquiry.say(_SAVE), _OFFERED_FOR))
        return offers

    def _as_note(self, inquiry: Inquiry, verdict: Verdict) -> str:
        heading = inquiry.say(
            _NOTE,
            at=say_moment(self._case.alert.at, inquiry.inventory.timezone),
            title=self._case.title,
            verdict=verdict.name,
            summary=verdict.summary,
        )
        found = verdicts.causes_among(inquiry.said, self._case.symptoms)[:_NOTED_FINDINGS]
        lines = [f"- {each.kind}: {'; '.join(each.evidence[:3]) or each.summary}" for each in found]
        return "\n".join([heading, *lines])[:_NOTE_CHARACTERS]


def over_the_cap(inquiry: Inquiry) -> Gap:
    return Gap(what=inquiry.say(_EXPLANATION), why=inquiry.say(_OVER_THE_CAP))


def for_the_model(verdict: Verdict) -> str:
    return (
        f'Nobody has asked: this goes under the alert, below the verdict "{verdict.name.en}" that code reached. '
        "Its readers see no tables or charts. Add at most four lines. "
        "If a tool's result goes against that verdict, say so first."
    )
