"""Chromium for the console's tests: from PATH, or else Debian's headless build, unpacked and not installed."""

import os
import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright

from dosa_bot.demo.programs import Package, ProgramFailed, ProgramMissing, obtain, run
from dosa_bot.errors import DosaError

_ON_PATH = ("chromium", "chromium-browser", "chromium-headless-shell", "google-chrome")
_DEBIAN = Package(
    "chromium", "chromium-headless-shell", debian=("chromium-headless-shell", "fonts-dejavu-core")
)
_LIBRARY_FOLDERS = ("lib/*-linux-gnu", "usr/lib/*-linux-gnu", "usr/lib/*-linux-gnu/pulseaudio")
_ONLY_LOOPBACK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


class NoChromium(DosaError):
    ko = en = "The console's tests need Chromium. Install it, so that `chromium` is on PATH.\n{why}"


async def obtain_chromium():
    """Its program and the environment that it runs in."""
    if found := next(filter(None, map(shutil.which, _ON_PATH)), None):
        return found, dict(os.environ)
    try:
        prefix = (await obtain(_DEBIAN)).prefix
        # What the package puts in usr/bin is a script that looks under the system's /usr.
        program = prefix / "usr/lib/chromium/chromium-headless-shell"
        libraries = [str(folder) for pattern in _LIBRARY_FOLDERS for folder in prefix.glob(pattern)]
        environment = {"FONTCONFIG_FILE": str(_fonts_file(prefix))} | dict(os.environ)
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(libraries)
        await run(program, "--version", env=environment)
    except (ProgramMissing, ProgramFailed) as failure:
        raise NoChromium(why=failure.values.get("attempts", failure)) from None
    return str(program), environment


def _fonts_file(prefix):
    """Chromium crashes with no font, and a bare machine has none."""
    file = prefix / "fonts.conf"
    if not file.exists():
        folders = f"<dir>{prefix}/usr/share/fonts</dir><cachedir>{prefix}/font-cache</cachedir>"
        file.write_text(f"<fontconfig>{folders}</fontconfig>")
    return file


@asynccontextmanager
async def open_browser():
    program, environment = await obtain_chromium()
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=program, env=environment, args=_ONLY_LOOPBACK
        )
        async with browser:
            yield browser
