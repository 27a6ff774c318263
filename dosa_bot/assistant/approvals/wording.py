"""What a card says of its request's state, in Slack and in the terminal alike."""

from datetime import tzinfo

from dosa_bot.language import Words
from dosa_bot.store.approvals import State, WriteRequest
from dosa_bot.when import say_moment

_STANDINGS: dict[State, Words] = {
    "pending": Words(
        ko="승인 대기 중. 아직 아무것도 실행하지 않았습니다. {expiry}에 만료됩니다.",
        en="Waiting for approval. Nothing has been done yet. It expires at {expiry}.",
    ),
    "running": Words(ko="승인되어 실행 중입니다…", en="Approved, and under way…"),
    "done": Words(ko="완료. {summary}", en="Done. {summary}"),
    "failed": Words(ko="실패. {summary}", en="Failed. {summary}"),
    "unknown": Words(
        ko="결과 불명. {summary} 다시 보내지 않았습니다. 다시 요청하기 전에 직접 확인해 주세요.",
        en="Outcome unknown. {summary} It was not sent again. Check by hand before you ask anew.",
    ),
    "rejected": Words(ko="거절됨. 아무것도 실행하지 않았습니다.", en="Rejected. Nothing was written."),
    "expired": Words(
        ko="{expiry}에 만료됨. 아무것도 실행하지 않았습니다.", en="Expired at {expiry}. Nothing was written."
    ),
}


def standing(request: WriteRequest, zone: tzinfo) -> Words:
    summary = request.outcome.summary if request.outcome else ""
    return _STANDINGS[request.state].fill(expiry=say_moment(request.expires_at, zone), summary=summary)
