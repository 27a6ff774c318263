"""Where a series has no data, so that no line is drawn across it."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from statistics import median_low


def gaps_in(points: Sequence[tuple[datetime, float]], shortest: float = 0) -> list[datetime]:
    """The times of the points after which data is missing, for more than `shortest` seconds."""
    steps = [later.timestamp() - earlier.timestamp() for (earlier, _), (later, _) in pairwise(points)]
    bound = max(1.5 * median_low(steps), shortest) if steps else 0
    return [at for (at, _), step in zip(points, steps, strict=False) if step > bound]
