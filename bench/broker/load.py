"""The load generator. Its requests are made beforehand, so that the broker does the work."""

import socket
import struct
import time
from dataclasses import dataclass

PARTITIONS = 4
IN_FLIGHT = 5  # On each connection, as in Kafka's producer.
VALUE = bytes(range(100))


def string(text: str) -> bytes:
    return struct.pack(">h", len(text)) + text.encode()


def sized(data: bytes) -> bytes:
    return struct.pack(">i", len(data)) + data


def request(key: int, version: int, body: bytes) -> bytes:
    return sized(struct.pack(">hhi", key, version, 0) + string("load") + body)


def one_partition(topic: str, partition: int) -> bytes:
    return struct.pack(">i", 1) + string(topic) + struct.pack(">ii", 1, partition)


def short_varint(number: int) -> bytes:
    """For 0 to 8,191."""
    high, low = divmod(2 * number, 128)
    return bytes([low | 128, high] if high else [low])


def batch_of(count: int) -> bytes:
    now = int(time.time() * 1000)
    checked = struct.pack(">hiqqqhii", 0, count - 1, now, now, -1, -1, -1, count)
    for delta in range(count):
        record = b"\0\0" + short_varint(delta) + b"\1" + short_varint(len(VALUE)) + VALUE + b"\0"
        checked += short_varint(len(record)) + record
    crc = 0xFFFFFFFF
    for byte in checked:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (crc & 1) * 0x82F63B78
    return bytes(8) + sized(struct.pack(">ibI", 0, 2, crc ^ 0xFFFFFFFF) + checked)


class Connection:
    def __init__(self, port: int, room: int = 2 << 20) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.buffer = memoryview(bytearray(room))

    def fill(self, size: int) -> memoryview:
        if self.socket.recv_into(self.buffer, size, socket.MSG_WAITALL) != size:
            raise ConnectionResetError
        return self.buffer[:size]

    def response(self) -> memoryview:
        return self.fill(int.from_bytes(self.fill(4), "big"))

    def call(self, frame: bytes) -> memoryview:
        self.socket.sendall(frame)
        return self.response()


@dataclass
class Workload:
    name: str
    topic: str
    batch_records: int
    requests: int  # For each partition, in one run.
    fetches: bool = False


class Generator:
    """A connection for each partition. A run gives the number of records that it moved."""

    def __init__(self, port: int) -> None:
        self.connections = [Connection(port) for _ in range(PARTITIONS)]

    def create(self, topic: str) -> None:
        body = struct.pack(">i", 1) + string(topic) + struct.pack(">ih", PARTITIONS, 1) + bytes(8)
        self.connections[0].call(request(19, 2, body + struct.pack(">ib", 60_000, 0)))
        for partition in range(PARTITIONS):
            while self.fetch(topic, partition, 0)[0] != 0:
                time.sleep(0.1)

    def fetch(self, topic: str, partition: int, offset: int) -> tuple[int, int]:
        """The error code, and the size of the records."""
        body = struct.pack(">iiiib", -1, 0, 1, 50 << 20, 0) + one_partition(topic, partition)
        frame = request(1, 4, body + struct.pack(">qi", offset, 1 << 20))
        response = self.connections[partition].call(frame)
        code, size = struct.unpack_from(">h20xi", response, 22 + len(topic))
        return code, size

    def run(self, work: Workload, batch: bytes) -> int:
        return self.consume(work, batch) if work.fetches else self.produce(work, batch)

    def produce(self, work: Workload, batch: bytes) -> int:
        head = struct.pack(">hhi", -1, -1, 30_000)  # No transaction, and acks=all.
        frames = [
            request(0, 3, head + one_partition(work.topic, partition) + sized(batch))
            for partition in range(PARTITIONS)
        ]
        for turn in range(work.requests + IN_FLIGHT):
            for connection, frame in zip(self.connections, frames, strict=True):
                if turn >= IN_FLIGHT:
                    (code,) = struct.unpack_from(">h", connection.response(), 18 + len(work.topic))
                    if code != 0:
                        raise RuntimeError(f"a produce failed with code {code}")
                if turn < work.requests:
                    connection.socket.sendall(frame)
        return work.requests * PARTITIONS * work.batch_records

    def consume(self, work: Workload, batch: bytes) -> int:
        offsets = [0] * PARTITIONS
        for _ in range(work.requests):
            for partition in range(PARTITIONS):
                code, size = self.fetch(work.topic, partition, offsets[partition])
                if code != 0 or size == 0:
                    raise RuntimeError(f"a fetch gave {size} bytes and code {code}")
                offsets[partition] += size // len(batch) * work.batch_records
        return sum(offsets)
