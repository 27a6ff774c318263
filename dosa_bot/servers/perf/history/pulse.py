"""The cheap probe: one statement, in which the server itself groups its sessions."""

from dataclasses import dataclass
from pathlib import Path

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.perf.connections import Database, Rows
from dosa_bot.servers.perf.diagnosis.probes import Sample, Values
from dosa_bot.servers.perf.diagnosis.sessions import Session
from dosa_bot.servers.perf.reports.files import read_folder
from dosa_bot.servers.perf.reports.probing import probe

FILES = read_folder(Path(__file__).parent / "sql")
_HEAD, _TAIL = 120, 160


@dataclass(frozen=True, slots=True)
class Group:
    """Sessions that do the same thing. All that are not active are one group."""

    count: int
    is_active: bool = False
    is_blocked: bool = False
    wait: str = ""
    client: str = ""
    statement: str = ""  # Masked
    state_seconds: float = 0  # The longest
    transaction_seconds: float | None = None
    life: str = ""  # Changes when the server restarts, or another takes over its address


@dataclass(frozen=True, slots=True)
class Pulse:
    groups: list[Group]  # Dosa's own session is always among them.

    @property
    def connections(self) -> int:
        return sum(each.count for each in self.groups)

    @property
    def active(self) -> list[Group]:
        return [each for each in self.groups if each.is_active]

    def signs(self, limits: Thresholds) -> set[str]:
        """Reasons to read the sessions and locks in full. The rules decide whether anything is wrong."""
        blocked = [each for each in self.groups if each.is_blocked]
        stalled = [each for each in self.active if Session("", wait=each.wait).awaits_replica]
        ages = [each.transaction_seconds for each in self.groups if each.transaction_seconds is not None]
        shown = {
            "queue": any(each.state_seconds >= limits.lock_wait_seconds for each in blocked + stalled)
            or sum(each.count for each in blocked) >= max(limits.hot_row_waiters, 1),
            "statement": any(each.state_seconds >= limits.runaway_query_seconds for each in self.active),
            "transaction": any(age >= limits.long_transaction_seconds for age in ages),
        }
        return {sign for sign in shown if shown[sign]}


async def take_pulse(database: Database) -> Pulse:
    """Raises `DatabaseFailure`."""
    return Pulse(Sample({"pulse": await read(database, "pulse")}).records("pulse", Group))


async def read(database: Database, name: str, values: Values | None = None) -> Rows:
    variant = FILES[name].variant_for(await database.release())
    assert variant is not None
    [probed] = await probe(database, [variant], values)
    if probed.failures or probed.rows is None:
        raise probed.failures[0]
    return probed.rows


def abridged(statement: str) -> str:
    """Without its middle: an ORM's statements start alike, and differ in their conditions."""
    return statement if len(statement) <= _HEAD + _TAIL else f"{statement[:_HEAD]}…{statement[-_TAIL:]}"
