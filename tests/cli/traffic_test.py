"""Who is slow or failing: what a capture's lines add, filters, the summary, and cut packets."""

import base64
import os
import pty
import random
import signal
import struct
import subprocess
import unittest

from batches import batch, produce
from captures import Connection, pcap
from command import KWIRE, CommandTest, list_groups, objects, outline, request, response
from vectors import read_cases, wants_acks

TOPIC_ID = bytes(range(16))
ID_TEXT = base64.urlsafe_b64encode(TOPIC_ID).decode().rstrip("=")
HEADERS = 54  # Ethernet, IP and TCP.


def refusal(correlation_id, *codes):
    """A Produce v3 response, with a code for each of the topics t, u and so on."""
    body = struct.pack(">i", len(codes))
    for number, code in enumerate(codes):
        body += struct.pack(">hBiihqq", 1, ord("t") + number, 1, 0, code, 0, -1)
    return response(correlation_id, body + bytes(4))


def metadata(link):
    """In version 12. The topic's error code stands before its name."""
    topic = b"\0\5\7orders" + TOPIC_ID + b"\0\1" + bytes(5)
    packets = link.ask(request(3, 12, 50, bytes(5), client=b"admin"))
    return packets + link.answer(
        response(50, bytes(5) + b"\1\0" + bytes(4) + b"\2" + topic + b"\0")
    )


def produce_by_id(link, correlation_id):
    """In version 13. The response names no topic."""
    body = b"\0\0\0\1" + bytes(4) + b"\2" + TOPIC_ID + b"\2" + bytes(4) + b"\4abc" + bytes(3)
    packets = link.ask(request(0, 13, correlation_id, body, client=b"java"))
    return packets + link.answer(response(correlation_id, b"\0\1" + bytes(5)))


def mixed_capture():
    one, two = Connection(1), Connection(2)
    packets = one.open() + two.open() + produce_by_id(two, 1) + metadata(two)
    packets += produce_by_id(two, 2) + one.ask(produce(3)) + one.answer(refusal(3, 0, 6, 10, 6))
    return pcap(packets + one.ask(produce(4)) + one.answer(refusal(4, 0)))


def is_start_of(part, whole):
    if isinstance(part, dict):
        return all(key in whole and is_start_of(part[key], whole[key]) for key in part)
    if isinstance(part, list):
        return len(part) <= len(whole) and all(map(is_start_of, part, whole))
    return part == whole or base64.b64decode(whole).startswith(base64.b64decode(part))


class Lines(CommandTest):
    def test_a_response_says_who_asked_how_long_it_took_and_what_failed(self):
        link = Connection()
        asked, answers = produce(1) + produce(2), refusal(1, 6, 10, 6, 999) + refusal(2, 0)
        packets = link.ask(asked, len(produce(1))) + link.answer(answers)
        lines = self.decode(stdin=pcap(packets, times=[10, 30, 2_000_000]))
        told = [[line[key] for key in ("clientId", "latencyMicros")] for line in lines[2:]]
        self.assertEqual(told, [["test", 1_999_990], ["test", 1_999_970]])
        self.assertEqual(lines[2]["errors"][:2], ["NOT_LEADER_OR_FOLLOWER", "MESSAGE_TOO_LARGE"])
        self.assertIn("999", lines[2]["errors"][2])
        self.assertEqual((lines[3]["errors"], lines[0]["size"]), ([], len(produce(1)) - 4))
        self.assertEqual((self.encode(lines), self.errors), (asked + answers, ""))

    def test_an_id_has_its_name_once_metadata_gave_it(self):
        lines = self.decode(stdin=mixed_capture())
        self.assertEqual([line["topics"] for line in lines[:6:2]], [[ID_TEXT], [], ["orders"]])
        self.assertEqual(lines[4]["topicNames"], {ID_TEXT: "orders"})
        self.assertEqual(lines[5]["topics"], ["orders"])
        self.encode(lines)

    def test_filters(self):
        for flags, expected in {
            "--api metadata": "50 -50",
            "--api Produce:3,Metadata": "50 -50 3 -3 4 -4",
            "--client java --client admin": "1 -1 50 -50 2 -2",
            "--client 127.0.0.1:1": "3 -3 4 -4",
            "--client 127.0.0.1 --api Metadata": "50 -50",
            "--topic orders": "-50 2 -2",
            f"--topic {ID_TEXT}": "1 -1 -50 2 -2",
            "--errors": "-50 -3",
            "--error leader-not-available": "-50",
            "--error 10 --topic v": "-3",
            "--errors --topic t": "",
        }.items():
            lines = self.decode(*flags.split(), stdin=mixed_capture())
            ids = [line["correlationId"] * (1 if "request" in line else -1) for line in lines]
            self.assertEqual(" ".join(map(str, ids)), expected, flags)
            self.assertEqual("no frame passes" in self.errors, not expected)
        for flags in ("--api Nope", "--error Nope", "--error NONE", "--summary --expand"):
            self.kwire("decode", *flags.split(), status=2)

    def test_files_of_frames_are_filtered_and_summed_too(self):
        files = self.file("in", produce(1) + list_groups(2)[0]), self.file("out", refusal(1, 6))
        self.assertEqual(outline(self.decode("--errors", *files)), ["Produce 1 response"])
        row = self.decode("--summary", "--json", "--client", "test", *files)[0]
        self.assertEqual([row["responses"], row["failed"], row["p50Micros"]], [1, 1, None])


class Summary(CommandTest):
    def test_rows(self):
        rows = self.decode("--summary", "--json", stdin=mixed_capture())
        found = {(row.get("topic") or row.get("clientId"), row["api"]): row for row in rows}
        keys = "requests", "responses", "failed", "recordBytes", "errors"
        both = {"NOT_LEADER_OR_FOLLOWER": 1, "MESSAGE_TOO_LARGE": 1}
        for name, expected in {
            None: [4, 4, 1, 6, both],
            "test": [2, 2, 1, 0, both],
            "t": [2, 2, 0, 0, {}],
            "v": [0, 1, 1, 0, {"MESSAGE_TOO_LARGE": 1}],
            "orders": [2, 2, 0, 6, {}],  # One of them came before the Metadata.
        }.items():
            self.assertEqual([found[name, "Produce"][key] for key in keys], expected, name)
        self.assertEqual(found["test", "Produce"]["requestBytes"], 2 * (len(produce(1)) - 4))

    def test_percentiles(self):
        chance, link, packets, times = random.Random(1), Connection(), [], []
        waits = [int(10 ** chance.uniform(1, 7)) for _ in range(1000)]
        for number, wait in enumerate(waits):
            asked, answer = list_groups(number)
            packets += link.ask(asked) + link.answer(answer)
            times += [number * 10**7, number * 10**7 + wait]
        row = self.decode("--summary", "--json", stdin=pcap(packets, times=times))[0]
        self.assertEqual(row["maxMicros"], max(waits))
        for percent in (50, 90, 99):
            exact = sorted(waits)[percent * 10 - 1]
            self.assertTrue(exact <= row[f"p{percent}Micros"] <= exact * 1.008, percent)

    def test_only_a_terminal_gets_a_histogram(self):
        link = Connection()
        packets = link.ask(produce(1)) + link.answer(refusal(1, 6))
        capture = self.file("capture", pcap(packets, times=[0, 2500]))
        text = self.kwire("decode", "--summary", capture).decode()
        self.assertRegex(text, r"test +127.0.0.1 +Produce +1 +1 +1 .* 2.5 ms +NOT_LEADER_OR_F")
        screen, terminal = pty.openpty()
        subprocess.run([KWIRE, "decode", "--summary", capture], stdout=terminal, check=True)
        self.assertIn("···█········".encode(), os.read(screen, 4096))
        os.close(terminal)
        os.close(screen)

    def test_a_capture_that_breaks_off_is_summed_up_to_there(self):
        rows = self.decode("--summary", "--json", stdin=mixed_capture()[:-1], status=1)
        self.assertEqual((rows[0]["requests"], rows[0]["responses"]), (4, 3))

    def test_an_interrupt_waits_for_the_end_of_a_pipe(self):
        link = Connection()
        command = [KWIRE, "decode", "--summary", "--json"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            # It is more than the pipe holds, so the command has started once this returns.
            process.stdin.write(pcap(link.ask(produce(1, bytes(2 << 20)))))
            process.send_signal(signal.SIGINT)
            self.assertEqual(objects(process.communicate()[0])[0]["requests"], 1)


class CutPackets(CommandTest):
    def test_a_frame_over_many_packets_and_the_one_behind_it(self):
        link, records = Connection(), batch(0, [(b"k", bytes(40))] * 50)
        packets = link.open() + link.ask(produce(1, records) + list_groups(2)[0], 600)
        packets += link.answer(refusal(1, 10)) + link.answer(list_groups(2)[1])
        lines = self.decode("--expand", stdin=pcap(packets, snapshot=256), status=1)
        expected = ["Produce 1 request", "ListGroups 2 request"]
        self.assertEqual(outline(lines)[:2], expected)
        self.assertEqual([line.get("cut") for line in lines], [True, None, None, None])
        self.assertEqual(lines[0]["size"], len(produce(1, records)) - 4)
        self.assertEqual(lines[0]["capturedSize"], 256 - HEADERS - 4)
        self.assertEqual(lines[2]["errors"], ["MESSAGE_TOO_LARGE"])
        self.assertRegex(self.errors, r"^[^\n]*1 of 4 frames have only their start\n$")

        (first,) = lines[0]["request"]["topicData"][0]["partitionData"][0]["recordsExpanded"]
        self.assertEqual([first["unchecked"], first["count"], len(first["records"])], [True, 50, 2])
        whole_ones = list_groups(2)[0] + refusal(1, 10) + list_groups(2)[1]
        self.assertEqual(self.encode(lines), whole_ones)
        self.assertIn("left out", self.errors)

    def test_a_frame_that_starts_after_the_cut_is_owned_up_to(self):
        link = Connection()
        packets = link.open() + link.ask(produce(1, bytes(300)) + produce(2)) + link.ask(produce(3))
        packets += link.answer(b"".join(refusal(number, 0) for number in (1, 2, 3)))
        capture = pcap(packets, snapshot=256)
        ids = [line["correlationId"] for line in self.decode(stdin=capture, status=1)]
        self.assertEqual(ids, [1, 3, 1, None, 3])
        self.decode("--summary", "--json", stdin=capture, status=1)
        self.assertRegex(self.errors, f"(?s)and {len(produce(2))} bytes of .*left out 1 frames")

    def test_a_cut_at_each_byte_of_a_header(self):
        for kept in range(len(produce(7))):
            link = Connection()
            packets = link.open() + link.ask(list_groups(1)[0])
            packets += link.ask(list_groups(2)[0] + produce(7))
            capture = pcap(packets, snapshot=HEADERS + len(list_groups(2)[0]) + kept)
            expected = [] if kept < 4 else ["cut None"] if kept < 12 else ["Produce 7"]
            lines = outline(self.decode(stdin=capture, status=1))
            self.assertEqual(lines[2:], [each + " request" for each in expected], kept)

    def test_a_length_past_the_end_of_the_frame_is_no_cut(self):
        link, asked = Connection(), produce(1, bytes(300))
        asked = asked[:-304] + struct.pack(">i", 301) + bytes(300)
        lines = self.decode(stdin=pcap(link.open() + link.ask(asked), snapshot=256), status=1)
        self.assertEqual(outline(lines), ["malformed None request"])
        self.assertIn("length 301 exceeds the 300 bytes left", self.errors)

    def test_each_of_kafkas_vectors_gives_the_start_of_what_it_gives_whole(self):
        link, cases = Connection(), read_cases("newest")
        packets, questions = link.open() + link.ask(list_groups(0)[0]), {}
        for number, case in enumerate(cases, 1):
            if case.api in ("SaslHandshake", "ApiVersions"):  # These change how frames are read.
                continue
            if case.side == "request":
                packets += link.ask(case.frame(number))
                if case.api != "Produce" or wants_acks(case, case.version):
                    questions[case.key, case.version] = case
            else:
                packets += link.ask(questions[case.key, case.version].frame(number))
                packets += link.answer(case.frame(number))
        whole = self.decode(stdin=pcap(packets))
        cut = self.decode(stdin=pcap(packets, snapshot=HEADERS + 70), status=1)
        self.assertEqual(outline(cut), outline(whole))
        self.assertGreater(sum("cut" in line for line in cut), 500)
        for part, line in zip(cut, whole, strict=True):
            side = "request" if "request" in line else "response"
            self.assertTrue(is_start_of(part[side], line[side]), part)


class Bodies(CommandTest):
    def test_a_body_in_each_form(self):
        body = produce(1, b"\xaa\xfb")[18:]  # It starts with a null, which is // in base64.
        (expected,) = self.decode(stdin=produce(1, b"\xaa\xfb"))
        signed = [byte - 256 * (byte > 127) for byte in body]
        for text in (
            body.hex(),
            body.hex(" "),
            base64.b64encode(body).decode(),
            list(body),
            signed,
        ):
            flags = "--hex", "--request-body", "Produce:3"
            (line,) = self.decode(*flags, stdin=f"{text}\n".encode())
            self.assertEqual([line["request"], line["correlationId"]], [expected["request"], None])
        self.assertTrue(self.encode([line]).endswith(body))

    def test_a_response_spare_bytes_and_faults(self):
        flags = "--response-body", "ListGroups:0"
        (line,) = self.decode(*flags, stdin=b"\0\x0f" + bytes(5))
        self.assertEqual([line["response"]["errorCode"], line["spareBytes"]], [15, "AA=="])
        self.decode(*flags, stdin=bytes(3), status=1)
        self.assertIn("ListGroupsResponse.groups: needs 4 bytes", self.errors)
        self.decode(*flags, "--max-frame-size", "5", stdin=bytes(6), status=1)
        for api in ("Fetch", "Fetch:99", "999:0"):
            self.decode("--request-body", api, status=2)
        self.decode("--hex", stdin=b"ffffffff", status=1)
        self.assertIn("--request-body", self.errors)


if __name__ == "__main__":
    unittest.main()
