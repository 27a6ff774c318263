"""Large numbers as each language reads them."""

from decimal import Decimal

from dosa_bot.language import Language

_STEPS = {
    "ko": ((1e12, "조"), (1e8, "억"), (1e4, "만")),
    "en": ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")),
}


def rounded(value: float, digits: int = 3) -> str:
    """That many significant digits or the whole part, and never an exponent."""
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return f"{Decimal(f'{value + 0.0:.{digits}g}'):,f}"


def compact(value: float, language: Language, digits: int = 3, like: float | None = None) -> str:
    """`1.23억`, `123M`. The ticks of an axis are all written `like` its largest."""
    size = abs(value if like is None else like)
    for step, name in _STEPS[language]:
        if value and size >= 10_000 and size >= step * (0.9995 if like is None else 1):
            return rounded(value / step, digits) + name
    return rounded(value, digits)
