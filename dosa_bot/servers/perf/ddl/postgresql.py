"""Reviews a PostgreSQL migration, statement by statement."""

import asyncio
import re

from dosa_bot.language import Words
from dosa_bot.servers.perf import postgresql_parser as parser
from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.ddl import changes
from dosa_bot.servers.perf.ddl import postgresql_locks as locks
from dosa_bot.servers.perf.ddl.changes import Blocks, Change, Hold, Target, Work
from dosa_bot.servers.perf.ddl.postgresql_alter import alter_table
from dosa_bot.servers.perf.ddl.postgresql_facts import Facts, Relation, fetch_facts, name_of, walk
from dosa_bot.servers.perf.ddl.postgresql_review import Review, UnknownRelation, enum_name
from dosa_bot.servers.perf.ddl.postgresql_transaction import Transaction
from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.postgresql_parser import Node, kind_of, names, unwrap

_SET_TIMEOUT = "SET lock_timeout = '2s'"
_LOCKS_NO_TABLE = (
    "AlterEnumStmt CompositeTypeStmt CreateDomainStmt CreateSeqStmt CreateSchemaStmt "
    "CreateFunctionStmt CreateRoleStmt GrantStmt GrantRoleStmt AlterDefaultPrivilegesStmt CommentStmt"
)
_CONCURRENTLY = Words(
    ko="CONCURRENTLY로 실행하세요. 트랜잭션 밖에서 해야 하고, 실패하면 INVALID 인덱스가 남습니다.",
    en="Do it CONCURRENTLY, outside a transaction. If that fails, it leaves an invalid index to drop.",
)
_EACH_PARTITION = Words(
    ko="파티션마다 CONCURRENTLY로 먼저 만들면, 이 문장은 그 인덱스들을 붙이기만 합니다.",
    en="Build it CONCURRENTLY on each partition first. This statement then only adopts those.",
)
_REFRESH = Words(
    ko="유니크 인덱스가 있으면 CONCURRENTLY로 읽기를 막지 않고 갱신할 수 있습니다.",
    en="With a unique index on it, CONCURRENTLY refreshes it without blocking reads.",
)
_REPACK = Words(
    ko="pg_repack은 읽기와 쓰기를 막지 않고 같은 일을 합니다.", en="pg_repack does the same without blocking."
)
_NOT_PARTITIONED = Words(
    ko="파티션 테이블에는 CONCURRENTLY를 쓸 수 없습니다.",
    en="CONCURRENTLY does not work on a partitioned table.",
)


async def review_migration(database: Database, sql: str) -> list[Change]:
    statements = await asyncio.to_thread(_parse, sql)
    facts = await fetch_facts(database, statements)
    return await asyncio.to_thread(_Migration(facts).review, statements)


def _parse(sql: str) -> list[Node]:
    try:
        statements = parser.parse(sql)
    except parser.SqlSyntaxError as error:
        raise refusals.Unreadable(problem=str(error)[:200]) from None
    except parser.TooDeep:
        raise refusals.TooLong(limit="about 40 levels") from None
    changes.check_count(len(statements))
    return statements


class _Migration:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._has_lock_timeout = False
        self._is_timeout_local = False
        self._transaction = Transaction()

    def review(self, statements: list[Node]) -> list[Change]:
        return [self._statement(node) for node in statements if not self._steers_session(node)]

    def _steers_session(self, node: Node) -> bool:
        if kind_of(node) == "TransactionStmt":
            kind = enum_name(node, "kind").removeprefix("TRANS_STMT_")
            if kind in ("BEGIN", "START"):
                self._transaction.begin()
            elif kind in ("COMMIT", "ROLLBACK"):
                self._transaction.end()
                self._has_lock_timeout &= not self._is_timeout_local
            return True
        if kind_of(node) == "ConstraintsSetStmt":
            return True
        if kind_of(node) != "VariableSetStmt" or node.name == "search_path":
            return False
        if node.name == "lock_timeout":
            given = [each.a_const.sval.sval or str(each.a_const.ival.ival) for each in node.args]
            self._has_lock_timeout = any(re.search("[1-9]", each) for each in given)
            self._is_timeout_local = node.is_local
        return True

    def _statement(self, node: Node) -> Change:
        change = Change(parser.deparse(node), has_lock_timeout=self._has_lock_timeout)
        review = Review(self._facts, node, change)
        try:
            _judge(review)
        except UnknownRelation as unknown:
            change.unknowns.append(unknown.words)
        steps = review.safer_form() or ([change.sql] if change.blocks and not self._has_lock_timeout else [])
        if steps:
            change.command = ";\n".join(_with_timeouts(steps)) + ";"
            change.is_made_concurrent = _SET_TIMEOUT not in change.command
        self._transaction.include(review)
        return change


def _with_timeouts(steps: list[str]) -> list[str]:
    """A concurrent build waits without blocking anyone, and a time-out would only leave it invalid."""
    guarded, is_set = [], False
    for step in steps:
        is_concurrent = bool(
            re.match(r"(CREATE( UNIQUE)? INDEX|DROP INDEX|REINDEX.*) \(?CONCURRENTLY", step, re.IGNORECASE)
        )
        if is_set == is_concurrent:
            guarded.append("RESET lock_timeout" if is_set else _SET_TIMEOUT)
            is_set = not is_set
        guarded.append(step)
    return guarded


def _judge(review: Review) -> None:
    node, change = review.node, review.change
    match kind := kind_of(node):
        case "AlterTableStmt":
            alter_table(review)
        case "IndexStmt":
            _create_index(review)
        case "CreateStmt":
            _create_table(review)
        case "DropStmt":
            _drop(review)
        case "RenameStmt" if node.HasField("relation"):
            _rename(review)
        case "ReindexStmt" if node.HasField("relation"):
            _reindex(review)
        case "TruncateStmt":
            for table in [review.find(name_of(each.range_var)) for each in node.relations]:
                review.lock(table, locks.ACCESS_EXCLUSIVE)
                change.cautions.append(changes.LOSES_DATA.fill(name=table.target.name))
            _note_cascade(review)
        case "VacuumStmt" if node.rels:
            is_full = any(each.def_elem.defname == "full" for each in node.options)
            review.is_concurrent = node.is_vacuumcmd
            for each in node.rels:
                table = review.find(name_of(each.vacuum_relation.relation))
                review.lock(table, locks.ACCESS_EXCLUSIVE if is_full else locks.SHARE_UPDATE_EXCLUSIVE)
            change.needs(Work.REWRITE if is_full else Work.SCAN)
            change.safer += [_REPACK] * is_full
        case "ClusterStmt" if node.HasField("relation"):
            review.lock(review.find(name_of(node.relation)), locks.ACCESS_EXCLUSIVE)
            change.needs(Work.REWRITE)
            change.safer.append(_REPACK)
        case "RefreshMatViewStmt":
            review.lock(
                review.find(name_of(node.relation)),
                locks.EXCLUSIVE if node.concurrent else locks.ACCESS_EXCLUSIVE,
            )
            change.needs(Work.SCAN if node.concurrent else Work.REWRITE)
            change.safer += [] if node.concurrent else [_REFRESH]
        case "CreateTrigStmt":
            review.lock(review.find(name_of(node.relation)), locks.SHARE_ROW_EXCLUSIVE)
        case "CreatePolicyStmt" | "AlterPolicyStmt":
            review.lock(review.find(name_of(node.table)), locks.ACCESS_EXCLUSIVE)
        case "LockStmt":
            for each in node.relations:
                review.lock(review.find(name_of(each.range_var)), locks.MODES[node.mode - 1])
        case "CreateEnumStmt":
            name = names(node.type_name)[-1]  # It stands in for the oid that the type has yet to get.
            plain = {"base": "", "alike": "", "is_constrained": "f"}
            review.facts.types.setdefault(name, {"oid": name, "typarray": f"{name}[]", **plain})
        case "ViewStmt":
            if node.replace and (view := review.facts.relations.get(name_of(node.view))):
                review.lock(view, locks.ACCESS_EXCLUSIVE)
        case "SelectStmt" | "InsertStmt" | "UpdateStmt" | "DeleteStmt" | "MergeStmt":
            change.unknowns.append(changes.NOT_DDL)
        case _ if kind not in _LOCKS_NO_TABLE.split():
            review.does_not_know(" ".join(change.sql.split()[:2]) if kind != "DoStmt" else "DO")


def _create_index(review: Review) -> None:
    node, change = review.node, review.change
    table = review.find(name_of(node.relation))
    if node.if_not_exists and node.idxname in table.indexes:
        review.lock(table, locks.SHARE_UPDATE_EXCLUSIVE if node.concurrent else locks.SHARE)
        return
    keys = [each.index_elem.name for each in node.index_params]
    is_plain = all(keys) and node.access_method == "btree" and not node.HasField("where_clause")
    if is_plain and not (node.unique or node.index_including_params):
        twins = (name for name, columns in table.indexes.items() if columns[: len(keys)] == keys)
        change.cautions += [changes.DUPLICATE_INDEX.fill(index=name) for name in twins][:1]
    if is_plain:
        table.indexes[node.idxname] = keys
    review.facts.relations[node.relation.schemaname or None, node.idxname] = table
    _build_index(review, table, node.concurrent)
    if table.kind == "p":
        change.failure = _NOT_PARTITIONED if node.concurrent else None
        change.work = Work.INDEX if node.relation.inh else Work.CATALOGUE  # ON ONLY builds nothing.
        change.safer += [_EACH_PARTITION] * node.relation.inh
    elif not node.concurrent:
        node.concurrent = True
        review.suggest(_CONCURRENTLY)


def _build_index(review: Review, table: Relation, is_concurrent: bool) -> None:
    review.is_concurrent = review.change.awaits_snapshots = is_concurrent
    review.change.needs(Work.INDEX)
    # Concurrently it blocks no writer, but waits for those that are under way.
    mode, waits_like = (
        (locks.SHARE_UPDATE_EXCLUSIVE, locks.SHARE_ROW_EXCLUSIVE) if is_concurrent else (locks.SHARE, "")
    )
    review.lock(table, mode, waits_like)


def _reindex(review: Review) -> None:
    node = review.node
    is_concurrent = any(each.def_elem.defname == "concurrently" for each in node.params)
    _build_index(review, review.find(name_of(node.relation)), is_concurrent)
    [hold] = review.change.holds
    # It locks the index itself exclusively, and planning any query on the table opens every index.
    blocks = hold.blocks if is_concurrent else Blocks.EVERYTHING
    review.change.holds = [Hold(hold.target, hold.lock, blocks, locks.ACCESS_EXCLUSIVE)]
    if not is_concurrent:
        node.params.extend(parser.parse("REINDEX (CONCURRENTLY) TABLE t")[0].params)
        review.suggest(_CONCURRENTLY)


def _create_table(review: Review) -> None:
    node, name = review.node, name_of(review.node.relation)
    if name not in review.facts.relations or not (node.if_not_exists or name[0]):
        review.facts.relations[name] = Relation(
            Target("", name[1], 0, 0), "p" if node.HasField("partspec") else "r"
        )
    for parent in [review.find(name_of(each.range_var)) for each in node.inh_relations]:
        review.lock(
            parent, locks.ACCESS_EXCLUSIVE if node.HasField("partbound") else locks.SHARE_UPDATE_EXCLUSIVE
        )
        if default := review.facts.by_oid.get(parent.default_partition):
            review.lock(default, locks.ACCESS_EXCLUSIVE)
            review.change.holds.reverse()  # It is the default partition that is read.
            review.change.needs(Work.SCAN)
    for each in walk(node):
        if kind_of(each) == "Constraint" and each.HasField("pktable"):
            review.lock(review.find(name_of(each.pktable)), locks.SHARE_ROW_EXCLUSIVE)


def _drop(review: Review) -> None:
    node, change = review.node, review.change
    what = enum_name(node, "remove_type").removeprefix("OBJECT_")
    if what not in ("TABLE", "INDEX", "VIEW", "MATVIEW", "TRIGGER", "POLICY"):
        review.does_not_know(f"DROP {what}")
        return
    for listed in map(unwrap, node.objects):
        *schema, name = names(listed.items)[: -1 if what in ("TRIGGER", "POLICY") else None]
        try:
            table = review.find((schema[-1] if schema else None, name))
        except UnknownRelation as unknown:  # The others in its list are still dropped.
            change.unknowns.append(unknown.words)
            continue
        review.is_concurrent = node.concurrent
        review.lock(
            table,
            locks.SHARE_UPDATE_EXCLUSIVE if node.concurrent else locks.ACCESS_EXCLUSIVE,
            locks.ACCESS_EXCLUSIVE,
        )
        if what == "TABLE":
            change.cautions.append(changes.LOSES_DATA.fill(name=name))
            for constraint in table.constraints.values():
                review.lock_oid(constraint.references, locks.ACCESS_EXCLUSIVE)
            review.lock_oid(table.parent, locks.ACCESS_EXCLUSIVE)
        elif what == "INDEX":
            table.indexes.pop(name, None)
            change.cautions.append(changes.LOSES_INDEX.fill(index=name))
            if not node.concurrent and len(node.objects) == 1 and table.kind != "p":
                node.concurrent = enum_name(node, "behavior") != "DROP_CASCADE"
                review.suggest(_CONCURRENTLY)
    _note_cascade(review)


def _note_cascade(review: Review) -> None:
    if enum_name(review.node, "behavior") == "DROP_CASCADE":
        review.does_not_know("CASCADE")


def _rename(review: Review) -> None:
    node, name = review.node, name_of(review.node.relation)
    table, what = review.find(name), enum_name(node, "rename_type").removeprefix("OBJECT_")
    if what != "INDEX":  # That locks the index alone, and lightly.
        review.lock(table, locks.ACCESS_EXCLUSIVE)
    if what == "COLUMN" and node.subname in table.columns:
        table.columns[node.newname] = table.columns.pop(node.subname)
    elif what == "COLUMN" and table.target.key:
        review.change.failure = changes.NO_COLUMN.fill(column=node.subname)
    elif not node.subname:
        review.facts.relations[name[0], node.newname] = review.facts.relations.pop(name)
    if what in ("COLUMN", "TABLE", "VIEW"):
        review.change.cautions.append(changes.BREAKS_CLIENTS.fill(name=node.subname or name[1]))
