import asyncio
from types import SimpleNamespace

import pytest

from agent.stream.backlog import BATCH_BYTES, BATCH_RECORDS, Backlog
from agent.stream.cluster import Partition
from agent.stream.reader import Fetched

BUSY, QUIET = Partition("topic", 0, "id"), Partition("topic", 1, "id")


@pytest.fixture
def backlog():
    return Backlog()


def arrive(backlog, partition, offsets, value=b"x"):
    records = [SimpleNamespace(offset=offset, value=value) for offset in offsets]
    backlog.add([Fetched(partition, records, offsets[-1] + 1)])


async def taken(backlog):
    """The next batch, or None if there is none to be had now."""
    task = asyncio.create_task(backlog.take())
    await asyncio.sleep(0)
    return None if task.cancel() else task.result()


async def test_a_partition_is_never_in_two_batches_at_once(backlog):
    arrive(backlog, BUSY, range(2 * BATCH_RECORDS))
    first = await taken(backlog)
    assert await taken(backlog) is None

    arrive(backlog, QUIET, range(BATCH_RECORDS))
    assert [queue.partition for queue in await taken(backlog)] == [QUIET]
    backlog.finish(first)
    assert (await taken(backlog))[0].taken[0].offset == BATCH_RECORDS


async def test_a_busy_partition_does_not_starve_a_quiet_one(backlog):
    arrive(backlog, QUIET, [0])
    backlog.finish(await taken(backlog))
    arrive(backlog, BUSY, range(2 * BATCH_RECORDS))
    first = await taken(backlog)
    arrive(backlog, QUIET, [1])
    backlog.finish(first)
    assert (await taken(backlog))[0].partition == QUIET


async def test_a_backlog_is_taken_evenly_in_two_batches_that_can_overlap(backlog):
    for number in range(8):
        arrive(backlog, Partition("topic", number, "id"), range(BATCH_RECORDS))
    for batch in (await taken(backlog), await taken(backlog)):
        assert [len(queue.taken) for queue in batch] == [BATCH_RECORDS // 4] * 4


async def test_a_partition_that_is_set_aside_holds_up_no_other(backlog):
    arrive(backlog, BUSY, [0])
    backlog.set_aside(await taken(backlog))
    arrive(backlog, BUSY, [1])
    arrive(backlog, QUIET, [0])
    assert [queue.partition for queue in await taken(backlog)] == [QUIET]
    assert backlog.first_unfinished()[BUSY] == 0


async def test_only_finished_records_count_as_done_also_across_gaps_in_the_offsets(backlog):
    arrive(backlog, BUSY, [3, 9])
    batch = await taken(backlog)
    arrive(backlog, BUSY, [12])
    assert backlog.first_unfinished() == {BUSY: 3}

    backlog.finish(batch)
    assert await backlog.drain(1) == {BUSY: 12}
    assert await taken(backlog) is None


async def test_a_batch_that_outlives_a_rebalance_moves_no_offset(backlog):
    arrive(backlog, BUSY, [0, 1])
    late = await taken(backlog)
    assert await backlog.drain(0.01) == {BUSY: 0}
    arrive(backlog, BUSY, [0, 1])

    backlog.finish(late)
    assert backlog.first_unfinished() == {BUSY: 0}


@pytest.mark.parametrize(
    ("count", "value"), [(2 * BATCH_RECORDS, b"x"), (2, bytes(BATCH_BYTES))], ids=["many", "large"]
)
async def test_a_partition_is_full_by_count_or_by_size_until_a_batch_is_done(backlog, count, value):
    arrive(backlog, BUSY, range(count), value)
    batch = await taken(backlog)
    assert (len(batch[0].taken), backlog.has_room(BUSY)) == (count // 2, False)
    backlog.finish(batch)
    assert backlog.has_room(BUSY)
