"""`kwire metadata`, `groups` and `transactions`, on saved directories and on edited copies."""

import os
import re
import shutil
import unittest

from batches import batch
from command import objects
from disk import (
    DIRECTORIES,
    RELEASES,
    DiskTest,
    commit,
    flip,
    last_log,
    segment,
    shorten,
    string,
)

METADATA, OFFSETS = "__cluster_metadata-0", "__consumer_offsets-0"
LIVE = DIRECTORIES / "newest" / "live"


def broker_config(name, value):
    strings = b"".join(bytes([len(text) + 1]) + text for text in (b"1", name, value))
    return None, bytes([1, 4, 0, 4]) + strings + b"\0"


class StateTest(DiskTest):
    def ask(self, *arguments, **options):
        return objects(self.kwire(*arguments, "--json", **options))

    def offsets(self, *paths, **options):
        lines = self.ask("groups", *paths, **options)
        return {line["group"]: (line["offset"], line["endOffset"], line["lag"]) for line in lines}

    def append(self, partition, *pairs):
        path = last_log(partition)
        end = self.dump(path, only="batch")[-1]["lastOffset"] + 1
        path.write_bytes(path.read_bytes() + batch(end, pairs))

    def as_node(self, data, node):
        properties = data / "meta.properties"
        properties.write_text(properties.read_text().replace("node.id=1", f"node.id={node}"))
        return data


class Saved(StateTest):
    def test_an_aborted_commit_does_not_count_and_a_deleted_group_is_gone(self):
        for release in RELEASES:
            for state in ("live", "stopped"):
                offsets = self.offsets(DIRECTORIES / release / state)
                self.assertEqual(self.errors, "")
                self.assertEqual(offsets["transactional"], (4, 200, 196))
                self.assertNotIn("cooperative", offsets)

    def test_the_open_transaction_is_found(self):
        for release in RELEASES:
            (line,) = self.ask("transactions", DIRECTORIES / release / "live")
            found = [line[key] for key in ("topic", "firstOffset", "transactionalId", "hanging")]
            self.assertEqual(found, ["transactions", 96, "payments", False])
            self.assertEqual(
                self.ask("transactions", "--hanging", DIRECTORIES / release / "live"), []
            )

    def test_each_topic_that_exists_is_there_once(self):
        for release in RELEASES:
            data = DIRECTORIES / release / "live"
            names = [line["name"] for line in self.ask("metadata", "--type", "topic", data)]
            folders = {path.name[:-2] for path in data.glob("*-0")} - {"__cluster_metadata"}
            self.assertEqual(names, sorted(folders))

    def test_groups_of_each_type(self):
        types = {line["group"]: line["groupType"] for line in self.ask("groups", "--list", LIVE)}
        self.assertEqual(
            [types[name] for name in ("range", "modern", "queue")], ["classic", "consumer", "share"]
        )
        (share,) = self.ask("groups", "--share", LIVE)
        self.assertEqual((share["endOffset"], share["lag"]), (200, 150))  # It has taken 50.

    def test_tables(self):
        heading, row = self.kwire("groups", "--group", "transactional", LIVE).decode().splitlines()
        self.assertEqual(row.split()[:6], ["transactional", "codecs", "0", "4", "200", "196"])
        self.assertEqual(heading.index("END-OFFSET"), row.index("200"))
        self.assertRegex(
            self.kwire("metadata", LIVE).decode(), r"\nQuotas\n.*\nuser=app +\w+ +12.5"
        )
        self.assertRegex(self.kwire("transactions", "--list", LIVE).decode(), "payments .* Ongoing")

    def test_a_lone_snapshot(self):
        snapshot = max((LIVE / METADATA).glob("*.checkpoint"))
        self.assertIn("codecs", [line.get("name") for line in self.ask("metadata", snapshot)])

    def test_wrong_usage(self):
        self.kwire("metadata", "--type", "topics", LIVE, status=2)
        self.kwire("groups", "--list", "--members", LIVE, status=2)
        for flags in ([], ["--share"]):
            self.kwire("groups", *flags, "--group", "nobody", LIVE, status=1)
            self.assertIn("the group nobody was not found", self.errors)


class Edited(StateTest):
    def test_only_secrets_are_hidden(self):
        data = self.copy("live")
        self.append(data / METADATA, broker_config(b"ssl.key.password", b"hush"))
        for flags in ([], ["--json"]):
            text = self.kwire("metadata", data, *flags)
            self.assertNotIn(b"hush", text)
            self.assertIn(b"LogAppendTime", text)
            self.assertIn(b"hush", self.kwire("metadata", "--show-secrets", data, *flags))
        (user,) = self.ask("metadata", "--type", "scramCredential", data)
        self.assertEqual((user["name"], user["salt"], user["serverKey"]), ("app", None, None))

    def test_a_name_cannot_drive_a_terminal(self):
        data = self.copy("live")
        self.append(data / OFFSETS, commit(b"\x1b[2J\n\xff", 1))
        self.assertIn(rb"\u001b[2J\n\xff", self.kwire("groups", data))

    def test_an_offset_in_a_topic_that_is_gone_is_left_out(self):
        data = self.copy("live")
        self.append(data / OFFSETS, commit(b"late", 1, b"doomed"))
        self.assertNotIn("late", self.offsets(data))
        self.assertEqual(self.offsets(data / OFFSETS)["late"], (1, None, None))
        self.assertIn("__cluster_metadata-0: no path holds it", self.errors)

    def test_a_torn_last_batch_was_never_acknowledged(self):
        data = self.copy("live")
        self.append(data / OFFSETS, commit(b"range", 7))
        self.assertEqual(self.offsets(data)["range"][0], 7)
        shorten(last_log(data / OFFSETS), 3)
        self.assertEqual(self.offsets(data), self.offsets(LIVE))

    def test_a_replica_out_of_sync_is_not_believed_however_long(self):
        other = self.as_node(self.copy("live"), 2)
        self.append(other / OFFSETS, commit(b"range", 7))
        self.assertEqual(self.offsets(other, LIVE), self.offsets(LIVE))
        self.offsets(other)
        self.assertIn("known to be in sync", self.errors)

    def test_what_no_majority_has_is_left_out(self):
        one = self.copy("live", "legacy")
        state = one / METADATA / "quorum-state"
        state.write_text(state.read_text().replace('{"voterId":1}', '{"voterId":1},{"voterId":2}'))
        two = self.as_node(shutil.copytree(one, self.folder / "two"), 2)
        self.append(one / METADATA, broker_config(b"late", b"1"))
        self.assertNotIn(b"late", self.kwire("metadata", one, two))
        self.assertIn("no majority of the voters has them", self.errors)
        self.assertIn(b"late", self.kwire("metadata", one))
        self.assertIn("too few of the voters", self.errors)

    def test_an_open_metadata_transaction_is_left_out(self):
        data = self.copy("live")
        self.append(data / METADATA, (None, bytes([1, 23, 0, 0])), broker_config(b"late", b"1"))
        self.assertNotIn(b"late", self.kwire("metadata", data))
        self.assertIn("has not ended", self.errors)

    def test_damage_is_named_unless_another_replica_is_sound(self):
        data = self.copy("live")
        flip(data / OFFSETS / segment(0), 70)
        self.assertIn("transactional", self.offsets(data, status=1))
        self.assertRegex(self.errors, f"(?s){OFFSETS}/{segment(0)}: .*CRC.*at byte.*incomplete")
        self.assertEqual(self.offsets(data, LIVE), self.offsets(LIVE))
        self.offsets(data, LIVE)
        self.assertIn("a sound copy was read instead", self.errors)

    def test_a_damaged_offset_does_not_end_the_replay(self):
        data = self.copy("live")
        flip(data / OFFSETS / segment(0), 2)
        self.offsets(data, status=1)
        self.assertIn("out of order", self.errors)

    def test_a_log_that_lost_its_end(self):
        data = self.copy()
        log = last_log(data / OFFSETS)
        shorten(log, log.stat().st_size - self.positions(log)[-1])
        self.offsets(data, status=1)
        self.assertIn("but its high watermark was", self.errors)

    def test_a_metadata_log_that_lost_its_end(self):
        data = self.copy()
        log = data / METADATA / segment(0)
        for snapshot in log.parent.glob("*1.checkpoint"):
            snapshot.unlink()
        os.truncate(log, max(start for start in self.positions(log) if start < 5000))
        for witness in ("*.snapshot", "*.index"):
            self.ask("metadata", data, status=1)
            self.assertRegex(self.errors, f"(?s){witness[1:]}: .*the log ends at.*is incomplete")
            self.assertEqual(self.ask("metadata", data, LIVE), self.ask("metadata", LIVE))
            for path in log.parent.glob(witness):
                path.unlink()
        self.ask("metadata", data)
        self.assertIn("does not know its topic, so the answer may be incomplete", self.errors)

    def test_hanging_is_null_if_either_log_lost_its_end(self):
        for name in ("__transaction_state-0", "transactions-0"):
            data = self.copy()
            os.truncate(last_log(data / name), 500)
            lines = self.ask("transactions", data, status=1)
            self.assertEqual({line["hanging"] for line in lines}, {None})

    def test_a_missing_segment_that_was_not_compacted(self):
        data = self.copy("live")
        end = self.dump(data / OFFSETS, only="batch")[-1]["lastOffset"] + 1
        (data / OFFSETS / segment(end + 9)).write_bytes(batch(end + 9, [commit(b"range", 7)]))
        self.offsets(data)
        self.assertIn(f"no segment holds offset {end}", self.errors)

    def test_an_older_snapshot_stands_in_for_a_damaged_one(self):
        data = self.copy("live")
        snapshot = max((data / METADATA).glob("*.checkpoint"))
        shorten(snapshot, 200)
        self.assertEqual(self.ask("metadata", LIVE), self.ask("metadata", data))
        self.assertIn(snapshot.name, self.errors)
        (data / METADATA / segment(0)).unlink()
        self.ask("metadata", data, status=1)
        self.assertIn("incomplete", self.errors)

    def test_what_is_not_known_is_null(self):
        data = self.copy("live")
        for name in ("codecs-0", "__transaction_state-0"):
            shutil.rmtree(data / name)
        self.assertEqual(self.offsets(data)["transactional"], (4, None, None))
        self.assertIn("codecs-0: no path holds a replica", self.errors)
        (line,) = self.ask("transactions", "--hanging", data)
        self.assertEqual(
            (line["firstOffset"], line["transactionalId"], line["hanging"]), (96, None, None)
        )

    def test_the_folder_of_an_older_topic_gives_no_lag(self):
        data = self.copy("live")
        shutil.copy(data / "empty-0" / "partition.metadata", data / "codecs-0")
        self.assertEqual(self.offsets(data)["transactional"], (4, None, None))
        self.assertIn("of a deleted topic", self.errors)

    def test_a_transaction_that_its_coordinator_has_forgotten_hangs(self):
        data = self.copy("live")
        self.append(data / "__transaction_state-0", (bytes(2) + string(b"payments"), None))
        (line,) = self.ask("transactions", "--hanging", data)
        self.assertEqual((line["transactionalId"], line["hanging"]), (None, True))

    def test_paths_that_cannot_answer(self):
        for command in ("metadata", "groups"):
            self.assertEqual(self.kwire(command, LIVE / "codecs-0", status=1), b"")
            self.assertIn("no path holds", self.errors)
        for path in (self.folder / "nowhere", self.folder, LIVE / OFFSETS / segment(0)):
            self.kwire("transactions", path, status=1)
            self.assertIn(str(path), self.errors)

    def test_directories_of_two_clusters_are_refused(self):
        properties = self.copy("live") / "meta.properties"
        properties.write_text(re.sub("cluster.id=.*", "cluster.id=other", properties.read_text()))
        self.assertEqual(self.kwire("groups", LIVE, properties.parent, status=1), b"")
        self.assertIn("it is of the cluster other", self.errors)


if __name__ == "__main__":
    unittest.main()
