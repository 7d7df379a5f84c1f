"""Real clients and hand-made frames, for the Python tests of programs that speak to Kafka."""

import os
import shlex
import socket
import struct
import subprocess
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
JAVA = HERE / "java"
FRANZ_GO = HERE / "franz-go/run"
BROKER_TOOL = HERE.parents[2] / "tools/kafka/broker"
ADMIN = [BROKER_TOOL.with_name("java"), "newest", HERE / "AdminCalls.java"]
CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
PATIENCE = 240  # Seconds. Only a failing test waits this long.


def run(*command, lines=(), env=None):
    return subprocess.run(
        [str(word) for word in command],
        input="".join(f"{line}\n" for line in lines),
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def output(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, f"{command} ended with {done.returncode}: {done.stderr}"
    return done.stdout.splitlines()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return outcome


def start_kafka(folder, *options):
    """Returns the variables that tools/kafka/broker prints."""
    exports = output(BROKER_TOOL, "start", folder, *options)
    return dict(shlex.split(line)[1].split("=", 1) for line in exports)


def stop_kafka(folder, *options):
    output(BROKER_TOOL, "stop", folder, *options)


def kcat_read(address, topic, layout, isolation="read_committed", *flags):
    """Every record of the topic, as sorted lines."""
    settings = [f"isolation.level={isolation}", "check.crcs=true", "fetch.wait.max.ms=10"]
    flags += tuple(f"-X{setting}" for setting in settings)
    return sorted(output("kcat", "-Ceq", "-b", address, "-t", topic, "-f", layout + "\n", *flags))


def string(text):
    return struct.pack(">h", len(text)) + text.encode()


def array(*elements):
    return struct.pack(">i", len(elements)) + b"".join(elements)


def framed(frame):
    return struct.pack(">i", len(frame)) + frame


def request(key, version, body=b"", correlation_id=7):
    """The body of a flexible version has to start with the header's tags."""
    return struct.pack(">hhi", key, version, correlation_id) + string("test") + body


class Peer:
    """Either end of a connection."""

    def __init__(self, connected):
        connected.settimeout(PATIENCE)
        self.socket = connected
        self.stream = connected.makefile("rb")

    @classmethod
    def at(cls, address):
        host, port = address.rsplit(":", 1)
        return cls(socket.create_connection((host, int(port))))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stream.close()
        self.socket.close()

    def send(self, frame):
        self.socket.sendall(framed(frame))

    def receive(self):
        """None once the other end has closed."""
        try:
            prefix = self.stream.read(4)
        except ConnectionResetError:
            return None
        return self.stream.read(struct.unpack(">i", prefix)[0]) if prefix else None

    def call(self, key, version, body=b""):
        self.send(request(key, version, body))
        return self.receive()[4:]
