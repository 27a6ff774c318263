"""Joins this folder's commits with the remote's, away from the work tree: no reader sees a conflict marker.

It always succeeds and drops no text. Where both sides changed the same lines, the remote's version keeps the
name and ours goes beside it.
"""

import os
import tempfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dosa_bot.servers.knowledge import work_history
from dosa_bot.servers.knowledge.formats.files import NOTE_SUFFIXES, suffix_of
from dosa_bot.servers.knowledge.formats.text import decode
from dosa_bot.servers.knowledge.refusals import NotUtf8
from dosa_bot.servers.knowledge.storage.git import Git


class _File(NamedTuple):
    mode: str
    id: str


def merge(git: Git, ours: str, theirs: str, base: str | None) -> str:
    """Returns the merge commit."""
    was, mine, merged = _files(git, base) if base else {}, _files(git, ours), _files(git, theirs)
    conflicts = []
    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted({*was, *mine}):
            old, own, other = was.get(path), mine.get(path), merged.get(path)
            if own in (old, other):
                continue
            if own is None:
                if other == old:  # An edit outweighs a deletion.
                    del merged[path]
            elif other is None or other == old:
                merged[path] = own
            elif (text := _joined(git, Path(scratch), path, old, own, other)) is not None:
                blob = git.run("hash-object", "-w", "--stdin", given=text).text
                merged[path] = _File(other.mode, blob)
            else:
                name = PurePosixPath(path)
                merged[str(name.with_stem(f"{name.stem}.conflict-{own.id[:7]}"))] = own
                conflicts.append(path)
        index = str(Path(scratch, "index"))
        listed = "".join(f"{file.mode} {file.id}\t{path}\0" for path, file in merged.items())
        git.run("update-index", "-z", "--index-info", given=os.fsencode(listed), GIT_INDEX_FILE=index)
        tree = git.run("write-tree", GIT_INDEX_FILE=index).text
    message = "Merge notes" + "".join(
        f"\n\nConflict in {path}: both versions are kept." for path in conflicts
    )
    return git.run("commit-tree", tree, "-p", theirs, "-p", ours, given=os.fsencode(message)).text


def _files(git: Git, commit: str) -> dict[str, _File]:
    records = (record.split("\t", 1) for record in git.run("ls-tree", "-r", "-z", commit).records)
    return {path: _File(*about.split()[::2]) for about, path in records}


def _joined(git: Git, scratch: Path, path: str, old: _File | None, own: _File, other: _File) -> bytes | None:
    if suffix_of(path) not in NOTE_SUFFIXES:
        return None
    try:
        # Cleaned, so that an editor's CRLF does not make every line a change.
        ours, base, theirs = (
            decode(git.run("cat-file", "blob", file.id).out, path) if file else ""
            for file in (own, old, other)
        )
    except NotUtf8:
        return None
    is_history = work_history.NAME.fullmatch(PurePosixPath(path).stem)
    if is_history and (joined := work_history.join(base, ours, theirs)) is not None:
        return joined.encode()
    sides = {scratch / "ours": ours, scratch / "base": base, scratch / "theirs": theirs}
    for file, text in sides.items():
        file.write_bytes(text.encode())
    result = git.attempt("merge-file", "--stdout", *map(str, sides))
    return None if result.status else result.out
