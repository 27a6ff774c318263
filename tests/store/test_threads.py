import asyncio
from datetime import UTC, datetime, timedelta

from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.threads import KEPT_TURNS, Threads, Turn

HOUR = timedelta(hours=1)


def turn(question):
    return Turn(at=datetime.now(UTC), language="ko", question=question, servers=["order-prd"])


async def test_a_thread_keeps_its_last_turns_for_a_while(redis):
    threads = Threads(redis, HOUR)
    turns = [turn(f"질문 {number}") for number in range(KEPT_TURNS + 2)]
    for each in turns:
        await threads.remember("C1:1.0", each)

    assert await threads.recall("C1:1.0") == turns[2:]
    assert await threads.recall("C1:2.0") == []
    assert 0 < await redis.ttl("dosa:thread:C1:1.0") <= 3600


async def test_the_first_format_opens_and_an_unreadable_record_costs_only_itself(redis):
    first = '{"version":1,"at":"2027-01-02T03:04:05Z","language":"en","question":"why?","servers":["a"]}'
    await redis.rpush("dosa:thread:t", "{broken", first, first.replace('"version":1', '"version":2'))
    assert [each.servers for each in await Threads(redis, HOUR).recall("t")] == [["a"]]


async def test_a_redis_that_hangs_is_given_up_on(monkeypatch):
    monkeypatch.setattr("dosa_bot.store.threads._PATIENCE_SECONDS", 0.02)

    async def say_nothing(reader, writer):
        await reader.read()
        writer.close()

    async with await asyncio.start_server(say_nothing, "127.0.0.1", 0) as server:
        url = f"redis://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with connect_redis(Settings(redis_url=url)) as redis:
            await Threads(redis, HOUR).remember("t", turn("why?"))
            assert await Threads(redis, HOUR).recall("t") == []
