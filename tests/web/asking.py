"""Consoles with an Ask page, an answerer whose events a test hands over, and a client of the page."""

import asyncio
import json
from contextlib import aclosing, asynccontextmanager

from dosa_bot.events import Done
from dosa_bot.settings import Settings
from dosa_bot.web.console import open_console
from dosa_bot.web.server import listen
from tests.web.consoles import TOKEN, Running

THREAD = "0123456789abcdef"


class Scripted:
    def __init__(self):
        self.questions, self.closed = [], []
        self._events = asyncio.Queue()

    def say(self, *events):
        for event in events:
            self._events.put_nowait(event)

    async def answer(self, question):
        self.questions.append(question)
        try:
            while not isinstance(event := await self._events.get(), Done):
                yield event
            yield event
        finally:
            self.closed.append(question.text)


@asynccontextmanager
async def replica(assistant, inventory, redis, **settings):
    settings = Settings(dosa_console_token=TOKEN, **settings)
    with listen("127.0.0.1", 0) as listener:
        async with open_console(settings, inventory, redis, listener, assistant=assistant) as console:
            yield Running(console, console.url)


async def ask(client, text, thread=THREAD):
    """The parameters that name its answer."""
    reply = await client.post("/ask", params={"thread": thread}, content=text)
    assert reply.status_code == 200, reply.text
    return {"thread": thread, "answer": reply.json()["answer"]}


async def changes(client, answer, at=""):
    async with client.stream("GET", f"{at}/ask/events", params=answer) as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        async for line in reply.aiter_lines():
            if line.startswith("data: "):
                yield json.loads(line.removeprefix("data: "))


async def ending(client, answer, at=""):
    async with aclosing(changes(client, answer, at)) as stream:
        return [change async for change in stream][-1]["ending"]


async def page(client, at="", thread=THREAD):
    return (await client.get(f"{at}/ask", params={"thread": thread})).text


async def answered(client, text):
    """The page, once the answer is whole."""
    assert await ending(client, await ask(client, text)) == "done"
    return await page(client)
