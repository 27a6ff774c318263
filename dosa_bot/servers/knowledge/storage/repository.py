"""Commits and history. One writer at a time, across threads and processes, and whole after a kill."""

import fcntl
import json
import logging
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from dosa_bot.language import Words
from dosa_bot.servers.knowledge.formats.text import clean, one_line
from dosa_bot.servers.knowledge.refusals import GitFailed, NotSaved
from dosa_bot.servers.knowledge.storage.git import DOSA, NO_EMAIL, Git

log = logging.getLogger(__name__)

_LOCK_SECONDS = 60
_BUSY = Words(
    ko="다른 프로세스가 노트 폴더를 계속 잡고 있습니다.", en="another process keeps the folder locked."
)
_UNFINISHED = Words(
    ko="누군가 하던 merge나 rebase가 끝나지 않았습니다. 먼저 마무리해 주세요.",
    en="someone's merge or rebase is under way there. Finish it first.",
)


@dataclass(frozen=True, slots=True)
class Revision:
    id: str
    author: str
    at: datetime
    message: str


class Repository:
    def __init__(self, root: Path, is_document: Callable[[str], bool]) -> None:
        self.root = root
        self.git = Git(root)  # Only under the lock
        self._reader = Git(root)
        self._is_document = is_document

    @property
    def own_files(self) -> Path:
        """`.git`, or where it points in a submodule or a linked work tree."""
        link = self.root / ".git"
        return self.root / link.read_text().removeprefix("gitdir:").strip() if link.is_file() else link

    @property
    def exists(self) -> bool:
        return (self.root / ".git").is_file() or (self.root / ".git/objects").is_dir()

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            folder = os.open(self.root, os.O_RDONLY)
            try:
                _take(folder)
                # A git that outlives a killed Dosa then holds the lock until it has finished.
                self.git.inherited = (folder,)
                try:
                    yield
                finally:
                    self.git.inherited = ()
                    fcntl.flock(folder, fcntl.LOCK_UN)
            finally:
                os.close(folder)
        except OSError as error:
            raise NotSaved(why=f"{self.root}: {error.strerror}.") from error

    def create(self) -> None:
        if not self.exists:
            self.git.run("init", "--quiet", "--template=", "--initial-branch=main")

    @contextmanager
    def changing(self) -> Iterator[Path]:
        """Under the lock: finish what a kill cut short, and commit what people edited in place."""
        self.create()
        own = self.own_files
        if any((own / mark).exists() for mark in ("MERGE_HEAD", "rebase-merge", "rebase-apply")):
            raise GitFailed(why=_UNFINISHED)
        journal = own / "dosa-writing"
        if journal.exists():
            self._recover(journal)
        journal.write_text("")
        try:
            self._keep_found_edits()
            yield journal
        finally:
            journal.unlink()

    def save(self, files: Mapping[Path, bytes | None], author: str, message: str) -> None:
        """Under the lock: write these files, or delete them for None, in one commit or not at all."""
        paths = [str(path.relative_to(self.root)) for path in files]
        before = {path: path.read_bytes() if path.exists() else None for path in files}
        with self.changing() as journal:
            # Also a file that git was told to ignore: its old text must reach the history.
            if ignored := self._ignored(paths, before.values()):
                self._commit(ignored, DOSA, "Keep edits made in the folder")
            journal.write_text(json.dumps({"paths": paths, "author": author, "message": message}))
            try:
                for path, data in files.items():
                    _put(path, data)
                self._commit(paths, author, message)
            except (GitFailed, OSError):
                for path, data in before.items():
                    _put(path, data)
                with suppress(GitFailed):
                    self._stage(paths)
                raise

    def history(self, paths: Iterable[str], most: int) -> list[Revision]:
        if not self.exists:
            return []
        form = "--format=%H%n%an%n%at%n%s"
        log = self._reader.attempt("log", "-z", f"-{most}", form, "--", *paths)
        return [
            Revision(commit, clean(author), datetime.fromtimestamp(int(at), UTC), clean(message))
            for commit, author, at, message in (record.split("\n") for record in log.records)
        ]

    def content(self, commit: str, paths: Iterable[str]) -> tuple[str, bytes] | None:
        """The first of these paths that a commit holds, with its bytes."""
        if not self.exists or not re.fullmatch(r"[0-9a-f]{7,64}\^?", commit):
            return None
        for path in self._reader.attempt("ls-tree", "-z", "--name-only", commit, "--", *paths).records:
            return path, self._reader.run("cat-file", "blob", f"{commit}:{path}").out
        return None

    def last_changed(self, path: Path, version: str) -> datetime:
        """By its last commit: after a clone, every file's own time is that of the clone."""
        if self.exists:
            with suppress(GitFailed):
                options = ("-1", "-m", "--raw", "--no-abbrev", "--format=%at")
                last = self._reader.run("log", *options, "--", str(path)).text
                if f" {version} " in last:
                    return datetime.fromtimestamp(int(last.split()[0]), UTC)
        return datetime.fromtimestamp(_modified(path), UTC)

    def _ignored(self, paths: list[str], contents: Iterable[bytes | None]) -> list[str]:
        there = [path for path, data in zip(paths, contents, strict=True) if data is not None]
        return self.git.run("ls-files", "-z", "--others", "--", *there).records if there else []

    def _recover(self, journal: Path) -> None:
        log.warning("Finishing a change to the notes that was interrupted")
        # The journal shows that these locks were Dosa's, and the folder's lock that their git is gone.
        for stale in [*journal.parent.glob("*.lock"), *journal.parent.glob("refs/heads/**/*.lock")]:
            stale.unlink()
        with suppress(ValueError):  # Empty: no file had been touched yet.
            save = json.loads(journal.read_text())
            self._commit(save["paths"], save["author"], f"{save['message']} (finished after an interruption)")

    def _keep_found_edits(self) -> None:
        status = self.git.run("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        if paths := [record[3:] for record in status.records if self._is_document(record[3:])]:
            at = max(_modified(self.root / path) for path in paths)
            self._commit(paths, DOSA, "Keep edits made in the folder", GIT_AUTHOR_DATE=f"@{at:.0f} +0000")

    def _stage(self, paths: list[str]) -> None:
        self.git.run("update-index", "--add", "--remove", "-z", "--stdin", given=_listed(paths))

    def _commit(self, paths: list[str], author: str, message: str, **environment: str) -> None:
        self._stage(paths)
        staged = self.git.run("diff", "--cached", "--name-only", "--no-renames", "-z").records
        # macOS reports composed names whatever it was given.
        wanted = set(map(clean, paths))
        if changed := [path for path in staged if clean(path) in wanted]:
            name, email = _identity(author)
            self.git.run(
                *(
                    "commit",
                    "--quiet",
                    "--only",
                    "--cleanup=verbatim",
                    "--message",
                    one_line(clean(message), 200),
                ),
                *("--pathspec-from-file=-", "--pathspec-file-nul"),
                given=_listed(changed),
                GIT_AUTHOR_NAME=name,
                GIT_AUTHOR_EMAIL=email,
                **environment,
            )


def _take(folder: int) -> None:
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            return fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise NotSaved(why=_BUSY) from None
            time.sleep(0.003)


def _put(path: Path, data: bytes | None) -> None:
    """A reader, or a kill, finds the old file or the new one and never a part."""
    if data is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(".dosa-saving")
    partial.unlink(missing_ok=True)
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _modified(path: Path) -> float:
    try:
        return path.lstat().st_mtime
    except OSError:
        return time.time()


def _listed(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _identity(author: str) -> tuple[str, str]:
    """From `Name`, `Name <address>` or an address."""
    author = one_line(clean(author), 200)
    address = re.search(r"[^\s<>]+@[^\s<>]+", author)
    name = author.partition("<")[0].strip() or author
    return name if re.search(r"\w", name) else "unknown", address[0] if address else NO_EMAIL
