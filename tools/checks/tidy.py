"""clang-tidy over each target's unity file, then over whatever those did not include."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from checks.tree import LIBRARY, ROOT, includes

# For a file that belongs to no target.
PLAIN_FLAGS = [
    "-xc++",
    "-std=c++20",
    "-Wno-pragma-once-outside-header",
    f'-DKWIRE_SOURCE_DIR="{ROOT}"',
    *(f"-I{ROOT / folder}" for folder in ("include", "tests", "tools", "examples")),
]
PROGRAM_FOLDERS = {"CLI": "tools/cli", "EXAMPLES": "examples", "BENCHMARKS": "bench"}
# clang-tidy then passes over the library, as it does over the system's headers.
WITHOUT_LIBRARY = "--extra-arg=--system-header-prefix=kwire/"
INCLUDE_TRACE = re.compile(r"^\.+ (.*)\n", re.MULTILINE)

# What a thorough run adds to .clang-tidy. Without the analyzer, these nearly double the time.
SLOW_CHECKS = [
    "bugprone-assert-side-effect",
    "bugprone-implicit-widening-of-multiplication-result",
    "bugprone-inc-dec-in-conditions",
    "bugprone-infinite-loop",
    "bugprone-multiple-statement-macro",
    "bugprone-reserved-identifier",
    "bugprone-standalone-empty",
    "bugprone-stringview-nullptr",
    "bugprone-suspicious-semicolon",
    "bugprone-suspicious-string-compare",
    "misc-unused-using-decls",
    "modernize-use-using",
    "readability-redundant-control-flow",
    "clang-analyzer-core.*",
    "-clang-analyzer-core.CallAndMessage",  # It cannot follow Asio's coroutines.
    "-clang-analyzer-core.StackAddressEscape",  # It takes an error to point into the output.
    "-clang-analyzer-core.uninitialized.Assign",  # It misses default member initializers.
    "clang-analyzer-cplusplus.*",
    "-clang-analyzer-cplusplus.NewDeleteLeaks",  # It loses what a std::function owns.
    "-clang-analyzer-cplusplus.Move",  # bugprone-use-after-move does that job.
    "clang-analyzer-deadcode.*",
    "clang-analyzer-unix.*",
]
# At its default of 225,000 steps for each function, the analyzer takes hours over the tests.
ANALYZER_BUDGET = [
    f"--extra-arg={word}" for word in ("-Xclang", "-analyzer-config", "-Xclang", "max-nodes=10000")
]
THOROUGH = ["--checks=" + ",".join(SLOW_CHECKS), *ANALYZER_BUDGET]
# The analyzer follows the sources that a unity file includes only if its path has this word.
ANALYZED_FOLDER = "UnifiedSource"


@dataclass
class Outcome:
    files_read: set[Path]
    complaint: str | None


def configure(files: list[Path], build: Path) -> None:
    """Leaves out the programs and test folders that hold none of the files."""
    paths = [file.relative_to(ROOT) for file in files]
    test_folders = sorted({path.parts[1] for path in paths if path.parts[0] == "tests"})
    if any(path.is_relative_to("fuzz") for path in paths):
        test_folders.append("fuzz")  # Its folder of tests builds the targets.
    options = [f"-DKWIRE_TEST_FOLDERS={';'.join(test_folders)}"]
    for option, folder in PROGRAM_FOLDERS.items():
        wanted = any(path.is_relative_to(folder) for path in paths)
        options.append(f"-DKWIRE_BUILD_{option}={'ON' if wanted else 'OFF'}")
    subprocess.run([ROOT / "tools/cmake/configure", "lint", build, *options], check=True)
    # clang-tidy looks for its settings beside the unity files.
    shutil.copy(ROOT / ".clang-tidy", build)


def units_holding(files: set[Path], build: Path) -> list[Path]:
    """The largest come first, so that none is left to run alone at the end."""
    sizes = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(command["file"])
        is_unity = unit.parent.name == "Unity"
        sources = {Path(name).resolve() for name in includes(unit)} if is_unity else {unit}
        if sources & files:
            sizes[unit] = sum(source.stat().st_size for source in sources)
    return sorted(sizes, key=lambda unit: -sizes[unit])


def run_tidy(arguments: list[str]) -> Outcome:
    # Unlike 19, it passes over the system's headers, which makes it four times as fast.
    command = ["clang-tidy-22", "--quiet", "--extra-arg=-H", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    files_read = {Path(name).resolve() for name in set(INCLUDE_TRACE.findall(done.stderr))}
    complaint = done.stdout.strip() or INCLUDE_TRACE.sub("", done.stderr) or f"{command} failed"
    return Outcome(files_read, complaint if done.returncode != 0 else None)


def problems(files: list[Path], build: Path, jobs: int, thorough: bool = False) -> Iterator[str]:
    if not files:
        return
    more_checks = THOROUGH if thorough else []
    build = build / ANALYZED_FOLDER if thorough else build
    configure(files, build)
    only_these = "--header-filter=" + "|".join(
        re.escape(f"/{file.relative_to(ROOT)}") + "$" for file in files
    )
    unread = set(files)

    def check_one(unit: Path, how: tuple[str, ...]) -> Outcome:
        arguments = [only_these, *more_checks, str(unit), *how]
        if thorough or not unit.is_relative_to(build / "tests"):
            return run_tidy(arguments)
        # Only a thorough run looks at the library again in each test program.
        outcome = run_tidy([WITHOUT_LIBRARY, *arguments])
        outcome.files_read -= {file for file in files if file.is_relative_to(LIBRARY)}
        return outcome

    def check(units: list[Path], *how: str) -> Iterator[str]:
        unread.difference_update(units)
        with ThreadPoolExecutor(jobs) as pool:
            for outcome in pool.map(lambda unit: check_one(unit, how), units):
                unread.difference_update(outcome.files_read)
                if outcome.complaint:
                    yield outcome.complaint

    yield from check(units_holding(unread, build), "-p", str(build))
    yield from check(sorted(file for file in unread if file.suffix == ".cpp"), "--", *PLAIN_FLAGS)

    if headers := sorted(file for file in unread if file.is_relative_to(LIBRARY)):
        unit = build / "remaining_headers.cpp"
        unit.write_text("".join(f'#include "{header}"\n' for header in headers))
        yield from check([unit], "--", *PLAIN_FLAGS)
    yield from check(sorted(unread), "--", *PLAIN_FLAGS)
