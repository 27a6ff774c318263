"""The catalogue facts that decide which algorithm MySQL or MariaDB can use on a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dosa_bot.servers.perf.connections import Database, Rows, Statement
from dosa_bot.servers.perf.ddl.changes import Target
from dosa_bot.servers.perf.quoting import literal
from dosa_bot.servers.perf.tuning.catalogue import Record, mysql_filter, mysql_indexes, records_of
from dosa_bot.servers.perf.tuning.indexing import Index

_COLUMNS = (
    "SELECT c.*, s.maxlen FROM information_schema.columns c "
    "LEFT JOIN information_schema.character_sets s USING (character_set_name) WHERE {where} ORDER BY "
    "ordinal_position"
)
# Its own, and those of its schema that point at it
_FOREIGN_KEYS = (
    "SELECT constraint_name, column_name, 0 AS is_incoming FROM information_schema.key_column_usage "
    "WHERE {where} AND referenced_table_name IS NOT NULL UNION ALL "
    "SELECT constraint_name, referenced_column_name, 1 FROM information_schema.key_column_usage "
    "WHERE table_schema = {schema} AND referenced_table_schema = {schema} AND referenced_table_name = {name}"
)
# MySQL allows 64 instant column changes between rebuilds. Only an account with PROCESS can count them.
_VERSIONS = "SELECT total_row_versions FROM information_schema.innodb_tables WHERE name = {name}"
_MAX_ROW_VERSIONS = 64

Name = tuple[str, str]


@dataclass(slots=True)
class Column:
    type: str  # Such as varchar(20), or int unsigned
    is_nullable: bool = True
    collation: str = ""
    charset: str = ""
    character_bytes: int = 4
    has_default: bool = False
    is_auto_increment: bool = False
    generated: str = ""  # VIRTUAL or STORED


@dataclass(slots=True)
class Relation:
    """The review changes it as it goes, so that each statement meets what the earlier ones left."""

    target: Target
    engine: str = "InnoDB"
    collation: str = ""
    is_compressed: bool = False
    is_partitioned: bool = False
    is_out_of_versions: bool = False
    columns: dict[str, Column] = field(default_factory=dict)  # By lower-case name, in order
    indexes: list[Index] = field(default_factory=list)
    foreign_keys: list[Record] = field(default_factory=list)

    def foreign_key_on(self, column: str) -> str:
        keys = (each for each in self.foreign_keys if each["column_name"].lower() == column)
        return next((each["constraint_name"] for each in keys), "")

    def has_index(self, method: str) -> bool:
        return any(index.method == method for index in self.indexes)

    def indexes_on(self, column: str) -> list[Index]:
        return [index for index in self.indexes if column in map(str.lower, index.keys)]


async def fetch_relations(database: Database, names: Sequence[Name]) -> dict[Name, Relation]:
    statements: list[Statement] = []
    for schema, name in names:
        where = mysql_filter(schema, name)
        queries = (
            f"SELECT * FROM information_schema.tables WHERE {where}",
            _COLUMNS.format(where=where),
            f"SELECT * FROM information_schema.statistics WHERE {where} ORDER BY seq_in_index",
            _FOREIGN_KEYS.format(where=where, schema=literal(schema, "mysql"), name=literal(name, "mysql")),
            _VERSIONS.format(name=literal(f"{schema}/{name}", "mysql")),
        )
        statements += map(Statement, queries)
    outcomes = await database.run(statements) if statements else []
    found = {}
    for number, (schema, name) in enumerate(names):
        *needed, versions = outcomes[number * 5 : number * 5 + 5]
        if failure := next((each for each in needed if not isinstance(each, Rows)), None):
            raise failure
        tables, columns, keys, foreign_keys = (records_of(each) for each in needed if isinstance(each, Rows))
        for table in tables:
            size = float(table["data_length"] or 0) + float(table["index_length"] or 0)
            used = int(versions.rows[0][0] or 0) if isinstance(versions, Rows) and versions.rows else 0
            found[schema, name] = Relation(
                Target(
                    f"{table['table_schema']}.{table['table_name']}",
                    name,
                    float(table["table_rows"] or 0),
                    size,
                ),
                table["engine"],
                table["table_collation"],
                table["row_format"] == "Compressed",
                "partitioned" in table["create_options"],
                used >= _MAX_ROW_VERSIONS,
                {each["column_name"].lower(): _column(each) for each in columns},
                mysql_indexes(keys),
                foreign_keys,
            )
    return found


def _column(record: Record) -> Column:
    extra = record["extra"].upper()
    return Column(
        record["column_type"],
        record["is_nullable"] == "YES",
        record["collation_name"],
        record["character_set_name"],
        int(record["maxlen"] or 1),
        record["column_default"] not in ("", "NULL"),
        "AUTO_INCREMENT" in extra,
        next((kind for kind in ("VIRTUAL", "STORED") if kind in extra), ""),
    )
