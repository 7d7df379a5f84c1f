"""Reads the pinned Kafka releases."""

import json
import subprocess
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

TOOLS = Path(__file__).resolve().parent.parent

# Names in tools/kafka/versions, oldest first. Where two define a version, the later wins.
RELEASES = ("legacy", "newest")

Json = dict[str, Any]


@dataclass(frozen=True)
class ErrorCode:
    code: int
    name: str
    retriable: bool


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@cache
def jar_folder(release: str) -> Path:
    return Path(output_of(TOOLS / "kafka" / "jars", release).strip())


def release_number(release: str) -> str:
    return jar_folder(release).name.removeprefix("kafka-")


def jar_file(release: str, artifact: str) -> Path:
    return jar_folder(release) / f"{artifact}-{release_number(release)}.jar"


def read_schemas(release: str, artifact: str) -> list[Json]:
    """Every schema in one jar, such as "kafka-clients"."""
    with zipfile.ZipFile(jar_file(release, artifact)) as jar:
        texts = [jar.read(name).decode() for name in jar.namelist() if name.endswith(".json")]
    return [json.loads(without_comments(text)) for text in texts]


def without_comments(text: str) -> str:
    return "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("//"))


def read_error_codes() -> list[ErrorCode]:
    """No schema holds these, so a Java program asks the newest release."""
    lister = Path(__file__).parent / "java" / "ListErrorCodes.java"
    rows = output_of(TOOLS / "kafka" / "java", RELEASES[-1], lister).splitlines()
    return [
        ErrorCode(int(code), name, retriable == "true")
        for code, name, retriable in map(str.split, rows)
    ]
