"""The lint of the folders, on a small project of the test's own."""

import tempfile
import unittest
from pathlib import Path

from checks import layout

PRIVATE = [
    "namespace KWIRE_NAMESPACE::detail { int aid(); }",
    "namespace KWIRE_NAMESPACE { namespace detail { struct part { int size; }; } }",
    "namespace kwire::inline KWIRE_ABI::detail::crc { int aid(); }",
    "namespace kwire { inline namespace v1 { namespace detail { int aid(); } } }",
    "KWIRE_BEGIN namespace detail { int aid(); } KWIRE_END",
    "// A note {\n#define TWO \\\n lines\nnamespace kwire::detail { char a = '}'; int b = 1'000; }",
    'namespace kwire::detail { auto text = "}} int shown;"; }',
]
PUBLIC = [
    "#include <kwire/core/bytes.hpp>",
    "namespace KWIRE_NAMESPACE { int shown(); }",
    "namespace KWIRE_NAMESPACE { namespace detail { struct part {}; } int shown(); }",
    "namespace KWIRE_NAMESPACE { namespace details { int shown(); } }",
]


class Layout(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.write("include/kwire/kwire.hpp")
        self.write("include/kwire/core/bytes.hpp")
        for folder in ("core", "cli", "examples", "project", "support"):
            self.write(f"tests/{folder}/CMakeLists.txt")

    def write(self, name, text=""):
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def places_at_fault(self, *files):
        found = [*layout.misplaced_headers(files, self.root), *layout.misplaced_tests(self.root)]
        return [each.partition(":")[0] for each in found]

    def test_a_header_opens_the_namespace_by_a_macro_that_is_defined(self):
        for text, count in [
            ("#include <kwire/core/config.hpp>\nnamespace KWIRE_NAMESPACE { int shown(); }", 0),
            ("namespace KWIRE_NAMESPACE { int shown(); }", 1),
            ("namespace kwire::inline v1 { int shown(); }", 1),
        ]:
            header = self.write("include/kwire/core/shown.hpp", text)
            self.assertEqual(len(list(layout.problems([header], self.root))), count, text)

    def test_a_private_header_belongs_under_detail(self):
        for text in PRIVATE:
            with self.subTest(text):
                outside = self.write("include/kwire/core/aid.hpp", text)
                inside = self.write("include/kwire/core/detail/part/aid.hpp", text)
                elsewhere = self.write("tests/core/aid.hpp", text)
                found = self.places_at_fault(outside, inside, elsewhere)
                self.assertEqual(found, ["include/kwire/core/aid.hpp"])

    def test_a_public_header_may_have_internals(self):
        for text in PUBLIC:
            with self.subTest(text):
                header = self.write("include/kwire/core/shown.hpp", text)
                self.assertEqual(self.places_at_fault(header), [])

    def test_a_folder_of_tests_needs_its_folder_of_the_library(self):
        self.write("tests/moved/__pycache__/left.pyc")
        self.write("tests/clients/java/Client.java")
        self.assertEqual(self.places_at_fault(), ["tests/clients/"])

    def test_a_folder_of_the_library_needs_its_tests(self):
        self.write("include/kwire/network/client.hpp")
        self.assertEqual(self.places_at_fault(), ["tests/network/"])


if __name__ == "__main__":
    unittest.main()
