"""A server process on a free loopback port, with a folder that goes when it does."""

import asyncio
import shutil
import signal
import socket
import tempfile
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self

from dosa_bot.demo.programs import Installation, ProgramFailed, is_root, run

_START_SECONDS = 60
_STOP_SECONDS = 20


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


class Daemon(ABC):
    refuses_root: ClassVar[bool] = False
    stop_signal: ClassVar[signal.Signals] = signal.SIGKILL

    def __init__(self, installation: Installation) -> None:
        self.installation = installation
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="dosa-"))
        self.process: asyncio.subprocess.Process | None = None
        self._options: dict[str, Any] = {"cwd": self.folder, "env": installation.environment}
        if self.refuses_root and is_root():
            shutil.chown(self.folder, "nobody")
            self._options |= {"user": "nobody", "group": 65534, "extra_groups": []}

    async def prepare(self) -> None:  # noqa: B027
        """Fill the folder, once, before the first start."""

    @abstractmethod
    def command(self) -> list[object]: ...

    @abstractmethod
    async def is_ready(self) -> bool: ...

    async def run_program(self, name: str, *arguments: object) -> str:
        return await run(self.installation.programs / name, *arguments, **self._options)

    async def start(self) -> None:
        log = self.folder / "log"
        with log.open("ab") as output:
            # In a session of its own, so that Ctrl-C reaches only us and we stop it in order.
            self.process = await asyncio.create_subprocess_exec(
                *map(str, self.command()),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **self._options,
            )
        deadline = asyncio.get_running_loop().time() + _START_SECONDS
        while not await self.is_ready():
            if self.process.returncode is not None or asyncio.get_running_loop().time() > deadline:
                raise ProgramFailed(
                    program=type(self).__name__, output=log.read_text(errors="replace")[-1500:]
                )
            await asyncio.sleep(0.05)

    async def stop(self) -> None:
        if self.process is None:
            return
        for each in (self.stop_signal, signal.SIGKILL):
            with suppress(ProcessLookupError, TimeoutError):
                self.process.send_signal(each)
                await asyncio.wait_for(self.process.wait(), _STOP_SECONDS)

    async def __aenter__(self) -> Self:
        try:
            await self.prepare()
            await self.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()
        await asyncio.to_thread(shutil.rmtree, self.folder, ignore_errors=True)
