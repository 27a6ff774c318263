"""How long `aws_diagnose` takes for a cluster of three when each call to AWS takes 100 ms.

The real SDK talks to the tests' stand-in, which shares this process, so its work counts too.
"""

import asyncio
import os
from statistics import median
from time import perf_counter

from mcp import Client

from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.aws.server import open_server
from dosa_bot.settings import Settings
from tests.standins.aws import REGION, Aws

LATENCY, BUDGET, RUNS = 0.1, 0.5, 15


async def main():
    async with Aws().running() as aws:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ.update(aws.environment, AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)
        aws.latency = LATENCY
        aws.add_cluster("order")
        aws.set_metrics("order-1", CPUUtilization=aws.between(12, 0, 97, 20))
        aws.set_load(
            "order-1", aws.between(12, 0, 6, 0), wait="CPU", sql="SELECT * FROM member WHERE phone = ?"
        )
        aws.add_event(20, "order", "failover", "Completed failover to DB instance: order-1", "db-cluster")
        aws.add_alarm("order-cpu", "order-1", 10)
        inventory = parse_inventory({"servers": {"order": {"aws": {"region": REGION, "cluster": "order"}}}})

        async with open_server(Settings(), inventory) as server, Client(server) as client:

            async def gather(**arguments):
                aws.calls.clear()
                start = perf_counter()
                text = (
                    (await client.call_tool("aws_diagnose", {"server": "order", **arguments})).content[0].text
                )
                assert "failover" in text and "[gap]" not in text, text
                return perf_counter() - start, len(text.encode())

            print(f"first call, loading the SDK: {(await gather())[0] * 1000:.0f} ms")
            for when in (None, "last 6h", "last 24h"):
                runs = [await gather(when=when) for _ in range(RUNS)]
                seconds, calls = median(each for each, _ in runs), len(aws.calls)
                print(
                    f"{when or 'now':>8}: median {seconds * 1000:.0f} ms, worst {max(runs)[0] * 1000:.0f} ms "
                    f"({seconds / BUDGET:.2f} of the {BUDGET * 1000:.0f} ms budget); {calls} calls, "
                    f"{calls * LATENCY / seconds:.1f}x quicker than in turn; {runs[0][1]} bytes for the model"
                )


if __name__ == "__main__":
    asyncio.run(main())
