"""Each C++ block in the documentation is quoted from a test or an example."""

import re
from collections.abc import Iterator
from pathlib import Path

from checks.tree import ROOT, is_cpp, project_files

BLOCK = re.compile(r"^[ \t]*```(?:cpp|c\+\+)[ \t]*\n(.*?)^[ \t]*```", re.MULTILINE | re.DOTALL)


def unindented(code: str) -> str:
    """Starts and ends with a line break, so that only whole lines match."""
    return "\n" + "".join(line.strip() + "\n" for line in code.strip().splitlines())


def is_page(file: Path) -> bool:
    in_docs = file.suffix == ".md" and file.is_relative_to(ROOT / "docs")
    return in_docs or file == ROOT / "README.md"


def problems(files: list[Path]) -> Iterator[str]:
    sources = [
        unindented(file.read_text())
        for file in project_files()
        if is_cpp(file) and file.relative_to(ROOT).parts[0] in ("tests", "examples")
    ]
    for page in filter(is_page, files):
        text = page.read_text()
        for block in BLOCK.finditer(text):
            code = unindented(block[1])
            if not any(code in source for source in sources):
                line = text.count("\n", 0, block.start()) + 1
                yield f"{page.relative_to(ROOT)}:{line}: this block is in no test or example"
