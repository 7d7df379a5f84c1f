"""Writes batches, and the frames that carry them."""

import gzip
import struct

from command import frame, request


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


def batch(base_offset, records, timestamp=1_700_000_000_000, compressed=False):
    """Each record is a key and a value, and then the same two for each of its headers."""
    contents = b""
    for delta, (key, value, *headers) in enumerate(records):
        fields = b"\0\0" + varint(delta) + sized(key) + sized(value) + varint(len(headers) // 2)
        contents += sized(fields + b"".join(map(sized, headers)))
    header = (compressed, len(records) - 1, timestamp, timestamp, -1, -1, -1, len(records))
    checked = struct.pack(">hiqqqhii", *header)
    checked += gzip.compress(contents) if compressed else contents
    return struct.pack(">qiibI", base_offset, len(checked) + 9, 0, 2, crc32c(checked)) + checked


def produce(correlation_id, records=b"", acks=1):
    body = struct.pack(">hhiih", -1, acks, 0, 1, 1) + b"t" + struct.pack(">ii", 1, 0)
    return request(0, 3, correlation_id, body + frame(records))


def join_group(protocol_type, metadata):
    body = b"\0\1g" + bytes(6) + struct.pack(">h", len(protocol_type)) + protocol_type
    return request(11, 0, 1, body + b"\0\0\0\1\0\1p" + frame(metadata))
