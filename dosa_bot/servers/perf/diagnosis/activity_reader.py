"""Reads a server's activity, on the connection that slow work never takes."""

import asyncio

from dosa_bot.servers.perf.diagnosis import innodb_queues, mysql_activity
from dosa_bot.servers.perf.diagnosis.activity import Activity, Limit, ServerState
from dosa_bot.servers.perf.diagnosis.innodb_queues import Blocking, Locker
from dosa_bot.servers.perf.diagnosis.probes import Prober, Sample, SwitchedOff
from dosa_bot.servers.perf.diagnosis.sessions import Commands, Session
from dosa_bot.servers.perf.diagnosis.waits import Lock, Wait, waits_in
from dosa_bot.servers.perf.failures import Denied

# InnoDB refreshes its list of transactions only once nobody has read it for 0.1 s.
_INNODB_CACHE_SECONDS = 0.105


class ActivityReader:
    """Reads one server's activity."""

    def __init__(self) -> None:
        self._innodb_fresh_at = 0.0

    async def read(self, prober: Prober) -> Activity:
        """Raises `DatabaseFailure` when the server shows nothing at all."""
        database = prober.database
        release = await database.release()
        on_rows: list[Wait] = []
        if database.engine == "postgresql":
            sample = await prober.sample(["sessions", "locks", "server", "limits"], is_urgent=True)
            sessions = sample.records("sessions", Session)
            if sample.record("server", ServerState).is_untracked:
                sample.mark_blind("sessions", SwitchedOff(setting="track_activities"))
        else:
            sample, sessions, on_rows = await self._read_mysql(prober, release.flavor)
        if not sample.rows:
            raise next(iter(sample.blind.values())).failure

        by_id = {session.id: session for session in sessions}
        ages = {each.id: each.transaction_seconds or each.state_seconds for each in sessions}
        waits = {wait.session: wait for wait in [*waits_in(sample.records("locks", Lock), ages), *on_rows]}
        server, limits = sample.record("server", ServerState), sample.records("limits", Limit)
        if database.engine == "mysql":
            waits |= {wait.session: wait for wait in mysql_activity.inferred_waits(sample, sessions, waits)}
            by_id, waits = mysql_activity.with_xa_name(sample, by_id, waits)
            limits = mysql_activity.limits_of(server, limits, sessions)
        commands = Commands(database.engine, release.is_aurora or database.server.is_on_rds)
        return Activity(release, commands, server, by_id, waits, limits, sample.blind)

    async def _read_mysql(self, prober: Prober, flavor: str) -> tuple[Sample, list[Session], list[Wait]]:
        clock = asyncio.get_running_loop().time
        await asyncio.sleep(self._innodb_fresh_at - clock())
        sample = await prober.sample(["sessions", "server", "session_details"], is_urgent=True)
        sessions = mysql_activity.sessions_in(sample)
        lockers = sample.records("sessions", Locker)
        queues = innodb_queues.queues_of(lockers, flavor)
        # The lock views are costly on a busy server, so each is read only when somebody waits.
        wanted = {
            "row_waits": bool(queues),
            "locks": any(map(mysql_activity.lock_kind, sessions)),
            "prepared": any(each.role == "prepared" for each in sessions),
            "limits": bool(sessions),
        }
        values = {"transactions": innodb_queues.to_ask_about(queues)}
        sample |= await prober.sample([name for name in wanted if wanted[name]], values, is_urgent=True)
        self._innodb_fresh_at = clock() + _INNODB_CACHE_SECONDS
        # Few monitoring accounts may read mysql.user, and few accounts have a limit of their own.
        if "limits" in sample.blind and isinstance(sample.blind["limits"].failure, Denied):
            del sample.blind["limits"]
        blockings = sample.records("row_waits", Blocking)
        return sample, sessions, list(innodb_queues.row_waits(lockers, queues, blockings))
