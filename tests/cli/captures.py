"""Writes small captures."""

import struct

SYN, ACK = 0x02, 0x10
LINKS = {  # The number of each link type, and its header for an EtherType.
    "ethernet": (1, lambda kind: bytes(12) + kind),
    "vlan": (1, lambda kind: bytes(12) + b"\x81\0\0\7" + kind),
    "sll": (113, lambda kind: bytes(14) + kind),
    "sll2": (276, lambda kind: kind + bytes(18)),
    "null": (0, lambda kind: b"\2\0\0\0"),
    "raw": (101, lambda kind: b""),
}


class Connection:
    """Each method returns IP packets. The client's sequence numbers soon wrap."""

    def __init__(self, port=40000, ipv6=False, first=2**32 - 10):
        self.ports, self.ipv6, self.next = (port, 9092), ipv6, [first, 5000]

    def open(self):
        return [self.segment(0, b"", SYN), self.segment(1, b"", SYN | ACK)]

    def ask(self, data, size=60000):
        return [self.segment(0, data[at : at + size]) for at in range(0, len(data), size)]

    def answer(self, data, size=60000):
        return [self.segment(1, data[at : at + size]) for at in range(0, len(data), size)]

    def segment(self, side, payload, flags=ACK):
        numbers = self.next[side] % 2**32, self.next[1 - side] % 2**32
        self.next[side] += len(payload) + bool(flags & SYN)
        ports = self.ports[side], self.ports[1 - side]
        tcp = struct.pack(">HHIIBB6x", *ports, *numbers, 5 << 4, flags) + payload
        if self.ipv6:
            return struct.pack(">B3xHBB", 0x60, len(tcp), 6, 64) + (bytes(15) + b"\1") * 2 + tcp
        return struct.pack(">BxH4xBB2x", 0x45, 20 + len(tcp), 64, 6) + b"\x7f\0\0\1" * 2 + tcp


def on_link(packet, link):
    kind = b"\x86\xdd" if packet[0] >> 4 == 6 else b"\x08\0"
    return (LINKS[link][1](kind) + packet).ljust(60, b"\xee")  # Ethernet pads short packets.


def pcap(packets, link="ethernet", order="<", snapshot=262144, times=None):
    """`times` are those of the packets, in microseconds. By default they are one apart."""
    parts = [struct.pack(order + "IHH8xII", 0xA1B2C3D4, 2, 4, snapshot, LINKS[link][0])]
    for number, packet in enumerate(packets):
        data = on_link(packet, link)
        kept = data[:snapshot]
        moment = divmod(times[number], 10**6) if times else (1, number % 10**6)
        parts += [struct.pack(order + "IIII", *moment, len(kept), len(data)), kept]
    return b"".join(parts)


def pcapng(packets, snapshots=(262144,), order="<"):
    """There is an interface for each snapshot length, and they take turns."""

    def block(kind, body):
        body += bytes(-len(body) % 4)
        size = struct.pack(order + "I", len(body) + 12)
        return struct.pack(order + "I", kind) + size + body + size

    parts = [block(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1))]
    parts += [block(1, struct.pack(order + "HHI", 1, 0, snapshot)) for snapshot in snapshots]
    for number, packet in enumerate(packets):
        data = on_link(packet, "ethernet")
        header = number % len(snapshots), 0, 10**6 + number, len(data), len(data)
        parts.append(block(6, struct.pack(order + "5I", *header) + data))
    return b"".join(parts)
