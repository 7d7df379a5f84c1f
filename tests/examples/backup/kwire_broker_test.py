"""kwire-backup with kwire-broker as its source, whose files are quick to damage and to replace."""

import shutil

from backup_test import BackupTest, joined
from clients import output
from harness import Broker, Connection, batch

SIZE = len(batch(b"old"))


class FromKwireBroker(BackupTest):
    def setUp(self):
        super().setUp()
        self.broker = Broker(self).start()
        self.source = self.broker.address
        self.produce(b"old", 10)

    def produce(self, value, count):
        client = Connection(self, self.broker.port)
        client.metadata("t")
        for _ in range(count):
            self.assertEqual(client.produce("t", batch(value))[0], 0)

    def save_files(self):
        return shutil.copytree(self.broker.folder, self.broker.folder.with_name("saved"))

    def restore_files(self, saved):
        self.broker.kill()
        shutil.rmtree(self.broker.folder)
        saved.rename(self.broker.folder)
        self.broker.start()

    def test_restarts_that_lose_nothing(self):
        for count in (0, 0, 5, 0):
            self.back_up("t")
            self.broker.crash_and_restart()
            self.produce(b"new", count)
        self.assertEqual(self.back_up("t"), ["t-0: from offset 0 up to 15"])
        self.assertEqual(joined(self.copy / "t-0"), joined(self.broker.folder / "t-0"))

    def test_a_power_cut(self):
        self.back_up("t")
        self.broker.lose_tail("t-0", 5 * SIZE)
        self.produce(b"new", 10)
        self.assert_refused("it has other records from offset 5", "t")

    def test_a_power_cut_that_takes_one_record(self):
        self.back_up("t")
        self.broker.lose_tail("t-0", 9 * SIZE)
        self.produce(b"longer than the old one", 1)
        self.assert_refused("it has other records at offset 9", "t")

    def test_older_files_that_use_an_epoch_again(self):
        saved = self.save_files()
        self.broker.crash_and_restart()
        self.produce(b"old", 5)
        self.back_up("t")
        self.restore_files(saved)
        self.produce(b"new", 10)
        self.assert_refused("it has other records at offset 14", "t")

    def test_older_files_that_never_reach_the_epoch_of_the_copy(self):
        saved = self.save_files()
        for _ in range(2):
            self.broker.crash_and_restart()
        self.produce(b"old", 5)
        self.back_up("t")
        self.restore_files(saved)
        self.produce(b"new", 10)
        self.assert_refused("it is at leader epoch 1, and the copy at 2", "t")

    def test_a_topic_that_is_made_again(self):
        self.back_up("t")
        self.broker.kill()
        shutil.rmtree(self.broker.folder / "t-0")
        self.broker.start()
        self.produce(b"new", 20)
        self.assert_refused("belongs to another topic id", "t")

    def test_the_start_of_a_copy_that_was_removed_does_not_count(self):
        self.copy.mkdir()
        (self.copy / "log-start-offset-checkpoint").write_text("0\n1\nt 0 15\n")
        for _ in range(2):
            self.assertEqual(self.back_up("t"), ["t-0: from offset 0 up to 10"])
        self.assertEqual(joined(self.copy / "t-0"), joined(self.broker.folder / "t-0"))


class ManyPartitions(BackupTest):
    def test_many_more_partitions_than_descriptors(self):
        count, one = 2540, batch(b"value")
        broker = Broker(self, f"--max-partitions={count + 1}").start()
        self.source = broker.address
        client = Connection(self, broker.port)
        self.assertEqual(client.create("t", count), 0)
        for end in (1, 2):
            client.produce_many("t", [(n, one) for n in range(count)])
            lines = output("prlimit", "--nofile=1024", *self.command("t"))
            self.assertEqual(lines, [f"t-{n}: from offset 0 up to {end}" for n in range(count)])
        for name in (f"t-{n}" for n in range(count)):
            self.assertEqual(joined(self.copy / name), joined(broker.folder / name))
