"""Which numbers and ids in the model's prose have no source in the evidence."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from dosa_bot.figures.markers import MARKER
from dosa_bot.figures.periods import MONTH_NAMES

_SMALL_COUNT = 10

_SCALES = {"천": 1e3, "만": 1e4, "십만": 1e5, "백만": 1e6, "천만": 1e7, "억": 1e8, "천억": 1e11, "조": 1e12}
_SCALES |= {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9, "T": 1e12}
_SCALES |= {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_SECONDS = {
    "µs μs us microsecond microseconds": 1e-6,
    "ms msec millisecond milliseconds 밀리초": 1e-3,
    "s sec secs second seconds 초": 1,
    "m min mins minute minutes 분": 60,
    "h hr hrs hour hours 시간": 3600,
    "d day days 일": 86400,
    "week weeks 주일": 604800,
}
_POWERS = {"B byte bytes 바이트": 0, "kB KB KiB": 1, "MB MiB": 2, "GB GiB 기가": 3, "TB TiB": 4}
# Each unit's dimension, and what it may be worth in that dimension's base
_UNITS: dict[str, tuple[str, tuple[float, ...]]] = {
    **{name: ("time", (worth,)) for names, worth in _SECONDS.items() for name in names.split()},
    **{
        name: ("size", (1024**power, 1000**power))
        for names, power in _POWERS.items()
        for name in names.split()
    },
    **dict.fromkeys(("%", "percent", "퍼센트"), ("ratio", (0.01,))),
}
# What a bare cell may be counted in, besides the unit that the prose gives it
_BARE = {"time": (1, 1e-3), "size": (1,), "ratio": (1,), "": (1,)}


def _either(names: Iterable[str]) -> str:
    return "|".join(sorted(names, key=len, reverse=True))


_QUANTITY = re.compile(
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)|\d{1,40})(?:\.(?P<decimals>\d{1,40}))?(?P<exponent>e[-+]?\d\d?)?"
    rf"(?:(?: (?=[a-z]{{7}}))?(?P<scale>{_either(_SCALES)})(?![A-Za-z]))?(?:[ -]?(?P<unit>{_either(_UNITS)})(?![A-Za-z]))?",
    re.ASCII,
)
_MONTH = "|".join(f"{name[:3].title()}(?:{name[3:]})?" for name in MONTH_NAMES.split())
_INTERVAL = re.compile(r"(?:(\d{1,6}) days? )?(?<![\d:])(\d{1,3}):(\d\d):(\d\d(?:\.\d+)?)")
_DATES = re.compile(
    r"(?<![\d.,])(?:(?:19|20)\d\d(?:[-/](?:\d\d?|[QW]\d\d?)(?:[-/]\d\d?)?|\.\d\d?\.\d\d?)(?!\d)T?"
    r"|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:[-+]\d\d(?::\d\d)?(?![\d:]))?|(?:0\d|1[0-2])[-/][0-3]\d(?![\d%])"
    r"|\d{4} ?년|(?:\d\d?[~–-])?\d\d? ?(?:월(?: ?\d\d?일)?|시(?!간)(?: ?\d\d?분)?|분기|주차|[ap]m\b)"
    rf"|\d\d?(?:st|nd|rd|th)\b|(?:\d\d? )?\b(?:{_MONTH})\b\.?(?: \d\d?(?:st|nd|rd|th)?\b(?![,.]?\d|%))?(?:,? \d{{4}}\b)?)"
    r"|\b(?:in|since|of|for|during|Q[1-4]) 20\d\d\b(?![,.]\d| [a-z]+s\b)"
)
_DAY_OF_MONTH = re.compile(r"(?<![\d.,])[0-3]?\d일(?=에|부터|까지|은|의|자)")
_NOT_CLAIMS = re.compile(
    r"^[ \t>]*(```|~~~).*?(?:^[ \t>]*\1|\Z)|^[ \t>#*]*\d+[.)](?=[\s*])|https?://\S+", re.M | re.S
)
# Addresses, versions and digests, which match whole or not at all
_TOKEN = re.compile(
    r"(?<![\w.])(?:\d+(?:\.\d+){2,}|(?=[\d-]*[a-f])(?=[a-f-]*\d)[\da-f]{8,}(?:-[\da-f]{4,})*)(?!\w)", re.A
)
_NAME = re.compile(r"(?<![A-Za-z\d])(?!x\d)[A-Za-z_][A-Za-z_]*-?\d[\w.-]*", re.ASCII)  # `p99`, `order-prd-02`
_BEFORE_ID = re.compile(
    r"(?:\b(?:pid|id|xid|session|thread|port|kill)|세션|스레드|#|_backend\(|_kill\()[ :=`*#]*\Z", re.I
)


@dataclass(frozen=True, slots=True)
class _Quantity:
    start: int
    end: int
    written: float  # Before its unit
    values: tuple[float, ...]  # In the base unit
    dimension: str
    last_place: float  # What one of the last digit is worth, as a part of `values`' unit
    slack: float  # How far off rounding may have left it, likewise
    worths: tuple[float, ...]


def unsupported_figures(prose: str, evidence: Iterable[str]) -> list[str]:
    """The figures, as written and once each. `evidence` should include the question."""
    source = unicodedata.normalize("NFC", "\n".join(evidence))
    known: defaultdict[str, list[float]] = defaultdict(list)
    for days, hours, minutes, seconds in _INTERVAL.findall(source):
        known["time"].append(int(days or 0) * 86400 + int(hours) * 3600 + int(minutes) * 60 + float(seconds))
    plain = _TOKEN.sub(";", _DATES.sub(";", source))
    parts = list(_quantities(plain))
    for each in {*parts, *_joined(parts, plain)}:
        known[each.dimension] += each.values
        known["any"] += (each.written, each.values[0])
    for values in known.values():
        values.sort()

    text = _NOT_CLAIMS.sub(";", MARKER.sub(";", unicodedata.normalize("NFC", prose)))
    tokens = set(_TOKEN.findall(source.lower()))
    found = [each for each in _TOKEN.findall(text) if not any(_is_part(each, token) for token in tokens)]
    text = _NAME.sub(";", _DAY_OF_MONTH.sub(";", _DATES.sub(";", _TOKEN.sub(";", text))))
    integers = set(re.findall(r"\d+", plain))
    for each in _joined(list(_quantities(text)), text):
        figure = text[each.start : each.end]
        is_count = text.startswith(("개", "건", "명"), each.end)
        named_as_id = _BEFORE_ID.search(text, max(each.start - 20, 0), each.start) or text.startswith(
            "번 세션", each.end
        )
        if figure.isdecimal() and ((named_as_id and not is_count) or len(figure) > 15):
            is_known = figure in integers
        else:
            is_small = figure.isdecimal() and each.written <= _SMALL_COUNT
            is_known = is_small or _follows(each, known)
        if not is_known:
            found.append(figure)
    return list(dict.fromkeys(found))


def _is_part(figure: str, token: str) -> bool:
    """A digest may be cut short. An address may not."""
    return figure == token if "." in figure else token.startswith(figure)


def _quantities(text: str) -> Iterator[_Quantity]:
    for match in _QUANTITY.finditer(text):
        digits, decimals = match["digits"].replace(",", ""), match["decimals"] or ""
        scale_name, unit = match["scale"], match["unit"]
        if scale_name == "B" and not unit and len(digits) > 3:  # Nobody writes thousands of billions.
            scale_name, unit = None, "B"
        scale = _SCALES.get(scale_name, 1) * float(f"1{match['exponent'] or ''}")
        written, place = float(f"{digits}.{decimals}") * scale, 10.0 ** -len(decimals) * scale
        # 1,200 may be 1,234 rounded, but 1,000 is not 1,400.
        zeros = 0 if decimals else len(digits) - len(digits.rstrip("0"))
        slack = max(place / 2, min(place * 10**zeros / 2, written / 20))
        dimension, worths = _UNITS.get(unit, ("", (1,)))
        values = tuple(written * each for each in worths)
        yield _Quantity(match.start(), match.end(), written, values, dimension, place, slack, worths)


def _joined(parts: list[_Quantity], text: str) -> list[_Quantity]:
    """`2h 5m` and `1억 2,345만` are one figure each."""
    joined: list[_Quantity] = []
    for each in parts:
        if joined and text[(last := joined[-1]).end : each.start] in ("", " "):
            is_time = last.dimension == each.dimension == "time" and each.values[0] < last.worths[0]
            is_korean = (
                text[last.end - 1] in "천만억조" and not each.dimension and each.written < last.last_place
            )
            if is_time or is_korean:
                value = last.values[0] + each.values[0]
                joined[-1] = replace(each, start=last.start, values=(value,), written=value / each.worths[0])
                continue
        joined.append(each)
    return joined


def _follows(figure: _Quantity, known: dict[str, list[float]]) -> bool:
    def is_among(dimension: str, worth: float) -> bool:
        # A duration is cut short as often as it is rounded: 3m 50s is "3 minutes".
        above = max(figure.slack, figure.last_place * 0.999) if figure.dimension == "time" else figure.slack
        low, high = (figure.written - figure.slack) * worth, (figure.written + above) * worth
        values = known.get(dimension, [])
        index = bisect_left(values, low * (1 - 1e-12))
        return index < len(values) and values[index] <= high * (1 + 1e-12)

    if not figure.dimension:
        return is_among("any", 1)
    return is_among("", 1) or any(
        is_among(figure.dimension, worth)
        or any(is_among("", worth / base) for base in _BARE[figure.dimension])
        for worth in figure.worths
    )
