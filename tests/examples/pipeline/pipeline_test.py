"""kwire-pipeline on three real brokers that start at transaction.version 0. kcat is the judge."""

import collections
import os
import signal
import subprocess
import sys
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from cluster_probe import SERVERS, describe, raise_transaction_version

BROKER = Path(__file__).parents[3] / "tools" / "kafka" / "broker"
KCAT = ["kcat", "-q", "-b", SERVERS]
COUNT = 1_000_000
PARTITIONS = 6
# Small fetches that each wait in vain for more make the backlog last through every fault.
PROPERTIES = f"""\
bootstrap.servers={SERVERS}
auto.offset.reset=earliest
session.timeout.ms=6000
heartbeat.interval.ms=500
auto.commit.interval.ms=500
transaction.timeout.ms=20000
max.partition.fetch.bytes=50000
fetch.min.bytes=10000000
fetch.max.wait.ms=150
"""

Instance = subprocess.Popen[str]


def note(text: str) -> None:
    print(time.strftime("%X"), text, file=sys.stderr, flush=True)


def wait_for(what: str, has_happened: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not has_happened():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.5)


def kcat(*flags: str, text: str = "") -> str:
    return subprocess.run([*KCAT, *flags], input=text, text=True, stdout=subprocess.PIPE,
                          timeout=600, check=True).stdout  # fmt: skip


def end_of(topic: str) -> int:
    """How many offsets are stable, with markers and aborted records."""
    lines = kcat("-Q", *(f"-t{topic}:{index}:-1" for index in range(PARTITIONS))).splitlines()
    return sum(int(line.split()[-1]) for line in lines)


def setUpModule() -> None:
    lines = "".join(f"{number}:record {number}\n" for number in range(COUNT))
    settings = ["-Xenable.idempotence=true", "-Xbatch.num.messages=500"]
    kcat("-P", "-K:", "-tinput", *settings, text=lines)


class Pipeline(unittest.TestCase):
    """Each test has a group and an output topic of this name."""

    name = ""

    def use(self, name: str) -> None:
        self.name = name
        kcat("-P", f"-t{name}", text="first\n")

    def start(self, instance: str, *flags: str) -> Instance:
        command = [os.environ["KWIRE_PIPELINE"], *flags, "input", self.name]
        # A stopped process gets SIGHUP if the group that it shares loses its parent.
        process = subprocess.Popen(command, stdin=subprocess.PIPE, text=True, process_group=0)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        assert process.stdin is not None
        with process.stdin as stream:
            stream.write(f"{PROPERTIES}group.id={self.name}\n")
            stream.write(f"transactional.id={self.name}-{instance}\n")
        return process

    def stop(self, process: Instance) -> None:
        process.terminate()
        self.assertEqual(process.wait(timeout=300), 0)

    def freeze_in_transaction(self, process: Instance, instance: str) -> None:
        deadline = time.monotonic() + 300
        while time.monotonic() < deadline and process.poll() is None:
            process.send_signal(signal.SIGSTOP)
            time.sleep(0.3)  # For a commit that is on its way.
            found = describe(f"{self.name}-{instance}")
            if found and found.state == "Ongoing":
                note(f"{instance} is frozen in {found}")
                return
            process.send_signal(signal.SIGCONT)
            time.sleep(0.08)
        self.fail(f"{instance} opened no transaction, and has status {process.poll()}")

    def read_output(self) -> collections.Counter[str]:
        values = kcat("-C", "-e", f"-t{self.name}", "-Xisolation.level=read_committed")
        return collections.Counter(line for line in values.splitlines() if line != "first")

    def finish(self, *processes: Instance) -> int:
        """Waits until no output is missing, and returns how many are repeats."""
        ends = [-1]

        def is_complete() -> bool:
            time.sleep(2)
            ends.append(end_of(self.name))
            return ends[-1] == ends[-2] >= COUNT and len(self.read_output()) >= COUNT

        wait_for("the whole output", is_complete)
        for process in processes:
            self.stop(process)
        output = self.read_output()
        self.assertTrue(output.keys() == {f"RECORD {number}" for number in range(COUNT)})
        note(f"{self.name}: {output.total()} records, of which {len(output)} differ")
        return output.total() - COUNT

    def survive_faults(self) -> int:
        """Returns the last epoch of the instance that runs to the end."""
        first = self.start("a")
        self.freeze_in_transaction(first, "a")
        first.kill()

        zombie = self.start("a")
        wait_for("the abort", lambda: (now := describe(f"{self.name}-a")) and now.epoch > 0)
        self.freeze_in_transaction(zombie, "a")
        successor = self.start("a")
        wait_for("a fence", lambda: (now := describe(f"{self.name}-a")) and now.state != "Ongoing")
        self.freeze_in_transaction(successor, "a")
        zombie.send_signal(signal.SIGCONT)
        self.assertEqual(zombie.wait(timeout=300), 1)
        successor.kill()  # Nobody takes its id, so its transaction has to time out.

        survivor = self.start("b")
        self.freeze_in_transaction(survivor, "b")
        found = describe(f"{self.name}-b")
        assert found is not None
        node = [os.environ["KAFKA_CLUSTER"], "--node", str(found.coordinator)]
        subprocess.run([BROKER, "stop", *node, "--kill"], check=True)
        survivor.send_signal(signal.SIGCONT)
        joiner = self.start("c")
        subprocess.run([BROKER, "start", *node], stdout=subprocess.DEVNULL, check=True)
        note(f"broker {found.coordinator} is back")
        # A transaction that times out meanwhile is fatal, and a supervisor would start it again.
        if survivor.poll() is not None:
            survivor = self.start("b")
        self.assertEqual(self.finish(survivor, joiner), 0)
        return max(last.epoch for each in "bc" if (last := describe(f"{self.name}-{each}")))

    def test_exactly_once_in_both_protocols(self) -> None:
        self.use("earlier")
        self.assertLess(self.survive_faults(), 5)
        raise_transaction_version(2)
        self.use("later")
        self.assertGreater(self.survive_faults(), 5)  # Each transaction has had its own epoch.

    def start_and_see_work(self, instance: str, *flags: str) -> Instance:
        before = end_of(self.name)
        process = self.start(instance, *flags)
        while end_of(self.name) <= before + 20_000:
            self.assertIsNone(process.poll())
            time.sleep(0.1)
        return process

    def rebalance_cleanly(self, *flags: str) -> None:
        first = self.start_and_see_work("a", *flags)
        second = self.start_and_see_work("b", *flags)
        time.sleep(1)
        self.stop(first)
        self.assertLess(end_of(self.name), COUNT)
        self.assertEqual(self.finish(second), 0)

    def test_at_least_once_repeats_nothing_in_a_clean_rebalance(self) -> None:
        self.use("clean")
        self.rebalance_cleanly("--at-least-once")

    def test_at_least_once_loses_nothing_at_a_kill(self) -> None:
        self.use("killed")
        for instance in "ab":
            self.start_and_see_work(instance, "--at-least-once").kill()
        self.assertLess(end_of(self.name), COUNT)
        self.finish(self.start("c", "--at-least-once"))


if __name__ == "__main__":
    unittest.main()
