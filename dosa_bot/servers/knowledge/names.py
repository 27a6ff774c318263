"""`SERVER/stem` and `_shared/stem`: which folder a name means, and who may know of it."""

import re
from collections.abc import Collection

from dosa_bot.errors import UnknownServer
from dosa_bot.inventory import Inventory
from dosa_bot.servers.knowledge.formats.files import MAX_BYTES, STORE_FILES, STORE_TREE, suffix_of
from dosa_bot.servers.knowledge.formats.text import clean, fold, one_line
from dosa_bot.servers.knowledge.refusals import BadName
from dosa_bot.servers.knowledge.storage.shelf import SHARED

LONGEST_STEM = 60
NOT_IN_A_NAME = re.compile(r'[/\\:*?"<>|\t\n]')  # Someone will clone the notes on Windows.


class Names:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self.folders = [SHARED, *inventory.entries]
        self._folded = set(map(fold, self.folders))

    def folder(self, server: str, hidden: Collection[str] = ()) -> str:
        """By name or alias. A reader uses its writer's, and a hidden server is as unknown as any other."""
        if fold(server.strip()) == SHARED:
            return SHARED
        try:
            found = self._inventory.server(server)
            if found.name not in hidden and found.writer not in hidden:
                return found.writer or found.name
        except UnknownServer:
            if not hidden:
                raise
        raise UnknownServer(name=server[:80], hint="")

    def split(self, name: str, hidden: Collection[str] = ()) -> tuple[str, str]:
        server, slash, stem = clean(name).strip().partition("/")
        if not slash or not stem or "/" in stem:
            raise BadName(name=one_line(clean(name), 80))
        return self.folder(server, hidden), stem

    def is_document(self, path: str) -> bool:
        """Whether Dosa may commit this file. Whatever else lies in the folder may be private."""
        folder, *rest = path.split("/")
        if fold(folder) not in self._folded or not rest or any(part.startswith((".", "~$")) for part in rest):
            return False
        return suffix_of(path) in MAX_BYTES if len(rest) == 1 else rest[1] in (STORE_TREE, *STORE_FILES)


def stem_from(title: str) -> str:
    """The nearest thing to a file's name or a heading that a document may be called."""
    return NOT_IN_A_NAME.sub("-", title).lstrip("._~ ")[:LONGEST_STEM].rstrip(". ")


def new_stem(stem: str) -> str:
    bare = stem.removesuffix(".md")
    is_trimmed = bare == bare.lstrip("._~ ").rstrip(". ")
    if not 0 < len(bare) <= LONGEST_STEM or not is_trimmed or NOT_IN_A_NAME.search(bare):
        raise BadName(name=one_line(stem, 80))
    return bare
