import pytest
from aiokafka.errors import CommitFailedError

from agent.stream.consumer import reading
from agent.stream.kafka import MESSAGES
from agent.stream.transport import _commit


async def test_a_commit_that_crosses_a_rebalance_leaves_no_ghost_in_the_group(kafka):
    async with reading(kafka, [MESSAGES], from_start=True, group=kafka.worker_group) as client:
        group = client._coordinator
        member = group.member_id
        group.generation += 1  # any generation but the broker's

        with pytest.raises(CommitFailedError):
            await _commit(client, dict.fromkeys(client.assignment(), 0))

        assert member and group.member_id == member
