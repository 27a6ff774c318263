"""The locks that a migration's earlier statements keep until their transaction ends."""

from dosa_bot.language import Words
from dosa_bot.servers.perf.ddl.changes import Hold, Target
from dosa_bot.servers.perf.ddl.postgresql_facts import name_of, walk
from dosa_bot.servers.perf.ddl.postgresql_review import Review
from dosa_bot.servers.perf.postgresql_parser import kind_of

_ON_ROWS = ("SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt", "CreateTableAsStmt")
_NOT_IN_TRANSACTION = Words(
    ko="트랜잭션 안에서는 실행할 수 없습니다.", en="It cannot run inside a transaction."
)
_STILL_HELD = Words(
    ko="같은 트랜잭션의 앞 문장이 잡은 {table}의 {lock} 락이 이 작업 내내 유지됩니다. "
    "그 사이에 COMMIT하세요.",
    en="An earlier statement's {lock} lock on {table} stays held all through this one. COMMIT between them.",
)
_IF_WRAPPED = Words(
    ko="Rails, Django, Flyway, Prisma처럼 파일 전체를 한 트랜잭션으로 실행하면, 앞 문장이 잡은 {table}의 "
    "{lock} 락이 이 작업 내내 유지됩니다. 별도의 마이그레이션으로 나누세요.",
    en="If the file runs as one transaction, as in Rails, Django, Flyway and Prisma, an earlier statement's "
    "{lock} lock on {table} stays held all through this one. Give it a migration of its own.",
)


class Transaction:
    """Outside BEGIN, it follows what would be held if a migration tool wrapped the statements in one."""

    def __init__(self) -> None:
        self._is_open = False
        self._held: list[Hold] = []

    def begin(self) -> None:
        self._is_open, self._held = True, self._held if self._is_open else []

    def end(self) -> None:
        self._is_open, self._held = False, []

    def include(self, review: Review) -> None:
        change = review.change
        if review.is_concurrent:
            if not self._is_open:  # Then no tool can have wrapped the file.
                self._held = []
                return
            change.failure = _NOT_IN_TRANSACTION
        own, read = change.blocks, _rows_read(review)
        is_open_ended = bool(read) or kind_of(review.node) in ("DoStmt", "CallStmt")
        for hold in self._held if change.work or is_open_ended else ():
            names = {"table": hold.target.name, "lock": hold.lock}
            if self._is_open:
                review.lock_oid(hold.target.key, hold.lock)
                change.is_open_ended = is_open_ended
                change.safer[:0] = [_STILL_HELD.fill(**names)] * (hold.blocks > own)
            elif hold.blocks > own:
                change.if_wrapped = _IF_WRAPPED.fill(**names)
        change.also_reads += read
        self._held += [
            hold for hold in change.holds if hold.blocks and hold.target.key and hold not in self._held
        ]


def _rows_read(review: Review) -> list[Target]:
    node, known = review.node, review.facts.relations
    if kind_of(node) not in _ON_ROWS:
        return []
    source = node.select_stmt if kind_of(node) == "InsertStmt" else node
    named = dict.fromkeys(name_of(each) for each in walk(source) if kind_of(each) == "RangeVar")
    return [known[name].target for name in named if name in known and known[name].target.key]
