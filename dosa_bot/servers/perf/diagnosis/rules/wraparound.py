"""wraparound_risk."""

from collections.abc import Iterator

from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.causes import ADDS_IO, Cause, others
from dosa_bot.servers.perf.diagnosis.rules.holders import oldest_holder
from dosa_bot.servers.perf.diagnosis.rules.transactions import ages_of
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot

_WRAPAROUND_LIMIT = 2_100_000_000
_WRAPAROUND = Words(
    ko="{database}의 {what} 나이가 한도의 {percent:.0f}%입니다. 한도에 닿으면 서버가 쓰기를 거부합니다.",
    en="The {what} age of {database} is at {percent:.0f}% of the limit, where the server refuses writes.",
)
_TRANSACTION_ID = Words(ko="트랜잭션 ID", en="transaction id")
_AGES = Words(
    ko="트랜잭션 ID 나이 {xid:,}, multixact 나이 {multi:,}",
    en="Transaction id age {xid:,}; multixact age {multi:,}",
)
_FREEZE = Words(ko="가장 오래된 테이블부터 vacuum하세요.", en="Vacuum its tables, oldest first.")
_RELEASE_FIRST = Words(
    ko="{label} 때문에 동결(freeze)이 막혀 있습니다. 이것부터 정리한 뒤 가장 오래된 테이블부터 vacuum하세요.",
    en="Freezing is held back by {label}. Deal with that first, then vacuum the tables, oldest first.",
)


def wraparound_causes(snapshot: Snapshot) -> Iterator[Cause]:
    if not snapshot.catalogue.wraparound:
        return
    # Databases age together. Of those alike, the one whose tables can be named is of most use.
    oldest = max(max(each.transaction_age, each.multixact_age) for each in snapshot.catalogue.wraparound)
    alike = [
        each
        for each in snapshot.catalogue.wraparound
        if max(each.transaction_age, each.multixact_age) >= oldest * 0.9
    ]
    worst = max(alike, key=lambda each: (bool(each.table), each.transaction_age))
    age = max(worst.transaction_age, worst.multixact_age)
    holder = oldest_holder(snapshot, is_server_wide=True)
    holder = holder if holder and holder.age[0] >= snapshot.limits.wraparound_age / 2 else None
    what = "multixact" if worst.multixact_age > worst.transaction_age else _TRANSACTION_ID
    rest = [each.database for each in snapshot.catalogue.wraparound if each is not worst]
    yield Cause(
        kind="wraparound_risk",
        severity="critical",
        culprit=f"{worst.database}: {worst.table}" if worst.table else worst.database,
        summary=_WRAPAROUND.fill(database=worst.database, what=what, percent=age * 100 / _WRAPAROUND_LIMIT),
        evidence=[
            _AGES.fill(xid=worst.transaction_age, multi=worst.multixact_age),
            *(holder.evidence if holder else []),
            *others(rest),
        ],
        next_step=_RELEASE_FIRST.fill(label=holder.label) if holder else _FREEZE,
        # At this age a plain VACUUM freezes what it must, and FREEZE would only take longer.
        command=holder.command if holder else f"VACUUM {worst.table};" if worst.table else None,
        risk=holder.risk if holder else ADDS_IO,
        explains=ages_of([holder.name] if holder else []),
    )
