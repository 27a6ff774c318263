"""Keeps from an asker the resources and names of the servers that they may not learn of."""

import re
from collections.abc import Iterable
from dataclasses import replace

from dosa_bot.inventory import Inventory, Server
from dosa_bot.servers.aws.api import Account
from dosa_bot.servers.aws.resources import Resource


class Screen:
    """For one call. It learns more names from each resource that passes through it."""

    def __init__(self, inventory: Inventory, hidden_servers: frozenset[str]) -> None:
        self.servers = [each for each in inventory.servers.values() if each.name not in hidden_servers]
        hidden = [each for each in inventory.servers.values() if each.name in hidden_servers]
        self._hidden_ids = {name for server in hidden for name in _ids(server)}
        self._hidden_names = self._hidden_ids | _nicknames(hidden)
        self._visible_names = _nicknames(self.servers).union(*map(_ids, self.servers))
        self._known: dict[Account, dict[str, Server]] = {}
        self._pattern: re.Pattern[str] | None = None

    def owner(self, resource: Resource) -> Server | None:
        """The visible server that it is."""
        if resource.service != "rds":
            return None
        known = self._known_in(resource.account)
        return next(
            (known[name] for name in (resource.id, *resource.hosts, *sorted(resource.ids)) if name in known),
            None,
        )

    def let_through(self, resources: Iterable[Resource]) -> list[Resource]:
        """Give it whole listings: a replica holds its source's rows, and so does the replica's replica."""
        resources = list(resources)
        hidden_ids = set(self._hidden_ids)
        unowned = [
            each for each in resources if each.service == "rds" and hidden_ids and not self.owner(each)
        ]
        hidden: list[Resource] = []
        while more := [each for each in unowned if hidden_ids & {*each.ids, each.source}]:
            hidden += more
            hidden_ids.update(*(each.ids for each in more))
            unowned = [each for each in unowned if each not in more]
        self._learn(hidden=hidden_ids)
        hidden_arns = {each.arn for each in hidden}
        return [self.visible_part(each) for each in resources if each.arn not in hidden_arns]

    def visible_part(self, resource: Resource) -> Resource:
        """A cluster, or an instance and its replicas, may be split between hidden and visible servers."""
        if not self._hidden_ids:
            return resource
        if resource.service != "rds" or not self._hidden_ids & resource.ids:
            self._learn(visible=resource.ids)
            return resource
        visible_ids = self._known_in(resource.account).keys()
        hidden_ids = self._hidden_ids - visible_ids
        is_whole_hidden = bool(hidden_ids & {resource.id, *resource.hosts})
        nodes = tuple(
            each
            for each in resource.instances
            if visible_ids & {each.id, each.host}
            or not (is_whole_hidden or hidden_ids & {each.id, each.host})
        )
        part = replace(resource, nodes=nodes)
        shown = part.ids - {resource.id, *resource.hosts} if is_whole_hidden else part.ids
        self._learn(hidden=resource.ids - shown, visible=shown)
        return part

    def refuses(self, name: str) -> bool:
        return name in self._hidden_names and name not in self._visible_names

    def redact(self, text: str) -> str:
        if not self._hidden_names:
            return text
        return self._names.sub(lambda name: "…" if self.refuses(name[0].lower()) else name[0], text)

    def may_be_about_hidden(self, text: str) -> bool:
        """Also true of a name that a visible server shares, as happens between accounts."""
        return bool(self._hidden_names) and any(
            name.lower() in self._hidden_names for name in self._names.findall(text)
        )

    def _known_in(self, account: Account) -> dict[str, Server]:
        if account not in self._known:
            # A writer comes before its readers, and wins.
            self._known[account] = {name: each for each in self.servers[::-1] for name in _ids(each, account)}
        return self._known[account]

    def _learn(self, hidden: Iterable[str] = (), visible: Iterable[str] = ()) -> None:
        self._hidden_names.update(hidden)
        self._visible_names.update(visible)
        self._pattern = None

    @property
    def _names(self) -> re.Pattern[str]:
        if self._pattern is None:
            # Longest first, so that a visible `order-prd-dev` is not taken for a hidden `order-prd`.
            names = sorted(self._hidden_names | self._visible_names, key=len, reverse=True)
            self._pattern = re.compile(
                rf"(?<![a-z0-9])(?:{'|'.join(map(re.escape, names))})(?![a-z0-9])", re.IGNORECASE
            )
        return self._pattern


def _ids(server: Server, account: Account | None = None) -> set[str]:
    """What AWS would know a server by. An endpoint is unique; an identifier only within one account."""
    ids = {server.url.host} if server.url else set()
    if (aws := server.aws) and account in (None, Account(aws.region, aws.role_arn)):
        ids.add((aws.cluster or aws.instance or "").rpartition(":")[2])  # It may be given as an ARN.
    return {each.lower() for each in ids}


def _nicknames(servers: list[Server]) -> set[str]:
    return {name.lower() for server in servers for name in (server.name, *server.aliases) if name}
