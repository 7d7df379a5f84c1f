"""Batches with any header, in any magic."""

import gzip
import struct
import zlib

from batches import record, sealed

TIME = 1_700_000_000_000
TRANSACTIONAL, CONTROL = 0x10, 0x20


def batch(
    offset: int, records: list, attributes: int = 0, producer: int = -1, epoch: int = 0
) -> bytes:
    """Each of `records` is the arguments of `record`."""
    contents = b"".join(record(*fields, delta=delta) for delta, fields in enumerate(records))
    identity = (producer, -1, -1) if producer < 0 else (producer, 0, 2**31 - 2)
    whole = sealed(
        contents, TIME, base_offset=offset, count=len(records), codec=attributes, producer=identity
    )
    return whole[:12] + struct.pack(">i", epoch) + whole[16:]


def plain(offset: int, count: int = 1, epoch: int = 0) -> bytes:
    """A record's value is its offset and its leader epoch."""
    offsets = range(offset, offset + count)
    return batch(offset, [(b"k%d" % (n % 3), b"%d@%d" % (n, epoch)) for n in offsets], epoch=epoch)


def in_transaction(offset: int, producer: int) -> bytes:
    return batch(offset, [(b"k", b"v")], TRANSACTIONAL, producer)


def marker(offset: int, producer: int, commits: bool) -> bytes:
    fields = (struct.pack(">hh", 0, commits), bytes(6))
    return batch(offset, [fields], TRANSACTIONAL | CONTROL, producer)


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
