import asyncio

import pytest

from agent.state.progress import Position
from agent.state.records import Record
from agent.stream.backlog import BATCH_BYTES, BATCH_RECORDS, Backlog


@pytest.fixture
def backlog():
    backlog = Backlog()
    backlog.restart({0: 0, 1: 0})
    return backlog


def arrive(backlog, partition, offsets, value=b"x"):
    backlog.expect(partition, [len(value)] * len(offsets))
    for offset in offsets:
        backlog.add(partition, Record(value, None, Position(partition, offset, 0)))


async def taken(backlog):
    """The next batch, or None if there is none to be had now."""
    task = asyncio.create_task(backlog.take())
    await asyncio.sleep(0)
    return None if task.cancel() else task.result()


async def test_a_partition_is_never_in_two_batches_at_once(backlog):
    arrive(backlog, 0, range(2 * BATCH_RECORDS))
    first = await taken(backlog)
    assert await taken(backlog) is None

    arrive(backlog, 1, range(BATCH_RECORDS))
    assert {record.position.partition for record in (await taken(backlog)).records} == {1}
    backlog.finish(first)
    assert (await taken(backlog)).records[0].position == Position(0, BATCH_RECORDS, 0)


async def test_a_busy_partition_does_not_starve_a_quiet_one(backlog):
    arrive(backlog, 0, range(2 * BATCH_RECORDS))
    first = await taken(backlog)
    arrive(backlog, 1, [0])
    backlog.finish(first)
    assert (await taken(backlog)).records[0].position.partition == 1


async def test_only_finished_records_count_as_done_also_across_gaps_in_the_offsets(backlog):
    arrive(backlog, 0, [3, 9])
    batch = await taken(backlog)
    arrive(backlog, 0, [10])
    assert backlog.partitions[0].done == 0

    backlog.finish(batch)
    assert await backlog.drain(1) == {0: 10, 1: 0}
    assert await taken(backlog) is None


async def test_a_batch_that_outlives_a_rebalance_moves_no_offset(backlog):
    arrive(backlog, 0, [0, 1])
    late = await taken(backlog)
    assert await backlog.drain(0.01) == {0: 0, 1: 0}
    backlog.restart({0: 0})

    backlog.finish(late)
    assert backlog.partitions[0].done == 0


@pytest.mark.parametrize(
    ("count", "value"), [(2 * BATCH_RECORDS, b"x"), (2, bytes(BATCH_BYTES))], ids=["many", "large"]
)
async def test_a_partition_is_full_by_count_or_by_size_until_a_batch_is_done(backlog, count, value):
    arrive(backlog, 0, range(count), value)
    batch = await taken(backlog)
    assert (len(batch.records), backlog.partitions[0].has_room) == (count // 2, False)
    backlog.finish(batch)
    assert backlog.partitions[0].has_room
