"""Apache Kafka on loopback, in KRaft mode. Needs Java 17 and Maven; KAFKA_VERSION chooses the release.

    python -m tests.support.kafka_cluster FOLDER [BROKERS]     # prints the address; runs until SIGTERM

Each broker has three listeners. On OPEN everything is allowed. SASL takes PLAIN, SCRAM and OAUTHBEARER
(unsigned tokens), and TLS the same with a client certificate; who signs in there has only what ACLs grant.
"""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.processes import HOST, Process, write_certificate

VERSION = os.environ.get("KAFKA_VERSION", "4.4.0")
USERNAME, PASSWORD = "moodwire", "hunter2-correct"
_LISTENERS_OF = {"broker": ("OPEN", "SASL", "TLS"), "controller": ("CONTROLLER",)}
_PROTOCOLS = {"OPEN": "PLAINTEXT", "SASL": "SASL_PLAINTEXT", "TLS": "SASL_SSL", "CONTROLLER": "PLAINTEXT"}
_SECURITY = "org.apache.kafka.common.security"
_LOGINS = {
    "PLAIN": f'plain.PlainLoginModule required user_{USERNAME}="{PASSWORD}"',
    "SCRAM-SHA-256": "scram.ScramLoginModule required",
    "SCRAM-SHA-512": "scram.ScramLoginModule required",
    "OAUTHBEARER": 'oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker"',
}


def jars():
    folder = Path.home() / ".cache/moodwire-kafka" / VERSION
    if not folder.exists():
        partial = folder.with_name(f"{VERSION}.partial")
        command = [
            "mvn",
            "-q",
            "-B",
            "-f",
            Path(__file__).with_name("pom.xml"),
            "dependency:copy-dependencies",
        ]
        options = [f"-Dkafka.version={VERSION}", f"-DoutputDirectory={partial}"]
        subprocess.run([*command, *options, "-DexcludeArtifactIds=slf4j-reload4j"], check=True)
        partial.rename(folder)
    return folder


def java(main_class, *arguments):
    quick = ["-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
    return ["java", *quick, "-cp", f"{jars()}/*", main_class, *map(str, arguments)]


class Node(Process):
    def __init__(self, folder, number, ports):
        self.ports, self.config = ports, folder / f"node{number}.properties"
        super().__init__(java("kafka.Kafka", self.config), folder / f"node{number}.log")

    def launch(self):
        self.log_path.unlink(missing_ok=True)
        return super().start()

    def wait_until_started(self):
        self.wait_for(lambda: "Kafka Server started" in self.log, "Kafka to start")
        return self

    def start(self):
        return self.launch().wait_until_started()


class KafkaCluster:
    """`brokers[1]` and so on can be stopped, killed and started again.

    A lone broker is its own controller. Several have one apart, so that any of them may fail.
    """

    def __init__(self, folder, brokers=1, settings=None):
        self.folder, self._settings = Path(folder).resolve() / "kafka", settings or {}
        self._controller = 1 if brokers == 1 else 0
        self.nodes = {}
        with contextlib.ExitStack() as held:  # until all ports are chosen, so that they differ
            for number in range(self._controller, brokers + 1):
                names = [name for role in self._roles(number) for name in _LISTENERS_OF[role]]
                sockets = {name: held.enter_context(socket.create_server((HOST, 0))) for name in names}
                ports = {name: each.getsockname()[1] for name, each in sockets.items()}
                self.nodes[number] = Node(self.folder, number, ports)
        self.brokers = {number: node for number, node in self.nodes.items() if number}
        self.address, self.sasl_address, self.tls_address = (
            ",".join(f"{HOST}:{broker.ports[name]}" for broker in self.brokers.values())
            for name in _LISTENERS_OF["broker"]
        )

    def __enter__(self):
        self.folder.mkdir(parents=True)
        self.certificate, self.key = write_certificate(self.folder)
        (self.folder / "both.pem").write_text(self.key.read_text() + self.certificate.read_text())
        try:
            for number, node in self.nodes.items():
                self._format(number, node)
                node.launch()
            for node in self.nodes.values():
                node.wait_until_started()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in self.nodes.values():
            if node.process:
                node.kill()

    def _roles(self, number):
        return ["broker"] * bool(number) + ["controller"] * (number == self._controller)

    def _format(self, number, node):
        settings = self._common_settings() | {
            "node.id": number,
            "log.dirs": self.folder / f"node{number}",
            "process.roles": ",".join(self._roles(number)),
            "listeners": ",".join(f"{name}://{HOST}:{port}" for name, port in node.ports.items()),
        }
        node.config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        users = [f"--add-scram=SCRAM-SHA-{bits}=[name={USERNAME},password={PASSWORD}]" for bits in (256, 512)]
        options = ["-t", "bW9vZHdpcmUtdGVzdGluZw", "-c", node.config, *users * (number == self._controller)]
        subprocess.run(java("kafka.tools.StorageTool", "format", *options), check=True, capture_output=True)

    def _common_settings(self):
        replicas = min(len(self.brokers), 3)
        controller_port = self.nodes[self._controller].ports["CONTROLLER"]
        logins = {
            f"listener.name.{listener}.{name.lower()}.sasl.jaas.config": f"{_SECURITY}.{login};"
            for listener in ("sasl", "tls")
            for name, login in _LOGINS.items()
        }
        return logins | {
            "controller.quorum.voters": f"{self._controller}@{HOST}:{controller_port}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "OPEN",
            "listener.security.protocol.map": ",".join(map(":".join, _PROTOCOLS.items())),
            "sasl.enabled.mechanisms": ",".join(_LOGINS),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "both.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.certificate,
            "listener.name.tls.ssl.client.auth": "required",
            "listener.name.sasl.oauthbearer.connections.max.reauth.ms": 3_600_000,  # or as the token expires
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "offsets.topic.replication.factor": replicas,
            "offsets.topic.num.partitions": 3,
            "transaction.state.log.replication.factor": replicas,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.cleaner.dedupe.buffer.size": 8_000_000,
            "log.index.size.max.bytes": 100_000,
            **self._settings,
        }


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with KafkaCluster(sys.argv[1], *map(int, sys.argv[2:])) as cluster:
        print(f"TEST_KAFKA={cluster.address}", flush=True)
        signal.pause()
