"""Why AWS did not answer, and what mends that."""

from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import TypeVar

from dosa_bot.errors import DosaError
from dosa_bot.events import Gap
from dosa_bot.language import Language, Words

T = TypeVar("T")

AWS = Words.same("AWS")  # What a gap is about when not even the resource could be found

_SIGN_IN = Words(
    ko="Dosa에 유효한 AWS 자격 증명(IAM 역할, AWS_PROFILE 또는 AWS_ACCESS_KEY_ID)을 주세요.",
    en="Give Dosa valid AWS credentials: an IAM role, AWS_PROFILE or AWS_ACCESS_KEY_ID.",
)
_RETRY = Words(ko="잠시 뒤 다시 물어봐 주세요.", en="Ask again in a moment.")
_NO_LOGIN = Words(ko="AWS 자격 증명을 얻지 못했습니다({code}).", en="No AWS credentials were found ({code}).")
_BAD_LOGIN = Words(
    ko="AWS 자격 증명이 만료되었거나 올바르지 않습니다({code}).",
    en="The AWS credentials have expired or are not valid ({code}).",
)
_DENIED = Words(ko="AWS가 {action} 호출을 거부했습니다.", en="AWS denied {action}.")
_ALLOW = Words(
    ko="Dosa의 역할에 {action} 권한을 주세요(docs/aws-iam-policy.json).",
    en="Allow {action} for Dosa's role (docs/aws-iam-policy.json).",
)
_TRUST = Words(
    ko="role_arn의 역할이 Dosa를 신뢰하게 하고, Dosa에 sts:AssumeRole 권한을 주세요.",
    en="Let the role in role_arn trust Dosa's identity, and allow that identity sts:AssumeRole.",
)
_THROTTLED = Words(ko="AWS가 {action} 호출 빈도를 제한하고 있습니다.", en="AWS is throttling {action}.")
_NO_PLAN = Words(
    ko="이 계정에는 Business 이상의 AWS Support 플랜이 없습니다.",
    en="The account has no Business or higher AWS Support plan.",
)
_CONSOLE = Words(ko="AWS 콘솔에서 확인해 주세요.", en="Look in the AWS console.")
_NOT_FOUND = Words(ko="AWS에 해당 리소스가 없습니다({code}).", en="AWS has no such resource ({code}).")
_CHECK_ENTRY = Words(
    ko="dosa.yaml의 `aws` 항목(리전, 식별자, 역할)을 확인해 주세요.",
    en="Check the region, identifier and role under `aws` in dosa.yaml.",
)
_SILENT = Words(ko="AWS가 {action} 호출에 응답하지 않았습니다.", en="AWS did not answer {action}.")
_NETWORK = Words(
    ko="리전 이름과 AWS로 가는 네트워크를 확인해 주세요.",
    en="Check the region's name and the network to AWS.",
)
_OTHER = Words(ko="{action} 호출이 실패했습니다({code}).", en="{action} failed ({code}).")

# Parts of error codes and of botocore's exception names. The first match wins.
_CAUSES: tuple[tuple[tuple[str, ...], Words, Words], ...] = (
    (("Credential", "ProfileNotFound", "SSO", "TokenRetrieval"), _NO_LOGIN, _SIGN_IN),
    (("Expired", "InvalidClientTokenId", "UnrecognizedClient", "Signature"), _BAD_LOGIN, _SIGN_IN),
    (("SubscriptionRequired",), _NO_PLAN, _CONSOLE),
    (("AccessDenied", "NotAuthorized", "Unauthorized", "Forbidden"), _DENIED, _ALLOW),
    (("Throttl", "TooManyRequests", "LimitExceeded"), _THROTTLED, _RETRY),
    (("NotFound",), _NOT_FOUND, _CHECK_ENTRY),
    (("Timeout", "Connection", "SSL", "InvalidRegion"), _SILENT, _NETWORK),
)


class Unseen(DosaError):
    """Something that could not be read. It becomes a gap."""

    ko = en = "{why} {fix}"

    def __init__(self, why: Words, fix: Words) -> None:
        super().__init__(why=why, fix=fix)
        self.why, self.fix = why, fix

    @classmethod
    def from_code(cls, code: str, action: str) -> "Unseen":
        """AWS's own message is left out: it may name resources that the asker must not learn of."""
        why, fix = next(
            ((why, fix) for signs, why, fix in _CAUSES if any(sign in code for sign in signs)),
            (_OTHER, _RETRY),
        )
        if fix is _ALLOW and action == "sts:AssumeRole":
            fix = _TRUST
        return cls(why.fill(code=code, action=action), fix.fill(action=action))

    @classmethod
    def not_found(cls, identifier: str) -> "Unseen":
        return cls(_NOT_FOUND.fill(code=identifier), _CHECK_ENTRY)

    @property
    def needs_new_credentials(self) -> bool:
        return self.fix == _SIGN_IN


@dataclass(slots=True)
class Gaps:
    """What one tool call could not see. Things unseen for the same reason share a gap."""

    server: str | None = None
    _unseen: dict[tuple[Words, Words], set[Words]] = field(default_factory=dict)

    def add(self, what: Words, why: Words, fix: Words) -> None:
        self._unseen.setdefault((why, fix), set()).add(what)

    async def attempt(self, what: Words, reading: Awaitable[T]) -> T | None:
        try:
            return await reading
        except Unseen as failure:
            self.add(what, failure.why, failure.fix)
            return None

    def has(self, what: Words) -> bool:
        return any(what in things for things in self._unseen.values())

    @property
    def first(self) -> Unseen | None:
        return next((Unseen(why, fix) for why, fix in self._unseen), None)

    def __len__(self) -> int:
        return len(self._unseen)

    def say(self, language: Language) -> list[Gap]:
        gaps = [
            Gap(
                server=self.server,
                what=", ".join(sorted(each.say(language) for each in things)),
                why=why.say(language),
                fix=fix.say(language),
            )
            for (why, fix), things in self._unseen.items()
        ]
        return sorted(gaps, key=lambda gap: gap.what)
