"""Checks formatting, lints C++ and Python, and holds the project to its own rules."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from checks import layers, layout, snippets, tidy
from checks.tree import ROOT, is_cpp, is_python, project_files


def tool(command: list[str], files: list[Path]) -> Iterator[str]:
    """What a program says of the files, if it fails."""
    if not files:
        return
    names = [str(file.relative_to(ROOT)) for file in files]
    done = subprocess.run(command + names, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        yield (done.stdout + done.stderr).strip()


def type_problems(files: list[Path]) -> Iterator[str]:
    """Scripts go one at a time: several are called `run`, and mypy takes that for a clash."""
    yield from tool(["mypy", "--strict"], [file for file in files if file.suffix])
    for script in (file for file in files if not file.suffix):
        yield from tool(["env", f"MYPYPATH={script.parent}", "mypy", "--strict"], [script])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/lint", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="default: everything")
    parser.add_argument(
        "--build-dir", type=Path, default=ROOT / "build/lint", help="default: build/lint"
    )
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    depth = parser.add_mutually_exclusive_group()
    depth.add_argument("--no-tidy", action="store_true", help="leave out the one slow check")
    depth.add_argument(
        "--thorough", action="store_true", help="add clang-tidy's slowest checks and its analyzer"
    )
    arguments = parser.parse_args()
    for path in arguments.paths:
        if not path.exists() or not path.resolve().is_relative_to(ROOT):
            parser.error(f"{path} is not in the project")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    paths = [path.resolve() for path in arguments.paths] or [ROOT]
    files = [file for file in project_files() if any(map(file.is_relative_to, paths))]
    cpp = [file for file in files if is_cpp(file)]
    python = [file for file in files if is_python(file)]
    typed = [file for file in python if not file.is_relative_to(ROOT / "tests")]

    checks = {
        "clang-format": tool(["clang-format-19", "--dry-run", "--Werror"], cpp),
        "layers": layers.problems(cpp),
        "layout": layout.problems(cpp),
        "snippets": snippets.problems(files),
        "ruff check": tool(["ruff", "check"], python),
        "ruff format": tool(["ruff", "format", "--diff"], python),
        "mypy": type_problems(typed),
    }
    if not arguments.no_tidy:
        build = arguments.build_dir.resolve()
        checks["clang-tidy"] = tidy.problems(cpp, build, arguments.jobs, arguments.thorough)

    status = 0
    for name, problems in checks.items():
        started, verdict = time.monotonic(), "ok"
        for problem in problems:
            print(problem, flush=True)
            status, verdict = 1, "FAILED"
        print(f"{name}: {verdict} ({time.monotonic() - started:.0f} s)", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
