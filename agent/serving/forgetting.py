"""`serve`'s part of `moodwire forget`. It works whether or not `serve` is running."""

import time
from pathlib import Path

from agent.history.database import FILE_NAME, History, key_of
from agent.history.erasure import WHOLE, Erasure, erase
from agent.serving.erasure_log import ErasureLog
from agent.state.redis import RedisStore


async def forget(
    conversation_id: str, data_dir: Path, redis_url: str | None, prefix: str = "moodwire"
) -> bool:
    """Erase a transcript, its events and its pending deliveries. Call this before erasing the state.

    Returns whether the history in `data_dir` held any. Boards elsewhere hear of it through Redis.
    """
    erasure = Erasure(key_of(conversation_id), WHOLE, time.time())
    existed = False
    if (data_dir / FILE_NAME).exists():
        history = History(data_dir / FILE_NAME)
        try:
            existed = await history.write(erase, erasure)
            await history.scrub()
        finally:
            await history.close()
    if redis_url:
        store = RedisStore(redis_url, prefix)
        try:
            await ErasureLog(store, prefix).append(erasure)
        finally:
            await store.close()
    return existed
