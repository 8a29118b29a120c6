import asyncio
from datetime import timedelta

import pytest

from agent.errors import UserError
from agent.monitoring.outage import Unavailable
from agent.state.redis import RedisStore
from agent.state.store import ABSENT, Entry, Write, new_revision
from tests.support.processes import RedisServer, free_port


@pytest.fixture
async def open_store(redis_url, prefix):
    opened = []

    def open_store(**options):
        opened.append(RedisStore(redis_url, prefix, **options))
        return opened[-1]

    yield open_store
    for store in opened:
        await store.close()


@pytest.fixture
def store(open_store):
    return open_store()


async def put(store, key, expected=ABSENT, state=b"\x00state\xff", outbox=b"events"):
    entry = Entry(new_revision(), state, outbox)
    assert await store.save({key: Write(expected, entry)}) == set()
    return entry


@pytest.mark.parametrize("key", ["c1", "*", "a b:{c}", "'; DROP TABLE conversations; --", "대화\x00x", "007"])
async def test_an_entry_comes_back_under_its_own_id_only(store, open_store, key):
    entry = await put(store, key)
    assert await open_store().load([key, "other", "대화", "7"]) == {key: entry}


async def test_a_write_changes_adds_and_removes_parts_and_leaves_the_others(store):
    first = Entry(new_revision(), b"state", b"", {"kept": b"1", "changed": b"2", "gone": b"3"})
    second = Entry(new_revision(), b"state", b"", {"kept": b"1", "changed": b"4", "new": b"5"})

    await store.save({"a": Write(ABSENT, first)})
    await store.save({"a": Write(first, second)})

    assert await store.load(["a"]) == {"a": second}


async def test_a_stale_write_fails_without_its_batch_mates(store):
    first = await put(store, "a")
    second = await put(store, "a", first)
    late, mate = Entry(new_revision(), b"late", b""), Entry(new_revision(), b"mate", b"")

    assert await store.save({"b": Write(ABSENT, mate), "a": Write(first, late)}) == {"a"}
    assert await store.load(["a", "b"]) == {"a": second, "b": mate}


async def test_of_many_writers_at_once_exactly_one_wins(open_store):
    stores = [open_store() for _ in range(6)]
    for store in stores:
        await store.check()
    entries = [Entry(new_revision(), b"%d" % number, b"") for number in range(6)]

    lost = await asyncio.gather(
        *(s.save({"a": Write(ABSENT, e)}) for s, e in zip(stores, entries, strict=True))
    )

    assert lost.count(set()) == 1
    assert await stores[0].load(["a"]) == {"a": entries[lost.index(set())]}


async def test_a_write_that_is_repeated_succeeds_again(store):
    entry = await put(store, "a")
    assert await store.save({"a": Write(ABSENT, entry)}) == set()


async def test_an_outbox_is_cleared_only_at_its_own_revision(store):
    first = await put(store, "a")
    second = await put(store, "a", first)

    await store.clear_outboxes({"a": first.revision, "absent": first.revision})
    assert await store.load(["a", "absent"]) == {"a": second}
    await store.clear_outboxes({"a": second.revision})
    assert await store.load(["a"]) == {"a": second._replace(outbox=b"")}


async def test_a_write_in_flight_cannot_bring_back_an_erased_conversation(store):
    entry = await put(store, "a")

    assert not await store.delete("a", new_revision())
    assert await store.delete("a", entry.revision)
    assert await store.save({"a": Write(entry, Entry(new_revision(), b"old", b""))}) == {"a"}
    assert await store.load(["a"]) == {}


async def test_an_idle_conversation_expires_and_can_start_again(open_store):
    brief, lasting = open_store(idle_time=timedelta(milliseconds=50)), open_store()
    await put(brief, "idle")
    await put(lasting, "kept")
    await asyncio.sleep(0.1)

    assert set(await lasting.load(["idle", "kept"])) == {"kept"}
    await put(lasting, "idle")


async def test_each_write_starts_the_idle_time_again(open_store):
    entry = await put(open_store(), "a")
    await put(open_store(idle_time=timedelta(milliseconds=50)), "a", entry)
    await asyncio.sleep(0.1)
    assert await open_store().load(["a"]) == {}


async def test_redis_settings_that_lose_state_are_named(tmp_path):
    with RedisServer(tmp_path, "--maxmemory", "50mb", "--maxmemory-policy", "volatile-lru") as server:
        store = RedisStore(server.url)
        eviction, persistence = await store.risks()
        await store.close()
    assert "noeviction" in eviction and "appendonly" in persistence


async def test_a_missing_redis_is_an_outage_that_hides_the_password():
    port = free_port()
    with pytest.raises(Unavailable, match=f"cannot use Redis at 127.0.0.1:{port}") as outage:
        await RedisStore(f"redis://:hunter2@127.0.0.1:{port}").load(["a"])
    assert "hunter2" not in str(outage.value)


@pytest.mark.parametrize(
    "url", ["127.0.0.1:6379", "redis://:hunter2/x@127.0.0.1", "redis://127.0.0.1?typo=hunter2"]
)
def test_a_malformed_redis_url_is_refused_without_being_quoted(url):
    with pytest.raises(UserError, match="Redis URL") as refusal:
        RedisStore(url)
    assert "hunter2" not in str(refusal.value)
