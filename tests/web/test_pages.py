import asyncio
import json
import re
import unicodedata
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest

from dosa_bot.demo.daemon import free_port
from dosa_bot.language import Words
from dosa_bot.store.audit import STREAM, AuditEntry
from tests.servers.knowledge.folders import git, put
from tests.servers.knowledge.pdfs import make_pdf
from tests.testbed.databases import eventually
from tests.web.consoles import running_console, save, signed_in, upload

MARKUP = "</textarea><script>alert(1)</script>"


def field(page, name):
    return re.search(rf'name="{name}" value="(\w*)"', page.text)[1]


@pytest.mark.parametrize("language", ["ko", "en"])
async def test_a_notes_text_is_text_on_every_page(folder, kim, language):
    kim.headers["Accept-Language"] = f"fr-FR,{language};q=0.8"
    put(folder, "order-prd/<script>.md", "x")
    text = f"# {MARKUP}\nSummary: {MARKUP}\nExpected: {MARKUP}\nReview: {MARKUP}\n\n{MARKUP}"
    await save(kim, "order-prd/x", text)
    paths = (
        "/",
        "/notes/order-prd",
        "/notes/order-prd/x",
        "/notes/order-prd/x/history",
        "/search?q=<script>",
    )
    for path in paths:
        page = await kim.get(path)
        assert (page.status_code, "<script>" in page.text, "&lt;script&gt;" in page.text) == (
            200,
            False,
            True,
        )
        assert f'<html lang="{language}"' in page.text
        assert "default-src 'none'; script-src 'self';" in page.headers["content-security-policy"]
    for reply in (await kim.post("/outline", content=text), await save(kim, "order-prd/x", "mine")):
        assert ("<script>" in reply.json()["html"], "&lt;script&gt;" in reply.json()["html"]) == (False, True)


async def test_no_path_leads_outside_the_folder(folder, kim):
    secret = put(folder.parent, "secret.md", "hunter2")
    (folder / "order-prd/link.md").symlink_to(secret)
    for name in (
        "order-prd/../../secret",
        "../secret",
        "order-prd/..",
        "order-prd/..\\secret",
        "order-prd/link",
    ):
        assert (await save(kim, name, "overwritten")).status_code >= 400
    for path in (
        "/notes/%2E%2E/secret",
        "/notes/order-prd/..%2F..%2Fsecret",
        "/notes/order-prd/link",
        "/notes/order-prd/cpu/history?revision=--output=x",
        "/static/%2E%2E%2Faccess.py",
        "/static/%2E%2E",
        "/static/%00",
    ):
        page = await kim.get(path)
        assert (page.status_code, "hunter2" in page.text) == (404, False), path
    assert (await upload(kim, {"../../up.md": b"# Up"})).json()["name"] == "pay-prd/up"
    assert secret.read_text() == "hunter2"
    assert sorted(each.name for each in folder.parent.iterdir()) == ["knowledge", "secret.md"]


async def test_a_new_note_is_named_by_its_heading_and_never_takes_anothers_name(folder, kim):
    text = unicodedata.normalize("NFD", "\ufeff메모\r\n# 정산 50%: 왜? #1\r\n")
    saved = (await save(kim, "회원/", text, new="1")).json()
    assert saved["name"] == "회원/정산 50%- 왜- #1"
    assert "\n메모\n# 정산 50%: 왜? #1\n</textarea>" in (await kim.get(saved["address"])).text
    assert git(folder, "log", "-1", "--format=%an") == "김철수"
    assert "Give the note a name" in (await save(kim, "회원/", "no heading", new="1")).text
    assert "order-prd/cpu already exists" in (await save(kim, "order-prd/CPU", "x", new="1")).text


@pytest.mark.parametrize(
    "window", ["every other Sunday", "hourly", "격주 일요일", "daily 25:00-26:00", "none"]
)
async def test_the_outline_warns_of_a_window_that_will_not_be_used(kim, window):
    outline = await kim.post("/outline", content=f"# Backups\nWindow: {window}")
    assert ("is not understood" in outline.json()["html"]) == (window != "none")


async def test_a_deleted_or_broken_note_is_restored_from_its_history(folder, kim):
    name, page = "pay-prd/x", "/notes/pay-prd/x"
    version = (await save(kim, name, "first")).json()["version"]
    revision = git(folder, "rev-parse", "HEAD")
    assert (await kim.post("/delete", json={"name": name, "version": "0" * 40})).status_code == 409
    gone = await kim.post("/delete", json={"name": name, "version": version})
    assert "where it was deleted" in (await kim.get(gone.json()["go"])).text
    assert "deleted this note" in (await save(kim, name, "mine", version=version)).json()["html"]

    for _ in ("deleted", "broken"):
        history = await kim.get(f"{page}/history", params={"revision": revision})
        await kim.post(
            "/restore", json={"name": name, "revision": revision, "version": field(history, "version")}
        )
        assert (folder / "pay-prd/x.md").read_text() == "first"
        put(folder, "pay-prd/x.md", "정산".encode("cp949"))
        assert all(["not UTF-8" in (await kim.get(path)).text for path in ("/", page)])


async def test_an_imported_tree_is_read_and_compared_as_text(kim):
    tree = json.dumps([{"title": "Failover", "start_index": 1, "end_index": 1}]).encode()
    files = {"runbook.json": tree, "runbook.pdf": make_pdf(["Promote the reader"])}
    page = (await upload(kim, files)).json()["address"]
    assert "Promote the reader" in (await kim.get(page)).text

    newer = {"runbook.pdf": make_pdf(["Call the owner"])}
    assert (await upload(kim, newer)).status_code == 409
    assert (await upload(kim, newer, replace="1")).status_code == 200
    history = (await kim.get(f"{page}/history")).text
    assert "<del>Promote the reader</del>" in history and "<ins>Call the owner</ins>" in history
    assert "start_index" not in history


async def test_a_bad_file_is_refused_with_its_cause(folder, kim):
    for file, data, cause in (
        ("a.md", "정산".encode("cp949"), "not UTF-8"),
        ("a.md", b"", "is empty"),
        ("a.docx", b"x", "not a kind"),
        ("a.pdf", make_pdf(["x"], locked=True), "password"),
    ):
        assert cause in (await upload(kim, {file: data})).json()["message"]
    cut_short = await kim.post("/import?server=pay-prd&file=a.md&size=99", content="# Half")
    assert cut_short.status_code == 400
    assert not (folder / "pay-prd").exists()


@pytest.mark.parametrize(
    ("path", "sent_bytes", "status"),
    [
        ("/save?server=pay-prd&stem=a", (1 << 20) + 1, 413),
        ("/import?server=pay-prd&file=a.pdf&size=99000000", 1, 413),
        ("/import?server=pay-prd&file=a.pdf&size=10", 11, 400),
        ("/sign-in", 9000, 400),
    ],
)
async def test_too_much_is_refused_before_the_rest_has_arrived(console, kim, path, sent_bytes, status):
    reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(console.address).port)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nX-Dosa-Console: 1\r\nContent-Length: 99000000\r\n"
    writer.write(
        f"{head}Cookie: dosa_session={kim.cookies['dosa_session']}\r\n\r\n".encode() + b"x" * sent_bytes
    )
    assert int((await reader.readline()).split()[1]) == status
    writer.close()


async def test_the_audit_log_is_paged_newest_first(folder, redis):
    for number in range(52):
        entry = AuditEntry(
            at=datetime(2027, 1, 5, 0, number, tzinfo=UTC),
            approval="a1",
            step="approved",
            tool="end_session",
            title=Words.same(f"End session {number} {MARKUP}"),
            payload={"session": number},
            link="javascript:alert(1)",
        )
        await redis.xadd(STREAM, {"entry": entry.model_dump_json()})
    async with running_console(folder, redis) as console, signed_in(console, "Kim") as client:
        first = (await client.get("/audit")).text
        second = (await client.get("/audit" + re.search(r'href="(\?before=[\d-]+)"', first)[1])).text
        assert (await client.get("/audit?before=soon")).status_code == 400
    assert re.findall(r"End session (\d+)", first + second) == [str(n) for n in reversed(range(52))]
    assert "2027-01-05 09:51:00 KST" in first
    assert [word for word in ("<script>", "javascript:") if word in first] == []


async def test_a_redis_or_remote_that_is_away_is_named_and_notes_still_save(folder):
    away = {"redis_url": f"redis://127.0.0.1:{free_port()}", "remote": folder.parent / "nowhere.git"}
    async with running_console(folder, **away) as console, signed_in(console, "Kim") as client:
        audit = await client.get("/audit")
        assert (audit.status_code, "Redis does not answer" in audit.text) == (503, True)
        assert (await save(client, "pay-prd/x", "x")).status_code == 200

        async def is_named():
            return "remote is unreachable" in (await client.get("/notes/pay-prd/x")).text

        await eventually(is_named)
