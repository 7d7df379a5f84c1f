"""Builds kwire's benchmarks and each peer, and runs them."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from .model import (
    BATCH_WORK,
    CRC_WORK,
    DUMP_WORK,
    LOG_WORK,
    MESSAGE_WORK,
    SECOND,
    BenchError,
    Sample,
)

ROOT = Path(__file__).resolve().parents[2]
PEERS = ROOT / "bench" / "peers"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "kwire" / "bench"

Side = Callable[[], list[Sample]]


@dataclass(frozen=True)
class Plan:
    compiler: str
    inputs: Path
    only: str
    seconds: float = 0.1  # For each row of each side, in each round: five samples.

    @property
    def build(self) -> Path:
        return ROOT / "build" / f"bench-{Path(self.compiler).name}"

    def chosen(self, works: Iterable[str]) -> list[str]:
        return [work for work in works if re.search(self.only, work)]


def run(*command: str | Path, cwd: Path | None = None) -> str:
    if shutil.which(command[0]) is None:
        raise BenchError(f"{command[0]} is needed, but is not installed")
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"{command[0]} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def google_benchmark(program: Path, works: list[str], plan: Plan) -> list[Sample]:
    if not works:
        return []
    output = run(
        program,
        f"--benchmark_filter=^({'|'.join(works)})/",
        f"--benchmark_min_time={plan.seconds / 10}",
        "--benchmark_repetitions=5",
        "--benchmark_format=json",
    )
    samples = []
    for row in json.loads(output)["benchmarks"]:
        if row.get("error_occurred"):
            raise BenchError(f"{row['name']}: {row['error_message']}")
        if row["run_type"] == "iteration":
            work, who = row["run_name"].split("/")[:2]
            unit = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}[row["time_unit"]]
            samples.append(Sample(work, who, row["real_time"] * unit, row["label"]))
    return samples


def peer_lines(who: str, command: list[str | Path], works: list[str]) -> list[Sample]:
    """A peer prints the work, the nanoseconds and its answer."""
    rows = map(str.split, run(*command, *works).splitlines())
    return [Sample(work, who, float(ns), answer) for work, ns, answer in rows]


def kwire(plan: Plan) -> Side:
    configure = ROOT / "tools" / "cmake" / "configure"
    options = [f"-DCMAKE_CXX_COMPILER={plan.compiler}", "-DKWIRE_BUILD_CLI=ON"]
    run(configure, "bench", plan.build, *options)
    run("cmake", "--build", plan.build, "--target", "kwire_bench")
    works = plan.chosen(MESSAGE_WORK | BATCH_WORK | CRC_WORK | LOG_WORK)
    return lambda: google_benchmark(plan.build / "bin" / "kwire_bench", works, plan)


def write_inputs(plan: Plan) -> None:
    """kwire's rows leave the bytes that the others read, and some rows read those of another."""
    rows = "." if plan.chosen(["segment-recover", *DUMP_WORK]) else "-^segment-"
    program = plan.build / "bin" / "kwire_bench"
    run(program, "--benchmark_min_time=0.001", f"--benchmark_filter={rows}")


def kwire_again(plan: Plan) -> Side:
    """With a second compiler. Its floors join the first one's, so the faster counts."""
    side = kwire(plan)
    return lambda: [
        sample if sample.who == "floor" else replace(sample, who=sample.who + SECOND)
        for sample in side()
    ]


def kafka_jars() -> str:
    return run(ROOT / "tools" / "kafka" / "jars", "newest").strip() + "/*"


def java(plan: Plan) -> Side:
    jmh, classes = CACHE / "jmh", CACHE / "java-classes"
    if not jmh.exists():
        copy = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
        run("mvn", "-B", "-f", PEERS / "java" / "pom.xml", copy, f"-DoutputDirectory={jmh}")
    path = f"{classes}:{jmh}/*:{kafka_jars()}"
    shutil.rmtree(classes, ignore_errors=True)
    processor = "org.openjdk.jmh.generators.BenchmarkProcessor"
    run("javac", "-cp", path, "-processor", processor, "-d", classes, *PEERS.glob("java/*.java"))
    command: list[str | Path] = ["java", "-cp", path, "peer.Peer", str(plan.seconds)]
    works = plan.chosen(MESSAGE_WORK | BATCH_WORK | CRC_WORK | LOG_WORK)
    return lambda: peer_lines("java", command, works)


def franz_go(plan: Plan) -> Side:
    program = CACHE / "go-peer"
    run("go", "build", "-o", program, ".", cwd=PEERS / "go")
    works = plan.chosen(MESSAGE_WORK | BATCH_WORK | CRC_WORK)
    return lambda: peer_lines("franz-go", [program, str(plan.seconds)], works)


def rust(plan: Plan) -> Side:
    run(
        "cargo",
        "build",
        "--release",
        "--locked",
        "--target-dir",
        CACHE / "rust",
        cwd=PEERS / "rust",
    )
    program = CACHE / "rust" / "release" / "peer"
    works = plan.chosen(MESSAGE_WORK | BATCH_WORK)
    return lambda: peer_lines("kafka-protocol", [program, str(plan.seconds)], works)


def crc_libraries(plan: Plan) -> Side:
    """From conda-forge, since Debian's ISA-L is older and slower, and it has no crc32c."""
    prefix, program = CACHE / "crc", plan.build / "bin" / "crc_peers"
    if not (prefix / "conda-meta").exists():
        run(
            "micromamba",
            "create",
            "-y",
            "-p",
            prefix,
            "-c",
            "conda-forge",
            "isa-l=2.32",
            "libcrc32c=1.1",
        )
    libraries = [f"{prefix}/lib/libisal.so", f"{prefix}/lib/libcrc32c.so", "-lbenchmark"]
    options = ["-std=c++20", "-O2", f"-Wl,-rpath,{prefix}/lib"]
    run(plan.compiler, *options, PEERS / "crc" / "crc_peers.cpp", *libraries, "-o", program)
    return lambda: google_benchmark(program, plan.chosen(CRC_WORK), plan)


def timed_dump(who: str, command: list[str | Path], segment: Path, record_pattern: str) -> Sample:
    """The whole process. Its answer is the number of records that it printed."""
    run("cksum", segment)  # The kernel may have dropped it from the page cache.
    start = time.perf_counter_ns()
    with subprocess.Popen([*command, segment], stdout=subprocess.PIPE) as dump:
        count = subprocess.check_output(
            ["grep", "-ac", record_pattern], stdin=dump.stdout, env={"LC_ALL": "C"}
        )
    if dump.returncode != 0:
        raise BenchError(f"{who} could not dump the segment")
    return Sample("segment-dump", who, time.perf_counter_ns() - start, count.decode().strip())


def dump_segment(plan: Plan) -> list[Sample]:
    """Of the segment that `segment-recover` made."""
    run("cmake", "--build", plan.build, "--target", "kwire_cli")
    segment = plan.inputs / "segment-0" / f"{0:020}.log"
    dump_log = ["java", "-cp", kafka_jars(), "org.apache.kafka.tools.DumpLogSegments"]
    return [
        timed_dump("kwire", [plan.build / "bin" / "kwire", "dump"], segment, "^    record "),
        timed_dump("java", [*dump_log, "--print-data-log", "--files"], segment, "^|"),
    ]
