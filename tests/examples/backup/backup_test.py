"""Runs kwire-backup as a user would. Real brokers are its source, and the judge of its files."""

import os
import resource
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from clients import (
    CODECS,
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

BACKUP = os.environ["KWIRE_BACKUP"]
EVERY_FIELD = "%p %o %T %k %s %h"
ISOLATIONS = ["read_committed", "read_uncommitted"]


def create_topic(address, name, partitions=1, replicas=1, settings=None):
    configs = array(*(string(key) + string(value) for key, value in (settings or {}).items()))
    topic = string(name) + struct.pack(">ih", partitions, replicas) + array() + configs
    with Peer.at(address) as broker:
        answer = broker.call(19, 2, array(topic) + struct.pack(">i?", 60_000, False))
    assert answer.endswith(b"\0\0\xff\xff"), answer
    leaders = ["kcat", "-L", "-b", address, "-t", name, "-Xallow.auto.create.topics=false"]
    wait_until(lambda: run(*leaders).stdout.count("isrs:") == partitions)


def delete_topic(address, name):
    with Peer.at(address) as broker:
        assert broker.call(20, 1, array(string(name)) + struct.pack(">i", 60_000))[-2:] == b"\0\0"


def delete_records(address, name, before):
    topic = string(name) + array(struct.pack(">iq", 0, before))
    with Peer.at(address) as broker:
        assert broker.call(21, 0, array(topic) + struct.pack(">i", 60_000))[-2:] == b"\0\0"


def joined(folder, suffix=".log"):
    return b"".join(path.read_bytes() for path in sorted(folder.glob("*" + suffix)))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.glob("*/*.log")}


class BackupTest(unittest.TestCase):
    def setUp(self):
        self.copy = Path(self.enterContext(tempfile.TemporaryDirectory()), "backup")

    def command(self, topic, *flags):
        return [BACKUP, "--broker", self.source, "--topic", topic, "--dir", str(self.copy), *flags]

    def back_up(self, topic, *flags):
        return output(*self.command(topic, *flags))

    def copied(self):
        return sum(path.stat().st_size for path in self.copy.glob("*/*.log"))

    def assert_refused(self, reason, topic, *flags, status=1):
        before = snapshot(self.copy)
        done = run(*self.command(topic, *flags))
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(reason, done.stderr)
        self.assertEqual(snapshot(self.copy), before)


class WithoutBroker(BackupTest):
    def test_wrong_usage_and_a_port_where_nothing_listens(self):
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            self.source = f"127.0.0.1:{deaf.getsockname()[1]}"
            self.assert_refused("only ASCII letters", "../t", status=2)
            self.assert_refused("no broker could be reached", "t", "--connect-timeout-ms=100")
            self.assert_refused("no broker has described t", "t", "--stall-timeout-ms=100")
        self.assertFalse(self.copy.exists())


class KafkaTest(BackupTest):
    release = "newest"
    options = ("--set=log.cleaner.backoff.ms=100",)

    @classmethod
    def setUpClass(cls):
        cls.folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.kafka = start_kafka(cls.folder, f"--release={cls.release}", *cls.options)
        cls.addClassCleanup(stop_kafka, cls.folder, "--kill")
        cls.source = cls.kafka["KAFKA_BOOTSTRAP"]
        cls.data = Path(cls.kafka["KAFKA_LOG_DIR"])

    def produce(self, topic, lines, *flags):
        """Together, in one batch for each partition unless they are many."""
        output("kcat", "-P", "-b", self.source, "-t", topic, "-Xlinger.ms=500", *flags, lines=lines)

    def assert_same_files(self, topic, partitions=1):
        for name in [f"{topic}-{index}" for index in range(partitions)]:
            for suffix in [".log", ".txnindex"]:
                same = joined(self.copy / name, suffix) == joined(self.data / name, suffix)
                self.assertTrue(same, name + suffix)

    def restore(self, partitions):
        """The steps of docs/proxies.md, on a new cluster. Returns its address."""
        folder = self.enterContext(tempfile.TemporaryDirectory())
        kafka = start_kafka(folder, f"--release={self.release}")
        self.addCleanup(stop_kafka, folder, "--kill")
        for topic, count in partitions.items():
            create_topic(kafka["KAFKA_BOOTSTRAP"], topic, count)
            kcat_read(kafka["KAFKA_BOOTSTRAP"], topic, "%s")  # Once it answers, it has the folders.
        stop_kafka(folder)
        data = Path(kafka["KAFKA_LOG_DIR"])
        for saved in self.copy.glob("*/"):
            for segment_file in (data / saved.name).glob("0*"):
                segment_file.unlink()
        theirs = shutil.ignore_patterns("partition.metadata")
        shutil.copytree(self.copy, data, ignore=theirs, dirs_exist_ok=True)
        start_kafka(folder)
        return kafka["KAFKA_BOOTSTRAP"]

    def assert_same_records(self, address, topic):
        for isolation in ISOLATIONS:
            original = kcat_read(self.source, topic, EVERY_FIELD, isolation)
            self.assertTrue(original)
            self.assertEqual(kcat_read(address, topic, EVERY_FIELD, isolation), original)

    def open_transaction(self, topic):
        """kcat commits when its input ends."""
        command = [
            "kcat",
            "-Pq",
            "-b",
            self.source,
            "-t",
            topic,
            f"-Xtransactional.id=open-{topic}",
        ]
        kcat = self.enterContext(
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        )
        kcat.stdin.write(b"in a transaction\n" * 1000)
        kcat.stdin.flush()
        wait_until(lambda: "in a transaction" in kcat_read(self.source, topic, "%s", ISOLATIONS[1]))
        return kcat

    def commit(self, kcat, topic):
        kcat.communicate(timeout=PATIENCE)
        self.wait_for_markers(topic)

    def wait_for_markers(self, topic):
        """They are written after the producer has its answer."""

        def ends(isolation):
            ask = ["kcat", "-Ce", "-oend", "-b", self.source, "-t", topic, "-Xfetch.wait.max.ms=10"]
            told = run(*ask, f"-Xisolation.level={isolation}").stderr.replace(": exiting", "")
            return sorted(line for line in told.splitlines() if "Reached end" in line)

        wait_until(lambda: ends(ISOLATIONS[0]) == ends(ISOLATIONS[1]))


class WithBroker(KafkaTest):
    def test_a_new_broker_serves_the_same_records(self):
        create_topic(self.source, "orders", 3)
        script = [word for codec in CODECS for word in ["produce", f"codec={codec}"]]
        script += ["transact", "ends=abort,commit,abort,commit", "codec=lz4"]
        release = {"KAFKA_RELEASE": self.release}
        lines = output(JAVA, self.source, "orders", *script, env=release)
        self.wait_for_markers("orders")
        self.back_up("orders", "--segment-bytes=2000")
        self.assert_same_files("orders", 3)
        self.assertTrue(joined(self.copy / "orders-0", ".txnindex"))

        compacted = {"cleanup.policy": "compact", "segment.ms": "1"}
        create_topic(self.source, "gaps", settings=compacted | {"min.cleanable.dirty.ratio": "0"})
        for keys in [range(100), range(0, 100, 3), [100]]:
            self.produce("gaps", [f"{key}:of {len(keys)}" for key in keys], "-K:")
        wait_until(lambda: len(kcat_read(self.source, "gaps", "%o")) == 101)
        self.assertEqual(self.back_up("gaps"), ["gaps-0: from offset 0 up to 135"])

        create_topic(self.source, "trimmed")
        for first in [0, 10]:
            self.produce("trimmed", range(first, first + 10))
        delete_records(self.source, "trimmed", 15)
        for _ in range(2):
            self.assertEqual(self.back_up("trimmed"), ["trimmed-0: from offset 15 up to 20"])

        restored = self.restore({"orders": 3, "gaps": 1, "trimmed": 1})
        for topic in ["orders", "gaps", "trimmed"]:
            self.assert_same_records(restored, topic)
        visible = [line.split(" ", 1)[1] for line in lines if not line.startswith("aborted")]
        self.assertEqual(kcat_read(restored, "orders", "%p %o %k %s"), sorted(visible))

    def test_it_goes_on_after_it_is_killed(self):
        create_topic(self.source, "large", 2)
        self.produce("large", (f"{number}:{number:01000}" for number in range(20_000)), "-K:")

        def die_inside_a_write():
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (2_500_000, 2_500_000))

        torn = subprocess.run(
            self.command("large"), preexec_fn=die_inside_a_write, timeout=PATIENCE
        )
        self.assertEqual(torn.returncode, -signal.SIGXFSZ)

        def kill_past(size):
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as backup:
                wait_until(lambda: self.copied() > size or backup.poll() is not None)
                backup.kill()
            self.assertIn(backup.returncode, [-signal.SIGKILL, 0])

        command = self.command("large", "--segment-bytes=1500000")
        for size in range(6_000_000, 18_000_000, 4_000_000):
            kill_past(size)
        output(*command)
        self.assert_same_files("large", 2)

    def test_a_transaction_that_spans_two_runs(self):
        create_topic(self.source, "open")
        kcat = self.open_transaction("open")
        self.assertIn("with a transaction open from 0", self.back_up("open")[0])
        self.commit(kcat, "open")
        self.assertEqual(self.back_up("open"), ["open-0: from offset 0 up to 1001"])
        self.assert_same_files("open")

    def test_a_start_that_moves(self):
        create_topic(self.source, "moved")
        self.assertEqual(self.back_up("moved"), ["moved-0: from offset 0 up to 0"])
        self.produce("moved", range(10))
        self.back_up("moved")
        self.produce("moved", range(10))
        delete_records(self.source, "moved", 10)
        self.assertEqual(self.back_up("moved"), ["moved-0: from offset 0 up to 20"])

        for _ in range(2):
            self.produce("moved", range(10))
        delete_records(self.source, "moved", 30)
        self.assert_refused("offsets 20 to 29 left the source uncopied", "moved")
        self.assertEqual(self.back_up("moved", "--allow-gap"), ["moved-0: from offset 0 up to 40"])

        kcat = self.open_transaction("moved")
        self.back_up("moved")
        self.commit(kcat, "moved")
        delete_records(self.source, "moved", 1041)
        self.assert_refused("may have ended a transaction", "moved", "--allow-gap")

    def test_a_last_batch_that_the_source_has_since_compacted(self):
        compacted = {"cleanup.policy": "compact", "segment.ms": "1"}
        create_topic(self.source, "thin", settings=compacted | {"min.cleanable.dirty.ratio": "0"})
        self.produce("thin", [f"{key}:old" for key in range(10)], "-K:")
        self.back_up("thin")
        for keys in [range(5, 10), [10]]:
            self.produce("thin", [f"{key}:new" for key in keys], "-K:")
        wait_until(lambda: len(kcat_read(self.source, "thin", "%o")) == 11)
        self.assertEqual(self.back_up("thin"), ["thin-0: from offset 0 up to 16"])

    def test_a_topic_that_is_missing_or_created_again(self):
        self.assert_refused("again: UNKNOWN_TOPIC_OR_PARTITION", "again")
        create_topic(self.source, "again")
        self.produce("again", range(10))
        self.back_up("again")
        delete_topic(self.source, "again")
        create_topic(self.source, "again")
        self.produce("again", range(20))
        self.assert_refused("belongs to another topic id", "again")
        (self.copy / "again-0/partition.metadata").unlink()
        self.assert_refused("it has other records at offset 9", "again")


class WithLegacyBroker(WithBroker):
    release = "legacy"


class WithLostTail(KafkaTest):
    def test_a_source_that_lost_records_in_a_crash(self):
        create_topic(self.source, "cut")
        self.produce("cut", range(10))
        (segment,) = (self.data / "cut-0").glob("*.log")
        kept = segment.stat().st_size
        self.produce("cut", range(10))
        self.back_up("cut")
        stop_kafka(self.folder, "--kill")
        os.truncate(segment, kept)
        start_kafka(self.folder)
        self.assert_refused("truncated: it ends at offset 10", "cut")
        self.produce("cut", range(20))
        self.assert_refused("truncated: it has other records from offset 10", "cut")


class WithUncleanElection(KafkaTest):
    options = ("--nodes=3", "--set=unclean.leader.election.enable=true")

    def test_a_leader_that_never_had_the_last_records(self):
        self.source = self.source.split(",")[0]
        topic = string("cut") + struct.pack(">ih", -1, -1) + array(struct.pack(">4i", 0, 2, 2, 3))
        with Peer.at(self.source) as broker:
            broker.call(19, 2, array(topic + array()) + struct.pack(">i?", 60_000, False))
        self.produce("cut", range(10))
        stop_kafka(self.folder, "--node=3")
        self.produce("cut", range(10))
        self.assertEqual(self.back_up("cut"), ["cut-0: from offset 0 up to 20"])
        stop_kafka(self.folder, "--node=2")
        start_kafka(self.folder, "--node=3")
        self.produce("cut", range(20))
        self.assert_refused("truncated: it has other records from offset 10", "cut")


class WithCluster(KafkaTest):
    options = ("--nodes=3",)

    def test_it_follows_leaders(self):
        for topic in ["spread", "later"]:
            create_topic(self.source.split(",")[0], topic, 6, 3)
        output(JAVA, self.source, "spread", "produce", "transact")
        self.back_up("spread")
        self.produce("spread", (f"{number}:{number:01000}" for number in range(60_000)), "-K:")

        before = self.copied()
        with subprocess.Popen(self.command("spread"), stdout=subprocess.DEVNULL) as backup:
            wait_until(lambda: self.copied() > before)
            backup.send_signal(signal.SIGSTOP)
            try:
                stop_kafka(self.folder, "--node=2")
            finally:
                backup.send_signal(signal.SIGCONT)
            self.assertEqual(backup.wait(PATIENCE), 0)
        self.assert_same_files("spread", 6)

        # These have a later leader epoch than the new cluster will.
        output(JAVA, self.source, "later", "produce", "transact")
        self.wait_for_markers("later")
        self.back_up("later")
        restored = self.restore({"spread": 6, "later": 6})
        for topic in ["spread", "later"]:
            self.assert_same_records(restored, topic)
        read = output(JAVA, restored, "later", "consume", "count=150", "consume", "count=150")
        committed = kcat_read(self.source, "later", "consumed %p %o %k %s")
        self.assertEqual(sorted(read), committed)


if __name__ == "__main__":
    unittest.main()
