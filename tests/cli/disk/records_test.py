"""`kwire dump` with --committed, --format, --last and --follow."""

import fcntl
import os
import select
import subprocess
import unittest
from pathlib import Path

from command import KWIRE
from disk import RELEASES, DiskTest, flip, segment
from stored_batches import TIME, batch, in_transaction, marker, plain

# Producer 1 aborts and then commits, 2 commits, and 3 stays open.
TRANSACTIONS = [
    in_transaction(0, 1) + in_transaction(1, 2) + plain(2, 2),
    marker(4, 1, False) + in_transaction(5, 1) + marker(6, 2, True) + marker(7, 1, True),
    plain(8) + in_transaction(9, 3) + plain(10),
]


class RecordsTest(DiskTest):
    def setUp(self) -> None:
        super().setUp()
        self.partition = self.folder / "orders-3"
        self.partition.mkdir()

    def append(self, base_offset: int, data: bytes) -> Path:
        path = self.partition / segment(base_offset)
        with path.open("ab") as log:
            log.write(data)
        return path

    def checkpoint(self, name: str, offset: int) -> None:
        new = self.file("new", b"0\n1\norders 3 %d\n" % offset)
        new.rename(self.folder / f"{name}-offset-checkpoint")

    def offsets(self, *arguments: object, **options: object) -> list[int]:
        return list(map(int, self.kwire("dump", "--format", "%o ", *arguments, **options).split()))


class Committed(RecordsTest):
    def setUp(self) -> None:
        super().setUp()
        self.logs = list(map(self.append, (0, 4, 8), TRANSACTIONS))
        self.checkpoint("replication", 11)

    def test_aborts_markers_and_what_follows_an_open_transaction_are_left_out(self) -> None:
        self.assertEqual(self.offsets("--committed", self.partition), [1, 2, 3, 5, 8])
        self.assertIn("9 to 10 are left out, since a transaction is open", self.errors)
        kinds = {line["type"] for line in self.dump("--committed", self.folder)}
        self.assertEqual(kinds, {"file", "batch", "record"})

    def test_a_marker_counts_only_below_the_high_watermark(self) -> None:
        for mark, expected in ((0, []), (6, []), (7, [1, 2, 3]), (8, [1, 2, 3, 5])):
            self.checkpoint("replication", mark)
            self.assertEqual(self.offsets("--committed", self.partition), expected)
        self.assertIn("past the high watermark", self.errors)
        (self.folder / "replication-offset-checkpoint").unlink()
        self.assertEqual(self.offsets("--committed", self.partition), [1, 2, 3, 5, 8])
        self.assertIn("high watermark is not on record", self.errors)

    def test_the_start_offset_may_be_inside_a_batch_or_an_open_transaction(self) -> None:
        for start, expected in ((3, [3, 5, 8]), (10, [])):
            self.checkpoint("log-start", start)
            self.assertEqual(self.offsets("--committed", self.partition), expected)

    def test_a_segment_is_judged_by_the_markers_of_the_next(self) -> None:
        self.assertEqual(self.offsets("--committed", self.logs[0]), [1, 2, 3])
        self.assertEqual(self.offsets("--committed", "--last", "3", self.partition), [3, 5, 8])

    def test_a_damaged_marker_commits_nothing(self) -> None:
        flip(self.logs[1], len(marker(4, 1, False)) - 9)
        self.assertEqual(self.offsets("--committed", self.partition, status=1), [])
        self.assertIn(self.logs[1].name, self.errors)

    def test_a_pipe_is_refused(self) -> None:
        self.kwire("dump", "--committed", "-", status=2)

    def test_what_brokers_wrote(self) -> None:
        committed = [start + n for start in (0, 32, 64) for n in range(15)]
        for release in RELEASES:
            for state in ("stopped", "live"):
                folder = self.copy(state, release)
                self.assertEqual(self.offsets("--committed", folder / "transactions-0"), committed)
                self.assertEqual(self.offsets("--committed", folder / "trimmed-0"), [*range(3, 10)])


class Lost(RecordsTest):
    def without(self, name: str, base_offset: int) -> Path:
        partition = self.copy() / name
        for path in partition.glob(segment(base_offset, "*")):
            path.unlink()
        return partition

    def test_a_gap_that_held_an_abort_marker(self) -> None:
        log = self.copy() / "transactions-0" / segment(15)
        starts = {line["baseOffset"]: line["position"] for line in self.dump(log, only="batch")}
        data = log.read_bytes()
        for index in log.parent.glob(segment(15, "*index")):
            index.unlink()
        log.write_bytes(data[: starts[31]])
        log.with_name(segment(32)).write_bytes(data[starts[32] :])
        for arguments in ([log.parent], [log], [log.parent, "--to-offset=20"]):
            self.offsets("--committed", *arguments, status=1)
            self.assertRegex(self.errors, "offsets 31 to 31, so the answer is incomplete")

    def test_the_last_segment(self) -> None:
        partition = self.without("codecs-0", 150)
        self.assertEqual(self.offsets("--committed", "--last=1", partition, status=1), [149])
        self.assertRegex(self.errors, "ends at offset 150, .* was 200, so the answer is incomplete")
        self.assertEqual(self.offsets("--committed", "--to-offset=1", partition), [0, 1])

    def test_an_earlier_segment_counts_if_it_would_be_read(self) -> None:
        for base in (0, 50):
            partition = self.without("codecs-0", base)
            for flags in ([], ["--last=160"]):
                self.assertEqual(len(self.offsets("--committed", *flags, partition, status=1)), 150)
                self.assertIn(f"offsets {base} to {base + 49}, so the answer is", self.errors)
            self.assertEqual(self.offsets("--committed", "--last=1", partition), [199])

    def test_without_the_metadata_a_gap_may_be_compaction(self) -> None:
        self.append(0, plain(0))
        self.append(5, plain(5))
        self.assertEqual(self.offsets("--committed", self.partition), [0, 5])
        self.assertIn("offsets 1 to 4; unless a broker removed them", self.errors)

    def test_compaction_and_deleted_records_are_no_loss(self) -> None:
        for release in RELEASES:
            for state in ("stopped", "live"):
                folder = self.copy(state, release)
                (folder / "cleaner-offset-checkpoint").unlink()
                self.offsets("--committed", folder / "compacted-0", folder / "trimmed-0")
                self.assertEqual(self.errors, "")

    def test_a_running_broker_may_have_removed_either_end(self) -> None:
        for base in (0, 150):
            partition = self.without("codecs-0", base)
            with (partition.parent / ".lock").open("w") as lock:
                fcntl.lockf(lock, fcntl.LOCK_EX)
                self.assertEqual(len(self.offsets("--committed", partition)), 150)
            self.assertEqual(self.errors, "")

    def test_a_tiered_partition_starts_before_its_first_segment(self) -> None:
        partition = self.without("codecs-0", 0)
        log = partition.parent / "__cluster_metadata-0" / segment(0)
        end = self.dump(log, only="batch")[-1]["lastOffset"] + 1
        texts = (b"codecs", b"remote.storage.enable", b"true")
        config = bytes([1, 4, 0, 2]) + b"".join(bytes([len(text) + 1]) + text for text in texts)
        log.write_bytes(log.read_bytes() + batch(end, [(None, config + b"\0")], epoch=1))
        self.assertEqual(self.offsets("--committed", partition), [*range(50, 200)])
        self.assertEqual(self.errors, "")


class Format(RecordsTest):
    def test_each_token_and_every_byte(self) -> None:
        every = bytes(range(256))
        self.append(7, batch(7, [(every, None, b"a", b"\0\xff", b"b", None), (None, every)]))
        self.append(7, marker(9, 1, True))
        text = r"%t %p %o %T %K%k %S%R%s [%h] 100%%\t\x00\0101\\\n"
        self.assertEqual(
            self.kwire("dump", "--format", text, self.folder),
            b"orders 3 7 %d 256%s -1\xff\xff\xff\xff [a=\0\xff,b=NULL] 100%%\t\0A\\\n"
            % (TIME, every)
            + b"orders 3 8 %d -1 256\0\0\1\0%s [] 100%%\t\0A\\\n" % (TIME, every),
        )

    def test_wrong_usage(self) -> None:
        for arguments in (["%z"], ["%"], [r"\xg"], ["%s", "--json"], ["%s", "--last=-1"]):
            self.kwire("dump", self.partition, "--format", *arguments, status=2)


class Last(RecordsTest):
    def test_records_are_counted_and_not_offsets(self) -> None:
        present = [*range(40), *range(500, 530), 900]
        parts = {0: plain(0, 25) + plain(25, 15), 500: plain(500, 30) + marker(530, 1, True)}
        parts |= {900: plain(900), 901: b""}
        for base_offset, data in parts.items():
            self.append(base_offset, data)
        piped = {"stdin": b"".join(parts.values())}
        for count in (0, 1, 2, 31, 32, 71, 10**18):
            expected = present[-count:] if count else []
            self.assertEqual(self.offsets(f"--last={count}", self.partition), expected)
            self.assertEqual(self.offsets(f"--last={count}", "-", **piped), expected)
        filters = ("--last=3", "--key=k1", "--to-offset=503")
        self.assertEqual(self.offsets(*filters, self.partition), [34, 37, 502])
        self.assertEqual(self.offsets(*filters, "-", **piped), [34, 37, 502])

    def test_earlier_records_are_not_read(self) -> None:
        flip(self.append(0, plain(0, 50)), 8)
        self.append(50, plain(50, 50))
        self.assertEqual(self.offsets("--last=2", self.partition), [98, 99])


class Remote(RecordsTest):
    def test_files_under_their_names_in_tiered_storage(self) -> None:
        local = self.copy() / "transactions-0"
        remote = self.folder / "my-orders-2-a3dpcmUtdGVzdC1rYWZrYQ"
        remote.mkdir()
        segment_id = "oAtiIQ95REujbuzN-_lkLQ"
        for path in (*local.glob("0*"), local / "leader-epoch-checkpoint"):
            name = f"0-{segment_id}.leader_epoch_checkpoint"
            if path.suffix:
                name = f"{int(path.stem)}-{segment_id}{path.suffix}"
            (remote / name).write_bytes(path.read_bytes())
            heading, *lines = self.dump(remote / name)
            self.assertEqual(lines, self.dump(path)[1:])
            named = [heading[key] for key in ("topic", "partition", "segmentId")]
            self.assertEqual(named, ["my-orders", 2, segment_id])
        self.assertEqual(self.dump(remote, only="record"), self.dump(local, only="record"))
        self.kwire("dump", "--committed", remote, status=2)


class Follow(RecordsTest):
    def follow(self, *arguments: str) -> None:
        command = [KWIRE, "dump", "--follow", "--format", r"%s\n", *arguments, self.partition]
        self.process = self.enterContext(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0)
        )
        self.addCleanup(self.process.kill)

    def expect(self, *endings: str) -> None:
        for ending in endings:
            self.assertTrue(select.select([self.process.stdout], [], [], 120)[0], ending)
            self.assertRegex(self.process.stdout.readline().decode(), f"(^|: ){ending}")

    def test_torn_tails_rolls_and_retention(self) -> None:
        first = self.append(0, plain(0) + plain(1)[:-5])
        self.follow()
        self.expect("0@0")
        self.append(0, plain(1)[-5:])
        self.expect("1@0")
        self.append(2, plain(2))
        self.expect("2@0")
        first.unlink()
        self.append(2, plain(3))
        self.expect("3@0")
        # As a follower does that has fallen behind its leader's start.
        self.append(9, b"")
        (self.partition / segment(2)).unlink()
        self.expect("offsets 4 to 8 were deleted")
        self.append(9, plain(9))
        self.expect("9@0")
        self.partition.rename(self.folder / "gone")
        self.expect("the partition has been deleted")
        self.assertEqual(self.process.wait(120), 0)

    def test_truncation_even_if_the_log_has_grown_back(self) -> None:
        log = self.append(0, plain(0) + plain(1) + plain(2) + plain(3))
        self.follow()
        self.expect("0@0", "1@0", "2@0", "3@0")
        os.truncate(log, 3 * len(plain(0)))
        self.expect("offsets 3 to 3 were truncated")
        self.file("new", plain(0) + plain(1, epoch=1) + plain(2, 2, epoch=1)).rename(log)
        self.expect("offsets 1 to 2 were truncated", "1@1", "2@1", "3@1")

    def test_committed_records_come_when_their_marker_is_replicated(self) -> None:
        self.append(0, plain(0) + in_transaction(1, 1) + in_transaction(2, 2) + plain(3))
        self.checkpoint("replication", 4)
        self.follow("--committed", "--to-offset=3")
        self.expect("0@0")
        self.append(0, marker(4, 1, False) + marker(5, 2, True))
        self.checkpoint("replication", 6)
        self.expect("v", "3@0")
        self.assertEqual(self.process.wait(120), 0)

    def test_it_ends_when_nobody_reads(self) -> None:
        self.append(0, plain(0, 5))
        self.follow("--last=1")
        self.expect("4@0")
        self.process.stdout.close()
        self.assertEqual(self.process.wait(120), 0)


if __name__ == "__main__":
    unittest.main()
