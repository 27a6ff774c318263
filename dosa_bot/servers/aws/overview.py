"""Resources as tables: many in a list, or one in detail."""

from collections import Counter

from dosa_bot.language import Words
from dosa_bot.servers.aws.fleet import Fleet
from dosa_bot.servers.aws.resources import Instance, Node, Resource
from dosa_bot.servers.aws.tables import Listing

_LIST = Words(ko="AWS 리소스", en="AWS resources")
_LIST_COLUMNS = Words(
    ko="서비스|식별자|리전|엔진|상태|노드|서버", en="service|id|region|engine|status|nodes|server"
)
_FACT_COLUMNS = Words(ko="항목|값", en="setting|value")
_NODES = Words(ko="노드", en="Nodes")
_NODE_COLUMNS = Words(
    ko="식별자|역할|상태|클래스|가용 영역|엔드포인트|Performance Insights",
    en="id|role|status|class|zone|endpoint|Performance Insights",
)


def resource_list(fleet: Fleet, resources: list[Resource], contains: str) -> Listing:
    def row(resource: Resource) -> list[str]:
        sizes = Counter(node.size for node in resource.nodes if node.size)
        cells = (
            resource.service,
            resource.id,
            resource.account.region,
            f"{resource.engine} {resource.version}".strip(),
            resource.status,
            ", ".join(f"{count} × {size}" for size, count in sizes.items()),
            owner.name if (owner := fleet.screen.owner(resource)) else "",
        )
        return list(map(fleet.screen.redact, cells))

    rows = [each for each in map(row, resources) if contains.casefold() in " ".join(each).casefold()]
    return Listing(_LIST, _LIST_COLUMNS, rows, most=150)


def resource_details(fleet: Fleet, resource: Resource) -> list[Listing]:
    def node_row(node: Node) -> list[str]:
        own = [node.id, node.role, node.status, node.size]
        if isinstance(node, Instance):
            return [*own, node.zone, node.host, "on" if node.insights_id else "off"]
        return [*own, "", "", ""]

    facts = {
        "ARN": resource.arn,
        "Engine": f"{resource.engine} {resource.version}",
        "Status": resource.status,
        "Endpoints": resource.hosts,
        "Replicates": resource.source,
        **resource.facts,
    }
    redact = fleet.screen.redact
    rows = [(name, redact(text)) for name, value in facts.items() if (text := _text(value))]
    details = [Listing(Words.same(redact(resource.id)), _FACT_COLUMNS, rows)]
    if resource.nodes:
        details.append(Listing(_NODES, _NODE_COLUMNS, list(map(node_row, resource.nodes))))
    return details


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={_text(each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return "" if value is None else str(value)
