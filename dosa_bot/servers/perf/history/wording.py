"""The words of `history`. It speaks of a trouble as over, and of what keeps it from coming back."""

from dosa_bot.language import Words

# `who` is a session with its client, or else the culprit.
_HAPPENED = {
    "lock_chain": Words(
        ko="락을 잡고 다른 세션을 막았습니다: {who}.", en="{who} held a lock that others queued for."
    ),
    "ddl_lock_queue": Words(
        ko="DDL을 막아 그 뒤의 세션까지 기다리게 했습니다: {who}.",
        en="{who} held up DDL, and whatever came after it.",
    ),
    "hot_row": Words(
        ko="{who}의 같은 행에 세션이 몰렸습니다.", en="sessions took turns on the same rows of {who}."
    ),
    "long_transaction": Words(
        ko="트랜잭션을 오래 열어 두었습니다: {who}.", en="{who} kept a transaction open."
    ),
    "runaway_query": Words(ko="SQL 하나를 오래 실행했습니다: {who}.", en="{who} kept running one statement."),
    "connection_saturation": Words(
        ko="커넥션이 한도에 닿았거나 가까웠습니다. 가장 많이 쓴 쪽: {who}.",
        en="connections were at or near their limit, and {who} held most.",
    ),
    "recent_restart": Words(ko="서버가 재시작되었습니다.", en="the server restarted."),
    "new_statement": Words(
        ko="직전에는 없던 SQL이 부하를 더했습니다.", en="a statement not seen just before added load."
    ),
    "more_calls": Words(
        ko="한 SQL의 호출이 늘어 부하를 더했습니다.", en="more calls of one statement added load."
    ),
    "slower_calls": Words(
        ko="한 SQL이 느려져 부하를 더했습니다.", en="one statement got slower and added load."
    ),
}
_DIAGNOSED = Words(ko="진단에서 {kind} 문제가 나왔습니다: {who}.", en="a diagnosis found {kind}: {who}.")

_WHY_OPEN = Words(
    ko="그 클라이언트의 담당자와 트랜잭션이 왜 열려 있었는지 확인하세요. "
    "세션 번호는 재사용되므로 이 번호로 종료하지 마세요.",
    en="Ask the client's owner why the transaction stayed open. Do not end a session by this id: ids are reused.",
)
_AFTERWARDS = {
    "lock_chain": _WHY_OPEN,
    "ddl_lock_queue": _WHY_OPEN,
    "long_transaction": _WHY_OPEN,
    "hot_row": Words(
        ko="그 행의 갱신을 트랜잭션 끝으로 옮기거나, 모아서 하거나, 여러 행으로 나누세요.",
        en="Update that row last in the transaction, batch the updates, or split the row.",
    ),
    "runaway_query": Words(
        ko="누가 왜 실행했는지와 실행 계획을 확인하세요. 세션 번호는 재사용되므로 이 번호로 취소하지 마세요.",
        en="Find who ran it, and look at its plan. Do not cancel by this id: ids are reused.",
    ),
    "connection_saturation": Words(
        ko="그 클라이언트의 풀 크기와 그 시각의 배포를 확인하세요.",
        en="Check that client's pool size, and any deploy at that time.",
    ),
    "recent_restart": Words(
        ko="계획된 것이 아니면 그 시각의 서버 로그를 확인하세요.",
        en="Unless it was planned, read the server's log for that time.",
    ),
    "new_statement": Words(
        ko="그 시각에 시작된 배치나 배포를 찾고, 실행 계획을 확인하세요.",
        en="Look for a job or a deploy that began then, and at the statement's plan.",
    ),
    "more_calls": Words(
        ko="호출한 쪽에서 트래픽 증가, 재시도, 캐시 미스를 확인하세요.",
        en="Look in its caller for more traffic, retries or a cache that missed.",
    ),
    "slower_calls": Words(
        ko="실행 계획과, 그 무렵 바뀐 인덱스나 통계를 확인하세요.",
        en="Look at its plan, and for an index or statistics that changed about then.",
    ),
}
_ASK_ABOUT_NOW = Words(
    ko="지금도 그런지 이 서버의 현재 상태를 물어보세요.",
    en="Ask about this server as it is now, to see if that lasts.",
)

CHANGES = {
    "new_statement": Words(ko="새 SQL", en="new"),
    "more_calls": Words(ko="호출 증가", en="more calls"),
    "slower_calls": Words(ko="느려짐", en="slower"),
}
SESSION = Words(ko="세션 {id}({client})", en="session {id} ({client})")
UNKNOWN = Words(ko="보이지 않는 세션", en="someone whom Dosa could not see")
AS_RECORDED = Words(ko="{at}의 기록: {fact}", en="As recorded at {at}: {fact}")
SEEN_DURING = Words(
    ko="처음 {first}, 마지막 {last}에 보였습니다.", en="First seen {first}, last seen {last}."
)
RATES = Words(
    ko="초당 호출 {calls}, 호출당 {time}. 평균 활성 세션 {added}개만큼 늘었습니다.",
    en="Calls a second: {calls}. Time a call: {time}. It added {added} average active sessions.",
)
TIMELINE = Words(ko="{server} 타임라인 ({zone})", en="Timeline of {server} ({zone})")
TIMELINE_COLUMNS = Words(ko="시각,일어난 일", en="when,what happened")
SURGE = Words(
    ko="평균 활성 세션이 {load}개로 늘었습니다. 가장 많은 대기: {wait}.",
    en="average active sessions rose to {load}, most of them in {wait}.",
)
NO_SAMPLE = Words(ko="기록이 없습니다.", en="nothing was recorded.")
LEFT_OUT = Words(ko="덜 중요한 {count}건은 뺐습니다.", en="{count} lesser ones are left out.")
CHANGED = Words(ko="{during}에 달라진 SQL (비교: {before})", en="What changed in {during}, against {before}")
CHANGE_COLUMNS = Words(ko="변화,초당 호출,호출당 시간,SQL", en="change,calls/s,time a call,statement")
BUSIEST = Words(ko="{during}의 활성 세션", en="Active sessions in {during}")
BUSIEST_COLUMNS = Words(ko="평균,대기,클라이언트,SQL", en="average,wait,client,statement")
CHART = Words(ko="{server} 대기별 부하", en="{server} load by wait")
SESSIONS = Words(ko="세션", en="sessions")
OTHER = Words(ko="기타", en="other")
THE_TIME = Words(ko="{spans}의 데이터베이스 상태", en="the database's state in {spans}")
PART = Words(ko="{spans}의 {what}", en="{what} in {spans}")
UNSAMPLED = Words(ko="그 시간에는 기록된 샘플이 없습니다.", en="The recorder has no sample from that time.")
UNSAMPLED_FIX = Words(
    ko="기록은 `dosa serve`가 떠 있는 동안 쌓이고 {days:g}일간 보관됩니다. "
    "재시작 뒤나 다른 프로세스에서 보려면 REDIS_URL이 필요합니다.",
    en="It records while `dosa serve` runs and keeps {days:g} days. Across restarts and processes, that takes REDIS_URL.",
)
UNRECORDED = Words(
    ko="{span}: 기록이 없어 그때의 상태를 알 수 없습니다.",
    en="{span}: there is no record, so its state then is unknown.",
)
SEEN = Words(
    ko="{span}의 기록(샘플 {samples:,}개): 활성 세션 평균 {load}개{before}, "
    "최고 {peak}개({at}), 커넥션 최대 {connections:,}개.",
    en="Recorded in {span} (samples: {samples:,}): active sessions averaged {load}{before} and peaked at {peak} "
    "({at}), with up to {connections:,} connections.",
)
BEFORE = Words(ko="(직전 {load}개)", en=" ({load} just before)")
PARTLY = Words(
    ko="기록에 빈 곳이 있어, 보지 못한 문제가 있었을 수 있습니다.",
    en="The record has gaps, so there may have been trouble that it did not see.",
)
NO_TROUBLE = Words(
    ko="샘플에 락 대기열, 오래 걸린 세션, 커넥션 부족은 없었습니다.",
    en="No sample showed a lock queue, a long session or a lack of connections.",
)
NO_CHANGE = Words(
    ko="직전과 크게 달라진 SQL은 없었습니다.", en="No statement changed much against the time before."
)
NOT_COMPARED = Words(
    ko="SQL별 통계의 기록이 모자라 직전과 비교하지 못했습니다.",
    en="Too little of the statement statistics was recorded to compare with the time before.",
)


def happened(kind: str, who: Words) -> Words:
    return _HAPPENED.get(kind, _DIAGNOSED).fill(kind=kind, who=who)


def afterwards(kind: str) -> Words:
    return _AFTERWARDS.get(kind, _ASK_ABOUT_NOW)
