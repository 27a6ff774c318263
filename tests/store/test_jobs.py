import asyncio
import json
from contextlib import AsyncExitStack

import pytest

from dosa_bot.demo.programs import obtain
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.failover import Failover
from dosa_bot.store.jobs import Job, JobQueue
from dosa_bot.store.workers import MAX_ATTEMPTS, Staffing, open_workers
from tests.testbed.daemons import RedisServer
from tests.testbed.databases import eventually
from tests.testbed.matrix import REDIS


def job(name, lane="thread"):
    return Job(id=name, lane=lane, kind="test", payload={"text": "락"})


def names(deliveries):
    return [json.loads(each.job_json)["id"] for each in deliveries]


class Recorder:
    def __init__(self, work=None):
        self.work = work
        self.log = []

    async def run(self, job, is_resumed):
        self.log.append(("resume" if is_resumed else "start", job.id))
        if self.work:
            await self.work(job)
        self.log.append(("end", job.id))

    async def give_up(self, job):
        self.log.append(("give up", job.id))

    async def sees(self, *entry):
        async def is_there():
            return entry in self.log

        await eventually(is_there)


@pytest.fixture
async def queue(redis):
    queue = JobQueue(redis, "q")
    await queue.join()
    return queue


@pytest.fixture
async def replica(redis):
    async with AsyncExitStack() as stack:

        async def start(handler, shared=redis, **staffing):
            local = await stack.enter_async_context(connect_redis(Settings()))
            staffing = Staffing(**{"at_once": 4, "drain_seconds": 0} | staffing)
            workers = open_workers(Failover(shared, local, rest_seconds=0), "q", {"test": handler}, staffing)
            return await stack.enter_async_context(workers)

        yield start


async def emptied(queue):
    async def is_empty():
        return not await queue.depth()

    await eventually(is_empty)


async def test_a_request_is_queued_once_even_after_it_is_done(queue):
    assert sorted(await asyncio.gather(*(queue.add(job("a")) for _ in range(5)))) == [False] * 4 + [True]
    [delivery] = await queue.take_new(10, 0)
    await queue.finish(delivery)

    assert not await queue.add(job("a"))
    assert await queue.depth() == 0


async def test_a_job_is_stored_as_versioned_json(queue):
    await queue.add(job("a"))
    [delivery] = await queue.take_new(10, 0)
    stored = {"version": 1, "id": "a", "lane": "thread", "kind": "test", "payload": {"text": "락"}}
    assert json.loads(delivery.job_json) == stored


async def test_only_the_oldest_job_of_each_lane_is_handed_out(queue):
    for each in (job("a1", "a"), job("a2", "a"), job("b1", "b"), job("a3", "a")):
        await queue.add(each)
    first = await queue.take_new(10, 0)
    assert names(first) == ["a1", "b1"]

    await queue.finish(first[0])
    await queue.finish(first[0])  # By a worker that had been thought dead
    assert names(await queue.take_new(10, 0)) == ["a2"]


async def test_finished_work_leaves_only_records_that_expire(queue, redis):
    for name in "abc":
        await queue.add(job(name))
    for _ in "abc":
        await queue.finish(*await queue.take_new(10, 0))
    await queue.leave(1)

    records = set(await redis.keys()) - {"dosa:jobs:q"}
    assert records == {f"dosa:jobs:q:handled:{name}" for name in "abc"}
    assert all([await redis.ttl(key) > 0 for key in records])
    assert (await redis.xlen("dosa:jobs:q"), await redis.xinfo_consumers("dosa:jobs:q", "workers")) == (0, [])


async def test_a_lane_moves_on_when_its_running_job_was_evicted(queue, redis):
    await queue.add(job("a"))
    await redis.delete("dosa:jobs:q")
    await queue.add(job("b"))
    await queue.join()
    assert names(await queue.take_new(10, 0)) == ["b"]


async def test_a_job_is_taken_over_only_after_its_lease_and_its_old_worker_is_told(queue, redis):
    other = JobQueue(redis, "q")
    await queue.add(job("a"))
    [delivery] = await queue.take_new(10, 0)
    assert await queue.renew(delivery, job("a"))
    assert await other.take_abandoned(10, lease_seconds=60) == []

    [taken] = await eventually(lambda: other.take_abandoned(10, lease_seconds=0.01))
    assert taken.attempt == 2
    assert not await queue.renew(delivery, job("a"))
    await other.finish(taken)
    assert not await queue.renew(delivery, job("a"))


async def test_a_worker_that_leaves_hands_its_job_over_at_once(queue, redis):
    await queue.add(job("a"))
    await queue.take_new(10, 0)
    await queue.leave(lease_seconds=600)
    assert names(await JobQueue(redis, "q").take_abandoned(10, lease_seconds=600)) == ["a"]


async def test_replicas_keep_each_lane_in_order_and_run_lanes_side_by_side(replica, queue):
    all_lanes_running = asyncio.Barrier(6)
    recorder = Recorder(lambda _: all_lanes_running.wait())
    submits = [await replica(recorder), await replica(recorder)]
    for turn in range(4):
        for lane in "abcdef":
            await submits[turn % 2](job(f"{lane}{turn}", lane))
    await emptied(queue)

    for lane in "abcdef":
        expected = [(step, f"{lane}{turn}") for turn in range(4) for step in ("start", "end")]
        assert [entry for entry in recorder.log if entry[1][0] == lane] == expected


async def test_a_running_job_has_its_lease_renewed(replica, redis):
    recorder = Recorder(lambda _: asyncio.Event().wait())
    await (await replica(recorder, lease_seconds=0.4))(job("a"))
    await recorder.sees("start", "a")
    idle = []

    async def was_renewed():
        [pending] = await redis.xpending_range("dosa:jobs:q", "workers", "-", "+", 1)
        idle.append(pending["time_since_delivered"])
        return len(idle) > 1 and idle[-1] < idle[-2] and pending

    assert (await eventually(was_renewed))["times_delivered"] == 1


async def test_a_dead_workers_job_is_resumed_before_the_next_of_its_lane(replica, queue):
    await queue.add(job("a"))
    await queue.add(job("b"))
    await queue.take_new(1, 0)
    recorder = Recorder()
    await replica(recorder, lease_seconds=0.1)
    await emptied(queue)
    assert recorder.log[:2] == [("resume", "a"), ("end", "a")]
    assert recorder.log[-1] == ("end", "b")


async def test_a_job_that_keeps_failing_is_given_up_and_frees_its_lane(replica, queue):
    async def work(job):
        assert job.id != "poison"

    recorder = Recorder(work)
    submit = await replica(recorder, lease_seconds=0.08)
    await submit(job("poison"))
    await submit(job("next"))
    await emptied(queue)

    steps = [step for step, name in recorder.log if name == "poison"]
    assert steps[-1] == "give up"
    assert 1 < len(steps) <= MAX_ATTEMPTS + 1
    assert recorder.log[-1] == ("end", "next")


async def test_a_job_of_a_later_version_is_not_run_and_does_not_block_for_ever(replica, queue):
    recorder = Recorder()
    submit = await replica(recorder, lease_seconds=0.04)
    await submit(job("future").model_copy(update={"version": 2}))
    await submit(job("next"))
    await emptied(queue)
    assert {name for _, name in recorder.log} == {"next"}


async def test_stopping_finishes_what_waits_in_this_process_alone():
    recorder = Recorder(lambda _: asyncio.sleep(0))
    async with (
        connect_redis(Settings()) as local,
        open_workers(Failover(None, local), "q", {"test": recorder}, Staffing(at_once=1)) as submit,
    ):
        for name in "abc":
            await submit(job(name))
    assert [name for step, name in recorder.log if step == "end"] == ["a", "b", "c"]


@pytest.mark.parametrize("redis", ["redis"], indirect=True)
async def test_work_goes_on_while_redis_is_away_and_after_it_returns_empty(replica):
    recorder = Recorder()
    async with (
        RedisServer(await obtain(REDIS)) as server,
        connect_redis(Settings(redis_url=server.url)) as shared,
    ):
        submit = await replica(recorder, shared=shared, lease_seconds=0.4)
        await server.stop()
        assert [await submit(job("away")), await submit(job("away"))] == [True, False]
        await recorder.sees("end", "away")

        await server.start()
        await JobQueue(shared, "q").add(job("back"))
        await recorder.sees("end", "back")
