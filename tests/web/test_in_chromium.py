"""The console as a person uses it."""

from contextlib import asynccontextmanager

from playwright.async_api import expect

from dosa_bot.app import open_app
from dosa_bot.questions import Asker, Question
from dosa_bot.settings import Settings
from dosa_bot.web.console import open_console
from dosa_bot.web.server import listen
from tests.servers.knowledge.folders import git, inventory_for
from tests.web.consoles import TOKEN

expect.set_options(timeout=30_000)

NOTE = "# 정산 배치 CPU 경보\n\n시간대: 매일 00:30-02:00\n\n배치가 도는 동안은 "


@asynccontextmanager
async def window(browser, **options):
    """Fails on a script's error, or on anything that the content security policy had to stop."""
    faults = []
    async with await browser.new_context(**options) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on(
            "console", lambda said: "Content Security Policy" in said.text and faults.append(said.text)
        )
        yield await context.new_page()
    assert faults == []


async def sign_in(page, name, token=TOKEN):
    await page.locator("[name=name]").fill(name)
    if token:
        await page.locator("[name=token]").fill(token)
    await page.keyboard.press("Enter")
    await page.wait_for_url(lambda url: "/sign-in" not in url)


async def save(page, text=None):
    if text is not None:
        await page.locator("#text").fill(text)
    await page.keyboard.press("Control+s")
    await expect(page.locator("#status")).to_have_attribute("data-state", "saved")


async def save_while_composing(page, syllable):
    """What Chromium gets from a Korean input method: an open syllable, then Ctrl with the key where S is."""
    keyboard = await page.context.new_cdp_session(page)
    await keyboard.send("Input.imeSetComposition", {"text": syllable, "selectionStart": 1, "selectionEnd": 1})
    control_s = {"modifiers": 2, "key": "Process", "code": "KeyS", "windowsVirtualKeyCode": 229}
    await keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", **control_s})
    await expect(page.locator("#status")).to_have_attribute("data-state", "saved")
    await keyboard.send("Input.insertText", {"text": syllable})


async def test_a_note_is_written_meets_a_conflict_is_restored_and_shows_in_an_answer(browser, tmp_path):
    folder, settings = tmp_path / "knowledge", Settings()
    file, inventory = folder / "pay-prd/정산 배치 CPU 경보.md", inventory_for(folder)
    with listen("127.0.0.1", 0) as listener:
        async with (
            open_app(settings, inventory) as app,
            open_console(settings, inventory, app.redis, listener) as console,
            window(browser, locale="ko-KR") as kim,
            window(browser, locale="en-US") as lee,
        ):
            await kim.goto(console.sign_in_url)
            assert kim.url == f"{console.url}/sign-in"
            await sign_in(kim, "김철수", token=None)
            await kim.get_by_role("link", name="새 노트").click()
            await kim.get_by_label("서버", exact=True).select_option("pay-prd")
            await kim.locator("#text").fill(NOTE + "정")
            await expect(kim.locator("#outline .tag")).to_have_text("매일 00:30-02:00")
            await save_while_composing(kim, "상")
            await expect(kim.locator("#text")).to_have_value(NOTE + "정상")
            await expect(kim.locator("#shelf [aria-current]")).to_have_text("정산 배치 CPU 경보")
            assert file.read_text() == NOTE + "정상"

            await lee.goto(kim.url)
            await sign_in(lee, "Lee", console.made_token)
            await save(lee, NOTE + "이상")

            await kim.locator("#text").fill(NOTE + "위험")
            await kim.keyboard.press("Control+s")
            await expect(kim.locator("#conflict .diff del")).to_have_text("배치가 도는 동안은 이상")
            await expect(kim.locator("#conflict .diff ins")).to_have_text("배치가 도는 동안은 위험")
            # The draft outlives a reload, and so does the conflict.
            await kim.reload()
            await expect(kim.locator("#text")).to_have_value(NOTE + "위험")
            await kim.keyboard.press("Control+s")
            await expect(kim.locator("#conflict .diff")).to_be_visible()
            assert file.read_text() == NOTE + "이상"
            await kim.get_by_role("button", name="내 초안으로 덮어쓰기").click()
            await expect(kim.locator("#status")).to_have_attribute("data-state", "saved")

            await lee.get_by_role("link", name="History").click()
            await expect(lee.locator(".revisions b")).to_have_text(["김철수", "Lee", "김철수"])
            await lee.locator(".revisions a").last.click()
            await lee.get_by_role("button", name="Restore this version").click()
            await expect(lee.locator("#text")).to_have_value(NOTE + "정상")
            assert git(folder, "log", "--format=%an").split() == ["Lee", "김철수", "Lee", "김철수"]

            question = Question(text="pay-prd CPU 경보 왜 울렸어?", asker=Asker(via="terminal", user="kim"))
            [note] = [event async for event in app.assistant.answer(question) if event.type == "note"]
            assert (note.document, note.window) == ("pay-prd/정산 배치 CPU 경보", "매일 00:30-02:00")
            assert "배치가 도는 동안은 정상" in note.text


async def test_drafts_outlive_a_lost_session_and_closed_tabs(browser, console, folder):
    async with window(browser) as page:
        await page.goto(address := f"{console.address}/notes/order-prd/cpu")
        await sign_in(page, "Kim")
        await page.context.clear_cookies()
        await page.locator("#text").fill(draft := "\n# Typed at 3 a.m.")
        await page.keyboard.press("Control+s")
        await page.get_by_role("link", name="Sign in again").click()
        await sign_in(page, "Kim")
        await expect(page.locator("#text")).to_have_value(draft)
        await save(page)
        await page.reload()
        await expect(page.locator("#text")).to_have_value(draft)
        await expect(page.locator("#draft")).to_be_hidden()
        assert (folder / "order-prd/cpu.md").read_text() == draft

        tabs = {text: await page.context.new_page() for text in ("one", "two")}
        for tab in tabs.values():
            await tab.goto(address)
        for text, tab in tabs.items():
            await tab.locator("#text").fill(text)
            await tab.close()
        page.on("dialog", lambda question: question.accept())
        await page.reload()
        found = []
        for _ in tabs:
            await expect(page.locator("#draft")).to_be_visible()
            found.append(await page.locator("#text").input_value())
            async with page.expect_event("load"):
                await page.get_by_role("button", name="Discard my draft").click()
        assert sorted(found) == ["one", "two"]
        await expect(page.locator("#text")).to_have_value(draft)


async def test_on_a_phone_a_dropped_file_is_imported_found_and_opened_at_its_section(browser, console):
    text = (
        "# Runbook\n\n"
        + "A line that is long enough to wrap on a narrow screen. " * 60
        + "\n\n## Failover\n\nzebra"
    )
    async with window(browser, viewport={"width": 360, "height": 700}, has_touch=True) as page:
        await page.goto(console.address)
        await sign_in(page, "Kim")
        dropped = await page.evaluate_handle(
            "text => { const data = new DataTransfer(); data.items.add(new File([text], 'runbook.md')); return data }",
            text,
        )
        await page.dispatch_event("main", "drop", {"dataTransfer": dropped})
        await page.get_by_label("Into").select_option("pay-prd")
        await page.locator("#import").click()
        await expect(page.locator("#imports a")).to_have_text("pay-prd/runbook")
        await page.keyboard.press("Escape")

        await page.keyboard.press("Control+k")
        await page.keyboard.type("ZEBRA\n")
        await page.locator(".rows mark").click()
        await expect(page.locator("#lines .heading").last).to_be_in_viewport()
        assert await page.locator("#text").evaluate("text => text.selectionStart") == text.index(
            "## Failover"
        )
        # The textarea is exactly as tall as its text, and nothing is wider than the screen.
        assert await page.locator("#text").evaluate("text => text.scrollHeight - text.clientHeight") == 0
        assert await page.locator("html").evaluate("html => html.scrollWidth") == 360

        await page.get_by_role("button", name="Documents").click()
        await page.get_by_role("link", name="connections").click()
        await page.get_by_role("button", name="한국어").click()
        await expect(page.locator("#save")).to_contain_text("저장")
