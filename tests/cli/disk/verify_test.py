"""`kwire verify` passes what brokers wrote, and names the file and byte of each damage."""

import fcntl
import os
import struct
import unittest

from disk import (
    DIRECTORIES,
    RELEASES,
    DiskTest,
    contents,
    flip,
    last_log,
    overwrite,
    segment,
    shorten,
)
from stored_batches import plain


class Sound(DiskTest):
    def test_stopped_and_live_directories_pass_and_stay_unchanged(self):
        for release in RELEASES:
            for state in ("stopped", "live"):
                folder = DIRECTORIES / release / state
                before = contents(folder)
                self.assertEqual(self.verify(folder), [])
                self.assertEqual(self.verify(*folder.glob("*-0")), [])
                self.assertEqual(self.verify(*before), [])
                self.assertTrue(contents(folder) == before)

    def test_a_missing_index_is_a_note(self):
        partition = self.copy() / "codecs-0"
        (partition / segment(50, "index")).unlink()
        self.assertEqual(self.verify(partition), [("note", segment(50, "index"), None)])

    def test_a_missing_index_of_aborts_is_a_note(self):
        aborts = last_log(self.copy() / "transactions-0").with_suffix(".txnindex")
        aborts.unlink()
        self.assertEqual(self.verify(aborts.parent), [("note", aborts.name, None)])
        self.verify("--strict", aborts.parent, status=1)

    def test_a_running_broker_may_remove_a_file_that_was_listed(self):
        folder = self.copy("live")
        snapshot = folder / "codecs-0" / segment(50, "snapshot")
        snapshot.unlink()
        snapshot.symlink_to("gone")
        self.verify(folder, status=1)
        with (folder / ".lock").open("wb") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            self.assertEqual(self.verify(folder), [("note", snapshot.name, None)])
            self.dump(folder / "codecs-0")
            self.assertIn("the broker has removed it", self.errors)

    def test_an_index_may_end_with_an_entry_at_its_base_offset(self):
        partition = self.copy() / "codecs-0"
        (partition / segment(100, "index")).write_bytes(bytes(8))
        self.assertEqual(self.verify(partition), [])

    def test_a_live_copy_may_have_its_log_from_an_earlier_moment(self):
        for spare in (0, 5, 70):
            folder = self.copy("live")
            log = last_log(folder / "transactions-0")
            os.truncate(log, self.positions(log)[3] + spare)
            self.assertEqual({kind for kind, *_ in self.verify(folder)}, {"note"})
            self.verify("--strict", folder, status=1)

    def test_a_live_copy_may_have_its_indexes_from_an_earlier_moment(self):
        partition = self.copy("live") / "transactions-0"
        shorten(last_log(partition).with_suffix(".txnindex"), 34)
        self.assertEqual([kind for kind, *_ in self.verify(partition)], ["note"])


class Damaged(DiskTest):
    def assert_fault(self, path, byte, checked):
        self.assertEqual(self.verify(checked, status=1)[0], ("fault", path.name, byte))

    def test_a_flipped_bit_in_any_batch_even_of_a_live_copy(self):
        for state in ("stopped", "live"):
            partition = self.copy(state) / "codecs-0"
            log = last_log(partition)
            for position in self.positions(log):
                flip(log, position + 65)
                self.assert_fault(log, position + 17, partition)
                flip(log, position + 65)

    def test_a_damaged_length_is_not_taken_for_an_unfinished_append(self):
        log = last_log(self.copy("live") / "codecs-0")
        position = self.positions(log)[2]
        flip(log, position + 9)
        self.assert_fault(log, position, log)

    def test_a_torn_tail_of_a_closed_segment(self):
        for state, base in (("stopped", 150), ("live", 100)):
            log = self.copy(state) / "codecs-0" / segment(base)
            position = self.positions(log)[-1]
            shorten(log, 1)
            self.assert_fault(log, position, log.parent)

    def test_a_directory_inside_a_partition_does_not_hide_it(self):
        folder = self.copy()
        (folder / "codecs-0" / "backup-1").mkdir()
        flip(folder / "codecs-0" / segment(50), 65)
        self.assert_fault(folder / "codecs-0" / segment(50), 17, folder)

    def test_a_log_directory_named_like_a_partition_is_not_passed_over(self):
        self.copy().rename(self.folder / "kafka-1")
        (self.folder / "kafka-2").mkdir()
        self.verify(self.folder, status=1)
        self.assertIn("kafka-1: not read", self.errors)

    def test_offsets_that_go_back(self):
        log = self.copy() / "codecs-0" / segment(0)
        position = self.positions(log)[3]
        overwrite(log, position, struct.pack(">q", 2))
        self.assert_fault(log, position, log)
        self.assert_fault(
            log.rename(self.folder / "renamed.log"), position, self.folder / "renamed.log"
        )

    def test_segments_that_overlap(self):
        partition = self.copy() / "codecs-0"
        (partition / segment(45)).touch()
        self.assert_fault(partition / segment(45), 0, partition)

    def test_index_entries_that_are_not_true(self):
        folder = self.copy()
        aborts = last_log(folder / "transactions-0").with_suffix(".txnindex")
        for index, flipped, byte in (
            (folder / "codecs-0" / segment(50, "index"), 15, 8),
            (folder / "codecs-0" / segment(50, "timeindex"), 19, 12),
            (aborts, 43, 34),
        ):
            flip(index, flipped)
            self.assert_fault(index, byte, folder)
            self.assert_fault(index, byte, index)
            flip(index, flipped)

    def test_snapshots(self):
        folder = self.copy()
        producers = folder / "codecs-0" / segment(50, "snapshot")
        flip(producers, 20)
        self.assert_fault(producers, 2, folder / "codecs-0")
        kraft = max(folder.glob("__cluster_metadata-0/*.checkpoint"))
        footer = self.positions(kraft)[-1]
        kraft.chmod(0o600)
        os.truncate(kraft, footer)
        self.assert_fault(kraft, footer, kraft)

    def test_text_files(self):
        for name, text, byte in (
            ("codecs-0/leader-epoch-checkpoint", "0\n2\n3 0\n2 9\n", 8),
            ("codecs-0/partition.metadata", "version: 0\ntopic_id: 7", 11),
            ("recovery-point-offset-checkpoint", "0\n1\ncodecs 0\n", 4),
            ("replication-offset-checkpoint", "0\r\n1\r\ncodecs 0 201\r\n", 6),
            ("meta.properties", "version=2", 0),
            ("__cluster_metadata-0/quorum-state", '{"leaderId":', 12),
        ):
            folder = self.copy()
            (folder / name).write_bytes(text.encode())
            self.assert_fault(folder / name, byte, folder)

    def test_a_lost_segment_shows_in_the_checkpoints(self):
        folder = self.copy()
        for path in folder.glob(f"codecs-0/{segment(150, '*')}"):
            path.unlink()
        faults = {name for kind, name, _ in self.verify(folder, status=1) if kind == "fault"}
        self.assertIn("recovery-point-offset-checkpoint", faults)


class Jobs(DiskTest):
    def test_any_number_of_jobs_prints_what_one_does(self) -> None:
        folder = self.copy()
        for log in sorted(folder.glob("*/*.log"))[::2]:
            if log.stat().st_size > 65:
                flip(log, 65)
        # These have more files than the jobs may be ahead by, and the first takes the longest.
        many = self.folder / "many-0"
        many.mkdir()
        (many / segment(0)).write_bytes(b"".join(map(plain, range(3000))))
        for base in range(2999, 7200):
            (many / segment(base, "log" if base % 100 == 99 else "index")).touch()

        alone = self.kwire("verify", "--jobs=1", many, folder, status=1)
        self.assertIn(b"it starts at 2999, but the log before it ends at 2999", alone)
        self.assertGreater(alone.count(b"fault: "), 5)
        for jobs in ([], ["--jobs=7"]):
            self.assertTrue(self.kwire("verify", *jobs, many, folder, status=1) == alone)
        self.kwire("verify", "--jobs=0", folder, status=2)


if __name__ == "__main__":
    unittest.main()
