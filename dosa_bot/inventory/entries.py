"""The shape of dosa.yaml."""

import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)

from dosa_bot.errors import UnknownServer
from dosa_bot.inventory.address import Address, Engine
from dosa_bot.inventory.directory import Directory, fold
from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Language, Words

_NEAR_MATCHES = Words(ko=" 비슷한 이름: {names}", en=" Did you mean: {names}?")


def _matching(pattern: str, problem: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(problem)
        return text

    return AfterValidator(check)


_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Url = Annotated[
    Address, PlainValidator(lambda url: url if isinstance(url, Address) else Address.parse(str(url)))
]
Name = Annotated[str, _matching(r"\w[\w.-]*", "a name has only letters, digits, '.', '_' and '-'")]
Names = Annotated[list[str], _ONE_OR_MANY]
Channel = Annotated[
    str, _matching(r"[CGD][A-Z0-9]+", "give the channel's id, such as C0123ABCD, not its name")
]
Channels = Annotated[list[Channel], _ONE_OR_MANY]
People = Annotated[
    list[
        Annotated[
            str, _matching(r"[UWS][A-Z0-9]+", "give a user's id (U…) or a user group's (S…), not a name")
        ]
    ],
    _ONE_OR_MANY,
]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = {field.alias or name for name, field in cls.model_fields.items()}
            return {key: value for key, value in given.items() if value is not None or key not in known}
        return given


class AwsEntry(_Entry):
    region: str
    cluster: str | None = None
    instance: str | None = None
    role_arn: str | None = None

    @model_validator(mode="after")
    def _names_one_resource(self) -> Self:
        if bool(self.cluster) == bool(self.instance):
            raise ValueError("give either `cluster` or `instance`")
        return self


class ServerEntry(_Entry):
    url: Url | None = None
    aliases: Names = []
    readers: dict[Name, Url] = {}
    aws: AwsEntry | None = None
    datadog_scope: str | None = None
    read_rows: bool = False
    allow_kill: bool = False
    record: bool = True
    channels: Channels = []

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if self.url is None and self.aws is None:
            raise ValueError("a server needs `url` or `aws`")
        return self


class Server(ServerEntry):
    """An entry under its name. A reader is a server too, with its writer's permissions."""

    name: str
    writer: str | None = None

    @property
    def engine(self) -> Engine | None:
        return self.url.engine if self.url else None

    @property
    def is_on_rds(self) -> bool:
        return self.aws is not None or bool(self.url and ".rds.amazonaws.com" in self.url.host)


class SlackEntry(_Entry):
    approvers: People = []
    second_person: bool = False
    alert_channels: Channels = []
    webhook_channel: Channel | None = None  # Otherwise the first alert channel
    alert_language: Language | None = None  # Otherwise each alert's own
    allow_guests: bool = False
    allow_shared_channels: bool = False


class PerfEntry(_Entry):
    reports: Path | None = None
    max_rows: PositiveInt = 200
    max_bytes: int = Field(default=16_384, ge=1024)
    max_rows_examined: PositiveInt = 5_000_000
    thresholds: Thresholds = Thresholds()


class HistoryEntry(_Entry):
    interval: float = Field(default=10, ge=0.1, le=60)  # Seconds between probes
    days: float = Field(default=3, gt=0, le=90)
    megabytes: float = Field(default=256, ge=1, le=1 << 20)  # For the whole fleet


class DatadogEntry(_Entry):
    max_downtime_hours: PositiveFloat = 24


class KnowledgeEntry(_Entry):
    path: Path = Path("knowledge")
    remote: SecretStr | None = None


class McpServerEntry(_Entry):
    url: str | None = None
    token: SecretStr | None = None
    command: Names = []
    env: dict[str, SecretStr] = {}
    tools: Names = []
    read_only: Names = []

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("give either `url` or `command`")
        return self


class Inventory(_Entry):
    timezone: ZoneInfo = ZoneInfo("UTC")
    entries: dict[Name, ServerEntry] = Field(alias="servers", min_length=1)
    slack: SlackEntry = SlackEntry()
    perf: PerfEntry = PerfEntry()
    history: HistoryEntry = HistoryEntry()
    datadog: DatadogEntry = DatadogEntry()
    knowledge: KnowledgeEntry = KnowledgeEntry()
    mcp_servers: dict[Name, McpServerEntry] = {}

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        seen: set[str] = set()
        for name in [*self.entries, *(reader for entry in self.entries.values() for reader in entry.readers)]:
            if fold(name) in seen:
                raise ValueError(f"two servers or readers are called '{name}'; rename one")
            seen.add(fold(name))
        return self

    @cached_property
    def servers(self) -> dict[str, Server]:
        """Every server by name, each writer followed by its readers."""
        servers = {}
        for name, entry in self.entries.items():
            servers[name] = writer = Server(name=name, **dict(entry))
            for reader, url in entry.readers.items():
                own = {"name": reader, "writer": name, "url": url, "aliases": [], "readers": {}}
                servers[reader] = writer.model_copy(update={**own, "aws": None, "datadog_scope": None})
        return servers

    @cached_property
    def by_nickname(self) -> dict[str, list[Server]]:
        """Names and aliases in NFC and lower case. An alias may be shared; a name beats an alias."""
        nicknames: dict[str, list[Server]] = {}
        for server in self.servers.values():
            for alias in {fold(alias) for alias in server.aliases}:
                nicknames.setdefault(alias, []).append(server)
        return nicknames | {fold(name): [server] for name, server in self.servers.items()}

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.servers, self.by_nickname)

    def server(self, nickname: str) -> Server:
        """The one server with this name or alias. Anything less certain raises `UnknownServer`."""
        matches = self.by_nickname.get(fold(nickname), [])
        if len(matches) == 1:
            return matches[0]
        near = [server.name for server in matches] or self.near(nickname)
        raise UnknownServer(
            name=nickname[:80], hint=_NEAR_MATCHES.fill(names=", ".join(near)) if near else ""
        )

    def near(self, nickname: str) -> list[str]:
        """The names of servers that a mistyped nickname may mean, likeliest first."""
        return self.directory.near(fold(nickname))
