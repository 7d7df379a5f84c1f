"""decode on captures with each kind of trouble that TCP and recording bring."""

import random
import struct
import subprocess
import unittest

from captures import LINKS, Connection, pcap, pcapng
from command import KWIRE, CommandTest, frame, list_groups, outline, request, response


def exchange(connection, correlation_id, size=60000):
    asked, answer = list_groups(correlation_id)
    return connection.ask(asked, size) + connection.answer(answer, size)


def pairs(*ids):
    return [f"ListGroups {each} {side}" for each in ids for side in ("request", "response")]


def smpp(command, sequence, body=b""):
    """Its size counts itself, and its header reads as that of a Produce request."""
    return struct.pack(">4I", 16 + len(body), command, 0, sequence) + body


class Capture(CommandTest):
    def read(self, packets, *arguments, **options):
        return outline(self.decode(*arguments, stdin=pcap(packets), **options))

    def test_formats_links_and_addresses(self):
        for ipv6, host in ((False, "127.0.0.1"), (True, "[::1]")):
            link = Connection(ipv6=ipv6)
            packets = link.open() + exchange(link, 1)
            files = [pcap(packets, name) for name in LINKS]
            for capture in [*files, pcap(packets, order=">"), pcapng(packets)]:
                lines = self.decode(self.file("capture", capture))
                self.assertEqual((outline(lines), self.errors), (pairs(1), ""))
                origin = [lines[1][key] for key in ("timeMicros", "client", "server")]
                self.assertEqual(origin, [1000003, f"{host}:40000", f"{host}:9092"])
        self.assertEqual(self.encode(lines), b"".join(list_groups(1)))

    def test_segments_early_twice_and_overlapping(self):
        for seed in range(8):
            chance, link = random.Random(seed), Connection()
            packets = link.open()
            for number in range(4):
                for side, data in enumerate(list_groups(number)):
                    send, start = (link.ask, link.answer)[side], link.next[side]
                    pieces = send(data, chance.randint(1, 9))
                    link.next[side] = start
                    pieces += send(data, chance.randint(1, 9))
                    packets += chance.sample(pieces, len(pieces))
            self.assertEqual((self.read(packets), self.errors), (pairs(0, 1, 2, 3), ""))

    def test_several_connections_and_other_traffic(self):
        one, two, web = Connection(1), Connection(2), Connection(3)
        packets = one.open() + two.open() + web.open() + one.ask(list_groups(1)[0])
        packets += web.ask(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n") + web.answer(bytes(50))
        packets += two.ask(request(999, 0, 1)) + one.answer(list_groups(1)[1])
        packets += two.answer(response(1, b""))
        expected = [
            f"{api} 1 {side}" for side in ("request", "response") for api in ("ListGroups", None)
        ]
        self.assertEqual((self.read(packets), self.errors), (expected, ""))
        self.assertEqual(self.read(packets, "--port", "1"), pairs(1))
        self.read(packets, "--port", "3", status=1)
        self.assertIn("found no Kafka frame", self.errors)

    def test_protocols_that_resemble_kafka_are_not_taken_for_it(self):
        bind = b"user\0secret\0\0\x34\0\0\0"
        submit = b"\0\1\1" + b"4915112345678\0" * 2 + bytes(9) + b"\5hello"
        talks = [
            [smpp(command, first, bind), smpp(4, first + 1, submit), smpp(0x15, first + 2)]
            for command in (0, 1, 2, 9)
            for first in (1, 50, 0x14141)
        ]
        for talk in [*talks, [frame(bytes(64))] * 2, [frame(bytes(20))], [bytes(64)]]:
            for is_from_the_start in (True, False):
                other, kafka = Connection(1), Connection(2)
                packets = other.open() if is_from_the_start else []
                for data in talk:
                    packets += other.ask(data) + other.answer(smpp(0x80000004, 1, b"id\0"))
                self.assertEqual(self.read(packets + exchange(kafka, 1)), pairs(1))
                self.assertEqual(self.errors, "")
        self.assertEqual(self.read(packets, status=1), [])
        self.assertIn("found no Kafka frame", self.errors)

    def test_a_client_with_a_short_name_or_none_is_still_found(self):
        body = struct.pack(">hhiih1sii", -1, 1, 0, 1, 1, b"t", 1, 0) + frame(b"x" * 500)
        for name in (b"", b"a"):
            link = Connection()
            packets = link.open() + link.ask(request(0, 3, 1, body, client=name), 100)
            packets += link.ask(request(999, 0, 2, client=name))
            self.assertEqual(self.read(packets), ["Produce 1 request", "None 2 request"])
            self.assertEqual(self.errors, "")

    def test_interfaces_that_differ_in_snapshot_length(self):
        link = Connection()
        packets = link.open() + exchange(link, 1) + exchange(link, 2)
        for order in "<>":
            merged = pcapng(packets[:3], (65535, 262144), order) + pcapng(packets[3:], (99,), order)
            self.assertEqual(outline(self.decode(stdin=merged)), pairs(1, 2))
        for size in (10, 30, 42, len(merged) - 1):
            self.decode(stdin=merged[:size], status=1)

    def test_ports_used_again(self):
        old, new = Connection(), Connection(first=77)
        packets = old.open() + exchange(old, 1) + new.open() + exchange(new, 2)
        self.assertEqual(self.read(packets), pairs(1, 2))

    def test_a_start_in_the_middle(self):
        link = Connection()
        packets = link.answer(response(0, bytes(40))) + link.ask(bytes(30)) + exchange(link, 1, 4)
        packets += link.answer(list_groups(9)[1]) + link.ask(list_groups(2)[0][:9])
        self.assertEqual(self.read(packets), [*pairs(1), "unmatched None response"])
        self.assertRegex(self.errors, "(?s)skipped 30 bytes.*skipped 48 bytes.*is cut off")

    def test_a_lost_packet(self):
        link = Connection()
        packets = link.open() + exchange(link, 1) + link.ask(request(999, 0, 2, b"x" * 90), 40)
        del packets[-2]
        self.assertEqual(self.read(packets + exchange(link, 3), status=1), pairs(1, 3))
        self.assertIn("127.0.0.1:40000 > 127.0.0.1:9092: 40 bytes are missing", self.errors)

    def test_a_short_snapshot_length(self):
        link = Connection()
        packets = link.open() + link.ask(request(999, 0, 1, b"x" * 90)) + exchange(link, 2)
        lines = self.decode(stdin=pcap(packets, snapshot=100), status=1)
        self.assertEqual(outline(lines), ["None 1 request", *pairs(2)])
        self.assertIn("62 bytes are missing", self.errors)

    def test_sasl_tokens_and_a_malformed_frame(self):
        link = Connection()
        packets = link.open() + link.ask(request(17, 0, 1, b"\0\5PLAIN"))
        packets += link.answer(response(1, bytes(6))) + link.ask(frame(b"\0u\0p"))
        packets += link.answer(frame(b"")) + exchange(link, 2)
        packets += link.ask(request(3, 1, 3, b"\1")) + exchange(link, 4)
        tokens = ["saslToken None request", "saslToken None response"]
        expected = [*tokens, *pairs(2), "malformed None request", *pairs(4)]
        self.assertEqual(self.read(packets, status=1)[2:], expected)

    def test_memory_is_bounded(self):
        link = Connection()
        packets = link.open() + link.ask(request(999, 0, 1, b"x" * 9000), 1000) + exchange(link, 2)
        self.assertEqual(self.read(packets, "--max-capture-memory", "4KiB", status=1), pairs(2))
        self.assertIn("--max-capture-memory", self.errors)

    def test_a_file_that_is_cut_off(self):
        link = Connection()
        capture = pcap(link.open() + exchange(link, 1) + exchange(link, 2)[:1])
        self.assertEqual(outline(self.decode(stdin=capture[:-1], status=1)), pairs(1))
        self.assertIn("packet 5: truncated", self.errors)
        self.decode(stdin=capture[:10], status=1)

    def test_damaged_packets_do_not_crash_it(self):
        chance, packets = random.Random(1), []
        for port in range(2000):
            link = Connection(port, ipv6=port % 2)
            for packet in map(bytearray, link.open() + exchange(link, 1, 9) + exchange(link, 2)):
                if chance.random() < 0.3:
                    packet[chance.randrange(len(packet))] = chance.randrange(256)
                packets.append(packet)
        done = subprocess.run([KWIRE, "decode"], input=pcap(packets), capture_output=True)
        self.assertEqual(done.returncode, 1, done.stderr[-2000:])
        self.assertGreater(done.stdout.count(b"\n"), 1000)


if __name__ == "__main__":
    unittest.main()
