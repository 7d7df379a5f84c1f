"""Runs the test of docs/tutorial.md as it is printed, on the programs of this build."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PAGE = (Path(__file__).resolve().parents[3] / "docs" / "tutorial.md").read_text()
(SCRIPT,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
PROGRAMS = {
    "build/hello": os.environ["KWIRE_HELLO"],
    "kwire/build/bin/kwire-test-cluster": os.environ["KWIRE_TEST_CLUSTER"],
}


class Tutorial(unittest.TestCase):
    def follow(self, script: str) -> subprocess.CompletedProcess[str]:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for place, program in PROGRAMS.items():
            (folder / place).parent.mkdir(parents=True)
            (folder / place).symlink_to(program)
        command = [sys.executable, "-c", script]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)

    def test_it_passes(self) -> None:
        done = self.follow(SCRIPT)
        self.assertEqual((done.returncode, done.stdout), (0, "passed\n"), done.stderr)

    def test_it_fails_without_idempotence(self) -> None:
        done = self.follow(SCRIPT.replace("group.id=", r"enable.idempotence=false\ngroup.id="))
        self.assertIn("AssertionError: stored at offset 1\nhi\nhi\n", done.stderr)


if __name__ == "__main__":
    unittest.main()
