"""Rate limits that every replica shares, with the end of each allowance kept for what matters most."""

import math
from dataclasses import dataclass
from enum import Enum

from dosa_bot.store.failover import Failover


class Priority(Enum):
    """The value is the share of a burst that this kind of send must leave unspent."""

    FINDING = 0.0
    ANSWER = 0.2
    UNASKED = 0.5  # It waits like an answer, behind everything that a person asked for.
    PROGRESS = 0.6


@dataclass(frozen=True)
class Limit:
    name: str
    interval_seconds: float
    burst: int


# A key holds the time at which its whole burst is available again, by Redis's clock: replicas' clocks differ.
_SPENT_UNTIL = """
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local spent_until = math.max(tonumber(redis.call('GET', KEYS[1]) or 0), now)
local function spend_until(moment)
  redis.call('SET', KEYS[1], string.format('%d', moment), 'PX', string.format('%d', moment - now + 1))
end
"""
_TAKE = f"""{_SPENT_UNTIL}
local wait = spent_until - now - ARGV[2]
if wait > 0 then return wait end
spend_until(spent_until + ARGV[1])
return 0
"""
_PAUSE = f"{_SPENT_UNTIL} spend_until(math.max(spent_until, now + ARGV[1]))"


def _milliseconds(seconds: float) -> int:
    return math.ceil(seconds * 1000)


def _key(limit: Limit) -> str:
    return f"dosa:budget:{limit.name}"


class SendBudget:
    def __init__(self, failover: Failover) -> None:
        self._failover = failover

    async def take(self, limit: Limit, priority: Priority) -> float:
        """Spend one send and return 0, or spend nothing and return the seconds to wait."""
        interval = _milliseconds(limit.interval_seconds)
        may_be_spent = max(limit.burst - 1 - math.ceil(limit.burst * priority.value), 0) * interval
        wait = await self._failover.run(
            lambda redis: redis.eval(_TAKE, 1, _key(limit), interval, may_be_spent)
        )
        return int(wait) / 1000

    async def pause(self, limit: Limit, seconds: float) -> None:
        """Let nothing through for this long, and then findings first."""
        length = _milliseconds(seconds) + (limit.burst - 1) * _milliseconds(limit.interval_seconds)
        await self._failover.run(lambda redis: redis.eval(_PAUSE, 1, _key(limit), length))
