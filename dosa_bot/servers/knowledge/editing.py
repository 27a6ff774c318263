"""Each change to a document, as one commit. These block, and `library` calls them in a thread."""

import difflib
import itertools
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dosa_bot.language import Words
from dosa_bot.servers.knowledge import work_history
from dosa_bot.servers.knowledge.formats.files import (
    MAX_BYTES,
    MAX_LINES,
    NOTE_SUFFIXES,
    STORE_FILES,
    STORE_TREE,
    Source,
    check_note,
    suffix_of,
)
from dosa_bot.servers.knowledge.formats.text import clean, decode
from dosa_bot.servers.knowledge.importing import Draft
from dosa_bot.servers.knowledge.names import new_stem
from dosa_bot.servers.knowledge.refusals import (
    AlreadyThere,
    BadFile,
    NotANote,
    NotSaved,
    StaleSave,
    UnknownRevision,
)
from dosa_bot.servers.knowledge.storage.repository import Repository
from dosa_bot.servers.knowledge.storage.shelf import Document, Shelf, version_of

_LINK = Words(ko="{name}은(는) 심볼릭 링크입니다.", en="{name} is a symbolic link.")


def diff(before: str, after: str) -> str:
    """Unified, without the two lines that name the files."""
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="")
    return "\n".join(itertools.islice(lines, 2, None))


def shown(data: bytes) -> str:
    """For a comparison, which is of use even where the file is broken."""
    return clean(data.decode(errors="replace"))


def readable(path: Path, data: bytes) -> str:
    """An imported tree is compared by its titles and text, not by its JSON."""
    if suffix_of(path.name) == ".json":
        with suppress(BadFile):
            tree = Source(path.name, data).tree()
            titles = (f"{'#' * (each.depth + 1)} {each.title}: {each.summary}" for each in tree.sections)
            return "\n".join([*titles, "", *tree.pages.values()])
    return shown(data)


class Editor:
    def __init__(self, shelf: Shelf, repository: Repository) -> None:
        self._shelf, self._repository = shelf, repository

    def save(self, folder: str, stem: str, text: str, based_on: str | None, author: str) -> Document:
        data = clean(text).encode()
        check_note(f"{stem}.md", data)
        if not self._shelf.find(folder, stem):
            stem = new_stem(stem)
        with self._repository.locked():
            stem, old = self._current(folder, stem, based_on, data)
            if old and suffix_of(old.name) not in NOTE_SUFFIXES:
                raise NotANote(name=f"{folder}/{stem}")
            suffix = old.suffix if old else ".md"
            return self._put(folder, stem, old, suffix, data, author, "Edit" if old else "Add")

    def delete(self, folder: str, stem: str, based_on: str, author: str) -> None:
        with self._repository.locked():
            stem, old = self._current(folder, stem, based_on, b"")
            self._repository.save(_removal(old), author, f"Delete {folder}/{stem}")

    def restore(self, folder: str, stem: str, revision: str, based_on: str | None, author: str) -> Document:
        path, data = self.content(folder, stem, revision)
        Source(clean(Path(path).name), data).tree()  # A broken version is refused, not written.
        with self._repository.locked():
            stem, old = self._current(folder, stem, based_on, data)
            action = f"Restore version {revision[:7]} of"
            return self._put(folder, stem, old, Path(path).suffix, data, author, action)

    def add(self, folder: str, draft: Draft, author: str, replace: bool) -> Document:
        suffix, data = draft.stored(f"{folder}/{new_stem(draft.stem)}")
        with self._repository.locked():
            stem, old = self._shelf.find(folder, draft.stem) or (draft.stem, None)
            if old and not replace and old.read_bytes() != data:
                raise AlreadyThere(name=f"{folder}/{stem}")
            return self._put(folder, stem, old, suffix, data, author, "Import")

    def append(self, folder: str, entry: str, entry_id: str, author: str) -> str:
        """Returns the work history's name. An entry that is already there is not added again."""
        with self._repository.locked():
            if name := self.find_entry(folder, entry_id):
                return name
            for stem in _history_stems():
                _, old = self._shelf.find(folder, stem) or (stem, None)
                if old and suffix_of(old.name) not in NOTE_SUFFIXES:
                    continue
                data = work_history.appended(
                    decode(old.read_bytes(), old.name) if old else "", entry
                ).encode()
                # Well short of the limits, which merging in a replica's entries must not pass.
                if not old or (len(data) <= MAX_BYTES[".md"] // 2 and data.count(b"\n") <= MAX_LINES // 2):
                    break
            path = old or self._new_path(folder, f"{stem}.md")
            self._repository.save({path: data}, author, f"Add an entry to {folder}/{stem}")
            return f"{folder}/{stem}"

    def find_entry(self, folder: str, entry_id: str) -> str | None:
        for stem, path in self._shelf.files(folder).items():
            if stem.startswith(work_history.STEM) and work_history.mark(entry_id) in shown(
                Path(path).read_bytes()
            ):
                return f"{folder}/{stem}"
        return None

    def version(self, folder: str, stem: str) -> str | None:
        found = self._shelf.find(folder, stem)
        return version_of(found[1].read_bytes()) if found else None

    def paths(self, folder: str, stem: str) -> list[str]:
        """Wherever in the history this document may be: it may since have been deleted or replaced."""
        directory = self._shelf.directory(folder).name
        stem, now = self._shelf.find(folder, stem) or (stem, None)
        names = [f"{directory}/{stem}{suffix}" for suffix in (*NOTE_SUFFIXES, ".json")]
        spellings = [*names, *(unicodedata.normalize("NFD", name) for name in names)]
        return [str(now.relative_to(self._shelf.root)), *spellings] if now else spellings

    def content(self, folder: str, stem: str, revision: str) -> tuple[str, bytes]:
        if found := self._repository.content(revision, self.paths(folder, stem)):
            return found
        raise UnknownRevision(name=f"{folder}/{stem}")

    def _current(self, folder: str, stem: str, based_on: str | None, draft: bytes) -> tuple[str, Path | None]:
        """The document's stem and file, provided that it is still the version that the writer saw."""
        stem, path = self._shelf.find(folder, stem) or (stem, None)
        data = path.read_bytes() if path else b""
        version = version_of(data) if path else None
        # A second press of Ctrl-S carries the old version, and the text that is already there.
        if version != (based_on or None) and data != draft:
            text = readable(path, data) if path else ""
            raise StaleSave(f"{folder}/{stem}", version, text, diff(text, shown(draft)))
        return stem, path

    def _put(
        self, folder: str, stem: str, old: Path | None, suffix: str, data: bytes, author: str, action: str
    ) -> Document:
        is_same_file = old and old.suffix == suffix and old.name != STORE_TREE
        path = old if old and is_same_file else self._new_path(folder, stem + suffix)
        self._repository.save(_removal(old) | {path: data}, author, f"{action} {folder}/{stem}")
        return self._shelf.document(folder, stem, path)

    def _new_path(self, folder: str, file: str) -> Path:
        path = self._shelf.directory(folder) / file
        if path.is_symlink() or path.parent.is_symlink():
            raise NotSaved(why=_LINK.fill(name=f"{folder}/{file}"))
        return path


def _removal(path: Path | None) -> dict[Path, bytes | None]:
    if path is None:
        return {}
    beside = [path.with_name(name) for name in STORE_FILES] if path.name == STORE_TREE else []
    return dict.fromkeys([path, *(each for each in beside if not each.is_symlink())])


def _history_stems() -> Iterator[str]:
    yield work_history.STEM
    yield from (f"{work_history.STEM}-{number}" for number in itertools.count(2))
