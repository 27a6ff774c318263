"""Brings the folder and the remote into step.

The URL may hold a token. It is never stored, and nothing that git says about the remote is passed on.
"""

import random
import re
import tempfile
import time
from pathlib import Path

from dosa_bot.errors import DosaError
from dosa_bot.servers.knowledge.storage.git import Git, Result
from dosa_bot.servers.knowledge.storage.merging import merge
from dosa_bot.servers.knowledge.storage.repository import Repository

_ATTEMPTS = 12
_USUAL_BRANCHES = ("main", "master")
_HAS_PASSWORD = re.compile(r"(?i)https?://[^/@]*:[^/]*@")
_DENIED = re.compile(
    r"(?i)authentication|permission denied|could not read (?:user|pass)|error: 40[13]|host key"
)


class OutOfStep(DosaError):
    """Whatever the cause, the notes in the folder are still served and saved."""


class Unreachable(OutOfStep):
    ko = "노트의 원격 저장소에 연결하지 못했습니다. knowledge.remote 주소와 네트워크를 확인해 주세요."
    en = "The notes' remote is unreachable. Check knowledge.remote and the network."


class Denied(OutOfStep):
    ko = "노트의 원격 저장소 인증에 실패했습니다. 토큰이나 SSH 키, known_hosts를 확인해 주세요."
    en = "Authentication with the notes' remote failed. Check the token, or the SSH key and known_hosts."


class Rejected(OutOfStep):
    ko = "원격 저장소가 push를 거부했습니다. Dosa에게 {branch} 브랜치의 push 권한을 주세요."
    en = "The remote rejected the push. Allow Dosa to push to the branch {branch}."


class Outrun(OutOfStep):
    ko = "원격 저장소가 계속 바뀌어 아직 push하지 못했습니다. 곧 다시 시도합니다."
    en = "The remote kept changing, so the push has not gone through yet. Dosa will try again."


class Rewritten(OutOfStep):
    ko = (
        "원격 저장소의 이력이 다시 쓰여서(force push) 동기화를 멈췄습니다. 원격 것을 따르려면 노트 폴더를 "
        "다른 곳으로 옮기고, 둘을 합치려면 그 안의 .git/dosa-synced를 지워 주세요."
    )
    en = (
        "The remote's history was rewritten (a force push), so syncing has stopped. To follow the remote, "
        "move the notes folder away; to merge the two, delete .git/dosa-synced in it."
    )


class OtherBranch(OutOfStep):
    ko = "노트 폴더가 {branch} 브랜치에 있지 않아 동기화하지 않습니다. 그 브랜치로 돌아가 주세요."
    en = "The notes folder is not on the branch {branch}, so it is not synced. Switch back to it."


class LocalTrouble(OutOfStep):
    ko = "노트 폴더에서 git이 실패해 동기화하지 못했습니다. 폴더의 쓰기 권한과 `git status`를 확인해 주세요."
    en = "git failed in the notes folder, so it is not synced. Check its permissions and `git status`."


class NotFetchedYet(OutOfStep):
    ko = "원격 저장소에서 노트를 처음으로 받아 오는 중입니다."
    en = "The notes are still being fetched from the remote for the first time."


class Remote:
    def __init__(self, repository: Repository, url: str, seconds: float = 120) -> None:
        self._repository, self._url = repository, url
        # A credential helper would store the URL's token, and then offer it for the person's own pushes.
        no_helper = {"credential.helper": ""} if _HAS_PASSWORD.match(url) else {}
        self._network = Git(repository.root, {"remote.dosa.url": url, **no_helper}, seconds)

    @property
    def has_ever_synced(self) -> bool:
        return self._mark.exists()

    @property
    def _mark(self) -> Path:
        """Holds the last commit that the remote was seen to have."""
        return self._repository.own_files / "dosa-synced"

    def stop(self) -> None:
        self._network.stop()

    def sync(self) -> None:
        """The folder is locked only for local work, so a slow remote never holds up a save."""
        with self._repository.locked():
            self._repository.create()
        refusal: tuple[str | None, OutOfStep] | None = None
        for attempt in range(_ATTEMPTS):
            seen = self._mark.read_text() if self._mark.exists() else ""
            branch, tip = self._look()
            if refusal and refusal[0] == tip:
                raise refusal[1]  # Nobody else had pushed, so it was not a race.
            if tip and self._network.attempt("cat-file", "-e", tip).status:
                self._ask("fetch", "--no-tags", "--no-write-fetch-head", "dosa", f"refs/heads/{branch}")
            head = self._take_in(branch, tip, seen)
            if head == tip:
                return
            push = self._network.attempt("push", "--porcelain", "dosa", f"{head}:refs/heads/{branch}")
            if not push.status:
                self._mark.write_text(head or "")
                return
            if "rejected]" not in push.text:
                raise _failure(push)
            refusal = tip, Rejected(branch=branch)
            time.sleep(random.uniform(0.02, 0.05) * (attempt + 1))
        raise Outrun

    def _look(self) -> tuple[str, str | None]:
        """The remote's default branch, and its commit if it has one."""
        usual = [f"refs/heads/{branch}" for branch in _USUAL_BRANCHES]
        listed = self._ask("ls-remote", "--symref", "dosa", "HEAD", *usual).text
        tips = {ref: commit for commit, ref in re.findall(r"(?m)^([0-9a-f]+)\t(.+)$", listed)}
        if "HEAD" in tips and (default := re.search(r"(?m)^ref: refs/heads/(.+)\tHEAD$", listed)):
            return default[1], tips["HEAD"]
        for branch, ref in zip(_USUAL_BRANCHES, usual, strict=True):
            if ref in tips:
                return branch, tips[ref]
        # Only a clone learns which branch an empty remote expects.
        with tempfile.TemporaryDirectory() as scratch:
            self._ask("clone", "--bare", "--depth=1", "--template=", "--", self._url, scratch)
            return Path(scratch, "HEAD").read_text().strip().removeprefix("ref: refs/heads/"), None

    def _take_in(self, branch: str, tip: str | None, seen: str) -> str | None:
        """Returns the folder's commit, which now includes the remote's."""
        git = self._repository.git
        with self._repository.locked():
            # A person's branch is on its way to a review, which a push from here would skip.
            if git.attempt("symbolic-ref", "--short", "HEAD").text not in (branch, *_USUAL_BRANCHES):
                raise OtherBranch(branch=branch)
            # Merging would push back what someone has purged, such as a password.
            if tip and seen not in ("", tip) and git.attempt("merge-base", "--is-ancestor", seen, tip).status:
                raise Rewritten
            with self._repository.changing():
                head = git.attempt("rev-parse", "--quiet", "--verify", "HEAD").text or None
                if tip and tip != head:
                    base = git.attempt("merge-base", head, tip).text if head else None
                    if base != tip:
                        head = merge(git, head, tip, base) if head and base != head else tip
                        git.run("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", head)
            self._mark.write_text(tip or "")
        return head

    def _ask(self, *arguments: str) -> Result:
        result = self._network.attempt(*arguments)
        if result.status:
            raise _failure(result)
        return result


def _failure(result: Result) -> OutOfStep:
    return Denied() if _DENIED.search(result.errors) else Unreachable()
