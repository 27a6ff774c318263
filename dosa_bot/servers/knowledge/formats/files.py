"""The kinds of file that hold a document, their limits, and the files that belong with a tree."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from dosa_bot.language import Words
from dosa_bot.servers.knowledge.formats.markdown import read_markdown
from dosa_bot.servers.knowledge.formats.pageindex import read_pageindex
from dosa_bot.servers.knowledge.formats.pdf import Progress, read_pdf
from dosa_bot.servers.knowledge.formats.text import clean, decode, fold
from dosa_bot.servers.knowledge.formats.tree import Tree
from dosa_bot.servers.knowledge.refusals import TooLarge, UnknownKind, Unreadable, WrongPdf
from dosa_bot.units import size

NOTE_SUFFIXES = (".md", ".markdown", ".txt")
MAX_BYTES = dict.fromkeys(NOTE_SUFFIXES, 1 << 20) | {".json": 20 << 20, ".pdf": 50 << 20}
MAX_LINES = 50_000
STORE_TREE, STORE_FILES = "tree.json", ("doc.json", "pages.json")  # PageIndex's local store


def suffix_of(file: str) -> str:
    return PurePath(file).suffix.lower()


def check_note(file: str, data: bytes) -> None:
    """Parsing takes its time by the line."""
    check_size(file, len(data))
    if data.count(b"\n") > MAX_LINES:
        raise TooLarge(file=file, limit=Words(ko=f"{MAX_LINES:,}줄", en=f"{MAX_LINES:,} lines"))


def check_size(file: str, byte_count: int) -> None:
    if suffix_of(file) not in MAX_BYTES:
        raise UnknownKind(file=file)
    if byte_count > (limit := MAX_BYTES[suffix_of(file)]):
        raise TooLarge(file=file, limit=size(limit))


@dataclass(frozen=True, slots=True)
class Source:
    """A file's name and content, from a disk or an upload."""

    file: str
    data: bytes
    beside: Mapping[str, bytes] = field(default_factory=dict)
    pdf: "Source | None" = None  # For a tree, the PDF that it was made from

    @classmethod
    def read(cls, path: Path) -> "Source":
        """A local store's `tree.json` takes the name of its folder."""
        if path.name != STORE_TREE:
            return cls(clean(path.name), _bytes(path))
        others = [path.with_name(name) for name in STORE_FILES]
        beside = {each.name: _bytes(each) for each in others if each.exists() and not each.is_symlink()}
        return cls(f"{clean(path.absolute().parent.name)}.json", _bytes(path), beside)

    @property
    def stem(self) -> str:
        return PurePath(self.file).stem

    @property
    def is_note(self) -> bool:
        return suffix_of(self.file) in NOTE_SUFFIXES

    def tree(self, progress: Progress | None = None) -> Tree:
        check_size(self.file, len(self.data))
        if self.is_note:
            check_note(self.file, self.data)
            return read_markdown(decode(self.data, self.file), self.stem)
        if suffix_of(self.file) == ".pdf":
            return read_pdf(self.data, self.file, progress)
        if not self.pdf:
            return read_pageindex(self.data, self.file, self.beside)
        check_size(self.pdf.file, len(self.pdf.data))
        pages = read_pdf(self.pdf.data, self.pdf.file, progress).pages
        tree = read_pageindex(self.data, self.file, self.beside, pages)
        if (wanted := max(section.first_page for section in tree.sections)) > len(pages):
            raise WrongPdf(file=self.pdf.file, pages=len(pages), wanted=wanted)
        return tree


def pdf_beside(path: Path, tree: Tree) -> Path | None:
    """The PDF next to a tree that has no text, under the name that PageIndex gives or the tree states."""
    if tree.pages or tree.kind != "pdf":
        return None
    stems = (path.stem, path.stem.removesuffix("_structure"), PurePath(tree.source).stem)
    there = {fold(each.name): each for each in path.parent.iterdir() if not each.is_symlink()}
    return next(filter(None, (there.get(fold(f"{stem}.pdf")) for stem in stems)), None)


def _bytes(path: Path) -> bytes:
    try:
        check_size(clean(path.name), path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(file=clean(path.name), why=error.strerror) from None
