"""encode drops no key in silence: it builds what is expanded, or says why it cannot."""

import copy
import struct
import unittest

from batches import batch, join_group, produce
from command import CommandTest, b64, frame, list_groups, request, response

RECORDS = [(b"k", b"\xff\xfe\x80", b"h", None, b"\x9b", b""), (None, None), (b"", b"")]
BATCHES = batch(5, RECORDS) + batch(8, [(b"a", b"b")])
SUBSCRIPTION = b"\0\0\0\0\0\1\0\1t\xff\xff\xff\xff"


def fetched(records):
    """A response of version 4."""
    start = struct.pack(">iih1siihqqi", 0, 1, 1, b"t", 1, 0, 0, 9, 9, -1)
    return response(1, start + frame(records))


def partition_of(line):
    if "request" in line:
        return line["request"]["topicData"][0]["partitionData"][0]
    return line["response"]["responses"][0]["partitions"][0]


class Batches(CommandTest):
    def expanded(self, records=BATCHES, **options):
        (line,) = self.decode("--expand", stdin=produce(1, records), **options)
        return line, partition_of(line)

    def test_an_expansion_alone_gives_the_same_bytes(self):
        for data, flags in ((produce(1, BATCHES), []), (fetched(BATCHES), ["--response=Fetch:4"])):
            (line,) = self.decode("--expand", *flags, stdin=data)
            partition_of(line)["records"] = None
            self.assertEqual(self.encode([line]), data)
            del partition_of(line)["records"]
            self.assertEqual((self.encode([line]), self.errors), (data, ""))

    def test_every_field_of_a_header_is_built_with_every_codec(self):
        line, partition = self.expanded()
        del partition["records"], partition["recordsExpanded"][1]
        stated = partition["recordsExpanded"][0]
        stated |= {"producerId": 3, "producerEpoch": 4, "baseSequence": 6, "lastOffset": 20}
        stated |= {"isTransactional": True, "partitionLeaderEpoch": 2, "deleteHorizon": 9}
        stated["timestampType"] = "LogAppendTime"
        for codec in ("none", "gzip", "snappy", "lz4", "zstd"):
            stated["compression"] = codec
            (again,) = self.decode("--expand", stdin=self.encode([line]))
            (built,) = partition_of(again)["recordsExpanded"]
            self.assertEqual(built, stated | {"size": built["size"], "crc": built["crc"]})
            self.assertEqual(self.encode([again]), self.encode([line]))

    def test_a_batch_needs_only_its_records(self):
        line, partition = self.expanded()
        del partition["records"]
        records = [{"value": b64(b"v")}, {}]
        partition["recordsExpanded"] = [{"partitionLeaderEpoch": 0, "records": records}]
        expected = batch(0, [(None, b"v"), (None, None)], timestamp=-1)
        self.assertEqual(self.encode([line]), produce(1, expected))

    def test_an_edit_beside_stale_bytes_is_refused(self):
        edits = {
            "[0].records[0].value": lambda all: all[0]["records"][0].update(value="AA=="),
            "[0].records[1].key": lambda all: all[0]["records"][1].update(key=""),
            "[0].records[0].headers": lambda all: all[0]["records"][0].pop("headers"),
            "[1].records[0].timestamp": lambda all: all[1]["records"][0].update(timestamp=1),
            "[0].records": lambda all: all[0]["records"].pop(),
            "[1].records": lambda all: all[1]["records"].append({}),
            "[0].compression": lambda all: all[0].update(compression="zstd"),
            "[0].deleteHorizon": lambda all: all[0].update(deleteHorizon=1),
            "": lambda all: all.append({"records": [{}]}),
        }
        line, partition = self.expanded()
        sound = partition["recordsExpanded"]
        for place, edit in edits.items():
            partition["recordsExpanded"] = copy.deepcopy(sound)
            edit(partition["recordsExpanded"])
            self.assertEqual(self.encode([line], status=1), b"")
            self.assertIn(f"partitionData[0].recordsExpanded{place}: differs from", self.errors)

    def test_edited_bytes_win_over_a_stale_expansion(self):
        first, other = batch(5, RECORDS), batch(0, [(b"new", b"new")])
        edits = {
            "the base offset": struct.pack(">q", 70) + BATCHES[8:],
            "the leader's epoch": BATCHES[:12] + struct.pack(">i", 9) + BATCHES[16:],
            "a byte under the CRC": BATCHES[:-2] + b"c" + BATCHES[-1:],
            "cut short": BATCHES[:-1],
            "a batch dropped": first,
            "a batch added": other + BATCHES,
            "one batch replaced": first + other,
            "all replaced": other,
            "emptied": b"",
        }
        line, partition = self.expanded()
        for name, edited in edits.items():
            with self.subTest(name):
                partition["records"] = b64(edited)
                self.assertEqual(self.encode([line]), produce(1, edited))
                self.assertIn("recordsExpanded: left out, since it differs", self.errors)

    def test_edited_bytes_hide_no_edit_of_the_expansion(self):
        line, partition = self.expanded()
        partition["records"] = b64(struct.pack(">q", 70) + BATCHES[8:])
        partition["recordsExpanded"][1]["records"][0]["value"] = "AA=="
        self.assertEqual(self.encode([line], status=1), b"")
        self.assertIn("recordsExpanded[1].records[0].value: differs from", self.errors)

    def test_what_is_no_edit(self):
        late = batch(0, RECORDS, timestamp=2**63 - 1, compressed=True)
        line, partition = self.expanded(late)
        partition["recordsExpanded"][0]["records"][0]["timestamp"] = 9223372036854776000
        self.assertEqual((self.encode([line]), self.errors), (produce(1, late), ""))

        flags = "--expand", "--max-decompressed-size=1"
        limited = self.decode(*flags, stdin=produce(1, late), status=1)
        self.assertEqual((self.encode(limited), self.errors), (produce(1, late), ""))

    def test_what_cannot_be_built_is_named(self):
        for change, cause in [
            ({"recrods": []}, 'has no key "recrods"'),
            ({"records": [{"vaule": ""}], "count": 1}, 'records[0]: has no key "vaule"'),
            ({"records": [{}]}, "count: is not the number of records"),
            ({"records": [{"value": "*"}], "count": 1}, "records[0].value: is not base64"),
            ({"lastOffset": 5}, "cannot be the last offset"),
            ({"maxTimestamp": 1}, "timestamp: is after maxTimestamp"),
            ({"timestampType": "LogAppendTime", "maxTimestamp": 1}, "must be maxTimestamp"),
            ({"magic": 1}, "only a batch of magic 2"),
            ({"compression": "brotli"}, "compression: must be"),
            ({"isControl": 1}, "must be true or false"),
            ({"partialBytes": 20}, "damaged or cut off"),
        ]:
            line, partition = self.expanded()
            del partition["records"]
            partition["recordsExpanded"][0] |= change
            self.assertEqual(self.encode([line], status=1), b"")
            self.assertIn(cause, self.errors)

    def test_a_header_key_and_its_bytes_have_to_agree(self):
        line, partition = self.expanded()
        del partition["records"]
        partition["recordsExpanded"][0]["records"][0]["headers"][1]["key"] = "other"
        self.encode([line], status=1)
        self.assertIn("headers[1].key: differs from keyBytes", self.errors)


class Subscriptions(CommandTest):
    def expanded(self, metadata):
        (line,) = self.decode("--expand", stdin=join_group(b"consumer", metadata))
        return line, line["request"]["protocols"][0]

    def test_an_edit_is_built_once_the_stale_bytes_are_gone(self):
        line, protocol = self.expanded(SUBSCRIPTION)
        protocol["metadataExpanded"]["value"]["topics"] = ["u"]
        self.assertEqual(self.encode([line]), join_group(b"consumer", SUBSCRIPTION))
        self.assertIn("protocols[0].metadataExpanded: left out, since it differs", self.errors)
        del protocol["metadata"]
        expected = join_group(b"consumer", SUBSCRIPTION.replace(b"t", b"u"))
        self.assertEqual(self.encode([line]), expected)

    def test_edited_bytes_win_over_a_stale_expansion(self):
        edited = SUBSCRIPTION.replace(b"t", b"u")
        for old, new in ((SUBSCRIPTION, edited), (SUBSCRIPTION, b""), (SUBSCRIPTION[:7], edited)):
            line, protocol = self.expanded(old)
            protocol["metadata"] = b64(new)
            self.assertEqual(self.encode([line]), join_group(b"consumer", new))
            self.assertIn("metadataExpanded: left out, since it differs", self.errors)

    def test_one_that_stops_after_a_whole_field_has_defaults_for_the_rest(self):
        short = bytes.fromhex("0002 00000001 000174 00000000")
        line, protocol = self.expanded(short)
        value = {"topics": ["t"], "userData": "", "ownedPartitions": [], "generationId": -1}
        self.assertEqual(protocol["metadataExpanded"], {"version": 2, "value": value})
        self.assertEqual(self.encode([line]), join_group(b"consumer", short))
        self.assertEqual(self.errors, "")
        self.assertIn("error", self.expanded(short + b"\0")[1]["metadataExpanded"])

    def test_odd_bytes_pass_unchanged_but_cannot_be_built(self):
        later = b"\0\x09" + SUBSCRIPTION[2:] + bytes(8) + b"\xff\xff" + b"more"
        for metadata in (b"\1", SUBSCRIPTION[:7], b"\xff\xff", later):
            line, protocol = self.expanded(metadata)
            self.assertEqual(self.encode([line]), join_group(b"consumer", metadata))
            del protocol["metadata"]
            self.encode([line], status=1)


class OtherKeys(CommandTest):
    def test_an_expansion_of_a_plain_field_is_refused(self):
        body = {"acks": 1, "acksExpanded": 0}
        self.encode([{"api": "Produce", "version": 3, "request": body}], status=1)
        self.assertIn("request.acksExpanded: acks holds no other format", self.errors)

    def test_a_bare_frame_has_no_header(self):
        line = {"bare": "saslToken", "api": None, "request": "qg=="}
        self.assertEqual(self.encode([line]), frame(b"\xaa"))
        for key, value in (("correlationId", 1), ("spareBytes", "qg=="), ("clientId", "c")):
            self.encode([line | {key: value}], status=1)
            self.assertIn(f"{key}: a bare frame", self.errors)

    def test_what_kafka_drops_too_gets_one_note(self):
        fetch = {"api": "Fetch", "version": 4, "request": {}}
        plain = self.encode([fetch | {"request": {"rackId": ""}}])
        self.assertEqual(self.errors, "")
        self.assertEqual(self.encode([fetch | {"request": {"rackId": "r"}}] * 2), plain * 2)
        self.assertEqual(self.errors.count("request.rackId: left out, since version 4"), 1)

        named = {"api": "ListGroups", "version": 0, "correlationId": 1, "clientId": "test"}
        self.assertEqual(self.encode([named | {"request": {}}]), request(16, 0, 1))
        self.assertEqual(self.errors, "")
        self.assertEqual(self.encode([named | {"response": {}}] * 2), list_groups(1)[1] * 2)
        self.assertEqual(self.errors.count("clientId: left out"), 1)
        self.encode([named | {"api": "ControlledShutdown", "request": {}}])
        self.assertIn("clientId: left out", self.errors)


if __name__ == "__main__":
    unittest.main()
