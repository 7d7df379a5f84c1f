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
    CRC32_WORK,
    CRC_WORK,
    DUMP_WORK,
    FORMAT_WORK,
    LOG_WORK,
    SECOND,
    BenchError,
    Sample,
)

ROOT = Path(__file__).resolve().parents[2]
PEERS = ROOT / "bench" / "peers"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "kwire" / "bench"

# The peers bring their own codecs, up to date. Debian's are some years older.
CODEC_RELEASES = ("libdeflate=1.26", "snappy=1.2.2", "lz4-c=1.10.0", "zstd=1.5.7")

Side = Callable[[], list[Sample]]
Command = list[str | Path]


@dataclass(frozen=True)
class Plan:
    compiler: str
    inputs: Path
    only: str
    seconds: float  # For each row of each side, in each round: five samples. 0 only runs it.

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


def conda_libraries(name: str, *packages: str) -> Path:
    """The folder that has these packages' libraries, from conda-forge."""
    prefix = CACHE / name
    if not (prefix / "conda-meta").exists():
        run("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", *packages)
    return prefix / "lib"


def google_benchmark(command: Command, works: list[str], plan: Plan) -> list[Sample]:
    if not works:
        return []
    output = run(
        *command,
        f"--benchmark_filter=^({'|'.join(works)})/",
        f"--benchmark_min_time={max(plan.seconds / 10, 1e-9)}",
        f"--benchmark_repetitions={5 if plan.seconds else 1}",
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


def peer_lines(who: str, command: Command, works: list[str], plan: Plan) -> list[Sample]:
    """A peer prints the work, the nanoseconds and its answer, for each way that it has."""
    rows = map(str.split, run(*command, str(plan.seconds), *plan.chosen(works)).splitlines())
    return [Sample(work, who, float(ns), answer) for work, ns, answer in rows]


def kwire_bench(plan: Plan) -> Command:
    """The codecs are shared libraries, so newer releases can take the place of the system's."""
    codecs = conda_libraries("-".join(CODEC_RELEASES).replace("=", ""), *CODEC_RELEASES)
    return ["env", f"LD_LIBRARY_PATH={codecs}", plan.build / "bin" / "kwire_bench"]


def build_target(plan: Plan, target: str) -> None:
    configure = ROOT / "tools" / "cmake" / "configure"
    options = [f"-DCMAKE_CXX_COMPILER={plan.compiler}", "-DKWIRE_BUILD_CLI=ON"]
    run(configure, "bench", plan.build, *options)
    run("cmake", "--build", plan.build, "--target", target)


def kwire(plan: Plan) -> Side:
    build_target(plan, "kwire_bench")
    command, works = kwire_bench(plan), plan.chosen(FORMAT_WORK + CRC_WORK + LOG_WORK)
    return lambda: google_benchmark(command, works, plan)


def write_inputs(plan: Plan) -> None:
    """kwire's rows leave the bytes that the others read, and some rows read those of another."""
    unwanted = "assign" if plan.chosen(["segment-recover", *DUMP_WORK]) else "assign|segment"
    run(*kwire_bench(plan), "--benchmark_min_time=1e-9", f"--benchmark_filter=-^({unwanted})-")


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
    command: Command = ["java", "-cp", path, "peer.Peer"]
    return lambda: peer_lines("java", command, FORMAT_WORK + CRC_WORK + LOG_WORK, plan)


def franz_go(plan: Plan) -> Side:
    program = CACHE / "go-peer"
    run("go", "build", "-o", program, ".", cwd=PEERS / "go")
    return lambda: peer_lines("franz-go", [program], FORMAT_WORK + CRC_WORK, plan)


def rust_crates(plan: Plan) -> Side:
    """Each crate has a program of its own. krabka asks for a newer Rust than it needs."""
    options: Command = ["--locked", "--ignore-rust-version", "--target-dir", CACHE / "rust"]
    run("cargo", "build", "--release", *options, cwd=PEERS / "rust")
    programs = {
        "kafka-protocol": FORMAT_WORK,
        "krabka": FORMAT_WORK,
        "crc-fast": CRC_WORK,
        "crc32fast": CRC32_WORK,
    }
    return lambda: [
        sample
        for who, works in programs.items()
        for sample in peer_lines(who, [CACHE / "rust" / "release" / who], works, plan)
    ]


def crc_libraries(plan: Plan) -> Side:
    """From conda-forge, since Debian's ISA-L is older and slower, and it has no crc32c."""
    folder = conda_libraries("crc", "isa-l=2.32", "libcrc32c=1.1")
    program = plan.build / "bin" / "crc_peers"
    libraries = [f"{folder}/libisal.so", f"{folder}/libcrc32c.so", "-lbenchmark"]
    options = ["-std=c++20", "-O2", f"-Wl,-rpath,{folder}"]
    run(plan.compiler, *options, PEERS / "crc" / "crc_peers.cpp", *libraries, "-o", program)
    return lambda: google_benchmark([program], plan.chosen(CRC_WORK), plan)


def timed_dump(who: str, command: Command, segment: Path, record_pattern: str) -> Sample:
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


def dump_segment(plan: Plan) -> Side:
    """Of the segment that `segment-recover` made."""
    build_target(plan, "kwire_cli")
    segment = plan.inputs / "segment-0" / f"{0:020}.log"
    dump_log = ["java", "-cp", kafka_jars(), "org.apache.kafka.tools.DumpLogSegments"]
    return lambda: [
        timed_dump("kwire", [plan.build / "bin" / "kwire", "dump"], segment, "^    record "),
        timed_dump("java", [*dump_log, "--print-data-log", "--files"], segment, "^|"),
    ]
