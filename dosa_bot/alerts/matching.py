"""Which servers an alert is about. Investigating the wrong one is worse than saying that none matched."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from dosa_bot.alerts.alert import Alert, Tag
from dosa_bot.assistant.keywords import keywords
from dosa_bot.inventory import Inventory, Server

_DATABASE_KEYS = {"dbinstanceidentifier", "dbclusteridentifier", "database_instance"}
_HOST_KEYS = _DATABASE_KEYS | {"host", "hostname", "host.name", "instance", "server", "endpoint"}
_HOST_TAG = re.compile(rf"(?<![\w.])({'|'.join(map(re.escape, sorted(_HOST_KEYS)))}) ?[:=\n] ?([\w.:-]+)")
_SCOPE_TERM = re.compile(r"([\w./-]+):(\([^)]*\)|[^\s,]+)")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")

# Names run together in an alert's name: PostgresqlTooManyConnections.
_ENGINE = re.compile(r"postgres|mysql|mariadb|aurora|innodb|pgbouncer|(?<![a-z])(?:aws)?rds(?![a-z])|\bpg_")
_DATABASE = keywords(
    "db|database|dbload|sql|deadlock|vacuum|replica lag|replication|slow query|slow queries|lock wait|"
    "디비|데이터베이스|데드락|복제 지연|슬로우 쿼리"
)
_OTHER_STORE = re.compile(r"redis|elasticache|mongo|dynamo|kafka|elasticsearch|opensearch")
_STAGES = "stg|stage|staging|dev|qa|uat|sandbox"
_STAGE = re.compile(rf"(?<![a-z])(?:{_STAGES})(?![a-z])")
# With one of these beside it, a server's name is part of something else's.
_OTHERS = f"{_STAGES}|test|old|new|pre|clone|copy|restored?|green|blue"
_CLIENTS = "api|web|app|worker|service|svc|frontend|backend|alb|elb|redis|cache|queue"
_OTHER_BEFORE = re.compile(rf"(?<![a-z0-9])(?:{_OTHERS}|{_CLIENTS})[-.]$")
_OTHER_AFTER = re.compile(rf"(?:[-.](?:{_OTHERS})|[-. ](?:{_CLIENTS}))(?![a-z])")
_MEMBER = re.compile(r"-(?:(?:instance|reader|writer|replica)(?:-?\d+)?|\d+)(?![a-z0-9])")
_DOMAIN_AND_PORT = re.compile(r"(?:\.[a-z][a-z0-9.-]*)?(?::\d+)?")


def is_about_a_database(alert: Alert) -> bool:
    """A runbook line such as "check the database" does not make it so."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", alert.name)
    if any(key in _DATABASE_KEYS for key, _ in alert.tags):
        return True
    if _ENGINE.search(" ".join([alert.name, name, *(value for _, value in alert.tags), alert.text]).lower()):
        return True
    return bool(_DATABASE.search(name)) and not _OTHER_STORE.search(alert.name.lower())


class Matcher:
    def __init__(self, inventory: Inventory) -> None:
        self._servers = inventory.servers
        self._scopes = {name: _scope(server) for name, server in self._servers.items()}
        owners: dict[str, list[str]] = {}
        for name, server in self._servers.items():
            for identifier in dict.fromkeys(map(_fold, _identifiers(server, self._scopes[name]))):
                owners.setdefault(identifier, []).append(name)
        owners |= {_fold(name): [name] for name in self._servers}
        aliases = {
            _fold(nickname): [server.name for server in servers]
            for nickname, servers in inventory.by_nickname.items()
        }
        self._aliases = aliases.keys() - owners.keys()
        self._owners = aliases | owners
        names = "|".join(map(re.escape, sorted(self._owners, key=len, reverse=True)))
        # A Korean name runs straight into its neighbours: 정산DB, RDS정산.
        self._names = re.compile(rf"(?:(?<![a-z0-9])|(?=[가-힣]))(?:{names})(?:(?![a-z0-9])|(?<=[가-힣]))")

    def servers(self, alert: Alert) -> list[str]:
        """The surest place that names a server decides, so free text cannot add to what the tags say."""
        for found in self._candidates(alert):
            if names := [
                name for name in dict.fromkeys(found) if not self._is_contradicted(name, alert.tags)
            ]:
                return names
        return []

    def _candidates(self, alert: Alert) -> Iterator[Iterable[str]]:
        yield self._by_host(alert.tags)
        yield (name for name, scope in self._scopes.items() if scope and _satisfies(alert.tags, scope))
        yield self._in_prose(alert.name, alert, with_words=False)
        if any(key in _DATABASE_KEYS for key, _ in alert.tags):
            return  # It has said which database, and that one is not ours.
        yield self._by_host(_HOST_TAG.findall(alert.text.lower()))
        yield self._in_prose(alert.name, alert, with_words=True)
        if is_about_a_database(alert):
            yield self._in_prose(", ".join(value for _, value in alert.tags), alert, with_words=True)
        if is_about_a_database(alert) or alert.source == "unknown":
            yield self._in_prose(alert.text, alert, with_words=False)

    def _by_host(self, tags: Iterable[Tag]) -> Iterator[str]:
        for value in (_fold(value.rstrip(".")) for key, value in tags if key in _HOST_KEYS):
            if found := self._names.match(value):
                member = _MEMBER.match(value, found.end())
                if _DOMAIN_AND_PORT.fullmatch(value, (member or found).end()):
                    yield from self._meant(found)

    def _in_prose(self, text: str, alert: Alert, with_words: bool) -> Iterator[str]:
        """`order-prd` can only be the server. A word such as `orders` is also a team, a table and a service."""
        for found in self._names.finditer(_fold(text)):
            is_alias = found[0] in self._aliases
            if not is_alias and not found[0].isalpha():
                yield from self._meant(found)
            elif with_words and (is_about_a_database(alert) or (not is_alias and alert.subjects)):
                stage = _STAGE.search(" ".join([alert.name.lower(), *(value for _, value in alert.tags)]))
                yield from (name for name in self._meant(found) if not stage or _STAGE.search(name))

    def _meant(self, found: re.Match[str]) -> list[str]:
        text, names = found.string, self._owners[found[0]]
        if _OTHER_BEFORE.search(text, max(found.start() - 12, 0), found.start()):
            return []
        if _OTHER_AFTER.match(text, found.end()) or (found[0] in self._aliases and len(names) > 1):
            return []
        if _MEMBER.match(text, found.end()):
            # One of a cluster's instances, whose role may have changed. Elsewhere `db-2` is another server.
            clusters = [each for name in names if (each := self._servers[name]).aws and each.aws.cluster]
            return [name for cluster in clusters for name in (cluster.name, *cluster.readers)]
        return names

    def _is_contradicted(self, name: str, tags: list[Tag]) -> bool:
        """Staging may use production's ids, in another region or under another `env`."""
        writer = self._servers[self._servers[name].writer or name]
        own = {key: values for key, values in self._scopes[writer.name].items() if key not in _HOST_KEYS}
        own |= {"region": [writer.aws.region]} if writer.aws else {}
        tagged = {key for key, _ in tags}
        return not _satisfies(tags, {key: values for key, values in own.items() if key in tagged})


def _fold(text: str) -> str:
    return text.lower().replace("_", "-")


def _scope(server: Server) -> dict[str, list[str]]:
    terms = _SCOPE_TERM.findall((server.datadog_scope or "").lower())
    return {key: values.strip("()").split(" or ") for key, values in terms if re.search(r"\w", values)}


def _satisfies(tags: list[Tag], scope: dict[str, list[str]]) -> bool:
    return all(
        any(key == ours and fnmatchcase(value, pattern) for key, value in tags for pattern in patterns)
        for ours, patterns in scope.items()
    )


def _identifiers(server: Server, scope: dict[str, list[str]]) -> Iterator[str]:
    if server.aws:
        yield server.aws.cluster or server.aws.instance or ""
    yield from (value for key in _HOST_KEYS & scope.keys() for value in scope[key] if "*" not in value)
    if server.url:
        host = server.url.host
        yield f"{host}:{server.url.port}"
        if host not in _LOOPBACK and not host.isalpha():
            yield host
        # A cluster's reader endpoint starts with the cluster's own id.
        if re.fullmatch(r"[a-z]+[-\d][\w-]*\.(?!cluster-ro-).+", host):
            yield host.partition(".")[0]
