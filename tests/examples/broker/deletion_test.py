"""Topics that grow and go, and records that are deleted, with a crash at each step."""

import base64
import resource
import shutil

from clients import wait_until
from harness import BrokerTest, batch, stored

OUT_OF_RANGE, UNKNOWN_PARTITION, STORAGE_ERROR = 1, 3, 56
FOR_EVER = 2**31 - 1
ONE = batch(b"value")


class DeletionTest(BrokerTest):
    def setUp(self):
        # Two batches fit in a segment.
        self.client = self.start(f"--segment-bytes={2 * len(ONE)}")
        self.folder = self.broker.folder
        self.fill()

    def fill(self):
        self.assertEqual(self.client.create("t", 3), 0)
        for offset in range(5):
            self.assertEqual(self.client.produce("t", ONE), (0, offset))

    def restart(self):
        self.broker.crash_and_restart()
        self.client = self.connect()

    def folders(self):
        return sorted(path.name for path in self.folder.glob("t-*"))


class Topics(DeletionTest):
    def deleted_name(self, index, digits=None):
        topic_id = (self.folder / f"t-{index}/partition.metadata").read_text().split()[-1]
        digits = digits or base64.urlsafe_b64decode(topic_id + "==").hex()
        return self.folder / f"t-{index}.{digits}-delete"

    def test_a_topic_of_the_same_name_inherits_nothing(self):
        self.assertEqual(self.client.commit("t", 4, "g", -1, ""), 0)
        self.assertEqual(self.client.delete_records("t", 3), (3, 0))
        waiting = self.connect().send_fetch("t", 5, FOR_EVER)
        self.assertEqual(self.client.delete_topic("t"), 0)
        self.assertEqual(waiting.fetched()[0], UNKNOWN_PARTITION)
        self.assertEqual(self.folders(), [])
        self.fill()
        self.restart()
        self.assertEqual(self.client.offset_at("t", -2), (0, 0))
        self.assertEqual(self.client.committed("g", "t"), -1)

    def test_a_deletion_that_was_cut_short_is_finished(self):
        for renamed in (1, 2, 3):
            self.assertEqual(self.client.delete_records("t", 3), (3, 0))
            self.broker.kill()
            for index in range(renamed):
                (self.folder / f"t-{index}").rename(self.deleted_name(index))
            self.restart()
            self.assertEqual(self.folders(), [])
            self.fill()
            self.assertEqual(self.client.offset_at("t", -2), (0, 0))

    def test_what_another_deletion_left_takes_no_live_topic_with_it(self):
        self.broker.kill()
        for digits in (None, "5" * 32):
            shutil.copytree(self.folder / "t-0", self.deleted_name(0, digits))
        self.restart()
        self.assertEqual(self.folders(), ["t-0", "t-1", "t-2"])
        self.assertEqual(self.client.offset_at("t", -1), (0, 5))

    def test_a_topic_that_cannot_be_deleted_stays_whole(self):
        (self.deleted_name(0) / "obstacle").mkdir(parents=True)
        self.assertEqual(self.client.delete_topic("t"), STORAGE_ERROR)
        self.assertEqual(self.client.produce("t", ONE), (0, 5))

    def test_a_topic_grows_unless_a_folder_is_in_the_way(self):
        (self.folder / "t-7").mkdir()
        self.assertEqual(self.client.grow("t", 5), STORAGE_ERROR)
        (self.folder / "t-7").rmdir()
        self.assertEqual(self.client.grow("t", 5), 0)
        self.assertEqual(self.client.produce("t", ONE, partition=4), (0, 0))
        self.restart()
        self.assertEqual(self.client.metadata("t"), (0, 5))
        self.assertEqual(self.client.produce("t", ONE, partition=4), (0, 1))


class Records(DeletionTest):
    def assert_starts_at(self, offset):
        self.assertEqual(self.client.offset_at("t", -2), (0, offset))
        self.assertEqual(self.client.fetch("t", offset - 1)[0], OUT_OF_RANGE)

    def test_a_start_survives_inside_a_segment_and_at_its_edges(self):
        for offset in (1, 2, 3, 5):
            self.assertEqual(self.client.delete_records("t", offset), (offset, 0))
            self.restart()
            self.assert_starts_at(offset)
        self.assertEqual([log.stem[-2:] for log in self.folder.glob("t-0/*.log")], ["04"])
        self.assertEqual(self.client.produce("t", ONE), (0, 5))

    def test_a_crash_before_the_segments_went(self):
        self.broker.kill()
        (self.folder / "log-start-offset-checkpoint").write_text("0\n1\nt 0 3\n")
        self.restart()
        self.assert_starts_at(3)
        wait_until(lambda: not (self.folder / "t-0/00000000000000000000.log").exists())
        self.assertEqual(self.client.fetch("t", 3, most=1)[2], stored(ONE, 3))

    def test_without_the_checkpoint_nothing_is_deleted(self):
        pid, limit = self.broker.process.pid, resource.RLIMIT_FSIZE
        before = resource.prlimit(pid, limit)
        resource.prlimit(pid, limit, (0, before[1]))
        self.assertEqual(self.client.delete_records("t", 3), (-1, STORAGE_ERROR))
        resource.prlimit(pid, limit, before)
        self.assertEqual(self.client.create("other"), 0)
        self.restart()
        self.assertEqual(self.client.fetch("t", 0, most=1)[2], ONE)
