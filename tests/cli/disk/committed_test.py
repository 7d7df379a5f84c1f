"""`dump --committed` gives what Java's consumer gets, and `--format` prints it as kcat does."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from command import KWIRE, ROOT, CommandTest

KAFKA = ROOT / "tools" / "kafka"
JAVA_FORMAT = r"%p %o %T %K %k %S %s\n"
KCAT_FORMAT = r"%t|%p|%o|%T|%K|%k|%S|%R|%s|%h|%%\t\x41\r\n"


class Committed(CommandTest):
    def committed(self, text: str, *partitions: Path) -> bytes:
        return self.kwire("dump", "--committed", "--format", text, *partitions)

    def compare(self, release: str) -> None:
        cluster = self.folder / "cluster"
        start = [KAFKA / "broker", "start", cluster, f"--release={release}"]
        subprocess.run(start, check=True, stdout=subprocess.DEVNULL)
        stop = [KAFKA / "broker", "stop", cluster, "--kill"]
        self.addCleanup(subprocess.run, stop, check=True)
        variables = json.loads((cluster / "plan.json").read_text())["variables"]
        java = [KAFKA / "java", "newest", Path(__file__).with_name("Committed.java")]
        consumed = subprocess.check_output(java, env=os.environ | variables, timeout=600)
        self.assertGreater(consumed.count(b" 17000"), 100)

        partitions = sorted(Path(variables["KAFKA_LOG_DIR"]).glob("orders-?"))
        self.assertEqual(self.committed(JAVA_FORMAT, *partitions), consumed)
        kcat = ["kcat", "-b", variables["KAFKA_BOOTSTRAP"], "-t", "orders", "-p", "2", "-q"]
        printed = subprocess.check_output([*kcat, "-C", "-e", "-f", KCAT_FORMAT], timeout=120)
        self.assertEqual(self.committed(KCAT_FORMAT, partitions[2]), printed)
        self.follow_one_more_record(kcat, partitions[2])

        consumed_later = self.committed(JAVA_FORMAT, *partitions)
        self.assertEqual(consumed_later[: len(consumed)], consumed)
        subprocess.run(stop, check=True)
        self.assertEqual(self.committed(JAVA_FORMAT, *partitions), consumed_later)

    def follow_one_more_record(self, kcat: list[str], partition: Path) -> None:
        command = [KWIRE, "dump", "--committed", "--follow", "--last=1", r"--format=%S\n"]
        with subprocess.Popen([*command, partition], stdout=subprocess.PIPE) as follower:
            try:
                follower.stdout.readline()
                subprocess.run([*kcat, "-P"], input=b"x" * 99, check=True, timeout=120)
                self.assertEqual(follower.stdout.readline(), b"99\n")
            finally:
                follower.kill()

    def test_newest(self) -> None:
        self.compare("newest")

    def test_legacy(self) -> None:
        self.compare("legacy")


if __name__ == "__main__":
    unittest.main()
