"""The part of a snapshot that says who follows this server, and whom it follows."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Replica:
    name: str
    host: str | None = None
    behind_bytes: float = 0
    unapplied_bytes: float = 0
    behind_seconds: float = 0
    snapshot_age: int | None = None


@dataclass(frozen=True, slots=True)
class Applier:
    """Replication into this server: physical, a subscription or a channel."""

    name: str = ""
    is_receiving: bool = True
    is_applying: bool = True
    is_paused: bool = False
    is_disabled: bool = False  # A subscription
    replayed_bytes: float = 0  # Its position in the WAL
    behind_bytes: float | None = None
    behind_seconds: float = 0
    delay_seconds: float = 0  # Asked for by its configuration
    is_waiting_out_delay: bool = False
    error: str = ""  # Masked


@dataclass(frozen=True, slots=True)
class Slot:
    name: str
    type: str
    is_active: bool
    is_lost: bool = False
    snapshot_age: int | None = None
    catalogue_age: int | None = None  # It holds back the system tables alone.
    held_bytes: float = 0


@dataclass(frozen=True, slots=True)
class Replication:
    replicas: list[Replica] = field(default_factory=list)
    appliers: list[Applier] | None = None  # None when they could not be read
    slots: list[Slot] = field(default_factory=list)
    reader_delays: list[float] = field(default_factory=list)  # In seconds, of readers that trail on purpose
