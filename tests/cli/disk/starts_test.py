"""A real 4.4 broker does what the table of edits says, and so what `kwire verify` says."""

import json
import subprocess
import unittest

from command import ROOT
from edits import ALL, EDITS, LESS, STOPS, EditTest, harmless

KAFKA = ROOT / "tools" / "kafka"
HERE = ROOT / "tests/cli/disk"
TOPICS = ("codecs", "compacted", "transactions", "trimmed", "stamped", "preallocated", "empty")
WRITING = (
    "log.cleaner.backoff.ms=100",
    "log.index.size.max.bytes=4096",
    "metadata.log.max.record.bytes.between.snapshots=4096",
)
READING = (
    "log.cleaner.min.compaction.lag.ms=9000000000000",  # Each start finds the same records.
    "controlled.shutdown.enable=false",
    "initial.broker.registration.timeout.ms=30000",
)


class Starts(EditTest):
    def write_directory(self):
        """The quorum remembers its ports, so every start uses the settings of this one."""
        cluster = self.folder / "cluster"
        start = [KAFKA / "broker", "start", cluster, *(f"--set={line}" for line in WRITING)]
        exports = subprocess.check_output(start, text=True)
        try:
            workload = HERE.parents[1] / "support/broker_directories/Workload.java"
            work = f"{exports}\n'{KAFKA}/java' newest '{workload}' newest"
            subprocess.run(["sh", "-c", work], check=True)
        finally:
            subprocess.run([KAFKA / "broker", "stop", cluster], check=True)
        return cluster

    def setUp(self):
        super().setUp()
        cluster = self.write_directory()
        self.original = cluster / "data-1"
        settings = self.folder / "reading.properties"
        settings.write_text((cluster / "node-1.properties").read_text() + "\n".join(READING))
        address = json.loads((cluster / "plan.json").read_text())["variables"]["KAFKA_BOOTSTRAP"]
        self.command = [KAFKA / "java", "newest", HERE / "Starts.java", settings, address, *TOPICS]
        self.java = None
        self.addCleanup(self.end_java)

    def end_java(self):
        if self.java:
            self.java.kill()
            self.java.communicate()
        self.java = None

    def serve(self, disks):
        """The offsets of each topic, or None if the broker does not start."""
        pipe = subprocess.PIPE
        self.java = self.java or subprocess.Popen(self.command, stdin=pipe, stdout=pipe, text=True)
        print(",".join(map(str, disks)), file=self.java.stdin, flush=True)
        served, goes_on = json.loads(self.java.stdout.readline())
        if not goes_on:
            self.end_java()
        return served

    def outcome(self, disks, whole, edit):
        served = self.serve(disks)
        if served is None:
            # A start that fails may leave something behind, so the next must be seen to work.
            if self.java and self.serve(self.edited(self.original, harmless("none"))) != whole:
                self.fail("the unedited directory is not served after this start")
            return STOPS
        owed = whole | {"codecs": whole["codecs"][edit.deleted_records :]}
        is_all = all(set(owed[t]) <= set(served[t]) and -1 not in served[t] for t in TOPICS)
        return ALL if is_all else LESS

    def test_each_edit(self):
        whole = self.serve(self.edited(self.original, harmless("none")))
        self.assertEqual(whole["codecs"], list(range(200)))
        self.assertEqual(whole["trimmed"], list(range(3, 10)))
        for edit in EDITS:
            with self.subTest(edit.name):
                disks = self.edited(self.original, edit)
                self.assert_verdict(disks, edit)
                outcome = self.outcome(disks, whole, edit)
                print(f"{edit.name}: {outcome}", flush=True)
                self.assertEqual(outcome, edit.verdict)
                if edit.is_mended:
                    disks = self.edited(self.original, edit)
                    self.kwire("repair", "--apply", *disks)
                    self.assertEqual(self.outcome(disks, whole, edit), ALL)


if __name__ == "__main__":
    unittest.main()
