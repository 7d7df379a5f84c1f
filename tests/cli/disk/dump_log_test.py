"""`kwire dump-log` prints what Kafka's tool printed for the saved directories."""

import contextlib
import re
import struct
import unittest

from disk import DIRECTORIES, DiskTest, flip, segment
from stored_batches import batch, plain

FLAGS = {
    "files": "--print-data-log",
    "offsets": "--offsets-decoder",
    "transactions": "--transaction-log-decoder",
    "metadata": "--cluster-metadata-decoder",
    "shares": "--share-group-state-decoder",
}


class DumpLog(DiskTest):
    def test_the_saved_reports(self) -> None:
        for name, flag in FLAGS.items():
            with self.subTest(name), contextlib.chdir(DIRECTORIES / "newest"):
                report = (DIRECTORIES / "newest" / f"{name}.txt").read_bytes()
                files = b",".join(re.findall(rb"(?m)^Dumping (.*)", report))
                self.assertEqual(self.kwire("dump-log", flag, "--files", files), report)

    def test_a_bad_crc_a_gap_and_a_torn_tail_are_no_failure(self) -> None:
        log = self.file(segment(0), plain(0) + plain(4) + b"torn")
        flip(log, len(plain(0)) - 2)
        text = self.kwire("dump-log", "--print-data-log", "--files", log).decode()
        self.assertRegex(text, r"isvalid: false\n.* payload: 0@1\n.*isvalid: true\n")
        self.assertTrue(text.endswith(f"Found 4 invalid bytes at the end of {log.name}\n"))
        self.assertEqual(self.errors, f"Non-consecutive offsets in {log}\n  0 is followed by 4\n")

    def test_failures_have_status_1_and_name_their_cause(self) -> None:
        log = self.file(segment(0), plain(0) + bytes(100))
        self.kwire("dump-log", "--files", log, status=1)
        self.assertIn(f"at byte {len(plain(0))}", self.errors)
        self.kwire("dump-log", "--files", log, "--value-decoder-class", "Mine", status=1)
        self.assertIn("Mine: no such decoder", self.errors)
        self.kwire("dump-log", status=1)
        self.assertIn("--files", self.errors)

    def test_several_jobs_print_what_one_does(self) -> None:
        """Jobs start every 4 MiB. The first of those bytes is in a value that is itself a log."""
        large = batch(0, [(b"k", b"v" * 100_000)])[8:]
        run = b"".join(struct.pack(">q", offset) + large for offset in range(41))
        nested = batch(41, [(b"k", plain(7) * 2000)])
        self.assertIn(4 << 20, range(len(run) + 100, len(run + nested) - 1000))
        bad_crc = plain(42)[:-2] + b"??"
        sound = run + nested + run + bad_crc + run
        unknown_codec = batch(43, [(b"k", b"v")], attributes=7)
        for tail, status in ((b"torn", 0), (bytes(100), 1), (unknown_codec + run, 1)):
            log = self.file(segment(0), sound + tail)
            alone = self.kwire("dump-log", "--jobs=1", "--files", log, status=status), self.errors
            self.assertEqual(alone[0].count(b"isvalid: "), 3 * 41 + 2)
            several = self.kwire("dump-log", "--jobs=3", "--files", log, status=status), self.errors
            self.assertEqual(several, alone)

    def test_a_missing_index_is_not_created(self) -> None:
        index = self.file(segment(0), plain(0)).with_suffix(".index")
        self.kwire("dump-log", "--files", index, status=1)
        self.assertFalse(index.exists())


if __name__ == "__main__":
    unittest.main()
