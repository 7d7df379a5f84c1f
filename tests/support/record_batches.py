"""Writes record batches with no help from kwire."""

import gzip
import struct

NO_PRODUCER = (-1, -1, -1)
GZIP, ZSTD = 1, 4


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 * (crc & 1))
    return crc ^ 0xFFFFFFFF


def varint(number):
    rest, encoded = (number << 1) ^ (number >> 63), b""
    while rest >= 0x80:
        encoded += bytes([rest & 0x7F | 0x80])
        rest >>= 7
    return encoded + bytes([rest])


def sized(data):
    return varint(-1) if data is None else varint(len(data)) + data


def record(key, value, *headers, delta=0):
    """`headers` are a key and a value for each."""
    fields = b"\0\0" + varint(delta) + sized(key) + sized(value) + varint(len(headers) // 2)
    return sized(fields + b"".join(map(sized, headers)))


def sealed(contents, timestamp, *, base_offset=0, count=1, codec=0, producer=NO_PRODUCER):
    """Puts a header before `contents`. `producer` is an id, an epoch and a sequence."""
    checked = struct.pack(">hiqqqhii", codec, count - 1, timestamp, timestamp, *producer, count)
    checked += contents
    return struct.pack(">qiibI", base_offset, len(checked) + 9, 0, 2, crc32c(checked)) + checked


def batch(base_offset, records, timestamp=1_700_000_000_000, compressed=False):
    """Each of `records` is the arguments of `record`."""
    contents = b"".join(record(*fields, delta=delta) for delta, fields in enumerate(records))
    codec, contents = (GZIP, gzip.compress(contents)) if compressed else (0, contents)
    return sealed(contents, timestamp, base_offset=base_offset, count=len(records), codec=codec)
