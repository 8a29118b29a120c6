"""The store that workers share: one Redis hash a conversation."""

from collections.abc import Collection, Mapping
from datetime import timedelta

from agent.state.redis_servers import Command, RedisServers
from agent.state.store import DEFAULT_IDLE_TIME, Entry, Write

_ERASURES_KEPT = timedelta(days=30)

# Each script takes one key, so that it also runs in a Cluster.
# ARGV: the time to live, the expected revision, the new one, and the other fields that change.
_SAVE = """
local current = redis.call('HGET', KEYS[1], 'revision') or ''
if current == ARGV[2] then
  redis.call('HSET', KEYS[1], 'revision', unpack(ARGV, 3))
elseif current ~= ARGV[3] then return 0 end
return redis.call('PEXPIRE', KEYS[1], ARGV[1])
"""
# HDEL, unlike HSET, is allowed when Redis is full.
_CLEAR_OUTBOX = (
    "if redis.call('HGET', KEYS[1], 'revision') == ARGV[1] then redis.call('HDEL', KEYS[1], 'outbox') end"
)
_DELETE = "return redis.call('HGET', KEYS[1], 'revision') == ARGV[1] and redis.call('DEL', KEYS[1])"


class RedisStore:
    """Where Redis has replicas, a write returns only once one of them holds it."""

    def __init__(self, url: str, prefix: str = "moodwire", idle_time: timedelta = DEFAULT_IDLE_TIME) -> None:
        self.servers = RedisServers(url, prefix)
        self._prefix, self._idle_time = prefix, idle_time
        self._unconfirmed: set[str] = set()  # keys whose write failed, and may have reached the primary alone

    def key(self, name: str, kind: str = "conversation") -> str:
        return f"{self._prefix}:{kind}:{name}"

    async def load(self, conversation_ids: Collection[str], kind: str = "conversation") -> dict[str, Entry]:
        keys = {name: self.key(name, kind) for name in conversation_ids}
        hashes = await self.servers.run([Command(key, ("HGETALL", key)) for key in keys.values()])
        entries = {name: _entry(fields) for name, fields in zip(keys, hashes, strict=True) if fields}
        # Whoever left an outbox may have died before a replica held it. WAIT only vouches for a write.
        doubtful = [
            keys[name] for name, entry in entries.items() if entry.outbox or keys[name] in self._unconfirmed
        ]
        if doubtful:
            touches = [Command(key, ("PEXPIRE", key, self._lifetime(kind))) for key in doubtful]
            await self.servers.run(touches, durable=True)
            self._unconfirmed.difference_update(doubtful)
        return entries

    async def save(self, writes: Mapping[str, Write], kind: str = "conversation") -> set[str]:
        commands = [
            _script(_SAVE, self.key(name, kind), self._lifetime(kind), *_arguments(write))
            for name, write in writes.items()
        ]
        keys = {command.key for command in commands}
        self._unconfirmed |= keys
        replies = await self.servers.run(commands, durable=True)
        self._unconfirmed -= keys
        return {name for name, is_saved in zip(writes, replies, strict=True) if not is_saved}

    async def clear_outboxes(self, revisions: Mapping[str, bytes]) -> None:
        await self.servers.run([_script(_CLEAR_OUTBOX, self.key(name), it) for name, it in revisions.items()])

    async def delete(self, conversation_id: str, revision: bytes) -> bool:
        command = _script(_DELETE, self.key(conversation_id), revision)
        (deleted,) = await self.servers.run([command], durable=True)
        return bool(deleted)

    async def check(self) -> None:
        await self.servers.check()

    async def risks(self) -> list[str]:
        """The servers' settings that can lose state."""
        reports, risks = await self.servers.reports(), []
        if any(it.get("maxmemory") and it.get("maxmemory_policy") != "noeviction" for it in reports):
            risks.append("Redis evicts conversations when it is full; set maxmemory-policy noeviction")
        if any(it.get("aof_enabled") == 0 for it in reports):
            risks.append("Redis loses recent state when it restarts; set appendonly yes")
        if not all(reports):
            risks.append("Redis does not tell of its replicas, so they are not waited for; allow INFO")
        return risks

    async def close(self) -> None:
        await self.servers.close()

    def _lifetime(self, kind: str) -> int:
        lifetime = max(self._idle_time, _ERASURES_KEPT) if kind == "erased" else self._idle_time
        return lifetime // timedelta(milliseconds=1)


def _entry(fields: Mapping[bytes, bytes]) -> Entry:
    parts = {name.decode(errors="replace"): value for name, value in fields.items() if value}
    return Entry(parts.pop("revision", b""), parts.pop("state", b""), parts.pop("outbox", b""), parts)


def _arguments(write: Write) -> list[bytes]:
    """A part that has gone is emptied, within the same command."""
    before, after = write
    changed = {name: part for name, part in after.parts.items() if part != before.parts.get(name)}
    gone = dict.fromkeys(before.parts.keys() - after.parts.keys(), b"")
    fields = {"state": after.state, "outbox": after.outbox} | changed | gone
    return [
        before.revision,
        after.revision,
        *(word for name, value in fields.items() for word in (name.encode(), value)),
    ]


def _script(source: str, key: str, *arguments: bytes | int) -> Command:
    return Command(key, ("EVAL", source, 1, key, *arguments))
