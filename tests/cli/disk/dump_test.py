"""`kwire dump` prints what kafka-dump-log does, filters, and carries on after damage."""

import os
import subprocess
import unittest

from batches import batch
from command import KWIRE, b64
from disk import DIRECTORIES, RELEASES, DiskTest, flip, last_log, segment, shorten
from dump_log import as_kafka_prints, read_report

STOPPED = DIRECTORIES / "newest" / "stopped"
FIRST_TIME = 1_700_000_001_000  # Of offset 0 in the topic "codecs"; each next is a second later.


class Agreement(DiskTest):
    def test_every_value_is_that_of_kafka_dump_log(self):
        compared = 0
        for report in DIRECTORIES.glob("*/*.txt"):
            for path, expected in read_report(report).items():
                with self.subTest(path):
                    ours = list(as_kafka_prints(self.dump(path)))
                    self.assertEqual(len(ours), len(expected))
                    for texts, kafka in zip(ours, expected, strict=True):
                        self.assertIn(kafka, texts)
                    compared += len(ours)
        self.assertGreater(compared, 1500)

    def test_the_directories_hold_a_little_of_everything(self):
        for release in RELEASES:
            lines = self.dump(DIRECTORIES / release / "stopped")
            codecs = {line["compression"] for line in lines if line["type"] == "batch"}
            self.assertEqual(codecs, {"none", "gzip", "snappy", "lz4", "zstd"})
            self.assertTrue(any("deleteHorizon" in line for line in lines))
            self.assertEqual(len({line["type"] for line in lines}), 14)

    def test_a_live_copy_has_the_same_records(self):
        for release in RELEASES:
            for partition in ("codecs-0", "preallocated-0"):
                live, stopped = (
                    self.dump(DIRECTORIES / release / state / partition, only="record")
                    for state in ("live", "stopped")
                )
                self.assertEqual(live, stopped)
            self.kwire("dump", DIRECTORIES / release / "live")
            self.assertEqual(self.errors, "")

    def test_a_record_has_the_promised_keys(self):
        headers = [{"key": "trace", "value": b64(b"id-6")}, {"key": "flag", "value": None}]
        expected = {"type": "record", "offset": 6, "timestamp": FIRST_TIME + 6000}
        expected |= {"key": b64(b"key-6"), "value": None, "headers": headers}
        self.assertEqual(self.dump(STOPPED / "codecs-0", only="record")[6], expected)


class Filters(DiskTest):
    def offsets(self, *flags):
        return [line["offset"] for line in self.dump(STOPPED / "codecs-0", *flags, only="record")]

    def test_by_offset_across_segments(self):
        self.assertEqual(self.offsets("--from-offset=48", "--to-offset=51"), [48, 49, 50, 51])
        self.assertEqual(self.offsets("--from-offset=200"), [])

    def test_by_time_in_any_spelling(self):
        for time in (
            str(FIRST_TIME + 39_000),
            "2023-11-14T22:14:00Z",
            "2023-11-14 22:14",
            "2023-11-14T22:13:59.001",
            "2023-11-14T23:44:00+01:30",
        ):
            self.assertEqual(self.offsets("--from-time", time)[0], 39, time)
        self.assertEqual(self.offsets("--to-time", "2023-11-14T22:13:22"), [0, 1])
        for time in ("yesterday", "2023-02-30", "01-02-03", "2023-11-14T25:00"):
            self.kwire("dump", STOPPED, "--from-time", time, status=2)

    def test_by_key(self):
        self.assertEqual(self.offsets("--key=key-16", "--to-offset=60"), [16, 33, 56])
        log = self.file("keys.log", batch(0, [(None, b"a"), (b"", b"b")]))
        self.assertEqual(
            [line["offset"] for line in self.dump(log, "--key", "", only="record")], [1]
        )

    def test_by_a_field_of_a_decoded_key(self):
        offsets = STOPPED / "__consumer_offsets-0"
        records = self.dump(offsets, only="record")
        for value in ("sticky", "codecs", 0):
            expected = [each for each in records if value in each["decodedKey"].values()]
            self.assertTrue(0 < len(expected) < len(records))
            self.assertEqual(self.dump(offsets, f"--key={value}", only="record"), expected)
        shares = self.dump(STOPPED / "__share_group_state-0", only="record")
        flag = "--key=" + shares[0]["decodedKey"]["topicId"]
        self.assertIn(shares[0], self.dump(STOPPED / "__share_group_state-0", flag))

    def test_an_empty_result_is_explained(self):
        self.assertEqual(
            self.dump(STOPPED / "__consumer_offsets-0", "--key=stick", only="record"), []
        )
        self.assertEqual(self.errors, "kwire: no record passes the filters\n")
        for flag, remark in [
            ("--to-time=1798282398", "is in January 1970; the unit is milliseconds"),
            ("--from-time=20240517", "is in January 1970"),
            ("--from-time=1798282398000000", "is after the year 5000; the unit is milliseconds"),
        ]:
            self.offsets(flag)
            self.assertIn(f"{flag.replace('=', ' ')} {remark}", self.errors)
        self.offsets("--from-time=0", "--to-time=1798282398000")
        self.assertEqual(self.errors, "")

    def test_only_batches_that_match_are_shown(self):
        lines = self.dump(STOPPED / "codecs-0", "--from-offset=7", "--to-offset=7", "--no-records")
        self.assertEqual([line["type"] for line in lines], ["file", "batch"])

    def test_an_offset_from_a_files_name_is_decimal(self):
        offset = f"{100:020}"
        partition = DIRECTORIES / "newest" / "stopped" / "codecs-0"
        lines = self.dump(partition, "--from-offset", offset, "--to-offset", offset, only="record")
        self.assertEqual([line["offset"] for line in lines], [100])


class Pipes(DiskTest):
    def test_a_piped_log_reads_as_its_file_does(self):
        preallocated = last_log(DIRECTORIES / "newest" / "live" / "preallocated-0")
        for log in (STOPPED / "codecs-0" / segment(0), preallocated):
            for name in ("-", "/dev/stdin", "/dev/fd/0"):
                heading, *lines = self.dump(name, stdin=log.read_bytes())
                self.assertEqual(heading, {"type": "file", "path": name})
                self.assertEqual(lines, self.dump(log)[1:])

    def test_filters_and_decoding_apply(self):
        log = last_log(STOPPED / "__consumer_offsets-0")
        flags = "--topic=__consumer_offsets", "--key=sticky"
        lines = self.dump("-", *flags, stdin=log.read_bytes(), only="record")
        self.assertIn("decodedKey", lines[0])
        self.assertEqual(lines, self.dump(log, *flags, only="record"))

    def test_damage_has_its_place_and_follows_the_good_output(self):
        good = batch(0, [(b"k", b"v")])
        for bad, cause in [
            (good[:-1], "the batch needs"),
            (good[:5], "the batch needs"),
            (good[:-1] + b"\1", "CRC"),
            (bytes(100) + b"\1", "length 0"),
            (good[:8] + b"\x7f" + good[9:], "--max-frame-size"),
        ]:
            self.assertEqual(len(self.dump("-", stdin=good + bad, only="record", status=1)), 1)
            self.assertRegex(self.errors, f"standard input: .*{cause}.* at byte [78]")


class Text(DiskTest):
    def test_contents_cannot_drive_a_terminal(self):
        log = self.file("\x1b.log", batch(5, [(b"\x1b[2J\n", b'\xff"'), (None, "é\x9b".encode())]))
        _, _, first, second = self.kwire("dump", log).decode().splitlines()
        time = "time=2023-11-14T22:13:20.000Z"
        self.assertEqual(first, rf'    record offset=5 {time} key="\u001b[2J\n" value="\xff\""')
        self.assertEqual(second, rf'    record offset=6 {time} key=null value="é\u009b"')
        self.assertNotIn(b"\x1b", self.kwire("dump", log) + self.kwire("verify", log))

    def test_credentials_are_shown_only_on_request(self):
        metadata = STOPPED / "__cluster_metadata-0"
        values = [line.get("decodedValue", {}) for line in self.dump(metadata)]
        secret = next(value["storedKey"] for value in values if "storedKey" in value).encode()
        self.assertNotIn(secret, self.kwire("dump", metadata))
        self.assertIn(b'"storedKey":"(hidden)","serverKey"', self.kwire("dump", metadata))
        self.assertIn(secret, self.kwire("dump", "--show-secrets", metadata))

    def test_a_closed_pipe_ends_it_quietly(self):
        reading, writing = os.pipe()
        os.close(reading)
        done = subprocess.run([KWIRE, "dump", STOPPED], stdout=writing, stderr=subprocess.PIPE)
        os.close(writing)
        self.assertEqual((done.returncode, done.stderr), (0, b""))


class BadInput(DiskTest):
    def test_a_bad_batch_costs_only_its_own_records(self):
        log = self.copy() / "codecs-0" / segment(0)
        second = self.positions(log)[1]
        flip(log, second + 70)
        offsets = [line["offset"] for line in self.dump(log, only="record", status=1)]
        self.assertEqual(offsets, [*range(5), *range(10, 50)])
        self.assertRegex(self.errors, f"{segment(0)}: .*CRC.* at byte {second + 17}\n")

    def test_a_torn_tail_is_an_error_unless_the_broker_was_running(self):
        for state, status in (("stopped", 1), ("live", 0)):
            log = last_log(self.copy(state) / "codecs-0")
            shorten(log, 7)
            self.assertEqual(self.dump(log, only="record", status=status)[-1]["offset"], 194)
            self.assertIn("the batch needs", self.errors)

    def test_unknown_internal_records_pass_and_malformed_ones_do_not(self):
        group = b"\0\2\0\1g"
        later = self.file("later.log", batch(0, [(b"\x7f\0x", b"\0\0y"), (group, b"\0\x63z")]))
        unknown, newer = self.dump(later, "--topic=__consumer_offsets", only="record")
        self.assertEqual((unknown["recordTypeId"], unknown["value"]), (0x7F00, b64(b"\0\0y")))
        self.assertEqual((newer["version"], newer["decodedKey"]), (99, {"group": "g"}))

        bad = self.file("bad.log", batch(0, [(group, b"\0\3\0\x09"), (group, None)]))
        lines = self.dump(bad, "--topic=__consumer_offsets", only="record", status=1)
        self.assertIsNone(lines[1]["decodedValue"])
        self.assertIn("records[0].decodedValue.protocol_type: length 9", self.errors)

    def test_paths_that_are_not_kafkas(self):
        for command in ("dump", "verify", "repair"):
            for path in (self.folder / "missing", self.folder, self.file("notes.txt", b"")):
                self.kwire(command, path, status=1)
                self.assertIn(str(path), self.errors)
            self.kwire(command, status=2)


if __name__ == "__main__":
    unittest.main()
