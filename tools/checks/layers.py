"""Includes point down the library's layers, and outside headers stay at its edges."""

from collections.abc import Iterator
from pathlib import Path

from checks.tree import LIBRARY, ROOT, includes, is_standard

# The headers that stand directly in include/kwire, such as kwire.hpp.
TOP = "."

# Lowest first. A folder may include itself and the rows before its own.
LAYERS = [
    ["core"],
    ["checksum"],
    ["schema"],
    ["messages"],
    ["record"],
    ["protocol"],
    ["log", "state"],
    [TOP, "cluster"],
    ["producer", "consumer", "group", "transaction", "replication"],
    ["network", "broker"],
    ["io", "compression", "json", "interop", "sasl", "testing"],
    ["asio"],
]
HEIGHT = {folder: height for height, row in enumerate(LAYERS) for folder in row}
EDGES = ["io", "compression", "json", "sasl", "asio"]
CPU_HEADERS = ("intrin.h", "cpuid.h", "arm_acle.h", "arm_neon.h")


def folder_of(header: Path) -> str:
    parts = header.relative_to(LIBRARY).parts
    return parts[0] if len(parts) > 1 else TOP


def objection(folder: str, included: str) -> str | None:
    """Why a header in this folder may not include that one."""
    if ".." in Path(included).parts:
        return "name it as <kwire/...>"
    if included.startswith("kwire/"):
        target = folder_of(LIBRARY.parent / included)
        if target == folder or HEIGHT.get(target, len(LAYERS)) < HEIGHT[folder]:
            return None
        return f"{target}/ is not a layer below {folder}/"
    if is_standard(included) or folder in EDGES:
        return None
    if folder == "checksum" and included.endswith(CPU_HEADERS):
        return None
    return f"outside headers belong in {', '.join(EDGES)}"


def problems(files: list[Path]) -> Iterator[str]:
    for file in files:
        if not file.is_relative_to(LIBRARY):
            continue
        name, folder = file.relative_to(ROOT), folder_of(file)
        if folder not in HEIGHT:
            yield f"{name}: {folder}/ has no layer in tools/checks/layers.py"
            continue
        for included in includes(file):
            if reason := objection(folder, included):
                yield f"{name}: includes <{included}>: {reason}"
