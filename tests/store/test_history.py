import os

from dosa_bot.inventory.entries import HistoryEntry
from dosa_bot.store.history import HistoryStore

HOUR = 3600
START = 1_800_000_000


async def test_the_fleets_oldest_pages_go_first_and_nothing_else_does(redis):
    store, page = HistoryStore(redis, HistoryEntry(megabytes=1)), os.urandom(100_000)
    await redis.set("dosa:approval:1", "kept")
    for hour in range(6):
        for server in ("order", "주문-ro"):
            for _ in range(2):  # Writing a page again does not count it again.
                await store.save(server, START + hour * HOUR, page)
    for server in ("order", "주문-ro"):
        assert await store.pages(server, START + 3 * HOUR, START + 6 * HOUR) == [page] * 4
        assert await store.pages(server, START, START + HOUR) == []
    assert await redis.get("dosa:approval:1") == "kept"


async def test_pages_expire_also_of_a_server_that_is_no_longer_recorded(redis):
    store = HistoryStore(redis, HistoryEntry(days=1))
    await store.save("removed", START, b"old")
    await store.save("order", START + 24 * HOUR, b"new")
    assert await store.pages("removed", START, START) == [b"old"]
    await store.save("order", START + 26 * HOUR, b"newer")
    assert await store.pages("removed", START, START) == []
    assert [0 < await redis.ttl(key) <= 25 * HOUR for key in await redis.keys()] == [True] * 3


async def test_a_lease_has_one_holder_until_it_is_given_up(redis):
    store = HistoryStore(redis, HistoryEntry())
    assert await store.claim(["a"], "first", 30) == {"a"}
    assert await store.claim(["a", "b"], "second", 30) == {"b"}
    await store.release(["a", "b"], "second")
    assert await store.claim(["a"], "third", 30) == set()
    assert await store.claim(["a", "b"], "first", 30) == {"a", "b"}
    assert 0 < await redis.ttl("dosa:history:lease:a") <= 30
