"""Why a write cannot be asked for, or a click does not count."""

from dosa_bot.errors import DosaError


class CannotAsk(DosaError):
    """No other arguments would help, so the asker is told even when it was the model that asked."""


class NoApprovers(CannotAsk):
    ko = "승인자가 없어 아무것도 실행하지 않았습니다. dosa.yaml의 slack.approvers에 승인자를 적어 주세요."
    en = "Nobody can approve this, so nothing was written. List the approvers under slack.approvers in dosa.yaml."


class NoKeyboard(CannotAsk):
    ko = "{title}: 확인해 줄 사람이 없어 실행하지 않았습니다. 파이프나 --json 없이 터미널에서 실행해 주세요."
    en = "{title}: nothing was written, since nobody is there to confirm. Run it in a terminal, with no pipe or --json."


class NotFromHere(CannotAsk):
    ko = "여기서는 변경을 승인할 수 없어 아무것도 실행하지 않았습니다. Slack이나 터미널에서 요청해 주세요."
    en = "Nothing was written, since a change cannot be approved here. Ask in Slack or the terminal."


class CardUnseen(CannotAsk):
    ko = "{title}: 여기서는 승인자가 카드를 볼 수 없어 실행하지 않았습니다. Dosa와 승인자가 있는 채널에서 요청해 주세요."
    en = "{title}: nothing was written, since no approver would see the card here. Ask in a channel with Dosa and one in it."


class NotPlanned(DosaError):
    """The server's own reason, already in the asker's language."""

    ko = en = "{why}"


class OutOfReach(DosaError):
    ko = "이 채널에서 다룰 수 없는 서버가 포함되어 있어 실행하지 않았습니다."
    en = "This touches a server that may not be handled from this channel, so nothing was written."


class TooManyWrites(DosaError):
    ko = "질문 하나로는 승인을 {most}건까지만 요청할 수 있습니다."
    en = "One question can ask for at most {most} approvals."


class NotAnApprover(DosaError):
    ko = "승인자만 승인하거나 거절할 수 있습니다. 승인자는 dosa.yaml의 slack.approvers에 있습니다."
    en = "Only an approver can decide this. They are listed under slack.approvers in dosa.yaml."


class NeedsSecondPerson(DosaError):
    ko = "직접 요청한 작업은 다른 승인자가 승인해야 합니다 (slack.second_person)."
    en = "You asked for this, so another approver has to approve it (slack.second_person)."


class Forgotten(DosaError):
    ko = "오래되어 더는 쓸 수 없는 버튼입니다. 아무것도 실행하지 않았습니다. 다시 요청해 주세요."
    en = "This button is too old to use. Nothing was written. Ask again."


class TooLate(DosaError):
    ko = "승인 기한이 지나 실행하지 않았습니다. 다시 요청해 주세요."
    en = "This request has expired, so nothing was written. Ask again."


class AlreadyDecided(DosaError):
    ko = "이미 {name} 님이 결정했습니다. 결과는 카드에 있습니다."
    en = "{name} has already decided this. The card shows what came of it."


class AlreadyAsked(DosaError):
    ko = "이 작업의 승인 카드가 이미 올라와 있습니다."
    en = "There is already a card for this."
