"""Real clients through kwire-proxy to real brokers."""

import contextlib
import json
import socket
import struct
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from clients import (
    CODECS,
    FRANZ_GO,
    JAVA,
    PATIENCE,
    Peer,
    array,
    kcat_read,
    output,
    run,
    start_kafka,
    stop_kafka,
    string,
    wait_until,
)
from running_proxy import Proxy

EDITS = ["--stamp=seen", "--redact=value"]
PLAIN_LOGIN = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_ann="pw";'


def sockets_of(pid):
    links = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            links.add(str(descriptor.readlink()))
    return links


class Doorman:
    """The address that the broker advertises. It passes bytes on, and notes who connects."""

    def __init__(self):
        self.server = socket.create_server(("127.0.0.1", 0))
        self.port = self.server.getsockname()[1]
        self.known = {}
        self.visitors = []

    def open(self, broker):
        self.broker = broker
        threading.Thread(target=self.accept, daemon=True).start()

    def name_of(self, port):
        tables = "".join(
            Path("/proc/net", name).read_text()
            for name in ["tcp", "tcp6"]
            if Path("/proc/net", name).exists()
        )
        ends = (f"{port:04X}", f"{self.port:04X}")
        rows = [line.split() for line in tables.splitlines()]
        sockets = {f"socket:[{row[9]}]" for row in rows if (row[1][-4:], row[2][-4:]) == ends}
        owners = [name for name, pid in list(self.known.items()) if sockets & sockets_of(pid)]
        return owners[0] if owners else "another"

    def accept(self):
        while True:
            visitor, (_, port) = self.server.accept()
            self.visitors.append(self.name_of(port))
            threading.Thread(target=self.serve, args=[visitor], daemon=True).start()

    def serve(self, visitor):
        with visitor, contextlib.suppress(OSError), Peer.at(self.broker) as broker:
            back = threading.Thread(target=self.copy, args=[broker.socket, visitor], daemon=True)
            back.start()
            self.copy(visitor, broker.socket)
            back.join()

    @staticmethod
    def copy(source, sink):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)


class KafkaTest(unittest.TestCase):
    @classmethod
    def start_cluster(cls, *options):
        cls.folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.kafka = start_kafka(cls.folder, "--set=num.partitions=4", *options)
        cls.addClassCleanup(stop_kafka, cls.folder, "--kill")
        cls.direct = cls.kafka["KAFKA_BOOTSTRAP"]

    def check_stored(self, topic, sent):
        """Each record is where its producer was told, and only the proxy could have stamped it."""
        expected = [f"{line} number={line.split('-')[-1]},proxy=seen" for line in sent]
        stored = kcat_read(self.direct, topic, "%p %o %k %s %h", "read_uncommitted")
        self.assertEqual(stored, sorted(expected))

    def check_client(self, client, proxy, topic, env=None):
        """Every codec, transactions, and a group that goes on from its commit."""
        script = ["produce", "idempotence=false", "acks=1"]
        for codec in CODECS:
            script += ["produce", f"codec={codec}"]
        script += ["transact", "codec=zstd", "consume", "count=500", "consume", "count=300"]
        lines = [
            line.split(" ", 1) for line in output(client, proxy.address, topic, *script, env=env)
        ]

        def records(*kinds):
            return sorted(record for kind, record in lines if kind in kinds)

        visible = [each.replace("value", "*****") for each in records("produced", "committed")]
        self.assertEqual(len(visible), 800)
        self.assertEqual(records("consumed"), visible)
        self.assertEqual(proxy.complaints(), "")
        return records("produced", "committed", "aborted")


class Watched(KafkaTest):
    """One broker, which a client that learnt its address would reach through a doorman."""

    release = "newest"

    @classmethod
    def setUpClass(cls):
        doormen = {"PLAINTEXT": Doorman(), "SASL_PLAINTEXT": Doorman()}
        doors = ",".join(f"{name}://127.0.0.1:{each.port}" for name, each in doormen.items())
        cls.start_cluster(
            f"--release={cls.release}",
            "--listener=SASL_PLAINTEXT",
            f"--set=advertised.listeners={doors}",
            "--set=sasl.enabled.mechanisms=PLAIN",
            f"--set=listener.name.sasl_plaintext.plain.sasl.jaas.config={PLAIN_LOGIN}",
        )
        cls.doormen = doormen.values()
        for doorman, broker in zip(
            cls.doormen, [cls.direct, cls.kafka["KAFKA_SASL_PLAINTEXT"]], strict=True
        ):
            doorman.known["broker"] = Path(cls.folder, "node-1.pid").read_text()
            doorman.open(broker)

    def visitors(self):
        return {name for each in self.doormen for name in each.visitors} - {"broker"}

    @contextlib.contextmanager
    def only_through(self, broker, *flags):
        proxy = Proxy(self, broker, *flags)
        for doorman in self.doormen:
            doorman.known["proxy"] = proxy.process.pid
            doorman.visitors.clear()
        yield proxy
        self.assertEqual(self.visitors(), {"proxy"})

    def check_watched_client(self, client, topic):
        with self.only_through(self.direct, *EDITS) as proxy:
            sent = self.check_client(client, proxy, topic, {"KAFKA_RELEASE": self.release})
        self.check_stored(topic, sent)
        self.assertIn("another", self.visitors(), "the doorman notices a direct client")


class WithBroker(Watched):
    def test_java(self):
        self.check_watched_client(JAVA, "java")

    def test_kcat(self):
        ways = [["-z", codec, "-Xenable.idempotence=true"] for codec in CODECS]
        ways += [["-Xtransactional.id=kcat"], ["-Xacks=0"]]
        sent = []
        with self.only_through(self.direct, *EDITS) as proxy:
            for way, flags in enumerate(ways):
                lines = [f"value {way} {number}" for number in range(200)]
                output("kcat", "-P", "-b", proxy.address, "-t", "kcat", *flags, lines=lines)
                sent += lines
            group = ["-G", "readers", "-q", "-Xauto.offset.reset=earliest", "-Xcheck.crcs=true"]
            read = output("kcat", "-b", proxy.address, *group, f"-c{len(sent)}", "kcat")
        self.assertCountEqual(read, [line.replace("value", "*****") for line in sent])
        stored = kcat_read(self.direct, "kcat", "%s %h")
        self.assertCountEqual(stored, [f"{line} proxy=seen" for line in sent])

    def test_a_small_request_that_grows_too_large(self):
        proxy = Proxy(self, self.direct, "--stamp=" + "x" * 100_000)
        flags = ["-zzstd", "-Xlinger.ms=500", "-Xretries=0"]
        done = run(
            "kcat", "-P", "-b", proxy.address, "-t", "large", "-p0", *flags, lines=["a"] * 5000
        )
        self.assertEqual(done.returncode, 1)
        self.assertIn("too much to stamp at once", proxy.complaints())

    def test_sasl(self):
        login = ["security.protocol=sasl_plaintext", "sasl.mechanism=PLAIN"]
        login = [f"-X{each}" for each in [*login, "sasl.username=ann", "sasl.password=pw"]]
        with self.only_through(self.kafka["KAFKA_SASL_PLAINTEXT"]) as proxy:
            output("kcat", "-P", "-b", proxy.address, "-t", "sasl", *login, lines=["framed"])
            # Told that the broker is this old, librdkafka sends its token bare.
            old = ["-Xapi.version.request=false", "-Xbroker.version.fallback=0.11.0"]
            output("kcat", "-P", "-b", proxy.address, "-t", "sasl", *login, *old, lines=["bare"])
            read = kcat_read(proxy.address, "sasl", "%s", "read_committed", *login)
            self.assertEqual(read, ["bare", "framed"])

            with Peer.at(proxy.address) as client:
                self.assertEqual(client.call(17, 0, string("PLAIN"))[:2], b"\0\0")
                client.send(b"\0ann\0pw")
                self.assertEqual(client.receive(), b"")
                self.assert_names_the_proxy(client.call(3, 1, array()))

    def test_describe_cluster_and_a_newer_api_versions(self):
        with Peer.at(Proxy(self, self.direct).address) as client:
            refusal = client.call(18, 40, b"\0")
            self.assertEqual(refusal[:8], struct.pack(">hih", 35, 1, 18))
            self.assert_names_the_proxy(client.call(60, 0, b"\0\0\0"))

    def assert_names_the_proxy(self, answer):
        (port,) = struct.unpack(">i", answer.split(b"127.0.0.1")[1][:4])
        self.assertNotIn(port, [doorman.port for doorman in self.doormen])


class WithLegacyBroker(WithBroker):
    release = "legacy"


class WithFranzGo(Watched):
    def test_franz_go(self):
        self.check_watched_client(FRANZ_GO, "franz")


class WithCluster(KafkaTest):
    @classmethod
    def setUpClass(cls):
        replicated = ["--set=default.replication.factor=3", "--set=min.insync.replicas=2"]
        cls.start_cluster("--nodes=3", *replicated)

    def brokers(self, address):
        listing = json.loads("".join(output("kcat", "-LJ", "-b", address)))
        return {broker["name"] for broker in listing["brokers"]}

    def test_clients_before_and_after_a_node_stops(self):
        proxy = Proxy(self, self.direct, *EDITS)
        wait_until(lambda: len(self.brokers(proxy.address)) == 3)
        self.assertFalse(self.brokers(proxy.address) & set(self.direct.split(",")))
        for client, topic in [(JAVA, "java"), (FRANZ_GO, "franz")]:
            self.check_stored(topic, self.check_client(client, proxy, topic))

        # Leaders move under a running producer, so Produce responses name their new addresses.
        script = ["produce", "count=500"] * 60 + ["consume", "count=30000"]
        with tempfile.TemporaryFile("w+") as printed:
            with subprocess.Popen([JAVA, proxy.address, "moving", *script], stdout=printed) as java:
                wait_until(lambda: printed.tell() > 0 or java.poll() is not None)
                stop_kafka(self.folder, "--node=1")
                self.assertEqual(java.wait(PATIENCE), 0)
            printed.seek(0)
            lines = printed.read().splitlines()
        sent = [line.removeprefix("produced ") for line in lines[:30000]]
        read = [line.removeprefix("consumed ") for line in lines[30000:]]
        self.assertEqual(sorted(read), sorted(line.replace("value", "*****") for line in sent))
        self.check_stored("moving", sent)


if __name__ == "__main__":
    unittest.main()
