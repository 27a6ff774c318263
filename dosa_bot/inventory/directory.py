"""Indexes of the servers' names, so that finding one among a thousand compares only a few."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dosa_bot.inventory.entries import Server

_COMPARED = 12
# A tag such as `env:prod` is no one server's address.
_OWN_TAG = re.compile(r"(?:db\w*identifier|database_instance|host(?:name)?|server):([\w.-]+)(?![\w.*-])")
_LOOPBACK = re.compile(r"127\.[\d.]+|::1|/.*")


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


class Directory:
    def __init__(self, servers: Mapping[str, "Server"], by_nickname: Mapping[str, list["Server"]]) -> None:
        self._nicknames = {word: [each.name for each in named] for word, named in by_nickname.items()}
        by_endpoint: dict[str, list[str]] = defaultdict(list)
        by_word: dict[str, set[str]] = defaultdict(set)
        for name, server in servers.items():
            for endpoint in set(_endpoints(server)):
                by_endpoint[endpoint].append(name)
            writer = servers[server.writer or name]
            for word in [*re.findall(r"[^\W\d_]+", f"{name} {writer.name}"), *writer.aliases]:
                by_word[fold(word)].add(name)
            by_word[server.engine or ""].add(name)
        # Whatever stands for a server: a nickname, or else a host, an AWS id or a Datadog tag.
        self.called: dict[str, list[str]] = by_endpoint | self._nicknames
        self.lengths = sorted({len(word) for word in self.called}, reverse=True)
        # The words of names, the aliases and the engines. A reader has its writer's too.
        self.by_word = dict(by_word)
        self._by_pair: dict[tuple[str, str], list[str]] = defaultdict(list)
        for nickname in sorted(self._nicknames, key=len):
            for pair in _pairs(nickname):
                self._by_pair[pair].append(nickname)

    def near(self, word: str, cutoff: float = 0.6) -> list[str]:
        """The servers whose nicknames resemble the word, likeliest first."""
        word = word[:80]
        known: Iterable[str] = self._nicknames
        if len(self._nicknames) > _COMPARED:
            shared = Counter(chain.from_iterable(self._by_pair.get(pair, ()) for pair in _pairs(word)))
            known = [nickname for nickname, _ in shared.most_common(_COMPARED)]
        close = difflib.get_close_matches(word, known, n=5, cutoff=cutoff)
        return list(dict.fromkeys(name for nickname in close for name in self._nicknames[nickname]))


def _endpoints(server: "Server") -> Iterator[str]:
    said = [server.url.host] if server.url else []
    said += [server.aws.cluster or server.aws.instance or ""] if server.aws else []
    for tag in _OWN_TAG.finditer(server.datadog_scope or ""):
        said += [tag[0], tag[1]]
    # A host called `db` or `main` would be found in ordinary sentences.
    return (fold(each) for each in said if re.search(r"[-.:\d]", each) and not _LOOPBACK.fullmatch(each))


def _pairs(word: str) -> Iterable[tuple[str, str]]:
    return dict.fromkeys(pairwise(f" {word} "))
