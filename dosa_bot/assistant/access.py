"""Who may ask, about which servers, and whether they may see rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dosa_bot.errors import DosaError
from dosa_bot.inventory import Inventory, Server
from dosa_bot.inventory.entries import ServerEntry
from dosa_bot.questions import Asker


class GuestRefused(DosaError):
    ko = "게스트와 외부 조직 사용자에게는 답하지 않습니다. 관리자가 slack.allow_guests로 허용할 수 있습니다."
    en = "Dosa does not answer guests or other organisations. An operator can set slack.allow_guests."


class SharedChannelRefused(DosaError):
    ko = (
        "외부와 공유된 채널에서는 답하지 않습니다. "
        "내부 채널에서 물어보거나, 관리자가 slack.allow_shared_channels로 허용해야 합니다."
    )
    en = (
        "Dosa does not answer in a channel shared with another organisation. "
        "Ask in an internal one, or have an operator set slack.allow_shared_channels."
    )


class NoServersHere(DosaError):
    ko = "이 채널에서 물어볼 수 있는 서버가 없습니다. dosa.yaml의 channels에 적힌 채널에서 물어봐 주세요."
    en = "No server may be asked about here. Ask in a channel that dosa.yaml lists under channels."


@dataclass(frozen=True)
class Access:
    """The servers as seen from one place. To everything that reads `visible`, the others do not exist."""

    visible: Inventory
    whole: Inventory
    is_terminal: bool
    channel: str | None
    is_console: bool = False

    @cached_property
    def hidden(self) -> frozenset[str]:
        return frozenset(self.whole.servers.keys() - self.visible.servers.keys())

    def only(self, name: str) -> "Access":
        """One server with its readers, and no rows: for work that nobody asked for."""
        server = self.visible.server(name)
        writer = server.writer or server.name
        return Access(
            _part(self.whole, {writer: self.whole.entries[writer]}), self.whole, False, channel=None
        )

    def resolve(self, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], list[Server]]:
        """Put names in place of nicknames. A hidden server fails just as one that does not exist."""
        checked = {name: value for name, value in arguments.items() if value is not None}
        servers = []
        if "server" in checked:
            servers.append(self.visible.server(str(checked["server"])))
            checked["server"] = servers[0].name
        if "servers" in checked:
            given = checked["servers"] if isinstance(checked["servers"], list) else [checked["servers"]]
            several = [self.visible.server(str(each)) for each in given]
            checked["servers"] = [server.name for server in several]
            servers += several
        return checked, servers

    def may_read_rows(self, server: Server) -> bool:
        if self.is_console:  # Rows that are kept to some channels' members are not for all who sign in.
            return server.read_rows and not server.channels
        return server.read_rows and (self.is_terminal or self.channel in server.channels)

    def must_withhold_rows(self, named: list[Server]) -> bool:
        """A call that names no server may touch any of them."""
        servers = named or [server for server in self.visible.servers.values() if server.read_rows]
        return not (servers and all(map(self.may_read_rows, servers)))


def _part(whole: Inventory, entries: Mapping[str, ServerEntry]) -> Inventory:
    return Inventory.model_validate({"servers": entries, "timezone": whole.timezone})


class Gate:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._listed = {channel for entry in inventory.entries.values() for channel in entry.channels}
        self._by_channel: dict[str | None, Access] = {}

    def admit(self, asker: Asker) -> Access:
        whole = self._inventory
        if asker.via == "terminal":
            return Access(whole, whole, is_terminal=True, channel=None)
        if asker.via == "web":
            return Access(whole, whole, is_terminal=False, channel=None, is_console=True)
        if asker.is_guest and not whole.slack.allow_guests:
            raise GuestRefused
        if asker.is_shared_channel and not whole.slack.allow_shared_channels:
            raise SharedChannelRefused
        # Every channel that no server lists sees the same, so they share one entry.
        channel = asker.channel if asker.channel in self._listed else None
        if channel not in self._by_channel:
            entries = {
                name: entry
                for name, entry in whole.entries.items()
                if not entry.channels or channel in entry.channels
            }
            if not entries:
                raise NoServersHere
            visible = _part(whole, entries)
            self._by_channel[channel] = Access(visible, whole, is_terminal=False, channel=channel)
        return self._by_channel[channel]
