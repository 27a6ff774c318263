"""Which inventory server a Datadog object is about, and which tags stand for a server."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping

from dosa_bot.errors import DosaError, UnknownServer
from dosa_bot.inventory import Inventory, Server
from dosa_bot.servers.datadog.scopes import Scope, filters_of
from dosa_bot.servers.toolset import Call

CLUSTER_TAG, INSTANCE_TAG = "dbclusteridentifier", "dbinstanceidentifier"
_RDS_INSTANCE_HOST = re.compile(
    r"([a-z0-9-]+)\.(?!cluster-|proxy-)[a-z0-9]+\.[a-z0-9-]+\.rds\.amazonaws\.com"
)


class NoScope(DosaError):
    ko = (
        "{server}의 Datadog 태그를 모릅니다. dosa.yaml에 그 서버만 가리키는 태그로 "
        "`datadog_scope: host:{server}`처럼 적어 주세요. `*`만으로는 안 됩니다."
    )
    en = (
        "I do not know which Datadog tags stand for {server}. In dosa.yaml, give it tags that name it alone, "
        "such as `datadog_scope: host:{server}`. A bare `*` will not do."
    )


class OutOfBounds(DosaError):
    ko = (
        "여기서는 물어볼 수 있는 서버로만 범위를 좁혀야 합니다. "
        "`server`를 지정하거나 모든 {{}}에 그 서버의 태그를 넣어 주세요."
    )
    en = (
        "Here, this must keep to servers that may be asked about. "
        "Name a server, or put its tags in each {{}}."
    )


class _Finder:
    """Finds names in text. `order-prd-1` is of `order-prd`, unless it is a name of its own."""

    def __init__(self, owners: Mapping[str, set[str]], not_after: str) -> None:
        self._owners = owners
        names = "|".join(map(re.escape, sorted(owners, key=len, reverse=True))) or "(?!)"
        # A Korean name runs straight into its neighbours: 정산DB, rds정산.
        self._pattern = re.compile(
            f"(?:(?<!{not_after})|(?=[가-힣]))(?:{names})(?:(?![a-z0-9])|(?<=[가-힣]))"
        )

    def find(self, text: str) -> set[str]:
        folded = unicodedata.normalize("NFC", text).casefold()
        return {owner for name in self._pattern.findall(folded) for owner in self._owners[name]}


class _ScopeIndex:
    """Thousands of monitors are held against hundreds of scopes, so each is filed under its rarest tag."""

    def __init__(self, scopes: Mapping[str, Scope]) -> None:
        self._scopes = scopes
        self._by_stem: dict[str, dict[str, list[str]]] = {}
        shared = Counter(tag for scope in scopes.values() for tag in scope.tags.items())
        for name, scope in scopes.items():
            key, values = min(scope.tags.items(), key=shared.__getitem__)
            for value in values:
                self._by_stem.setdefault(key, {}).setdefault(value.partition("*")[0], []).append(name)

    def reaching(self, tagged: Scope) -> set[str]:
        return {
            name
            for key in tagged.tags.keys() & self._by_stem.keys()
            for value in tagged.tags[key]
            for length in range(len(value) + 1)
            for name in self._by_stem[key].get(value[:length], ())
            if self._scopes[name].reaches(tagged)
        }


class Fleet:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._scopes: dict[str, Scope] = {}
        for server in inventory.servers.values():
            if scope := self._reader_scope(server) if server.writer else _own_scope(server):
                self._scopes[server.name] = scope
        self._index = _ScopeIndex(self._scopes)
        identifiers: dict[str, set[str]] = {}
        for name, server in inventory.servers.items():
            tags = self._scopes[name].tags if name in self._scopes else {}
            for identifier in _identifiers(server, tags):
                identifiers.setdefault(identifier, set()).add(name)
        identifiers = {
            identifier: names
            for identifier, names in identifiers.items()
            if len({inventory.servers[name].writer or name for name in names}) == 1
        } | {name.casefold(): {name} for name in inventory.servers}
        nicknames = {nick: {each.name for each in servers} for nick, servers in inventory.by_nickname.items()}
        self._in_tags = _Finder(identifiers, not_after="[a-z0-9_.-]")
        self._in_prose = _Finder(nicknames | identifiers, not_after="[a-z0-9]")

    def server(self, call: Call, nickname: str) -> Server:
        """A hidden server is as unknown as one that is not there, and is never suggested."""
        try:
            server = self._inventory.server(nickname)
        except UnknownServer:
            if not call.hidden_servers:
                raise
        else:
            if server.name not in call.hidden_servers:
                return server
        raise UnknownServer(name=nickname[:80], hint="")

    def writer(self, server: Server) -> Server:
        return self._inventory.servers[server.writer or server.name]

    def with_readers(self, server: Server) -> list[str]:
        return [server.name, *server.readers]

    def known_scope(self, name: str) -> Scope | None:
        return self._scopes.get(name)

    def scope(self, server: Server) -> Scope:
        if server.name not in self._scopes:
            raise NoScope(server=self.writer(server).name)
        return self._scopes[server.name]

    def cluster_scopes(self, server: Server) -> list[Scope]:
        """The server's, and those of its readers that a cluster's tag does not already take in."""
        own = self.scope(server)
        if CLUSTER_TAG in own.tags:
            return [own]
        return [own, *(self._scopes[reader] for reader in server.readers if reader in self._scopes)]

    def covered_by(self, scope: Scope) -> list[str]:
        """The servers that lie within a scope, in the inventory's order."""
        covered = {name for name, own in self._scopes.items() if scope.reaches(own)}
        for name in list(covered):
            if CLUSTER_TAG in self._scopes[name].tags:
                covered.update(self._inventory.servers[name].readers)
        return [name for name in self._inventory.servers if name in covered]

    def owners(self, tags: Iterable[str]) -> set[str]:
        """The servers that a series or a monitor's group belongs to."""
        tags = list(tags)
        return self._index.reaching(Scope.of_group(tags)) | self._in_tags.find(" ".join(tags))

    def named_in(self, prose: str = "", query: str = "") -> set[str]:
        """People call a server by its alias in a title; in a query, only its tags and identifiers count."""
        named = self._in_prose.find(prose) | self._in_tags.find(query)
        return named.union(*(self._index.reaching(scope) for scope in filters_of(query) if scope))

    def check_query(self, call: Call, query: str) -> None:
        """A wildcard, a sum or another tag reaches a hidden server without naming it, so the query must
        instead be seen to keep to the others."""
        if not call.hidden_servers:
            return
        filters = filters_of(query)
        if not filters or self.named_in(query=query) & call.hidden_servers:
            raise OutOfBounds
        for scope in filters:
            holders = {name for name, own in self._scopes.items() if scope and own.holds(scope)}
            if not scope or not holders or call.hidden_servers & {*holders, *self.covered_by(scope)}:
                raise OutOfBounds

    def check_scope(self, call: Call, scope: Scope) -> None:
        if call.hidden_servers.intersection(self.covered_by(scope)):
            raise OutOfBounds

    def _reader_scope(self, reader: Server) -> Scope | None:
        """A reader has no `datadog_scope`: it is tagged the way that its writer is seen to be."""
        writer = self.writer(reader)
        scope = self._scopes.get(writer.name)
        if scope is None:
            return None
        instance = _rds_instance(reader)
        if instance and not {CLUSTER_TAG, INSTANCE_TAG}.isdisjoint(scope.tags):
            others = {key: values for key, values in scope.tags.items() if key != CLUSTER_TAG}
            return Scope(others | {INSTANCE_TAG: frozenset({instance})})
        if CLUSTER_TAG in scope.tags:
            return scope
        for key, values in scope.tags.items():
            for writers, readers in zip(_spellings(writer), _spellings(reader), strict=True):
                if values == {writers} and readers:
                    return Scope({**scope.tags, key: frozenset({readers})})
            for readers in _spellings(reader):
                own = Scope({**scope.tags, key: frozenset({readers})})
                if readers and scope.holds(own):
                    return own
        return None


def _own_scope(server: Server) -> Scope | None:
    text = server.datadog_scope
    if text is None and server.aws:
        text = (
            f"{CLUSTER_TAG}:{server.aws.cluster}"
            if server.aws.cluster
            else f"{INSTANCE_TAG}:{server.aws.instance}"
        )
    scope = Scope.parse(text or "")
    return None if scope is None or scope.is_open else scope


def _rds_instance(server: Server) -> str | None:
    match = _RDS_INSTANCE_HOST.fullmatch(server.url.host) if server.url else None
    return match[1] if match else None


def _spellings(server: Server) -> tuple[str, str, str]:
    host = server.url.host.lower() if server.url else ""
    return host, host.partition(".")[0], server.name.lower()


def _identifiers(server: Server, tags: Mapping[str, frozenset[str]]) -> set[str]:
    found = {_rds_instance(server), server.aws and (server.aws.cluster or server.aws.instance)}
    if server.url and "." in server.url.host:
        found.add(server.url.host)
    if len(tags) == 1:  # Of several tags, one such as `env:prod` is no name.
        found.update(value for values in tags.values() for value in values if "*" not in value)
    return {each.casefold() for each in found if isinstance(each, str)}
