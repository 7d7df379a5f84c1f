"""`kwire repair` acts only when told to, keeps what it cuts, and stays away from a broker."""

import contextlib
import fcntl
import functools
import os
import resource
import struct
import subprocess
import unittest
from pathlib import Path

from batches import batch, crc32c
from command import KWIRE
from disk import RELEASES, DiskTest, contents, flip, last_log, segment, shorten


class Repair(DiskTest):
    def test_a_sound_directory_is_left_alone(self):
        for state in ("stopped", "live"):
            folder = self.copy(state)
            before = contents(folder)
            self.assertEqual(self.kwire("repair", "--apply", folder), b"nothing to repair\n")
            self.assertTrue(contents(folder) == {folder / ".lock": b""} | before)

    def test_rebuilt_indexes_are_the_brokers_own(self):
        for release in RELEASES:
            folder = self.copy(release=release)
            indexes = {
                path: path.read_bytes()
                for topic in ("codecs", "transactions")
                for path in folder.glob(f"{topic}-0/*index")
            }
            for path in indexes:
                path.unlink()
            self.kwire("repair", "--apply", "--index-interval=200", folder)
            self.assertEqual({path: path.read_bytes() for path in indexes}, indexes)
            self.assertTrue((folder / ".kafka_cleanshutdown").exists())

    def test_a_false_index_is_rebuilt_and_earlier_ones_are_not(self):
        partition = self.copy() / "codecs-0"
        flip(partition / segment(100, "index"), 15)
        plan = self.kwire("repair", "--apply", partition).decode()
        self.assertIn(f"rebuild the indexes of {partition / segment(100)}", plan)
        self.assertNotIn(segment(50), plan)
        self.assertEqual(self.verify(partition), [])

    def test_a_torn_tail_is_planned_then_cut_and_kept(self):
        folder = self.copy()
        log = last_log(folder / "codecs-0")
        position = self.positions(log)[-1]
        shorten(log, 7)
        before = contents(folder)
        plan = self.kwire("repair", folder).decode()
        self.assertIn(f"cut {len(before[log]) - position} bytes, from byte {position}", plan)
        self.assertTrue(contents(folder) == before)

        self.assertTrue(self.kwire("repair", "--apply", folder).decode().startswith(plan))
        kept = log.with_name(f"{log.name}.cut-at-{position}")
        self.assertEqual(
            (log.read_bytes(), kept.read_bytes()), (before[log][:position], before[log][position:])
        )
        self.assertFalse((folder / ".kafka_cleanshutdown").exists())
        self.verify(folder)

        log.write_bytes(log.read_bytes() + b"again")
        self.kwire("repair", "--apply", folder)
        self.assertEqual(kept.read_bytes(), before[log][position:])
        self.assertEqual(kept.with_name(f"{kept.name}.2").read_bytes(), b"again")

    def test_sound_batches_are_cut_only_on_request_and_all_are_kept(self):
        partition = self.copy() / "codecs-0"
        flip(partition / segment(50), self.positions(partition / segment(50))[2] + 65)
        before = contents(partition)
        self.kwire("repair", "--apply", partition, status=1)
        self.assertIn("not a torn tail", self.errors)
        self.assertTrue(contents(partition) == before)

        self.kwire("repair", "--apply", "--cut-sound-batches", partition)
        self.assertEqual(self.dump(partition, only="record")[-1]["offset"], 59)
        self.assertEqual(self.verify(partition), [])
        self.assertEqual(
            b"".join(path.read_bytes() for path in sorted(partition.glob("*.log*"))),
            b"".join(before[path] for path in sorted(before) if path.suffix == ".log"),
        )

    def test_a_locked_directory_is_refused(self):
        folder = self.copy("live")
        shorten(last_log(folder / "codecs-0"), 7)
        before = contents(folder)
        with (folder / ".lock").open("r+b") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            for path in (folder, folder / "codecs-0"):
                self.kwire("repair", "--apply", path, status=1)
                self.assertIn("a broker has locked", self.errors)
        self.assertTrue(contents(folder) == before)

    def test_the_lock_covers_a_partition_that_is_linked_from_another_disk(self):
        folder = self.copy("live")
        moved = (folder / "codecs-0").rename(self.folder / "codecs-0")
        (folder / "codecs-0").symlink_to(moved)
        shorten(last_log(moved), 7)
        before = contents(moved)
        with (folder / ".lock").open("r+b") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            self.kwire("repair", "--apply", f"{folder}/codecs-0/", status=1)
            self.assertIn("a broker has locked", self.errors)
        self.assertTrue(contents(moved) == before)

    def test_what_closing_a_segment_should_have_tidied(self):
        partition = self.copy() / "codecs-0"
        log, times = partition / segment(50), partition / segment(50, "timeindex")
        for path, change in ((log, 5000), (times, -12)):
            whole = path.read_bytes()
            shorten(path, -change)
            byte = min(len(whole), len(whole) + change)
            self.assertEqual(self.verify(partition), [("note", path.name, byte)])
            self.verify("--strict", partition, status=1)
            self.kwire("repair", "--apply", "--index-interval=200", partition)
            self.assertEqual(path.read_bytes(), whole)

    def test_damage_that_it_does_not_mend_is_reported(self):
        snapshot = self.copy() / "codecs-0" / segment(50, "snapshot")
        flip(snapshot, 20)
        self.assertEqual(self.kwire("repair", "--apply", snapshot.parent, status=1), b"")
        self.assertIn(snapshot.name, self.errors)

    def test_it_is_reported_after_a_repair_too(self):
        partition = self.copy() / "codecs-0"
        flip(partition / segment(50, "snapshot"), 20)
        shorten(last_log(partition), 7)
        self.assertIn(b"repaired", self.kwire("repair", "--apply", partition, status=1))
        self.assertIn(segment(50, "snapshot"), self.errors)

    def test_bad_records_behind_a_right_crc_are_reported_and_kept(self):
        log = self.folder / "orders-0" / segment(0)
        log.parent.mkdir()
        bad = bytearray(batch(0, [(b"key", b"value")]))
        bad[61] += 2  # The record's length.
        bad[17:21] = crc32c(bad[21:]).to_bytes(4, "big")
        log.write_bytes(whole := bad + batch(1, [(b"key", b"value")]))
        for flags in (["--apply", "--cut-sound-batches"], []):
            self.assertNotIn(b"nothing", self.kwire("repair", *flags, log.parent, status=1))
            self.assertIn("whose CRC is right", self.errors)
        self.assertEqual(log.read_bytes(), whole)

    def test_damaged_epochs_are_rebuilt_and_damaged_checkpoints_are_no_obstacle(self):
        folder = self.copy()
        epochs = folder / "codecs-0" / "leader-epoch-checkpoint"
        sound = epochs.read_bytes()
        for path in (epochs, *folder.glob("*-offset-checkpoint")):
            path.write_bytes(b"junk")
        before = contents(folder)
        self.assertIn(b"rebuild the leader epochs", self.kwire("repair", epochs.parent))
        self.assertTrue(contents(folder) == before)
        self.kwire("repair", "--apply", epochs.parent)
        self.assertEqual(epochs.read_bytes(), sound)
        self.assertEqual(epochs.with_suffix(".cut-at-0").read_bytes(), b"junk")
        self.assertEqual(self.verify(epochs.parent), [])

    def test_new_files_belong_to_the_owner_of_the_log(self):
        folder = self.copy()
        log = last_log(folder / "codecs-0")
        shorten(log, 7)
        log.chmod(0o600)
        (folder / "codecs-0" / segment(50, "index")).unlink()
        (folder / ".lock").unlink(missing_ok=True)
        owner = (4321, 8765) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
        for path in (folder, *folder.rglob("*")):
            os.chown(path, *owner)
        if os.geteuid() == 0:  # The folder above is root's alone.
            self.kwire("repair", "--apply", folder, status=1)
            self.assertIn("try from inside", self.errors)
        with contextlib.chdir(folder):
            self.kwire("repair", "--apply", ".")
        owners = {(path.stat().st_uid, path.stat().st_gid) for path in folder.rglob("*")}
        self.assertEqual(owners, {owner})
        (kept,) = log.parent.glob("*.cut-at-*")
        self.assertEqual(kept.stat().st_mode & 0o777, 0o600)

    def lone_partition(self, batches):
        partition = self.folder / f"orders-{len(list(self.folder.iterdir()))}"
        partition.mkdir()
        (partition / segment(0)).write_bytes(batches)
        return partition

    def test_a_torn_tail_is_cut_whatever_it_holds(self):
        sound = b"".join(batch(offset, [(b"key", b"value")]) for offset in range(100))
        for value in (
            Path(KWIRE).read_bytes()[:20_000],
            struct.pack(">2000i", *(n % 2 * n for n in range(2000))),
            batch(101, [(b"key", b"value")]) * 50,
        ):
            torn = batch(100, [(None, value)])
            partition = self.lone_partition(sound + torn[: len(torn) // 2])
            self.assertIn(("fault", segment(0), len(sound)), self.verify(partition, status=1))
            self.kwire("repair", "--apply", partition)
            self.assertEqual((partition / segment(0)).read_bytes(), sound)
            self.assertEqual(self.verify("--strict", partition), [])

    def test_the_epochs_before_the_first_segment_are_kept(self):
        partition = self.lone_partition(b"")
        (partition / segment(0)).unlink()
        (partition / segment(20)).write_bytes(batch(20, [(b"key", b"value")]))
        epochs = partition / "leader-epoch-checkpoint"
        epochs.write_text(text := "0\n3\n0 0\n2 10\n4 20\n")
        self.assertIn(b"rebuild the indexes", self.kwire("repair", "--apply", partition))
        self.assertEqual(epochs.read_text(), text)
        self.assertEqual(self.verify("--strict", partition), [])

    def test_a_sound_producer_snapshot_may_be_over_the_limit_of_a_batch(self):
        partition = self.lone_partition(batch(0, [(b"key", b"value")]))
        self.kwire("repair", "--apply", partition)
        entries = [struct.pack(">qhiqiqiq", n, 0, 0, 0, 0, 1, -1, -1) for n in range(200)]
        checked = struct.pack(">i", len(entries)) + b"".join(entries)
        snapshot = partition / segment(1, "snapshot")
        snapshot.write_bytes(struct.pack(">hI", 1, crc32c(checked)) + checked)
        limit = "--max-frame-size=4KiB"
        self.assertEqual(self.verify(limit, "--strict", partition), [])
        self.assertEqual(self.kwire("repair", limit, partition), b"nothing to repair\n")
        self.assertEqual(len(self.dump(limit, snapshot, only="producer")), 200)
        flip(snapshot, 20)
        self.verify(limit, partition, status=1)

    def test_root_gives_up_its_other_groups(self):
        folder = self.copy()
        shorten(last_log(folder / "codecs-0"), 7)
        is_root = os.geteuid() == 0
        if is_root:  # Only group 777 lets the owner of the log reach it.
            for path in (folder, *folder.rglob("*")):
                os.chown(path, 4321, 8765)
            os.chown(self.folder, 0, 777)
            self.folder.chmod(0o750)
        command = [KWIRE, "repair", "--apply", folder]
        done = subprocess.run(command, capture_output=True, extra_groups=[777] if is_root else None)
        self.assertEqual(done.returncode, 1 if is_root else 0, done.stderr)
        self.assertEqual(b"cannot work as its owner" in done.stderr, is_root)

    def test_a_full_disk_leaves_no_part_of_a_copy(self):
        partition = self.copy() / "codecs-0"
        log = partition / segment(50)
        flip(log, self.positions(log)[-1] + 65)
        before = contents(partition)
        for room in (0, 100, 1000):  # The last is enough for the first of three copies.
            done = subprocess.run(
                [KWIRE, "repair", "--apply", "--cut-sound-batches", partition],
                capture_output=True,
                restore_signals=False,  # Python ignores SIGXFSZ, so the write fails.
                preexec_fn=functools.partial(
                    resource.setrlimit, resource.RLIMIT_FSIZE, (room, room)
                ),
            )
            self.assertEqual(done.returncode, 1)
            self.assertIn(b"File too large", done.stderr)
            self.assertTrue(contents(partition) == before)

    def test_a_closed_pipe_does_not_pass_for_a_repair(self):
        log = last_log(self.copy() / "codecs-0")
        shorten(log, 7)
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer, "wb") as closed:
            command = [KWIRE, "repair", "--apply", log.parent]
            done = subprocess.run(command, stdout=closed, stderr=subprocess.PIPE)
        self.assertEqual((done.returncode, done.stderr), (1, b""))

    def test_a_single_file_is_wrong_usage(self):
        self.kwire("repair", last_log(self.copy() / "codecs-0"), status=2)


if __name__ == "__main__":
    unittest.main()
