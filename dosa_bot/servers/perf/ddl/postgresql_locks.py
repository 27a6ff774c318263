"""PostgreSQL's table lock modes."""

from dosa_bot.servers.perf.ddl.changes import Blocks

# Weakest first, as the server numbers them from 1. The digits are the modes that each conflicts with.
_CONFLICTS = {
    "ACCESS SHARE": "8",
    "ROW SHARE": "78",
    "ROW EXCLUSIVE": "5678",
    "SHARE UPDATE EXCLUSIVE": "45678",
    "SHARE": "34678",
    "SHARE ROW EXCLUSIVE": "345678",
    "EXCLUSIVE": "2345678",
    "ACCESS EXCLUSIVE": "12345678",
}
MODES = list(_CONFLICTS)
ROW_SHARE, _, SHARE_UPDATE_EXCLUSIVE, SHARE, SHARE_ROW_EXCLUSIVE, EXCLUSIVE, ACCESS_EXCLUSIVE = MODES[1:]
_NUMBERS = {mode.title().replace(" ", "") + "Lock": str(number) for number, mode in enumerate(MODES, 1)}


def conflicts(mode: str, held: str) -> bool:
    """`held` is as pg_locks names it."""
    return _NUMBERS.get(held, "none") in _CONFLICTS[mode]


def blocked_by(mode: str) -> Blocks:
    if conflicts(mode, "AccessShareLock"):
        return Blocks.EVERYTHING
    return Blocks.WRITES if conflicts(mode, "RowExclusiveLock") else Blocks.NOTHING
