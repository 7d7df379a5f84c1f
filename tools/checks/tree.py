"""The project's files, and what they include."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "include" / "kwire"

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"]+)[>"]', re.MULTILINE)


def project_files() -> list[Path]:
    """Every file that is committed or could be."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return sorted({ROOT / name for name in names if (ROOT / name).is_file()})


def is_cpp(file: Path) -> bool:
    return file.suffix in (".cpp", ".hpp")


def is_python(file: Path) -> bool:
    if file.suffix:
        return file.suffix == ".py"
    with file.open("rb") as stream:
        first_line = stream.readline(100)
    return first_line.startswith(b"#!") and b"python" in first_line


def includes(file: Path) -> list[str]:
    """The names in a file's #include lines, conditional ones too."""
    return INCLUDE.findall(file.read_text())


def is_standard(header: str) -> bool:
    return re.fullmatch("[a-z_]+", header) is not None
