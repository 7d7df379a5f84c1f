"""`kwire repair` on a broker's tiered partitions, whose remote records have to outlive it."""

import os
import shutil
import time
import unittest
from pathlib import Path

from command import CommandTest
from tiered_broker import FIRST_LOCAL, RECORDS, TOPICS, java, running, wait_until

FILLED = Path(os.environ["KWIRE_TIERED"])
EPOCHS = "leader-epoch-checkpoint"
LOG = f"{FIRST_LOCAL:020}.log"


def remove_index(partition):
    (partition / LOG).with_suffix(".index").unlink()


def tear_tail(partition):
    os.truncate(partition / LOG, (partition / LOG).stat().st_size - 7)


def remove_start_offset(partition):
    """A broker lists a new partition there only after a while. The index gives `repair` work."""
    checkpoint = partition.parent / "log-start-offset-checkpoint"
    version, _, *lines = checkpoint.read_text().splitlines()
    lines.remove(partition.name.removesuffix("-0") + " 0 0")
    checkpoint.write_text("\n".join([version, str(len(lines)), *lines, ""]))
    remove_index(partition)


def add_junk_to_epochs(partition):
    (partition / EPOCHS).write_bytes((partition / EPOCHS).read_bytes() + bytes(20))


MENDED = {
    "untouched": lambda partition: None,
    "no-index": remove_index,
    "torn-tail": tear_tail,
    "no-start-offset": remove_start_offset,
    "junk-after-epochs": add_junk_to_epochs,
}
# No local file knows the epochs of the remote segments then.
REFUSED = {
    "no-epochs": lambda partition: (partition / EPOCHS).unlink(),
    "bad-epochs": lambda partition: (partition / EPOCHS).write_text("0\n3\n0 0\n2 1\0\0\0\0\0\0"),
    "empty-epochs": lambda partition: (partition / EPOCHS).write_text(""),
}
DAMAGE = MENDED | REFUSED


def files_of(partition):
    return {path.name: path.read_bytes() for path in partition.iterdir()}


class Repair(CommandTest):
    def remote_segments(self, topic):
        return sorted(path.name for path in (self.folder / "remote" / topic).iterdir())

    def test_every_remote_record_is_served_after_a_repair(self):
        shutil.copytree(FILLED, self.folder, dirs_exist_ok=True)
        data = self.folder / "data"
        stored = {topic: self.remote_segments(topic) for topic in TOPICS}
        for topic, damage in DAMAGE.items():
            self.assertEqual(len(stored[topic]), FIRST_LOCAL // 10)
            damage(data / f"{topic}-0")
        before = {topic: files_of(data / f"{topic}-0") for topic in REFUSED}
        with self.subTest("refusals"):
            self.kwire("repair", "--apply", data, status=1)
            for topic in REFUSED:
                self.assertRegex(self.errors, f"{topic}-0/{EPOCHS}: .*copy it from another replica")
                self.assertEqual(files_of(data / f"{topic}-0"), before[topic])
                newest = self.folder / "remote" / topic / stored[topic][-1]
                shutil.copy(newest / "LEADER_EPOCH", data / f"{topic}-0" / EPOCHS)  # As advised.
        self.kwire("repair", "--apply", data)
        with self.subTest("verify"):
            self.kwire("verify", data)  # Not strict: the checkpoints still count the torn record.

        # A broker deletes the segments of epochs that its checkpoint lacks. The canary shows when
        # this one has had its chance to.
        *_, last_epoch = (data / "canary-0" / EPOCHS).read_text().splitlines()
        (data / "canary-0" / EPOCHS).write_text(f"0\n1\n{last_epoch}\n")
        with running(self.folder) as variables:
            wait_until(
                lambda: len(self.remote_segments("canary")) == 1, "the canary's segments to go"
            )
            time.sleep(3)  # Each partition has a task of its own, and they run twice a second.
            served = java("read", *DAMAGE, variables=variables)

        for topic in DAMAGE:
            with self.subTest(topic):
                self.assertEqual(self.remote_segments(topic), stored[topic])
                count = RECORDS - (topic == "torn-tail")
                self.assertEqual(
                    [line for line in served if line.startswith(f"{topic} ")],
                    [f"{topic} {offset} value-{offset}" for offset in range(count)],
                )


if __name__ == "__main__":
    unittest.main()
