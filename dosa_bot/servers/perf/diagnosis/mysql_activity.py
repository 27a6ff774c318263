"""MySQL spreads sessions and locks over several views. This puts them together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dosa_bot.servers.perf.connections.statements import APPLICATION_NAME
from dosa_bot.servers.perf.diagnosis.activity import Limit, ServerState
from dosa_bot.servers.perf.diagnosis.probes import Sample
from dosa_bot.servers.perf.diagnosis.sessions import Session
from dosa_bot.servers.perf.diagnosis.waits import LockKind, Wait
from dosa_bot.servers.perf.quoting import literal

_LOCK_STATES: dict[str, LockKind] = {
    "Waiting for table (metadata lock|level lock|flush)": "table",
    "Waiting for (global read|commit|backup) lock": "global",
    "User lock": "advisory",
    "Waiting for .* metadata lock": "object",
}


@dataclass(frozen=True, slots=True)
class _Details:
    id: str
    application: str | None = None
    statement: str = ""


def sessions_in(sample: Sample) -> list[Session]:
    details = {each.id: each for each in sample.records("session_details", _Details)}
    return [_detailed(each, details.get(each.id)) for each in sample.records("sessions", Session)]


def _detailed(session: Session, details: _Details | None) -> Session:
    if details is None:
        return session
    is_parked = session.state == "idle" and session.transaction_seconds is None
    return replace(
        session,
        application=details.application,
        statement=session.statement or details.statement,
        role="dosa" if is_parked and details.application == APPLICATION_NAME else session.role,
    )


def lock_kind(session: Session) -> LockKind | None:
    if not session.wait or not session.wait.startswith(("Waiting for", "User lock")):
        return None
    return next((kind for state, kind in _LOCK_STATES.items() if re.fullmatch(state, session.wait)), None)


def inferred_waits(sample: Sample, sessions: list[Session], known: dict[str, Wait]) -> Iterator[Wait]:
    free = [each for each in sessions if each.is_client and not lock_kind(each)]
    oldest_query = max(
        (each for each in free if each.state == "active"), key=lambda each: each.state_seconds, default=None
    )
    oldest_transaction = max(
        (each for each in free if each.transaction_seconds is not None),
        key=lambda each: each.transaction_seconds or 0,
        default=None,
    )
    for session in sessions:
        if (kind := lock_kind(session)) and session.id not in known:
            # No view shows the holder. It must have been there before the waiter, so the oldest is likeliest.
            is_metadata = "metadata" in (session.wait or "")
            suspect = (
                (oldest_transaction if "locks" in sample.blind else None) if is_metadata else oldest_query
            )
            age = suspect and max(suspect.transaction_seconds or 0, suspect.state_seconds)
            fits = suspect and kind == "table" and (age or 0) >= session.state_seconds
            yield Wait(
                session.id,
                (suspect.id,) if suspect and fits else (),
                kind,
                session.state_seconds,
                is_inferred=True,
            )


def with_xa_name(
    sample: Sample, sessions: dict[str, Session], waits: dict[str, Wait]
) -> tuple[dict[str, Session], dict[str, Wait]]:
    """InnoDB does not say which XA name a transaction has, so it is known only when there is just one."""
    prepared = [each for each in sessions.values() if each.role == "prepared"]
    if "prepared" not in sample.rows:
        return sessions, waits
    names = sample.rows["prepared"].rows
    # InnoDB's own background work has no session either, but it is brief and blocks nobody.
    blockers = {blocker for wait in waits.values() for blocker in wait.blockers}
    prepared.sort(key=lambda each: (each.id not in blockers, -(each.transaction_seconds or 0)))
    prepared, background = prepared[: len(names)], {each.id for each in prepared[len(names) :]}
    sessions = {key: each for key, each in sessions.items() if key not in background}
    if len(names) != 1 or not prepared:
        return sessions, waits
    format_id, global_length, _, text = (each or "" for each in names[0])
    data = bytes.fromhex(text[2:]) if re.fullmatch("0x([0-9A-Fa-f]{2})+", text) else text.encode()
    parts = [data[: int(global_length)], data[int(global_length) :]]
    written = [
        literal(part.decode(), "mysql")
        if part.isascii() and part.decode().isprintable()
        else f"0x{part.hex()}"
        for part in parts
    ]
    xid = written[0] if not parts[1] and format_id == "1" else ", ".join([*written, format_id])
    old, new = prepared[0].id, written[0].strip("'")
    sessions = {key: each for key, each in sessions.items() if key != old} | {
        new: replace(prepared[0], id=new, xid=xid)
    }
    return sessions, {
        key: replace(wait, blockers=tuple(new if each == old else each for each in wait.blockers))
        for key, wait in waits.items()
    }


def limits_of(server: ServerState, own: list[Limit], sessions: list[Session]) -> list[Limit]:
    users = {each.user for each in sessions if each.is_client and each.user} - {each.name for each in own}
    shared = [Limit("user", user, server.max_user_connections) for user in sorted(users)]
    return [each for each in [Limit("server", "", server.max_connections), *own, *shared] if each.allowed > 0]
