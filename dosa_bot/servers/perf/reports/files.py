"""Reads a folder of SQL files. A file's name and header are all the registration there is.

    locks.postgresql.sql  locks.postgresql-17.sql  locks.mysql.sql  locks.mariadb.sql  locks.aurora-mysql.sql

A server gets the most specific variant that is not newer than itself; `locks.sql` is for any engine.
In Dosa's own files, `%(name)s` may stand for the SQL in `fragments/name.*.sql`.
"""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path

from dosa_bot.errors import ConfigError
from dosa_bot.inventory import Engine
from dosa_bot.language import Words
from dosa_bot.servers.perf.connections import Release

MAX_FILE_BYTES = 64 * 1024
_FILE_NAME = re.compile(
    r"(?P<name>\w[\w-]*)(?:\.(?P<flavor>(?:aurora-)?(?:postgresql|mysql)|mariadb)(?:-(?P<version>\d+(?:\.\d+)*))?)?\.sql"
)
_HEADER_LINE = re.compile(
    r"--+\s*(?:(ko|needs|columns|mask|mask-message|fix|fix-ko)\s*:)?[\s=*-]*(.*?)[\s=*-]*", re.IGNORECASE
)
_MASK_LINE = re.compile(r"--\s*(mask|mask-message)\s*:(.*)", re.IGNORECASE)
_QUOTED_PLACEHOLDER = re.compile(r"'%\((schema|table|limit)\)s'")
_QUOTED_OR_NOT = re.compile(r"""(?P<quoted>'[^']*'|"[^"]*"|`[^`]*`)|--.*|\xa0""")
PLACEHOLDER = re.compile(r"%\((\w+)\)s")


@dataclass(frozen=True, slots=True)
class Variant:
    flavor: str | None
    version: tuple[int, ...]
    sql: str
    header: dict[str, str]  # The description is under "en"
    is_shipped: bool

    def listed(self, key: str) -> list[str]:
        return self.header.get(key, "").replace(",", " ").split()


@dataclass(slots=True)
class SqlFile:
    """All the variants of one name."""

    name: str
    variants: list[Variant] = field(default_factory=list)

    @property
    def engines(self) -> list[Engine]:
        flavors = {variant.flavor or "any" for variant in self.variants}
        engines: dict[Engine, set[str]] = {
            "postgresql": {"any", "postgresql", "aurora-postgresql"},
            "mysql": {"any", "mysql", "aurora-mysql", "mariadb"},
        }
        return [engine for engine, served in engines.items() if flavors & served]

    @property
    def description(self) -> Words:
        """One variant's header describes them all."""
        header = {key: text for variant in reversed(self.variants) for key, text in variant.header.items()}
        english = header.get("en") or header.get("ko") or self.name
        return Words(en=english, ko=header.get("ko") or english)

    def variant_for(self, release: Release) -> Variant | None:
        """The team's own comes before a shipped one, however specific that is."""
        if own := _most_specific([each for each in self.variants if not each.is_shipped], release):
            return own
        shipped = _most_specific(self.variants, release)
        return shipped and _with_fragments(shipped, release)


def _most_specific(variants: list[Variant], release: Release) -> Variant | None:
    flavors = [f"aurora-{release.flavor}"] * release.is_aurora + [release.flavor]
    for flavor in [*flavors, None]:
        fitting = [each for each in variants if each.flavor == flavor and each.version <= release.version]
        if flavor == "mariadb" and not fitting:
            # MariaDB's version numbers say nothing about what MySQL of that number has.
            fitting = [each for each in variants if each.flavor == "mysql" and not each.version]
        if fitting:
            return max(fitting, key=lambda each: each.version)
    return None


def _with_fragments(variant: Variant, release: Release) -> Variant:
    def expand(placeholder: re.Match[str]) -> str:
        fragment = _FRAGMENTS[placeholder[1]].variant_for(release) if placeholder[1] in _FRAGMENTS else None
        return fragment.sql if fragment else placeholder[0]

    return replace(variant, sql=PLACEHOLDER.sub(expand, variant.sql))


def read_folder(folder: Path, *, is_shipped: bool = True) -> dict[str, SqlFile]:
    files: dict[str, SqlFile] = {}
    for path in sorted(folder.iterdir(), key=lambda path: (len(path.name), path.name)):
        # Editors and macOS leave hidden files beside the real ones.
        if path.suffix.lower() == ".sql" and not path.name.startswith((".", "~", "#")):
            name, variant = _read_file(path, is_shipped)
            files.setdefault(name, SqlFile(name)).variants.append(variant)
    return dict(sorted(files.items()))


def _read_file(path: Path, is_shipped: bool) -> tuple[str, Variant]:
    named = _FILE_NAME.fullmatch(unicodedata.normalize("NFC", path.name).lower())
    if named is None:
        forms = "NAME.sql, NAME.postgresql.sql, NAME.mysql.sql, NAME.mariadb.sql or NAME.postgresql-17.sql"
        raise ConfigError(where=path, problem=f"name it {forms}, with no spaces.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ConfigError(where=path, problem=f"a report may have at most {MAX_FILE_BYTES // 1024} kB.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(where=path, problem="the file is not UTF-8. Save it as UTF-8.") from None
    # SQL copied from a wiki has no-break spaces, which a server takes for letters.
    text = _QUOTED_OR_NOT.sub(lambda part: part["quoted"] or part[0].replace("\xa0", " "), text)
    lines = text.strip().split("\n")

    header: dict[str, str] = {}
    key = "en"
    while lines and (not lines[0].strip() or lines[0].lstrip().startswith("--")):
        if line := _HEADER_LINE.fullmatch(unicodedata.normalize("NFC", lines.pop(0).strip())):
            # A line with no key continues a sentence, and never a list of names.
            key = line[1].lower() if line[1] else key if key in ("ko", "fix", "fix-ko") else "en"
            header[key] = f"{header.get(key, '')} {line[2]}".strip()
    if not lines:
        raise ConfigError(where=path, problem="it holds no SQL. Write one SELECT below the header.")
    sql = "\n".join(lines)
    # A mask that was written further down must not be passed over.
    for key, names in _MASK_LINE.findall(unicodedata.normalize("NFC", sql)):
        header[key.lower()] = f"{header.get(key.lower(), '')} {names}".strip()
    if quoted := _QUOTED_PLACEHOLDER.search(sql):
        raise ConfigError(where=path, problem=f"write %({quoted[1]})s without quotes: Dosa adds them.")
    version = tuple(map(int, named["version"].split("."))) if named["version"] else ()
    return named["name"], Variant(named["flavor"], version, sql, header, is_shipped)


_FRAGMENTS = read_folder(Path(__file__).parent / "fragments")
