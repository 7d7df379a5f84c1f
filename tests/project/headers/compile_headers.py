"""Compiles the library's headers as a strict user would: each alone, or all together."""

import argparse
import hashlib
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[2] / "include"
HEADERS = sorted(str(file.relative_to(INCLUDE)) for file in INCLUDE.rglob("*.hpp"))
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
# Asio 1.22 has to be told what the compiler has been told.
WITHOUT = ["-fno-exceptions", "-fno-rtti", "-DASIO_NO_EXCEPTIONS", "-DASIO_NO_TYPEID"]
FLAGS = ["-std=c++20", *WITHOUT, f"-I{INCLUDE}", *WARNINGS]
# Without exceptions, Asio leaves this function to the program.
ASIO_THROW = """
template <class Exception>
void asio::detail::throw_exception(const Exception&) { std::abort(); }
"""

# Precompiling costs about as much as compiling this many headers.
WORTH_PRECOMPILING = 4


@cache
def includes(header):
    text = (INCLUDE / header).read_text()
    return tuple(re.findall(r"^\s*#\s*include <(.+?)>", text, re.MULTILINE))


@cache
def own_headers_behind(header):
    return {header}.union(*(own_headers_behind(h) for h in includes(header) if h in HEADERS))


def outside_headers():
    names = {name for header in HEADERS for name in includes(header)}
    # Clang has an <intrin.h> on every system, but it compiles only on Windows.
    return sorted(names - {*HEADERS, "intrin.h"})


def including(names):
    return "".join(f"#include <{name}>\n" for name in names)


def including_if_present(names):
    return "".join(f"#if __has_include(<{name}>)\n#include <{name}>\n#endif\n" for name in names)


class Compiler:
    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.is_clang = "clang" in program
        self.version = subprocess.check_output([program, "--version"])
        self.precompiled = {}

    def run(self, *arguments, source=""):
        command = [self.program, *FLAGS, *arguments]
        return subprocess.run(command, input=source, text=True, cwd=self.folder).returncode == 0

    def precompile(self, source):
        """Returns the flags that put this source before a file's own."""
        if source not in self.precompiled:
            name = f"prefix{len(self.precompiled)}.hpp"
            (self.folder / name).write_text(source)
            output = name + (".pch" if self.is_clang else ".gch")
            options = ["-fpch-instantiate-templates"] if self.is_clang else []
            built = self.run("-xc++-header", name, "-o", output, *options)
            self.precompiled[source] = ["-include", name] if built else []
        return self.precompiled[source]

    def stamp(self, header):
        """A file that exists once this header, as it is now, has passed."""
        digest = hashlib.sha256(self.version + Path(__file__).read_bytes() + header.encode())
        for name in sorted(own_headers_behind(header)):
            digest.update((INCLUDE / name).read_bytes())
        return self.folder / f"{digest.hexdigest()}.passed"


def alone(compiler):
    """Precompiles only what cannot hide a missing #include.

    Headers with the same list of includes share exactly that list. For the others Clang gets all
    the standard headers, since GCC compiles them with none.
    """
    pending = [header for header in HEADERS if not compiler.stamp(header).exists()]
    sharing = Counter(map(includes, pending))
    standard = [name for name in outside_headers() if re.fullmatch("[a-z_]+", name)]
    passed = True
    for header in pending:
        prefix = []
        if sharing[includes(header)] >= WORTH_PRECOMPILING:
            prefix = compiler.precompile(including(includes(header)))
        elif compiler.is_clang and len(pending) >= WORTH_PRECOMPILING:
            prefix = compiler.precompile(including_if_present(standard))
        if compiler.run(*prefix, "-fsyntax-only", "-xc++", "-", source=including([header])):
            compiler.stamp(header).touch()
        else:
            print(f"{header} does not compile alone", flush=True)
            passed = False
    for precompiled in compiler.folder.glob("prefix*"):
        precompiled.unlink()
    return passed


def after_hostile_macros():
    outside = including_if_present(outside_headers())
    return outside + including([HERE / "hostile_macros.hpp", *HEADERS])


def parsed(compiler):
    """The quick part of `together`: no code is made, and nothing is linked."""
    return compiler.run("-fsyntax-only", "-xc++", "-", source=after_hostile_macros())


def together(compiler):
    """Links two files that include everything: one backwards, one after hostile macros."""
    # A program includes each src.hpp once.
    headers = [header for header in reversed(HEADERS) if not header.endswith("/src.hpp")]
    (compiler.folder / "backwards.cpp").write_text(including(headers) + "int main() {}\n")
    (compiler.folder / "hostile.cpp").write_text(after_hostile_macros() + ASIO_THROW)
    return compiler.run("backwards.cpp", "hostile.cpp", "-lssl", "-lcrypto", "-o", "everything")


def main():
    checks = {"alone": alone, "parsed": parsed, "together": together}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("compiler")
    parser.add_argument("folder", type=Path, help="for scratch files and the record of passes")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    return 0 if checks[arguments.check](Compiler(arguments.compiler, arguments.folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
