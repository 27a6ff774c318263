"""Why the console turns a request down."""

from dosa_bot.errors import DosaError


class Refusal(DosaError):
    status = 400


class SignedOut(Refusal):
    status = 401
    ko = "로그인이 풀렸습니다. 쓰던 글은 이 브라우저에 남아 있습니다."
    en = "You are signed out. What you were writing is kept in this browser."


class WrongToken(Refusal):
    status = 403
    ko = "토큰이 맞지 않습니다."
    en = "That is not the token."


class SpentLink(Refusal):
    status = 403
    ko = "이미 썼거나 재시작 전에 받은 링크입니다. 토큰을 입력해 주세요."
    en = "This link has been used, or is from before a restart. Enter the token."


class NoName(Refusal):
    ko = "이름을 입력해 주세요. 저장할 때 작성자로 기록됩니다."
    en = "Enter your name. It is recorded as the author of what you save."


class OtherSite(Refusal):
    status = 403
    ko = "콘솔 페이지에서 보낸 요청이 아닙니다. 새로고침하고 다시 시도해 주세요."
    en = "This request did not come from the console's own page. Reload it and try again."


class OtherHost(Refusal):
    status = 421
    ko = "이 주소로는 콘솔을 열 수 없습니다. 맞는 주소라면 DOSA_CONSOLE_URL에 적어 주세요."
    en = "The console does not answer at this address. If it should, set DOSA_CONSOLE_URL to it."


class Garbled(Refusal):
    ko = "요청이 온전하지 않습니다. 새로고침하고 다시 시도해 주세요."
    en = "The request is incomplete. Reload the page and try again."


class NoTitle(Refusal):
    ko = "노트에 이름을 붙여 주세요."
    en = "Give the note a name."


class NameTaken(Refusal):
    ko = "{name} 문서가 이미 있습니다. 다른 이름을 붙여 주세요."
    en = "{name} already exists. Give this note another name."


class WouldReplace(Refusal):
    status = 409
    ko = "{name} 문서가 이미 있습니다. 덮어써도 이전 것은 이력에 남습니다."
    en = "{name} already exists. If you replace it, the old one stays in its history."


class Outdated(Refusal):
    status = 409
    ko = "그사이 다른 사람이 {name} 문서를 바꿔서 아무것도 하지 않았습니다. 새로고침해서 확인해 주세요."
    en = "Someone changed {name} meanwhile, so nothing was done. Reload to see their change."


class AuditAway(Refusal):
    status = 503
    ko = "Redis에 연결하지 못해 감사 로그를 읽지 못했습니다. REDIS_URL과 Redis 상태를 확인해 주세요."
    en = "The audit log cannot be read, because Redis does not answer. Check REDIS_URL and the server."
