"""Adds each public name of the headers to the test in tests/released/. It never removes one."""

import argparse
import sys
from collections import Counter
from itertools import groupby

from checks.tree import ROOT

from . import probes
from .probes import Probe
from .surface import Name, SurfaceError, public_names

TEST = ROOT / "tests" / "released"


def by_folder(names: set[Name]) -> dict[str, list[Name]]:
    return {key: list(group) for key, group in groupby(sorted(names), lambda name: name.folder)}


def print_surface(names: set[Name]) -> None:
    for folder, inside in by_folder(names).items():
        counts = Counter(name.kind for name in inside)
        print(f"{folder}: " + ", ".join(f"{kind} {counts[kind]}" for kind in sorted(counts)))
        for scope, group in groupby(inside, lambda name: name.scope):
            spellings = dict.fromkeys(name.spelling for name in group)
            print(f"  {scope or 'headers and macros'}: {' '.join(spellings)}")


def update(names: set[Name], check_only: bool) -> int:
    status = 0
    for folder, inside in by_folder(names).items():
        file = TEST / f"{folder}.cpp"
        held = probes.read(file.read_text()) if file.exists() else set()
        missing = set(map(Probe.of, inside)) - held
        if missing and check_only:
            status = 1
            for probe in sorted(missing):
                print(f"{file.relative_to(ROOT)} lacks {probe}", file=sys.stderr)
        elif missing:
            file.write_text(probes.write(folder, held | missing))
            print(f"added {len(missing)} to {file.relative_to(ROOT)}")
    if status:
        print("Hide these in `detail`, or run tools/released-names to keep them.", file=sys.stderr)
    return status


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/released-names", description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing; fail if one is missing")
    mode.add_argument("--list", action="store_true", help="print the public names by folder")
    arguments = parser.parse_args()
    try:
        names = public_names()
    except SurfaceError as problem:
        print(f"tools/released-names: {problem}", file=sys.stderr)
        return 1

    if arguments.list:
        print_surface(names)
        return 0
    return update(names, arguments.check)


if __name__ == "__main__":
    sys.exit(main())
