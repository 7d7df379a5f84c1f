"""Fails if a released declaration has changed. Adds new ones to the list, and never removes one."""

import argparse
import sys
from pathlib import Path

from checks.tree import LIBRARY, ROOT

from . import released
from .libclang import HeaderError
from .surface import Surface

LIST = ROOT / "tests/project/released/api.txt"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/released-names", description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing; fail if one is new")
    mode.add_argument("--list", action="store_true", help="print what is public, by header")
    parser.add_argument(
        "--include", type=Path, default=LIBRARY.parent, help="the folder that holds kwire/"
    )
    parser.add_argument("--file", type=Path, default=LIST, help="the list of released declarations")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    try:
        listing = released.read(arguments.file)
        surface = Surface(arguments.include.resolve(), released.classes(listing))
    except (OSError, HeaderError) as problem:
        print(f"tools/released-names: {problem}", file=sys.stderr)
        return 1
    if arguments.list:
        print(released.text(released.of(surface)), end="")
        return 0

    if problems := list(released.broken(listing, surface)):
        print(*problems, "Users' programs rely on these.", sep="\n", file=sys.stderr)
        return 1
    added = released.additions(listing, surface)
    if not added:
        return 0
    if arguments.check:
        advice = "These are new. Hide them in `detail`, or run tools/released-names to keep them."
        print(released.text(added) + advice, file=sys.stderr)
        return 1
    for header, lines in added.items():
        listing.setdefault(header, set()).update(lines)
    arguments.file.write_text(released.HEADING + released.text(listing))
    print(f"added {sum(map(len, added.values()))} declarations to {arguments.file}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
