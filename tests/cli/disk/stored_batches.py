"""Batches with any header, in any magic."""

import gzip
import struct
import zlib

from batches import crc32c, sized, varint

TIME = 1_700_000_000_000
TRANSACTIONAL, CONTROL = 0x10, 0x20


def batch(
    offset: int, records: list, attributes: int = 0, producer: int = -1, epoch: int = 0
) -> bytes:
    """Each record is a key and a value, and then the same two for each of its headers."""
    contents = b""
    for delta, (key, value, *headers) in enumerate(records):
        fields = b"\0\0" + varint(delta) + sized(key) + sized(value) + varint(len(headers) // 2)
        contents += sized(fields + b"".join(map(sized, headers)))
    identity = (producer, -1, -1) if producer < 0 else (producer, 0, 2**31 - 2)
    header = (attributes, len(records) - 1, TIME, TIME, *identity, len(records))
    checked = struct.pack(">hiqqqhii", *header) + contents
    return struct.pack(">qiibI", offset, len(checked) + 9, epoch, 2, crc32c(checked)) + checked


def plain(offset: int, count: int = 1, epoch: int = 0) -> bytes:
    """A record's value is its offset and its leader epoch."""
    offsets = range(offset, offset + count)
    return batch(offset, [(b"k%d" % (n % 3), b"%d@%d" % (n, epoch)) for n in offsets], epoch=epoch)


def in_transaction(offset: int, producer: int) -> bytes:
    return batch(offset, [(b"k", b"v")], TRANSACTIONAL, producer)


def marker(offset: int, producer: int, commits: bool) -> bytes:
    record = (struct.pack(">hh", 0, commits), bytes(6))
    return batch(offset, [record], TRANSACTIONAL | CONTROL, producer)


def message(offset: int, magic: int, value: bytes | None, attributes: int = 0) -> bytes:
    body = bytes([magic, attributes]) + (struct.pack(">q", TIME + offset) if magic else b"")
    for part in (None if attributes & 7 else b"key", value):
        body += struct.pack(">i", -1 if part is None else len(part)) + (part or b"")
    return struct.pack(">qiI", offset, len(body) + 4, zlib.crc32(body)) + body


def gzip_message(offset: int, magic: int, attributes: int = 0) -> bytes:
    """Three messages, from `offset` on."""
    first = 0 if magic else offset
    inner = b"".join(message(first + n, magic, b"inner-%d" % n) for n in range(3))
    return message(offset + 2, magic, gzip.compress(inner), attributes | 1)
