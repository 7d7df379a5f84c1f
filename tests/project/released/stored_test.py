"""Today's programs open what an earlier release's programs stored. .ci/old-files runs this."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from backup_test import joined
from clients import CODECS, PATIENCE, kcat_read, output
from harness import PROGRAM, Broker, Connection, batch
from vectors import VectorTest, read_cases

# KWIRE names the earlier command, and KWIRE_BROKER today's broker.
OLD = Path(os.environ["KWIRE"]).parent
NEW = Path(PROGRAM).parent
PARTITIONS = 3
LAYOUT = "%p %o %T %k %s %h"
NO_MEMBER = (-1, "")


def command(programs, *arguments, stdin=b""):
    words = [programs / "kwire", *arguments]
    return subprocess.check_output(words, input=stdin, timeout=PATIENCE)


class StoredTest(unittest.TestCase):
    def setUp(self):
        flags = f"--partitions={PARTITIONS}", "--segment-bytes=4096"
        self.broker = Broker(self, *flags, program=OLD / "kwire-broker").start()
        self.write_lines("old")
        client = self.connect()
        self.producer = client.producer_id()
        self.binary = batch(bytes(range(256)), producer=(self.producer, 0, 0))
        self.assertEqual(client.create("binary"), 0)
        self.assertEqual(client.produce("binary", self.binary), (0, 0))
        for offset in (5, 7):
            self.assertEqual(client.commit("t", offset, "g", *NO_MEMBER), 0)

    def connect(self):
        return Connection(self, self.broker.port)

    def write_lines(self, word):
        for codec in CODECS:
            flags = ["-Pt", "t", "-K:", "-Hname=é", f"-z{codec}", "-Xbatch.num.messages=20"]
            lines = [f"key {n}:{word} {codec} {n}" for n in range(600)]
            output("kcat", "-b", self.broker.address, *flags, lines=lines)

    def read_lines(self):
        return kcat_read(self.broker.address, "t", LAYOUT)

    def upgrade(self, end):
        end()
        self.broker.program = PROGRAM
        self.broker.start()

    def assert_broker_goes_on(self, end):
        lines = self.read_lines()
        self.assertEqual(len(lines), 600 * len(CODECS))
        fetched = self.connect().fetch("binary", 0)
        id_file = self.broker.folder / "t-0/partition.metadata"
        topic_id = id_file.read_text()

        self.upgrade(end)
        client = self.connect()
        self.assertEqual(client.metadata("t"), (0, PARTITIONS))
        self.assertEqual(id_file.read_text(), topic_id)
        self.assertEqual(self.read_lines(), lines)
        self.assertEqual(client.committed("g", "t"), 7)
        self.assertGreater(client.producer_id(), self.producer)
        self.assertEqual(client.produce("binary", self.binary), (0, 0), "a duplicate is known")
        self.assertEqual(client.fetch("binary", 0), fetched)

        self.write_lines("new")
        self.assertEqual(client.commit("t", 9, "g", *NO_MEMBER), 0)
        self.broker.crash_and_restart()
        self.assertEqual(len(self.read_lines()), 2 * len(lines))
        self.assertEqual(self.connect().committed("g", "t"), 9)
        self.broker.stop()
        command(NEW, "verify", self.broker.folder)

    def test_the_directory_of_a_broker_that_stopped(self):
        self.assert_broker_goes_on(self.broker.stop)

    def test_the_directory_of_a_broker_that_was_killed(self):
        self.assert_broker_goes_on(self.broker.kill)

    def test_a_backup_goes_on(self):
        copy = self.broker.folder.with_name("copy")
        flags = "--broker", self.broker.address, "--topic=t", "--dir", copy
        output(OLD / "kwire-backup", *flags, "--segment-bytes=4096")
        command(NEW, "verify", copy)

        self.upgrade(self.broker.stop)
        self.write_lines("new")
        output(NEW / "kwire-backup", *flags)
        command(NEW, "verify", copy)
        for name in (f"t-{n}" for n in range(PARTITIONS)):
            self.assertEqual(joined(copy / name), joined(self.broker.folder / name))

    def test_the_lines_of_dump_keep_their_keys_and_values(self):
        self.broker.stop()
        old, new = (command(each, "dump", "--json", self.broker.folder) for each in (OLD, NEW))
        self.assertGreater(len(old.splitlines()), 600 * len(CODECS))
        for old_line, new_line in zip(old.splitlines(), new.splitlines(), strict=True):
            found = json.loads(new_line)
            self.assertEqual(found | json.loads(old_line), found)


class DecodedTest(VectorTest):
    def test_the_lines_of_decode_encode_to_the_same_frames(self):
        for release in ("newest", "legacy"):
            cases = read_cases(release)
            lines = b"\n".join(self.decode_cases(cases))
            frames = b"".join(case.frame(number) for number, case in enumerate(cases))
            self.assertTrue(command(NEW, "encode", stdin=lines) == frames)


if __name__ == "__main__":
    unittest.main()
