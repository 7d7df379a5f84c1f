"""Starts kwire-test-cluster, and gives it commands."""

import os
import subprocess

from clients import PATIENCE, wait_until

PROGRAM = os.environ["KWIRE_TEST_CLUSTER"]


class Cluster:
    def __init__(self, test, *flags, stdin=subprocess.PIPE):
        self.process = test.enterContext(
            subprocess.Popen([PROGRAM, *flags], stdin=stdin, stdout=subprocess.PIPE, text=True)
        )
        test.addCleanup(self.stop)
        self.servers = self.process.stdout.readline().strip()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0

    def address(self, broker):
        return self.servers.split(",")[int(broker) - 1]

    def reply(self, line):
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().rstrip("\n")

    def do(self, line):
        """What follows the `ok`."""
        status, _, answer = (reply := self.reply(line)).partition(" ")
        assert status == "ok", reply
        return answer

    def wait_for_faults_to_hit(self):
        wait_until(lambda: self.do("pending") == "0")
