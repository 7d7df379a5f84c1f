"""Runs kwire beside its peers, and prints how they compare. Needs Go, Cargo and micromamba."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from . import build_cost, growth, report, sides
from .model import COMPARED_WORK, DUMP_WORK, BenchError, Sample, Times, best_times, check_answers


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    length = parser.add_mutually_exclusive_group()
    length.add_argument(
        "--rounds", type=int, default=16, help="how often the sides take turns (16)"
    )
    length.add_argument("--quick", action="store_const", dest="rounds", const=4, help="four rounds")
    length.add_argument(
        "--check", action="store_true", help="build all, compare the answers, and time nothing"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the time of each row")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the ratios as SVG")
    parser.add_argument("--compiler", default="g++", help="for kwire and the floors (g++)")
    parser.add_argument("--second-compiler", metavar="COMPILER", help="time its kwire as well")
    parser.add_argument("--only", default="", metavar="REGEX", help="the work to run (all)")
    parser.add_argument("--scale", type=int, default=1, help="make the work this many times larger")
    parser.add_argument("--seed", type=int, default=1, help="of the uneven inputs (1)")
    arguments = parser.parse_args()
    if min(arguments.rounds, arguments.scale) < 1 or not 0 <= arguments.seed < 2**64:
        parser.error("--rounds and --scale must be positive, and --seed from 0 to 2**64 - 1")
    if arguments.check and (arguments.json or arguments.chart):
        parser.error("--check has no times for --json or --chart")
    return arguments


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Turn:
    name: str
    run: sides.Side
    every: int = 1  # It runs in the first round, and then in one of this many.


def prepare(plan: sides.Plan, rounds: int, second_compiler: str | None) -> list[Turn]:
    """Builds everything before anything is timed. A JVM is slow to warm up, so Java has a long
    turn in every third round."""
    turns = []

    def add(name: str, build: Callable[[sides.Plan], sides.Side], every: int = 1) -> None:
        say(f"preparing {name}")
        turns.append(Turn(name, build(plan), every))

    if plan.chosen(COMPARED_WORK):
        add("kwire", sides.kwire)
        add("java", sides.java, every=3)
        add("franz-go", sides.franz_go)
        add("the Rust crates", sides.rust_crates)
        add("the CRC libraries", sides.crc_libraries)
        if second_compiler:
            second = replace(plan, compiler=second_compiler)
            add(f"kwire with {second_compiler}", lambda _: sides.kwire_again(second))
    if growth.chosen_steps(plan):
        add("growth", growth.side, every=2)
    if plan.chosen(build_cost.SOURCES):
        turns.append(Turn("build times", lambda: build_cost.build_times(plan), every=2))
    if plan.chosen(DUMP_WORK):
        add("the dumps", sides.dump_segment, every=rounds)
    return turns


def measure(plan: sides.Plan, rounds: int, turns: list[Turn]) -> list[Sample]:
    """The sides take turns. A busy spell on a shared host can outlast a turn, so it takes many
    rounds for each row to meet a quiet one."""
    if plan.chosen(COMPARED_WORK):
        sides.write_inputs(plan)
    samples: list[Sample] = []
    for number in range(rounds):
        for turn in turns:
            if number % turn.every == 0:
                say(f"round {number + 1} of {rounds}: {turn.name}")
                samples += turn.run()
                check_answers(samples)
    return samples


def write_results(arguments: argparse.Namespace, plan: sides.Plan, times: Times) -> None:
    if arguments.json:
        rows = [
            {"work": work, "who": who, "ns": ns}
            for work, row in times.items()
            for who, ns in row.items()
        ]
        arguments.json.write_text(json.dumps(rows, indent=1) + "\n")
    if arguments.chart:
        arguments.chart.write_text(report.chart(times))
    print(report.tables(times, build_cost.code_sizes(plan), arguments.second_compiler))


def main() -> int:
    arguments = parse_arguments()
    rounds = 1 if arguments.check else arguments.rounds
    with tempfile.TemporaryDirectory(prefix="kwire-bench-") as inputs:
        os.environ |= {
            "KWIRE_BENCH_INPUTS": inputs,
            "KWIRE_BENCH_SCALE": str(arguments.scale),
            "KWIRE_BENCH_SEED": str(arguments.seed),
        }
        if arguments.check:
            os.environ.setdefault("KWIRE_BENCH_SEGMENT_MIB", "16")
        plan = sides.Plan(
            compiler=arguments.compiler,
            inputs=Path(inputs),
            only=arguments.only,
            seconds=0 if arguments.check else 0.1,
        )
        try:
            turns = prepare(plan, rounds, arguments.second_compiler)
            if not turns:
                raise BenchError(f"no work matches {arguments.only}")
            samples = measure(plan, rounds, turns)
            if arguments.check:
                print(report.agreement(samples))
            else:
                write_results(arguments, plan, best_times(samples))
        except BenchError as problem:
            say(f"bench/run: {problem}")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
