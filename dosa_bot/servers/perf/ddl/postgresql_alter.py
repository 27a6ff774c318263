"""ALTER TABLE on PostgreSQL: each action's lock, and its constraints and partitions."""

import itertools
from dataclasses import replace

from dosa_bot.language import Words
from dosa_bot.servers.perf.ddl import changes
from dosa_bot.servers.perf.ddl import postgresql_columns as columns
from dosa_bot.servers.perf.ddl.changes import Work
from dosa_bot.servers.perf.ddl.postgresql_facts import Column, Constraint, Relation, name_of
from dosa_bot.servers.perf.ddl.postgresql_locks import (
    ACCESS_EXCLUSIVE,
    ROW_SHARE,
    SHARE_ROW_EXCLUSIVE,
    SHARE_UPDATE_EXCLUSIVE,
)
from dosa_bot.servers.perf.ddl.postgresql_review import Review, enum_name, made_up_name, quoted
from dosa_bot.servers.perf.postgresql_parser import Node, names, unwrap

_LIGHTER_LOCKS = {
    SHARE_UPDATE_EXCLUSIVE: "SetStatistics SetOptions ResetOptions ClusterOn DropCluster ValidateConstraint "
    "SetRelOptions ResetRelOptions AttachPartition DetachPartitionFinalize DetachPartition",
    SHARE_ROW_EXCLUSIVE: "EnableTrig EnableAlwaysTrig EnableReplicaTrig EnableTrigAll EnableTrigUser "
    "DisableTrig DisableTrigAll DisableTrigUser AddConstraint",
}
_CATALOGUE_ONLY = (
    "SetStatistics SetOptions ResetOptions ClusterOn DropCluster ColumnDefault SetStorage SetCompression "
    "DropExpression ChangeOwner ReplicaIdentity EnableRowSecurity DisableRowSecurity ForceRowSecurity "
    "NoForceRowSecurity AddIdentity SetIdentity DropIdentity AlterConstraint DetachPartitionFinalize"
)
_OF_A_COLUMN = ("DropColumn", "AlterColumnType", "SetNotNull", "DropNotNull", "ColumnDefault")

_VALIDATE_LATER = Words(
    ko="NOT VALID로 추가한 뒤, 쓰기를 막지 않는 VALIDATE를 별도 트랜잭션에서 실행하세요.",
    en="Add it NOT VALID, then VALIDATE it in a transaction of its own, which blocks no writes.",
)
_INDEX_FIRST = Words(
    ko="인덱스를 CONCURRENTLY로 먼저 만들고 USING INDEX로 제약 조건을 붙이세요.",
    en="Build the index CONCURRENTLY first, then add the constraint USING INDEX.",
)
_CHECK_BOUNDS = Words(
    ko="붙일 테이블에 파티션 범위와 같은 유효한 CHECK와 부모의 인덱스가 미리 있으면 읽지 않고 끝납니다.",
    en="It reads nothing if the table already has the parent's indexes and a valid CHECK that matches "
    "its bounds.",
)
_DETACH_CONCURRENTLY = Words(
    ko="CONCURRENTLY로 떼어 내면 부모 테이블을 막지 않습니다.",
    en="Detach it CONCURRENTLY, which does not block the parent.",
)


def alter_table(review: Review) -> None:
    node = review.node
    table = review.find(name_of(node.relation))
    if enum_name(node, "objtype") not in ("OBJECT_TABLE", "OBJECT_MATVIEW"):
        review.does_not_know("ALTER " + enum_name(node, "objtype").removeprefix("OBJECT_"))
        return
    # The server drops first, wherever it is written, so a CHECK that goes proves nothing to the rest.
    commands = sorted(
        map(unwrap, node.cmds), key=lambda each: enum_name(each, "subtype") != "AT_DropConstraint"
    )
    for command in commands:
        action = enum_name(command, "subtype").removeprefix("AT_")
        lighter = (mode for mode, actions in _LIGHTER_LOCKS.items() if action in actions.split())
        review.lock(table, next(lighter, ACCESS_EXCLUSIVE))
        is_absent = action in _OF_A_COLUMN and command.name not in table.columns
        if is_absent and table.target.key:
            if not command.missing_ok:
                review.change.failure = changes.NO_COLUMN.fill(column=command.name)
        elif action not in _CATALOGUE_ONLY.split() and not action.startswith(("EnableTrig", "DisableTrig")):
            _act(review, table, action, command)


def _act(review: Review, table: Relation, action: str, command: Node) -> None:
    change, definition = review.change, unwrap(getattr(command, "def"))
    match action:
        case "AddColumn":
            columns.add_column(review, table, command)
        case "DropColumn":
            columns.drop_column(review, table, command)
        case "AlterColumnType":
            columns.alter_type(review, table, command)
        case "SetNotNull":
            columns.set_not_null(review, table, command.name)
        case "DropNotNull":
            table.columns.setdefault(command.name, Column()).is_not_null = False
        case "AddConstraint":
            _add_constraint(review, table, definition)
        case "ValidateConstraint":
            constraint = table.constraints.setdefault(command.name, Constraint(is_valid=False))
            if not constraint.is_valid:
                change.needs(Work.SCAN)
                review.lock_oid(constraint.references, ROW_SHARE)
            constraint.is_valid = True
        case "DropConstraint":
            review.lock_oid(
                table.constraints.pop(command.name, Constraint(False)).references, ACCESS_EXCLUSIVE
            )
        case "SetRelOptions" | "ResetRelOptions":
            if any(each.def_elem.defname == "user_catalog_table" for each in definition.items):
                review.lock(table, ACCESS_EXCLUSIVE)
        case "SetLogged" | "SetUnLogged":
            wanted = "p" if action == "SetLogged" else "u"
            change.needs(Work.CATALOGUE if table.persistence == wanted else Work.REWRITE)
            table.persistence = wanted
        case "SetTableSpace":
            change.needs(Work.CATALOGUE if table.tablespace == command.name else Work.REWRITE)
        case "SetExpression" | "SetAccessMethod":
            change.needs(Work.REWRITE)
        case "AttachPartition":
            partition = review.find(name_of(definition.name))
            review.lock(partition, ACCESS_EXCLUSIVE)
            if not table.target.key:  # A new parent is no longer empty, and its work is its partition's.
                table.target = replace(partition.target, name=table.target.name)
            review.lock_oid(table.default_partition, ACCESS_EXCLUSIVE)
            review.read_oids(table.default_partition)
            change.holds.insert(0, change.holds.pop(1))  # It is the partition that is read.
            change.needs(Work.SCAN)
            change.safer.append(_CHECK_BOUNDS)
        case "DetachPartition":
            review.is_concurrent = definition.concurrent
            review.lock(table, ACCESS_EXCLUSIVE if not definition.concurrent else SHARE_UPDATE_EXCLUSIVE)
            review.lock(review.find(name_of(definition.name)), ACCESS_EXCLUSIVE)
            if not definition.concurrent and not table.default_partition and review.facts.version >= (14,):
                definition.concurrent = True
                review.suggest(_DETACH_CONCURRENTLY)
        case "EnableAlwaysTrig" | "EnableReplicaTrig":
            pass
        case _:
            review.does_not_know(f"ALTER TABLE … {action}")


def _add_constraint(review: Review, table: Relation, constraint: Node) -> None:
    kind = enum_name(constraint, "contype").removeprefix("CONSTR_")
    if kind != "FOREIGN":
        review.lock(table, ACCESS_EXCLUSIVE)
    if kind in ("PRIMARY", "UNIQUE"):
        _add_key(review, table, constraint, is_primary=kind == "PRIMARY")
    elif kind == "EXCLUSION":
        review.change.needs(Work.INDEX)
    else:
        known = Constraint(is_valid=not constraint.skip_validation)
        if kind == "FOREIGN":
            referenced = review.find(name_of(constraint.pktable))
            review.lock(referenced, SHARE_ROW_EXCLUSIVE)
            known.references, known.columns = referenced.target.key, names(constraint.fk_attrs)
        elif kind == "NOTNULL":
            known.proves_not_null = names(constraint.keys)[0]
        elif (test := constraint.raw_expr.null_test).arg.column_ref.fields:
            is_proof = enum_name(test, "nulltesttype") == "IS_NOT_NULL"
            known.proves_not_null = names(test.arg.column_ref.fields)[-1] if is_proof else None
        name = constraint.conname or _free_name(table, *known.columns, "fkey" if known.columns else "check")
        table.constraints[name] = known
        if known.is_valid:
            review.change.needs(Work.SCAN)
            if not (kind == "FOREIGN" and table.kind == "p" and review.facts.version < (18,)):
                constraint.conname, constraint.skip_validation, constraint.initially_valid = name, True, False
                validate = (
                    f"ALTER TABLE {quoted(*name_of(review.node.relation))} VALIDATE CONSTRAINT {quoted(name)}"
                )
                review.suggest(_VALIDATE_LATER, after=(validate,))


def _add_key(review: Review, table: Relation, constraint: Node, is_primary: bool) -> None:
    keys = names(constraint.keys) or table.indexes.get(constraint.indexname, [])
    if not constraint.indexname:
        review.change.needs(Work.INDEX)
        has_more = constraint.including or constraint.options or constraint.indexspace
        # Its columns may be added by this very statement, and then no index can come first.
        is_alone = len(review.node.cmds) == 1
        if table.kind == "p" or has_more or constraint.nulls_not_distinct or not is_alone:
            review.change.safer += [] if table.kind == "p" else [_INDEX_FIRST]
            return
        name = constraint.conname or _free_name(table, *(["pkey"] if is_primary else [*keys, "key"]))
        target, listed = quoted(*name_of(review.node.relation)), ", ".join(map(quoted, keys))
        constraint.ClearField("keys")
        constraint.conname = constraint.indexname = name
        review.suggest(
            _INDEX_FIRST, before=(f"CREATE UNIQUE INDEX CONCURRENTLY {quoted(name)} ON {target} ({listed})",)
        )
    for key in keys if is_primary else ():
        columns.set_not_null(review, table, key)


def _free_name(table: Relation, *parts: str) -> str:
    name = made_up_name(table.target.name, *parts)
    numbered = (f"{name}{number or ''}" for number in itertools.count())
    return next(each for each in numbered if each not in table.constraints and each not in table.indexes)
