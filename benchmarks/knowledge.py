"""The notes look-up before a question among 2,000 documents, and the import of a 200-page PDF."""

import asyncio
import json
import random
import sys
import tempfile
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

from dosa_bot.servers.knowledge.examples import copy_examples
from dosa_bot.servers.knowledge.formats.files import Source
from dosa_bot.servers.knowledge.importing import draft_of
from dosa_bot.servers.knowledge.library import open_library
from tests.servers.knowledge.folders import NOW, URL, inventory_for, open_notes, put
from tests.servers.knowledge.pdfs import make_pdf

LOOK_UP_BUDGET, IMPORT_BUDGET = 0.005, 2.0
QUESTION = "오늘 새벽 1시 CPU 경보 왜 울렸어?"
WHEN = "2027-01-05T00:45+09:00/2027-01-05T01:15+09:00"
IMPORT = (
    "import asyncio, pathlib, sys; from dosa_bot.commands.knowledge_import import run; "
    "from dosa_bot.settings import Settings; "
    "asyncio.run(run(Settings(dosa_config=sys.argv[1]), pathlib.Path(sys.argv[2]), 'db-0'))"
)


async def timed(awaitable):
    start = perf_counter()
    result = await awaitable
    return perf_counter() - start, result


async def look_ups(scratch, server_count, each):
    copy_examples(scratch / "examples")
    texts = [path.read_text() for path in sorted((scratch / "examples/order-prd").iterdir())]
    folder, servers = (
        scratch / f"notes-{server_count}",
        {f"db-{n}": {"url": URL} for n in range(server_count)},
    )
    for name in servers:
        for number in range(each):
            put(folder, f"{name}/note-{number}.md", texts[number % len(texts)])
    for number in range(10):
        put(folder, f"_shared/rules-{number}.md", (scratch / "examples/_shared/on-call.md").read_text())
    inventory = inventory_for(folder, servers=servers)
    async with open_notes(inventory) as notes, open_library(inventory) as library:
        await library.append("db-0", "Start the repository", author="Kim", at=NOW, entry_id="first")
        asked = list(servers)[:100]
        first = [await timed(notes.ask(QUESTION, WHEN, server)) for server in asked]
        again = [(await timed(notes.ask(QUESTION, WHEN, random.choice(asked))))[0] for _ in range(300)]
        assert all(answer.events[0].covers for _, answer in first)
        saves = [
            await timed(library.save(f"db-0/new-{n}", "x", based_on=None, author="Kim")) for n in range(9)
        ]
        searches = [(await timed(library.search("no such words")))[0] for _ in range(3)]
    print(
        f"{server_count} servers with {each} documents each, over MCP: look-up median {median(again) * 1000:.1f} ms "
        f"({median(again) / LOOK_UP_BUDGET:.2f} of the budget), p95 {quantiles(again, n=20)[-1] * 1000:.1f} ms; "
        f"a server's first {median(seconds for seconds, _ in first) * 1000:.0f} ms; "
        f"{len(first[-1][1].text.encode())} bytes for the model; save {median(s for s, _ in saves) * 1000:.0f} ms; "
        f"search of everything {searches[-1] * 1000:.0f} ms (first {searches[0]:.1f} s)"
    )


async def imports(scratch):
    words = "vacuum replica checkpoint the of buffer transaction index lock plan".split()  # noqa: SIM905
    pages = ["\n".join(" ".join(random.choices(words, k=12)) for _ in range(55)) for _ in range(200)]
    marks = [(f"Chapter {n}", n, [(f"Part {n + 5}", n + 5, [])]) for n in range(1, 200, 10)]
    pdf, folder = put(scratch, "manual.pdf", make_pdf(pages, marks)), scratch / "imported"
    config = {"servers": {"db-0": {"url": URL}}, "knowledge": {"path": str(folder)}}
    arguments = ("-c", IMPORT, put(scratch, "dosa.yaml", json.dumps(config)), pdf)

    async def as_a_command():
        process = await asyncio.create_subprocess_exec(sys.executable, *arguments, stdout=-1, stderr=-1)
        assert b"pages 200" in (await process.communicate())[0]

    async def in_process():
        async with open_library(inventory_for(folder)) as library:
            await library.add("order-prd", await draft_of(Source(pdf.name, pdf.read_bytes())), author="Kim")

    for name, way in (("as a command, start-up included", as_a_command), ("in a running Dosa", in_process)):
        seconds, _ = await timed(way())
        print(f"200-page PDF {name}: {seconds:.2f} s ({seconds / IMPORT_BUDGET:.2f} of the budget)")


async def main():
    random.seed(1)
    with tempfile.TemporaryDirectory() as scratch:
        await look_ups(Path(scratch), 500, 4)
        await look_ups(Path(scratch), 40, 50)
        await imports(Path(scratch))


if __name__ == "__main__":
    asyncio.run(main())
