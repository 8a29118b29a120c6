"""Real processes for tests and benchmarks: Redis and moodwire's own commands."""

import contextlib
import http.client
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
HOST = "127.0.0.1"
MOODWIRE = [sys.executable, "-P", "-c", "from agent.cli import main; main(prog_name='moodwire')"]
PATIENCE = 180  # seconds; only a failing test waits this long


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, what, timeout=PATIENCE, interval=0.05):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(interval)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def write_certificate(folder):
    """A self-signed certificate for loopback, and its key."""
    certificate, key = folder / "cert.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    names = ["-addext", f"subjectAltName=IP:{HOST}", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    return certificate, key


def environment(**settings):
    """This process's environment, with exactly these MOODWIRE_ settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MOODWIRE_")}
    ours = {f"MOODWIRE_{name.upper()}": str(value) for name, value in settings.items()}
    return {**inherited, "PYTHONPATH": str(ROOT), **ours}


def run_moodwire(*arguments, **settings):
    command = [*MOODWIRE, *map(str, arguments)]
    return subprocess.run(
        command, env=environment(**settings), capture_output=True, text=True, timeout=PATIENCE
    )


class Process:
    """A command that can be stopped and started again. Its output goes to a file."""

    def __init__(self, command, log_path, env=None):
        self.command, self.log_path, self.env = list(map(str, command)), Path(log_path), env
        self.process = None

    def start(self):
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(self.command, env=self.env, stdout=log, stderr=log)
        return self

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for(self, condition, what):
        def holds():
            assert self.is_running, f"the process ended before {what}:\n{self.log[-4000:]}"
            return condition()

        return wait_until(holds, what)

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            if self.process:
                self.stop()
            raise

    def __exit__(self, *_):
        self.stop()


@contextlib.contextmanager
def frozen(*servers):
    for server in servers:
        server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for server in servers:
            server.process.send_signal(signal.SIGCONT)


class RedisServer(Process):
    def __init__(self, folder, *options):
        self.port = free_port()
        self.url = f"redis://{HOST}:{self.port}/0"
        command = [
            "redis-server",
            "--bind",
            HOST,
            "--port",
            self.port,
            "--dir",
            folder,
            "--save",
            "",
            *options,
        ]
        super().__init__(command, Path(folder) / "redis.log")

    def start(self):
        started = self.log.count("Ready to accept") if self.log_path.exists() else 0
        super().start().wait_for(lambda: self.log.count("Ready to accept") > started, "Redis to start")
        return self


class Worker(Process):
    """`moodwire worker`. Settings are named as their variables, without MOODWIRE_."""

    def __init__(self, log_path, *arguments, **settings):
        self.port, self.arguments = free_port(), list(map(str, arguments))
        super().__init__(
            [*MOODWIRE, "worker", *arguments], log_path, environment(health_port=self.port, **settings)
        )

    def get(self, path):
        """The status and body of a page of the health server; 0 while it does not listen."""
        with contextlib.closing(http.client.HTTPConnection(HOST, self.port, timeout=10)) as connection:
            try:
                connection.request("GET", path)
                response = connection.getresponse()
                return response.status, response.read().decode()
            except OSError:
                return 0, ""

    def metric(self, name):
        samples = (line.rpartition(" ") for line in self.get("/metrics")[1].splitlines())
        return next((float(value) for sample, _, value in samples if sample == name), 0)

    def complaint(self):
        """Why it is not ready, or nothing."""
        status, reason = self.get("/readyz")
        return reason if status == 503 else ""

    def wait_until_ready(self):
        self.wait_for(lambda: self.get("/readyz")[0] == 200, "the worker to be ready")
        return self
