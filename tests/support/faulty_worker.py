"""`moodwire worker` with faults that a test sets off by writing files. The product has no such hooks.

In the folder of switches, a file named after one of STEPS makes the first worker that gets there
kill -9 itself. "model-once" fails one call of the model, "model-down" fails all while it exists, and
"model-hangs" blocks them. A text that holds POISON always fails, one that holds DEADLY kills the
process, and one that holds ENDLESS hangs it. "later" puts aiokafka's clock forward by ten minutes.
"short-sessions" lets the group notice a death sooner than a broker allows by default.
"empty-assignment" gives the next
worker that joins the reply that a broker sends to a member whom the group's leader left out.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
import types

from tests.support.processes import Worker

STEPS = ("parsed", "loaded", "analysed", "saved", "half-published", "published", "finished")
POISON = "\N{SKULL AND CROSSBONES}"
DEADLY, ENDLESS = "\N{BOMB}", "\N{HOURGLASS}"

# Workers are started often, so they are forked from a process that has the slow imports behind it.
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["torch", "models.int8", "models.analyser", "agent.stream.worker"])


class FaultyWorker(Worker):
    def __init__(self, log_path, switches, *arguments, **settings):
        super().__init__(log_path, *arguments, **settings)
        self.switches = switches

    def start(self):
        self.log_path.touch()
        self.process = _Fork(target=_main, args=(self.switches, self.log_path, self.env, self.arguments))
        self.process.start()
        return self


class _Fork(_forks.Process):
    """Answers as a subprocess.Popen does."""

    def poll(self):
        return self.exitcode

    def wait(self, timeout=None):
        self.join(timeout)
        if self.exitcode is None:
            raise subprocess.TimeoutExpired("worker", timeout)
        return self.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)


def _main(switches, log_path, environment, arguments):
    from agent.cli import main

    os.environ.clear()
    os.environ.update(environment)
    log = os.open(log_path, os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log, stream.fileno())
    _install(switches)
    main(["worker", *arguments], prog_name="moodwire")


def _install(folder):
    from aiokafka.consumer import subscription_state
    from aiokafka.consumer.group_coordinator import GroupCoordinator

    from agent.engine.engine import Engine
    from agent.state.redis import RedisStore
    from agent.stream import group
    from agent.stream.backlog import Backlog
    from agent.stream.producer import Producer

    if (folder / "short-sessions").exists():
        group.SESSION_SECONDS = 3

    def claim(name):
        try:
            (folder / name).unlink()
        except FileNotFoundError:
            return False
        return True

    def die_at(step):
        if claim(step):
            os.kill(os.getpid(), signal.SIGKILL)

    load, save, publish = RedisStore.load, RedisStore.save, Producer.publish
    process, finish = Engine.process, Backlog.finish

    join_complete = GroupCoordinator._on_join_complete

    async def faulty_join_complete(self, generation, member, protocol, assignment):
        await join_complete(
            self, generation, member, protocol, b"" if claim("empty-assignment") else assignment
        )

    async def faulty_load(self, ids, *kind):
        die_at("parsed")
        entries = await load(self, ids, *kind)
        die_at("loaded")
        return entries

    async def faulty_save(self, writes, *kind):
        die_at("analysed")
        conflicts = await save(self, writes, *kind)
        die_at("saved")
        return conflicts

    async def faulty_publish(self, events, dead_letters):
        if (folder / "half-published").exists():
            await publish(self, events[: len(events) // 2], [])
            die_at("half-published")
        await publish(self, events, dead_letters)
        die_at("published")

    def faulty_finish(self, batch):
        die_at("finished")
        finish(self, batch)

    def faulty_process(self, messages, conversations):
        texts = [getattr(message, "text", "") for message in messages]
        is_probe = messages[0].conversation_id == "probe"  # a worker that is starting is left alone
        while not is_probe and (folder / "model-hangs").exists():
            time.sleep(0.1)
        if any(DEADLY in text for text in texts):
            os.kill(os.getpid(), signal.SIGKILL)
        if any(ENDLESS in text for text in texts):
            time.sleep(3600)
        if poisoned := [text for text in texts if POISON in text]:
            raise ValueError(f"cannot read {poisoned[0]}")
        if (folder / "model-down").exists() or (not is_probe and claim("model-once")):
            raise RuntimeError("device lost")
        return process(self, messages, conversations)

    RedisStore.load, RedisStore.save, Producer.publish = faulty_load, faulty_save, faulty_publish
    Engine.process, Backlog.finish = faulty_process, faulty_finish
    GroupCoordinator._on_join_complete = faulty_join_complete
    subscription_state.time = types.SimpleNamespace(
        monotonic=lambda: time.monotonic() + 600 * (folder / "later").exists()
    )
