"""The list of released declarations: its file, and how the headers differ from it."""

from collections.abc import Iterator
from pathlib import Path

from .surface import Surface

HEADING = """\
# What users' programs rely on: each public header, and under it what it declares.
# tools/released-names adds lines. docs/compatibility.md says when one may be changed.
# T0 and p0 are parameters by position, #1 is a member's position, and `detail` is any hidden name.
"""

# The lines of each header.
Listing = dict[str, set[str]]


def read(file: Path) -> Listing:
    listing: Listing = {}
    lines: set[str] = set()
    for line in file.read_text().splitlines():
        if line.startswith(" "):
            lines.add(line.strip())
        elif line and not line.startswith("#"):
            lines = listing.setdefault(line, set())
    return listing


def name_in(line: str) -> str:
    return line.partition(" ")[2].partition(": ")[0]


def text(listing: Listing) -> str:
    lines = []
    for header in sorted(listing):
        in_order = sorted(listing[header], key=lambda line: (name_in(line).split("::"), line))
        lines += [header, *(f"  {line}" for line in in_order)]
    return "\n".join(lines) + "\n"


def classes(listing: Listing) -> set[str]:
    return {name_in(each) for lines in listing.values() for each in lines if each[:6] == "class "}


def of(surface: Surface) -> Listing:
    listing: Listing = {header: set() for header in surface.public_headers}
    for header, found in surface.headers.items():
        if found:
            listing.setdefault(surface.offered_by(header), set()).update(
                each.line for each in found
            )
    return listing


def broken(listing: Listing, surface: Surface) -> Iterator[str]:
    """What a program that includes a released header would miss."""
    everything = [(header, each) for header, found in surface.headers.items() for each in found]
    homes: dict[str, set[str]] = {}
    for header, each in everything:
        for reading in each.readings:
            homes.setdefault(reading, set()).add(header)

    for header, lines in sorted(listing.items()):
        reached = surface.reached_from(header)
        if not reached:
            yield f"{header} is gone"
            continue
        for line in sorted(lines):
            if line not in homes:
                today = sorted({each.line for _, each in everything if each.name == name_in(line)})
                yield f"{header} has lost\n    {line}" + "".join(f"\n  has {e}" for e in today)
            elif not homes[line] & reached:
                yield f"{header} has to include {min(homes[line])}, for\n    {line}"


def additions(listing: Listing, surface: Surface) -> Listing:
    """A declaration that only moved is not one."""
    listed = set().union(*listing.values())
    added = {header: lines - listed for header, lines in of(surface).items()}
    return {header: lines for header, lines in added.items() if lines or header not in listing}
