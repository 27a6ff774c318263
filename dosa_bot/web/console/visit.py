"""One request: who makes it, in which language, and the pages drawn for it."""

import asyncio
import json
import re
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TypeVar
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import HTMLResponse

from dosa_bot.language import Language, Words
from dosa_bot.servers.knowledge.formats.files import MAX_BYTES
from dosa_bot.servers.knowledge.library import Library
from dosa_bot.servers.knowledge.storage.shelf import SHARED
from dosa_bot.web.console.refusals import Garbled

Form = TypeVar("Form", bound=BaseModel)


def address_of(name: str) -> str:
    """Of a server's page, or a document's."""
    return f"/notes/{quote(name)}"


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(
    address_of=address_of,
    as_json=partial(json.dumps, ensure_ascii=False),
    SHARED=SHARED,
    LARGEST_FILE=max(MAX_BYTES.values()),
)


@dataclass(slots=True)
class Visit:
    request: Request
    library: Library
    user: str = ""  # Empty until signed in
    can_sign_out: bool = True

    @property
    def language(self) -> Language:
        """The one chosen in the console, or else the first of ours that the browser asks for."""
        wishes = f"{self.request.cookies.get('dosa_language')},{self.request.headers.get('accept-language')}"
        found = re.search(r"(?:^|,)\s*(ko|en)\b", wishes)
        return "ko" if found and found[1] == "ko" else "en"

    def asked(self, parameter: str) -> str:
        return self.request.query_params.get(parameter, "")

    async def read(self, most_bytes: int) -> bytes | None:
        """The body, or None as soon as it proves longer."""
        body = bytearray()
        async for chunk in self.request.stream():
            body += chunk
            if len(body) > most_bytes:
                return None
        return bytes(body)

    async def form(self, kind: type[Form]) -> Form:
        """A few short fields, as JSON."""
        try:
            return kind.model_validate_json(await self.read(8192) or b"")
        except ValidationError:
            raise Garbled from None

    async def draw(self, template: str, **values: object) -> str:
        zone, language = self.library.inventory.timezone, self.language
        common = {
            "visit": self,
            "language": language,
            "t": partial(_say, language),
            "today": datetime.now(zone).date(),
            "local": lambda moment: moment.astimezone(zone),
        }
        return await asyncio.to_thread(lambda: _TEMPLATES.get_template(template).render(common | values))

    async def page(self, template: str, status: int = 200, **values: object) -> HTMLResponse:
        """With the servers and their documents at its side, for someone who is signed in."""
        shelf: dict[str, list[str]] = {}
        if self.user:
            shelf = {folder: [] for folder in self.library.names.folders}
            for name in await self.library.document_names():
                shelf[name.partition("/")[0]].append(name)
        values = {"shelf": shelf, "server": "", "name": ""} | values
        return HTMLResponse(await self.draw(template, **values), status)


def _say(language: Language, ko: str, en: str, /, **values: object) -> str:
    return Words(ko=ko, en=en).say(language, **values)
