"""Adds entries to dosa.yaml as text, so that every comment, quote and `${NAME}` stays as it was typed."""

import codecs
import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from dosa_bot.errors import ConfigError
from dosa_bot.inventory import load_inventory
from dosa_bot.inventory.loading import TextLoader

_BY_HAND = "Run `dosa discover` without --write and paste its entries."


@dataclass(frozen=True, slots=True)
class ConfigFile:
    path: Path
    saved: bytes

    @classmethod
    def read(cls, path: Path) -> "ConfigFile":
        """A file that is not there yet is an empty one. Its variables need not be set."""
        try:
            return cls(path, path.read_bytes() if path.exists() else b"")
        except OSError as error:
            raise ConfigError(where=path, problem=f"cannot be read: {error.strerror}.") from None

    @property
    def servers(self) -> dict[str, Any]:
        servers = self._document(self._text).get("servers") or {}
        if not isinstance(servers, dict):
            raise ConfigError(where=f"{self.path}, servers", problem="expected keys with values here.")
        return servers

    def add(self, entries: dict[str, list[str]]) -> None:
        before = self._document(self._text)
        lines = [line for each in entries.values() for line in each]
        text = _with_entries(self._text, lines)
        try:
            is_intact = self._document(text) == before | {
                "servers": self.servers | self._document("\n".join(lines))
            }
        except ConfigError:
            is_intact = False
        if not is_intact:
            raise ConfigError(where=self.path, problem=f"`servers` is not a plain indented block. {_BY_HAND}")
        mark = codecs.BOM_UTF8 if self.saved.startswith(codecs.BOM_UTF8) else b""
        try:
            self._replace(mark + text.encode())
        except OSError as error:
            raise ConfigError(
                where=self.path, problem=f"cannot be written: {error.strerror}. {_BY_HAND}"
            ) from None

    @property
    def _text(self) -> str:
        try:
            return self.saved.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise ConfigError(
                where=self.path, problem="the file is not UTF-8 text. Save it as UTF-8."
            ) from None

    def _document(self, text: str) -> dict[str, Any]:
        document = _parse(text, self.path)
        if not isinstance(document, dict):
            raise ConfigError(where=self.path, problem="expected keys with values, such as `servers:`.")
        return document

    def _replace(self, content: bytes) -> None:
        """In one step, so that a crash or a full disk leaves the old file whole."""
        target = self.path.resolve()
        if ConfigFile.read(target).saved != self.saved:
            raise ConfigError(where=self.path, problem="it changed while AWS was being read. Run this again.")
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
                os.chown(draft, target.stat().st_uid, target.stat().st_gid)
            draft.replace(target)


def _parse(text: str, path: Path) -> object:
    try:
        # Exactly as the inventory reads it, or an entry that it knows would be added a second time.
        return yaml.load(text, TextLoader) or {}
    except (yaml.YAMLError, ValueError):
        load_inventory(path)  # Its error names the line and the fix, and quotes no password.
        raise ConfigError(where=path, problem=f"a value cannot be read as YAML. {_BY_HAND}") from None


def _with_entries(text: str, lines: list[str]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    text += newline if text and not text.endswith(("\n", "\r")) else ""
    root = yaml.compose(text, TextLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    margin = pairs[0][0].start_mark.column if pairs else 0
    index = next((index for index, (key, _) in enumerate(pairs) if key.value == "servers"), None)
    indent, end = margin + 2, root.end_mark.index if root and pairs else len(text)
    if index is None:
        return text[:end] + f"{' ' * margin}servers:{newline}" + _block(lines, indent, newline) + text[end:]
    servers = pairs[index][1]
    if index + 1 < len(pairs):
        end = pairs[index + 1][0].start_mark.index - margin
    head, tail = text[:end], text[end:]
    if isinstance(servers, yaml.MappingNode) and servers.value:
        indent = servers.value[0][0].start_mark.column
    else:  # `{}`, `~` or nothing
        head = head[: servers.start_mark.index] + head[servers.end_mark.index :]
    # Blank lines and comments at the margin belong to what follows.
    own = head.splitlines(keepends=True)
    while re.fullmatch(rf"\s*| {{0,{margin}}}#.*\s*", own[-1]):
        tail = own.pop() + tail
    return "".join(own) + _block(lines, indent, newline) + tail


def _block(lines: list[str], indent: int, newline: str) -> str:
    return "".join(f"{' ' * indent}{line}{newline}" for line in lines)
