"""kwire-broker as a process: its flags, its files, crashes, and clients that misbehave."""

import resource
import shutil

from clients import framed, run, wait_until
from harness import PROGRAM, Broker, BrokerTest, batch, pack, size_of_logs, stored

FOR_EVER = 2**31 - 1
STORAGE_ERROR, FENCED_EPOCH = 56, 74


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


class Starting(BrokerTest):
    def refusal(self, status, *flags):
        done = run(PROGRAM, *flags)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        return done.stderr

    def test_wrong_usage(self):
        self.assertIn("--dir", self.refusal(2))
        self.assertIn("--port", self.refusal(2, "--dir", Broker(self).folder, "--port", "65536"))

    def test_a_directory_or_port_in_use(self):
        self.start()
        self.assertIn("in use", self.refusal(1, "--dir", self.broker.folder, "--port", "0"))
        other = Broker(self).folder
        self.assertIn("in use", self.refusal(1, "--dir", other, "--port", str(self.port)))
        other.mkdir()
        (other / "meta.properties").touch()
        self.assertIn("Kafka's own", self.refusal(1, "--dir", other, "--port", "0"))

    def test_it_advertises_only_what_it_answers(self):
        offered = self.start().versions()
        keys = {0, 1, 2, 3, *range(8, 17), *range(18, 29), 32, 37, 42, 47, 60, 65, 66, 68, 69}
        self.assertEqual(set(offered), keys)
        for key, version in [(29, 1), (1, offered[1][0] - 1), (1, offered[1][1] + 1)]:
            self.assertTrue(self.connect().send(key, version, bytes(64)).is_closed())
        reply = self.connect().send(18, 99, b"\0").reply()
        self.assertEqual(reply.numbers("hihhh"), (35, 1, 18, 0, 5))


class Storing(BrokerTest):
    def test_a_crash_loses_nothing(self):
        client = self.start("--partitions", "3")
        self.assertEqual(client.metadata("t"), (0, 3))
        producer = client.producer_id()
        sent = batch(b"value", producer=(producer, 0, 0))
        self.assertEqual(client.produce("t", sent), (0, 0))
        member = client.join("g", instance="one")[4]
        client.send_sync("g", 1, member, shares={member: b"all"}).synced()
        self.assertEqual(client.commit("t", 1, "g", 1, member), 0)

        self.broker.kill()
        segment = self.broker.folder / "t-0/00000000000000000000.log"
        self.assertEqual(segment.read_bytes(), sent)
        segment.write_bytes(sent + stored(sent, 1)[:-3])  # A write that was cut short.
        shutil.rmtree(self.broker.folder / "t-1")  # So was the making of the topic.
        self.broker.start()

        client = self.connect()
        self.assertEqual(client.metadata("t"), (0, 3))
        self.assertEqual(client.produce("t", sent), (0, 0))
        self.assertEqual(client.fetch("t", 0), (0, 1, sent))
        self.assertEqual(client.committed("g", "t"), 1)
        self.assertEqual(client.send_sync("g", 1, member).synced(), (0, b"all"))
        self.assertEqual(client.producer_id(), producer + 1000)

    def test_retention_and_compaction(self):
        flags = ["--segment-bytes", "200", "--retention-bytes", "400"]
        client = self.start(*flags, "--retention-check-interval-ms", "10")
        client.metadata("t")
        self.assertEqual(client.commit("t", 5, "early", -1, ""), 0)
        for offset in range(10):
            self.assertEqual(client.produce("t", batch(bytes(100))), (0, offset))
            self.assertEqual(client.commit("t", offset, "g", -1, ""), 0)
        wait_until(lambda: client.offset_at("t", -2) == (0, 7))
        self.assertEqual(client.fetch("t", 6)[0], 1)
        self.assertEqual(client.fetch("t", 7, FOR_EVER, 1000)[2], stored(batch(bytes(100)), 7))
        # Three of the eleven commits stay. How many emptied segments do depends on the timing.
        wait_until(lambda: size_of_logs(self.broker.folder / "__consumer_offsets-0") in range(400))
        self.broker.stop()
        self.broker.start()
        client = self.connect()
        self.assertEqual(client.offset_at("t", -2), (0, 7))
        self.assertEqual([client.committed(group, "t") for group in ("early", "g")], [5, 9])

    def test_what_is_in_the_way_of_a_new_topic_stays(self):
        client = self.start("--partitions", "3")
        folder, sent = self.broker.folder, batch(b"value")
        client.metadata("t")
        client.produce("t", sent)
        (folder / "file-1").write_text("notes")
        for name in ("first-0", "beyond-4"):
            shutil.copytree(folder / "t-0", folder / name)
        before = contents(folder)
        for topic in ("file", "first", "beyond"):
            self.assertEqual(client.metadata(topic), (STORAGE_ERROR, 0))
            self.assertEqual(client.create(topic, 3), STORAGE_ERROR)
        self.assertEqual(contents(folder), before)
        self.assertIn("first-0: it is in the way", self.broker.log.read_text())
        self.broker.crash_and_restart()
        self.assertEqual(self.connect().fetch("first", 0), (0, 1, sent))
        self.assertEqual(self.connect().metadata("beyond"), (0, 5))

    def test_a_copy_of_a_topic_gets_an_id_of_its_own(self):
        self.start().metadata("t")
        self.broker.stop()
        original, copy = (self.broker.folder / name for name in ("t-0", "copy-0"))
        shutil.copytree(original, copy)
        topic_id = (original / "partition.metadata").read_text()
        self.broker.start()
        self.assertEqual((original / "partition.metadata").read_text(), topic_id)
        self.assertNotEqual((copy / "partition.metadata").read_text(), topic_id)
        self.assertEqual(self.connect().produce("copy", batch(b"value")), (0, 0))
        self.assertEqual(self.connect().offset_at("t", -1), (0, 0))

    def test_a_log_that_has_failed_is_opened_again(self):
        client, sent = self.start("--segment-bytes", "100"), batch(b"value")
        client.metadata("t")
        client.produce("t", sent)
        client.produce("t", sent)
        # A segment that cannot be removed stops the writer.
        index = self.broker.folder / "t-0/00000000000000000000.timeindex"
        index.unlink()
        (index / "obstacle").mkdir(parents=True)
        self.assertEqual(client.delete_records("t", 1), (-1, STORAGE_ERROR))
        self.assertEqual(client.produce("t", sent)[0], STORAGE_ERROR)
        shutil.rmtree(index)
        wait_until(lambda: client.produce("t", sent) == (0, 2))
        self.assertEqual(client.leader_epoch("t"), 1)

    def test_a_topic_that_cannot_be_written_leaves_nothing(self):
        client = self.start()
        before = contents(self.broker.folder)
        resource.prlimit(self.broker.process.pid, resource.RLIMIT_FSIZE, (0, 0))
        self.assertEqual(client.create("t", 3), STORAGE_ERROR)
        self.assertEqual(contents(self.broker.folder), before)

    def test_the_limit_on_partitions(self):
        client = self.start("--max-partitions", "3")
        self.assertEqual([client.create("t", count) for count in (FOR_EVER, 3, 2)], [44, 44, 0])
        self.assertEqual(client.grow("t", 3), 44)
        self.assertEqual([client.delete_topic("t"), client.create("u", 2)], [0, 0])


class Epochs(BrokerTest):
    one = batch(b"value")

    def produce(self, count):
        client = self.connect()
        for _ in range(count):
            self.assertEqual(client.produce("t", self.one)[0], 0)
        return client

    def setUp(self):
        self.start().metadata("t")
        self.produce(10)

    def test_lost_offsets_are_used_again_in_a_new_epoch(self):
        self.broker.lose_tail("t-0", 5 * len(self.one))
        self.assertEqual(self.connect().divergence("t", 10, 0), (0, (0, 5)))
        client = self.produce(10)
        self.assertEqual(client.leader_epoch("t"), 1)
        self.assertEqual(client.fetch("t", 5, most=1)[2], stored(self.one, 5, epoch=1))
        self.assertEqual([client.end_of_epoch("t", n) for n in (0, 1)], [(0, 0, 5), (0, 1, 15)])
        self.assertEqual(client.divergence("t", 10, 0, current=1), (0, (0, 5)))
        self.assertEqual(client.divergence("t", 5, 0, current=1), (0, None))
        self.assertEqual(client.divergence("t", 5, 0, current=0), (FENCED_EPOCH, None))
        self.assertEqual(client.end_of_epoch("t", 0, current=0), (FENCED_EPOCH, -1, -1))

    def test_an_epoch_with_no_record_left_is_not_used_again(self):
        self.broker.crash_and_restart()
        self.produce(5)
        for epoch in (2, 3):
            self.broker.lose_tail("t-0", 10 * len(self.one))
            self.assertEqual(self.connect().leader_epoch("t"), epoch)
        self.assertEqual(self.produce(10).divergence("t", 15, 1), (0, (0, 10)))

    def test_without_the_checkpoint_the_batches_tell(self):
        self.broker.crash_and_restart()
        self.produce(1)
        self.broker.stop()
        (self.broker.folder / "t-0/leader-epoch-checkpoint").unlink()
        self.broker.start()
        self.assertEqual(self.connect().leader_epoch("t"), 2)
        self.assertEqual(self.connect().end_of_epoch("t", 0), (0, 0, 10))


class Misbehaving(BrokerTest):
    def test_a_bad_frame_closes_its_connection_alone(self):
        client = self.start("--max-request-bytes", "1000")
        cut_off = framed(pack("hhih", 3, 1, 1, -1) + pack("i", 5))
        for bad in (pack("i", -1), pack("i", 1001), b"GET / HTTP/1.1\r\n", framed(b""), cut_off):
            other = self.connect().send(18, 0, b"")
            other.socket.sendall(bad)
            self.assertEqual(other.reply().number("h"), 0)
            self.assertTrue(other.is_closed())
            self.assertEqual(client.metadata("t"), (0, 1))
        self.assertIn("looks like HTTP", self.broker.log.read_text())

    def test_a_request_whose_answer_would_fill_the_memory(self):
        client = self.start()
        count = 1_000_001
        other = self.connect().send(3, 1, pack("i", count) + pack("h", 0) * count)
        self.assertTrue(other.is_closed())
        self.assertIn("over 1000000 values", self.broker.log.read_text())
        self.assertEqual(client.metadata("t"), (0, 1))
        self.assertEqual(client.produce("t", batch(bytes(1_000_001))), (0, 0))

    def test_a_client_that_does_not_read_is_not_read_from(self):
        client = self.start()
        client.metadata("t")
        sent = batch(bytes(20_000))
        client.produce("t", sent)
        deaf = self.connect()
        for _ in range(2000):
            deaf.send_fetch("t", 0, most=1)
        deaf.send_produce("t", sent)
        self.assertEqual(client.produce("t", sent), (0, 1))
        self.assertEqual({deaf.fetched()[2] for _ in range(2000)}, {sent})
        self.assertEqual(deaf.produced(), (0, 2))

    def test_a_client_may_leave_while_it_waits(self):
        client = self.start()
        client.metadata("t")
        member = client.join("g", instance="one")[4]
        before = self.broker.open_descriptors()
        waiting = [
            self.connect().send_fetch("t", 0, FOR_EVER),
            self.connect().send_join("g", "", "2"),
        ]
        wait_until(lambda: client.heartbeat("g", 1, member) == 27)
        for other in waiting:
            other.socket.close()
        wait_until(lambda: self.broker.open_descriptors() <= before)
        self.assertEqual(client.produce("t", batch(b"value")), (0, 0))
        self.assertEqual(client.join("g", member)[:2], (0, 2))
        self.broker.stop()

    def test_running_out_of_descriptors(self):
        client = self.start("--segment-bytes", "100", descriptors=100)
        client.metadata("t")
        before = self.broker.open_descriptors()
        crowd = [self.connect() for _ in range(120)]
        self.assertTrue(crowd[-1].is_closed())
        for offset in range(3):
            self.assertEqual(client.produce("t", batch(b"value")), (0, offset))
        for other in crowd:
            other.socket.close()
        wait_until(lambda: self.broker.open_descriptors() <= before)
        self.assertEqual(self.connect().create("wide", 100), 0)
        self.assertEqual(self.connect().create("narrow", 2), 0)
        self.broker.crash_and_restart()
        self.assertEqual(self.connect().metadata("wide"), (0, 100))
