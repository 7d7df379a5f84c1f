"""No client takes more than its share of kwire-broker's time or descriptors."""

import signal
from pathlib import Path

from clients import array, string
from harness import NOW, BrokerTest, batch, batch_of_zeros, pack

FOR_EVER = 2**31 - 1
TIMED_OUT = 7


class Work(BrokerTest):
    def reads_so_far(self):
        counts = Path(f"/proc/{self.broker.process.pid}/io").read_text().split()
        return int(counts[counts.index("syscr:") + 1])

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
        before = self.reads_so_far()
        for _ in range(50):
            client.produce("t", one)
        self.assertEqual(sum(len(found[2]) for found in waiting.fetched_many()), 70 * len(one))
        self.assertLess(self.reads_so_far() - before, 20 * 10)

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
