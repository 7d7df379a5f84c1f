"""Starts kwire-broker, and speaks just enough of the protocol, with no help from kwire."""

import io
import os
import resource
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "support"))

from clients import PATIENCE, array, framed, request, string
from record_batches import NO_PRODUCER, ZSTD, record, sealed, varint

PROGRAM = os.environ["KWIRE_BROKER"]
NULL = b"\xff\xff"
NOW = int(time.time() * 1000)


class Broker:
    def __init__(self, test, *flags, descriptors=None, program=PROGRAM):
        folder = tempfile.TemporaryDirectory(prefix="kwire-broker-")
        test.addCleanup(folder.cleanup)
        test.addCleanup(self.kill)
        self.folder = Path(folder.name, "data")
        self.log = Path(folder.name, "log")
        self.program = program
        self.flags = flags
        self.descriptors = descriptors
        self.port = 0
        self.process = None

    def limit(self):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)  # So that a limit acts as a full disk.
        if self.descriptors:
            resource.setrlimit(resource.RLIMIT_NOFILE, (self.descriptors, self.descriptors))

    def start(self):
        command = [self.program, "--dir", self.folder, "--port", str(self.port), *self.flags]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=log, text=True, preexec_fn=self.limit
            )
        with self.process.stdout as output:
            line = output.readline()
        if not line:
            self.process.wait(PATIENCE)
            self.process = None
        assert line.startswith("listening on 127.0.0.1:"), self.log.read_text()
        self.address = line.split()[-1]
        self.port = int(self.address.split(":")[1])
        return self

    def end(self, number, expected):
        process, self.process = self.process, None
        if process:
            process.send_signal(number)
            assert process.wait(PATIENCE) == expected, self.log.read_text()

    def stop(self):
        self.end(signal.SIGTERM, 0)

    def kill(self):
        self.end(signal.SIGKILL, -signal.SIGKILL)

    def crash_and_restart(self):
        self.kill()
        self.start()

    def lose_tail(self, partition, size):
        """What a power cut may do: of the partition's only segment, `size` bytes stay."""
        self.kill()
        (segment,) = (self.folder / partition).glob("*.log")
        os.truncate(segment, size)
        self.start()

    def open_descriptors(self):
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))


def size_of_logs(partition):
    """None if a segment went away while it was counted."""
    try:
        return sum(path.stat().st_size for path in partition.glob("*.log"))
    except FileNotFoundError:
        return None


def pack(layout, *values):
    return struct.pack(">" + layout, *values)


def zstd_frame(data):
    """One stored block, of under 256 bytes."""
    block_header = (len(data) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(data)]) + block_header + data


def batch(value, timestamp=NOW, producer=NO_PRODUCER, *, is_zstd=False):
    """One record. `producer` is an id, an epoch and a sequence."""
    plain = record(None, value)
    codec, contents = (ZSTD, zstd_frame(plain)) if is_zstd else (0, plain)
    return sealed(contents, timestamp, codec=codec, producer=producer)


def batch_of_zeros(mebibytes):
    """One record with that many zeros. In zstd, each 128 KiB of them is a block of four bytes."""
    size = (mebibytes << 20) - 1  # The last zero is the count of headers.
    head = b"\0\0\0" + varint(-1) + varint(size)
    head = varint(len(head) + size + 1) + head
    frame = b"\x28\xb5\x2f\xfd\x00\x38" + (len(head) << 3).to_bytes(3, "little") + head
    frame += b"\x02\x00\x10\x00" * (8 * mebibytes - 1) + b"\x03\x00\x10\x00"
    return sealed(frame, NOW, codec=ZSTD)


def stored(sent, offset, epoch=0):
    return pack("q", offset) + sent[8:12] + pack("i", epoch) + sent[16:]


class Reply:
    def __init__(self, data):
        self.take = io.BytesIO(data).read

    def numbers(self, layout):
        return struct.unpack(">" + layout, self.take(struct.calcsize(">" + layout)))

    def number(self, layout):
        return self.numbers(layout)[0]

    def string(self):
        return self.take(max(self.number("h"), 0)).decode()

    def blob(self):
        return self.take(max(self.number("i"), 0))

    def partitions(self, read_one):
        """What `read_one` makes of each partition of each topic."""
        found = []
        for _ in range(self.number("i")):
            self.string()
            found += [read_one() for _ in range(self.number("i"))]
        return found

    def only_partition(self):
        """Skips to what follows the number of the one partition of the one topic."""
        assert self.number("i") == 1
        self.string()
        assert self.numbers("ii")[0] == 1
        return self


class Connection:
    """Where a request has a `send_` half, the other half reads its response."""

    def __init__(self, test, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        test.addCleanup(self.socket.close)
        self.awaited = []
        self.count = 0

    def frame(self, key, version, body):
        self.count += 1
        self.awaited.append(self.count)
        return framed(request(key, version, body, self.count))

    def send(self, key, version, body):
        self.socket.sendall(self.frame(key, version, body))
        return self

    def read(self, size):
        data = b""
        while len(data) < size:
            more = self.socket.recv(size - len(data))
            if not more:
                raise ConnectionResetError
            data += more
        return data

    def reply(self):
        reply = Reply(self.read(Reply(self.read(4)).number("i")))
        assert reply.number("i") == self.awaited.pop(0), "a response is out of order"
        return reply

    def wait_for_reply(self):
        self.socket.recv(1, socket.MSG_PEEK)

    def is_closed(self):
        try:
            self.read(1)
        except ConnectionResetError:
            return True
        return False

    def versions(self):
        reply = self.send(18, 0, b"").reply()
        return {key: (low, high) for key, low, high in self.ranges(reply)}

    @staticmethod
    def ranges(reply):
        return [reply.numbers("hhh") for _ in range(reply.numbers("hi")[1])]

    def metadata(self, topic):
        """The error code and the number of partitions."""
        reply = self.send(3, 1, array(string(topic))).reply()
        reply.take(8), reply.string(), reply.take(4), reply.string(), reply.take(8)
        code = reply.number("h")
        reply.string()
        return code, reply.numbers("bi")[1]

    def create(self, topic, partitions=1, replicas=1):
        wanted = string(topic) + pack("ih", partitions, replicas) + array() + array()
        return self.topic_outcome(19, 2, array(wanted) + pack("ib", 60_000, 0))

    def send_produce(self, topic, records, acks=-1, partition=0, version=3):
        data = string(topic) + array(pack("i", partition) + framed(records))
        self.send(0, version, NULL + pack("hi", acks, 60_000) + array(data))
        if acks == 0:
            self.awaited.pop()
        return self

    def produced(self):
        return self.reply().only_partition().numbers("hq")

    def produce(self, *arguments, **options):
        return self.send_produce(*arguments, **options).produced()

    def send_fetch(self, topic, offset, wait=0, least=1, most=1 << 20):
        wanted = string(topic) + array(pack("iqi", 0, offset, most))
        return self.send(1, 4, pack("iiiib", -1, wait, least, 1 << 30, 0) + array(wanted))

    def fetched(self):
        """The error code, the high watermark and the records."""
        reply = self.reply()
        reply.take(4)
        return *reply.only_partition().numbers("hqqi")[:2], reply.blob()

    def fetch(self, *arguments, **options):
        return self.send_fetch(*arguments, **options).fetched()

    def offset_at(self, topic, timestamp):
        wanted = string(topic) + array(pack("iq", 0, timestamp))
        reply = self.send(2, 1, pack("i", -1) + array(wanted)).reply()
        return reply.only_partition().numbers("hqq")[::2]

    def produce_many(self, topic, entries):
        """From partitions and their records, to the number, error code and offset of each."""
        data = string(topic) + array(*(pack("i", index) + framed(sent) for index, sent in entries))
        reply = self.send(0, 7, NULL + pack("hi", -1, 60_000) + array(data)).reply()
        return reply.partitions(lambda: reply.numbers("ihqqq")[:3])

    def send_fetch_many(self, topic, entries, wait=0, least=1):
        """Takes partitions and their offsets."""
        wanted = string(topic) + array(*(pack("iqi", *entry, 1 << 30) for entry in entries))
        return self.send(1, 4, pack("iiiib", -1, wait, least, 1 << 30, 0) + array(wanted))

    def fetched_many(self):
        """The number, the error code and the records of each partition."""
        reply = self.reply()
        reply.take(4)
        return reply.partitions(lambda: (*reply.numbers("ihqqi")[:2], reply.blob()))

    def offsets_at(self, topic, entries):
        """From partitions and times, to the number, error code and offset of each."""
        wanted = string(topic) + array(*(pack("iq", *entry) for entry in entries))
        reply = self.send(2, 1, pack("i", -1) + array(wanted)).reply()
        found = reply.partitions(lambda: reply.numbers("ihqq"))
        return [(index, code, offset) for index, code, _, offset in found]

    def leader_epoch(self, topic):
        reply = self.send(3, 7, array(string(topic)) + b"\0").reply()
        reply.take(12), reply.string(), reply.take(4), reply.string(), reply.string()
        reply.take(10), reply.string()
        return reply.numbers("bihiii")[-1]

    def end_of_epoch(self, topic, epoch, current=-1):
        """The error code, the last epoch up to `epoch`, and where that ends."""
        wanted = string(topic) + array(pack("iii", 0, current, epoch))
        reply = self.send(23, 3, pack("i", -1) + array(wanted)).reply()
        reply.take(4)
        ((code, _, *end),) = reply.partitions(lambda: reply.numbers("hiiq"))
        return code, *end

    def divergence(self, topic, offset, last_epoch, current=-1):
        """The error code of a Fetch v12, and its diverging epoch with that one's end, or None."""
        name = bytes([len(topic) + 1]) + topic.encode()
        wanted = b"\2" + name + b"\2" + pack("iiqiqi", 0, current, offset, last_epoch, -1, 0)
        head = b"\0" + pack("iiiibii", -1, 0, 1, 1 << 20, 0, 0, -1)
        reply = self.send(1, 12, head + wanted + b"\0\0\1\1\0").reply()
        reply.take(11 + len(b"\2" + name + b"\2"))
        code = reply.numbers("ihqqqbi")[1]
        has_records = reply.number("B") > 1
        if has_records or reply.take(3) != b"\1\0\x0d":
            return code, None
        return code, reply.numbers("iq")

    def producer_id(self):
        return self.send(22, 0, NULL + pack("i", 0)).reply().numbers("ihq")[2]

    def send_join(self, group, member="", instance=None, protocols=("range",), session=600_000):
        offers = array(*(string(name) + framed(b"about " + name.encode()) for name in protocols))
        who = string(member) + (string(instance) if instance else NULL) + string("test")
        return self.send(11, 5, string(group) + pack("ii", session, 600_000) + who + offers)

    def joined(self):
        """The error code, the generation, the protocol, the leader, the member and the others."""
        reply = self.reply()
        head = *reply.numbers("ihi")[1:], reply.string(), reply.string(), reply.string()
        members = [(reply.string(), reply.string(), reply.blob()) for _ in range(reply.number("i"))]
        return *head, {member[0] for member in members}

    def join(self, *arguments, **options):
        return self.send_join(*arguments, **options).joined()

    @staticmethod
    def identity(group, generation, member, instance=None):
        return (
            string(group)
            + pack("i", generation)
            + string(member)
            + (string(instance) if instance else NULL)
        )

    def send_sync(self, *who, shares=()):
        given = array(*(string(member) + framed(share) for member, share in dict(shares).items()))
        return self.send(14, 3, self.identity(*who) + given)

    def synced(self):
        reply = self.reply()
        return reply.numbers("ih")[1], reply.blob()

    def heartbeat(self, *who):
        return self.send(12, 3, self.identity(*who)).reply().numbers("ih")[1]

    def leave(self, group, member):
        return self.send(13, 1, string(group) + string(member)).reply().numbers("ih")[1]

    def commit(self, topic, offset, *who, note=""):
        offsets = string(topic) + array(pack("iqi", 0, offset, -1) + string(note))
        reply = self.send(8, 7, self.identity(*who) + array(offsets)).reply()
        reply.take(4)
        return reply.only_partition().number("h")

    def committed(self, group, topic):
        reply = self.send(9, 1, string(group) + array(string(topic) + array(pack("i", 0)))).reply()
        return reply.only_partition().number("q")

    def delete_group(self, group):
        reply = self.send(42, 0, array(string(group))).reply()
        reply.take(8), reply.string()
        return reply.number("h")

    def topic_outcome(self, key, version, body):
        reply = self.send(key, version, body).reply()
        reply.take(8), reply.string()
        return reply.number("h")

    def delete_topic(self, topic):
        return self.topic_outcome(20, 1, array(string(topic)) + pack("i", 60_000))

    def grow(self, topic, count):
        wanted = string(topic) + pack("ii", count, -1)
        return self.topic_outcome(37, 0, array(wanted) + pack("ib", 60_000, 0))

    def delete_records(self, topic, *offsets):
        """The start of partition 0, and the error code."""
        wanted = string(topic) + array(*(pack("iq", 0, offset) for offset in offsets))
        reply = self.send(21, 0, array(wanted) + pack("i", 60_000)).reply()
        reply.take(4)
        return reply.only_partition().numbers("qh")


class BrokerTest(unittest.TestCase):
    def start(self, *flags, **options):
        self.broker = Broker(self, *flags, **options).start()
        self.port = self.broker.port
        return self.connect()

    def connect(self):
        return Connection(self, self.port)
