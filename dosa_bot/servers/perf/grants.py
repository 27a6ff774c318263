"""The SQL that gives Dosa's account the least it needs, in two tiers."""

from dataclasses import dataclass, replace
from textwrap import indent

from dosa_bot.language import Language, Words
from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.failures import DatabaseFailure
from dosa_bot.servers.perf.quoting import identifier, literal

_SYSTEM_SCHEMAS = ("information_schema", "mysql", "performance_schema", "sys")
# Not the password hash
_ACCOUNT_COLUMNS = (
    "user, host, plugin, password_expired, max_user_connections,\n"
    "  super_priv, grant_priv, create_user_priv, file_priv, drop_priv, update_priv, select_priv"
)
# pg_read_all_data would be shorter, but it also opens the password hashes, and no column can be kept from it.
_IN_EVERY_SCHEMA = """\
DO $dosa$
DECLARE
  account text := {account};
  found record;
BEGIN
  FOR found IN
    SELECT DISTINCT n.oid::regnamespace AS schema, coalesce(c.relowner, n.nspowner)::regrole AS owner
    FROM pg_namespace n LEFT JOIN pg_class c ON c.relnamespace = n.oid
    WHERE n.nspname !~ '^(pg_|information_schema$)'
  LOOP
    EXECUTE format('GRANT USAGE ON SCHEMA %s TO %I', found.schema, account);
    EXECUTE format('GRANT SELECT ON ALL {objects} IN SCHEMA %s TO %I', found.schema, account);
    IF pg_has_role(found.owner, 'USAGE') THEN
      EXECUTE format('ALTER DEFAULT PRIVILEGES FOR ROLE %s IN SCHEMA %s GRANT SELECT ON {objects} TO %I',
                     found.owner, found.schema, account);
    END IF;
  END LOOP;
END $dosa$;"""
_CREATE_ROLE = """\
DO $dosa$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = {name}) THEN CREATE ROLE {role} LOGIN; END IF;
END $dosa$;"""

_INTRODUCTION = Words(
    ko="{server}에서 Dosa 계정에 필요한 권한입니다. 관리자 계정으로 라이터에서 실행하세요.",
    en="What Dosa's account needs on {server}. Run it on the writer, as an administrator.",
)
_EACH_DATABASE = Words(
    ko="Dosa가 볼 데이터베이스마다 한 번씩 실행합니다.",
    en="Run it once in each database that Dosa should see.",
)
_NOT_LOGGED_IN = Words(ko="Dosa는 아직 로그인하지 못합니다: {why}", en="Dosa cannot log in yet: {why}")
_SET_PASSWORD = Words(
    ko="새 계정은 dosa.yaml의 비밀번호를 직접 설정해야 로그인할 수 있습니다:\n  {how}",
    en="A new account cannot log in until you give it the password from dosa.yaml:\n  {how}",
)
_FIRST_TIER = Words(
    ko="1단계: 모니터링. 세션, 통계, 테이블 구조를 봅니다. 애플리케이션 테이블은 읽지 못합니다.",
    en="Tier 1: monitoring. Sessions, statistics and the tables' structure. It reads no application table.",
)
_SECOND_TIER = Words(
    ko="2단계: 실행 계획과 행. 이 권한이 있어도 read_rows: true가 아니면 행은 보여 주지 않습니다.",
    en="Tier 2: plans and rows. Even with it, Dosa shows no row unless the server has read_rows: true.",
)
_ENDING = Words(
    ko="allow_kill: 승인을 받은 뒤 세션을 종료하는 데 씁니다.",
    en="For allow_kill: ending a session, once a person has approved it.",
)
_LEFT_OFF = Words(
    ko="이 서버에는 read_rows가 없어 주석으로 두었습니다. explain을 쓰려면 주석을 푸세요.",
    en="It is commented out, since this server has no read_rows. Uncomment it to use explain.",
)
_SEQUENCES = Words(
    ko="시퀀스가 얼마나 찼는지 봅니다. 값을 바꾸지는 못합니다.",
    en="Shows how full the sequences are, and cannot advance them.",
)
_PRELOAD = Words(
    ko="shared_preload_libraries에도 pg_stat_statements가 있어야 합니다.",
    en="It must also be in shared_preload_libraries.",
)
_REFERENCES = Words(
    ko="REFERENCES는 행을 열지 않고 테이블과 인덱스를 보이게 합니다.",
    en="REFERENCES makes tables and indexes visible without opening their rows.",
)
_EITHER_FLAVOR = Words(
    ko="/*!…*/ 안은 MySQL만, /*M!…*/ 안은 MariaDB만 실행합니다.",
    en="Only MySQL runs what is in /*!…*/, and only MariaDB what is in /*M!…*/.",
)
_NAME_DATABASES = Words(
    ko="애플리케이션 데이터베이스마다:\n  {how}", en="For each of the application's databases:\n  {how}"
)
_HIDE_COLUMN = Words(
    ko="컬럼을 숨기려면 그 테이블은 나머지 컬럼에만 권한을 주세요:\n{how}",
    en="To hide a column, grant only the table's other columns:\n{how}",
)
_INSTEAD = Words(
    ko="데이터베이스 전체 권한 대신 테이블마다 부여해야 합니다.",
    en="Do so table by table, in place of the grant on the whole database.",
)

_Lines = list[str | Words]  # SQL, and comments


@dataclass(frozen=True, slots=True)
class _Account:
    user: str
    host: str = "%"
    flavor: str | None = None  # Unknown until Dosa can log in
    schemas: tuple[str, ...] = ()
    has_wildcards: bool = True  # In the database's name of a grant
    refusal: DatabaseFailure | None = None

    @property
    def mysql_name(self) -> str:
        return f"{identifier(self.user, 'mysql')}@{identifier(self.host, 'mysql')}"

    def grant(self, what: str, only: str | None = None) -> list[str]:
        """MySQL's form. One that is `only` for a flavour goes in a comment that just that flavour runs."""
        sql = f"GRANT {what} TO {self.mysql_name}"
        if only is None or only == self.flavor:
            return [f"{sql};"]
        return [] if self.flavor else [f"{'/*M!' if only == 'mariadb' else '/*!80000'} {sql} */;"]


async def grants_script(database: Database, language: Language) -> str:
    """Safe to run as it is, and to run again. The second tier is live only on a server with `read_rows`."""
    account = await _look_up(database)
    is_postgres = database.engine == "postgresql"
    creation, monitoring, reading = (_postgresql if is_postgres else _mysql)(account, database.name)
    opening: _Lines = [_INTRODUCTION.fill(server=database.server.writer or database.server.name)]
    opening += [_EACH_DATABASE] if is_postgres else []
    if account.refusal:
        opening += [_NOT_LOGGED_IN.fill(why=account.refusal.words), "", *creation]
    if not database.server.read_rows:
        reading = [_LEFT_OFF, *(Words.same(each) if isinstance(each, str) else each for each in reading)]
    lines = [*opening, "", _FIRST_TIER, *monitoring, "", _SECOND_TIER, *reading]
    if database.server.allow_kill:
        lines += ["", _ENDING, *_ending(account, database)]
    return "\n".join(each if isinstance(each, str) else indent(each.say(language), "-- ") for each in lines)


async def _look_up(database: Database) -> _Account:
    account = _Account((database.server.url and database.server.url.user) or "dosa")
    try:
        if database.engine == "postgresql":
            [[user]] = (await database.fetch("SELECT session_user")).rows
            return _Account(str(user))
        # Without its grants, the account may not open the URL's database.
        server = replace(database, name=None)
        [[login]] = (await server.fetch("SELECT current_user()")).rows
        schemas = [str(name) for [name] in (await server.fetch("SHOW DATABASES")).rows]
        partial_revokes = await server.fetch("SHOW GLOBAL VARIABLES LIKE 'partial_revokes'")
    except DatabaseFailure as failure:
        return replace(account, refusal=failure)
    user, _, host = str(login).rpartition("@")
    has_wildcards = partial_revokes.rows != [["partial_revokes", "ON"]]
    return _Account(user, host, (await server.release()).flavor, tuple(schemas), has_wildcards)


def _postgresql(account: _Account, database: str | None) -> tuple[_Lines, _Lines, _Lines]:
    role, name = identifier(account.user, "postgresql"), literal(account.user, "postgresql")
    creation: _Lines = [
        _CREATE_ROLE.format(name=name, role=role),
        _SET_PASSWORD.fill(how=f"\\password {role}"),
    ]
    monitoring: _Lines = [
        f"GRANT pg_monitor TO {role};",
        *([f"GRANT CONNECT ON DATABASE {identifier(database, 'postgresql')} TO {role};"] if database else []),
        _PRELOAD,
        "CREATE EXTENSION IF NOT EXISTS pg_stat_statements;",
        _SEQUENCES,
        _IN_EVERY_SCHEMA.format(account=name, objects="SEQUENCES"),
    ]
    hiding = f"  REVOKE SELECT ON customers FROM {role};\n  GRANT SELECT (id, city) ON customers TO {role};"
    reading: _Lines = [_IN_EVERY_SCHEMA.format(account=name, objects="TABLES"), _HIDE_COLUMN.fill(how=hiding)]
    return creation, monitoring, reading


def _ending(account: _Account, database: Database) -> list[str]:
    if database.engine == "postgresql":
        return [f"GRANT pg_signal_backend TO {identifier(account.user, 'postgresql')};"]
    if database.server.is_on_rds:
        procedures = ("rds_kill", "rds_kill_query")
        return [line for each in procedures for line in account.grant(f"EXECUTE ON PROCEDURE mysql.{each}")]
    return account.grant("CONNECTION_ADMIN ON *.*", "mysql") + account.grant(
        "CONNECTION ADMIN ON *.*", "mariadb"
    )


def _mysql(account: _Account, database: str | None) -> tuple[_Lines, _Lines, _Lines]:
    user, grant = account.mysql_name, account.grant
    # Locked, because an account with no password is open to anyone.
    creation: _Lines = [
        f"CREATE USER IF NOT EXISTS {user} ACCOUNT LOCK;",
        _SET_PASSWORD.fill(how=f"ALTER USER {user} IDENTIFIED BY '…' ACCOUNT UNLOCK;"),
    ]
    monitoring: _Lines = [
        _REFERENCES,
        *grant("PROCESS, REPLICATION CLIENT, REFERENCES ON *.*"),
        *grant("SELECT ON performance_schema.*"),
        *grant("SELECT, EXECUTE ON sys.*"),
        *grant("SELECT ON mysql.innodb_table_stats"),
        *grant("SELECT ON mysql.innodb_index_stats"),
        *grant(f"SELECT ({_ACCOUNT_COLUMNS}) ON mysql.user"),
        *([] if account.flavor else [_EITHER_FLAVOR]),
        *grant("SELECT (account_locked) ON mysql.user", "mysql"),
        *grant("SELECT ON mysql.role_edges", "mysql"),
        *grant("SHOW_ROUTINE ON *.*", "mysql"),
        *grant("SELECT (is_role) ON mysql.user", "mariadb"),
        *grant("SELECT ON mysql.roles_mapping", "mariadb"),
        *grant("SELECT ON mysql.proc", "mariadb"),
        *grant("SLAVE MONITOR ON *.*", "mariadb"),
    ]
    # Not on *.*, which would open the password hashes. In a grant, _ and % match other names too.
    named = [database] if database and database not in _SYSTEM_SCHEMAS else account.schemas
    escapes = str.maketrans({"_": "\\_", "%": "\\%"} if account.has_wildcards else {})
    patterns = [each.translate(escapes) for each in named if each not in _SYSTEM_SCHEMAS]
    reading: _Lines = [grant(f"SELECT, SHOW VIEW ON {identifier(each, 'mysql')}.*")[0] for each in patterns]
    reading = reading or [_NAME_DATABASES.fill(how=grant("SELECT, SHOW VIEW ON shop.*")[0])]
    reading += [_HIDE_COLUMN.fill(how=f"  {grant('SELECT (id, city) ON shop.customers')[0]}"), _INSTEAD]
    return creation, monitoring, reading
