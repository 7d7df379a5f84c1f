"""No client takes more than its share of kwire-broker's time or descriptors."""

import resource
import signal
from pathlib import Path

from clients import array, string
from harness import NOW, BrokerTest, batch, batch_of_zeros, pack, stored

FOR_EVER = 2**31 - 1
TIMED_OUT = 7


class Work(BrokerTest):
    def calls(self, kind):
        """How many reads (syscr) or writes (syscw) the broker has made."""
        counts = Path(f"/proc/{self.broker.process.pid}/io").read_text().split()
        return int(counts[counts.index(kind + ":") + 1])

    def test_what_is_too_much_to_decompress_is_left_for_the_next_request(self):
        client = self.start()
        client.create("t", 3)
        zeros = batch_of_zeros(65)
        outcomes = [(0, 0, 0), (1, 0, 0), (2, TIMED_OUT, -1)]
        self.assertEqual(client.produce_many("t", [(n, zeros) for n in range(3)]), outcomes)
        self.assertEqual(client.produce_many("t", [(2, zeros)]), [(2, 0, 0)])
        self.assertEqual(client.offsets_at("t", [(n, NOW) for n in range(3)]), outcomes)
        self.assertEqual(client.offsets_at("t", [(2, NOW)]), [(2, 0, 0)])

    def test_a_produce_does_not_read_for_a_fetch_that_goes_on_waiting(self):
        client = self.start()
        client.create("t", 20)
        one = batch(b"value")
        for _ in range(2):
            client.produce_many("t", [(n, one) for n in range(20)])
        waiting = self.connect()
        waiting.versions()
        waiting.send_fetch_many("t", [(n, 1) for n in range(20)], FOR_EVER, 70 * len(one))
        before = self.calls("syscr")
        for _ in range(50):
            client.produce("t", one)
        self.assertEqual(sum(len(found[2]) for found in waiting.fetched_many()), 70 * len(one))
        self.assertLess(self.calls("syscr") - before, 20 * 10)

    def test_a_full_disk_is_tried_once_for_all_the_topics_of_a_request(self):
        client = self.start()
        pid, limit = self.broker.process.pid, resource.RLIMIT_FSIZE
        before, writes = resource.prlimit(pid, limit), self.calls("syscw")
        resource.prlimit(pid, limit, (0, before[1]))
        client.send(3, 1, array(*(string(f"t{n}") for n in range(1000)))).reply()
        self.assertLess(self.calls("syscw") - writes, 100)
        resource.prlimit(pid, limit, before)
        self.assertEqual(client.metadata("t0"), (0, 1))

    def test_a_small_request_cannot_stand_for_gigabytes(self):
        client = self.start()
        client.metadata("t")
        resource_t = b"\2" + string("t") + pack("i", -1)
        repeated = client.send(32, 1, array(*[resource_t] * 100_000) + b"\0").reply()
        once = client.send(32, 1, array(resource_t) + b"\0").reply()
        self.assertEqual(repeated.take(), once.take())
        client.send_fetch_many("t" * 30_000, [(n, 0) for n in range(50_000)])
        self.assertTrue(client.is_closed())

    def test_many_requests_at_once_let_other_clients_in(self):
        busy = self.start()
        busy.metadata("t")
        busy.produce_many("t", [(0, batch_of_zeros(32))])
        other = self.connect()
        other.versions()
        lookup = pack("i", -1) + array(string("t") + array(pack("iq", 0, NOW)))
        self.broker.process.send_signal(signal.SIGSTOP)
        busy.socket.sendall(b"".join(busy.frame(2, 1, lookup) for _ in range(20)))
        busy.send_produce("t", batch(b"last"))
        other.send_produce("t", batch(b"first"))
        self.broker.process.send_signal(signal.SIGCONT)
        self.assertEqual(other.produced(), (0, 1))
        for _ in range(20):
            busy.reply()
        self.assertEqual(busy.produced(), (0, 2))


class ManyPartitions(BrokerTest):
    def test_many_more_partitions_than_descriptors(self):
        count, one = 2470, batch(b"value")
        client = self.start(f"--max-partitions={count + 1}", descriptors=1024)
        self.assertEqual(client.create("t", count), 0)
        everywhere = [(n, one) for n in range(count)]
        self.assertEqual(client.produce_many("t", everywhere), [(n, 0, 0) for n in range(count)])
        self.broker.crash_and_restart()

        client = self.connect()
        client.send_fetch_many("t", [(n, 0) for n in range(count)])
        self.assertEqual(client.fetched_many(), [(n, 0, one) for n in range(count)])
        self.assertEqual(client.produce("t", one), (0, 1))
        # To describe the topic for each of these would take longer than any test may.
        repeated = client.send(3, 1, array(*[string("t")] * 300_000)).reply()
        self.assertEqual(repeated.take(), client.send(3, 1, array(string("t"))).reply().take())


class Descriptors(BrokerTest):
    def test_an_unread_fetch_that_repeats_a_closed_segment(self):
        client = self.start("--segment-bytes=100", descriptors=1024)
        client.metadata("t")
        sent = batch(bytes(20_000))
        for _ in range(2):
            client.produce("t", sent)
        before = self.broker.open_descriptors()
        deaf = self.connect().send_fetch_many("t", [(0, 0)] * 20_000)
        deaf.wait_for_reply()
        self.assertLessEqual(self.broker.open_descriptors(), before + 2)
        self.assertEqual(self.connect().produce("t", sent), (0, 2))
        self.assertEqual(deaf.fetched_many(), [(0, 0, sent)])

    def test_clients_that_do_not_read_and_a_crowd_leave_room_for_the_logs(self):
        count, sent = 100, batch(bytes(100_000))
        client = self.start("--segment-bytes=100", descriptors=128)
        client.create("t", count)
        for _ in range(2):
            client.produce_many("t", [(n, sent) for n in range(count)])
        deaf = [self.connect() for _ in range(20)]
        for first, other in enumerate(deaf):
            for _ in range(10):
                other.send_fetch_many("t", [((5 * first + n) % count, 0) for n in range(count)])
            other.wait_for_reply()
        crowd = [self.connect() for _ in range(128)]
        self.assertTrue(crowd[-1].is_closed())
        self.assertEqual(self.broker.log.read_text().count("refusing connections"), 1)

        outcomes = client.produce_many("t", [(n, sent) for n in range(count)])
        self.assertEqual(outcomes, [(n, 0, 2) for n in range(count)])
        self.assertEqual(client.fetch("t", 1), (0, 3, stored(sent, 1)))
        self.assertEqual(client.create("new", 10), 0)
        for other in deaf:
            found = other.fetched_many()
            self.assertEqual(found[0][2], sent)
            self.assertLessEqual({each[1:] for each in found}, {(0, sent), (0, b"")})

    def test_too_low_a_limit(self):
        with self.assertRaisesRegex(AssertionError, "needs 64 open files, but ulimit -n allows 40"):
            self.start(descriptors=40)
