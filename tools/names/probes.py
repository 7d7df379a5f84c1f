"""A C++ file that compiles only while each of a folder's names exists, and how to read one back."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from .surface import Name

LINE = re.compile(
    r"^#include <(?P<header>.*)>$|^#ifndef (?P<macro>\w+)$"
    r"|^(?P<indent> *)using (?P<scope>.*)::(?P<spelling>\w+);$",
    re.MULTILINE,
)


@dataclass(frozen=True, order=True)
class Probe:
    """The use of one name. `way` is "header", "macro", "free" or "member"."""

    way: str
    scope: str
    spelling: str

    @staticmethod
    def of(name: Name) -> "Probe":
        way = name.kind if name.kind in ("header", "macro", "member") else "free"
        return Probe(way, name.scope, name.spelling)

    def __str__(self) -> str:
        return f"{self.scope}::{self.spelling}" if self.scope else self.spelling


def read(text: str) -> set[Probe]:
    probes = set()
    for line in LINE.finditer(text):
        if line["spelling"]:
            way = "member" if line["indent"] else "free"
            probes.add(Probe(way, line["scope"], line["spelling"]))
        else:
            way = "header" if line["header"] else "macro"
            probes.add(Probe(way, "", line[way]))
    return probes


def block(way: str, scope: str, probes: Iterable[Probe]) -> list[str]:
    if way == "header":
        return [f"#include <{probe}>" for probe in probes]
    if way == "macro":
        return [f"#ifndef {probe}\n#error {probe} is gone\n#endif" for probe in probes]

    uses = [f"using {probe};" for probe in probes]
    label = "_".join(["names_in", *re.findall(r"\w+", scope.replace("kwire::", ""))])
    if way == "member":
        return [f"struct {label} : {scope} {{", *(f"  {use}" for use in uses), "};"]
    return uses if scope == "kwire" else [f"namespace {label} {{", *uses, "}"]


def write(folder: str, probes: set[Probe]) -> str:
    directives: list[str] = []
    uses: list[str] = []
    for (way, scope), group in groupby(sorted(probes), lambda probe: (probe.way, probe.scope)):
        (uses if scope else directives).extend([*block(way, scope, group), ""])

    lines = [
        f"// The released names of {folder}. If this does not compile, users' programs do not.",
        "// tools/released-names adds lines. Never change or remove one.",
        "// clang-format off",
        '#include "samples.hpp"',
        "",
        *directives,
    ]
    if uses:
        lines += [f"namespace released_{folder} {{", "", *uses, "}"]
    return "\n".join(lines).rstrip() + "\n"
