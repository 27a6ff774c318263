import asyncio
import base64
import os
import re
import sys
from contextlib import suppress
from subprocess import PIPE

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as LoopbackServer

from dosa_bot.servers.knowledge.library import open_library
from dosa_bot.servers.knowledge.refusals import UnknownDocument
from dosa_bot.servers.knowledge.storage import remote as remotes
from tests.servers import writing
from tests.servers.knowledge.folders import (
    NOW,
    bare_remote,
    git,
    inventory_for,
    open_notes,
    push_as_a_person,
    put,
)

CPU = "order-prd/정산"
FILE = f"{CPU}.md"
TEXT = "# CPU\n\none\n\n## More\n\ntwo\n"


@pytest.fixture
async def synced(folder, remote):
    push_as_a_person(remote, {FILE: TEXT})
    async with open_library(inventory_for(folder, remote)) as library:
        assert await library.sync() is None
        yield library


async def edit(library, old, new):
    note = await library.read(CPU)
    await library.save(CPU, note.text.replace(old, new), based_on=note.version, author="Kim")


async def until(condition):
    async with asyncio.timeout(60):
        while not await condition():
            await asyncio.sleep(0.01)


async def test_a_persons_push_appears_without_a_restart(folder, remote):
    async def has_note():
        with suppress(UnknownDocument):
            return await library.read(CPU)

    async with open_library(inventory_for(folder, remote), sync_seconds=0.01) as library:
        await library.sync()
        push_as_a_person(remote, {FILE: TEXT})
        await until(has_note)


async def test_a_save_is_pushed_to_the_branch_that_an_empty_remote_expects(tmp_path, folder):
    remote = bare_remote(tmp_path, "trunk")
    async with open_library(inventory_for(folder, remote)) as library:
        await library.save(CPU, TEXT, based_on=None, author="Kim")
        await library.sync()
    assert git(remote, "log", "--format=%an", "trunk") == "Kim"


async def test_edits_to_different_lines_are_both_kept(synced, remote):
    push_as_a_person(remote, {FILE: TEXT.replace("one", "theirs").replace("\n", "\r\n")})
    await edit(synced, "two", "ours")
    assert await synced.sync() is None
    assert (await synced.read(CPU)).text == git(remote, "show", f"main:{FILE}") + "\n"
    assert (await synced.read(CPU)).text == TEXT.replace("one", "theirs").replace("two", "ours")


async def test_a_conflict_keeps_both_texts_and_is_reported_until_it_is_settled(synced, remote):
    push_as_a_person(remote, {FILE: TEXT.replace("one", "theirs")})
    await edit(synced, "one", "ours")
    assert await synced.sync() is None
    copy, original = (await synced.listings("order-prd"))[0].documents
    assert ("theirs" in original.text, "ours" in copy.text) == (True, True)
    assert "ours" in git(remote, "show", f"main:{copy.name}.md")
    async with open_notes(synced.inventory) as notes:
        answer = await notes.ask("cpu?")
        assert [gap.why[:9] for gap in answer.of("gap")] == ["Conflict:"]
        assert {note.document for note in answer.of("note")} == {CPU}
        await synced.delete(copy.name, based_on=copy.version, author="Kim")
        assert (await notes.ask("cpu?")).of("gap") == []


async def test_an_edit_outweighs_a_deletion(synced, remote):
    push_as_a_person(remote, {FILE: None})
    await edit(synced, "one", "ours")
    await synced.sync()
    assert "ours" in git(remote, "show", f"main:{FILE}")


async def test_notes_that_were_in_the_folder_join_those_of_the_remote(folder, remote):
    push_as_a_person(remote, {FILE: "theirs", "README.md": "Our notes"})
    put(folder, FILE, "ours")
    async with open_library(inventory_for(folder, remote)) as library:
        assert await library.sync() is None
        assert {each.text for each in (await library.listings("order-prd"))[0].documents} == {
            "ours",
            "theirs",
        }
    assert git(remote, "show", "main:README.md") == "Our notes"


async def test_a_rejected_push_is_reported_and_goes_through_later(synced, remote):
    hook = put(remote, "hooks/pre-receive", "#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    await edit(synced, "one", "ours")
    assert isinstance(await synced.sync(), remotes.Rejected)
    hook.unlink()
    assert await synced.sync() is None
    assert "ours" in git(remote, "show", f"main:{FILE}")


async def test_an_unreachable_remote_is_a_gap_and_its_url_is_never_shown(tmp_path, folder, caplog):
    later = tmp_path / "TOKEN123"
    inventory = inventory_for(folder, f"file://{later}/remote.git")
    async with open_library(inventory) as library, open_notes(inventory) as notes:
        payload = (await writing.plan(notes.client, "add_note", server="order-prd", text="kept")).payload
        assert (await writing.verify(notes.client, "add_note", payload)).state == "unknown"
        outcome = await writing.apply(notes.client, "add_note", payload)
        assert outcome.state == "done" and "not yet pushed" in outcome.summary.en
        await library.sync()
        answer = await notes.ask("anything?")
        assert "unreachable" in answer.of("gap")[0].why
        later.mkdir()
        remote = bare_remote(later)
        assert await library.sync() is None
    assert "kept" in git(remote, "show", "main:order-prd/work-history.md")
    assert "TOKEN123" not in f"{answer}{outcome}{caplog.text}"
    assert not any(b"TOKEN123" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(("token", "trouble"), [("TOKEN123", type(None)), ("TOKEN456", remotes.Denied)])
async def test_a_token_in_the_url_stays_out_of_the_persons_credential_store(
    tmp_path, folder, remote, monkeypatch, caplog, token, trouble
):
    async def serve(request):
        if request.headers.get("Authorization") != f"Basic {base64.b64encode(b'dosa:TOKEN123').decode()}":
            return web.Response(status=401, headers={"WWW-Authenticate": "Basic"})
        return web.FileResponse(remote / request.match_info["file"])

    push_as_a_person(remote, {FILE: TEXT})
    git(remote, "update-server-info")
    store = put(tmp_path, "credentials", "")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "credential.helper")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", f"store --file {store}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    app = web.Application()
    app.router.add_get("/{file:.*}", serve)
    async with (
        LoopbackServer(app) as host,
        open_library(inventory_for(folder, f"http://dosa:{token}@127.0.0.1:{host.port}/")) as library,
    ):
        assert isinstance(await library.sync(), trouble)
    assert token not in store.read_text() + caplog.text


async def test_a_remote_that_hangs_holds_up_neither_an_answer_nor_the_exit(
    tmp_path, folder, remote, monkeypatch
):
    started = tmp_path / "started"
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "remote.dosa.uploadpack")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", f"touch {started}; sleep 600; :")
    put(folder, FILE, TEXT)
    async with asyncio.timeout(60), open_notes(inventory_for(folder, remote)) as notes:
        await until(lambda: asyncio.to_thread(os.path.exists, started))
        answer = await notes.ask("cpu?")
    assert answer.of("note") and "still being fetched" in answer.of("gap")[0].why


async def test_what_a_force_push_purged_is_not_pushed_back(synced, folder, remote):
    clone = push_as_a_person(remote, {FILE: "a password"})
    await synced.sync()
    git(clone, "push", "--force", "origin", "HEAD^:main")
    assert isinstance(await synced.sync(), remotes.Rewritten)
    assert "a password" not in git(remote, "log", "-p", "main")
    folder.rename(folder.with_name("aside"))
    assert await synced.sync() is None
    assert (await synced.read(CPU)).text == TEXT


async def test_a_persons_branch_in_the_folder_is_not_pushed(synced, folder, remote):
    git(folder, "switch", "-c", "draft")
    await edit(synced, "one", "unreviewed")
    assert isinstance(await synced.sync(), remotes.OtherBranch)
    assert "unreviewed" not in git(remote, "log", "-p", "--all")


async def test_a_corrected_last_entry_and_a_new_one_do_not_conflict(synced, remote):
    async def append(text):
        return await synced.append("order-prd", text, author="Kim", at=NOW, entry_id=text)

    name = await append("first")
    await synced.sync()
    push_as_a_person(remote, {f"{name}.md": (await synced.read(name)).text + "\nIt was the second.\n"})
    await append("next")
    await synced.sync()
    first, second = (await synced.read(name)).tree.sections
    assert "It was the second." in first.text and "next" in second.text


async def test_another_replica_finds_a_write(synced, tmp_path, remote, monkeypatch):
    monkeypatch.setattr("dosa_bot.servers.knowledge.adding._SYNC_SECONDS", 60)
    async with (
        open_notes(synced.inventory) as one,
        open_notes(inventory_for(tmp_path / "b", remote)) as other,
    ):
        payload = (await writing.plan(one.client, "add_note", server="order-prd", text="once")).payload
        await writing.apply(one.client, "add_note", payload)
        assert (await writing.verify(other.client, "add_note", payload)).state == "done"


async def test_two_processes_save_100_notes_through_one_remote_and_lose_none(tmp_path, remote):
    command = [sys.executable, "-m", "tests.servers.knowledge.replica"]
    replicas = [
        await asyncio.create_subprocess_exec(
            *command, tmp_path / name, remote, name, "50", stdin=PIPE, stdout=PIPE
        )
        for name in "ab"
    ]
    for replica in replicas:
        await replica.stdout.readline()
    await asyncio.gather(*(replica.communicate(b"\n") for replica in replicas))
    assert [replica.returncode for replica in replicas] == [0, 0]
    saved = re.findall(r"(?m)^(?:> )?<(\w \d+)>$", git(remote, "grep", "-h", "<", "main"))
    assert sorted(saved) == sorted(f"{name} {number}" for name in "ab" for number in range(50))
    assert "conflict" not in git(remote, "ls-tree", "-r", "main")
    assert (
        sorted(git(remote, "log", "--no-merges", "--format=%an", "main").split()) == ["a"] * 50 + ["b"] * 50
    )
