"""Writes the generated headers and docs/apis.md, or checks that the committed ones are current."""

import argparse
import sys
from pathlib import Path

from . import constants, emit_apis, emit_page, emit_state, field_notes, jars
from .lock import Lock
from .model import GeneratorError
from .pipeline import load_apis

ROOT = jars.TOOLS.parent
HEADERS = ROOT / "include" / "kwire"
COMMAND_NOTES = ROOT / "tools" / "cli" / "wire" / "field_notes.hpp"
LOCK_FILE = Path(__file__).resolve().parent / "members.lock"


def generate() -> dict[Path, str]:
    lock = Lock(LOCK_FILE.read_text())
    apis = load_apis(lock)
    values = constants.read_values()
    structs = [struct for api in apis for struct in api.structs()]
    field_notes.apply(field_notes.NOTES_FILE.read_text(), structs, values)

    messages = emit_apis.headers(apis, jars.read_error_codes())
    messages["constants.hpp"] = constants.header(values)
    files = {HEADERS / "messages" / name: text for name, text in messages.items()}
    files |= {HEADERS / name: text for name, text in emit_state.headers(lock).items()}
    files[COMMAND_NOTES] = field_notes.command_table(apis)
    return {**files, ROOT / "docs" / "apis.md": emit_page.page(apis), LOCK_FILE: lock.text()}


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/generate", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if out of date")
    check_only = parser.parse_args().check
    try:
        files = generate()
    except GeneratorError as problem:
        print(f"tools/generate: {problem}", file=sys.stderr)
        return 1

    stale = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    if check_only:
        for path in stale:
            print(f"{path.relative_to(ROOT)} is out of date: run tools/generate", file=sys.stderr)
        return 1 if stale else 0
    for path in stale:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(files[path])
    print(f"wrote {len(stale)} of {len(files)} files")
    return 0


if __name__ == "__main__":
    sys.exit(main())
