"""decode and encode on files of frames."""

import json
import struct
import unittest

from batches import join_group, produce, sealed
from command import CommandTest, b64, frame, list_groups, outline, request, response

# One record, k=v with the header h=null, at offset 5 and time 7.
RECORD = bytes.fromhex("16000000026b0276020268 01")


def batch(records=RECORD):
    return sealed(records, 7, base_offset=5)


class Decode(CommandTest):
    def both(self, requests, responses, **options):
        """Decodes two files, and checks that encode gives both back."""
        files = self.file("in", b"".join(requests)), self.file("out", b"".join(responses))
        lines = self.decode(*files, **options)
        if not options:
            again = self.folder / "again"
            self.assertEqual(self.encode(lines, "--responses", again), files[0].read_bytes())
            self.assertEqual(again.read_bytes(), files[1].read_bytes())
        return lines

    def test_a_line(self):
        self.assertEqual(
            self.kwire("decode", stdin=request(3, 1, 7, b"\xff" * 4)),
            b'{"api":"Metadata","apiKey":3,"version":1,"correlationId":7,"clientId":"test",'
            b'"request":{"topics":null}}\n',
        )
        self.assertEqual(self.decode(), [])

    def test_nothing_is_lost(self):
        tags = bytes.fromhex("01 05 01 aa")
        frames = [
            request(3, 12, 1, tags + bytes.fromhex("00 01 00") + tags + b"\1\0\0", client=b"\xff"),
            request(999, 0, 2, b"abc"),
            request(3, 99, 3, tags + b"abc"),
            frame(struct.pack(">hhii", 7, 0, 4, 1)),  # The header of this version has no client id.
        ]
        lines = self.both(frames, [response(2, b"xyz")])
        self.assertEqual(lines[0]["headerTags"], [{"tag": 5, "data": "qg=="}])
        self.assertEqual(lines[0]["request"]["_unknownTaggedFields"], lines[0]["headerTags"])
        self.assertEqual(
            (lines[0]["spareBytes"], lines[0]["clientId"]), ("AQAA", {"base64": "/w=="})
        )
        self.assertEqual((lines[1]["api"], lines[1]["request"]), (None, "YWJj"))
        self.assertEqual((lines[2]["opaque"], lines[2]["response"]), (True, "eHl6"))
        self.assertEqual(lines[4]["request"], {"brokerId": 1})

    def test_what_kafka_would_not_write_comes_back_canonical(self):
        padded = request(3, 12, 1, bytes.fromhex("00 8100 02 00 8000"))
        canonical = request(3, 12, 1, bytes.fromhex("00 01 01 00 00"))
        self.assertEqual(self.encode(self.decode(stdin=padded)), canonical)

    def test_zeros_are_not_kafka(self):
        for zeros in (bytes(64), frame(bytes(64))):
            self.assertEqual(self.decode(stdin=zeros, status=1), [])
            self.assertIn("this is not Kafka's protocol", self.errors)

    def test_responses_alone(self):
        for choice in ("ListGroups:0", "16:0", "LIST_GROUPS:v0"):
            (line,) = self.decode("--response", choice, stdin=list_groups(4)[1])
            self.assertEqual(line["response"], {"errorCode": 0, "groups": []})
            self.assertNotIn("clientId", line)

    def test_acks_zero_has_no_response(self):
        asked, answer = list_groups(1)
        lines = self.both([produce(1, acks=0), asked], [answer])
        self.assertEqual(outline(lines)[1:], ["ListGroups 1 request", "ListGroups 1 response"])

    def test_a_refused_api_versions_is_read_as_version_0(self):
        refusal = response(1, bytes.fromhex("0023 00000001 0012 0000 0003"))
        for version in (4, 99):
            line = self.both([request(18, version, 1, b"\0\1\1\0")], [refusal])[1]
            self.assertEqual((line["version"], line["response"]["errorCode"]), (0, 35))

    def test_bare_sasl_tokens(self):
        handshake = request(17, 0, 1, b"\0\5PLAIN"), response(1, bytes(6))
        tokens = [frame(b"\0user\0a password"), frame(b"")]
        asked, answer = list_groups(2)
        for answered in (2, 1):
            lines = self.both(
                [handshake[0], *tokens, asked], [handshake[1], *tokens[:answered], answer]
            )
            exchange = ["saslToken None request", "saslToken None response"] * 2
            self.assertEqual(outline(lines)[2:-2], exchange[: 2 + answered])
            self.assertEqual(outline(lines)[-1], "ListGroups 2 response")

    def test_a_fault_has_its_place_and_follows_the_good_output(self):
        good = list_groups(1)[0]
        for bad, cause in [
            (
                request(3, 1, 2, b"\0\0\0\x09"),
                "topics: count 9 exceeds the 0 bytes left, at byte 36",
            ),
            (good[:-1], "a frame of 14 bytes is cut off after 13, at byte 18"),
            (b"\xff" * 4, "frame size -1 is negative, at byte 18"),
            (frame(b"\0"), "header.key: needs 2 bytes, but 1 are left, at byte 22"),
        ]:
            self.assertEqual(len(self.decode(stdin=good + bad, status=1)), 1)
            self.assertRegex(self.errors, "^kwire: standard input: frame 2: .*" + cause)
        self.decode("--max-frame-size", "13", stdin=good, status=1)
        self.decode(stdin=good.hex().encode(), status=1)
        self.assertIn("add --hex", self.errors)
        self.both([good], [list_groups(2)[1]], status=1)
        self.assertIn("out: frame 1: no waiting request has correlation id 2", self.errors)


class Expand(CommandTest):
    def batches(self, records, status=0):
        lines = self.decode("--expand", stdin=produce(1, records), status=status)
        self.assertEqual(self.encode(lines), produce(1, records))
        return lines[0]["request"]["topicData"][0]["partitionData"][0]["recordsExpanded"]

    def test_records(self):
        whole, tail = self.batches(batch() + batch()[:20])
        headers = [{"key": "h", "value": None}]
        record = {"offset": 5, "timestamp": 7, "key": "aw==", "value": "dg==", "headers": headers}
        self.assertEqual((whole["records"], whole["compression"]), ([record], "none"))
        self.assertEqual(tail, {"partialBytes": 20})

    def test_a_header_key_is_always_a_string(self):
        (whole,) = self.batches(batch(RECORD.replace(b"h", b"\x9b")))
        header = {"key": "\ufffd", "keyBytes": "mw==", "value": None}
        self.assertEqual(whole["records"][0]["headers"], [header])

    def test_a_damaged_batch_is_a_fault_and_the_next_is_read(self):
        damaged, whole = self.batches(batch()[:-1] + b"\3" + batch(), status=1)
        self.assertIn("crc", damaged["error"].lower())
        self.assertEqual(len(whole["records"]), 1)

    def test_subscriptions_of_consumers_only(self):
        def protocol(*arguments):
            return self.decode("--expand", stdin=join_group(*arguments))[0]["request"]["protocols"][
                0
            ]

        subscription = b"\0\0\0\0\0\1\0\1t\xff\xff\xff\xff"
        expanded = {"version": 0, "value": {"topics": ["t"], "userData": None}}
        self.assertEqual(protocol(b"consumer", subscription)["metadataExpanded"], expanded)
        self.assertEqual(
            protocol(b"connect", subscription), {"name": "p", "metadata": b64(subscription)}
        )
        self.assertIn("error", protocol(b"consumer", subscription[:7])["metadataExpanded"])


class Encode(CommandTest):
    LINE = {
        "api": "ListGroups",
        "version": 0,
        "correlationId": 1,
        "clientId": "test",
        "request": {},
    }

    def test_text_as_editors_and_jq_save_it(self):
        line = self.LINE | {"clientId": '\U0001f600}"\\'}
        expected = request(16, 0, 1, client=line["clientId"].encode()) * 2
        text = (json.dumps(line, indent=2, ensure_ascii=False) + "\r\n\r\n") * 2
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            self.assertEqual(self.kwire("encode", stdin=text.encode(encoding)), expected)

    def test_utf16_of_either_order_wherever_a_read_ends(self):
        line = self.LINE | {"clientId": "\u20ac\U0001f600" * 4000}
        expected = request(16, 0, 1, client=line["clientId"].encode()) * 9
        text = "\ufeff" + json.dumps(line, ensure_ascii=False) * 9
        for encoding in ("utf-16-le", "utf-16-be"):
            self.assertEqual(self.kwire("encode", stdin=text.encode(encoding)), expected)

    def test_half_a_character_of_utf16_follows_the_good_output(self):
        good = (json.dumps(self.LINE) + "\n").encode("utf-16")
        expected = self.kwire("encode", stdin=good)
        for tail in (b"{", b"\x3d\xd8", b"\x3d\xd8{\0", b"\x00\xde{\0"):
            self.assertEqual(self.kwire("encode", stdin=good + tail, status=1), expected)
            self.assertIn("half a character", self.errors)

    def test_a_mistake_has_its_line_and_follows_the_good_output(self):
        for change, cause in [
            ({"request": {"x": 1}}, 'request: has no such field: "x"'),
            ({"version": 40000}, "version: must be an integer from -32768 to 32767"),
            ({"version": 99}, "its body must be base64"),
            ({"apiKey": 3}, "apiKey: is not the key of ListGroups"),
            ({"api": "Nope"}, 'no API is named "Nope"'),
            ({"response": {}}, "needs either"),
            ({"\x1b": 1}, 'a frame has no key "\\u001b"'),
        ]:
            self.assertEqual(
                self.encode([self.LINE, self.LINE | change], status=1), list_groups(1)[0]
            )
            self.assertIn("standard input: line 2: ", self.errors)
            self.assertIn(cause, self.errors)
        for text, place in [
            (b'\n{"a":\n x}', "line 3, column 2"),
            (b'{"a', "line 1"),
            (b"[1]", "line 1"),
        ]:
            self.kwire("encode", stdin=text, status=1)
            self.assertIn(place, self.errors)

    def test_an_array_of_lines(self):
        expected = list_groups(1)[0] * 2
        for indent in (None, 2):
            text = json.dumps([self.LINE] * 2, indent=indent).encode()
            self.assertEqual(self.kwire("encode", stdin=text), expected)
        self.assertEqual(self.kwire("encode", stdin=b"[]\n" + text * 2), expected * 2)
        self.assertEqual(self.kwire("encode", stdin=text[:-1], status=1), expected)
        self.assertIn("the array has no end", self.errors)
        line = json.dumps(self.LINE)
        for text in (f"[{line} {line}]", f"[{line},]", f"[[{line}]]", f"{line},{line}", "]"):
            self.kwire("encode", stdin=text.encode(), status=1)

    def test_limits(self):
        for flag in ("--max-line-size", "--max-depth", "--max-message-memory", "--max-frame-size"):
            self.assertEqual(self.encode([self.LINE], flag, "1", status=1), b"")
        self.encode([self.LINE], "--max-line-size", "1KiB")

    def test_the_input_is_not_overwritten(self):
        lines = self.file("lines", b"{}")
        self.kwire("encode", lines, "--responses", lines, status=2)
        self.assertEqual(lines.read_bytes(), b"{}")


if __name__ == "__main__":
    unittest.main()
