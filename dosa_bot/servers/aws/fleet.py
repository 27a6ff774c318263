"""Finds the resource that a tool was asked about."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import get_args

from dosa_bot.errors import DosaError, UnknownServer
from dosa_bot.inventory import AwsEntry, Inventory, Server
from dosa_bot.language import Words
from dosa_bot.servers.aws import neighbours, rds
from dosa_bot.servers.aws.api import Account, Api
from dosa_bot.servers.aws.failures import Gaps, Unseen
from dosa_bot.servers.aws.resources import Resource, Service
from dosa_bot.servers.aws.screen import Screen

_LISTINGS: dict[Service, tuple[Callable[[Api, Account], Awaitable[list[Resource]]], ...]] = {
    "rds": (rds.list_databases,),
    "elasticache": (neighbours.list_caches, neighbours.list_serverless_caches),
    "opensearch": (neighbours.list_domains,),
    "msk": (neighbours.list_kafka_clusters,),
    "mq": (neighbours.list_brokers,),
}
_NO_ENTRY = Words(ko="{server} 서버에는 `aws` 항목이 없습니다.", en="{server} has no `aws` entry.")
_ADD_ENTRY = Words(
    ko="dosa.yaml에 추가해 주세요. `dosa discover`가 찾아 줍니다.",
    en="Add one in dosa.yaml; `dosa discover` finds it.",
)


class UnknownResource(DosaError):
    ko = "인벤토리의 AWS 계정과 리전에 '{name}' 리소스가 없습니다. aws_resources로 목록을 확인하세요."
    en = "The inventory's AWS accounts and regions have no resource '{name}'. aws_resources lists them."


class AmbiguousResource(DosaError):
    ko = "'{name}' 리소스가 여럿입니다. ARN으로 지정해 주세요: {arns}"
    en = "Several resources are called '{name}'. Give one's ARN: {arns}"


class OneTarget(DosaError):
    ko = "`server`와 `resource` 중 하나만 지정해 주세요."
    en = "Give either `server` or `resource`."


class Fleet:
    """The inventory's AWS accounts, for one call of one asker."""

    def __init__(self, api: Api, inventory: Inventory, hidden_servers: frozenset[str]) -> None:
        self.api, self.inventory, self.hidden_servers = api, inventory, hidden_servers
        self.screen = Screen(inventory, hidden_servers)
        self.accounts = accounts_of(self.screen.servers)

    def server(self, nickname: str) -> Server:
        try:
            server = self.inventory.server(nickname)
            if server.name not in self.hidden_servers:
                return server
        except UnknownServer:
            if not self.hidden_servers:
                raise
        # With no near matches, which might be hidden servers.
        raise UnknownServer(name=nickname[:80], hint="")

    def entry(self, server: Server) -> AwsEntry:
        entry = self.inventory.servers[server.writer or server.name].aws
        if entry is None:
            raise Unseen(_NO_ENTRY.fill(server=server.name), _ADD_ENTRY)
        return entry

    async def of_server(self, server: Server) -> Resource:
        resource = self.screen.visible_part(await rds.describe_database(self.api, self.entry(server)))
        if server.writer and server.url:
            return _reached_by(resource, server.url.host.lower())
        return resource

    async def target(self, server: str | None, resource: str | None, gaps: Gaps) -> Resource:
        """What a tool's `server` or `resource` names. Raises `Unseen` if AWS cannot say."""
        if server and not resource:
            known = self.server(server)
            gaps.server = known.name
            return await self.of_server(known)
        if server or not resource:
            raise OneTarget
        name, unlisted = resource.strip().lower(), Gaps()
        found = [each for each in await self.resources(unlisted) if name in {each.arn.lower(), *each.ids}]
        if self.screen.refuses(name.rpartition(":")[2]):
            found = []  # The id of a hidden cluster, of which the asker may see one instance
        if len(found) > 1:
            raise AmbiguousResource(name=resource[:80], arns=", ".join(each.arn for each in found))
        if not found:
            raise unlisted.first or UnknownResource(name=resource[:80])
        if name == found[0].id.lower():
            return found[0]
        return _reached_by(found[0], name)

    async def resources(
        self, gaps: Gaps, services: Iterable[Service] = get_args(Service), accounts: Iterable[Account] = ()
    ) -> list[Resource]:
        """Everything that the asker may see, by default in the accounts of the servers that they may see."""
        listings = await asyncio.gather(
            *(
                gaps.attempt(Words.same(f"{service} ({account.region})"), listing(self.api, account))
                for account in accounts or self.accounts
                for service in services
                for listing in _LISTINGS[service]
            )
        )
        found: dict[tuple[str, str], Resource] = {}
        for each in (resource for listing in listings for resource in listing or ()):
            # Two roles may lead to the same account.
            if (each.arn, each.id) not in found or self.screen.owner(each):
                found[each.arn, each.id] = each
        visible = self.screen.let_through(found.values())
        return sorted(visible, key=lambda each: (each.service, each.id, each.account.region))


def accounts_of(servers: Iterable[Server]) -> list[Account]:
    return list(dict.fromkeys(Account(each.aws.region, each.aws.role_arn) for each in servers if each.aws))


def _reached_by(resource: Resource, name: str) -> Resource:
    """Only the nodes behind an endpoint or an id, or all of them if it is not one that AWS gave."""
    nodes = [
        each
        for each in resource.nodes
        if name in (each.id.lower(), getattr(each, "host", None))
        or (each.role == "reader" and name in resource.hosts[1:2])
    ]
    return replace(resource, nodes=tuple(nodes)) if nodes else resource
