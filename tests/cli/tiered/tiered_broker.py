"""A real broker with tiered storage. As a program, it fills the folder that it is given.

FOLDER/data is then a stopped log directory, and FOLDER/remote its remote storage. Each topic has
offsets 0 to 44 in three leader epochs, and only the segment that starts at 40 is local.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
KAFKA = HERE.parents[2] / "tools" / "kafka"

# Each is named for what repair_test.py does to it.
TOPICS = ("untouched", "no-index", "torn-tail", "no-start-offset", "junk-after-epochs")
TOPICS += ("no-epochs", "bad-epochs", "empty-epochs", "canary")
RECORDS = 45
RECORDS_PER_EPOCH = 15
FIRST_LOCAL = 40


def java(*arguments, variables=(), stdin=""):
    command = [KAFKA / "java", "newest", HERE / "java", *map(str, arguments)]
    environment = os.environ | dict(variables)
    return subprocess.check_output(command, env=environment, input=stdin, text=True).splitlines()


def wait_until(is_done, what):
    deadline = time.monotonic() + 300
    while not is_done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.1)


def settings(folder):
    return {
        "remote.log.storage.system.enable": "true",
        "remote.log.storage.manager.class.name": "FolderStorage",
        "remote.log.storage.manager.class.path": java("classes")[0],
        "rsm.config.folder": folder / "remote",
        "remote.log.metadata.manager.listener.name": "PLAINTEXT",
        "rlmm.config.remote.log.metadata.topic.num.partitions": 1,
        "rlmm.config.remote.log.metadata.topic.replication.factor": 1,
        "rlmm.config.remote.log.metadata.topic.min.isr": 1,
        "remote.log.manager.task.interval.ms": 500,
        "remote.fetch.max.wait.ms": 10_000,
        "log.initial.task.delay.ms": 500,
        "log.retention.check.interval.ms": 500,
        "log.segment.delete.delay.ms": 0,
    }


@contextmanager
def running(folder):
    """Gives the variables that lead a client to the broker, and then stops it cleanly."""
    flags = [f"--set={name}={value}" for name, value in settings(folder).items()]
    with tempfile.TemporaryDirectory() as cluster:
        start = [KAFKA / "broker", "start", cluster, "--data", folder / "data", *flags]
        words = shlex.split(subprocess.check_output(start, text=True))
        try:
            yield dict(word.split("=", 1) for word in words if word != "export")
        except BaseException:
            print(Path(cluster, "node-1.log").read_text()[-8000:], file=sys.stderr)
            raise
        finally:
            subprocess.run([KAFKA / "broker", "stop", cluster], check=True)


def has_one_local_segment(folder, topic):
    logs = (folder / "data" / f"{topic}-0").glob("*.log*")
    return [log.name for log in logs] == [f"{FIRST_LOCAL:020}.log"]


def fill(folder):
    """Each start of the broker begins a leader epoch."""
    shutil.rmtree(folder, ignore_errors=True)
    for first in range(0, RECORDS, RECORDS_PER_EPOCH):
        end = first + RECORDS_PER_EPOCH
        with running(folder) as variables:
            java("write", first, end, *TOPICS, variables=variables)
            if end < RECORDS:
                continue
            wait_until(
                lambda: all(has_one_local_segment(folder, topic) for topic in TOPICS),
                "the older segments to be remote only",
            )
            java("read", "untouched", variables=variables)  # Fills the cache of indexes.


if __name__ == "__main__":
    fill(Path(sys.argv[1]).resolve())
