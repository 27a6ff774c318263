"""Runs the git command on the folder's own repository, and never on one that encloses it."""

import os
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dosa_bot.language import Words
from dosa_bot.servers.knowledge.refusals import GitFailed

_SECONDS = 60.0
_NOT_INSTALLED = Words(ko="git이 설치되어 있지 않습니다.", en="git is not installed.")
# The GIT_* variables for reaching a remote. The others may point at another repository.
_KEPT = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_PROXY", "GIT_EXEC_PATH", "GIT_CONFIG_")
_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.autocrlf": "false",
    "core.fsmonitor": "false",
    "commit.gpgSign": "false",
    "merge.autoStash": "false",
    "merge.verifySignatures": "false",
    "log.showSignature": "false",
    "push.followTags": "false",
}
DOSA = "Dosa"
NO_EMAIL = "noreply@dosa.invalid"


@dataclass(frozen=True, slots=True)
class Result:
    status: int  # Negative when it was ended
    out: bytes
    errors: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.out).strip()

    @property
    def records(self) -> list[str]:
        """The output of `-z`."""
        return os.fsdecode(self.out).split("\0")[:-1]


class Git:
    def __init__(self, root: Path, config: Mapping[str, str] = {}, seconds: float = _SECONDS) -> None:
        self._root, self._config, self._seconds = root, {**_CONFIG, **config}, seconds
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_stopped = False
        self.inherited: tuple[int, ...] = ()

    def run(self, *arguments: str, given: bytes = b"", **environment: str) -> Result:
        result = self.attempt(*arguments, given=given, **environment)
        if result.status:
            raise GitFailed(why=result.errors.strip().partition("\n")[0] or f"git {arguments[0]}")
        return result

    def attempt(self, *arguments: str, given: bytes = b"", **environment: str) -> Result:
        try:
            # In a session of its own, ssh has no terminal to ask on, and Ctrl-C cannot cut a commit short.
            process = subprocess.Popen(
                ["git", *arguments],
                cwd=self._root,
                env=self._environment(is_clone=arguments[0] == "clone") | environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=self.inherited,
                start_new_session=True,
            )
        except OSError as error:
            raise GitFailed(why=_NOT_INSTALLED if error.filename == "git" else error.strerror) from None
        self._running.add(process)
        try:
            with process:
                try:
                    out, errors = process.communicate(given, timeout=0 if self._is_stopped else self._seconds)
                except subprocess.TimeoutExpired:
                    _end(process)
                    return Result(-signal.SIGTERM, b"", "timed out")
            return Result(process.returncode, out, errors.decode(errors="replace"))
        finally:
            self._running.discard(process)

    def stop(self) -> None:
        """From any thread: end what is running, and whatever starts later."""
        self._is_stopped = True
        for process in list(self._running):
            _end(process)

    def _environment(self, is_clone: bool) -> dict[str, str]:
        made = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_KEPT)
        }
        count = int(made.get("GIT_CONFIG_COUNT") or 0)
        for index, (key, value) in enumerate(self._config.items(), count):
            made |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        if not is_clone:
            made |= {"GIT_DIR": str(self._root / ".git"), "GIT_WORK_TREE": str(self._root)}
        for role in ("AUTHOR", "COMMITTER"):
            made |= {f"GIT_{role}_NAME": DOSA, f"GIT_{role}_EMAIL": NO_EMAIL}
        return made | {
            "GIT_CONFIG_COUNT": str(count + len(self._config)),
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }


def _end(process: subprocess.Popen[bytes]) -> None:
    # The whole group, for ssh and the HTTP helper. On SIGTERM git removes its lock files.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
