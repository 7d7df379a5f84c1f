"""kwire-broker keeps its transactions across kill -9."""

from clients import array, framed, string, wait_until
from harness import NOW, BrokerTest, pack, size_of_logs
from record_batches import record, sealed

TRANSACTIONAL = 0x10
FENCED, NOT_IN_TRANSACTION = 47, 48


class Transactions(BrokerTest):
    def begin(self, *flags, timeout=600_000):
        self.client = self.start(*flags)
        self.client.metadata("t")
        self.client.send(10, 1, string("id") + b"\1").reply()
        self.producer = self.init(timeout)
        self.add_partition()
        self.assertEqual(self.produce(0), (0, 0))

    def restart(self):
        self.broker.crash_and_restart()
        self.client = self.connect()

    def init(self, timeout=600_000):
        """The producer's id and epoch, or None while its last transaction is being ended."""
        reply = self.client.send(22, 0, string("id") + pack("i", timeout)).reply()
        _, code, *producer = reply.numbers("ihqh")
        return producer if code == 0 else None

    def call(self, key, body):
        return self.client.send(key, 0, string("id") + pack("qh", *self.producer) + body).reply()

    def add_partition(self):
        reply = self.call(24, array(string("t") + array(pack("i", 0))))
        reply.take(4)
        self.assertEqual(reply.only_partition().number("h"), 0)

    def produce(self, sequence):
        producer = (*self.producer, sequence)
        sent = sealed(record(None, b"value"), NOW, codec=TRANSACTIONAL, producer=producer)
        data = string("t") + array(pack("i", 0) + framed(sent))
        self.client.send(0, 3, string("id") + pack("hi", -1, 60_000) + array(data))
        return self.client.produced()

    def end(self, commits):
        return self.call(26, pack("b", commits)).numbers("ih")[1]

    def read_committed(self):
        """The last stable offset, and the first offsets of the aborted transactions."""
        wanted = string("t") + array(pack("iqi", 0, 0, 1 << 20))
        reply = self.client.send(1, 4, pack("iiiib", -1, 0, 1, 1 << 20, 1) + array(wanted)).reply()
        reply.take(4)
        stable, count = reply.only_partition().numbers("hqqi")[2:]
        return stable, [reply.numbers("qq")[1] for _ in range(count)]

    def test_an_open_transaction_goes_on(self):
        self.begin("--max-partitions", "2")
        self.restart()
        self.assertEqual(self.read_committed(), (0, []))
        self.assertEqual(self.produce(1), (0, 1))
        self.assertEqual(self.end(commits=True), 0)
        self.restart()
        self.assertEqual(self.read_committed(), (3, []))
        self.assertEqual(self.produce(2)[0], NOT_IN_TRANSACTION)

    def test_a_successor_aborts_it_and_fences_its_producer(self):
        self.begin()
        self.restart()
        wait_until(self.init)
        self.restart()
        self.assertEqual(self.read_committed(), (2, [0]))
        self.assertEqual(self.end(commits=True), FENCED)

    def test_it_times_out(self):
        self.begin(timeout=1500)
        self.restart()
        wait_until(lambda: self.read_committed() == (2, [0]))

    def test_a_commit_whose_marker_was_not_written_is_finished(self):
        self.begin()
        log, state = (next(self.broker.folder.glob(f"{name}-0/*.log")) for name in ("t", "__t*"))
        records, decisions = log.read_bytes(), state.stat().st_size
        self.assertEqual(self.end(commits=True), 0)
        self.broker.kill()
        log.write_bytes(records)
        prepare_size = 12 + int.from_bytes(state.read_bytes()[decisions + 8 : decisions + 12])
        self.broker.lose_tail("__transaction_state-0", decisions + prepare_size)
        self.client = self.connect()
        self.assertEqual(self.read_committed(), (2, []))

    def test_the_coordinators_log_is_compacted(self):
        self.begin("--segment-bytes", "1000", "--retention-check-interval-ms", "10")
        for _ in range(50):
            self.assertEqual(self.end(commits=True), 0)
            self.add_partition()
        state = self.broker.folder / "__transaction_state-0"
        wait_until(lambda: size_of_logs(state) in range(2000))
        self.restart()
        self.assertEqual(self.end(commits=False), 0)
