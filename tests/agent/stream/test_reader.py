import asyncio

import pytest
from aiokafka import ConsumerRecord

from agent.monitoring.outage import Unavailable
from agent.stream.headers import as_record
from agent.stream.reader import reading
from tests.support import kafka_admin, verifier
from tests.support.processes import PATIENCE


@pytest.fixture
def topic(kafka):
    kafka_admin.create_topic(kafka, name := kafka.topic("messages"), partitions=2)
    return name


@pytest.mark.parametrize(
    ("timestamp", "written", "sent"),
    [
        (5000, b"2000", 2),
        (5000, b"soon", 5),
        (5000, None, 5),
        (2 * 10**18, None, None),
        (-1, b"9" * 5000, None),
    ],
)
def test_a_copy_keeps_its_first_time_and_an_impossible_time_counts_as_none(timestamp, written, sent):
    found = ConsumerRecord("topic", 0, 0, timestamp, 0, None, b"", None, -1, 0, [("written", written)])
    assert as_record(found).sent == sent


async def write(kafka, partition, *values):
    await asyncio.to_thread(verifier.produce, kafka, [(None, it) for it in values], partition=partition)


async def read(reader, count):
    values = []
    async with asyncio.timeout(PATIENCE):
        while len(values) < count:
            values += [record.value for it in await reader.read() for record in it.records]
    return sorted(values)


async def test_added_partitions_are_read_and_nothing_is_read_again(kafka, topic):
    await write(kafka, 0, b"a", b"b")
    async with reading(kafka, [topic]) as reader:
        assert await read(reader, 2) == [b"a", b"b"]
        await asyncio.to_thread(kafka_admin.grow_topic, kafka, topic, 3)
        await write(kafka, 2, b"c")
        await write(kafka, 0, b"d")
        assert await read(reader, 2) == [b"c", b"d"]
        assert set((await reader.lags()).values()) == {0}


async def test_a_failed_lookup_of_the_saved_offsets_is_not_taken_for_none(kafka, topic):
    failures = [Unavailable("no coordinator")]

    async def saved(partitions):
        if failures:
            raise failures.pop()
        return {it: 1 for it in partitions if it.number == 0}

    await write(kafka, 0, b"done", b"new")
    async with reading(kafka, [topic], saved) as reader:
        with pytest.raises(Unavailable):
            await reader.read()
        assert await read(reader, 1) == [b"new"]


async def test_an_offset_past_the_end_leads_to_the_beginning_and_not_to_silence(kafka, topic):
    async def saved(partitions):
        return dict.fromkeys(partitions, 50)

    await write(kafka, 0, b"a")
    async with reading(kafka, [topic], saved) as reader:
        assert await read(reader, 1) == [b"a"]


async def test_a_read_that_is_cancelled_at_any_point_loses_nothing(kafka, topic):
    values = [b"%04d" % number for number in range(3000)]
    await write(kafka, 0, *values)
    found = []
    async with reading(kafka, [topic]) as reader:
        for patience in range(10_000):
            task = asyncio.create_task(reader.read())
            await asyncio.wait([task], timeout=patience / 1000)
            task.cancel()
            await asyncio.wait([task])
            found += (
                [] if task.cancelled() else [record.value for it in task.result() for record in it.records]
            )
            if len(found) >= len(values):
                break
    assert found == values
