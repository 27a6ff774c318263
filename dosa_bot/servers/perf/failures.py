"""How reaching a database, or a statement on it, can fail.

DatabaseFailure
    Unreachable, ConnectionsFull, LoginRefused, NoSuchDatabase, BadOption, NoAddress, ConnectionLost, Busy
    TimedOut, LockedOut, Denied, Rejected
"""

from typing import ClassVar

from dosa_bot.errors import DosaError
from dosa_bot.events import Gap
from dosa_bot.language import Language, Words


class DatabaseFailure(DosaError):
    """`ko` and `en` say why; `fix` says how to mend it."""

    fix: ClassVar[Words | None] = None

    def gap(self, server: str, what: Words, language: Language) -> Gap:
        fix = self.fix and self.fix.say(language, server=server)
        return Gap(server=server, what=what.say(language), why=self.say(language), fix=fix)


class Unreachable(DatabaseFailure):
    ko = "서버에 접속할 수 없습니다 ({reason})."
    en = "The server cannot be reached ({reason})."
    fix = Words(
        ko="서버가 떠 있는지, Dosa에서 가는 네트워크가 열려 있는지 확인하세요.",
        en="Check that it is up and that Dosa's network can reach it.",
    )


class ConnectionsFull(DatabaseFailure):
    ko = "커넥션이 가득 차서 서버가 Dosa의 접속을 거부했습니다 ({reason})."
    en = "The server refused Dosa because connections are full ({reason})."
    fix = Words(
        ko="관리자용 예약 커넥션으로 접속해 누가 커넥션을 잡고 있는지 보세요.",
        en="Log in as an administrator, on a reserved connection, to see who holds them.",
    )


class LoginRefused(DatabaseFailure):
    ko = "서버가 Dosa의 로그인을 거부했습니다 ({reason})."
    en = "The server refused Dosa's login ({reason})."
    fix = Words(
        ko="dosa.yaml에서 {server}의 사용자, 비밀번호, TLS 옵션을 확인하세요.",
        en="Check the user, password and TLS options of {server} in dosa.yaml.",
    )


class NoSuchDatabase(DatabaseFailure):
    ko = "그 데이터베이스는 없거나 이 계정으로 열 수 없습니다 ({reason})."
    en = "That database does not exist, or this account may not open it ({reason})."
    fix = Words(ko="`databases` 리포트에서 이름을 확인하세요.", en="The `databases` report lists them.")


class BadOption(DatabaseFailure):
    ko = "URL의 옵션이 잘못되었습니다: {reason}"
    en = "An option in the URL is wrong: {reason}"
    fix = Words(ko="dosa.yaml에서 {server}의 url을 고치세요.", en="Mend the url of {server} in dosa.yaml.")


class NoAddress(DatabaseFailure):
    ko = "이 서버에는 url이 없어서 접속할 수 없습니다."
    en = "This server has no url, so Dosa cannot log in to it."
    fix = Words(ko="dosa.yaml의 {server}에 url을 추가하세요.", en="Give {server} a url in dosa.yaml.")


class ConnectionLost(DatabaseFailure):
    ko = "실행 중에 연결이 끊겼습니다."
    en = "The connection was lost in mid-statement."
    fix = Words(ko="재시작 중일 수 있습니다. 다시 물어보세요.", en="The server may be restarting. Ask again.")


class Busy(DatabaseFailure):
    ko = "이 서버에 대한 Dosa의 커넥션이 모두 사용 중입니다."
    en = "All of Dosa's connections to this server are in use."
    fix = Words(ko="잠시 뒤에 다시 물어보세요.", en="Ask again in a moment.")


class TimedOut(DatabaseFailure):
    ko = "{seconds:.2g}초 안에 끝나지 않아 취소했습니다."
    en = "It did not finish in {seconds:.2g}s and was cancelled."
    fix = Words(
        ko="범위를 좁히거나 서버가 한가할 때 다시 시도하세요.",
        en="Narrow it, or try again when the server is less busy.",
    )


class LockedOut(DatabaseFailure):
    ko = "락을 기다려야 해서 중단했습니다."
    en = "It would have had to queue for a lock, so it gave up."
    fix = Words(ko="`locks {server}`로 락을 잡은 세션을 보세요.", en="`locks {server}` shows who holds it.")


class Denied(DatabaseFailure):
    ko = "Dosa의 계정에 권한이 없습니다 ({reason})."
    en = "Dosa's account lacks a privilege ({reason})."
    fix = Words(
        ko="`dosa grants {server}`가 필요한 GRANT를 출력합니다.",
        en="`dosa grants {server}` prints the grants that it needs.",
    )


class Rejected(DatabaseFailure):
    """`code` is the SQLSTATE on PostgreSQL and the error number on MySQL."""

    ko = "서버 오류 {code}: {reason}"
    en = "Server error {code}: {reason}"
