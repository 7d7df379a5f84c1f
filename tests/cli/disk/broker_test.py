"""A real broker serves a directory that `kwire repair` has mended, and then keeps it out."""

import subprocess
import unittest

from command import ROOT
from disk import DiskTest, last_log, segment, shorten

KAFKA = ROOT / "tools" / "kafka"


class Broker(DiskTest):
    def start_broker(self, data):
        cluster = self.folder / "cluster"
        command = [KAFKA / "broker", "start", cluster, "--release", "legacy", "--data", data]
        self.addCleanup(subprocess.run, [KAFKA / "broker", "stop", cluster, "--kill"], check=True)
        exports = subprocess.check_output(command, text=True)
        return subprocess.check_output(["sh", "-c", exports + "echo $KAFKA_BOOTSTRAP"], text=True)

    def test_a_broker_serves_a_repaired_directory_and_locks_it(self):
        folder = self.copy(release="legacy")
        partition = folder / "codecs-0"
        (partition / segment(50, "index")).unlink()
        shorten(last_log(partition), 7)
        self.kwire("repair", "--apply", folder)

        address = self.start_broker(folder).strip()
        served = subprocess.check_output(
            [
                *(KAFKA / "java", "legacy", "org.apache.kafka.tools.consumer.ConsoleConsumer"),
                *("--bootstrap-server", address, "--topic", "codecs", "--partition", "0"),
                *("--offset", "72", "--max-messages", "123", "--timeout-ms", "60000"),
                *("--property", "print.offset=true", "--property", "print.value=false"),
            ],
            text=True,
        )
        self.assertEqual(served.split(), [f"Offset:{offset}" for offset in range(72, 195)])
        self.assertEqual(self.dump(partition, only="record")[-1]["offset"], 194)
        self.verify(partition)
        self.kwire("repair", "--apply", folder, status=1)
        self.assertIn("a broker has locked", self.errors)


if __name__ == "__main__":
    unittest.main()
