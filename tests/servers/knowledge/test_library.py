import asyncio
import json
import os
import signal
import sys
import unicodedata
from datetime import date

import pytest

from dosa_bot.errors import DosaError
from dosa_bot.servers.knowledge.formats.files import Source
from dosa_bot.servers.knowledge.importing import draft_of
from dosa_bot.servers.knowledge.library import open_library
from dosa_bot.servers.knowledge.refusals import AlreadyThere, GitFailed, NotANote, StaleSave, UnknownRevision
from tests.servers.knowledge.folders import NOW, git, inventory_for, put
from tests.servers.knowledge.pdfs import make_pdf

KIM = "김도사 <kim@example.com>"
CPU = "order-prd/cpu"
TREE = json.dumps([{"title": "Backups", "start_index": 1, "end_index": 1}])


async def save(library, text, based_on=None, name=CPU):
    return await library.save(name, text, based_on=based_on and based_on.version, author=KIM)


async def test_opening_and_reading_create_nothing(library, folder):
    await library.listings()
    assert (await library.search("x"), await library.history(CPU), await library.sync()) == ([], [], None)
    assert not folder.exists()


async def test_one_inventory_has_one_library(library):
    async with open_library(library.inventory) as second:
        assert second is library


async def test_each_save_is_a_commit_by_its_author(library, folder):
    first = await save(library, "\ufeff# 하나\r\n", name="주문/정산 배치")
    await save(library, "# 둘\n", first, name=first.name)
    assert (first.name, first.text) == ("order-prd/정산 배치", "# 하나\n")
    assert git(folder, "log", "--format=%an <%ae> %s").splitlines() == [
        f"{KIM} Edit order-prd/정산 배치",
        f"{KIM} Add order-prd/정산 배치",
    ]
    assert git(folder, "status", "--porcelain") == ""


async def test_a_stale_save_is_refused_with_a_diff(library):
    first = await save(library, "one\n")
    second = await save(library, "theirs\n", first)
    for based_on in (first, None):
        with pytest.raises(StaleSave) as stale:
            await save(library, "mine\n", based_on)
        assert (stale.value.diff, stale.value.version) == ("@@ -1 +1 @@\n-theirs\n+mine", second.version)
    assert (await save(library, "theirs\n", first)).version == second.version
    assert len(await library.history(CPU)) == 2


@pytest.mark.parametrize(
    ("text", "limit"), [("가" * 400_000, "1 MB"), ("x\n" * 50_001, "50,000 lines")], ids=["size", "lines"]
)
async def test_a_note_past_a_limit_is_not_written(library, folder, text, limit):
    with pytest.raises(DosaError, match=limit):
        await save(library, text)
    assert not folder.exists()


async def test_of_two_saves_at_once_only_one_wins(library, folder):
    first = await save(library, "one")
    async with open_library(inventory_for(folder)) as other:
        results = await asyncio.gather(
            save(library, "a", first), save(other, "b", first), return_exceptions=True
        )
    assert sum(isinstance(each, StaleSave) for each in results) == 1


async def test_history_diff_and_restore_reach_a_deleted_note(library):
    second = await save(library, "two\n", await save(library, "one\n"))
    await library.delete(CPU, based_on=second.version, author="lee@example.com")
    deleted, edited, added = await library.history(CPU)
    assert (deleted.author, edited.author) == ("lee@example.com", "김도사")
    changes = [(await library.diff(CPU, each.id)).split("\n")[1:] for each in (added, edited, deleted)]
    assert changes == [["+one"], ["-one", "+two"], ["-two"]]
    assert (await library.restore(CPU, added.id, based_on=None, author=KIM)).text == "one\n"
    with pytest.raises(StaleSave):
        await library.restore(CPU, edited.id, based_on=second.version, author=KIM)
    for revision in ("--output=x", "HEAD", "0" * 40):
        with pytest.raises(UnknownRevision):
            await library.diff(CPU, revision)


@pytest.mark.parametrize("ignored", ["", "*.md"])
async def test_an_edit_by_hand_reaches_the_history_before_it_is_overwritten(library, folder, ignored):
    put(folder, "order-prd/cpu.md", "by hand")
    for private in (".env", "order-prd/dump.sql", "config/secrets.json"):
        put(folder, private, "private")
    put(folder, ".gitignore", ignored)
    await save(library, "saved", await library.read(CPU))
    assert [await library.text_at(CPU, each.id) for each in await library.history(CPU)] == [
        "saved",
        "by hand",
    ]
    assert git(folder, "ls-files") == "order-prd/cpu.md"


async def test_an_enclosing_repository_is_left_alone(tmp_path, folder, remote, monkeypatch):
    git(tmp_path, "init")
    put(folder, "order-prd/old.md", "old")
    git(tmp_path, "add", "knowledge")
    git(tmp_path, "commit", "-m", "The application")
    before = {path: path.read_bytes() for path in (tmp_path / ".git").rglob("*") if path.is_file()}
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(tmp_path / ".git"))
        patch.setenv("GIT_INDEX_FILE", str(tmp_path / ".git/index"))
        async with open_library(inventory_for(folder, remote)) as library:
            await save(library, "new")
    assert before == {path: path.read_bytes() for path in (tmp_path / ".git").rglob("*") if path.is_file()}
    assert git(remote, "ls-tree", "-r", "--name-only", "main").split() == [
        "order-prd/cpu.md",
        "order-prd/old.md",
    ]


@pytest.mark.parametrize(
    "name",
    [
        "../x",
        "order-prd/../../x",
        "order-prd/..",
        "/etc/x",
        "order-prd/.git",
        "order-prd/a\\b",
        ".git/config",
        "x",
        "order-prd/" + "x" * 300,
    ],
)
async def test_no_name_leads_outside_a_servers_folder(library, tmp_path, name):
    with pytest.raises(DosaError):
        await save(library, "text", name=name)
    with pytest.raises(DosaError):
        await library.read(name)
    assert list(tmp_path.iterdir()) == []


async def test_links_are_not_followed(library, folder, tmp_path):
    secret = put(tmp_path, "outside/secret.md", "secret")
    put(folder, "order-prd/ok.md", "ok").with_name("cpu.md").symlink_to(secret)
    (folder / "pay-prd").symlink_to(secret.parent)
    assert await library.search("secret") == []
    for name in (CPU, "pay-prd/secret", "pay-prd/new"):
        with pytest.raises(DosaError, match="symbolic link"):
            await save(library, "x", name=name)
    assert (os.listdir(secret.parent), secret.read_text()) == (["secret.md"], "secret")  # noqa: PTH208


async def test_decomposed_file_names_are_the_same_documents(library, folder):
    file = put(folder, unicodedata.normalize("NFD", "회원/배치.md"), "하나")
    saved = await save(library, "둘", await library.read("회원/배치"), name="회원/배치")
    assert (saved.name, file.read_text()) == ("회원/배치", "둘")
    assert len(await library.history("회원/배치")) == 2


async def test_each_broken_file_is_reported_and_the_rest_are_served(library, folder):
    files = {
        "ok.md": "fine",
        "ok.txt": "twin",
        "old.md": "정산".encode("cp949"),
        "bad.json": "{",
        "sub/deep.md": "x",
    }
    for name, content in (
        files | {"manual.pdf": make_pdf(["x"]), "graph.png": b"", "_meta.json": "{}"}
    ).items():
        put(folder, f"order-prd/{name}", content)
    put(folder, "order-prod/typo.md", "x")
    [listing] = await library.listings("order-prd-ro")
    assert [each.name for each in listing.documents] == ["order-prd/ok"]
    said = " ".join(each.words.en for each in listing.problems)
    assert len(listing.problems) == 5
    assert all(
        cause in said for cause in ("Rename one", "not UTF-8", "not valid JSON", "subfolder", "import")
    )
    assert [each.name for each in await library.strays()] == ["order-prod"]


async def test_dropped_trees_are_read_with_the_files_beside_them(library, folder):
    put(folder, "_shared/guide_structure.json", TREE)
    put(folder, "_shared/guide.pdf", make_pdf(["From the PDF"]))
    put(folder, "_shared/store/tree.json", TREE)
    put(folder, "_shared/store/doc.json", '{"name": "s.pdf", "description": "A store"}')
    put(folder, "_shared/store/pages.json", '[{"page_index": 1, "markdown": "From the store"}]')
    assert (await library.read("_shared/guide_structure")).tree.pages == {1: "From the PDF"}
    store = await library.read("_shared/store")
    assert (store.tree.description, store.tree.pages) == ("A store", {1: "From the store"})
    assert (await library.listings("_shared"))[0].problems == []
    with pytest.raises(NotANote):
        await save(library, "text", store, name=store.name)


async def test_an_import_replaces_only_when_told_to(library, folder):
    await save(library, "a note")
    draft = await draft_of(Source("C:\\Users\\kim\\CPU.pdf", make_pdf(["Intro", "Tune vacuum"])))
    with pytest.raises(AlreadyThere):
        await library.add("order-prd", draft, author=KIM)
    await library.add("order-prd", draft, author=KIM, replace=True)
    assert git(folder, "ls-files") == "order-prd/cpu.json"
    [hit] = await library.search("VACUUM tune")
    assert (hit.document, hit.page) == (CPU, 2)
    _, first = await library.history(CPU)
    await library.restore(CPU, first.id, based_on=(await library.read(CPU)).version, author=KIM)
    assert git(folder, "ls-files") == "order-prd/cpu.md"


async def test_a_document_is_dated_by_its_commit_until_it_is_edited(library, folder):
    file = put(folder, "order-prd/cpu.md", "one")
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Old", "--date=2025-03-01T20:00:00Z")
    assert await library.last_changed(await library.read(CPU)) == date(2025, 3, 2)
    file.write_text("two")
    os.utime(file, (NOW.timestamp(), NOW.timestamp()))
    assert await library.last_changed(await library.read(CPU)) == NOW.date()


async def test_a_full_work_history_is_continued_in_another(library, folder):
    put(folder, "order-prd/work-history.md", "x" * 2**19)
    for _ in range(2):
        name = await library.append("주문", "more", author=KIM, at=NOW, entry_id="entry-0001")
    assert name == "order-prd/work-history-2" and len((await library.read(name)).tree.sections) == 1


async def test_a_commit_that_fails_leaves_the_old_text(library, folder):
    first = await save(library, "one")
    lock = put(folder, ".git/index.lock", "")  # Someone else's git
    with pytest.raises(GitFailed, match=r"index\.lock"):
        await save(library, "two", first)
    assert lock.exists() and (await library.read(CPU)).text == "one"


KILLED_IN_MID_SAVE = """
import asyncio, os, signal, sys
from pathlib import Path
from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.knowledge.library import open_library
from dosa_bot.servers.knowledge.storage.git import Git

folder, run = Path(sys.argv[1]), Git.run

def die_at_commit(self, *arguments, **options):
    if arguments[0] == "commit":
        (folder / ".git/index.lock").touch()  # As a git that is killed with it leaves
        os.kill(os.getpid(), signal.SIGKILL)
    return run(self, *arguments, **options)

async def main():
    config = {"servers": {"order-prd": {"url": "mysql://x"}}, "knowledge": {"path": str(folder)}}
    async with open_library(parse_inventory(config)) as library:
        await library.save("order-prd/cpu", "two", based_on=sys.argv[2], author="Park")

Git.run = die_at_commit
asyncio.run(main())
"""


async def test_a_save_that_a_kill_cut_short_is_finished_under_its_author(library, folder):
    first = await save(library, "one")
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", KILLED_IN_MID_SAVE, folder, first.version
    )
    assert await process.wait() == -signal.SIGKILL
    assert (await library.read(CPU)).text == "two"
    await save(library, "other", name="order-prd/other")
    last = (await library.history(CPU))[0]
    assert (last.author, last.message) == ("Park", "Edit order-prd/cpu (finished after an interruption)")
