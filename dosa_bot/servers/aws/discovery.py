"""Inventory entries for the databases that an account holds and dosa.yaml does not."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from dosa_bot.inventory import Address
from dosa_bot.servers.aws.resources import Instance, Resource

SHARED_PASSWORD = "DOSA_DB_PASSWORD"


@dataclass(slots=True)
class Plan:
    entries: dict[str, list[str]] = field(default_factory=dict)  # Each one's lines, without indentation
    known: int = 0
    advice: list[str] = field(default_factory=list)


def plan(
    resources: list[Resource], existing: Mapping[str, Any], environment: Mapping[str, str] = os.environ
) -> Plan:
    """`existing` is `servers` as written. A second entry for a server would get round its `channels`."""
    made = Plan()
    entries = {name: entry for name, entry in existing.items() if isinstance(entry, dict)}
    taken = {str(name).casefold() for name in existing}
    for entry in entries.values():
        aliases = entry.get("aliases") or []
        taken |= {str(name).casefold() for name in [*_part(entry, "readers"), *_as_list(aliases)]}

    def free_name(wanted: str, resource: Resource) -> str:
        names = (wanted, f"{wanted}-{resource.account.region}", f"{wanted}-{resource.arn.split(':')[4]}")
        name = next((each for each in names if each.casefold() not in taken), f"{names[1]}-{len(taken)}")
        taken.add(name.casefold())
        return name

    for resource in sorted(resources, key=lambda each: (each.id, each.account.region)):
        if owner := next(
            (name for name, entry in entries.items() if _is_entry_of(resource, name, entry)), None
        ):
            made.known += 1
            if not entries[owner].get("aws"):
                made.advice.append(
                    f"{owner} looks like {resource.id}. If it is, give it `{_aws_line(resource)}`"
                )
            continue
        name = free_name(resource.id, resource)
        tag = "dbclusteridentifier" if resource.is_cluster else "dbinstanceidentifier"
        lines = [_aws_line(resource), f"datadog_scope: {tag}:{resource.id}"]
        own = next(
            (each for each in resource.instances if each.id == resource.id or resource.is_cluster), None
        )
        if resource.sql_engine and own and own.host:
            variable = re.sub(r"\W", "_", name).upper() + "_PASSWORD"
            variable = next((each for each in (variable, SHARED_PASSWORD) if environment.get(each)), variable)
            readers = [each for each in resource.instances if each is not own and each.host]
            logins = [f"url: {_url(resource, own, variable, *resource.hosts[:1])}"]
            logins += ["readers:"] if readers else []
            logins += [
                f"  {_key(free_name(each.id, resource))}: {_url(resource, each, variable)}"
                for each in readers
            ]
            # A variable that is not set would keep the whole file from loading.
            lines += logins if environment.get(variable) else [f"# {line}" for line in logins]
        made.entries[name] = [f"{_key(name)}:", *(f"  {line}" for line in lines)]
    return made


def _part(entry: Mapping[str, Any], key: str) -> dict[str, Any]:
    part = entry.get(key)
    return part if isinstance(part, dict) else {}


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _expanded(value: object) -> str:
    # A password's variable stays as it is: it may hold anything, and only the host matters.
    login, at, rest = str(value).rpartition("@")
    return login + at + os.path.expandvars(rest)


def _is_entry_of(resource: Resource, name: str, entry: Mapping[str, Any]) -> bool:
    if aws := {key: _expanded(value) for key, value in _part(entry, "aws").items()}:
        identifier = (aws.get("cluster") or aws.get("instance") or "").lower().rpartition(":")[2]
        role_account = aws.get("role_arn", "").split(":")[4:5]
        is_here = aws.get("region") == resource.account.region
        if is_here and identifier in resource.ids and role_account in ([], resource.arn.split(":")[4:5]):
            return True
    elif name.casefold() == resource.id.casefold():
        return True  # Probably reached through a proxy or a DNS alias
    for url in (entry.get("url"), *_part(entry, "readers").values()):
        with suppress(ValueError):
            if Address.parse(_expanded(url)).host.lower() in resource.ids:
                return True
    return False


def _key(name: str) -> str:
    return json.dumps(name) if name.lower() == "null" else name


def _aws_line(resource: Resource) -> str:
    role = f', role_arn: "{resource.account.role_arn}"' if resource.account.role_arn else ""
    kind = "cluster" if resource.is_cluster else "instance"
    return f"aws: {{region: {resource.account.region}, {kind}: {_key(resource.id)}{role}}}"


def _url(resource: Resource, instance: Instance, variable: str, host: str | None = None) -> str:
    database = resource.database or ("postgres" if resource.sql_engine == "postgresql" else "")
    address = f"{host or instance.host}:{instance.port}"
    return f"{resource.sql_engine}://dosa:${{{variable}}}@{address}/{quote(database)}"
