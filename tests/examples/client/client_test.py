"""Runs kwire-client as a user would. kcat is the judge of what is in a topic."""

import itertools
import json
import os
import re
import socket
import subprocess
import tempfile
import threading
import time
import unittest
from collections import defaultdict
from pathlib import Path

CLIENT = os.environ["KWIRE_CLIENT"]
BOOTSTRAP = os.environ.get("KAFKA_BOOTSTRAP", "")
BROKER_TOOL = Path(__file__).resolve().parents[3] / "tools/kafka/broker"
PATIENCE = 240  # Seconds. Only a failing test waits this long.


def run(*command, lines=()):
    text = "".join(f"{line}\n" for line in lines)
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=PATIENCE)


def client(command, topic, *flags, broker=BOOTSTRAP):
    return [CLIENT, command, "--broker", broker, "--topic", topic, *flags]


def by_partition(lines):
    """Groups `PARTITION OFFSET VALUE` lines, keeping their order."""
    partitions = defaultdict(list)
    for line in lines:
        partition, offset, value = line.split(" ", 2)
        partitions[int(partition)].append((int(offset), value))
    return partitions


class ClientTest(unittest.TestCase):
    def output(self, *command, lines=()):
        done = run(*command, lines=lines)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.splitlines()

    def refusal(self, status, *command, lines=()):
        done = run(*command, lines=lines)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def stored(self, topic, layout="%s"):
        flags = ["-X", "check.crcs=true", "-X", "fetch.wait.max.ms=10", "-f", layout + "\n"]
        return self.output("kcat", "-C", "-e", "-q", "-b", BOOTSTRAP, "-t", topic, *flags)


class WithoutBroker(ClientTest):
    def test_wrong_usage(self):
        self.refusal(2, CLIENT, "produce", "--topic", "t")
        for address in ["127.0.0.1", "127.0.0.1:", ":1", "127.0.0.1:65536"]:
            self.assertIn("HOST:PORT", self.refusal(2, *client("consume", "t", broker=address)))

    def test_a_port_where_nothing_listens(self):
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{deaf.getsockname()[1]}"
            clashing = client("produce", "t", "--acks=1", "--idempotence=true", broker=address)
            self.assertIn("idempotence needs acks=-1", self.refusal(2, *clashing))
            for command in ["produce", "consume"]:
                brief = client(command, "t", "--connect-timeout-ms=200", broker=address)
                self.assertIn("no broker could be reached", self.refusal(1, *brief, lines=["a"]))

    def test_a_server_that_never_answers(self):
        with socket.create_server(("127.0.0.1", 0)) as mute:
            address = f"127.0.0.1:{mute.getsockname()[1]}"
            brief = client("produce", "t", "--max-block-ms=200", broker=address)
            self.assertIn("no broker has described topic t", self.refusal(1, *brief, lines=["a"]))


class WithBroker(ClientTest):
    def test_every_codec_and_acks_both_ways(self):
        ways = [["--compression", codec] for codec in ["none", "gzip", "snappy", "lz4", "zstd"]]
        ways += [["--acks=1"], ["--idempotence=false"], ["--acks=0"]]
        sent = []
        for flags in ways:
            lines = ["", *(f"{flags} {number}" for number in range(2000))]
            self.output(*client("produce", "ways", "--partition=2", *flags), lines=lines)
            sent += lines
        reading = client("consume", "ways", "--from-beginning", f"--count={len(sent)}")
        self.assertEqual(self.output(*reading), sent)
        self.assertEqual(self.stored("ways"), sent)

    def test_results_name_the_place_of_each_record(self):
        lines = [f"{number:0100}" for number in range(1, 5001)]
        small = client("produce", "places", "--print-offsets", "--buffer-memory=50000")
        results = self.output(*small, lines=lines)
        stored = [line.lstrip("0") for line in self.stored("places", "%s %p %o")]
        self.assertEqual(sorted(results), sorted(stored))
        self.assertEqual(len(results), len(lines))

    def test_keys_go_where_librdkafka_sends_them(self):
        lines = [f"key{number}:value" for number in range(100)]
        for ours, theirs in [("murmur2", "murmur2"), ("crc32", "consistent"), ("fnv1a", "fnv1a")]:
            keyed = client("produce", ours, "--key-separator=:", "--partitioner", ours)
            self.output(*keyed, "--header=h=1", lines=lines)
            peer = ["kcat", "-P", "-b", BOOTSTRAP, "-t", ours, "-K:", "-Hh=1"]
            self.output(*peer, "-X", f"partitioner={theirs}", lines=lines)
            stored = self.stored(ours, "%p %k %h %s")
            self.assertEqual((len(stored), len(set(stored))), (200, 100))

    def test_only_the_record_that_is_too_large_fails(self):
        lines = [f"{number:01000}" for number in range(2500)]
        flags = ["--partition=0", "--batch-size=9000000", "--max-request-size=9000000"]
        command = client("produce", "large", *flags, "--linger-ms=60000")
        message = self.refusal(1, *command, lines=[*lines[:1200], "x" * 1_100_000, *lines[1200:]])
        self.assertRegex(message, r"line 1201: .*MESSAGE_TOO_LARGE")
        self.assertIn("1 of 2501 records failed", message)
        self.assertEqual(self.stored("large"), lines)

    def test_a_line_with_no_end(self):
        with Path("/dev/zero").open("rb") as endless:
            command = client("produce", "ways")
            done = subprocess.run(command, stdin=endless, capture_output=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, rb"stopped at line 1: .* over max_request_size")

    def test_a_topic_that_cannot_be_written_or_read(self):
        for command in ["produce", "consume"]:
            message = self.refusal(1, *client(command, "a b"), lines=["a"])
            self.assertIn("INVALID_TOPIC_EXCEPTION", message)
        message = self.refusal(1, *client("produce", "__consumer_offsets"), lines=["a"])
        self.assertIn("INVALID_TOPIC_EXCEPTION", message)

    def test_a_group_goes_on_where_it_stopped(self):
        lines = [f"{number:0100}" for number in range(1000)]
        self.output(*client("produce", "grouped"), lines=lines)
        member = client("consume", "grouped", "--group=g", "--from-beginning")
        read = self.output(*member, "--count=333") + self.output(*member, "--count=667")
        self.assertEqual(sorted(read), lines)


class WithMockCluster(ClientTest):
    """librdkafka's stand-in for Kafka, which offers only old versions of some APIs."""

    def setUp(self):
        # It lives inside any client, and replaces the address that the client was given.
        unused = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        command = ["kcat", "-P", "-t", "idle", "-b", address, "-X", "test.mock.num.brokers=3"]
        host = self.enterContext(
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        self.addCleanup(host.kill)
        notice = next(line for line in host.stderr if "replaced with" in line)
        self.broker = re.search(r"replaced with (127\.0\.0\.1:\d+)", notice)[1]

    def test_produce_and_consume_in_a_group(self):
        lines = [f"key{number}:{number:04}" for number in range(200)]
        self.output(*client("produce", "t", "--key-separator=:", broker=self.broker), lines=lines)
        judge = ["kcat", "-C", "-e", "-q", "-b", self.broker, "-t", "t", "-K:"]
        self.assertEqual(sorted(self.output(*judge)), sorted(lines))
        flags = ["--group=g", "--from-beginning", "--key-separator=:"]
        # The mock holds the second join for nearly a whole session.
        flags += ["--session-timeout-ms=10000", "--heartbeat-interval-ms=500"]
        member = client("consume", "t", *flags, broker=self.broker)
        read = self.output(*member, "--count=77") + self.output(*member, "--count=123")
        self.assertEqual(sorted(read), sorted(lines))


class WithCluster(ClientTest):
    def leader(self, topic):
        listing = json.loads(self.output("kcat", "-L", "-J", "-b", BOOTSTRAP, "-t", topic)[0])
        return listing["topics"][0]["partitions"][0]["leader"]

    def node(self, action, node, *flags):
        self.output(BROKER_TOOL, action, os.environ["KAFKA_CLUSTER"], f"--node={node}", *flags)

    def test_leaders_are_killed_in_mid_stream(self):
        self.output(*client("produce", "stream"), lines=["0"])
        results = self.enterContext(tempfile.TemporaryFile("w+"))
        command = client("produce", "stream", "--print-offsets", "--batch-size=1000")
        producer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=results, text=True)
        self.addCleanup(producer.kill)
        enough = threading.Event()
        self.addCleanup(enough.set)
        numbers = itertools.count(1)

        def feed():
            with producer.stdin as lines:
                while not enough.wait(0.01):
                    lines.write("".join(f"{next(numbers)}\n" for _ in range(300)))
                    lines.flush()

        def await_progress():
            goal = os.fstat(results.fileno()).st_size + 200_000
            deadline = time.monotonic() + PATIENCE
            while os.fstat(results.fileno()).st_size < goal:
                self.assertLess(time.monotonic(), deadline)
                self.assertIsNone(producer.poll())
                time.sleep(0.05)

        threading.Thread(target=feed).start()
        for _ in range(2):
            await_progress()
            victim = self.leader("stream")
            self.node("stop", victim, "--kill")
            deadline = time.monotonic() + PATIENCE
            while self.leader("stream") in (victim, -1):
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.5)
            await_progress()
            self.node("start", victim)
        enough.set()
        self.assertEqual(producer.wait(PATIENCE), 0)

        count = next(numbers)
        stored = by_partition(self.stored("stream", "%p %o %s"))
        values = [[int(value) for _, value in records] for records in stored.values()]
        self.assertTrue(all(each == sorted(each) for each in values), "records are out of order")
        self.assertTrue(sorted(itertools.chain(*values)) == list(range(count)), "lost or repeated")

        results.seek(0)
        told = [[int(word) for word in line.split()] for line in results]
        self.assertEqual(len(told), count - 1)
        for number, partition, offset in told:
            if offset >= 0:
                self.assertEqual(stored[partition][offset], (offset, str(number)))
        reading = client("consume", "stream", "--from-beginning", "--print-offsets")
        self.assertTrue(by_partition(self.output(*reading, f"--count={count}")) == stored)
        print(f"{count} records, {sum(offset < 0 for *_, offset in told)} with no known offset")


if __name__ == "__main__":
    unittest.main()
