"""Durations and sizes as people read them."""

from dosa_bot.language import Words

_TIME_UNITS = ((86400, "일", "d"), (3600, "시간", "h"), (60, "분", "m"), (1, "초", "s"))


def duration(seconds: float) -> Words:
    """The two largest units: `2h 5m`, `2시간 5분`."""
    if 0 < seconds < 1:
        return Words.same(f"{seconds * 1000:.3g}ms" if seconds < 0.1 else f"{seconds * 1000:.0f}ms")
    left = max(int(seconds), 0)
    parts: list[tuple[str, str]] = []
    for length, ko, en in [unit for unit in _TIME_UNITS if unit[0] <= max(left, 1)][:2]:
        count, left = divmod(left, length)
        if count or not parts:
            parts.append((f"{count}{ko}", f"{count}{en}"))
    return Words(ko=" ".join(ko for ko, _ in parts), en=" ".join(en for _, en in parts))


def size(byte_count: float) -> str:
    """Powers of 1,024, under the names that the databases themselves print."""
    for unit in ("B", "kB", "MB", "GB"):
        if abs(byte_count) < 1024:
            return f"{byte_count:.1f}".removesuffix(".0") + f" {unit}"
        byte_count /= 1024
    return f"{byte_count:.1f}".removesuffix(".0") + " TB"
