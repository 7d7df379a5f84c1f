"""Writes the API reference. Fails if Doxygen warns, or if a public name lacks its comment."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from checks.tree import ROOT

from .undocumented import undocumented

OUTPUT = ROOT / "build" / "reference"

# Below include/kwire. A missing comment here is listed by --undocumented, and is no failure.
INCOMPLETE: tuple[str, ...] = ()


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/reference", description=__doc__)
    parser.add_argument(
        "--undocumented", action="store_true", help="list every missing comment, in all folders"
    )
    lists_all = parser.parse_args().undocumented

    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir(parents=True)
    doxygen = ["doxygen", str(Path(__file__).with_name("Doxyfile"))]
    has_warned = subprocess.run(doxygen, cwd=ROOT, check=False).returncode != 0

    gaps = undocumented(OUTPUT / "xml")
    faults = [gap for gap in gaps if not gap.header.startswith(INCOMPLETE)]
    for gap in gaps if lists_all else faults:
        print(f"include/kwire/{gap.header}:{gap.line}: {gap.name} has no comment")
    print(f"wrote {OUTPUT.relative_to(ROOT)}/html/index.html", file=sys.stderr)
    return 1 if has_warned or faults else 0


if __name__ == "__main__":
    sys.exit(main())
