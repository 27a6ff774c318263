"""Tables and charts that wait for the model to place them. It knows each by an id, and never retypes one."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dosa_bot.events import Chart, Event, Gap, Table, Text
from dosa_bot.figures import ChartSpec, Marker, Profile, choose_chart, sentences
from dosa_bot.language import Language, Words

_CHART = Words(ko="그래프", en="the chart")
_CUT = Words(
    ko="결과가 잘려 그래프는 그리지 않았습니다. 범위를 좁히거나 더 크게 묶어서 물어봐 주세요.",
    en="The result was cut, so it is not charted. Ask for a narrower range or coarser groups.",
)
_NOTHING_TO_DRAW = Words(
    ko="이 결과는 그래프로 그릴 수 없습니다. 시간이나 항목마다 숫자가 있는 행이 둘 이상 필요합니다.",
    en="This result cannot be charted: that takes two or more rows, each a time or a category with a number.",
)
_MARKUP = re.compile(r"[\\`*_\[\]<>~&]")


@dataclass
class _Exhibit:
    event: Table | Chart
    is_owed: bool  # It is shown whether or not the model places it.
    profile: Profile | None = None  # Of a query's result, which alone can be charted
    is_shown: bool = False


def as_prose(text: str) -> str:
    """Plain text as Markdown that says the same."""
    return _MARKUP.sub(r"\\\g<0>", text)


class Exhibits:
    def __init__(self, language: Language, wants_chart: bool = False) -> None:
        self._language = language
        self._wants_chart = wants_chart
        self._held: dict[str, _Exhibit] = {}
        self._drawn: list[Chart] = []  # From results

    @property
    def results(self) -> list[Profile]:
        return [each.profile for each in self._held.values() if each.profile]

    def hold(self, events: Iterable[Event]) -> list[str]:
        """Takes one call's tables and charts, and gives the model a line for each. Of the charts, the
        first is the one that was asked about."""
        lines, is_first_chart = [], True
        for event in events:
            if isinstance(event, Table | Chart):
                is_owed = isinstance(event, Table) or is_first_chart
                is_first_chart &= isinstance(event, Table)
                name = self._keep(_Exhibit(event, is_owed))
                lines.append(f"[[{event.type.upper()} {name}]] {event.title}".strip())
        return lines

    def hold_result(self, found: Profile) -> str:
        """Gives its id."""
        return self._keep(_Exhibit(found.table, True, found))

    def _keep(self, new: _Exhibit) -> str:
        for name, each in self._held.items():
            if each.event == new.event:  # The same call, made again
                return name
        kind = new.event.type[0]
        name = f"{kind}{sum(each.startswith(kind) for each in self._held) + 1}"
        self._held[name] = new
        return name

    def place(self, marker: Marker) -> Table | Chart | None:
        """None for an id that is unknown or already placed, and for a chart that the data does not allow."""
        # With no id: the latest result, or else the first of its kind that is still to be shown.
        results = [name for name, each in reversed(self._held.items()) if each.profile]
        for name in [marker.id.lower()] if marker.id else [*results, *self._held]:
            each = self._held.get(name)
            if each and each.event.type == marker.kind and not each.is_shown:
                return self._take(name)
            if each and marker.kind == "chart" and (chart := self._draw(name, marker.spec)):
                return chart
        return None

    def rest(self, with_insight: bool) -> Iterator[Event]:
        """What was asked for and not placed. `with_insight` stands in for the model's reading of a result."""
        results = [name for name, each in self._held.items() if each.profile]
        if results and self._wants_chart and not self._drawn:
            drawn = next(filter(None, map(self._draw, reversed(results))), None)
            why = _NOTHING_TO_DRAW if self.results[-1].whole else _CUT
            yield drawn or Gap(what=_CHART.say(self._language), why=why.say(self._language))
        for name, each in self._held.items():
            if each.profile and with_insight:
                yield Text(text=as_prose(" ".join(sentences(each.profile, self._language))))
            if each.is_owed and not each.is_shown:
                yield self._take(name)

    def _take(self, name: str) -> Table | Chart:
        self._held[name].is_shown = True
        return self._held[name].event.model_copy(update={"id": name})

    def _draw(self, name: str, spec: ChartSpec | None = None) -> Chart | None:
        found = self._held[name].profile
        chart = choose_chart(found, self._language, spec) if found and found.whole else None
        if not chart or any((each.kind, each.series) == (chart.kind, chart.series) for each in self._drawn):
            return None
        self._drawn.append(chart)
        return chart.model_copy(update={"id": name})
