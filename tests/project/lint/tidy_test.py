"""A thorough run of clang-tidy finds faults in the sources that a unity file includes."""

import tempfile
import unittest
from pathlib import Path

from checks import tidy
from checks.tree import ROOT

FAULTY = """
typedef int number;
number share(number whole, bool is_empty) {
  const number parts = is_empty ? 0 : 2;
  return whole / parts;
}
"""


class Thorough(unittest.TestCase):
    def complaint(self, *flags):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "faulty.cpp").write_text(FAULTY)
        unity = folder / tidy.ANALYZED_FOLDER / "unity.cxx"
        unity.parent.mkdir()
        unity.write_text('#include "../faulty.cpp"\n')
        settings = [f"--config-file={ROOT / '.clang-tidy'}", "--header-filter=faulty"]
        return tidy.run_tidy([*settings, *flags, str(unity), "--", "-std=c++20"]).complaint

    def test_only_the_slow_checks_and_the_analyzer_object(self):
        self.assertIsNone(self.complaint())
        complaint = self.complaint(*tidy.THOROUGH)
        self.assertIn("modernize-use-using", complaint)
        self.assertIn("clang-analyzer-core.DivideZero", complaint)


if __name__ == "__main__":
    unittest.main()
