"""Why the guard refuses a statement, and what would work."""

from dosa_bot.errors import DosaError


class Refusal(DosaError):
    pass


class TooLong(Refusal):
    ko = "거부: SQL이 너무 길거나 너무 깊게 중첩되어 있습니다({limit}). 더 작은 문장으로 나눠 주세요."
    en = "Refused: the SQL is too long or too deeply nested ({limit}). Split it into smaller statements."


class Unreadable(Refusal):
    ko = "거부: SQL을 해석할 수 없습니다: {problem}"
    en = "Refused: the SQL cannot be read: {problem}"


class ClientCommand(Refusal):
    ko = "거부: {command}은(는) SQL이 아니라 클라이언트의 명령입니다. `describe`나 리포트를 사용하세요."
    en = "Refused: {command} is a client's command, not SQL. Use `describe` or a report."


class NotOneStatement(Refusal):
    ko = "거부: 문장이 {count}개입니다. 한 번에 하나만 보내 주세요."
    en = "Refused: that is {count} statements. Send exactly one at a time."


class NotARead(Refusal):
    ko = "거부: {what} 구문은 읽기가 아닙니다. 락을 걸지 않는 SELECT, SHOW, EXPLAIN만 실행합니다."
    en = "Refused: {what} is not a plain read. Dosa runs only SELECT, SHOW and EXPLAIN, and takes no locks."


class UnknownFunction(Refusal):
    ko = "거부: {name}()는 안전하다고 확인된 함수가 아닙니다. 이 함수를 빼거나 리포트를 사용하세요."
    en = "Refused: {name}() is not a function known to be safe. Leave it out, or use a report."


class OpaqueFunction(Refusal):
    ko = "거부: {name}()가 무엇을 하는지 확인할 수 없습니다({why}). 테이블을 직접 조회하세요."
    en = "Refused: Dosa cannot tell what {name}() does ({why}). Query the tables directly."


class NoSuchTable(Refusal):
    ko = "거부: {name} 테이블이 없거나 이 계정에 보이지 않습니다. `tables` 리포트에서 이름을 확인하세요."
    en = (
        "Refused: table {name} does not exist, or this account cannot see it. The `tables` report lists them."
    )


class RowsWithheld(Refusal):
    ko = (
        "거부: {name}에는 애플리케이션 데이터가 있고, 여기서는 행을 읽을 수 없습니다. 카탈로그, 통계, EXPLAIN은 "
        "가능합니다. 행을 읽으려면 dosa.yaml에서 read_rows: true로 두고, Slack에서는 `channels`의 채널에서 물어보세요."
    )
    en = (
        "Refused: {name} holds application rows, which may not be read here. Catalogues, statistics and EXPLAIN "
        "work. Rows need read_rows: true in dosa.yaml and, in Slack, one of the server's `channels`."
    )


class UnlistedCatalogue(Refusal):
    ko = "거부: {name}에는 비밀이나 행의 값이 있을 수 있거나, 읽는 것만으로 부담이 됩니다. 리포트를 사용하세요."
    en = "Refused: {name} may hold secrets or row values, or is costly to read. Use a report instead."


class RemoteTable(Refusal):
    ko = "거부: {name}을(를) 읽으면 다른 서버나 프로그램이 실행됩니다. 원본 서버에 직접 물어보세요."
    en = "Refused: reading {name} would run something on another server or program. Ask its source directly."


class CannotMask(Refusal):
    ko = "거부: 여기서는 {name}의 값을 가릴 수 없습니다. {name}을(를) 직접 조회하면 가려서 보여 줍니다."
    en = "Refused: values in {name} cannot be masked there. Select from {name} directly, and they will be."


class SecretSetting(Refusal):
    ko = "거부: 그 설정({name})에는 비밀이 있을 수 있습니다. `settings` 리포트를 사용하세요."
    en = "Refused: that setting ({name}) may hold a secret. Use the `settings` report."


class HiddenInside(Refusal):
    ko = "{refusal} ({where} 안에서 사용됩니다.)"
    en = "{refusal} (It is used inside {where}.)"


class PlanWanted(Refusal):
    """An EXPLAIN that cannot run as written: its output needs masking, or it is of a write."""

    ko = "거부: 이 EXPLAIN은 그대로 실행할 수 없습니다. `explain`을 사용하세요."
    en = "Refused: this EXPLAIN cannot run as written. Use `explain`."

    def __init__(self, sql: str, analyze: bool) -> None:
        super().__init__()
        self.sql = sql
        self.analyze = analyze
