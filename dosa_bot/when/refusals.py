"""Why a time was not read. Each message is a question that can go straight back to the asker."""

from dosa_bot.errors import DosaError


class UnclearTime(DosaError):
    """Something like a time was said, and reading it would be a guess."""

    ko = (
        "'{phrase}': 언제인지 모르겠습니다. '어제 오후 3시', "
        "'지난 30분', '12월 25일 14:00~15:00'처럼 알려 주세요."
    )
    en = "I cannot tell when '{phrase}' is. Try 'yesterday 3pm', 'last 30m' or 'Dec 25 14:00-15:00'."

    def __init__(self, phrase: str, **values: object) -> None:
        self.phrase = phrase[:80]
        super().__init__(phrase=self.phrase, **values)


class UnclearSpan(UnclearTime):
    ko = (
        "'{phrase}': 언제부터 언제까지인가요? '2시간', "
        "'오늘 밤 11시부터 2시간', '내일 오전 9시까지'처럼 알려 주세요."
    )
    en = "From when until when is '{phrase}'? Try '2h', 'tonight 11pm for 2h' or 'until tomorrow 9am'."


class UnclearDuration(UnclearTime):
    ko = "'{phrase}': 얼마 동안인지 모르겠습니다. '30분', '한 시간 반', '2h'처럼 알려 주세요."
    en = "I cannot tell how long '{phrase}' is. Try '30m', '2h' or '1h 30m'."


class MorningOrAfternoon(UnclearTime):
    ko = "'{phrase}': 오전인가요, 오후인가요? {first} 또는 {second}일 수 있습니다."
    en = "Is '{phrase}' am or pm? It could be {first} or {second}."


class NotYet(UnclearTime):
    ko = "'{phrase}': 아직 오지 않은 시각입니다({moment}). 날짜와 함께 알려 주세요."
    en = "'{phrase}' has not come yet ({moment}). Give it with its date."


class AlreadyOver(UnclearTime):
    ko = "'{phrase}': 이미 지난 시각입니다({moment}). 날짜와 함께 알려 주세요."
    en = "'{phrase}' is already over ({moment}). Give it with its date."
