"""ALTER TABLE's column changes on PostgreSQL: which rewrite the table, and which only read it."""

from dosa_bot.language import Words
from dosa_bot.servers.perf.ddl import changes
from dosa_bot.servers.perf.ddl.changes import Work
from dosa_bot.servers.perf.ddl.postgresql_facts import Column, Relation, name_of, walk
from dosa_bot.servers.perf.ddl.postgresql_locks import ACCESS_EXCLUSIVE, SHARE_ROW_EXCLUSIVE
from dosa_bot.servers.perf.ddl.postgresql_review import Review, enum_name, made_up_name, quoted
from dosa_bot.servers.perf.postgresql_parser import Node, kind_of, names, unwrap

_SERIALS = ("smallserial", "serial", "bigserial", "serial2", "serial4", "serial8")
_TIMES = ("time", "timetz", "timestamp", "timestamptz")
_TIMESTAMP_OIDS = {"1114", "1184"}
_TEXT_OIDS = {"25", "1043"}
_HEADER = 4  # A length's modifier counts the value's header.

_BACKFILL = Words(
    ko="기본값 없는 일반 컬럼으로 먼저 추가하고, SET DEFAULT를 한 뒤 기존 행을 나눠서 채우세요.",
    en="Add a plain column with no default, then SET DEFAULT, then fill the old rows in batches.",
)
_APART = Words(
    ko="컬럼만 먼저 추가하고, 제약 조건은 NOT VALID나 CONCURRENTLY로 만든 인덱스로 따로 추가하세요.",
    en="Add the bare column, then its constraint apart: NOT VALID, or from an index built CONCURRENTLY.",
)
_NEW_COLUMN = Words(
    ko="새 타입의 컬럼을 추가해 양쪽에 쓰고, 기존 행을 나눠서 채운 뒤 이름을 맞바꾸세요.",
    en="Add a column of the new type, write to both, fill the old rows in batches, then swap their names.",
)
_PROVE_FIRST = Words(
    ko="쓰기를 막지 않는 CHECK로 먼저 검증하면 NOT NULL은 테이블을 읽지 않습니다.",
    en="Prove it first with a CHECK, which is validated without blocking. NOT NULL then reads nothing.",
)
_NEEDS_DEFAULT = Words(
    ko="기본값 없는 NOT NULL 컬럼({column})은 행이 있는 테이블에 추가할 수 없습니다.",
    en="{column} is NOT NULL with no default, and the table has rows.",
)
_IN_VIEW = Words(ko="{view} 뷰가 {column} 컬럼을 씁니다.", en="The view {view} uses {column}.")
_DROPS_VIEW = Words(
    ko="CASCADE 때문에 {view} 뷰를 비롯해 이 컬럼을 쓰는 뷰도 함께 삭제됩니다.",
    en="CASCADE also drops the view {view}, and any other that uses the column.",
)
_UNKNOWN_NAME = Words(
    ko="서버에서 {name} 이름을 찾지 못해 테이블을 다시 쓰는지 알 수 없습니다.",
    en="{name} was not found on the server, so Dosa cannot tell whether the table is rewritten.",
)
_BY_TIME_ZONE = Words(
    ko="실행하는 세션의 TimeZone이 UTC이면 테이블은 다시 쓰지 않고 그 컬럼의 인덱스만 다시 만듭니다.",
    en="In a session whose TimeZone is UTC, only the column's indexes are rebuilt.",
)


def add_column(review: Review, table: Relation, command: Node) -> None:
    change, definition = review.change, getattr(command, "def").column_def
    name = definition.colname
    if name in table.columns:
        change.failure = change.failure if command.missing_ok else changes.HAS_COLUMN.fill(column=name)
        return
    clauses = {enum_name(each, "contype"): each for each in map(unwrap, definition.constraints)}
    default = clauses["CONSTR_DEFAULT"].raw_expr if "CONSTR_DEFAULT" in clauses else None
    type_name = names(definition.type_name.names)[-1]
    known = review.facts.types.get(type_name, {})
    called = [
        names(each.funcname)[-1] for each in (walk(default) if default else ()) if kind_of(each) == "FuncCall"
    ]
    unknown = [f"{each}()" for each in called if each not in review.facts.is_volatile]
    unknown += [] if known or type_name in _SERIALS else [type_name]
    is_computed = "CONSTR_GENERATED" in clauses and clauses["CONSTR_GENERATED"].generated_kind == "s"
    if (
        type_name in _SERIALS
        or "CONSTR_IDENTITY" in clauses
        or is_computed
        or (known.get("is_constrained") == "t" and not definition.type_name.array_bounds)
        or any(review.facts.is_volatile.get(each) for each in called)
    ):
        change.needs(Work.REWRITE)
        change.safer.append(_BACKFILL)
    elif unknown:
        change.unknowns.append(_UNKNOWN_NAME.fill(name=unknown[0]))
    elif not default and {"CONSTR_NOTNULL", "CONSTR_PRIMARY"} & {*clauses} and table.target.rows:
        change.failure = _NEEDS_DEFAULT.fill(column=name)

    if "CONSTR_FOREIGN" in clauses:
        review.lock(review.find(name_of(clauses["CONSTR_FOREIGN"].pktable)), SHARE_ROW_EXCLUSIVE)
    is_indexed = bool({"CONSTR_UNIQUE", "CONSTR_PRIMARY"} & {*clauses})
    if is_indexed or "CONSTR_CHECK" in clauses or ("CONSTR_FOREIGN" in clauses and default):
        change.needs(Work.INDEX if is_indexed else Work.SCAN)
        change.safer.append(_APART)
    table.columns[name] = Column(
        known.get("oid", ""), _modifier(definition.type_name), "CONSTR_NOTNULL" in clauses
    )


def set_not_null(review: Review, table: Relation, name: str) -> None:
    if not table.is_proven_not_null(name):
        review.change.needs(Work.SCAN)
        alter = f"ALTER TABLE {quoted(*name_of(review.node.relation))}"
        check = quoted(made_up_name(table.target.name, name, "is_set"))
        review.suggest(
            _PROVE_FIRST,
            before=(
                f"{alter} ADD CONSTRAINT {check} CHECK ({quoted(name)} IS NOT NULL) NOT VALID",
                f"{alter} VALIDATE CONSTRAINT {check}",
            ),
            after=(f"{alter} DROP CONSTRAINT {check}",),
        )
    table.columns.setdefault(name, Column()).is_not_null = True


def drop_column(review: Review, table: Relation, command: Node) -> None:
    column = table.columns.pop(command.name, Column())
    review.change.cautions.append(changes.LOSES_DATA.fill(name=f"{table.target.name}.{command.name}"))
    if column.view and enum_name(command, "behavior") != "DROP_CASCADE":
        review.change.failure = _IN_VIEW.fill(view=column.view, column=command.name)
    elif column.view:
        review.change.cautions.append(_DROPS_VIEW.fill(view=column.view))
    _lock_other_ends(review, table, command.name, column)


def alter_type(review: Review, table: Relation, command: Node) -> None:
    change, definition = review.change, getattr(command, "def").column_def
    column, type_name = table.columns.get(command.name, Column()), names(definition.type_name.names)[-1]
    if column.view:
        change.failure = _IN_VIEW.fill(view=column.view, column=command.name)
    if not (known := review.facts.types.get(type_name)) or not column.type:
        change.unknowns.append(_UNKNOWN_NAME.fill(name=command.name if known else type_name))
        return
    _lock_other_ends(review, table, command.name, column)
    is_array, modifier = bool(definition.type_name.array_bounds), _modifier(definition.type_name)
    new = known["typarray" if is_array else "oid"]
    if is_array:
        keeps_rows = new == column.type and modifier in (column.modifier, -1)
    elif new == column.type:
        keeps_rows = _is_wider(type_name, column.modifier, modifier)
    else:
        is_bare_domain = known["base"] == column.type and known["is_constrained"] == "f"
        keeps_rows = modifier == -1 and (column.type in known["alike"].split() or is_bare_domain)

    if not _is_plain_using(definition, command.name) or not keeps_rows:
        change.needs(Work.REWRITE)
        change.safer.append(_NEW_COLUMN)
        review.read_oids(*column.referenced_by)  # Their foreign keys are validated again.
        if {new, column.type} == _TIMESTAMP_OIDS:
            change.cautions.append(_BY_TIME_ZONE)
    else:
        # An index stays only if it is plain, unpartitioned, and still sorts the same way.
        is_same_order = new == column.type or {new, column.type} <= _TEXT_OIDS
        is_same_order &= not (definition.HasField("coll_clause") or column.has_own_collation)
        if column.is_in_expression or (column.is_indexed and (table.kind == "p" or not is_same_order)):
            change.needs(Work.INDEX)
        elif column.is_checked:
            change.needs(Work.SCAN)
    column.type, column.modifier = new, modifier


def _lock_other_ends(review: Review, table: Relation, name: str, column: Column) -> None:
    """The column's foreign keys are dropped or made anew, in both directions."""
    outgoing = [each.references for each in table.constraints.values() if name in each.columns]
    for oid in [*outgoing, *column.referenced_by]:
        review.lock_oid(oid, ACCESS_EXCLUSIVE)


def _is_plain_using(definition: Node, column: str) -> bool:
    """None, the column itself, or its cast to the new type."""
    if not definition.HasField("raw_default"):
        return True
    using = unwrap(definition.raw_default)
    if kind_of(using) == "TypeCast" and _spelled(using.type_name) == _spelled(definition.type_name):
        using = unwrap(using.arg)
    return kind_of(using) == "ColumnRef" and names(using.fields) == [column]


def _spelled(type_name: Node) -> tuple[str, int]:
    return names(type_name.names)[-1], _modifier(type_name)


def _modifier(type_name: Node) -> int:
    """As pg_attribute keeps it."""
    name, given = names(type_name.names)[-1], [each.a_const.ival.ival for each in type_name.typmods]
    if not given:
        return -1
    if name == "numeric":
        return int((given[0] << 16 | (given[1] & 0x7FF if given[1:] else 0)) + _HEADER)
    return int(given[0] + _HEADER * (name in ("varchar", "bpchar")))


def _is_wider(type_name: str, old: int, new: int) -> bool:
    if new in (old, -1) or (type_name in _TIMES and new == 6):
        return True
    if type_name == "numeric":
        return old != -1 and new > old and (new - old) & 0xFFFF == 0
    return type_name in ("varchar", "varbit", *_TIMES) and old != -1 and new > old
