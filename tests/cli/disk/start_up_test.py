"""What `kwire verify` and `repair` make of partial copies, settings, owners and tiered storage."""

import fcntl
import os
import re
import shutil
import struct
import unittest
from base64 import urlsafe_b64decode

from batches import batch
from command import objects
from disk import DiskTest, contents, flip, last_log, overwrite, segment
from edits import (
    CACHE,
    EPOCHS,
    METADATA,
    OTHER_ID,
    PROPERTIES,
    STARTS,
    TOPIC_ID,
    WATERMARKS,
    append,
    crash,
    in_codecs,
    remove,
    replace,
    second_disk,
    write,
)

TOPIC, BROKER = 2, 4
BEGIN, END, ABORT = (bytes([1, kind, 0, 0]) for kind in (23, 24, 25))


def setting(resource_type, resource, name, value):
    strings = b"".join(bytes([len(text) + 1]) + text.encode() for text in (resource, name, value))
    return bytes([1, 4, 0, resource_type]) + strings + b"\0"


COMPACT = setting(TOPIC, "codecs", "cleanup.policy", "delete,compact")


class StartUpTest(DiskTest):
    def edit(self, *steps, state="stopped"):
        data = self.copy(state)
        for step in steps:
            step(data)
        return data

    def add_metadata(self, data, *values):
        log = last_log(data / METADATA)
        end = self.dump(log, only="batch")[-1]["lastOffset"] + 1
        log.write_bytes(log.read_bytes() + batch(end, [(None, value) for value in values]))

    def topic_id(self, data):
        return urlsafe_b64decode((data / TOPIC_ID).read_text().split()[-1] + "==")

    def kinds(self, *arguments, **options):
        return [(kind, name) for kind, name, _ in self.verify(*arguments, **options)]


class PartialCopies(StartUpTest):
    def test_a_lone_partition_needs_no_topic_id_and_may_have_been_compacted(self):
        data = self.edit(remove(TOPIC_ID), remove(in_codecs(0, "*")), remove(in_codecs(100, "*")))
        self.assertEqual(self.kinds("--strict", data / "codecs-0"), [("note", segment(150))])

    def test_a_backup_may_hold_other_folders_and_lacks_a_brokers_files(self):
        backup = self.folder / "backup"
        shutil.copytree(self.copy() / "codecs-0", backup / "codecs-0")
        (backup / "lost+found").mkdir()
        (backup / TOPIC_ID).unlink()
        (backup / STARTS).write_text("0\n1\ncodecs 0 3\n")
        self.assertEqual(self.verify("--strict", backup), [])

    def test_a_copy_of_some_partitions_has_only_notes(self):
        data = self.edit(remove("__*"), remove("t*-0"))
        found = self.kinds("--strict", data)
        self.assertIn(("note", "trimmed-0"), found)
        self.assertIn(("note", data.name), found)

    def test_several_brokers_and_a_directory_named_twice(self):
        first = self.copy()
        other = self.edit(replace(PROPERTIES, "r.id=.*", f"r.id={OTHER_ID}"))
        self.assertEqual(self.verify("--strict", first, other, f"{first}/."), [])

    def test_a_directory_beside_its_copy_is_a_doubt(self):
        first, second = self.copy(), self.copy()
        self.assertEqual(self.kinds(first, second), [("note", second.name)])
        self.verify("--strict", first, second, status=1)

    def test_without_metadata_other_ids_may_be_another_brokers(self):
        data = self.edit(remove(METADATA), second_disk(node=2))
        self.assertIn(("note", PROPERTIES), self.kinds("--strict", data, self.folder / "disk-2"))

    def test_a_running_broker_may_be_between_two_steps(self):
        data = self.edit(remove(in_codecs(50, "*")), state="live")
        self.verify(data, status=1)
        with (data / ".lock").open("wb") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            self.assertEqual(self.kinds(data), [("note", segment(100))])


class Gaps(StartUpTest):
    def assert_explained(self, is_explained, *records):
        data = self.edit(remove(in_codecs(50, "*")))
        self.add_metadata(data, *records)
        found = self.kinds("--strict", data, status=0 if is_explained else 1)
        self.assertEqual(found, [("note" if is_explained else "fault", segment(100))])

    def test_the_policy_of_the_topic_outranks_that_of_its_broker(self):
        default = setting(BROKER, "", "log.cleanup.policy", "compact")
        self.assert_explained(True, COMPACT)
        self.assert_explained(True, default)
        self.assert_explained(False, setting(BROKER, "2", "log.cleanup.policy", "compact"))
        self.assert_explained(False, default, setting(TOPIC, "codecs", "cleanup.policy", "delete"))

    def test_only_a_finished_transaction_counts(self):
        self.assert_explained(True, BEGIN, COMPACT, END)
        self.assert_explained(False, BEGIN, COMPACT, ABORT)
        self.assert_explained(False, BEGIN, COMPACT)

    def test_an_earlier_compaction_shows_in_the_cleaners_checkpoint(self):
        cleaned = write("cleaner-offset-checkpoint", "0\n1\ncodecs 0 100\n")
        self.assertEqual(
            self.verify("--strict", self.edit(remove(in_codecs(50, "*")), cleaned)), []
        )

    def test_retention_cuts_the_epochs_too(self):
        data = self.edit(remove(in_codecs(0, "*")), write(EPOCHS, "0\n1\n0 50\n"))
        self.assertEqual(self.verify("--strict", data), [])

    def test_a_crash_may_come_before_the_epochs_are_cut(self):
        data = self.edit(remove(in_codecs(0, "*")), crash)
        self.assertEqual(self.kinds(data), [("note", segment(50))])


class Strays(StartUpTest):
    def test_a_topic_that_was_just_deleted_is_a_note(self):
        data = self.copy()
        self.add_metadata(data, bytes([1, 9, 0]) + self.topic_id(data) + b"\0")
        self.assertEqual(self.kinds("--strict", data), [("note", "partition.metadata")])

    def test_a_partition_of_another_broker_is_a_fault(self):
        data = self.copy()
        replicas = bytes([1, 2, 5, 2]) + struct.pack(">i", 7)  # One tag, with a list of one.
        self.add_metadata(data, bytes([1, 5, 0, 0, 0, 0, 0]) + self.topic_id(data) + replicas)
        (found, _) = objects(self.kwire("verify", "--json", data, status=1))
        self.assertIn("broker 1 is no replica of codecs-0", found["message"])


class DirectoryIds(StartUpTest):
    def test_a_sole_replica_is_known_by_the_id_of_its_directory(self):
        for text in (f"directory.id={OTHER_ID}", ""):
            data = self.copy(release="legacy")  # Its quorum is static.
            known = re.search("directory.id=.*", (data / PROPERTIES).read_text())[0]
            replace(PROPERTIES, known, text)(data)
            (found, _) = objects(self.kwire("verify", "--json", data, status=1))
            self.assertEqual(found["effect"], "servesLess")
            self.assertIn(f"set {known}", found["message"])


class Tiered(StartUpTest):
    def tiered(self, *steps):
        """Offsets 0 to 99 of `codecs` are remote only."""
        data = self.edit(
            remove(in_codecs(0, "*")),
            remove(in_codecs(50, "*")),
            write(STARTS, "0\n2\ntrimmed 0 3\ncodecs 0 0\n"),
            *(write(f"{CACHE}/50_{OTHER_ID}.{end}index") for end in ("", "time", "txn")),
            write(f"{CACHE}/half.tmp"),
            *steps,
        )
        self.add_metadata(data, setting(TOPIC, "codecs", "remote.storage.enable", "true"))
        return data

    def test_it_is_sound(self):
        data = self.tiered()
        for path in (data, data / "codecs-0", data / CACHE):
            self.assertEqual(self.verify("--strict", path), [])
            self.assertEqual(self.kwire("repair", "--apply", path), b"nothing to repair\n")

    def test_remote_segments_need_their_epochs(self):
        for step in (remove(EPOCHS), write(EPOCHS), write(EPOCHS, "0\n1\n4 100\n")):
            data = self.tiered(step)
            self.assertEqual(self.kinds(data, status=1), [("fault", "leader-epoch-checkpoint")])
            self.kwire("repair", "--apply", data, status=1)
            self.assertIn("no epoch for the remote offsets 0 to 99", self.errors)
            remove(METADATA)(data)
            self.assertIn(("fault", "leader-epoch-checkpoint"), self.kinds(data, status=1))

    def test_a_repair_keeps_the_epochs_of_remote_segments(self):
        epochs = "0\n1\n0 0\n"
        data = self.tiered(remove(in_codecs(100, "index")), write(EPOCHS, epochs + "\n"))
        self.kwire("repair", "--apply", data)
        self.assertEqual((data / EPOCHS).read_text(), epochs)
        self.assertEqual(self.verify("--strict", data), [])

    def test_so_they_do_before_the_checkpoint_lists_the_partition(self):
        data = self.tiered(remove(EPOCHS), write(STARTS, "0\n1\ntrimmed 0 3\n"))
        self.assertEqual(self.kinds(data, status=1), [("fault", "leader-epoch-checkpoint")])

    def test_lost_epochs_are_not_rebuilt_from_local_batches(self):
        for step in (write(EPOCHS, "junk"), write(EPOCHS), remove(EPOCHS)):
            data = self.tiered(step, remove(in_codecs(100, "index")), write(".lock"))
            overwrite(data / in_codecs(100, "log"), 12, struct.pack(">i", 4))  # Its first epoch.
            alone = shutil.copytree(data / "codecs-0", data.with_suffix(".alone") / "codecs-0")
            for path in (data, data / "codecs-0", alone):
                before = contents(path)
                self.kwire("repair", "--apply", path, status=1)
                self.assertIn("offsets 0 to 99 may be in tiered storage", self.errors)
                self.assertTrue(contents(path) == before)
            self.kwire("repair", "--apply", "--not-tiered", alone)
            self.assertRegex((alone.parent / EPOCHS).read_text(), r"^0\n\d+\n\d+ 100\n")

    def test_a_first_epoch_of_0_reaches_back_to_the_start(self):
        data = self.tiered(write(EPOCHS, "junk"))
        self.kwire("repair", "--apply", data)
        self.assertEqual((data / EPOCHS).read_text(), "0\n1\n0 0\n")
        self.assertEqual(self.verify("--strict", data), [])

    def test_segments_that_may_have_been_uploaded_are_not_cut(self):
        data = self.tiered(write(".lock"))
        flip(data / in_codecs(100, "log"), 65)
        alone = shutil.copytree(data / "codecs-0", self.folder / "alone" / "codecs-0")
        for path in (data, alone):
            before = contents(path)
            self.kwire("repair", "--apply", "--cut-sound-batches", path, status=1)
            self.assertIn("tiered storage may have sound copies", self.errors)
            self.assertTrue(contents(path) == before)
        self.kwire("repair", "--apply", "--cut-sound-batches", "--not-tiered", alone)
        self.assertEqual((alone.parent / EPOCHS).read_text(), "0\n1\n0 0\n")

    def test_what_stops_a_broker_in_the_cache(self):
        for name in ("notes.txt", f"50_{OTHER_ID}.index"):
            data = self.tiered(write(f"{CACHE}/{name}", "junk"))
            for path in (data, data / CACHE):
                self.assertEqual(self.kinds(path, status=1), [("fault", name)])


class Owners(StartUpTest):
    def test_a_file_that_the_owner_of_the_directory_cannot_write(self):
        data = self.copy()
        owner = os.geteuid() or 4321
        for path in (data, *data.rglob("*")):
            os.chown(path, owner, -1)
        self.assertEqual(self.verify(data), [])
        index = data / in_codecs(50, "index")
        os.chown(index, os.geteuid(), -1)
        index.chmod(0o644 if os.geteuid() == 0 else 0o444)
        self.assertEqual(self.kinds(data, status=1), [("fault", index.name)])
        data.chmod(0o555)  # An archive.
        self.assertEqual(self.verify(data), [])


class Mending(StartUpTest):
    def test_it_is_planned_first_and_keeps_the_old_file(self):
        sound = contents(self.copy())
        data = self.edit(append(WATERMARKS, "\n"), remove(TOPIC_ID))
        before = contents(data)
        plan = self.kwire("repair", data).decode()
        self.assertIn(f"write {data / WATERMARKS}, because of this: line", plan)
        self.assertTrue(contents(data) == before)

        self.kwire("repair", "--apply", data)
        for name in (WATERMARKS, TOPIC_ID):
            self.assertEqual((data / name).read_bytes(), sound[self.folder / "copy0" / name])
        self.assertEqual((data / f"{WATERMARKS}.cut-at-0").read_bytes(), before[data / WATERMARKS])

    def test_what_is_not_safe_to_mend_is_reported_and_left(self):
        for named, steps in (
            ("lost+found", [write("lost+found/#12", "saved")]),
            ("gc.log", [write("codecs-0/gc.log")]),
            (STARTS, [write(STARTS, "junk")]),
            (TOPIC_ID, [replace(TOPIC_ID, "id: .*", f"id: {OTHER_ID}")]),
            (TOPIC_ID, [remove(TOPIC_ID), remove("re*-offset-checkpoint")]),
            ("offsets 50 to 99", [remove(in_codecs(50, "*"))]),
            ("past the end", [remove(in_codecs(150, "*"))]),
        ):
            data = self.edit(*steps, write(".lock"))
            before = contents(data)
            self.assertEqual(self.kwire("repair", "--apply", data, status=1), b"")
            self.assertIn(named, self.errors)
            self.assertTrue(contents(data) == before)


if __name__ == "__main__":
    unittest.main()
