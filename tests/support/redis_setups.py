"""Redis as companies run it: with replicas behind one address, under Sentinel, or as a Cluster."""

import contextlib
import socket
import socketserver
import threading
from pathlib import Path

import redis

from tests.support.processes import HOST, Process, RedisServer, free_port, is_listening, wait_until

_QUICK_SYNC = ("--repl-diskless-sync-delay", 0)


def client_of(server, **options):
    return redis.Redis(HOST, server.port, protocol=2, **options)


def start_servers(stack, folder, count, *options):
    folders = [Path(folder) / f"redis{number}" for number in range(count)]
    return [stack.enter_context(RedisServer(each, *_QUICK_SYNC, *options)) for each in folders]


def follow(replica, primary, **options):
    client_of(replica, **options).replicaof(HOST, primary.port)
    wait_until(lambda: client_of(replica, **options).info().get("master_link_status") == "up", "the replica")
    # A primary streams to a new replica only after its first acknowledgement.
    writer = client_of(primary, single_connection_client=True, **options)
    wait_until(lambda: writer.set("followed", 1) and writer.wait(1, 100), "the replica to confirm")


class Switch(socketserver.ThreadingTCPServer):
    """One address for whichever server is `target`. As with a DNS name, open connections stay put."""

    daemon_threads = True

    def __init__(self, target):
        super().__init__((HOST, 0), None)
        self.target, self.port = target, self.server_address[1]
        self.url = f"redis://{HOST}:{self.port}/0"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def finish_request(self, request, _):
        with contextlib.suppress(OSError), socket.create_connection((HOST, self.target.port)) as upstream:
            threading.Thread(target=_pump, args=(upstream, request), daemon=True).start()
            _pump(request, upstream)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def _pump(source, sink):
    with contextlib.suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while chunk := source.recv(1 << 16):
            sink.sendall(chunk)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


class Sentinel(Process):
    def __init__(self, folder, primary, *lines):
        self.port = free_port()
        self.url = f"redis://{HOST}:{self.port}/0"
        config = Path(folder) / f"sentinel{self.port}.conf"
        settings = [f"bind {HOST}", f"port {self.port}", f"dir {folder}"]
        settings += [f"sentinel monitor main {HOST} {primary.port} 1", "sentinel failover-timeout main 5000"]
        config.write_text("\n".join([*settings, "sentinel down-after-milliseconds main 3000", *lines]) + "\n")
        super().__init__(["redis-server", config, "--sentinel"], config.with_suffix(".log"))

    def start(self):
        super().start().wait_for(lambda: is_listening(self.port), "Sentinel to start")
        return self

    def primary_port(self):
        return client_of(self).sentinel_masters()["main"]["port"]

    def wait_for_replicas(self, count):
        def sound():
            replicas = client_of(self).sentinel_slaves("main")
            return [it for it in replicas if it["flags"] == "slave" and it["master-link-status"] == "ok"]

        wait_until(lambda: len(sound()) >= count, "Sentinel to know the replicas")


def start_cluster(stack, folder, count=3):
    """Primaries that share the slots evenly."""
    servers = []
    for number in range(count):
        bus = free_port()
        options = ("--cluster-enabled", "yes", "--cluster-port", bus)
        (server,) = start_servers(stack, Path(folder) / f"node{number}", 1, *options)
        slots = (16384 * number // count, 16384 * (number + 1) // count - 1)
        client_of(server).execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
        client_of(server).execute_command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for other in servers:
            client_of(other).execute_command("CLUSTER", "MEET", HOST, server.port, bus)
        servers.append(server)
    for server in servers:
        wait_until(
            lambda it=server: b"state:ok" in client_of(it).execute_command("CLUSTER", "INFO"), "the Cluster"
        )
    return servers
