"""The folder as it is now. Each look lists one server's files, and parses only those that have changed."""

import hashlib
import logging
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from dosa_bot.errors import DosaError, Unexpected
from dosa_bot.language import Words
from dosa_bot.servers.knowledge.formats.files import (
    MAX_BYTES,
    NOTE_SUFFIXES,
    STORE_FILES,
    STORE_TREE,
    Source,
    pdf_beside,
    suffix_of,
)
from dosa_bot.servers.knowledge.formats.text import clean, decode, fold
from dosa_bot.servers.knowledge.formats.tree import Tree
from dosa_bot.servers.knowledge.refusals import Unreadable

log = logging.getLogger(__name__)

SHARED = "_shared"
CONFLICT_COPY = re.compile(r"(.+)\.conflict-[0-9a-f]{7}")

_LINK = Words(ko="심볼릭 링크는 따라가지 않습니다", en="a symbolic link is never followed")
_TWICE = Words(
    ko="{file}: 같은 이름의 문서가 이미 있어 읽지 않았습니다. 한쪽의 이름을 바꿔 주세요.",
    en="{file} is not read, because another document has its name. Rename one.",
)
_NESTED = Words(
    ko="{file}: 하위 폴더의 문서는 읽지 않습니다. 한 단계 위로 옮겨 주세요.",
    en="Documents in the subfolder {file} are not read. Move them up one level.",
)
_BARE_PDF = Words(
    ko="{file}: PDF는 `dosa knowledge import`로 가져와야 읽을 수 있습니다.",
    en="{file} is read only once `dosa knowledge import` has imported it.",
)
_CONFLICT = Words(
    ko="충돌: 두 사람이 {original}의 같은 곳을 고쳤습니다. 나중 것은 {name}에 있으니 합친 뒤 지워 주세요.",
    en="Conflict: two people changed the same part of {original}. The later text is in {name}: "
    "merge it in, then delete it.",
)
_NO_SERVER = Words(
    ko="{file}: 인벤토리에 이 이름의 서버(리더 제외)가 없어 읽지 않습니다.",
    en="{file} is not read: no server in the inventory, other than a reader, has this name.",
)


@dataclass(frozen=True, slots=True)
class Document:
    name: str  # SERVER/stem
    path: Path
    version: str  # Git's id for these bytes
    tree: Tree
    text: str | None  # A note's Markdown; None for an imported tree

    @property
    def is_conflict_copy(self) -> bool:
        return bool(CONFLICT_COPY.fullmatch(self.name))


@dataclass(frozen=True, slots=True)
class Problem:
    name: str
    words: Words


@dataclass(frozen=True, slots=True)
class Listing:
    folder: str
    documents: list[Document] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def version_of(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


class Shelf:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._parsed: dict[str, dict[str, tuple[object, Document | DosaError]]] = {}

    def directory(self, folder: str) -> Path:
        """Where a server's documents are or would be, however the disk spells its name."""
        exact = self.root / folder
        if exact.exists() or not self.root.is_dir():
            return exact
        spellings = (name for name in os.listdir(self.root) if fold(name) == fold(folder))  # noqa: PTH208
        return self.root / next(spellings, folder)

    def files(self, folder: str) -> dict[str, str]:
        """The path of each document, by its stem. Nothing is opened."""
        return self._scan(folder)[0]

    def find(self, folder: str, stem: str) -> tuple[str, Path] | None:
        """A document's stem as it is listed, and its file. `stem` may carry the file's suffix."""
        files = {fold(own): (own, path) for own, path in self.files(folder).items()}
        bare = stem.rpartition(".")[0] if suffix_of(stem) in MAX_BYTES else stem
        found = files.get(fold(stem)) or files.get(fold(bare))
        return (found[0], Path(found[1])) if found else None

    def listing(self, folder: str) -> Listing:
        files, problems, pdfs = self._scan(folder)
        listing = Listing(folder, problems=problems)
        parsed = self._parsed.setdefault(folder, {})
        for gone in set(parsed).difference(files.values()):
            parsed.pop(gone, None)
        for stem, path in files.items():
            name = f"{folder}/{stem}"
            read = self._cached(folder, name, path)
            if isinstance(read, DosaError):
                problems.append(Problem(name, read.words))
                continue
            listing.documents.append(read)
            if copy := CONFLICT_COPY.fullmatch(name):
                problems.append(Problem(name, _CONFLICT.fill(original=copy[1], name=name)))
        if pdfs:
            used = [*files, *(Path(each.tree.source).stem for each in listing.documents)]
            stems = {fold(stem).removesuffix("_structure") for stem in used}
            unused = (pdf for pdf in pdfs if fold(pdf[:-4]) not in stems)
            problems += [Problem(f"{folder}/{pdf}", _BARE_PDF.fill(file=pdf)) for pdf in unused]
        return listing

    def document(self, folder: str, stem: str, path: Path) -> Document:
        """Unlike a listing, this also reads the PDF beside a tree, which is slow."""
        read = self._cached(folder, f"{folder}/{stem}", str(path))
        if isinstance(read, DosaError):
            raise read.with_traceback(None)
        if pdf := pdf_beside(path, read.tree):
            return replace(read, tree=replace(Source.read(path), pdf=Source.read(pdf)).tree())
        return read

    def strays(self, folders: Collection[str]) -> list[Problem]:
        """Folders that no question will ever reach."""
        known = set(map(fold, folders))
        names = [clean(each.name) for each in self._entries(self.root) if each.is_dir()]
        return [Problem(name, _NO_SERVER.fill(file=f"{name}/")) for name in names if fold(name) not in known]

    def _scan(self, folder: str) -> tuple[dict[str, str], list[Problem], list[str]]:
        directory = self.directory(folder)
        if directory.is_symlink():
            return {}, [Problem(folder, Unreadable(file=folder, why=_LINK).words)], []
        files: dict[str, str] = {}
        problems, pdfs, seen = [], [], set()
        try:
            for entry in self._entries(directory):
                file = clean(entry.name)
                stem, dot, suffix = file.rpartition(".")
                suffix, path, trouble = dot + suffix.lower(), entry.path, None
                if file.startswith("_") and suffix == ".json":
                    continue  # PageIndex's catalogue
                if entry.is_dir(follow_symlinks=False):
                    inside = {each.name: each for each in self._entries(Path(path))}
                    if STORE_TREE in inside and not inside[STORE_TREE].is_symlink():
                        stem, path = file, inside[STORE_TREE].path
                    elif any(suffix_of(each) in (*NOTE_SUFFIXES, ".json") for each in inside):
                        trouble = _NESTED.fill(file=f"{file}/")
                    else:
                        continue
                elif suffix not in MAX_BYTES:
                    continue
                elif not entry.is_file(follow_symlinks=False):
                    trouble = Unreadable(file=file, why=_LINK).words
                elif suffix == ".pdf":
                    pdfs.append(file)
                    continue
                if trouble or stem.casefold() in seen:
                    problems.append(Problem(f"{folder}/{file}", trouble or _TWICE.fill(file=file)))
                else:
                    seen.add(stem.casefold())
                    files[stem] = path
        except OSError as error:
            problems.append(Problem(folder, Unreadable(file=folder, why=error.strerror).words))
        return files, problems, pdfs

    @staticmethod
    def _entries(directory: Path) -> Iterator[os.DirEntry[str]]:
        """Without the hidden files, and the lock files that editors leave."""
        try:
            with os.scandir(directory) as entries:
                listed = sorted(entries, key=lambda each: each.name)
        except FileNotFoundError:
            return iter(())
        return (each for each in listed if not each.name.startswith((".", "~$")))

    def _cached(self, folder: str, name: str, path: str) -> Document | DosaError:
        parsed = self._parsed.setdefault(folder, {})
        beside = [path.removesuffix(STORE_TREE) + each for each in STORE_FILES if path.endswith(STORE_TREE)]
        stamp = list(map(_stamp, [path, *beside]))
        known = parsed.get(path)
        if not known or known[0] != stamp:
            known = parsed[path] = stamp, _parse(name, Path(path))
        return known[1]


def _stamp(path: str) -> object:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _parse(name: str, path: Path) -> Document | DosaError:
    try:
        source = Source.read(path)
        text = decode(source.data, source.file) if source.is_note else None
        return Document(name, path, version_of(source.data), source.tree(), text)
    except DosaError as error:
        return error
    except Exception:  # One file must never take the others with it.
        log.exception("Reading %s failed", name)
        return Unreadable(file=name, why=Unexpected().words)
