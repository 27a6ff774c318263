"""All that can be done with the notes, for the MCP server, the web console and the commands alike.

async with open_library(inventory) as library:
    note = await library.read("order-prd/cpu")
    await library.save(note.name, note.text + "…", based_on=note.version, author="Kim <kim@example.com>")
"""

import asyncio
import difflib
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from typing import ParamSpec, TypeVar

from dosa_bot.errors import UnknownServer
from dosa_bot.inventory import Inventory
from dosa_bot.language import Words
from dosa_bot.servers.knowledge import searching, work_history
from dosa_bot.servers.knowledge.editing import Editor, diff, readable
from dosa_bot.servers.knowledge.formats.files import Source
from dosa_bot.servers.knowledge.formats.text import clean, fold, one_line
from dosa_bot.servers.knowledge.formats.tree import Tree
from dosa_bot.servers.knowledge.importing import Draft
from dosa_bot.servers.knowledge.names import Names
from dosa_bot.servers.knowledge.refusals import BadName, UnknownDocument, UnknownRevision
from dosa_bot.servers.knowledge.storage.remote import OutOfStep, Remote
from dosa_bot.servers.knowledge.storage.repository import Repository, Revision
from dosa_bot.servers.knowledge.storage.shelf import Document, Listing, Problem, Shelf
from dosa_bot.servers.knowledge.storage.syncing import Syncing

SYNC_SECONDS = 60.0
_NEAR = Words(ko=" 비슷한 이름: {names}", en=" Did you mean: {names}?")

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Library:
    """`hidden` names the servers whose documents do not exist for the caller."""

    def __init__(self, inventory: Inventory, sync_seconds: float) -> None:
        root, url = inventory.knowledge.path.absolute(), inventory.knowledge.remote
        self.inventory, self.names = inventory, Names(inventory)
        self._shelf = Shelf(root)
        self._repository = Repository(root, self.names.is_document)
        self._editor = Editor(self._shelf, self._repository)
        self._writing = asyncio.Lock()  # So that waiting saves do not take the threads that readers need
        self._changed: dict[str, tuple[str, date]] = {}
        remote = Remote(self._repository, url.get_secret_value().strip()) if url else None
        self._syncing = Syncing(remote, sync_seconds) if remote else None

    @property
    def trouble(self) -> OutOfStep | None:
        """Why the folder and the remote were not in step at the last try."""
        return self._syncing.trouble if self._syncing else None

    async def sync(self) -> OutOfStep | None:
        """Pull and push now. Returns at once where there is no remote."""
        return await self._syncing.now() if self._syncing else None

    async def aclose(self) -> None:
        if self._syncing:
            await self._syncing.aclose()

    async def listings(self, *servers: str) -> list[Listing]:
        """Of these servers, or with none, of `_shared` and every server."""
        folders = [self.names.folder(server) for server in servers] or self.names.folders
        return await asyncio.to_thread(lambda: [self._shelf.listing(folder) for folder in folders])

    async def document_names(self, hidden: Collection[str] = ()) -> list[str]:
        """Opens no file, so it includes the broken ones."""
        folders = [folder for folder in self.names.folders if folder not in hidden]
        return await asyncio.to_thread(
            lambda: [f"{folder}/{stem}" for folder in folders for stem in self._shelf.files(folder)]
        )

    async def strays(self) -> list[Problem]:
        """Folders that belong to no server."""
        return await asyncio.to_thread(self._shelf.strays, self.names.folders)

    async def read(self, name: str, hidden: Collection[str] = ()) -> Document:
        """Raises `UnknownDocument`, or `BadFile` for a broken one."""
        with suppress(BadName, UnknownServer):
            folder, stem = self.names.split(name, hidden)
            if found := await asyncio.to_thread(self._shelf.find, folder, stem):
                return await asyncio.to_thread(self._shelf.document, folder, *found)
        typed = one_line(clean(name), 80)
        near = await asyncio.to_thread(_near, fold(typed), await self.document_names(hidden))
        raise UnknownDocument(name=typed, hint=_NEAR.fill(names=", ".join(near)) if near else "")

    async def version(self, name: str) -> str | None:
        """Also of a broken document, so that it can be restored or deleted. None where there is none."""
        return await asyncio.to_thread(self._editor.version, *self.names.split(name))

    async def last_changed(self, document: Document) -> date:
        known = self._changed.get(document.name)
        if not known or known[0] != document.version:
            at = await asyncio.to_thread(self._repository.last_changed, document.path, document.version)
            known = self._changed[document.name] = (
                document.version,
                at.astimezone(self.inventory.timezone).date(),
            )
        return known[1]

    async def search(self, query: str, *servers: str, most: int = 50) -> list[searching.Hit]:
        documents = [document for listing in await self.listings(*servers) for document in listing.documents]
        return await asyncio.to_thread(lambda: list(islice(searching.search(documents, query), most)))

    @staticmethod
    async def preview(text: str, stem: str = "note") -> Tree:
        """The tree that a draft would have."""
        return await asyncio.to_thread(Source(f"{stem or 'note'}.md", clean(text).encode()).tree)

    async def save(self, name: str, text: str, *, based_on: str | None, author: str) -> Document:
        """`based_on` is the version that was edited, or None for a new note. Raises `StaleSave`."""
        return await self._write(self._editor.save, *self.names.split(name), text, based_on, author)

    async def delete(self, name: str, *, based_on: str, author: str) -> None:
        await self._write(self._editor.delete, *self.names.split(name), based_on, author)

    async def add(self, server: str, draft: Draft, *, author: str, replace: bool = False) -> Document:
        """Store what `importing` has read. Raises `AlreadyThere`."""
        return await self._write(self._editor.add, self.names.folder(server), draft, author, replace)

    async def append(self, server: str, text: str, *, author: str, at: datetime, entry_id: str) -> str:
        """Add an entry to the work history, once for each id. Returns the document's name."""
        entry = work_history.entry(text, author, at.astimezone(self.inventory.timezone), entry_id)
        return await self._write(self._editor.append, self.names.folder(server), entry, entry_id, author)

    async def find_entry(self, server: str, entry_id: str) -> str | None:
        return await asyncio.to_thread(self._editor.find_entry, self.names.folder(server), entry_id)

    async def history(self, name: str, most: int = 100) -> list[Revision]:
        """Newest first. A deleted document still has one."""
        paths = await asyncio.to_thread(self._editor.paths, *self.names.split(name))
        return await asyncio.to_thread(self._repository.history, paths, most)

    async def text_at(self, name: str, revision: str) -> str:
        path, data = await asyncio.to_thread(self._editor.content, *self.names.split(name), revision)
        return await asyncio.to_thread(readable, Path(path), data)

    async def diff(self, name: str, revision: str) -> str:
        """What that revision changed."""
        texts = []
        for each in (f"{revision}^", revision):
            try:
                texts.append(await self.text_at(name, each))
            except UnknownRevision:
                if texts == [""]:
                    raise
                texts.append("")  # The revision added it, or deleted it.
        return await asyncio.to_thread(diff, *texts)

    async def restore(self, name: str, revision: str, *, based_on: str | None, author: str) -> Document:
        """Save an old version as the newest. `based_on` is None for a deleted document."""
        return await self._write(self._editor.restore, *self.names.split(name), revision, based_on, author)

    async def _write(
        self, change: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs
    ) -> Result:
        async with self._writing:
            result = await asyncio.to_thread(change, *arguments, **named)
        if self._syncing:
            self._syncing.saved()
        return result


def _near(typed: str, names: list[str]) -> list[str]:
    folded = {fold(name): name for name in names}
    same_stem = [name for name in folded if name.partition("/")[2] == typed]
    return [folded[name] for name in (same_stem or difflib.get_close_matches(typed, folded))[:3]]


_open: dict[int, tuple[Library, int]] = {}


@asynccontextmanager
async def open_library(inventory: Inventory, sync_seconds: float = SYNC_SECONDS) -> AsyncIterator[Library]:
    """All who open it with the same inventory share one library, which closes after the last of them."""
    key = id(inventory)
    library, users = _open.get(key) or (Library(inventory, sync_seconds), 0)
    _open[key] = library, users + 1
    try:
        yield library
    finally:
        _, users = _open.pop(key)
        if users > 1:
            _open[key] = library, users - 1
        else:
            await library.aclose()
