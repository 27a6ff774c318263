"""`dosa serve` with no Slack."""

import asyncio
import os
import signal
import sys

import httpx2
import pytest

from dosa_bot.commands.serve import run
from dosa_bot.errors import ConfigError
from dosa_bot.settings import Settings

CONFIG = "servers: {orders: {url: 'postgresql://dosa@127.0.0.1:9/orders'}}"


async def test_with_no_slack_it_serves_the_console_and_keeps_the_token_out_of_the_log(tmp_path):
    (tmp_path / "dosa.yaml").write_text(CONFIG)
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", "from dosa_bot.cli import main; main()", "serve", "--port", "0"),
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "DOSA_LOG_LEVEL": "DEBUG"},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        link, token = [(await process.stdout.readline()).decode().split()[-1] for _ in range(2)]
        address, _, ticket = link.partition("/sign-in#ticket=")
        async with httpx2.AsyncClient(base_url=address, trust_env=False, timeout=60) as client:
            await client.post(
                "/sign-in", json={"name": "Kim", "token": token}, headers={"X-Dosa-Console": "1"}
            )
            assert "No notes yet" in (await client.get("/")).text
    finally:
        process.send_signal(signal.SIGTERM)
        log = (await process.communicate())[1].decode()
    assert process.returncode == 0
    assert "console only: SLACK_BOT_TOKEN is not set" in log
    assert [word for word in (token, ticket, "Traceback") if word in log] == []


async def test_half_of_slacks_settings_is_an_error(tmp_path):
    (tmp_path / "dosa.yaml").write_text(CONFIG)
    with pytest.raises(ConfigError, match=r"SLACK_BOT_TOKEN.*OAuth & Permissions"):
        await run(Settings(dosa_config=tmp_path / "dosa.yaml", slack_app_token="xapp-1"), "127.0.0.1", 0)
