"""tools/released-names, on a small library of the test's own."""

import os
import subprocess
import tempfile
import unittest
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from unittest import mock

from names import __main__ as tool
from names import surface

HEADER = """
#pragma once
#define KWIRE_VERSION_MAJOR 1
namespace kwire::inline v1 {
namespace detail {
struct secret { int reached_by_alias; };
int helper();
struct late;
}
struct detail::late { int inner; };
using handle = detail::secret;
enum class colour { red };
template <class T> concept anything = true;
template <class T> constexpr int width = 1;
template <class T> struct nullable { T held; };
int paint(colour);
class brush {
 public:
  struct tip { int size; };
  void dip();
  void dip(int);
 private:
  int wear;
};
}
"""
PUBLIC = {
    *("kwire/core/art.hpp", "KWIRE_VERSION_MAJOR", "handle", "reached_by_alias", "colour", "red"),
    *("anything", "width", "nullable", "held", "paint", "brush", "tip", "size", "dip"),
}


class ReleasedNames(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.header = self.root / "kwire/core/art.hpp"
        self.header.parent.mkdir(parents=True)
        self.header.write_text(HEADER)
        (self.root / "samples.hpp").touch()
        self.enterContext(mock.patch.object(surface, "LIBRARY", self.root / "kwire"))
        self.enterContext(mock.patch.multiple(tool, ROOT=self.root, TEST=self.root))

    def update(self, check_only=False):
        said = StringIO()
        with redirect_stdout(said), redirect_stderr(said):
            return tool.update(surface.public_names(), check_only), said.getvalue()

    def compiles(self):
        command = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", "-I.", "core.cpp"]
        return subprocess.run(command, cwd=self.root, capture_output=True).returncode == 0

    def test_it_finds_the_public_names_and_no_others(self):
        self.assertEqual({name.spelling for name in surface.public_names()}, PUBLIC)

    def test_renaming_any_of_them_breaks_the_build(self):
        self.update()
        self.assertTrue(self.compiles())
        for name in sorted(PUBLIC - {"kwire/core/art.hpp"}):
            self.header.write_text(HEADER.replace(name, name + "_renamed"))
            self.assertFalse(self.compiles(), name)

    def test_a_new_name_fails_the_check_and_an_old_one_stays(self):
        self.update()
        self.assertEqual(self.update(check_only=True), (0, ""))

        self.header.write_text(HEADER.replace("red", "blue"))
        status, said = self.update(check_only=True)
        self.assertEqual(status, 1)
        self.assertIn("core.cpp lacks kwire::colour::blue", said)

        self.update()
        self.assertEqual(self.update(check_only=True), (0, ""))
        self.assertIn("using kwire::colour::red;", (self.root / "core.cpp").read_text())


if __name__ == "__main__":
    unittest.main()
