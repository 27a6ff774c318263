import asyncio
import io
import json
import os
import pty
import sys

import pytest
from rich.console import Console

from dosa_bot.questions import Asker, Question
from dosa_bot.terminal import answer_and_confirm
from tests.testbed.incidents import stage_lock_chain

AT_KEYBOARD = Asker(via="terminal", user="terminal", is_approver=True, has_approver_near=True)


async def converse(world, text, *replies):
    left, screen = list(replies), io.StringIO()

    async def confirm(prompt):
        return left.pop(0)

    question = Question(text=text, asker=AT_KEYBOARD, is_command=True)
    assert await answer_and_confirm(world.app.assistant, question, Console(file=screen, width=200), confirm)
    assert left == []
    return screen.getvalue()


@pytest.mark.engines("postgresql")
async def test_the_blocker_is_ended_only_after_two_yeses(world, database):
    chain = await stage_lock_chain(database)
    world.config["servers"]["order-prd"] = {"url": database.url, "allow_kill": True}
    world.config["slack"] = {"second_person": True}
    await world.open(redis_url=None)
    assert "Waiting for approval" not in await converse(world, "status order-prd", False)
    assert "Rejected" in await converse(world, "status order-prd", True, False)
    assert not any(waiter.running.done() for waiter in chain.waiters)
    assert "The queue has cleared" in await converse(world, "status order-prd", True, True)
    assert f"Ended session {chain.blocker.id}" in world.history()


async def dosa_ask(world, *arguments, **streams):
    (world.folder / "dosa.yaml").write_text(json.dumps(world.config))
    command = (sys.executable, "-c", "from dosa_bot.cli import main; main()", "ask", *arguments)
    environment = {"PATH": os.environ["PATH"], **world.datadog.environment()}
    return await asyncio.create_subprocess_exec(*command, cwd=world.folder, env=environment, **streams)


async def test_a_yes_from_a_pipe_writes_nothing_and_one_from_the_keyboard_writes(world, datadog):
    piped = await dosa_ask(
        world, "mute order-prd 2h", stdin=asyncio.subprocess.PIPE, stdout=asyncio.subprocess.PIPE
    )
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")  # Typed before the card is shown, so it is no answer.
    attended = await dosa_ask(world, "mute order-prd 2h", stdin=terminal, stdout=terminal)
    os.close(terminal)
    try:
        said, _ = await piped.communicate(b"y\n")
        assert (piped.returncode, b"nothing was written" in said) == (1, True)
        screen = b""
        while b"[y/N]" not in screen:
            screen += await asyncio.to_thread(os.read, keyboard, 4096)
        assert (b"CPU high" in screen, datadog.writes) == (True, [])
        os.write(keyboard, b"y\n")
        assert (await attended.wait(), len(datadog.live_downtimes)) == (0, 1)
    finally:
        if attended.returncode is None:
            attended.kill()
        os.close(keyboard)
