"""AWS's three wire protocols, its permissions and its refusals."""

import asyncio
import json
import re
from contextlib import asynccontextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from aiohttp import web

from tests.standins.aws.account import ACCOUNT
from tests.standins.aws.operations import Operations, Refusal

POLICY = json.loads((Path(__file__).parents[3] / "docs/aws-iam-policy.json").read_text())
ALLOWED = {action for statement in POLICY["Statement"] for action in statement["Action"]}
_REST = {
    "/2021-01-01/domain": "ListDomainNames",
    "/2021-01-01/opensearch/domain-info": "DescribeDomains",
    "/api/v2/clusters": "ListClustersV2",
    "/v1/brokers": "ListBrokers",
}


class Aws(Operations):
    def __init__(self, now=None):
        super().__init__(now)
        self.latency = 0
        self.calls = []  # (action, parameters, access key, region)
        self.refusals = {}  # action or service prefix: [code, status, times left]
        self.url = None

    @property
    def environment(self):
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": "OWN",
            "AWS_SECRET_ACCESS_KEY": "secret",
        }

    @asynccontextmanager
    async def running(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._serve)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        try:
            yield self
        finally:
            await runner.cleanup()

    def refuse(self, action, code, status=400, times=10**6):
        self.refusals[action] = [code, status, times]

    def sent(self, action):
        return [parameters for name, parameters, *_ in self.calls if name == action]

    async def _serve(self, request):
        key, region, service = re.search(
            r"Credential=(\w+)/\d+/([\w-]+)/(\w+)/", request.headers["Authorization"]
        ).groups()
        service = {"monitoring": "cloudwatch"}.get(service, service)
        body, is_xml = await request.text(), service in ("rds", "elasticache", "sts")
        if is_xml:
            given = dict(parse_qsl(body))
            operation = given["Action"]
        else:
            given = {**request.query, **json.loads(body or "{}"), "path": request.path}
            target = request.headers.get("X-Amz-Target", "").rpartition(".")[2]
            operation = target or _REST.get(request.path, "DescribeBroker")
        action = f"{service}:{operation}"
        self.calls.append((action, given, key, region))
        await asyncio.sleep(self.latency)
        try:
            refusal = self.refusals.get(action) or self.refusals.get(service)
            if refusal and refusal[2]:
                refusal[2] -= 1
                raise Refusal(*refusal[:2])
            if action not in {*ALLOWED, "sts:AssumeRole"}:
                raise Refusal("AccessDenied", 403)
            if service in ("health", "support") and region != "us-east-1":
                raise Refusal("UnknownEndpoint", 404)
            # An assumed role's key names its account.
            scope = f":{region}:{key.removeprefix('ROLE') if key.startswith('ROLE') else ACCOUNT}:"
            result = getattr(self, f"_{service}_{operation}")(given | {"scope": scope})
        except Refusal as refusal:
            error = f"<ErrorResponse><Error><Code>{refusal.code}</Code><Message>No</Message></Error></ErrorResponse>"
            text = error if is_xml else json.dumps({"__type": refusal.code, "message": "No"})
            return web.Response(status=refusal.status, text=text)
        if is_xml:
            inner = _xml(result, _model(service).operation_model(operation).output_shape)
            return web.Response(
                text=f"<{operation}Response><{operation}Result>{inner}</{operation}Result></{operation}Response>"
            )
        return web.Response(text=json.dumps(result, default=datetime.timestamp))


@cache
def _model(service):
    import botocore.session

    return botocore.session.get_session().get_service_model(service)


def _xml(value, shape):
    """By the SDK's own model, so that a field which AWS does not have is an error."""
    if shape.type_name == "structure":
        parts = [(shape.members[name], name, each) for name, each in value.items()]
    elif shape.type_name == "list":
        parts = [(shape.member, "member", each) for each in value]
    elif isinstance(value, datetime):
        return value.isoformat()
    else:
        return str(value).lower() if isinstance(value, bool) else escape(str(value))
    tags = [(member.serialization.get("name", name), _xml(each, member)) for member, name, each in parts]
    return "".join(f"<{tag}>{inner}</{tag}>" for tag, inner in tags)
