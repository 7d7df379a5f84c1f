"""Private headers are under detail/, and the folders of tests/ mirror those of the library."""

import re
from collections.abc import Iterator
from pathlib import Path

from checks.tree import ROOT

# The folders of tests/ that match none of the library.
OTHER_TESTS = {"cli", "examples", "project", "support"}

# Comments, literals and preprocessor lines.
NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\])+'|^[ \t]*\#(?:\\\n|[^\n])*""",
    re.DOTALL | re.MULTILINE,
)
# The start of a namespace, a brace, or a word that is not a macro's name.
PIECE = re.compile(r"(?:inline\s+)?namespace\b(?P<namespace>[^{;]*)\{|[{}]|\b[a-z]\w*")


def is_private(header: str) -> bool:
    """Whether it declares something, and all of that in a namespace `detail`."""
    is_hidden = [False]
    declares = False
    for piece in PIECE.finditer(NOT_CODE.sub(" ", header)):
        if piece[0] == "}":
            is_hidden.pop()
        elif piece[0].endswith("{"):
            names = re.findall(r"\w+", piece["namespace"] or "")
            is_hidden.append(is_hidden[-1] or "detail" in names)
        elif is_hidden[-1]:
            declares = True
        else:
            return False
    return declares


def misplaced_headers(files: list[Path], root: Path) -> Iterator[str]:
    for file in files:
        name = file.relative_to(root)
        is_among_public = name.is_relative_to("include") and "detail" not in name.parts
        # A src.hpp declares nothing: users include it to have a folder's code compiled.
        if is_among_public and name.name != "src.hpp" and is_private(file.read_text()):
            yield f"{name}: declares only `detail` names, so it belongs in a detail/ folder"


def stray_namespaces(files: list[Path], root: Path) -> Iterator[str]:
    """Without an include that defines the macro, it would compile as a namespace's own name."""
    for file in files:
        name, text = file.relative_to(root), file.read_text()
        if not name.is_relative_to("include"):
            continue
        if "namespace KWIRE_NAMESPACE" in text and "#include <kwire/" not in text:
            yield f"{name}: opens KWIRE_NAMESPACE, so it must include <kwire/core/config.hpp>"
        if re.search(r"^namespace kwire\b", text, re.MULTILINE):
            yield f"{name}: must open the namespace as KWIRE_NAMESPACE"


def folders_in(folder: Path) -> set[str]:
    """Not those that hold only what Python left behind."""
    files = (file for file in folder.glob("*/**/*") if file.is_file() and file.suffix != ".pyc")
    return {file.relative_to(folder).parts[0] for file in files}


def misplaced_tests(root: Path) -> Iterator[str]:
    wanted = folders_in(root / "include/kwire") | OTHER_TESTS
    found = folders_in(root / "tests")
    for name in sorted(found - wanted):
        others = ", ".join(sorted(OTHER_TESTS))
        yield f"tests/{name}/: is named for no folder of include/kwire/, and is none of {others}"
    for name in sorted(wanted - found):
        yield f"tests/{name}/: is missing"


def problems(files: list[Path], root: Path = ROOT) -> Iterator[str]:
    yield from misplaced_headers(files, root)
    yield from stray_namespaces(files, root)
    yield from misplaced_tests(root)
