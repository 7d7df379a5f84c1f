"""Runs kwire beside its peers, and prints how they compare. Needs Go, Cargo and micromamba."""

import argparse
import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from . import build_cost, report, sides
from .model import DUMP_WORK, BenchError, Sample, best_times, check_answers


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="four rounds instead of sixteen")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the time of each row")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the ratios as SVG")
    parser.add_argument("--compiler", default="g++", help="for kwire and the floors (g++)")
    parser.add_argument("--second-compiler", metavar="COMPILER", help="time its kwire as well")
    parser.add_argument("--only", default="", metavar="REGEX", help="the work to run (all)")
    parser.add_argument("--scale", type=int, default=1, help="make the work this many times larger")
    return parser.parse_args()


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def measure(plan: sides.Plan, rounds: int, second_compiler: str | None) -> list[Sample]:
    """The sides take turns. A busy spell on a shared host can outlast a turn, so it takes many
    rounds for each row to meet a quiet one. A JVM is slow to warm up, so Java has a long turn in
    every third round instead."""
    built = {}
    for build in (sides.kwire, sides.java, sides.franz_go, sides.rust, sides.crc_libraries):
        say(f"building {build.__name__}")
        built[build.__name__] = build(plan)
    if second_compiler:
        say(f"building kwire with {second_compiler}")
        built[second_compiler] = sides.kwire_again(replace(plan, compiler=second_compiler))
    sides.write_inputs(plan)

    samples: list[Sample] = []
    for number in range(1, rounds + 1):
        for name, side in built.items():
            if name != "java" or number % 3 == 1:
                say(f"round {number} of {rounds}: {name}")
                samples += side()
        if number % 2 == 1:
            samples += build_cost.build_times(plan)
        check_answers(samples)
    if plan.chosen(DUMP_WORK):
        say("dumping a segment")
        samples += sides.dump_segment(plan)
        check_answers(samples)
    return samples


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="kwire-bench-") as inputs:
        os.environ |= {"KWIRE_BENCH_INPUTS": inputs, "KWIRE_BENCH_SCALE": str(arguments.scale)}
        plan = sides.Plan(
            compiler=arguments.compiler,
            inputs=Path(inputs),
            only=arguments.only,
        )
        try:
            rounds = 4 if arguments.quick else 16
            times = best_times(measure(plan, rounds, arguments.second_compiler))
            print(report.tables(times, build_cost.code_sizes(plan), arguments.second_compiler))
        except BenchError as problem:
            say(f"bench/run: {problem}")
            return 1

    if arguments.json:
        rows = [
            {"work": work, "who": who, "ns": ns}
            for work, row in times.items()
            for who, ns in row.items()
        ]
        arguments.json.write_text(json.dumps(rows, indent=1) + "\n")
    if arguments.chart:
        arguments.chart.write_text(report.chart(times))
    return 0


if __name__ == "__main__":
    sys.exit(main())
