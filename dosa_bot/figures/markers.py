"""How a model places a table or a chart: `[[TABLE t2]]`, `[[CHART t1 kind=bar x=month y=total]]`."""

import re
from dataclasses import dataclass
from typing import Literal

LONGEST_MARKER = 400
MARKER = re.compile(rf"\[\[(chart|table)((?:[ :][^\n]{{0,{LONGEST_MARKER}}}?)?)\]\]", re.I | re.A)

_VALUE = r"""(?:"[^"]*"|“[^”]*”|'[^']*'|[^\s,]+)"""
_SETTING = re.compile(rf"(\w+) *= *({_VALUE}(?:, *(?!\w+ *=){_VALUE})*)")


@dataclass(frozen=True, slots=True)
class ChartSpec:
    """As the model wrote it. `choose_chart` holds it against the data."""

    kind: str = ""
    x: str = ""
    y: tuple[str, ...] = ()
    series: str = ""
    title: str = ""
    unit: str = ""


@dataclass(frozen=True, slots=True)
class Marker:
    kind: Literal["chart", "table"]
    id: str | None = None
    spec: ChartSpec | None = None


def read_marker(match: re.Match[str]) -> Marker:
    settings = {
        key.lower(): [each[1:-1] if each[0] in "\"“'" else each for each in re.findall(_VALUE, values)]
        for key, values in _SETTING.findall(match[2])
    }
    bare = re.match(r"[ :]+([\w.-]+)(?![\w.-]| *=)", match[2])
    name = bare[1] if bare else settings.get("id", [""])[0] or None
    if match[1].lower() == "table":
        return Marker("table", name)
    texts = {key: ", ".join(settings.get(key, ())) for key in ("kind", "x", "series", "title", "unit")}
    spec = ChartSpec(y=tuple(settings.get("y", ())), **texts)
    return Marker("chart", name, None if spec == ChartSpec() else spec)
