"""The store on Redis as companies run it."""

import asyncio
import contextlib
import re

import pytest
from redis.crc import key_slot

from agent.monitoring.outage import Unavailable, until_available
from agent.state import redis_servers
from agent.state.erasure import WHOLE, Erasure, erase
from agent.state.erasure_log import ErasureLog
from agent.state.redis import RedisStore
from agent.state.store import ABSENT, Entry, Write, new_revision
from tests.support.processes import HOST, PATIENCE, ROOT, frozen, wait_until
from tests.support.redis_setups import Sentinel, Switch, client_of, follow, start_cluster, start_servers


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
async def open_store(monkeypatch):
    monkeypatch.setattr(redis_servers, "_WAIT_MILLISECONDS", 300)
    opened = []
    yield lambda url: opened.append(RedisStore(url)) or opened[-1]
    for store in opened:
        await store.close()


@pytest.fixture
def pair(stack, tmp_path):
    primary, replica = start_servers(stack, tmp_path, 2)
    follow(replica, primary)
    return primary, replica


def writes(*names, outbox=b"events"):
    return {name: Write(ABSENT, Entry(new_revision(), name.encode(), outbox)) for name in names}


async def patiently(call, *arguments):
    async with asyncio.timeout(PATIENCE):
        return await until_available(lambda: call(*arguments))


async def test_after_a_planned_failover_the_probe_fails_until_the_name_leads_to_the_new_primary(
    pair, stack, open_store
):
    old, new = pair
    name = stack.enter_context(Switch(old))
    store = open_store(name.url)
    await patiently(store.save, writes("a"))

    client_of(new).replicaof("NO", "ONE")
    follow(old, new)
    with pytest.raises(Unavailable, match=r"read.only|replica"):
        await store.check()
    name.target = new

    assert await patiently(store.save, writes("b")) == set()
    assert set(await patiently(store.load, ["a", "b"])) == {"a", "b"}


@pytest.mark.parametrize("outbox", [b"events", b""])
async def test_what_no_replica_holds_is_neither_saved_nor_loaded_until_one_does(pair, open_store, outbox):
    primary, replica = pair
    store = open_store(primary.url)
    await patiently(store.check)

    with frozen(replica):
        with pytest.raises(Unavailable, match="no replica"):
            await store.save(writes("a", outbox=outbox))
        with pytest.raises(Unavailable, match="no replica"):
            await (open_store(primary.url) if outbox else store).load(["a"])
    assert set(await patiently(store.load, ["a"])) == {"a"}


async def test_a_replica_that_has_just_gone_is_waited_for_and_a_promoted_one_works_alone(pair, open_store):
    primary, replica = pair
    await patiently(open_store(primary.url).check)
    client_of(replica).replicaof("NO", "ONE")
    wait_until(lambda: not client_of(primary).info()["connected_slaves"], "the link to end")

    with pytest.raises(Unavailable, match="no replica"):
        await open_store(primary.url).save(writes("a"))
    assert await open_store(replica.url).save(writes("a")) == set()


async def test_a_replica_that_is_gone_for_good_is_not_waited_for_for_ever(pair, open_store, monkeypatch):
    monkeypatch.setattr(redis_servers, "REPLICA_GRACE_SECONDS", 1)
    primary, replica = pair
    store = open_store(primary.url)
    await patiently(store.check)
    replica.kill()
    assert await patiently(store.save, writes("a")) == set()


async def test_sentinel_leads_to_the_primary_also_after_that_one_dies(stack, tmp_path, open_store):
    primary, replica = start_servers(stack, tmp_path, 2, "--requirepass", "pw", "--masterauth", "pw")
    follow(replica, primary, password="pw")
    sentinel = stack.enter_context(Sentinel(tmp_path, primary, "sentinel auth-pass main pw"))
    store = open_store(f"redis://:pw@{HOST}:{sentinel.port}/2")
    await patiently(store.save, writes("a"))
    sentinel.wait_for_replicas(1)

    idle = open_store(f"redis://:pw@{HOST}:{sentinel.port}/2")
    await patiently(idle.check)

    primary.kill()

    assert await patiently(store.save, writes("b")) == set()
    primary.start()  # as a primary, until Sentinel tells it otherwise
    assert await patiently(idle.save, writes("c")) == set()
    assert len(client_of(replica, password="pw", db=2).keys("moodwire:conversation:*")) == 3
    with pytest.raises(Unavailable, match="one of its names: main"):
        await open_store(f"{sentinel.url}?master=typo").check()


async def test_any_node_leads_to_a_whole_cluster_also_while_a_slot_moves(stack, tmp_path, open_store):
    nodes = start_cluster(stack, tmp_path)
    store = open_store(nodes[1].url)
    saved = writes(*(f"c{number}" for number in range(30)), "{braces}")
    await store.check()
    assert await store.save(saved) == set()
    assert all(client_of(node).keys("moodwire:conversation:*") for node in nodes)

    source, target = map(client_of, nodes[:2])
    key = source.keys("moodwire:conversation:*")[0]
    ids = [client.execute_command("CLUSTER", "MYID") for client in (source, target)]
    target.execute_command("CLUSTER", "SETSLOT", key_slot(key), "IMPORTING", ids[0])
    source.execute_command("CLUSTER", "SETSLOT", key_slot(key), "MIGRATING", ids[1])
    source.migrate(HOST, nodes[1].port, key, 0, 5000)
    assert await store.load(saved) == {name: write.entry for name, write in saved.items()}

    for client in (target, source):
        client.execute_command("CLUSTER", "SETSLOT", key_slot(key), "NODE", ids[1])
    await store.clear_outboxes({name: write.entry.revision for name, write in saved.items()})
    assert [entry.outbox for entry in (await store.load(saved)).values()] == [b""] * len(saved)


@pytest.mark.parametrize("ending", ["?protocol=3", "?protocol=2&socket_timeout=9", "?decode_responses=True"])
async def test_the_options_of_a_url_do_not_change_what_is_read(redis_url, prefix, open_store, ending):
    store, saved = open_store(redis_url + ending), writes(prefix)
    await store.save(saved)
    assert await store.load(saved) == {prefix: saved[prefix].entry}


async def test_of_several_hosts_the_primary_is_used(pair, open_store):
    primary, replica = pair
    store = open_store(f"redis://{HOST}:{replica.port},{HOST}:{primary.port}/0")
    assert await patiently(store.save, writes("a")) == set()


@pytest.mark.parametrize("is_cluster", [False, True], ids=["replicated", "cluster"])
async def test_the_documented_acl_is_enough(request, stack, tmp_path, open_store, is_cluster):
    servers = start_cluster(stack, tmp_path) if is_cluster else request.getfixturevalue("pair")
    (rules,) = re.findall(r"~PREFIX.+", (ROOT / "docs/operations.md").read_text())
    for client in map(client_of, servers):
        client.execute_command(f"ACL SETUSER ours on >pw {rules.replace('PREFIX', 'moodwire')}")
    store = open_store(f"redis://ours:pw@{HOST}:{servers[0].port}/{0 if is_cluster else 2}")
    log, saved, erasure = ErasureLog(store, "moodwire"), writes("a"), Erasure("a", WHOLE, 5)

    await patiently(store.check)
    await patiently(store.save, saved)
    await store.clear_outboxes({"a": saved["a"].entry.revision})
    await patiently(erase, store, erasure)
    await patiently(log.append, erasure)

    assert await store.load(["a"]) == {} and await log.after("0", wait=False)
    assert not [risk for risk in await store.risks() if "INFO" in risk]


async def test_a_refused_write_is_told_without_its_values(stack, tmp_path, open_store):
    (server,) = start_servers(stack, tmp_path, 1, "--maxmemory", 1)
    with pytest.raises(Unavailable, match="maxmemory") as outage:
        await open_store(server.url).save(writes("private"))
    assert "private" not in str(outage.value)
