"""`kwire verify` gives the verdict of the table of edits, and `repair` mends what it says."""

import unittest

from disk import DIRECTORIES
from edits import EDITS, EditTest

ORIGINAL = DIRECTORIES / "newest" / "stopped"


class Edits(EditTest):
    def test_each_edit(self):
        for edit in EDITS:
            with self.subTest(edit.name):
                disks = self.edited(ORIGINAL, edit)
                self.assert_verdict(disks, edit)
                if edit.is_mended:
                    self.assert_mended(disks)

    def assert_mended(self, disks):
        self.kwire("repair", "--apply", *disks)
        self.assertEqual(self.verify("--strict", *disks), [])


if __name__ == "__main__":
    unittest.main()
