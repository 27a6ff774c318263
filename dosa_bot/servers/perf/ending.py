"""`end_session`: ends one client's session, or cancels its statement, and says what became of its queue."""

import asyncio
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, PositiveInt

from dosa_bot.errors import DosaError, UnknownServer
from dosa_bot.language import Words
from dosa_bot.servers.perf import failures
from dosa_bot.servers.perf.connections import Database, Fleet
from dosa_bot.servers.perf.connections.statements import APPLICATION_NAME
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.diagnose import Diagnostician
from dosa_bot.servers.perf.diagnosis.probes import Prober
from dosa_bot.servers.perf.diagnosis.sessions import Session
from dosa_bot.servers.perf.diagnosis.waits import queues_by_root
from dosa_bot.servers.perf.signalling import Identity, identify, signal
from dosa_bot.servers.toolset import Call
from dosa_bot.servers.writes import Proposal, Unconfirmed, Write
from dosa_bot.tool_protocol import Outcome

_PAUSES_SECONDS = (0.02, 0.1, 0.3, 0.6, 1.0)  # Before each look at the queue afterwards
_PROVIDERS_ACCOUNTS = ("rdsadmin", "rdsrepladmin", "rdsproxyadmin", "cloudsqladmin", "azure_superuser")
_LOCK_VIEWS = {"sessions", "locks", "row_waits"}
_NAMED = 8
_NOT_OWNER = 1095  # MySQL

_END = Words(ko="{server} 세션 {id} 종료", en="End session {id} on {server}")
_CANCEL = Words(ko="{server} 세션 {id}의 쿼리 취소", en="Cancel the statement of session {id} on {server}")
_WHO = Words(ko="클라이언트: {client}, {doing}", en="Client: {client}, {doing}")
_WAITERS = Words(ko="이 세션을 기다리는 세션 {count}개: {ids}", en="Waiting behind it ({count}): {ids}")
_NO_WAITERS = Words(ko="지금 이 세션을 기다리는 세션은 없습니다.", en="No session waits for it now.")
_WAITERS_UNSEEN = Words(ko="락 대기는 확인하지 못했습니다.", en="Dosa could not see who waits for locks.")
_CLOSES = Words(ko="연결이 끊깁니다.", en="Its connection is closed.")
_ROLLS_BACK = Words(
    ko="연결이 끊기고 트랜잭션은 롤백됩니다. 되돌릴 수 없습니다.",
    en="Its connection is closed and its transaction is rolled back. This cannot be undone.",
)
_ROWS = Words(ko="롤백할 행: {count:,}개", en="Rows to roll back: {count:,}")
_FAILS = Words(
    ko="쿼리는 오류로 끝나고 연결은 유지됩니다.",
    en="The statement fails with an error. The connection stays.",
)
_SENDS = Words(
    ko="그때도 같은 세션, 같은 트랜잭션일 때만 실행: {command}",
    en="Sent only if it is still the same session in the same transaction: {command}",
)
_ENDED = Words(
    ko="{server} 세션 {id} 종료됨: {client}. {queue}", en="Ended session {id} on {server}: {client}. {queue}"
)
_CANCELLED = Words(
    ko="{server} 세션 {id}의 쿼리 취소됨: {client}. {queue}",
    en="Cancelled the statement of session {id} on {server}: {client}. {queue}",
)
_CLEARED = Words(
    ko="대기가 풀렸습니다. 기다리던 세션 {count}개가 더는 기다리지 않습니다.",
    en="The queue has cleared: of the {count} that waited, none still does.",
)
_NOBODY_WAITED = Words(ko="기다리던 세션은 없었습니다.", en="No session was waiting for it.")
_STILL_WAITING = Words(
    ko="대기가 아직 풀리지 않았습니다. {count}개 중 {left}개가 세션 {ids} 뒤에서 기다립니다.",
    en="The queue has not cleared: {left} of {count} still waiting, behind session {ids}.",
)
_LINGERS = Words(
    ko="{queue} 세션 {id}: 아직 롤백 중입니다.", en="{queue} Session {id} is still rolling back."
)
_QUEUE_UNSEEN = Words(
    ko="대기가 풀렸는지는 확인하지 못했습니다.", en="Could not tell whether the queue cleared."
)


class KillNotAllowed(DosaError):
    ko = "{server}에서는 세션을 종료할 수 없습니다. dosa.yaml에 allow_kill이 없습니다."
    en = "Dosa may not end sessions on {server}: its entry in dosa.yaml has no allow_kill."


class NoSuchSession(DosaError):
    ko = "{server}에 세션 {id} 없음: 이미 끝났거나 Dosa의 계정으로는 보이지 않습니다. 아무것도 하지 않았습니다."
    en = "{server} has no session {id}: it has ended, or Dosa's account cannot see it. Nothing was done."


class NotAClient(DosaError):
    ko = "세션 {id}: 애플리케이션이 아니라 {role}의 세션이라 종료하지 않습니다."
    en = "Session {id} belongs to {role} and not to an application, so Dosa does not end it."


class NothingToCancel(DosaError):
    ko = "세션 {id}: 실행 중인 쿼리가 없습니다. 락을 풀려면 세션을 종료해야 합니다."
    en = "Session {id} is running no statement. To free its locks, end the session."


class MovedOn(DosaError):
    ko = "세션 {id}: 승인한 그 작업을 하고 있다고 더는 확인할 수 없어 그대로 두었습니다. 다시 진단해 보세요."
    en = "Session {id} is no longer seen doing the work that was approved, so it was left alone. Diagnose again."


class MayNotSignal(DosaError):
    ko = "Dosa의 계정에 이 세션을 종료할 권한이 없습니다 ({reason}). 필요한 권한: {grant}"
    en = "Dosa's account may not end this session ({reason}). It needs {grant}."


class Target(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    server: str
    session: Identity
    only_cancel: bool
    client: str
    waiters: list[str]


def end_session_write(fleet: Fleet, diagnostician: Diagnostician) -> Write[Target]:
    ending = _Ending(fleet, diagnostician)
    return Write(Target, ending.end_session, ending.apply, ending.verify)


@dataclass(frozen=True, slots=True)
class _Ending:
    fleet: Fleet
    diagnostician: Diagnostician

    async def end_session(
        self, call: Call, server: str, session: PositiveInt, only_cancel: bool = False
    ) -> Proposal[Target]:
        """End one session by its id, when asked to. only_cancel stops its running statement instead."""
        database = self._database(call, server)
        # The identity comes first: what the card then shows is never older than what is checked.
        identity = await identify(database, session)
        activity = await self._activity(database)
        found = _client(database, activity, session)
        if identity is None:
            raise NoSuchSession(server=database.server.name, id=session)
        if only_cancel and not identity.statement:
            raise NothingToCancel(id=session)
        waiters = _behind(activity, found.id)
        nobody = _WAITERS_UNSEEN if _LOCK_VIEWS & activity.blind.keys() else _NO_WAITERS
        ends = _CLOSES if found.transaction_seconds is None else _ROLLS_BACK
        commands = activity.commands
        lines = [
            _WHO.fill(client=found.client, doing=found.doing),
            *found.statement_lines,
            _WAITERS.fill(count=len(waiters), ids=_some(waiters)) if waiters else nobody,
            _FAILS if only_cancel else ends,
            *([_ROWS.fill(count=found.rows_written)] if found.rows_written and not only_cancel else []),
            _SENDS.fill(command=commands.cancel(found) if only_cancel else commands.end(found)),
        ]
        name = database.server.name
        target = Target(
            server=name, session=identity, only_cancel=only_cancel, client=found.client, waiters=waiters
        )
        return Proposal(
            (_CANCEL if only_cancel else _END).fill(server=name, id=session), lines, [name], target
        )

    async def apply(self, call: Call, target: Target, write_id: str) -> Outcome:
        database, seen = self._database(call, target.server), target.session
        activity = await self._activity(database)
        waiters = _behind(activity, _client(database, activity, seen.id).id)
        try:
            is_signalled = await signal(database, seen, target.only_cancel, activity.commands.is_rds)
        except (failures.Denied, failures.Rejected) as refusal:
            if isinstance(refusal, failures.Denied) or refusal.values["code"] == _NOT_OWNER:
                grant = _grant(activity, target.only_cancel)
                raise MayNotSignal(reason=refusal.values["reason"], grant=grant) from None
            raise
        except failures.DatabaseFailure as failure:
            raise Unconfirmed(why=failure.words) from None
        if not is_signalled:
            raise MovedOn(id=seen.id)
        return await self._done(database, target, waiters)

    async def verify(self, call: Call, target: Target, write_id: str) -> Outcome | None:
        """A signal leaves no mark, so a session that is gone counts as ended."""
        database, seen = self._database(call, target.server), target.session
        now = await identify(database, seen.id)
        if seen.is_same_session(now) and (not target.only_cancel or seen.runs_same_statement(now)):
            return None
        return await self._done(database, target, target.waiters)

    def _database(self, call: Call, nickname: str) -> Database:
        database = self.fleet.database(nickname)
        if database.server.name in call.hidden_servers:
            raise UnknownServer(name=nickname[:80], hint="")
        if not database.server.allow_kill:
            raise KillNotAllowed(server=database.server.name)
        return database

    async def _activity(self, database: Database) -> Activity:
        return await self.diagnostician.activity(Prober.starting_now(database))

    async def _done(self, database: Database, target: Target, waiters: list[str]) -> Outcome:
        queue = await self._queue_afterwards(database, target, waiters)
        words = _CANCELLED if target.only_cancel else _ENDED
        summary = words.fill(server=target.server, id=target.session.id, client=target.client, queue=queue)
        return Outcome(state="done", summary=summary)

    async def _queue_afterwards(self, database: Database, target: Target, waiters: list[str]) -> Words:
        session_id = str(target.session.id)
        for pause in _PAUSES_SECONDS:
            await asyncio.sleep(pause)
            try:
                activity = await self._activity(database)
            except failures.DatabaseFailure:
                return _QUEUE_UNSEEN
            left = [each for each in waiters if each in activity.waits]
            lingers = session_id in activity.sessions and not target.only_cancel
            if not left and not lingers:
                break
        if left:
            heads = [
                head
                for head, queue in queues_by_root(activity.waits).items()
                if any(each.wait.session in left for each in queue)
            ]
            queue = _STILL_WAITING.fill(left=len(left), count=len(waiters), ids=_some(heads) or "?")
        elif _LOCK_VIEWS & activity.blind.keys():
            queue = _QUEUE_UNSEEN
        else:
            queue = _CLEARED.fill(count=len(waiters)) if waiters else _NOBODY_WAITED
        return _LINGERS.fill(queue=queue, id=session_id) if lingers else queue


def _client(database: Database, activity: Activity, session_id: int) -> Session:
    if "sessions" in activity.blind:
        raise activity.blind["sessions"].failure
    session = activity.sessions.get(str(session_id))
    if session is None:
        raise NoSuchSession(server=database.server.name, id=session_id)
    url = database.server.url
    assert url is not None
    own_name = url.options.get("application_name", APPLICATION_NAME)
    if session.role == "dosa" or (session.user, session.application) == (url.user, own_name):
        raise NotAClient(id=session_id, role="Dosa")
    if not session.is_client or session.user in _PROVIDERS_ACCOUNTS:
        raise NotAClient(id=session_id, role=session.user if session.is_client else session.role)
    return session


def _behind(activity: Activity, session_id: str) -> list[str]:
    # It may itself be waiting, in the middle of a chain.
    waits = {waiter: wait for waiter, wait in activity.waits.items() if waiter != session_id}
    return [each.wait.session for each in queues_by_root(waits).get(session_id, [])]


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:_NAMED]) + ", …" * (len(ids) > _NAMED)


def _grant(activity: Activity, only_cancel: bool) -> Words:
    if activity.release.flavor == "postgresql":
        return Words(
            ko="pg_signal_backend (슈퍼유저의 세션에는 통하지 않음)",
            en="pg_signal_backend, which does not reach a superuser's sessions",
        )
    if activity.commands.is_rds:
        return Words.same(f"EXECUTE ON PROCEDURE mysql.rds_kill{'_query' * only_cancel}")
    return Words.same("CONNECTION ADMIN" if activity.release.flavor == "mariadb" else "CONNECTION_ADMIN")
