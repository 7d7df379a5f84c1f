"""From 100 MiB to 1 GiB, the commands take flat memory. Times are only printed."""

import os
import struct
import subprocess
import unittest

from batches import batch
from command import KWIRE
from disk import DiskTest, commit, segment

RECORDS_PER_BATCH = 100


def write_log(path, size):
    """The CRC leaves out the offset, so one batch serves throughout."""
    pairs = [(b"key-%06d" % n, b"%03d-value." % n * 10) for n in range(RECORDS_PER_BATCH)]
    rest = batch(0, pairs)[8:]
    with path.open("wb") as log:
        for number in range(size // (len(rest) + 8)):
            log.write(struct.pack(">q", number * RECORDS_PER_BATCH) + rest)


def write_offsets(path, size):
    """1,000 groups commit ten partitions each, again and again."""
    commits = (
        [commit(b"group-of-consumers-%04d" % group, 7, b"orders", index) for index in range(10)]
        for group in range(1000)
    )
    rests = [batch(0, pairs)[8:] for pairs in commits]
    with path.open("wb") as log:
        for number in range(size // (len(rests[0]) + 8)):
            log.write(struct.pack(">q", number * 10) + rests[number * 7 % len(rests)])


class Scale(DiskTest):
    def cost(self, *arguments):
        """CPU seconds, and the most KiB in memory."""
        with subprocess.Popen([KWIRE, *arguments], stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss

    def costs(self, size):
        partition = self.folder / f"size-{size}"
        partition.mkdir()
        write_log(partition / segment(0), size)
        commands = ("repair --apply", "verify", "dump", "dump --json", "dump --last=10")
        commands += ("dump --committed --format=%s",)
        costs = {command: self.cost(*command.split(), partition) for command in commands}
        files = f"--files={partition / segment(0)}"
        return costs | {"dump-log": self.cost("dump-log", "--print-data-log", files)}

    def test_ten_times_the_input(self):
        small, large = self.costs(100 << 20), self.costs(1 << 30)
        for command, (seconds, memory) in large.items():
            print(f"{command}: {small[command]} then {seconds, memory}")
            self.assertLess(memory, small[command][1] + (16 << 10))

    def offset_costs(self, size):
        partition = self.folder / f"offsets-{size}" / "__consumer_offsets-0"
        partition.mkdir(parents=True)
        write_offsets(partition / segment(0), size)
        return {command: self.cost(command, partition) for command in ("groups", "dump")}

    def test_groups_on_ten_times_the_offsets(self):
        small, large = self.offset_costs(100 << 20), self.offset_costs(1 << 30)
        print(f"offsets: {small} then {large}")
        self.assertLess(large["groups"][1], small["groups"][1] + (16 << 10))


if __name__ == "__main__":
    unittest.main()
