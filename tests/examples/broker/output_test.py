"""Each example program fails if what it prints is lost. kwire-broker is their cluster."""

import os
import subprocess
from pathlib import Path

from clients import PATIENCE
from harness import PROGRAM, Broker, BrokerTest, batch


class LostOutput(BrokerTest):
    def setUp(self):
        self.client = self.start()
        self.client.metadata("t")
        self.client.produce("t", batch(b"value"))
        self.topic = ["--broker", self.broker.address, "--topic", "t"]

    def assert_fails(self, name, *flags):
        """On a full disk, and with no standard output at all."""
        for prepare in (None, lambda: os.close(1)):
            with self.subTest(name, flags=flags), Path("/dev/full").open("w") as full:
                done = subprocess.run(
                    [Path(PROGRAM).with_name(name), *flags],
                    input="line\n",
                    stdout=full,
                    stderr=subprocess.PIPE,
                    preexec_fn=prepare,
                    text=True,
                    timeout=PATIENCE,
                )
                self.assertEqual(done.returncode, 1, done.stderr)
                self.assertIn("standard output", done.stderr)

    def test_programs_that_end(self):
        self.assert_fails("kwire-tour")
        self.assert_fails("kwire-custom-codec")
        self.assert_fails("kwire-produce-and-fetch", self.broker.address, "t")
        self.assert_fails("kwire-backup", *self.topic, "--dir", self.broker.log.with_name("copy"))
        self.assert_fails("kwire-client", "produce", *self.topic, "--print-offsets")

    def test_help(self):
        for name in ("kwire-backup", "kwire-broker", "kwire-client", "kwire-proxy"):
            self.assert_fails(name, "--help")

    def test_servers_that_cannot_say_where_they_listen(self):
        self.assert_fails("kwire-broker", "--dir", Broker(self).folder, "--port", "0")
        self.assert_fails("kwire-proxy", "--broker", self.broker.address)

    def test_a_consumer_commits_nothing_that_it_could_not_print(self):
        group = ["--group=g", "--group-instance-id=one", "--auto-commit-interval-ms=1"]
        for count in ("--count=1", "--count=2"):
            self.assert_fails(
                "kwire-client", "consume", *self.topic, *group, "--from-beginning", count
            )
            self.assertIn(self.client.committed("g", "t"), (-1, 0))
