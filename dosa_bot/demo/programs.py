"""Finds server programs, or fetches them into a folder of ours. Nothing is installed on the system."""

import asyncio
import os
import re
import shutil
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dosa_bot.errors import DosaError

_PROGRAM_FOLDERS = ("bin", "usr/bin", "usr/sbin", "usr/lib/postgresql/*/bin")


class ProgramMissing(DosaError):
    ko = en = (
        "{program} was not found and could not be fetched. Put it on PATH, or install micromamba or conda "
        "so that Dosa can fetch it.{attempts}"
    )


class ProgramFailed(DosaError):
    ko = en = "{program} failed: {output}"


@dataclass(frozen=True, slots=True)
class Package:
    name: str
    program: str
    conda: Sequence[str] = ()
    debian: Sequence[str] = ()
    # A program on PATH will do if its `--version` matches this.
    on_path: str | None = None


@dataclass(frozen=True, slots=True)
class Installation:
    prefix: Path
    programs: Path

    @property
    def environment(self) -> dict[str, str]:
        """Only what the programs need: the user's PGHOST or locale must not steer them."""
        libraries = os.pathsep.join(map(str, self.prefix.glob("usr/lib/*-linux-gnu")))
        return {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C", "LD_LIBRARY_PATH": libraries}


def is_root() -> bool:
    return os.geteuid() == 0


def tools_folder() -> Path:
    checkout = Path(__file__).parents[2]
    folder = checkout / ".tools" if (checkout / "Makefile").exists() else Path.home() / ".cache/dosa"
    # Root runs PostgreSQL as another account, which must be able to reach it.
    if is_root() and not all(each.stat().st_mode & 0o001 for each in folder.parents if each.exists()):
        return Path("/var/cache/dosa")
    return folder


async def run(*command: object, **options: object) -> str:
    """Run a program to its end and return what it printed."""
    process = await asyncio.create_subprocess_exec(
        *map(str, command),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,
        **options,  # type: ignore[arg-type]
    )
    try:
        output = (await process.communicate())[0].decode(errors="replace")
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)  # initdb has children of its own.
        await process.communicate()
        raise
    if process.returncode:
        raise ProgramFailed(program=Path(str(command[0])).name, output=output.strip()[-1500:])
    return output


async def obtain(package: Package) -> Installation:
    """From PATH, else conda-forge, else Debian's packages."""
    found = shutil.which(package.program) if package.on_path else None
    if found and re.search(package.on_path or "", await run(found, "--version")):
        programs = (await asyncio.to_thread(Path(found).resolve)).parent
        return Installation(programs.parent, programs)

    prefix = tools_folder() / package.name
    attempts = ""
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    for fetch, possible in (
        (lambda: _from_conda(conda, package, prefix), conda and package.conda),
        (lambda: _from_debian(package, prefix), shutil.which("apt-get") and package.debian),
    ):
        if possible and not (prefix / ".complete").exists():
            print(f"Fetching {package.name} into {prefix} …", file=sys.stderr)
            await asyncio.to_thread(shutil.rmtree, prefix, ignore_errors=True)
            try:
                await fetch()  # type: ignore[no-untyped-call]
                (prefix / ".complete").touch()
            except ProgramFailed as failure:
                attempts += f"\n{failure}"
    if (prefix / ".complete").exists():
        for folder in _PROGRAM_FOLDERS:
            for program in prefix.glob(f"{folder}/{package.program}"):
                return Installation(prefix, program.parent)
    raise ProgramMissing(program=package.name, attempts=attempts)


async def _from_conda(conda: str | None, package: Package, prefix: Path) -> None:
    await run(
        conda, "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", *package.conda
    )


async def _from_debian(package: Package, prefix: Path) -> None:
    """Unpack rather than install: that needs no root and starts no service."""
    work = prefix / "apt"
    (work / "lists/partial").mkdir(parents=True)
    apt = ("apt-get", "-q", "-o", f"Dir::State::lists={work / 'lists'}", "-o", f"Dir::Cache={work}")
    await run(*apt, "update")
    plan = await run(*apt, "install", "--simulate", "--reinstall", "--no-install-recommends", *package.debian)
    await run(*apt, "download", *re.findall(r"^Inst (\S+)", plan, re.MULTILINE), cwd=work)
    for archive in sorted(work.glob("*.deb")):
        await run("dpkg-deb", "--extract", archive, prefix)
    await asyncio.to_thread(shutil.rmtree, work)
