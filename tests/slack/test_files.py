"""Charts as pictures, and long tables as CSV files."""

import asyncio
import math

import pytest

from dosa_bot import figures
from dosa_bot.events import Chart, Series, Table, Text
from tests.slack.running import FINDING, SEOUL, Scripted
from tests.standins.slack_api import CHANNEL, PUBLIC_WITHOUT_DOSA
from tests.standins.slack_blocks import live_parts

CHART = Chart(
    title="월별 금액 <!channel> https://evil.example/../x",
    unit="원",
    kind="bar",
    categories=["1월", "2월"],
    series=[Series(name="total", values=[1200, 3400])],
)
FIGURES = [[" ", "total"], ["1월", "1,200"], ["2월", "3,400"]]
LONG = Table(title="주문 목록", columns=["id", "memo"], rows=[[str(n), "=1+1"] for n in range(500)])


async def test_a_chart_is_a_picture_between_the_words_and_is_uploaded_once(slack, start):
    first, second = asyncio.Event(), asyncio.Event()
    await start(Scripted(Text(text="Before."), CHART, first, Text(text="After"), second, Text(text=" it.")))
    post = await slack.mention("draw")
    await slack.shows(post, "[image: ")
    first.set()
    await slack.shows(post, "After")
    second.set()

    answer = await slack.answer(post)
    assert [block["type"] for block in answer.blocks] == ["rich_text", "image", "rich_text", "context"]
    [picture] = slack.pictures(answer)
    assert picture.content == await figures.render_png(CHART, SEOUL, "en")
    assert list(slack.uploads.values()) == [picture] and picture.channel is None
    assert picture.name == "월별_금액_channel_https_evil_example_x.png"
    assert "2월 | 3,400" in answer.blocks[1]["alt_text"]
    assert live_parts(answer.messages[0]) == []


@pytest.mark.parametrize("events", [(CHART, FINDING), (LONG, FINDING), (CHART, Text(text="No finding."))])
async def test_the_words_do_not_wait_for_an_upload(slack, start, events):
    uploading = slack.gates["files.getUploadURLExternal"] = asyncio.Event()
    await start(Scripted(*events))
    post = await slack.mention("why?")
    await slack.shows(post, FINDING.command if FINDING in events else "No finding.")
    uploading.set()
    answer = await slack.answer(post)
    assert len(slack.pictures(answer) + slack.files_under(post)) == 1
    assert "Drawing" not in answer.text


async def test_a_finding_does_not_wait_for_slack_to_scan_a_picture(slack, start):
    slack.unprocessed_for = math.inf
    measured, thinking = asyncio.Event(), asyncio.Event()
    await start(Scripted(CHART, measured, FINDING, thinking))
    post = await slack.mention("why?")
    await slack.until(lambda: slack.files)
    measured.set()
    assert "Drawing…" in (await slack.shows(post, FINDING.command)).text
    slack.files[0].unprocessed_for = 2
    thinking.set()
    assert slack.pictures(await slack.answer(post)) == slack.files


@pytest.mark.parametrize("fault", ["scope", "bytes", "completion", "scan", "drawing"])
async def test_a_chart_that_cannot_be_shown_is_a_table(slack, start, monkeypatch, fault):
    match fault:
        case "scope":
            slack.fail("files.getUploadURLExternal", "missing_scope")
        case "bytes":
            slack.upload_status = 500
        case "completion":
            slack.fail("files.completeUploadExternal", 503, after_acting=True)
        case "scan":
            slack.unprocessed_for = math.inf
        case "drawing":
            monkeypatch.setattr("dosa_bot.figures.rendering._paint", lambda *_: 1 / 0)
    await start(Scripted(FINDING, CHART, Text(text="After.")))
    answer = await slack.answer(await slack.mention("draw"))
    assert (answer.tables, answer.code, slack.pictures(answer)) == ([FIGURES], [FINDING.command], [])
    assert "After." in answer.text and len(slack.uploads) <= 1


async def test_the_bot_answers_while_the_renderer_warms_up(slack, start, monkeypatch):
    warming = asyncio.Event()

    async def never_warm():
        warming.set()
        await asyncio.Event().wait()

    monkeypatch.setattr(figures, "warm_up", never_warm)
    await start(Scripted(FINDING))
    await slack.answer(await slack.mention("who?"))
    assert warming.is_set()


@pytest.mark.parametrize("way", ["mention", "dm", "command"])
async def test_a_long_table_comes_whole_in_the_answers_thread(slack, start, way):
    await start(Scripted(LONG, Table(title="Short", columns=["a"], rows=[["1"]])))
    answer = await slack.answer(await getattr(slack, way)("list"))
    assert "Showing 99 of 500 rows. What is cut here is in 주문_목록.csv" in answer.text
    [file] = slack.files
    assert slack.files_under(answer.messages[0]) == [file]
    assert file.rows == [["id", "memo"], *([str(n), "'=1+1"] for n in range(500))]


async def test_a_csv_file_is_neither_promised_nor_sent_again_when_slack_does_not_confirm_it(slack, start):
    await start(Scripted(LONG))
    slack.fail("files.completeUploadExternal", 503, after_acting=True)
    answer = await slack.answer(await slack.mention("list"))
    assert "Showing 99 of 500 rows." in answer.text and ".csv" not in answer.text
    assert len(slack.uploads) == 1


@pytest.mark.parametrize("channel", [PUBLIC_WITHOUT_DOSA, CHANNEL])
async def test_an_answer_for_the_asker_alone_shares_no_file(slack, start, channel):
    await start(Scripted(CHART, LONG))
    slack.fail("chat.postMessage", "restricted_action", times=math.inf)
    answer = await slack.answer(await slack.command("draw", channel=channel))
    assert answer.tables[0] == FIGURES and ".csv" not in answer.text
    assert [file for file in slack.uploads.values() if file.channel or file.name.endswith(".csv")] == []
