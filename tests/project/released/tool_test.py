"""tools/released-names, on a small library of the test's own."""

import tempfile
import unittest
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from unittest import mock

from names.__main__ import main

HEADER = """
#pragma once
#define KWIRE_VERSION_MAJOR 1
namespace kwire::inline v1 {
namespace detail {
struct secret { int reached_by_alias; };
struct mixin { void stir(); };
struct cursor;
inline constexpr int usual_coats = 2;
template <class T> concept wet = true;
template <class T> using input_for = const T&;
int helper();
}
struct span { constexpr span(int) {} };
using handle = detail::secret;
using length = int;
enum class colour : char { red, green = 4 };
inline constexpr int most_coats = 9;
template <class T> concept anything = true;
template <class T> constexpr int width = 1;
template <class T, class Tag = int> struct box { T held; T open(T fallback) const; };
template <class T> using boxed = box<T>;
struct options { int coats = detail::usual_coats; span dry{30'000}; bool gloss = true; };
struct point { int x = 0; int y = 0; int sum(int z) const; };
int paint(colour shade, int coats = 1);
length measure(const point& from) noexcept;
constexpr int mix(int part) { return part; }
template <detail::wet Wall> void cover(Wall&& wall, detail::input_for<Wall> input);
template <class T> requires anything<T> void scrape(T layer);
bool operator==(const options&, const options&);
struct tool { int weigh(); };
class brush : public tool, public detail::mixin {
 public:
  struct tip { int size; };
  explicit brush(int bristles);
  explicit operator bool() const;
  void dip() &;
  int wear() const;
  static brush make();
  detail::cursor begin();
  friend bool operator<(const brush&, const brush&);
 private:
  int wear_;
};
}
"""
POINT = "struct point { int x = 0; int y = 0; int sum(int z) const; };"
MIX = "constexpr int mix(int part) { return part; }"

# What changes, from what, to what, and the name that the complaint has to have.
BREAKS = [
    ("a parameter's type", "int coats = 1", "long coats = 1", "paint"),
    ("a default argument", "int coats = 1", "int coats = 2", "paint"),
    ("a default argument goes", "int coats = 1", "int coats", "paint"),
    ("a parameter without a default", "point& from", "point& from, int to", "measure"),
    ("a result's type", "int paint", "long paint", "paint"),
    ("what an alias in a signature means", "length = int", "length = long", "measure"),
    ("a function's name", "int paint", "int daub", "paint"),
    ("a function is deleted", "int coats = 1)", "int coats = 1) = delete", "paint"),
    ("a template is deleted", "(T layer)", "(T layer) = delete", "scrape"),
    ("noexcept goes", " noexcept", "", "measure"),
    ("constexpr goes", "constexpr int mix", "inline int mix", "mix"),
    ("const goes", "wear() const", "wear()", "brush::wear"),
    ("a reference qualifier", "dip() &", "dip() &&", "brush::dip"),
    ("static goes", "static brush", "brush", "brush::make"),
    ("explicit comes", "constexpr span(", "constexpr explicit span(", "span"),
    ("explicit goes", "explicit operator", "operator", "brush::operator"),
    ("a member turns private", "  int wear() const;", "private: int wear() const; public:", "wear"),
    ("an operator goes", "bool operator==", "bool equal", "operator=="),
    ("a friend goes", "operator<(", "operator>(", "brush::operator<"),
    ("a template's default", "Tag = int", "Tag = long", "box"),
    ("a template's parameter", "<class T> constexpr", "<int T> constexpr", "width"),
    ("a dependent parameter", "open(T fallback)", "open(Tag fallback)", "box::open"),
    ("a constraint", "requires anything<T>", "requires(sizeof(T) > 1)", "scrape"),
    ("a concept", "anything = true", "anything = false", "anything"),
    ("an alias template", "= box<T>", "= box<T, T>", "boxed"),
    ("a member's type", "bool gloss", "int gloss", "options::gloss"),
    ("a member's initialiser", "gloss = true", "gloss = false", "options::gloss"),
    ("an initialiser in braces", "30'000", "31'000", "options::dry"),
    ("a hidden constant behind an initialiser", "usual_coats = 2", "usual_coats = 3", "coats"),
    ("the order of members", "int x = 0; int y = 0;", "int y = 0; int x = 0;", "point::x"),
    ("a member comes first", "int x = 0;", "int w = 0; int x = 0;", "point::x"),
    ("a nested member", "int size", "long size", "brush::tip::size"),
    ("a member behind an alias", "reached_by_alias", "other", "handle::reached_by_alias"),
    ("a member of a hidden base", "stir()", "shake()", "brush::stir"),
    ("an enumerator's value", "{ red,", "{ white, red,", "colour::red"),
    ("an enum's type", "colour : char", "colour : int", "colour"),
    ("a constant's value", "most_coats = 9", "most_coats = 8", "most_coats"),
    ("a variable template's value", "width = 1", "width = 2", "width"),
    ("a base goes", "public tool,", "private tool,", "base brush"),
    ("final comes", "class brush :", "class brush final :", "class brush"),
    ("no longer an aggregate", "struct point {", "struct point { point();", "traits point"),
    ("no longer copyable", "int wear_;", "struct pin { pin(pin&&); } pin_;", "traits brush"),
    ("a macro", "VERSION_MAJOR", "MAJOR", "KWIRE_VERSION_MAJOR"),
]

# These add to the list, and break nothing.
ADDITIONS = [
    ("a last member", "gloss = true;", "gloss = true; int extra = 0;"),
    ("an overload", "int wear() const;", "int wear() const; int wear(int) const;"),
    ("a defaulted parameter", "int coats = 1", "int coats = 1, bool twice = false"),
    ("a default", "colour shade", "colour shade = colour::red"),
    ("a defaulted template parameter", "Tag = int", "Tag = int, class More = void"),
    ("an enumerator", "green = 4", "green = 4, blue"),
    ("noexcept", "int coats = 1)", "int coats = 1) noexcept"),
    ("a name", "using length", "struct roller {}; using length"),
]

# These change no line of the list.
UNSEEN = [
    ("the inline namespace", "inline v1", "inline v2"),
    ("a macro for it", "namespace kwire::inline v1", "#define ABI v2\nnamespace kwire::inline ABI"),
    ("a parameter's name", "shade", "hue"),
    ("a template parameter's name", "Wall", "Fence"),
    ("a parameter's own const", "colour shade", "const colour shade"),
    ("a type's spelling", "length measure", "int measure"),
    ("a value's spelling", "most_coats = 9", "most_coats = 3 * 3"),
    ("a comment", "30'000", "/* ms */ 30000"),
    ("an attribute", "int paint", "[[nodiscard]] int paint"),
    ("a body", "return part;", "return part + 0;"),
    ("a private member", "int wear_;", "long worn_; void clean();"),
    ("a hidden function", "int helper();", "long assistant(int);"),
    *((f"a hidden {name}", name, "other") for name in ("secret", "mixin", "cursor", "wet")),
    *((f"a hidden {name}", name, "other") for name in ("usual_coats", "input_for")),
    (
        "a class becomes an alias",
        POINT,
        f"namespace detail {{ {POINT.replace('point', 'dot')} }} using point = detail::dot;",
    ),
]


class ReleasedNames(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.list = self.root / "api.txt"
        self.list.touch()
        self.write("art.hpp", HEADER)
        self.assertEqual(self.run_tool()[0], 0)
        self.released = self.list.read_text()

    def write(self, name, text):
        header = self.root / "kwire/core" / name
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text(text)

    def change(self, old, new):
        self.assertIn(old, HEADER)
        self.write("art.hpp", HEADER.replace(old, new))
        self.list.write_text(self.released)

    def run_tool(self, *flags):
        said = StringIO()
        command = ["tool", "--include", str(self.root), "--file", str(self.list), *flags]
        with redirect_stdout(said), redirect_stderr(said), mock.patch("sys.argv", command):
            return main(), said.getvalue()

    def test_it_lists_what_is_public_and_nothing_else(self):
        status, said = self.run_tool("--list")
        self.assertEqual(status, 0)
        self.assertIn("  function paint: (colour, int = 1) -> int\n", said)
        self.assertIn("  field options::coats: #1 int = 2\n", said)
        for hidden in ("helper", "secret", "wear_", "v1"):
            self.assertNotIn(hidden, said)

    def test_a_break_fails_and_cannot_be_recorded(self):
        for what, old, new, name in BREAKS:
            with self.subTest(what):
                self.change(old, new)
                status, said = self.run_tool()
                self.assertEqual(status, 1)
                self.assertRegex(said, f"has lost\n.*{name}")
                self.assertEqual(self.list.read_text(), self.released)

    def test_the_check_shows_the_old_signature_and_the_new(self):
        self.change("int coats = 1", "long coats = 1")
        status, said = self.run_tool("--check")
        self.assertEqual(status, 1)
        self.assertRegex(said, r"\(colour, int = 1\) -> int\n.*\(colour, long = 1\) -> int\n")

    def test_an_addition_fails_the_check_until_it_is_recorded(self):
        for what, old, new in ADDITIONS:
            with self.subTest(what):
                self.change(old, new)
                status, said = self.run_tool("--check")
                self.assertEqual(status, 1)
                self.assertIn("These are new", said)
                self.assertEqual(self.run_tool()[0], 0)
                self.assertEqual(self.run_tool("--check"), (0, ""))
                lines = set(self.list.read_text().splitlines())
                self.assertLess(set(self.released.splitlines()), lines)

    def test_what_users_cannot_notice_passes(self):
        for what, old, new in UNSEEN:
            with self.subTest(what):
                self.change(old, new)
                self.assertEqual(self.run_tool("--check"), (0, ""))

    def test_a_class_may_become_an_instance_of_a_template(self):
        generic = "template <class N> struct basic_point { N x = 0; N y = 0; N sum(N z) const; };"
        self.change(POINT, f"{generic} using point = basic_point<int>;")
        self.assertEqual(self.run_tool()[0], 0)

    def test_a_declaration_may_move_to_a_header_that_its_own_includes(self):
        self.write("detail/mix.hpp", f"#pragma once\nnamespace kwire::inline v1 {{ {MIX} }}")
        self.change(MIX, "")
        status, said = self.run_tool("--check")
        self.assertEqual(status, 1)
        self.assertIn("kwire/core/art.hpp has to include kwire/core/detail/mix.hpp", said)

        self.write("art.hpp", "#include <kwire/core/detail/mix.hpp>" + HEADER.replace(MIX, ""))
        self.assertEqual(self.run_tool("--check"), (0, ""))

    def test_a_public_header_stays_and_a_private_one_is_not_listed(self):
        self.write("private.hpp", "namespace kwire::inline v1::detail { int aid(); }")
        self.assertEqual(self.run_tool("--check"), (0, ""))

        (self.root / "kwire/core/art.hpp").rename(self.root / "kwire/core/craft.hpp")
        status, said = self.run_tool("--check")
        self.assertEqual(status, 1)
        self.assertIn("kwire/core/art.hpp is gone", said)


if __name__ == "__main__":
    unittest.main()
