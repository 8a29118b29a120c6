"""A seeded state machine: sends, retries, erasures, kills and outages against a real `serve`.

Each life of a conversation has words and names of its own, so whatever outlasts an erasure can be found.
"""

import json
import random
import re
from dataclasses import dataclass, field

import redis

from tests.support import payloads
from tests.support.serving import message

CONVERSATIONS = 3


def stored_bytes(data_dir, redis_url=None, prefix=""):
    """Every byte that `serve`, and its workers, keep outside Kafka."""
    kept = [path.read_bytes() for path in data_dir.iterdir()]
    if redis_url:
        with redis.Redis.from_url(redis_url) as client:
            for key in client.scan_iter(f"{prefix}:*"):
                value = client.hgetall(key) if client.type(key) == b"hash" else client.xrange(key)
                kept.append(repr((key, value)).encode())
    return b"".join(kept).decode("latin-1")


@dataclass
class Chat:
    """What one conversation should hold."""

    number: int
    life: int = 0
    texts: dict = field(default_factory=dict)  # by message id; empty once deleted

    @property
    def id(self):
        return f"chatwoot:1:{self.number}"

    @property
    def speaker(self):
        return f"name-{self.number}-{self.life}-"


class Walk:
    def __init__(self, seed, serve, webhook, worker=None, redis_server=None, prefix=""):
        self.serve, self.webhook, self.worker, self.redis, self.prefix = (
            serve,
            webhook,
            worker,
            redis_server,
            prefix,
        )
        self.rng = random.Random(seed)
        self.chats = [Chat(number) for number in range(CONVERSATIONS)]
        self.sent = []  # batches, for retries
        self.erased = {}  # words, and how many messages had been sent when they were erased
        self.count = 0

    def run(self, steps, faults):
        """`faults` are names of methods. Each comes right after an erasure of messages that still wait."""
        usual = ["send"] * 4 + ["retry", "retry", "forget", "delete_text", "delete_text", "settle"]
        plan = [[name] for name in self.rng.choices(usual, k=steps)]
        plan += [["send", self.rng.choice(["forget", "delete_text"]), fault, "retry"] for fault in faults]
        self.rng.shuffle(plan)
        for names in [*plan, ["settle"]]:
            chat = self.rng.choice(self.chats)
            for name in names:
                getattr(self, name)(chat)

    def send(self, chat, size=None):
        batch = []
        for _ in range(size or self.rng.choice([1, 3, 25])):
            self.count += 1
            chat.texts[str(self.count)] = f"words-{self.count}-"
            batch.append(message(chat.id, str(self.count), chat.texts[str(self.count)], chat.speaker))
        self.serve.send(*batch)
        self.sent.append(batch)

    def retry(self, _chat):
        for batch in self.sent[-1:] + self.rng.sample(self.sent, min(len(self.sent), 2)):
            self.serve.send(*batch)

    def forget(self, chat, status=204):
        assert self.serve.http.delete("/v1/conversation", params={"id": chat.id}).status_code == status
        assert self.serve.conversation(chat.id) is None
        self._note_erased([chat.speaker, *filter(None, chat.texts.values())])
        chat.life, chat.texts = chat.life + 1, {}

    def delete_text(self, chat):
        if spoken := [message_id for message_id, text in chat.texts.items() if text]:
            message_id = self.rng.choice(spoken[-5:])
            body = payloads.chatwoot(
                event="message_updated",
                id=int(message_id),
                conversation={"id": chat.number},
                content_attributes={"deleted": True},
            )
            proof = payloads.proof("chatwoot", body)
            assert self.serve.http.post("/hooks/chatwoot", content=body, headers=proof).status_code == 200
            self._note_erased([chat.texts[message_id]])
            chat.texts[message_id] = ""

    def kill_serve(self, _chat):
        self.serve.kill()
        assert not self._leaks(stored_bytes(self.serve.data_dir))
        self.serve.start()

    def kill_worker(self, _chat):
        self.worker.kill()
        self.worker.start()

    def forget_without_redis(self, chat):
        self.send(chat)
        self.redis.kill()
        self.forget(chat, status=202)
        self.serve.kill()
        self.redis.start()
        self.serve.start()

    def go_on_without_redis(self, chat):
        self.settle(chat)
        self.redis.kill()
        self.forget(chat, status=202)
        self.send(chat)
        self.redis.start()

    def settle(self, _chat):
        for chat in self.chats:
            self.send(chat, size=1)
        for chat in self.chats:
            self.serve.wait_for(lambda chat=chat: self._is_delivered(chat), "the last message's alert")
            shown = self.serve.wait_for(lambda chat=chat: self._analysed(chat), "all results")
            assert [(it["message_id"], it["text"]) for it in shown] == list(chat.texts.items())
            turns = [it["turn"] for it in shown if it["turn"]]
            assert turns == list(range(1, len(turns) + 1))
        assert not self._leaks(stored_bytes(self.serve.data_dir, self.redis and self.redis.url, self.prefix))
        for received in self.webhook.received:
            number = int(json.loads(received.body)["data"]["message_id"])
            assert not [it for it in self._leaks(received.body.decode()) if self.erased[it] < number]

    def _is_delivered(self, chat):
        return any(
            f'"message_id":"{list(chat.texts)[-1]}"'.encode() in it.body for it in self.webhook.received
        )

    def _analysed(self, chat):
        shown = self.serve.conversation(chat.id)["messages"]
        return all(it["turn"] or it["deleted"] for it in shown) and shown

    def _note_erased(self, words):
        self.erased |= dict.fromkeys(words, self.count)
        assert not self._leaks(stored_bytes(self.serve.data_dir))

    def _leaks(self, content):
        return self.erased.keys() & set(re.findall(r"words-\d+-|name-\d+-\d+-", content))
