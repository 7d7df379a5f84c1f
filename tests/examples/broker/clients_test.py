"""Real clients produce and consume in groups, and kwire-broker is killed under them."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

from clients import ADMIN, CODECS, FRANZ_GO, JAVA, kcat_read, output, stop_kafka, wait_until
from harness import Broker


def records(lines, what):
    return sorted(line.split(" ", 1)[1] for line in lines if line.startswith(what))


def has_records(broker):
    return any(log.stat().st_size for log in broker.folder.glob("t-*/*.log"))


def output_across_a_crash(client, broker, *steps):
    """The broker is killed when it has the first records."""
    printed = broker.log.with_name("printed")
    command = [client, broker.address, "t", *steps]
    with printed.open("w") as out, subprocess.Popen(command, stdout=out) as process:
        wait_until(lambda: has_records(broker))
        broker.crash_and_restart()
    assert process.returncode == 0
    return printed.read_text().splitlines()


class Kcat(unittest.TestCase):
    def setUp(self):
        self.broker = Broker(self, "--partitions", "4").start()

    def kcat(self, *flags):
        settings = ["check.crcs=true", "auto.offset.reset=earliest", "fetch.wait.max.ms=50"]
        return ["kcat", "-q", "-b", self.broker.address, *(f"-X{one}" for one in settings), *flags]

    def produce(self, values, *flags):
        lines = [f"{value}:{value}" for value in values]
        output(*self.kcat("-P", "-t", "t", "-K:", *flags), lines=lines)

    def test_every_codec_and_a_group_across_a_crash(self):
        sent = []
        for attribute, codec in enumerate(CODECS):
            values = [f"{codec}-{'x' * 50}-{number}" for number in range(200)]
            log = self.broker.folder / "t-0/00000000000000000000.log"
            start = log.stat().st_size if sent else 0
            self.produce(values, "-z", codec, "-Xenable.idempotence=true", "-Xlinger.ms=300")
            self.assertEqual(log.read_bytes()[start + 22], attribute)
            sent += values
        self.assertCountEqual(output(*self.kcat("-G", "g", "-e", "t")), sent)
        self.produce(["late"])
        self.broker.crash_and_restart()
        self.assertEqual(output(*self.kcat("-G", "g", "-e", "t")), ["late"])
        self.assertCountEqual(output(*self.kcat("-C", "-e", "-t", "t")), [*sent, "late"])

    def test_a_transaction_goes_on_across_a_crash(self):
        values = sorted(f"value-{number}" for number in range(4000))
        lines = [f"{value}:{value}\n" for value in values]
        # Without -E, kcat ends at a broker's disconnection, which librdkafka only reports.
        command = self.kcat("-PE", "-t", "t", "-K:", "-Xtransactional.id=t")
        with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as producer:
            producer.stdin.writelines(lines[:2000])
            producer.stdin.flush()
            wait_until(lambda: has_records(self.broker))
            self.broker.crash_and_restart()
            self.assertEqual(kcat_read(self.broker.address, "t", "%s"), [])
            producer.stdin.writelines(lines[2000:])
        self.assertEqual(producer.returncode, 0)
        self.assertEqual(kcat_read(self.broker.address, "t", "%s"), values)

    def test_two_members_share_a_topic(self):
        self.produce(["first"])
        logs = [self.broker.log.with_name(name) for name in ("one", "two")]
        for log in logs:
            command = self.kcat("-G", "g", "-u", "-v", "-Xheartbeat.interval.ms=100", "-f%p\n", "t")
            command.remove("-q")
            with log.open("w") as out:
                member = subprocess.Popen(command, stdout=out, stderr=out)
            self.addCleanup(member.wait)
            self.addCleanup(member.kill)

        def share(log):
            changes = [line for line in log.read_text().splitlines() if "rebalanced" in line]
            is_assigned = changes and "assigned:" in changes[-1]
            return changes[-1].split("assigned: ")[1].split(", ") if is_assigned else []

        wait_until(lambda: [len(share(log)) for log in logs] == [2, 2])
        self.assertCountEqual(share(logs[0]) + share(logs[1]), [f"t [{n}]" for n in range(4)])


class Java(unittest.TestCase):
    client = JAVA

    def test_every_codec_and_a_group_across_a_crash(self):
        broker = Broker(self, "--partitions", "3").start()
        steps = [word for codec in CODECS for word in ("produce", f"codec={codec}")]
        before = output(self.client, broker.address, "t", *steps, "consume", "count=200")
        broker.crash_and_restart()
        after = output(self.client, broker.address, "t", "consume", "count=300")
        self.assertEqual(len(records(before, "produced")), 500)
        self.assertEqual(records(before + after, "consumed"), records(before, "produced"))

    def test_a_crash_while_producing(self):
        broker = Broker(self, "--partitions", "3").start()
        count = "count=30000"
        lines = output_across_a_crash(self.client, broker, "produce", count, "consume", count)
        self.assertEqual(len(records(lines, "produced")), 30000)
        self.assertEqual(records(lines, "consumed"), records(lines, "produced"))


class JavaConsumerProtocol(unittest.TestCase):
    def test_a_group_changes_its_protocol_across_a_crash(self):
        broker = Broker(self, "--partitions", "3").start()
        classic = ["consume", "count=100"]
        modern = [*classic, "protocol=consumer"]
        lines = output(JAVA, broker.address, "t", "produce", "count=400", *classic, *modern)
        broker.crash_and_restart()
        lines += output(JAVA, broker.address, "t", *modern, *classic)
        self.assertEqual(len(records(lines, "produced")), 400)
        self.assertEqual(records(lines, "consumed"), records(lines, "produced"))


class JavaTransactions(unittest.TestCase):
    client = JAVA

    def test_a_crash_among_transactions(self):
        broker = Broker(self, "--partitions", "3").start()
        steps = ["transact", "count=1000", "ends=" + ",".join(["abort", "commit"] * 10)]
        lines = output_across_a_crash(self.client, broker, *steps, "consume", "count=10000")
        self.assertEqual(len(records(lines, "committed")), 10000)
        self.assertEqual(records(lines, "consumed"), records(lines, "committed"))
        broker.crash_and_restart()
        self.assertEqual(kcat_read(broker.address, "t", "%p %o %k %s"), records(lines, "committed"))


class JavaAdmin(unittest.TestCase):
    def test_topics_records_and_groups(self):
        output(*ADMIN, Broker(self).start().address)


class FranzGo(Java):
    client = FRANZ_GO


class FranzGoTransactions(JavaTransactions):
    client = FRANZ_GO


class AfterKafka(unittest.TestCase):
    def test_a_group_goes_on_from_where_it_was_in_kafka(self):
        kafka = os.environ["KAFKA_BOOTSTRAP"]
        before = output(JAVA, kafka, "t", "produce", "count=300", "consume", "count=120")
        stop_kafka(os.environ["KAFKA_CLUSTER"])
        broker = Broker(self)
        for pattern in ("t-*", "__consumer_offsets-*"):
            for partition in Path(os.environ["KAFKA_LOG_DIR"]).glob(pattern):
                shutil.copytree(partition, broker.folder / partition.name)
        steps = ["produce", "first=300", "consume", "count=280"]
        lines = before + output(JAVA, broker.start().address, "t", *steps)
        self.assertEqual(len(records(lines, "produced")), 400)
        self.assertEqual(records(lines, "consumed"), records(lines, "produced"))
