"""A process that saves notes through a remote: `python -m … FOLDER REMOTE NAME COUNT`."""

import asyncio
import sys
from datetime import UTC, datetime

from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.knowledge.library import open_library


async def main(folder, remote, name, count):
    config = {"servers": {"order-prd": {"url": "mysql://x"}}, "knowledge": {"path": folder, "remote": remote}}
    async with open_library(parse_inventory(config)) as library:
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.readline)
        for number in range(int(count)):
            text = f"<{name} {number}>"
            if number % 2:
                await library.save(f"order-prd/{name}-{number}", text, based_on=None, author=name)
            else:
                await library.append(
                    "order-prd", text, author=name, at=datetime.now(UTC), entry_id=f"{name}-{number}"
                )
        return await library.sync()


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*sys.argv[1:])))
